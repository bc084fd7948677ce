"""Kinds that hold dates and times."""

import re

import numpy as np

from sameas.clustering.columns.kinds.general import code_forms, squeezed_forms
from sameas.clustering.columns.kinds.kind import Forms, Kind, Sample, Trait
from sameas.clustering.comparisons.dates import DATES
from sameas.clustering.comparisons.years import YEARS
from sameas.text.figures.dates import is_day_count, parse_dates
from sameas.text.languages import any_of

_TIME_OF_DAY = re.compile(
    rf"(?<=\d\d)[,.]?(?: {any_of('before_time')}| -)?[ T]+"
    r"(\d{1,2}):(\d{2})(?::(\d{2})(?:[.,]\d+)?)?\s*([AP]M|Z|UTC|[+-][\d:]+)?$",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(?<!\d)(1[5-9]|20)\d\d(?!\d)")
_NO_DATE = frozenset(["00000000", "00010101", "18991230", "19000101", "99991231"])


def _clock(time: re.Match[str] | None) -> str:
    """HHMM, and then seconds if there are any. Midnight is how a plain date is often stored."""
    if not time:
        return ""
    hour, half = int(time[1]), (time[4] or "").upper()
    hour = hour % 12 + 12 * (half == "PM") if half in ("AM", "PM") else hour
    return f"{hour:02}{time[2]}{time[3] or '00'}".removesuffix("00").replace("0000", "", hour == 0)


def date_forms(cells: list[str], counts: np.ndarray) -> Forms:
    times = [_TIME_OF_DAY.search(cell) if ":" in cell else None for cell in cells]
    days = [cell[: time.start()] if time else cell for cell, time in zip(cells, times, strict=True)]
    distinct = list(dict.fromkeys(days))
    dates, ambiguity = parse_dates(distinct, day_counts=True)
    texts = squeezed_forms(distinct, counts)[0]
    form_of = {day: date or text for day, date, text in zip(distinct, dates, texts, strict=True)}
    forms = [form_of[day] + _clock(time) for day, time in zip(days, times, strict=True)]
    return ["" if form in _NO_DATE else form for form in forms], ambiguity


def _share_of_dates(sample: Sample) -> float:
    return sample.share(bool, parse_dates(sample.whole)[0])


def _holds_dates(sample: Sample) -> bool:
    # Day counts look just like postcodes, so only dates beside them or the header can tell.
    dates = _share_of_dates(sample)
    return dates + (dates > 0.1 and sample.share(is_day_count)) > 0.7


def holds_time_stamps(sample: Sample) -> bool:
    return sample.share(lambda text: len(text) <= 40 and _TIME_OF_DAY.search(text)) > 0.7


def holds_any_dates(sample: Sample) -> bool:
    return _share_of_dates(sample) + sample.share(is_day_count) > 0.5 or holds_time_stamps(sample)


def holds_years(sample: Sample) -> bool:
    return sample.share(lambda text: len(text) < 20 and (_YEAR.search(text) or len(text) <= 3)) > 0.6


def _year_forms(cells: list[str], counts: np.ndarray) -> Forms:
    return code_forms([year[0] if (year := _YEAR.search(cell)) else cell for cell in cells], counts)


def _holds_only_years(sample: Sample) -> bool:
    return sample.share(_YEAR.fullmatch, sample.whole) > 0.95


DATE = Kind("date", DATES, Trait.FEW, date_forms, holds_any_dates, _holds_dates, reads_whole_column=True)
YEAR = Kind("year", YEARS, Trait.MANY | Trait.SINGLE, _year_forms, holds_years, _holds_only_years)
EVENT_TIME = Kind(
    "event_time",
    DATES,
    Trait.FEW | Trait.LASTING,
    date_forms,
    holds_any_dates,
    tells_apart=("different", "in the same year", "mostly alike"),
    reads_whole_column=True,
)
ENTRY_TIME = Kind(
    "entry_time", DATES, Trait.FEW, date_forms, holds_any_dates, holds_time_stamps, reads_whole_column=True
)
"""When the row was made, which for an event is when it happened."""
EDIT_TIME = Kind("edit_time", DATES, Trait.FEW, date_forms, holds_any_dates, reads_whole_column=True)
