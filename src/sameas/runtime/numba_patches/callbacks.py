"""A user's function behind a typed pointer, so that one compiled sampler serves every model.

The function's arguments are packed into a box. A compiled function is called through a small kernel that unpacks it,
and a plain one through ctypes. With Numba's first-class functions, the type of the data would be in the sampler's
signature, so each new model would compile the sampler again. That takes 10 s; a new model here starts in 0.5 s.
"""

import ctypes
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, is_jitted, overload

from sameas.errors import SameasError
from sameas.runtime.numba_patches.kernel_cache import cached_njit
from sameas.runtime.numba_patches.structs import Struct
from sameas.runtime.progress import notes

_ENTRY = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)
_TYPES: dict[Any, Any] = {}


class Callback(Struct):
    """The address of a C function `double (box, i, j)`, and of the box of arguments to give it."""

    entry: int
    box: int


class BoundFunction:
    """`function(*arguments, *indices)` for kernels to `call`, with up to two indices. An exception becomes NaN."""

    def __init__(self, function: Callable[..., float], arguments: tuple, indices: int) -> None:
        if not callable(function):
            raise SameasError(f"Expected a function, not {function!r}.")
        self._function, self._arguments, self._indices = function, arguments, indices
        self._raised: BaseException | None = None
        self.compiled = is_jitted(function) and self._bind_compiled()
        if not self.compiled:
            self._entry = _ENTRY(self._call_plain)
            self.callback = Callback(entry=ctypes.cast(self._entry, ctypes.c_void_p).value or 0, box=0)

    def fail(self, message: str, *indices: int) -> BaseException:
        """The error behind a NaN: what the function raised, or else `message`."""
        if self.compiled:
            self._call_plain(0, *indices)
        return self._raised or SameasError(message)

    def _call_plain(self, box: int, *indices: int) -> float:
        if self._raised is None:
            try:
                return float(self._function(*self._arguments, *indices[: self._indices]))
            except BaseException as error:  # including Ctrl-C, which ctypes would print and ignore
                self._raised = error
        return math.nan

    def _bind_compiled(self) -> bool:
        function: Any = self._function
        try:
            arguments = _unnamed(self._arguments)
            signature = (*map(_type_of, self._arguments), *[types.int64] * self._indices)
            if signature not in function.overloads:
                function.compile(signature)
        except (_NotBoxable, RuntimeError) as reason:  # RuntimeError: compiled for other, fixed signatures
            notes.warning("%s will be called through Python, which is slow: %s.", function.__name__, reason)
            return False
        result = function.overloads[signature]
        if not isinstance(result.signature.return_type, types.Number):
            raise SameasError(f"{function.__name__} must return a number, not {result.signature.return_type}.")
        address = result.library.get_pointer_to_function(result.fndesc.llvm_func_name)
        returned = np.dtype(str(result.signature.return_type)).type(0)
        contents = (address, returned, arguments, (0,) * self._indices)
        self._box = np.zeros(_pack(contents, 0) // 8 + 1, np.int64)
        _pack(contents, self._box.ctypes.data)
        enter: Any = _enter
        signature = (types.CPointer(_type_of(contents)), types.int64, types.int64)
        enter.compile(signature)
        entry = types.CompileResultWAP(enter.overloads[signature]).__wrapper_address__()
        self.callback = Callback(entry=entry, box=self._box.ctypes.data)
        return True


def _type_of(value: Any) -> Any:
    """`numba.typeof`, which takes a millisecond on a tuple of many arrays: longer than sampling a few items does."""
    if (layout := _layout(value)) not in _TYPES:
        _TYPES[layout] = numba.typeof(value)
    return _TYPES[layout]


def _layout(value: Any) -> Any:
    """All that a value's Numba type depends on."""
    if isinstance(value, tuple):
        return type(value), *map(_layout, value)
    return (
        (type(value), value.dtype, value.ndim, value.flags.num)
        if isinstance(value, np.ndarray)
        else numba.typeof(value)
    )


class _NotBoxable(Exception):
    pass


def _unnamed(value: Any) -> Any:
    """Turn named tuples into plain ones, which have the same layout: a cache key must not name a user's class."""
    if isinstance(value, tuple):
        return tuple(map(_unnamed, value))
    if value is None or isinstance(value, int | float | np.number | np.bool_ | np.ndarray | np.random.Generator):
        return value
    raise _NotBoxable(f"its data holds a {type(value).__name__}, not just arrays, numbers and tuples")


def call(callback: Callback, i: int, j: int) -> float:
    """Call a bound function, from a kernel or from Python."""
    return _ENTRY(callback.entry)(callback.box, i, j)


@overload(call)
def _compiled_call(callback, i, j):  # type: ignore[no-untyped-def]
    return lambda callback, i, j: _call_entry(callback.entry, callback.box, i, j)


@intrinsic
def _call_entry(typing: Any, entry: Any, box: Any, i: Any, j: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        prototype = ir.FunctionType(ir.DoubleType(), [ir.IntType(64)] * 3)
        return builder.call(builder.inttoptr(values[0], prototype.as_pointer()), values[1:])

    return types.float64(*[types.int64] * 4), generate


@partial(cached_njit, reference_counts=False)
def _pack(contents: tuple, address: int) -> int:
    """Copy `contents` to `address`, unless that is 0, and give its size in bytes.

    Without reference counts the arrays are stored with no owner, so the user's function will not count them either.
    """
    return _store(contents, address)


@intrinsic
def _store(typing: Any, contents: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value, target = values
        with builder.if_then(builder.icmp_unsigned("!=", target, target.type(0))):
            builder.store(value, builder.inttoptr(target, value.type.as_pointer()))
        return target.type(context.get_abi_sizeof(value.type))

    return types.int64(contents, types.int64), generate


@partial(cached_njit, reference_counts=False)
def _enter(box: Any, i: int, j: int) -> float:
    return _unpack_and_call(box, i, j)


@intrinsic
def _unpack_and_call(typing: Any, box: Any, i: Any, j: Any) -> Any:
    _, returned, bound, indices = box.dtype

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        contents = builder.load(builder.bitcast(values[0], context.get_value_type(box.dtype).as_pointer()))
        arguments = [builder.extract_value(contents, [2, position]) for position in range(len(bound))]
        argument_types = [*bound, *indices]
        prototype = context.call_conv.get_function_type(returned, argument_types)
        function = builder.inttoptr(builder.extract_value(contents, 0), prototype.as_pointer())
        status, result = context.call_conv.call_function(
            builder, function, returned, argument_types, [*arguments, *values[1 : 1 + len(indices)]]
        )
        result = context.cast(builder, result, returned, types.float64)
        return builder.select(status.is_error, ir.DoubleType()(math.nan), result)

    return types.float64(box, types.int64, types.int64), generate
