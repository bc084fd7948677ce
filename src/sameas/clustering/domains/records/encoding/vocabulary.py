"""The words of a table: their letters, and what sort of word each is."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.formats.arrays import from_numpy, sorted_distinct, string_array, string_bytes, string_scalar, to_numpy
from sameas.runtime.parallel import spans
from sameas.runtime.ragged import starts
from sameas.text.languages import given_names, meanings, nicknames, number_words, phrases

LETTERS, NUMERAL, MIXED = range(3)
NO_SYNONYMS = -1
FIRST_VARIANT, FIRST_COLOUR, FIRST_NAME = 30, 50, 100
"""Synonyms share a meaning. Meanings run from 1 in four ranges: numbers, sizes, colours and given names."""
GENERATION, SEX, LEGAL_FORM = 1, 2, 4
"""The sorts of mark: a word that follows a name and tells two bearers of it apart."""
SEX_MARKS = {"male": "mr", "female": "ms"}
"""What any title of that sex becomes in a name's standard form."""

_LONGEST_JOIN, _WORDS_A_BATCH = 4, 100_000
_MARKS = {
    **dict.fromkeys(phrases("suffixes"), GENERATION),
    **dict.fromkeys(SEX_MARKS.values(), SEX),
    **dict.fromkeys(meanings("legal_forms").values(), LEGAL_FORM),
}


def _numbered(groups: Iterable[list[str]], first: int) -> dict[str, int]:
    return {word: number for number, group in enumerate(groups, first) for word in group}


_MEANINGS = {
    **number_words(),
    **_numbered(phrases("sizes").values(), FIRST_VARIANT),
    **_numbered(phrases("colours").values(), FIRST_COLOUR),
    **_numbered([*nicknames(), *([name] for name in sorted(given_names().difference(*nicknames())))], FIRST_NAME),
}
_UNITS = _numbered(phrases("units").values(), 1)
"""Unit 0 is colour."""


class Vocabulary(NamedTuple):
    """W words in sorted order."""

    start: np.ndarray  # int64 [W + 1], into letters
    letters: np.ndarray  # uint32 code points
    sort: np.ndarray  # uint8 [W]: LETTERS, NUMERAL or MIXED
    meaning: np.ndarray  # int16 [W]: equal for "2", "ii" and "second", or "bill" and "william"; or NO_SYNONYMS
    mark: np.ndarray  # uint8 [W]: GENERATION, SEX, LEGAL_FORM or 0
    signature: np.ndarray  # uint32 [W]: a bit for each letter that occurs
    is_code: np.ndarray  # bool [W]: a model or report number within a text
    is_number: np.ndarray  # bool [W]: any word with a digit within a text, unless it is a quantity there


class Words(NamedTuple):
    """V values split into words. An entry is one word of one value."""

    vocabulary: Vocabulary
    value_start: np.ndarray  # int64 [V + 1], into entry_word
    entry_word: np.ndarray  # int32 [entries]
    joined_value: np.ndarray  # values that spell a code in pieces, as "xr 200" spells "xr200"
    joined_word: np.ndarray  # and that code
    entry_quantity: np.ndarray  # int64 [entries]: `unit << 32 | amount` for "64 gb" or "red" in a text, or -1


def split_values(values: pa.Array, is_text: np.ndarray) -> Words:
    """Split values in standard form. Codes are looked for only where `is_text`."""
    split = pc.split_pattern(values, " ")
    value_start = to_numpy(split.offsets).astype(np.int64)
    entry_value = np.repeat(np.arange(len(values), dtype=np.int32), np.diff(value_start))
    spellings, entry_spelling = sorted_distinct(split.flatten())
    words, word_of_spelling = sorted_distinct(pc.replace_substring_regex(spellings, r"^0+(\d+)$", r"\1"))

    in_text = np.flatnonzero(is_text[entry_value])
    is_code = np.bincount(entry_spelling[in_text], minlength=len(spellings)) > 0
    is_code &= to_numpy(pc.match_substring_regex(spellings, r"\d")) & (to_numpy(pc.utf8_length(spellings)) >= 5)
    joined_value, joined = _joins(spellings, entry_spelling[in_text], entry_value[in_text], np.flatnonzero(is_code))
    vocabulary = _describe(words, np.bincount(word_of_spelling[is_code], minlength=len(words)) > 0)
    entry_word = word_of_spelling[entry_spelling]
    quantities = np.where(is_text[entry_value], _quantities(words, vocabulary, entry_word, entry_value), -1)
    is_bare = np.bincount(entry_word[in_text], quantities[in_text] < 0, len(words)) > 0
    vocabulary = vocabulary._replace(is_number=vocabulary.is_number & is_bare & (np.diff(vocabulary.start) > 1))
    return Words(vocabulary, value_start, entry_word, joined_value, word_of_spelling[joined], quantities)


def _looked_up(words: pa.Array, numbers: dict[str, int], otherwise: int) -> np.ndarray:
    if len(words) < len(numbers):
        return np.array([numbers.get(word, otherwise) for word in words.to_pylist()], np.int16)
    known = pc.index_in(words, string_array(list(numbers)).cast(words.type))
    found = np.full(len(words), otherwise, np.int16)
    found[to_numpy(known.is_valid())] = np.array(list(numbers.values()))[to_numpy(known.drop_null())]
    return found


def _quantities(words: pa.Array, vocabulary: Vocabulary, entry_word: np.ndarray, entry_value: np.ndarray) -> np.ndarray:
    """Each entry's quantity, or -1. A unit is joined to its amount, or is the next word of the value."""
    parts = pc.extract_regex(words, r"^(?P<amount>[0-9]{1,6})(?P<unit>[a-z]*)$")
    amounts, parts = np.flatnonzero(to_numpy(parts.is_valid())), parts.drop_null()
    amount, unit = np.zeros(len(words), np.int64), np.zeros(len(words), np.int8)
    amount[amounts], unit[amounts] = to_numpy(parts.field(0).cast("i8")), _looked_up(parts.field(1), _UNITS, 0)
    is_bare = np.zeros(len(words), bool)
    is_bare[amounts] = to_numpy(pc.utf8_length(parts.field(1))) == 0

    entry_unit = unit[entry_word].astype(np.int64)
    bare = np.flatnonzero(is_bare[entry_word[:-1]] & (entry_value[:-1] == entry_value[1:]))
    entry_unit[bare] = _looked_up(words, _UNITS, 0)[entry_word[bare + 1]]
    colour = np.where((vocabulary.meaning >= FIRST_COLOUR) & (vocabulary.meaning < FIRST_NAME), vocabulary.meaning, -1)
    return np.where(entry_unit > 0, entry_unit << 32 | amount[entry_word], colour[entry_word])


def _joins(
    spellings: pa.Array, entry_spelling: np.ndarray, entry_value: np.ndarray, codes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Runs of words that join up to one of the codes: the value that each run is in, and the code."""
    has_digit = to_numpy(pc.match_substring_regex(spellings, r"\d"))
    digits_before = starts(has_digit[entry_spelling])
    known, nothing = spellings.take(from_numpy(codes)), string_scalar("").cast(spellings.type)
    values, found = [entry_value[:0]], [codes[:0]]
    for length in range(2, min(_LONGEST_JOIN, len(entry_value)) + 1 if len(codes) else 0):
        in_one_value = entry_value[: 1 - length] == entry_value[length - 1 :]
        first = np.flatnonzero(in_one_value & (digits_before[length:] > digits_before[:-length]))
        pieces = [spellings.take(from_numpy(entry_spelling[first + offset])) for offset in range(length)]
        code = pc.index_in(pc.binary_join_element_wise(*pieces, nothing), known)
        values.append(entry_value[first[to_numpy(code.is_valid())]])
        found.append(codes[to_numpy(code.drop_null())])
    return np.concatenate(values), np.concatenate(found)


def _describe(words: pa.Array, is_code: np.ndarray) -> Vocabulary:
    start = starts(to_numpy(pc.utf8_length(words)))
    letters, signature = np.empty(start[-1], np.uint32), np.empty(len(words), np.uint32)
    for first, stop in spans(len(words), _WORDS_A_BATCH):
        some = np.frombuffer(string_bytes(words[first:stop])[1].tobytes().decode().encode("utf-32-le"), np.uint32)
        letters[start[first] : start[stop]] = some
        signature[first:stop] = np.bitwise_or.reduceat(np.uint32(1) << (some & 31), start[first:stop] - start[first])
    meaning, mark = _looked_up(words, _MEANINGS, NO_SYNONYMS), _looked_up(words, _MARKS, 0).astype(np.uint8)
    has_digit = to_numpy(pc.match_substring_regex(words, "[0-9]"))
    sort = np.where(has_digit, MIXED, LETTERS).astype(np.uint8)
    sort[to_numpy(pc.ascii_is_decimal(words)) | ((meaning != NO_SYNONYMS) & (meaning < FIRST_NAME))] = NUMERAL
    return Vocabulary(start, letters, sort, meaning, mark, signature, is_code, has_digit)
