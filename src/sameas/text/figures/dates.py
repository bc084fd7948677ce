"""Dates, however they are spelt."""

import datetime
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from statistics import median
from typing import NamedTuple

from sameas.text.figures.conventions import is_clear, plain_form, worth_parsing
from sameas.text.languages import any_of, meanings

_MIDNIGHT = re.compile(r",?[ t](?:0?0:00(?::00(?:\.0+)?)?|12:00(?::00)? ?am) ?(?:z|utc|gmt|[-+]\d\d(?::?\d\d)?)?$")
_FILLER = re.compile(rf"^{any_of('weekdays')}\b|(?<=\d){any_of('ordinal_endings')}\b|\b{any_of('in_dates')}\b")
_THREE_NUMBERS = re.compile(r"(\d{1,4})(?:([-/. ])|[年년]) ?(\d\d?)(?:\2|[月월]) ?(\d{1,4})[.日일]?", re.ASCII)
_TWO_NUMBERS = re.compile(r"([12]\d{3})[-/年](\d\d?)月?|(\d\d?)[-/]([12]\d{3})", re.ASCII)
_DATE_PUNCTUATION = re.compile(r"[-/.,' ]*")
_SERIAL_EPOCH = datetime.date(1899, 12, 30)


class _Date(NamedTuple):
    year: str
    month: int
    day: int | None

    def is_possible(self) -> bool:
        return 1 <= self.month <= 12 and (self.day is None or 1 <= self.day <= 31) and self.year_is_possible()

    def year_is_possible(self) -> bool:
        return len(self.year) == 2 or "1000" <= self.year < "2200"


class _Spelling(NamedTuple):
    """A date's family of spellings, such as "/" or "compact", and its reading in each order that might apply."""

    family: str
    readings: dict[str, _Date]


def _numeric_spelling(first: str, separator: str | None, middle: str, last: str) -> _Spelling | None:
    if len(first) == 4 and len(last) <= 2:
        return _Spelling("year first", {"ymd": _Date(first, int(middle), int(last))})
    if len(first) > 2 or len(last) not in (2, 4) or (separator == " " and len(last) == 2):
        return None
    readings = {"dmy": _Date(last, int(middle), int(first)), "mdy": _Date(last, int(first), int(middle))}
    if len(first) == len(last) == 2:
        readings["ymd"] = _Date(first, int(middle), int(last))
    return _Spelling(separator or "", readings)


@cache
def _months() -> dict[str, int]:
    """By their names, and by their first three or four letters unless those begin two, as "jui" does in French."""
    found = {(name[:length], int(month)) for name, month in meanings("months").items() for length in (3, 4, None)}
    uses = Counter(name for name, _ in found)
    return {name: month for name, month in found if uses[name] == 1}


def _named_month(text: str) -> _Date | None:
    if not text.isascii():
        text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))
    text = _FILLER.sub(" ", text)
    words, numbers = re.findall("[a-z]+", text), re.findall("[0-9]+", text)
    if len(words) != 1 or words[0] not in _months() or not _DATE_PUNCTUATION.fullmatch(re.sub("[a-z0-9]", "", text)):
        return None
    match [len(number) for number in numbers]:
        case [4]:
            return _Date(numbers[0], _months()[words[0]], None)
        case [4, 1 | 2]:
            return _Date(numbers[0], _months()[words[0]], int(numbers[1]))
        case [1 | 2, 2 | 4]:
            return _Date(numbers[1], _months()[words[0]], int(numbers[0]))
    return None


def _spelling(text: str) -> _Spelling | None:
    if len(text) > 60:
        return None
    text = plain_form(text).lower()
    if ":" in text:
        text = _MIDNIGHT.sub("", text)
    if text.isascii() and text.isdigit():
        if len(text) != 8:
            return None
        return _Spelling(
            "compact",
            {
                "ymd": _Date(text[:4], int(text[4:6]), int(text[6:])),
                "dmy": _Date(text[4:], int(text[2:4]), int(text[:2])),
                "mdy": _Date(text[4:], int(text[:2]), int(text[2:4])),
            },
        )
    if found := _THREE_NUMBERS.fullmatch(text):
        return _numeric_spelling(*found.groups())
    if found := _TWO_NUMBERS.fullmatch(text):
        return _Spelling("month", {"ymd": _Date(found[1] or found[4], int(found[2] or found[3]), None)})
    date = _named_month(text)
    return _Spelling("named", {"ymd": date}) if date else None


def _read_family(spellings: dict[int, _Spelling], settled: set[_Date]) -> tuple[dict[int, _Date], int | None]:
    """The dates of one family of spellings, by position; and the position of one whose order was a guess."""
    possible = {
        position: [order for order, date in spelling.readings.items() if date.is_possible()]
        for position, spelling in spellings.items()
    }
    if sum(map(bool, possible.values())) < len(possible) / 2:
        return {}, None  # codes that are shaped like dates
    fits = Counter(order for orders in possible.values() for order in orders)
    if len(fits) > 1:
        # When the values fit two orders equally, prefer the one whose dates occur in plain spellings too.
        repeats = Counter(
            order for one in spellings.values() for order, date in one.readings.items() if date in settled
        )
        ranking = sorted(fits, key=lambda order: (-fits[order], -repeats[order], order))
    else:
        ranking = list(fits)
    dates = {}
    for position, (_, readings) in spellings.items():
        orders = possible[position] or readings
        dates[position] = readings[next((order for order in ranking if order in orders), next(iter(orders)))]
    for rival in ranking[1:]:
        both = [position for position, orders in possible.items() if ranking[0] in orders and rival in orders]
        if not is_clear(fits[ranking[0]] - len(both), fits[rival] - len(both)):
            return dates, next((at for at in both if spellings[at].readings[rival] != dates[at]), None)
    return dates, None


def _digits(date: _Date, typical_year: float) -> str:
    year = date.year
    if len(year) == 2:
        year = f"{int(year) + 100 * round((typical_year - int(year)) / 100):04}"
    return f"{year}{date.month:02}" if date.day is None else f"{year}{date.month:02}{date.day:02}"


def is_day_count(text: str) -> bool:
    """Whether this could be a date from 1906 to 2064 as a spreadsheet counts days. Smaller numbers are years."""
    return bool(re.fullmatch("[1-9][0-9]{3,4}", text.strip())) and 2200 <= int(text) < 60_000


def parse_dates(texts: Sequence[str], day_counts: bool = False) -> tuple[list[str], str | None]:
    """A column's distinct values as "YYYYMMDD", "YYYYMM" or "" for no date; and what was ambiguous, if anything.

    An impossible date keeps its digits if most values spelt like it are possible. A time other than midnight makes a
    value no date. A two-digit year is put within fifty years of the column's other years, or else in 1930 to 2029.
    A spreadsheet's count of days is a date if `day_counts`, which is for columns known to hold dates.
    """
    result = [""] * len(texts)
    if not day_counts and not worth_parsing(texts, _spelling):
        return result, None
    families: dict[str, dict[int, _Spelling]] = {}
    for position, text in enumerate(texts):
        if spelling := _spelling(text):
            families.setdefault(spelling.family, {})[position] = spelling
    dates: dict[int, _Date] = {}
    guessed = None
    for family in sorted(families, key=lambda name: (name not in ("year first", "named"), name)):
        read, guess = _read_family(families[family], set(dates.values()))
        dates |= read
        if guessed is None and family != ".":  # nobody writes 01.31.2024
            guessed = guess
    full_years = [int(date.year) for date in dates.values() if len(date.year) == 4]
    typical_year = median(full_years) + 0.1 if full_years else 1979.5
    for position, text in enumerate(texts):
        if position in dates:
            result[position] = _digits(dates[position], typical_year)
        elif day_counts and is_day_count(text):
            result[position] = f"{_SERIAL_EPOCH + datetime.timedelta(int(text)):%Y%m%d}"
    if guessed is None:
        return result, None
    read_as = re.sub(r"(....)(..)(..)", r"\1-\2-\3", result[guessed])
    return result, f"the order of day and month in {texts[guessed]!r} is unclear; it was read as {read_as}"
