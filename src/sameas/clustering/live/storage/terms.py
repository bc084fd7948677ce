"""What the index counts and lists of a record: its values, words and affixes, as hashes.

A record is its fields' standard forms with tabs between them. No standard form holds a tab.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sameas.clustering.blocking.neighbours import AFFIX, affix_lengths
from sameas.runtime.hashing import mixed
from sameas.runtime.ragged import distinct
from sameas.runtime.text_hashing import span_hashes

BITS = 48
RECORDS_A_BATCH = 1 << 63 - BITS
"""So that a term and a record's place in its batch fit one int64."""

_COUNTED, _WORD, _PART = range(3)
"""A term's last two bits. Terms of the last two sorts are blocking keys, and list their records."""
_WEIGHTS = np.array([0, 1, 0.5])  # affixes and whole values repeat what the words say
_WORD_SALT, _BEGINNING_SALT, _ENDING_SALT = -1, -2, -3
_LEADING_ZEROS = re.compile(r"0(?<![^\t ]0)0*(?=[0-9]+[\t ])")
_TAB, _SPACE = 9, 32


class Terms(NamedTuple):
    """Of V values with E entries, an entry being one word of one value. L entries are long enough for affixes."""

    values: np.ndarray  # [V]
    entries: np.ndarray  # [E]: the word in its field
    words: np.ndarray  # [E]: the word in any field
    affixes: np.ndarray  # [2 L]
    value_of_entry: np.ndarray  # [E]
    value_of_affix: np.ndarray  # [2 L]
    is_filled: np.ndarray  # [V]


def terms_of(values: Sequence[str], field_of_value: np.ndarray) -> Terms:
    """Each text is one value, or several with tabs between them."""
    text = _LEADING_ZEROS.sub("", "\t".join([*values, ""]))
    letters = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    stop = np.flatnonzero((letters == _TAB) | (letters == _SPACE))
    start, is_last = np.append(0, stop + 1)[:-1], letters[stop] == _TAB
    value_of_entry, value_stop = np.cumsum(is_last) - is_last, stop[is_last]
    value_start = np.append(0, value_stop + 1)[:-1]
    long = np.flatnonzero(stop - start >= AFFIX)
    size = affix_lengths((stop - start)[long])
    kinds = [  # where each term starts and stops, its salt, and its sort
        (value_start, value_stop, 2 * field_of_value, np.where(start[is_last] > value_start, _PART, _COUNTED)),
        (start, stop, 2 * field_of_value[value_of_entry] + 1, _COUNTED),
        (start, stop, _WORD_SALT, _WORD),
        (start[long], start[long] + size, _BEGINNING_SALT, _PART),
        (stop[long] - size, stop[long], _ENDING_SALT, _PART),
    ]
    ends = np.cumsum([len(kind[0]) for kind in kinds]).tolist()
    parts = np.empty((4, ends[-1]), np.int64)
    for first, last, kind in zip([0, *ends], ends, kinds, strict=False):
        for part, given in zip(parts, kind, strict=True):
            part[first:last] = given
    hashes = mixed(span_hashes(letters, parts[0], parts[1]) + parts[2]) & (1 << BITS) - 4 | parts[3]
    values_, entries, words, affixes = np.split(hashes, ends[:3])
    value_of_affix = np.append(value_of_entry[long], value_of_entry[long])
    return Terms(values_, entries, words, affixes, value_of_entry, value_of_affix, value_stop > value_start)


def total_terms(fields: int) -> np.ndarray:
    """[F + 1]: terms that count the records in which each field is filled, and then all records."""
    return np.arange(fields + 1) << 2 | _COUNTED


def terms_of_records(records: Sequence[str], fields: int) -> tuple[np.ndarray, np.ndarray]:
    """Each term of each record once, in order; and the record's place. There may be RECORDS_A_BATCH records."""
    record_of_value, field_of_value = np.divmod(np.arange(len(records) * fields), fields)
    terms, totals = terms_of(records if fields else [], field_of_value), total_terms(fields)
    own = np.arange(len(field_of_value))
    value = np.concatenate([own, own, terms.value_of_entry, terms.value_of_entry, terms.value_of_affix])
    hashes = np.concatenate([totals[field_of_value], terms.values, terms.entries, terms.words, terms.affixes])
    pairs = (hashes * RECORDS_A_BATCH + record_of_value[value])[terms.is_filled[value]]
    pairs = distinct(np.append(pairs, totals[-1] * RECORDS_A_BATCH + np.arange(len(records))))
    return pairs >> 63 - BITS, pairs & RECORDS_A_BATCH - 1


def weights_of(terms: np.ndarray) -> np.ndarray:
    """How much sharing each term counts in blocking, beside its rarity. It is 0 for a term that is only counted."""
    return _WEIGHTS[terms & 3]
