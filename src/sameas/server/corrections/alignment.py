"""Where an edit put a text's words. This is Heckel's diff, which takes linear time and follows moved passages."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from sameas.text.words import WORD

# One word alone is no anchor: a new sentence may well have the same name in another sense.
_ANCHOR_LENGTHS = (6, 3, 2)


class Alignment(NamedTuple):
    runs: list[list[int]]
    """The start and end of each stretch of the old text that survives, and how far it moved."""
    of_old: float
    """The share of the old text's words that survive."""
    of_new: float


def align(old: str, new: str) -> Alignment:
    """Spacing and punctuation do not count as changes."""
    before, after = list(WORD.finditer(old)), list(WORD.finditer(new))
    moved = _moved([word[0] for word in before], [word[0] for word in after])
    runs: list[list[int]] = []
    for i, j in sorted(moved.items()):
        start, end = before[i].span()
        shift = after[j].start() - start
        if moved.get(i - 1) == j - 1 and runs[-1][2] == shift:
            runs[-1][1] = end
        else:
            runs.append([start, end, shift])
    return Alignment(runs, len(moved) / max(len(before), 1), len(moved) / max(len(after), 1))


def _moved(old: list[str], new: list[str]) -> dict[int, int]:
    """The new place of each word that survives."""
    forward: dict[int, int] = {}
    taken: set[int] = set()

    def extend(i: int, j: int, step: int) -> None:
        while 0 <= i < len(old) and 0 <= j < len(new) and i not in forward and j not in taken and old[i] == new[j]:
            forward[i] = j
            taken.add(j)
            i, j = i + step, j + step

    for length in _ANCHOR_LENGTHS:
        theirs = _free_phrases(new, taken, length)
        for phrase, places in _free_phrases(old, forward, length).items():
            if len(places) == len(theirs.get(phrase, ())):
                for i, j in zip(places, theirs[phrase], strict=True):
                    if i not in forward and j not in taken:
                        extend(i, j, 1)
                        extend(i - 1, j - 1, -1)
    extend(0, 0, 1)
    extend(len(old) - 1, len(new) - 1, -1)
    return forward


def _free_phrases(words: list[str], matched: Iterable[int], length: int) -> dict[tuple[str, ...], list[int]]:
    """Where each phrase of unmatched words starts."""
    free = set(range(len(words))).difference(matched)
    places = defaultdict(list)
    for start in sorted(free):
        if free.issuperset(range(start, start + length)):
            places[tuple(words[start : start + length])].append(start)
    return places
