"""NumPy files that are written a part at a time."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np


class _Array:
    def __init__(self, file: BinaryIO, kind: np.dtype) -> None:
        self._file, self._kind, self.length = file, kind, 0
        self._write_header()

    def _write_header(self) -> None:
        # NumPy pads a header so that its size does not depend on the length.
        shape = (self.length, *self._kind.shape)
        np.lib.format.write_array_header_1_0(
            self._file, {"descr": self._kind.base.str, "fortran_order": False, "shape": shape}
        )

    def append(self, values: np.ndarray) -> None:
        self._file.write(np.ascontiguousarray(values, self._kind.base).ravel().view(np.uint8).data)
        self.length += len(values)

    def finish(self) -> None:
        self._file.seek(0)
        self._write_header()
        self._file.flush()
        os.fsync(self._file.fileno())


class Writer:
    def __init__(self, arrays: list[_Array], first: _Array | None) -> None:
        self._arrays, self._first = arrays, first
        if first:
            first.append(np.zeros(1))

    def __call__(self, *parts: np.ndarray) -> None:
        """The next part of each array, after the offsets within it if they are ragged."""
        if self._first:
            self._first.append(parts[0][1:] + self._arrays[0].length)
        for array, values in zip(self._arrays, parts[bool(self._first) :], strict=True):
            array.append(values)

    def finish(self) -> None:
        for array in filter(None, [*self._arrays, self._first]):
            array.finish()


@contextmanager
def writing(folder: Path, first: str | None = None, /, **types: Any) -> Iterator[Writer]:
    """Arrays to append to, with `__` for the dots in their names; `first` is that of their rows' offsets."""
    with ExitStack() as stack:

        def opened(name: str, kind: Any) -> _Array:
            return _Array(stack.enter_context((folder / f"{name}.npy").open("wb")), np.dtype(kind))

        arrays = [opened(name.replace("__", "."), kind) for name, kind in types.items()]
        writer = Writer(arrays, opened(first, np.int64) if first else None)
        yield writer
        writer.finish()
