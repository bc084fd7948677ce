"""Cutting a document into passages of bounded size, and grouping each one's mentions into names.

The model decides once for each name of a passage. Its cost is quadratic in a passage's names, so it is linear in a
document's length.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np

from sameas.kb.store.bags import WordSets
from sameas.linking.mentions import Span, with_others
from sameas.runtime.ragged import owners_of, starts
from sameas.text.abbreviations import definitions, initials, looks_abbreviated
from sameas.text.words import content_codes, fold

_MOST_NAMES, _MOST_MENTIONS, _MOST_CHARACTERS = 100, 400, 12_000
_MARGIN_MENTIONS, _MARGIN_CHARACTERS = 12, 2500
_ANTECEDENTS = 3
_BATCH_NAMES = 1000
_QUALIFIES = re.compile(r" ?[,(] ?")

Item = TypeVar("Item")


@dataclass(slots=True)
class Name:
    """Mentions that are typed alike and qualified alike: "Portland, Maine" is not "Portland, Oregon"."""

    text: str
    key: str
    spans: list[Span] = field(default_factory=list)
    bases: tuple[str, ...] = ()
    """If it is inflected, the KB's names that it may be a form of. `key` is then that of the first."""
    qualifier: int = -1
    """The name that follows it after a comma or a bracket."""
    definition: str = ""
    """What the text says that it stands for."""
    expansion: str = ""
    """The name with a defined abbreviation inside it spelt out."""
    antecedents: tuple[str, ...] = ()
    """The keys of longer mentions that it could be short for."""


@dataclass
class Passage:
    text: str
    """The whole document."""
    names: list[Name]
    spans: list[Span]
    name_of: list[int]
    """For each of `spans`."""
    answered: list[int]
    """The numbers of the `spans` that this passage answers for. The others are only context."""

    @property
    def extent(self) -> Span:
        """The stretch of the text whose words are its context."""
        return max(0, self.spans[0][0] - _MARGIN_CHARACTERS), self.spans[-1][1] + _MARGIN_CHARACTERS

    @cached_property
    def word_list(self) -> list[int]:
        return content_codes(self.text[slice(*self.extent)])

    @cached_property
    def closeness(self) -> np.ndarray:
        """(names, names): 1 for names that are ever neighbours in the text, 1/2 with one mention between, and 1/3."""
        close, order = np.zeros((len(self.names),) * 2, np.float32), np.array(self.name_of)
        for step in (3, 2, 1):
            close[order[step:], order[:-step]] = close[order[:-step], order[step:]] = 1 / step
        return close


class Batch:
    """Passages whose candidates and local features are found together, since each call of NumPy has a fixed cost."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages, self.names = passages, [name for passage in passages for name in passage.names]
        self.first_name = starts(np.array([len(passage.names) for passage in passages]))
        self.passage_of = owners_of(self.first_name)
        self.texts = [passage.text for passage in passages for _ in passage.names]
        """For each name, its passage's number and its document."""
        self.words = WordSets([passage.word_list for passage in passages])


def in_batches(items: Iterable[Item], passage: Callable[[Item], Passage]) -> Iterator[tuple[list[Item], Batch]]:
    """Runs of items that have about a thousand names in all, each with the batch of its passages."""
    run, names = [], 0
    for item in items:
        run.append(item)
        if (names := names + len(passage(item).names)) >= _BATCH_NAMES:
            yield run, Batch(list(map(passage, run)))
            run, names = [], 0
    if run:
        yield run, Batch(list(map(passage, run)))


def passages(
    text: str,
    mentions: Iterable[Span],
    context: Sequence[Span] = (),
    merge_repeats: bool = True,
    bases: Callable[[str], tuple[str, ...]] | None = None,
) -> Iterator[Passage]:
    """`context` spans are attended to, but get no answers. Unless repeats are merged, each mention is a name."""
    asked = set(mentions)
    spans = with_others(list(asked), context)
    defined = {short: text[start:end] for short, (start, end) in definitions(text).items()}
    longer: dict[str, dict[str, None]] = defaultdict(dict)
    for start, stop in _cuts(text, spans, _MOST_NAMES if merge_repeats else _MOST_MENTIONS):
        low, high = max(0, start - _MARGIN_MENTIONS), min(len(spans), stop + _MARGIN_MENTIONS)
        while spans[start][0] - spans[low][1] > _MARGIN_CHARACTERS:
            low += 1
        while spans[high - 1][0] - spans[stop - 1][1] > _MARGIN_CHARACTERS:
            high -= 1
        names, name_of = _grouped(text, spans[low:high], merge_repeats)
        for name in names:
            if bases and (found := bases(name.text)):
                name.bases, name.key = found, fold(found[0])
        _relate(names, defined, longer)
        if answered := [number - low for number in range(start, stop) if spans[number] in asked]:
            yield Passage(text, names, spans[low:high], name_of, answered)


def _cuts(text: str, spans: list[Span], most_names: int) -> Iterator[tuple[int, int]]:
    first, seen = 0, set[str]()
    for number, (start, end) in enumerate(spans):
        if len(seen) >= most_names or number - first >= _MOST_MENTIONS or start - spans[first][0] > _MOST_CHARACTERS:
            yield first, number
            first, seen = number, set()
        seen.add(text[start:end])
    if spans:
        yield first, len(spans)


def _grouped(text: str, spans: list[Span], merge_repeats: bool) -> tuple[list[Name], list[int]]:
    typed = [text[start:end] for start, end in spans]
    qualified = [bool(_QUALIFIES.fullmatch(text, a[1], b[0])) for a, b in zip(spans, spans[1:], strict=False)] + [False]
    numbers: dict[object, int] = {}
    names: list[Name] = []
    name_of: list[int] = []
    for i, span in enumerate(spans):
        number = numbers.setdefault((typed[i], qualified[i] and typed[i + 1]) if merge_repeats else i, len(numbers))
        if number == len(names):
            names.append(Name(typed[i], fold(typed[i])))
        names[number].spans.append(span)
        name_of.append(number)
        if i and qualified[i - 1]:
            names[name_of[i - 1]].qualifier = number
    return names, name_of


def _relate(names: list[Name], defined: dict[str, str], longer: dict[str, dict[str, None]]) -> None:
    """Fill in each name's antecedents, definition and expansion.

    `longer` maps a part of a name to the latest names that have it, and carries over from passage to passage.
    """
    for name in names:
        words = name.key.split()
        if 1 < len(words) <= 6:
            parts = [f"{initials(name.key)}."]
            if not name.text.islower():
                parts += [" ".join(part) for cut in range(1, len(words)) for part in (words[:cut], words[cut:])]
            for part in parts:
                full_names = longer[part]
                full_names.pop(name.key, None)
                full_names[name.key] = None
                if len(full_names) > _ANTECEDENTS:
                    del full_names[next(iter(full_names))]
    for name in names:
        if name.key in longer:
            name.antecedents = tuple(longer[name.key])
        elif f"{name.key}." in longer and looks_abbreviated(name.text):
            name.antecedents = tuple(longer[f"{name.key}."])
        if name.text in defined:
            name.definition = _spelt_out(defined[name.text], defined)
        elif defined and (expansion := _spelt_out(name.text, defined)) != name.text:
            name.expansion = expansion


def _spelt_out(text: str, defined: dict[str, str]) -> str:
    return re.sub(r"\w+", lambda word: defined.get(word[0], word[0]), text)
