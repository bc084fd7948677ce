"""Functions that are compiled only as part of the kernels that call them.

Numba optimises and emits machine code for every jitted function together with all that it calls, and does so again for
each literal or width of integer passed to it. A subroutine is only translated to LLVM IR, and is optimised once,
inside the kernel that Python calls. Its `int`, `float` and `bool` parameters always have one type, as annotated.

A first `sameas cluster` takes 25 s this way, and 32 s if `njit` compiles each subroutine. With `register_jitable`, the
sampler alone takes 19 s to compile instead of 10 s.
"""

from collections.abc import Callable
from functools import cache
from inspect import signature
from typing import Any, TypeVar

from numba import types
from numba.core import compiler
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

Function = TypeVar("Function", bound=Callable[..., Any])

_WIDENED = {int: types.int64, float: types.float64, bool: types.boolean}
_INLINED: set[Callable[..., Any]] = set()


def subroutine(function: Function) -> Function:
    """Let kernels call `function`, which must not allocate. From Python it stays a plain function."""
    annotations = [parameter.annotation for parameter in signature(function).parameters.values()]

    class Template(AbstractTemplate):
        key = function

        def generic(self, given: tuple, keywords: dict) -> Any:
            arguments = tuple(_WIDENED.get(wanted, found) for wanted, found in zip(annotations, given, strict=True))
            return _translated(function, arguments).signature

    infer_global(function, types.Function(Template))

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, called: Any, values: Any) -> Any:
        result = _translated(function, called.args)
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, called, values)

    return function


def inlined_subroutine(function: Function) -> Function:
    """A subroutine that is always inlined. Use it when an argument is a large tuple of arrays, which a call copies."""
    _INLINED.add(function)
    return subroutine(function)


@cache
def _translated(function: Callable[..., Any], arguments: tuple) -> Any:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.no_rewrites = True
    flags.nrt, flags.error_model = False, "numpy"
    flags.forceinline = function in _INLINED
    target = cpu_target.target_context
    library = target.codegen().create_library(function.__qualname__)
    # Skip the optimisation and code generation of this library. Its callers link it in, and do both.
    library._optimize_functions = lambda module: setattr(module, "data_layout", library.codegen._data_layout)
    library._optimize_final_module = lambda: None
    library._finalize_final_module = lambda: setattr(library, "_finalized", True)
    return compiler.compile_extra(cpu_target.typing_context, target, function, arguments, None, flags, {}, library)
