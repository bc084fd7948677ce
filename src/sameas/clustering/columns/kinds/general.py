"""Kinds that say how values look, for columns whose meaning is unknown."""

import re
from itertools import compress
from urllib.parse import unquote

import numpy as np

from sameas.clustering.columns.kinds.kind import Forms, Kind, Sample, Trait, anything, folded_forms
from sameas.clustering.comparisons.choices import CHOICES
from sameas.clustering.comparisons.sizes import SIZES
from sameas.clustering.comparisons.spellings import SPELLINGS
from sameas.clustering.comparisons.words import WORDS
from sameas.text.cells import fold_cells
from sameas.text.figures.numbers import parse_numbers, without_zero_fraction
from sameas.text.languages import any_of

_DOI = re.compile(r"\b10\.\d{4,9}/\S+")
_BAR_CODE = re.compile(r"[0-9]{12,14}|[1-9][0-9]{10}")  # a spreadsheet drops a leading zero
_MEASURE = re.compile(r"[$€£¥%]|\d[.,]\d|^-\d")
_LONG_WHOLE_NUMBER = re.compile(r"\d{7,}\.0")
_LIST_MARKS = re.compile(r"[;|]|\*\*")
_ENUMERATION = re.compile(rf",| {any_of('in_lists')} | & ")
_DIGIT = re.compile(r"\d")
_NUMBERED = re.compile(r"([a-z ]*)([0-9]{1,18})")
_FEWEST_UNORDERED_CODES = 20
_ROWS_WITHOUT_A_CODE = 0.05
_SHORT_TEXT = 4.5  # words


def squeezed_forms(cells: list[str], counts: np.ndarray) -> Forms:
    return [text.replace(" ", "") for text in folded_forms(cells, counts)[0]], None


def code_forms(cells: list[str], counts: np.ndarray) -> Forms:
    """Spreadsheets drop leading zeros, and data frames add a fraction."""
    squeezed = squeezed_forms(list(map(without_zero_fraction, cells)), counts)[0]
    return [text.lstrip("0") or text[:1] for text in squeezed], None


def number_forms(cells: list[str], counts: np.ndarray) -> Forms:
    numbers, ambiguity = parse_numbers(cells)
    # A zero far commoner than any other measurement stands for "not measured".
    if counts[numbers == 0].sum() > 0.1 * counts.sum() and len(cells) > 10:
        numbers[numbers == 0] = np.nan
    return ["" if np.isnan(number) else f"{number:.12g}" for number in numbers], ambiguity


def _registered_key(cell: str) -> str:
    """A DOI, or a bar code or ISBN whose check digit is right; these name one thing each. Otherwise empty."""
    if doi := _DOI.search(unquote(cell)) if len(cell.split()) <= 2 else None:
        return doi[0].casefold().rstrip(".")
    digits = re.sub(r"[ -]", "", without_zero_fraction(cell))
    if not _BAR_CODE.fullmatch(digits):
        return ""
    from stdnum import ean

    return digits.lstrip("0") if ean.is_valid(digits.zfill(14)) else ""


def _key_forms(cells: list[str], counts: np.ndarray) -> Forms:
    codes = code_forms(cells, counts)[0]
    keys = [_registered_key(cell.strip()) or code for cell, code in zip(cells, codes, strict=True)]
    if any(len(key) == 13 and key.startswith("978") for key in keys):  # the same books also have ISBNs of ten digits
        from stdnum import isbn

        padded = [key.zfill(10) if 7 <= len(key) <= 10 else "" for key in keys]
        keys = [
            isbn.to_isbn13(old) if old and isbn.is_valid(old) else key for key, old in zip(keys, padded, strict=True)
        ]
    return keys, None


def _is_code(folded: str) -> bool:
    """Digits, and no run of letters that could be a word beside them."""
    words = folded.split()
    has_word = len(words) > 1 and any(word.isalpha() and len(word) > 3 for word in words)
    return any(letter.isdigit() for letter in folded) and not has_word and len(words) <= 5


def holds_codes(sample: Sample) -> bool:
    return sample.share(_is_code, sample.folded) > 0.8


def is_numeric(sample: Sample) -> bool:
    return sample.is_numeric


def _holds_measures(sample: Sample) -> bool:
    return (
        sample.share(_MEASURE.search) > 0.3 and sample.share(_LONG_WHOLE_NUMBER.fullmatch) < 0.7 and sample.is_numeric
    )


def never_repeats(sample: Sample) -> bool:
    """Whether every row has a code of its own. A few may have none, as totals and unfinished entries do."""
    if sample.distinct < 0.9 * sample.rows - 1 or not holds_codes(sample):
        return False
    coded = np.array([bool(_DIGIT.search(cell)) for cell in sample.cells])
    rows, counts = int(coded.sum()), sample.counts[coded]
    if counts.max() > 1 or sample.rows - rows > max(1, _ROWS_WITHOUT_A_CODE * rows):
        return False
    return len(set(code_forms(list(compress(sample.cells, coded)), counts)[0])) == rows


def _numbers_the_rows(sample: Sample) -> bool:
    """Whether codes just count or label the rows, unlike model numbers, which tell things apart."""
    if not never_repeats(sample):
        return False
    parts = [_NUMBERED.fullmatch(code) for code in fold_cells(sample.whole) if _DIGIT.search(code)]
    numbers = [int(part[2]) for part in parts if part]
    one_series = len(numbers) == len(parts) > 2 and len({part[1] for part in parts if part}) == 1
    if one_series and max(numbers) - min(numbers) < 3 * sample.rows:
        return True
    model_numbers = sum(bool(part and part[1] and len(part[2]) <= 4 and part[2][0] != "0") for part in parts)
    return sample.rows >= _FEWEST_UNORDERED_CODES and (one_series or model_numbers < len(parts) / 2)


def _is_enumeration(cell: str) -> bool:
    """Several short items, as in a list of authors. "Smith, John" is one name, and prose has long clauses."""
    items = [item.split() for item in _ENUMERATION.split(cell) if item.strip()]
    words = sum(map(len, items))
    return len(items) > 1 and words >= 4 and max(map(len, items)) <= 4 and not any(map(str.isdigit, cell))


def holds_lists(sample: Sample) -> bool:
    has_long_item = sample.share(lambda cell: max(item.count(" ") for item in _LIST_MARKS.split(cell)) > 7) > 0.5
    return (sample.share(_LIST_MARKS.search) > 0.4 and not has_long_item) or sample.share(_is_enumeration) > 0.5


def is_short(sample: Sample) -> bool:
    return sample.words < _SHORT_TEXT and sample.is_worded


def _has_few_values(sample: Sample) -> bool:
    return sample.distinct < 0.03 * sample.filled and sample.distinct <= 200


def _holds_sources(sample: Sample) -> bool:
    return sample.distinct <= 0.5 * sample.filled


KEY = Kind(
    "key",
    SPELLINGS,
    Trait.OWN | Trait.LASTING,
    _key_forms,
    shows=lambda sample: sample.share(_registered_key) > 0.8,
)
NUMBER = Kind("number", SIZES, Trait.MANY, number_forms, is_numeric, _holds_measures, reads_whole_column=True)
RUNNING_NUMBER = Kind("running_number", SPELLINGS, Trait.OWN, code_forms, never_repeats, _numbers_the_rows)
IDENTIFIER = Kind("identifier", SPELLINGS, Trait.FEW, code_forms, holds_codes, holds_codes)
CATEGORY = Kind("category", WORDS, Trait.MANY, fits=lambda sample: sample.distinct <= 200, shows=_has_few_values)
SOURCE = Kind("source", CHOICES, Trait.MANY, squeezed_forms, _holds_sources)
LIST = Kind("list", WORDS, Trait.FEW, shows=holds_lists)
NAME = Kind("name", WORDS, Trait.FEW | Trait.NAMING, shows=lambda sample: sample.words < _SHORT_TEXT)
TEXT = Kind("text", WORDS, Trait.FEW | Trait.NAMING, shows=anything)
DESCRIPTION = Kind("description", WORDS, Trait.FEW)
IGNORED = Kind("ignored", CHOICES, Trait.MANY, lambda cells, counts: ([""] * len(cells), None))
