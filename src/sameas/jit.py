"""Decorators that compile hot loops with Numba, once per machine."""

from collections.abc import Callable
from typing import Any, TypeVar

from sameas.runtime.numba_patches.kernel_cache import cached_njit

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call: cached, without the GIL, and dividing as NumPy does."""
    return cached_njit(function, reference_counts=True)


def bare_kernel(function: Function) -> Function:
    """A kernel that neither allocates nor returns arrays, and so needs no atomic reference counts."""
    return cached_njit(function, reference_counts=False)
