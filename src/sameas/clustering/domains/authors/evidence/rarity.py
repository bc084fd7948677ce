"""How common a name is: by the collection itself, and by a list of common names while the collection is small."""

from typing import NamedTuple

import numpy as np

from sameas.clustering.domains.authors.encoding.name_keys import block_of, family_of, given_of, name_key
from sameas.runtime.hashing import looked_up
from sameas.runtime.ragged import distinct
from sameas.text.languages import PERSONAL_NAMES, given_names
from sameas.text.person_names import parse_name

_LIST_COUNTS_AS = 20_000  # mentions
_RARE_SURNAME, _RARE_GIVEN_NAME, _INITIAL = 2e-5, 1e-4, 0.05
# Added to the total, since a coauthor who is frequent in a small collection is still rare in the whole literature.
_SMOOTHING_MENTIONS = 1_000_000


class Counts(NamedTuple):
    keys: np.ndarray  # sorted
    counts: np.ndarray

    @classmethod
    def of(cls, keys: np.ndarray) -> "Counts":
        found, counts = np.unique(keys, return_counts=True)
        return cls(found, counts.astype(np.int32))

    def at(self, wanted: np.ndarray) -> np.ndarray:
        return looked_up(self.keys, self.counts, wanted)


def _listed(shares: dict[str, float], written: str) -> tuple[np.ndarray, np.ndarray]:
    part = family_of if written.endswith("{}") else given_of
    keys = part(np.array([name_key(parse_name(written.format(name))) for name in shares]))
    order = np.argsort(keys, kind="stable")
    return keys[order], np.array(list(shares.values()))[order]


_SURNAMES = _listed(
    dict.fromkeys(PERSONAL_NAMES.listed("common_surnames"), 1.5e-3)
    | dict.fromkeys(PERSONAL_NAMES.listed("commonest_surnames"), 1e-2),
    "a {}",
)
_GIVEN_NAMES = _listed(
    dict.fromkeys(sorted(given_names() | set(PERSONAL_NAMES.listed("shared_given_names"))), 2e-3), "{} surname"
)


class NameRarity:
    def __init__(self, names: Counts) -> None:
        self._names, self._total = names, int(names.counts.sum())
        self._blocks, self._families, self._given, self._initials = (
            self._summed(part)
            for part in (
                block_of(names.keys),
                family_of(names.keys),
                given_of(names.keys),
                given_of(block_of(names.keys)),
            )
        )
        self._known = distinct(np.append(names.keys, self._blocks.keys))
        self._idfs = self._idf(self._known)

    def _summed(self, parts: np.ndarray) -> Counts:
        keys, numbers = np.unique(parts, return_inverse=True)
        return Counts(keys, np.bincount(numbers, self._names.counts).astype(np.int32))

    def _seen(self, keys: np.ndarray) -> np.ndarray:
        return np.where(keys == block_of(keys), self._blocks.at(keys), self._names.at(keys))

    def share(self, keys: np.ndarray) -> np.ndarray:
        """The share of other people expected to have each name, from how often its two parts occur in other names.

        The name's own count is left out: it cannot tell one prolific author from many.
        """
        return self._share(keys, self._seen(keys))

    def _share(self, keys: np.ndarray, seen: np.ndarray) -> np.ndarray:
        family, given, total = family_of(keys), given_of(keys), self._total + _LIST_COUNTS_AS
        surname = self._families.at(family) - seen + _LIST_COUNTS_AS * looked_up(*_SURNAMES, family, _RARE_SURNAME)
        first = self._given.at(given) - seen + _LIST_COUNTS_AS * looked_up(*_GIVEN_NAMES, given, _RARE_GIVEN_NAME)
        initial = self._initials.at(given) - seen + _LIST_COUNTS_AS * _INITIAL
        return surname / total * np.where(given == 0, 1, np.where(keys == block_of(keys), initial, first) / total)

    def idf(self, keys: np.ndarray) -> np.ndarray:
        """Minus the log of the chance that a random author's coauthor has each name."""
        found = looked_up(self._known, self._idfs, keys, np.nan)
        unseen = np.isnan(found)
        found[unseen] = self._idf(keys[unseen])
        return found

    def _idf(self, keys: np.ndarray) -> np.ndarray:
        seen = self._seen(keys)
        return -np.log(np.minimum((seen + 1) / (self._total + _SMOOTHING_MENTIONS) + 4 * self._share(keys, seen), 0.5))
