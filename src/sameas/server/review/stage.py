"""What a review's process is doing, in memory that the server can read meanwhile."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sameas.runtime.progress import Advance
from sameas.server.processes import SPAWN

_BYTES = 100


class Stage:
    def __init__(self) -> None:
        self._name, self._amounts = SPAWN.RawArray("c", _BYTES), SPAWN.RawArray("d", 2)

    def begin(self, name: str, total: float | None = None) -> None:
        self._name.value = name.encode()[:_BYTES]
        self._amounts[:] = [0, total or 0]

    @contextmanager
    def display(self, description: str, total: float | None) -> Iterator[Advance]:
        def advance(amount: float) -> None:
            self._amounts[0] += amount

        self.begin(description, total)
        yield advance

    def read(self) -> dict[str, Any]:
        done, total = self._amounts
        name = self._name.value.decode(errors="ignore")
        return {"stage": name, "progress": min(done / total, 1) if total else None}
