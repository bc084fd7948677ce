"""What a comparison is: a list of levels of agreement, one of which it finds for each pair of rows.

An outcome packs a level with the rarity of what the rows share, rounded to one of `STEPS` steps.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from sameas.runtime.jit import inlined_subroutine

Kernel = Callable[..., int]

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
    """The constraint on a level's weight."""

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
    """Levels of agreement, and the kernel that returns the number of the level at which two values agree."""

    name: str
    levels: list[Level] = field(default_factory=_missing_and_same)
    by_words: bool = False
    """Whether the values' words are aligned first. Its levels must then begin with those of `WORDS`."""
    unequal_level: Kernel | None = None
    equal_level: Kernel | None = None

    def when_unequal(self, kernel: Kernel) -> Kernel:
        """Decorate the kernel: `(records, value_a, value_b)`, or `(records, alignment, word_level)` if `by_words`."""
        self.unequal_level = inlined_subroutine(kernel)
        return self.unequal_level

    def when_equal(self, kernel: Kernel) -> Kernel:
        """Decorate a kernel for equal values, which without one are `SAME`."""
        self.equal_level = inlined_subroutine(kernel)
        return self.equal_level

    def agreement(self, name: str, broad: str) -> int:
        """Add a level that is as good as the same, and return its number."""
        return self._add(Level(name, Sense.AGREES, broad))

    def similar(self, name: str, broad: str | None = None) -> int:
        """Add a level that a typo or an omission can explain, and return its number."""
        return self._add(Level(name, Sense.SIMILAR, broad or name))

    def conflict(self, name: str, broad: str | None = None) -> int:
        """Add a level that never counts for a match, and return its number."""
        return self._add(Level(name, Sense.CONFLICTS, broad or name))

    def _add(self, level: Level) -> int:
        assert level.broad in BROAD_LEVELS and len(self.levels) < MOST_LEVELS
        self.levels.append(level)
        return len(self.levels) - 1

    def numbers(self, *names: str) -> tuple[int, ...]:
        """The levels with these names, and their finer cases. For "different", only the cases that are conflicts."""
        return tuple(
            number
            for number, (name, sense, broad) in enumerate(self.levels)
            if name in names or (broad in names and (broad != "different" or sense is Sense.CONFLICTS))
        )


@inlined_subroutine
def outcome(level: int, rarity: float) -> int:
    return level * STEPS + min(int(rarity / RARITY_STEP + 0.5), STEPS - 1)
