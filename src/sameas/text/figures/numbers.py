"""Numbers, however they are spelt."""

import re
from collections.abc import Sequence

import numpy as np

from sameas.text.figures.conventions import is_clear, plain_form, worth_parsing

_CURRENCY = r"(?:[A-Z]{0,2}[$¢£¤¥\u20a0-\u20c0]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|DKK|NOK|SEK|PLN|kr\.?|zł)"
_AMOUNT = re.compile(
    rf"(?P<bracket>\()?(?P<sign>[-+])? ?(?:{_CURRENCY} ?(?P<late_sign>-)?)?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?P<exponent>[eE][-+]?[0-9]{1,2})?(?:[.,]-(?!\)))?"
    rf"(?: ?(?:{_CURRENCY}|%))?(?P<last_sign>-)?(?(bracket)\))"
)
_GROUPED = r"[1-9]\d{{0,2}}([{} '])(?:\d{{2,3}}\1)*\d{{3}}"
_WITH_POINT = re.compile(rf"(?:{_GROUPED.format(',')}|\d*)(?:\.\d*)?")
_WITH_COMMA = re.compile(rf"(?:{_GROUPED.format('.')}|\d*)(?:,\d+)?")
_FROM_POINT = str.maketrans("", "", ", '")
_FROM_COMMA = str.maketrans(",", ".", ". '")


def _number_readings(text: str) -> tuple[float, float] | None:
    """The value with a decimal point and with a decimal comma; NaN where that reading is impossible."""
    if text.isascii() and text.isdigit() and len(text) < 300:
        return float(text), float(text)
    amount = _AMOUNT.fullmatch(plain_form(text)) if len(text) < 100 else None
    if not amount:
        return None
    bracket, sign, late_sign, digits, exponent, last_sign = amount.groups("")
    minus = "-" if bracket or "-" in (sign, late_sign, last_sign) else ""
    return (
        float(minus + digits.translate(_FROM_POINT) + exponent) if _WITH_POINT.fullmatch(digits) else np.nan,
        float(minus + digits.translate(_FROM_COMMA) + exponent) if _WITH_COMMA.fullmatch(digits) else np.nan,
    )


def parse_numbers(texts: Sequence[str]) -> tuple[np.ndarray, str | None]:
    """A column's distinct values as floats, NaN where one is no number; and what was ambiguous, if anything.

    Currency and percent signs are dropped: "12 %" is 12.
    """
    if not texts or not worth_parsing(texts, _number_readings):
        return np.full(len(texts), np.nan), None
    readings = np.array([_number_readings(text) or (np.nan, np.nan) for text in texts])
    point, comma = readings[:, 0], readings[:, 1]
    no_point, no_comma = np.isnan(point), np.isnan(comma)
    point_votes, comma_votes = int((no_comma & ~no_point).sum()), int((no_point & ~no_comma).sum())
    numbers: np.ndarray = np.where(no_point | (~no_comma & (comma_votes > point_votes)), comma, point)
    doubtful = np.flatnonzero(~no_point & ~no_comma & (point != comma))
    if not len(doubtful) or is_clear(point_votes, comma_votes):
        return numbers, None
    first = doubtful[0]
    return numbers, (
        f"{texts[first]!r} may mean {point[first]:.15g} or {comma[first]:.15g}; it was read as {numbers[first]:.15g}"
    )


def without_zero_fraction(text: str) -> str:
    """A phone or a postcode that went through a column of floats has gained ".0"."""
    return text.removesuffix(".0") if text.endswith(".0") and text[:-2].strip().isdigit() else text
