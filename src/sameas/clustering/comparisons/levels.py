"""What a comparison is: a list of levels of agreement, one of which it finds for each pair of rows.

An outcome is a level, and a step that says how rare the shared part is.
"""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from sameas.runtime.jit import inlined_subroutine

UNKNOWN, SAME = 0, 1
MOST_LEVELS = 26
STEPS = 20
OUTCOMES = MOST_LEVELS * STEPS
RARITY_STEP = 0.75

BROAD_LEVELS = (
    "missing",
    "same",
    "nearly the same",
    "one leaves a little out",
    "one leaves a lot out",
    "mostly alike",
    "half alike",
    "partly alike",
    "slightly alike",
    "different",
    "in another column",
    "alike but for a number",
)
"""Every level is one of these, or a finer case of one. A model that does not name the finer case uses the broad one."""


class Sense(IntEnum):
    """What a level's weight may be."""

    MISSING = 0  # zero
    AGREES = 1  # zero or more
    SIMILAR = 2  # no more than agreement
    CONFLICTS = 3  # zero or less
    GRADED = 4  # a point on a rising curve


class Level(NamedTuple):
    name: str
    sense: Sense
    broad: str


def _missing_and_same() -> list[Level]:
    return [Level("missing", Sense.MISSING, "missing"), Level("same", Sense.AGREES, "same")]


@dataclass(eq=False)
class Comparison:
    """Its module adds the levels, and has the kernel that returns their numbers."""

    name: str
    levels: list[Level] = field(default_factory=_missing_and_same)

    def agreement(self, name: str, broad: str) -> int:
        """Add a level that is as good as the same, and return its number."""
        return self._add(Level(name, Sense.AGREES, broad))

    def similar(self, name: str, broad: str | None = None) -> int:
        """Add a level that a slip can explain, and return its number."""
        return self._add(Level(name, Sense.SIMILAR, broad or name))

    def conflict(self, name: str, broad: str | None = None) -> int:
        """Add a level that never counts for a match, and return its number."""
        return self._add(Level(name, Sense.CONFLICTS, broad or name))

    def _add(self, level: Level) -> int:
        assert level.broad in BROAD_LEVELS and len(self.levels) < MOST_LEVELS
        self.levels.append(level)
        return len(self.levels) - 1

    def numbers(self, *names: str) -> tuple[int, ...]:
        """The levels with these names, and their finer cases. Those of "different" are only its conflicts."""
        return tuple(
            number
            for number, (name, sense, broad) in enumerate(self.levels)
            if name in names or (broad in names and (broad != "different" or sense is Sense.CONFLICTS))
        )


@inlined_subroutine
def outcome(level: int, rarity: float) -> int:
    return level * STEPS + min(int(rarity / RARITY_STEP + 0.5), STEPS - 1)
