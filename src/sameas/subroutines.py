"""Decorators for functions that only kernels call."""

from sameas.runtime.numba_patches.subroutines import inlined_subroutine, subroutine

__all__ = ["inlined_subroutine", "subroutine"]
