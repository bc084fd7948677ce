"""Working out what a column holds from its values, and writing those values in one standard form."""

import re
from collections.abc import Callable
from enum import StrEnum
from itertools import compress

import numpy as np

from sameas.text.cells import PLACEHOLDERS, fold_cells
from sameas.text.dates import is_day_count, parse_dates
from sameas.text.given_names import GIVEN_NAMES
from sameas.text.numbers import parse_numbers


class Kind(StrEnum):
    PERSON = "person"
    NAME = "name"
    ADDRESS = "address"
    TEXT = "text"
    LIST = "list"
    CATEGORY = "category"
    DATE = "date"
    NUMBER = "number"
    COORDINATE = "coordinate"
    IDENTIFIER = "identifier"
    KEY = "key"
    EMAIL = "email"
    PHONE = "phone"
    IGNORED = "ignored"


SIZES = frozenset([Kind.NUMBER, Kind.COORDINATE])
CODES = SIZES | frozenset([Kind.DATE, Kind.IDENTIFIER, Kind.KEY, Kind.EMAIL, Kind.PHONE])
"""Kinds that are compared whole, not word by word."""
NAMING = frozenset([Kind.PERSON, Kind.NAME, Kind.TEXT])
"""Kinds that can hold what a thing is called."""

_SAMPLE = 1000
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_PHONE = re.compile(r"\+?(?:[\s().\-/]*\d){7,15}(?:\s*(?:x|ext\.?)\s*\d+)?")
_DIALLING_MARKS = re.compile(r"^\+|\(\d+\)|\d[ .\-]\d{2,4}[ .\-]\d{2}|^\d{3}-\d{4}$|^0\d{2,4}[ /]\d{5}")
_EXTENSION = re.compile(r"\s*(?:x|ext\.?)\s*\d+\s*$", re.IGNORECASE)
_DOI = re.compile(r"\b10\.\d{4,9}/\S+")
_NATIONAL_ID = re.compile(r"\d{3}-\d{2}-\d{4}")
_TIME_OF_DAY = re.compile(
    r"\d{2}.{0,2}[ T]\d{1,2}:\d{2}(:\d{2}([.,]\d+)?)?\s*([AP]M|Z|UTC|[+-][\d:]+)?$", re.IGNORECASE
)
_DEGREES = re.compile(r"-?(1[0-7]\d|\d?\d)[.,]\d{4,}")
_NO_EMAIL = re.compile(r"^(no|none|no.?e?mail|na|null|unknown|test|x+)@")
_NO_DATE = frozenset(["00000000", "00010101", "18991230", "19000101", "99991231"])
_MEASURE = re.compile(r"[$€£¥%]|\d[.,]\d|^-\d")
_LIST_MARKS = re.compile(r"[;|]|\*\*")
_ENUMERATION = re.compile(r",| and | & ")
_ADDRESS = re.compile(
    r"^\d+\w? (\w+ )*[^\W\d]{3}|(strasse|str|straat|gatan|weg|laan) \d"
    r"|\b(street|st|road|rd|avenue|ave|lane|drive|boulevard|blvd|crescent|place|rue|calle)\b"
)
_INITIALS_AND_SURNAME = re.compile(r"([A-Z]\. ?){1,3}[A-Z][^\W\d]+|[A-Z][^\W\d]+, ([A-Z]\. ?){1,3}")
_DIGIT = re.compile(r"\d")
_NUMBERED = re.compile(r"([a-z ]*)([0-9]{1,18})")
_ROW_KEY_MIN_ROWS = 20
_ROWS_WITHOUT_A_KEY = 0.05
_DATE_HEADER = re.compile(r"(?<![a-z])(date|dob|born|birth|fecha)|(?-i:[a-z]Date)|datum|geburt", re.IGNORECASE)


def infer_kind(cells: list[str], counts: np.ndarray, header: str) -> tuple[Kind, str]:
    """The kind of a column with these sorted distinct cells and their counts, and why if it is ignored."""
    stride = max(1, len(cells) // _SAMPLE)
    sample = _present(cells[::stride])
    if not sample:
        return Kind.IGNORED, "empty"
    raw, folded = list(sample), list(sample.values())
    filled = int(counts.sum() - counts[np.array([not cell.strip() for cell in cells])].sum())
    distinct = len(set(folded)) * stride

    def share(test: Callable[[str], object], texts: list[str] = raw) -> float:
        return sum(bool(test(text)) for text in texts) / len(texts)

    if share(_EMAIL.fullmatch) > 0.6:
        return Kind.EMAIL, ""
    if share(_registered_key) > 0.8:
        return Kind.KEY, ""
    if share(_NATIONAL_ID.fullmatch) > 0.7:
        return Kind.IDENTIFIER, ""
    dates, day_counts = share(bool, parse_dates(raw)[0]), share(is_day_count)
    # Day counts look just like postcodes, so only dates beside them or the header can tell.
    if dates + day_counts * (dates > 0.1 or bool(_DATE_HEADER.search(header))) > 0.7:
        return Kind.DATE, ""
    if share(_TIME_OF_DAY.search) > 0.7 and share(lambda text: len(text) <= 40) > 0.9:
        return Kind.IGNORED, "time stamps"
    if np.isfinite(parse_numbers(raw)[0]).mean() > 0.9 and share(_MEASURE.search) > 0.3:
        return Kind.COORDINATE if share(_DEGREES.fullmatch) > 0.5 else Kind.NUMBER, ""
    if share(_PHONE.fullmatch) > 0.7 and share(_DIALLING_MARKS.search) > 0.15:
        return Kind.PHONE, ""
    if share(_is_code, folded) > 0.8:
        if _labels_the_rows(cells, counts):
            return Kind.IGNORED, "a different code in every row; --id names rows by it, --key keeps them apart by it"
        return Kind.IDENTIFIER, ""
    words = float(np.mean([text.count(" ") + 1 for text in folded]))
    is_list = share(_LIST_MARKS.search) > 0.4 or share(_is_enumeration) > 0.5
    if words < 4.5 and not is_list and _holds_people(cells[::stride], counts[::stride]):
        return Kind.PERSON, ""
    if distinct < 0.03 * filled and distinct <= 200:
        return Kind.CATEGORY, ""
    if is_list:
        return Kind.LIST, ""
    if words < 10 and share(_ADDRESS.search, folded) > 0.5:
        return Kind.ADDRESS, ""
    return (Kind.NAME if words < 4.5 else Kind.TEXT), ""


def _present(cells: list[str]) -> dict[str, str]:
    pairs = zip(cells, fold_cells(cells), strict=True)
    return {cell.strip(): folded for cell, folded in pairs if folded not in PLACEHOLDERS}


def _registered_key(cell: str) -> str:
    """A DOI, or a bar code or ISBN whose check digit is right; these name one thing each. Otherwise empty."""
    if doi := _DOI.search(cell) if len(cell.split()) <= 2 else None:
        return doi[0].casefold().rstrip(".")
    digits = re.sub(r"[ -]", "", cell)
    if not re.fullmatch(r"[0-9]{11,14}", digits):
        return ""
    checked = sum(int(digit) * (3 if place % 2 else 1) for place, digit in enumerate(reversed(digits))) % 10 == 0
    return digits.lstrip("0") if checked else ""


def _is_code(folded: str) -> bool:
    """Digits, and no run of letters that could be a word beside them."""
    words = folded.split()
    has_word = len(words) > 1 and any(word.isalpha() and len(word) > 3 for word in words)
    return any(letter.isdigit() for letter in folded) and not has_word and len(words) <= 5


def _holds_people(cells: list[str], counts: np.ndarray) -> bool:
    """Surnames, towns and firms have a given name now and then, and one town can fill a column."""
    words = [text.split() for text in fold_cells(cells)]
    named = np.array([not GIVEN_NAMES.isdisjoint(some) and all(map(str.isalpha, some)) for some in words])
    initialled = np.array([bool(_INITIALS_AND_SURNAME.fullmatch(cell.strip())) for cell in cells])
    weights = np.sqrt(counts) * [bool(some) for some in words]
    return bool((named.sum() >= 2 or initialled.any()) and weights[named | initialled].sum() > 0.2 * weights.sum())


def _labels_the_rows(cells: list[str], counts: np.ndarray) -> bool:
    """Whether a column's codes never repeat and just count or label the rows, unlike model numbers, which tell apart.

    A few rows may have no code, as totals and unfinished entries do.
    """
    coded = np.array([bool(_DIGIT.search(cell)) for cell in cells])
    rows = int(coded.sum())
    if not rows or counts[coded].max() > 1 or counts.sum() - rows > max(1, _ROWS_WITHOUT_A_KEY * rows):
        return False
    codes = list(compress(cells, coded))
    if len(set(standard_forms(Kind.IDENTIFIER, codes, counts[coded])[0])) < rows:
        return False
    codes = fold_cells(codes[:: max(1, rows // _SAMPLE)])
    parts = [_NUMBERED.fullmatch(code) for code in codes]
    numbers = [int(part[2]) for part in parts if part]
    one_series = len(numbers) == len(codes) > 2 and len({part[1] for part in parts if part}) == 1
    if one_series and max(numbers) - min(numbers) < 3 * rows:
        return True
    model_numbers = sum(bool(part and part[1] and len(part[2]) <= 4 and part[2][0] != "0") for part in parts)
    return rows >= _ROW_KEY_MIN_ROWS and model_numbers < len(codes) / 2


def _is_enumeration(cell: str) -> bool:
    """Several short items, as in a list of authors. "Smith, John" is one name, and prose has long clauses."""
    items = [item.split() for item in _ENUMERATION.split(cell) if item.strip()]
    words = sum(map(len, items))
    return len(items) > 1 and words >= 4 and max(map(len, items)) <= 4 and not any(map(str.isdigit, cell))


def standard_forms(kind: Kind, cells: list[str], counts: np.ndarray) -> tuple[list[str], str | None]:
    """Each distinct cell as it is compared, empty if it is missing; and any ambiguity in reading them."""
    folded = ["" if text in PLACEHOLDERS else text for text in fold_cells(cells)]
    if kind not in CODES:
        return folded, None
    squeezed = [text.replace(" ", "") for text in folded]
    if kind is Kind.DATE:
        dates, ambiguity = parse_dates(cells, day_counts=True)
        return [
            "" if (date or text) in _NO_DATE else date or text for date, text in zip(dates, squeezed, strict=True)
        ], ambiguity
    if kind in SIZES:
        numbers, ambiguity = parse_numbers(cells)
        # A zero far commoner than any other measurement stands for "not measured".
        if counts[numbers == 0].sum() > 0.1 * counts.sum() and len(cells) > 10:
            numbers[numbers == 0] = np.nan
        return ["" if np.isnan(number) else f"{number:.12g}" for number in numbers], ambiguity
    if kind is Kind.PHONE:
        # The last nine digits are the same with or without a country code or a trunk zero.
        phones = [re.sub(r"\D", "", _EXTENSION.sub("", cell))[-9:] for cell in cells]
        return [phone if len(set(phone)) > 1 else "" for phone in phones], None
    if kind is Kind.EMAIL:
        emails = ["".join(cell.casefold().split()) for cell in cells]
        return [
            email if text and not _NO_EMAIL.match(email) else "" for email, text in zip(emails, folded, strict=True)
        ], None
    if kind is Kind.KEY:
        return [
            _registered_key(cell.strip()) or text.lstrip("0") for cell, text in zip(cells, squeezed, strict=True)
        ], None
    # Spreadsheets drop leading zeros.
    return [text.lstrip("0") or text[:1] for text in squeezed], None
