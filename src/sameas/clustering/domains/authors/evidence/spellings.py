"""The distinct names of a partition, and which of them can be one person's."""

from itertools import chain, combinations, pairwise, product
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.clustering.domains.authors.encoding.name_keys import block_of, name_from_text
from sameas.clustering.domains.authors.evidence.rarity import NameRarity
from sameas.formats.arrays import to_numpy
from sameas.runtime.ragged import Lists, distinct, opens_run
from sameas.text.person_names import PersonName, compatible, namesake_keys


class Spellings(NamedTuple):
    """Each array has an entry for each name."""

    fits: Lists
    """The compatible names, itself included, in order."""
    share: np.ndarray
    """The share of other people who have this name."""
    has_first: np.ndarray
    has_middle: np.ndarray
    detail: np.ndarray
    """Higher for a name that says more."""


def read_spellings(texts: pa.Array, keys: np.ndarray, rarity: NameRarity, fits: Lists | None) -> Spellings:
    """The names of a block are next to each other. `fits` is worked out unless it is given."""
    has_first = keys != block_of(keys)
    return Spellings(
        fits=fits or _fits(texts.to_pylist(), keys),
        share=rarity.share(keys),
        has_first=has_first,
        has_middle=to_numpy(pc.match_substring(texts, " ")),
        detail=np.minimum(to_numpy(pc.utf8_length(texts)), 127) + 128 * has_first,
    )


def _fits(written: list[str], keys: np.ndarray) -> Lists:
    count, pairs = len(keys), []
    for start, stop in pairwise([*np.flatnonzero(opens_run(block_of(keys))).tolist(), count]):
        if stop - start > 1:
            pairs += _compatible_pairs({number: name_from_text(written[number]) for number in range(start, stop)})
    first, second = np.fromiter(chain.from_iterable(pairs), np.int64).reshape(-1, 2).T
    itself = np.flatnonzero(keys)
    links = distinct(np.concatenate([first * count + second, second * count + first, itself * (count + 1)]))
    return Lists.from_owners(links // count, links % count, count)


def _compatible_pairs(names: dict[int, PersonName]) -> list[tuple[int, int]]:
    """Full first names are compared only where they are alike, so a block of thousands of names stays cheap."""
    full = {number: name for number, name in names.items() if name.first}
    abbreviated = [number for number in names if number not in full]
    alike: dict[str | int, list[int]] = {}
    for number, name in full.items():
        for key in namesake_keys(name):
            alike.setdefault(key, []).append(number)
    pairs = {pair for numbers in alike.values() if len(numbers) > 1 for pair in combinations(numbers, 2)}
    pairs.update(combinations(abbreviated, 2))
    found = [(one, other) for one, other in pairs if compatible(names[one], names[other])]
    # An abbreviation cannot tell apart first names that begin alike, so one of them is compared for all.
    length = max((len(names[number].given[0]) for number in abbreviated if names[number].given), default=1)
    by_start: dict[tuple, list[int]] = {}
    for number, name in full.items() if abbreviated else ():
        first, hyphen, rest = name.given[0].partition("-")
        start = first[: length - 1], len(first) < length, hyphen, rest
        by_start.setdefault((*start, name.given[1:], name.family, name.suffix), []).append(number)
    for one, others in product(abbreviated, by_start.values()):
        if compatible(names[one], names[others[0]]):
            found += product([one], others)
    return found
