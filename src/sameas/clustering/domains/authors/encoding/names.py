"""Reading millions of names. Python sees each distinct word once, and whole names only where they are unusual."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.clustering.domains.authors.encoding.lists import flattened
from sameas.clustering.domains.authors.encoding.name_keys import family_key, given_key, name_key, name_text
from sameas.formats.arrays import Column, encoded, from_numpy, string_array, string_scalar
from sameas.text.person_names import ordinary_word, parse_name


class Names(NamedTuple):
    texts: pa.Array
    """As `name_text` gives them."""
    keys: np.ndarray
    spellings: np.ndarray
    """Equal where the texts are. They tell middle names apart too, but mean nothing beyond these names."""

    def take(self, chosen: np.ndarray) -> "Names":
        return Names(self.texts.take(from_numpy(chosen)), self.keys[chosen], self.spellings[chosen])


@lru_cache(1 << 18)
def _word(word: str) -> tuple[str, str, int, int]:
    given, family = ordinary_word(word)
    return given, family, given_key(given), family_key(family)


def read_names(written: Column) -> Names:
    """What `parse_name` gives for each."""
    of_written, distinct = encoded(written)
    if not len(distinct):
        return Names(distinct, np.zeros(0, np.int64), of_written)
    start, words = flattened(pc.split_pattern(distinct, " "))
    numbers, vocabulary = encoded(words)
    givens, families, *parts = zip(*map(_word, vocabulary.to_pylist()), strict=True)
    given_keys, family_keys = np.array(parts, np.int64)
    first, last = numbers[start[:-1]], numbers[start[1:] - 1]
    keys = family_keys[last] | given_keys[first] * (np.diff(start) > 1)

    offsets = from_numpy((start - np.arange(len(start))).astype(np.int32))
    given = pa.ListArray.from_arrays(offsets, string_array(givens).take(from_numpy(np.delete(numbers, start[1:] - 1))))
    texts = pc.binary_join_element_wise(
        string_array(families).take(from_numpy(last)),
        pc.binary_join(given, string_scalar(" ")),
        string_scalar(""),
        string_scalar("|"),
    )

    unusual = (np.minimum.reduceat(given_keys[numbers], start[:-1]) == 0) | (family_keys[last] == 0)
    parsed = [parse_name(text) for text in distinct.filter(from_numpy(unusual)).to_pylist()]
    keys[unusual] = [name_key(name) for name in parsed]
    texts = pc.replace_with_mask(texts, from_numpy(unusual), string_array([name_text(name) for name in parsed]))
    return Names(texts, keys, encoded(texts)[0]).take(of_written)
