"""Compiling kernels once per machine.

Numba's own cache sits beside the source, which may be read-only, and misses edits to a callee in another file. It
trusts damaged files, numbers its entries in an index that two processes can mix up, and loads the whole compiler to
read one. Here each compiled kernel is one checked file, named by a hash of everything that went into it.
"""

import hashlib
import os
import pickle
import re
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
from numba.core import caching, compiler, event, serialize, sigutils
from numba.core.runtime import rtsys

from sameas.cache import cache_root, mark_used, remove_unused
from sameas.progress import notes

Function = TypeVar("Function", bound=Callable[..., Any])

_SOURCE_ROOT = Path(__file__).parents[3]
_IMPORT = re.compile(rb"\nfrom (sameas[\w.]*) import (\([^)]*\)|.*)")
_TOOLS = (sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__)
_CHECKSUM_BYTES = 32


def cached_njit(function: Function, *, reference_counts: bool) -> Function:
    """`numba.njit` with this cache. Functions from outside the package, and closures, are compiled in every run."""
    dispatcher = numba.njit(nogil=True, error_model="numpy", _nrt=reference_counts)(function)
    identified_by_source = _source(function.__module__) and not function.__closure__
    if identified_by_source and not numba.config.DISABLE_JIT and (root := cache_root()):
        dispatcher._cache = _Cache(function, root)
    return cast(Function, dispatcher)


@cache
def _source(module: str) -> bytes:
    path = _SOURCE_ROOT.joinpath(*module.split("."))
    for file in (path.with_suffix(".py"), path / "__init__.py"):
        with suppress(OSError):
            return file.read_bytes()
    return b""


@cache
def _imports(module: str) -> list[str]:
    found = []
    for package, members in _IMPORT.findall(b"\n" + _source(module)):
        found.append(name := package.decode())
        if _SOURCE_ROOT.joinpath(*name.split(".")).is_dir():
            found.extend(f"{name}.{member}" for member in re.findall(r"\w+", members.decode()))
    return found


@cache
def source_fingerprint(module: str) -> str:
    """Of the module's source and all that it imports. Paths and times are left out, so that installs share code."""
    reached, waiting = set(), [module]
    while waiting:
        if (name := waiting.pop()) not in reached:
            reached.add(name)
            waiting.extend(_imports(name))
    return hashlib.sha256(b"".join(map(_source, sorted(reached)))).hexdigest()


class _Cache(caching.NullCache):
    """Entries are in Numba's own form, a pickle. They hold machine code anyway, so only the user may write there."""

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
        rtsys.initialize(context)
        if b"_numba_hashsecret" in data:  # the one kind of symbol that only the whole compiler defines
            context.refresh()
        return _rebuilt(context, symbols, *parts)

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # it holds addresses of this process
            return
        remove_unused(self._root)
        arguments = tuple(sigutils.normalize_signature(signature)[0])
        path, data = (
            self._path(arguments, result.codegen),
            serialize.dumps((arguments, _symbols(result), result._reduce())),
        )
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
    """Numba would parse the bitcode just to list its symbols. It is needed only if a caller has yet to be compiled."""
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


class _CompileNote(event.Listener):
    said = False

    def on_start(self, started: Any) -> None:
        if self.said or not str(started.data["dispatcher"].py_func.__module__).startswith("sameas."):
            return
        self.said = True
        if cache_root() is None:
            notes.warning("Compiling, with nowhere to keep the result. Set SAMEAS_CACHE_DIR to a writable folder.")
        else:
            notes.info("Compiling for this machine. This happens once; later runs start at once.")

    def on_end(self, ended: Any) -> None:
        """Required by Numba's listener interface."""


event.register("numba:compile", _CompileNote())
