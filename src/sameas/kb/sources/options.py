"""What the user asked of the sources."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from sameas.formats.options import ReadOptions
from sameas.text.words import storable


@dataclass(frozen=True)
class Options:
    languages: tuple[str, ...] = ()
    """The languages whose names are wanted, the preferred one first. With none, the source chooses."""
    types: tuple[str, ...] = ()
    """Keep only entities of these types, where a source can tell."""
    seed: int = 0
    reading: ReadOptions = field(default_factory=ReadOptions)
    most_linked: int | None = None
    """Keep only so many of a wiki's articles."""
    train: bool = False
    """Whether a source that has linked text sets some aside, to train a linker on."""
    updating: bool = False
    """Whether the rows go to a KB that exists, whose entities they may refer to."""


def several(given: str | Iterable[str]) -> tuple[str, ...]:
    """An option that takes one value or many."""
    return tuple(storable(str(item)).strip() for item in ([given] if isinstance(given, str | int) else given))
