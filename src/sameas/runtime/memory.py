"""Giving freed memory back to the system."""

import ctypes
import sys

import pyarrow as pa


def release_memory() -> None:
    """Call after a stage that freed much. Arrow and each thread of glibc keep their own, which no other can use."""
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
