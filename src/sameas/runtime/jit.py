"""Decorators that compile hot loops with Numba, once per machine."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba.core import event

from sameas.runtime.cache import cache_root
from sameas.runtime.numba_patches.kernel_cache import cached_njit
from sameas.runtime.numba_patches.subroutines import inlined_subroutine, subroutine

__all__ = ["bare_kernel", "inlined_subroutine", "kernel", "subroutine"]
from sameas.runtime.progress import notes

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call: cached, without the GIL, and dividing as NumPy does."""
    return cached_njit(function, reference_counts=True)


def bare_kernel(function: Function) -> Function:
    """A kernel that neither allocates nor returns arrays, and so needs no atomic reference counts."""
    return cached_njit(function, reference_counts=False)


class _CompileNote(event.Listener):
    """Tells the user, once, why the run is slow."""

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
