"""The user's rules for which row of a cluster gives a merged record its values."""

import csv
import datetime
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow.compute as pc

from sameas.clustering.rows import Rows
from sameas.clustering.settings import listed
from sameas.errors import SameasError
from sameas.formats.arrays import sorted_distinct
from sameas.formats.tables.cells import cell_text
from sameas.runtime.progress import notes
from sameas.text.figures.dates import parse_dates
from sameas.text.figures.numbers import parse_numbers
from sameas.text.languages import missing_values
from sameas.text.messages import counted, some_of

_CLOCK = re.compile(
    r",?[ T](\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?(?:([AP])M)? ?(?:Z|UTC|GMT)?(?:([-+])(\d\d):?(\d\d)?)?$",
    re.IGNORECASE,
)


def precedence(rows: Rows, newest: str | None, prefer: Mapping[str, Any] | Iterable[str]) -> list[np.ndarray]:
    """[rows] for each rule, higher for a row that wins. Earlier rules outrank later ones."""
    ranks = [_preference(rows, column, values) for column, values in _preferences(prefer)]
    return ranks if newest is None else [*ranks, _recency(rows, newest)]


def _preferences(given: Mapping[str, Any] | Iterable[str]) -> Iterable[tuple[str, list[str]]]:
    """From a dict, or from texts such as "source=crm,shop"."""
    if isinstance(given, Mapping):
        for column, values in given.items():
            yield column, list(map(cell_text, values if isinstance(values, list | tuple) else [values]))
        return
    for text in listed(given):
        column, _, values = text.partition("=")
        if not values:
            raise SameasError(f"prefer {text!r}: give a column and its values from the best, such as source=crm,shop.")
        yield column, next(csv.reader([values], skipinitialspace=True))


def _preference(rows: Rows, column: str, values: list[str]) -> np.ndarray:
    distinct, place = sorted_distinct(rows.text(rows.column_name(column, "to prefer rows by")))
    cells, wanted = ([text.strip().casefold() for text in texts] for texts in (distinct.to_pylist(), values))
    absent = [value for value, folded in zip(values, wanted, strict=True) if folded not in cells]
    if absent and len(rows):
        # A source may have no rows today, so only a rule that can do nothing is an error.
        present = some_of(distinct.to_pylist(), 9)
        message = f"{rows.described}: no row has {some_of(absent)} in {column!r}, only {present}."
        if absent == values:
            raise SameasError(f"{message} Prefer one of those.")
        notes.warning(message)
    return np.array([-wanted.index(cell) if cell in wanted else -len(wanted) for cell in cells], np.int64)[place]


def _recency(rows: Rows, column: str) -> np.ndarray:
    """A row with no date is the oldest. Numbers, such as years or versions, serve too."""
    distinct, place = sorted_distinct(pc.utf8_trim_whitespace(rows.text(rows.column_name(column, "to date rows by"))))
    texts = distinct.to_pylist()
    times, doubt = max(_seconds(texts), parse_numbers(texts), key=lambda read: np.isfinite(read[0]).sum())
    unread = [
        text for text, time in zip(texts, times, strict=True) if np.isnan(time) and text.lower() not in missing_values()
    ]
    if unread and np.isnan(times).all():
        raise SameasError(
            f"{rows.described}: {column!r} has no dates, only values such as {some_of(unread)}. "
            "Give --newest a column of dates, times or numbers."
        )
    if doubt:
        notes.warning(f"For the newest row, in {column!r} {doubt}.")
    if unread:
        notes.warning(
            f"{counted(len(unread), 'value')} of {column!r} count as oldest, being no date: {some_of(unread)}."
        )
    return np.where(np.isnan(times), -np.inf, times)[place]


def _seconds(texts: Sequence[str]) -> tuple[np.ndarray, str | None]:
    """Dates with or without a time of day, NaN for other texts; and what was ambiguous. No time zone means UTC."""
    clocks = [_CLOCK.search(text) for text in texts]
    days = [text[: clock.start()] if clock else text for text, clock in zip(texts, clocks, strict=True)]
    digits, doubt = parse_dates(distinct := list(dict.fromkeys(days)))
    midnight = dict(zip(distinct, map(_midnight, digits), strict=True))
    return np.array([midnight[day] + _time_of_day(clock) for day, clock in zip(days, clocks, strict=True)]), doubt


def _midnight(digits: str) -> float:
    with suppress(ValueError):
        return datetime.date(int(digits[:4]), int(digits[4:6]), int(digits[6:] or 1)).toordinal() * 86_400.0
    return np.nan


def _time_of_day(clock: re.Match[str] | None) -> float:
    if clock is None:
        return 0
    hour, minute, second, half, sign, zone_hours, zone_minutes = clock.groups("0")
    hours = int(hour) if half == "0" else int(hour) % 12 + 12 * (half.upper() == "P")
    zone = (int(zone_hours) * 60 + int(zone_minutes)) * (-1 if sign == "-" else 1)
    return (hours * 60 + int(minute) - zone) * 60 + float(second)
