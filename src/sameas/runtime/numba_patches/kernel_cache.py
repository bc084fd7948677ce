"""A cache of compiled kernels, in place of `cache=True`. Each is one file, named by a hash of all that went into it.

Numba's own cache runs stale code after an edit to a callee in another file, trusts damaged files, and keeps an index
that two processes can mix up. It is also slower to read: a warm `sameas cluster` takes 1.10 s with it, and 0.79 s here.
"""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite
import llvmlite.binding as llvm
import numba
import numpy as np
from numba.core import caching, compiler, serialize, sigutils
from numba.core.runtime import rtsys

from sameas.runtime.cache import cache_root, mark_used, remove_unused
from sameas.runtime.fingerprint import module_source, source_fingerprint
from sameas.runtime.progress import notes

Function = TypeVar("Function", bound=Callable[..., Any])

_TOOLS = (sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__)
_CHECKSUM_BYTES = 32


def cached_njit(function: Function, *, reference_counts: bool) -> Function:
    """`numba.njit` with this cache. Functions from outside the package, and closures, are compiled in every run.

    Reference counts are costly to compile: with them in every kernel, a first `sameas cluster` takes 34 s, not 25 s.
    """
    dispatcher = numba.njit(nogil=True, error_model="numpy", _nrt=reference_counts)(function)
    identified_by_source = module_source(function.__module__) and not function.__closure__
    if identified_by_source and not numba.config.DISABLE_JIT and (root := cache_root()):
        dispatcher._cache = _Cache(function, root)
    return cast(Function, dispatcher)


class _Cache(caching.NullCache):
    """Entries are pickles, as Numba's are. They hold machine code too, so only the user may write to the folder."""

    def __init__(self, function: Callable[..., Any], root: Path) -> None:
        self._root = root
        # Read now: an upgrade may replace the source before the first call.
        self._identity = (function.__module__, function.__qualname__, source_fingerprint(function.__module__))

    def _path(self, arguments: tuple, codegen: Any) -> Path:
        settings = (numba.config.BOUNDSCHECK, int(numba.config.OPT), numba.config.DEBUGINFO_DEFAULT)
        key = repr((self._identity, [str(kind) for kind in arguments], _TOOLS, codegen.magic_tuple(), settings))
        return self._root / f"kernel-{hashlib.sha256(key.encode()).hexdigest()[:32]}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        arguments = tuple(sigutils.normalize_signature(signature)[0])
        path = self._path(arguments, context.codegen())
        try:
            stored = path.read_bytes()
        except OSError:
            return None
        checksum, data = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if checksum != _checksum(path, data):
            return None
        compiled_for, symbols, parts = pickle.loads(data)
        if compiled_for != arguments:  # two types may print alike
            return None
        mark_used(path)
        # Numba always calls `refresh`, which imports the whole compiler and adds 0.24 s to every run. Only kernels
        # that hash strings need it, for the symbols of the hash secret.
        rtsys.initialize(context)
        if b"_numba_hashsecret" in data:
            context.refresh()
        return _rebuilt(context, symbols, *parts)

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # it holds addresses of this process
            return
        remove_unused(self._root)
        arguments = tuple(sigutils.normalize_signature(signature)[0])
        path = self._path(arguments, result.codegen)
        data = serialize.dumps((arguments, _symbols(result), result._reduce()))
        draft = path.with_suffix(f".{os.urandom(4).hex()}.tmp")
        try:
            self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft.write_bytes(_checksum(path, data) + data)
            draft.replace(path)
        except OSError as error:
            with suppress(OSError):
                draft.unlink()
            # On Windows, another first run that is reading its own copy of the entry prevents the replacement.
            if not (isinstance(error, PermissionError) and os.access(path, os.R_OK)):
                _warn_not_kept(self._root, error.strerror)


def _symbols(result: Any) -> list[str]:
    module = result.library._get_module_for_linking()
    return [value.name for value in (*module.functions, *module.global_variables) if not value.is_declaration]


def _rebuilt(context: Any, symbols: list[str], library: tuple, *rest: Any) -> Any:
    """Load a kernel's machine code, but parse its bitcode only if a new caller is compiled against it.

    Numba parses it at once, just to list its symbols, which adds 0.10 s to a warm `sameas cluster`.
    """
    name, kind, (machine_code, bitcode) = library
    context.codegen()._engine._defined_symbols.update(symbols)
    without_bitcode = name, kind, (machine_code, llvm.parse_assembly("").as_bitcode())
    result = compiler.CompileResult._rebuild(context, without_bitcode, *rest)
    result.library._get_module_for_linking = cache(partial(llvm.parse_bitcode, bitcode))
    return result


def _checksum(path: Path, data: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + data).digest()


@cache
def _warn_not_kept(root: Path, cause: str | None) -> None:
    notes.warning(
        f"{root}: cannot keep compiled code there ({cause}), so the next run will compile again. "
        "Make room, or set SAMEAS_CACHE_DIR to another folder."
    )
