"""A spreadsheet's numbers and dates as its number formats show them, except that nothing stored is hidden."""

import datetime
import re
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any

from sameas.formats.tables.cells import cell_text

# Field metadata: the number format of a column that held mostly numbers or dates, so that it is written back as it was.
NUMBER_FORMAT = b"xlsx number format"

# The formats that a workbook names by number alone. Those of other numbers read as if they were General.
BUILT_IN = {
    **{"1": "0", "2": "0.00", "3": "#,##0", "4": "#,##0.00", "9": "0%", "10": "0.00%", "11": "0.00E+00"},
    **{"5": '"$"#,##0_);("$"#,##0)', "6": '"$"#,##0_);[Red]("$"#,##0)', "12": "# ?/?", "13": "# ??/??"},
    **{"7": '"$"#,##0.00_);("$"#,##0.00)', "8": '"$"#,##0.00_);[Red]("$"#,##0.00)', "14": "mm-dd-yy"},
    **{"15": "d-mmm-yy", "16": "d-mmm", "17": "mmm-yy", "18": "h:mm AM/PM", "19": "h:mm:ss AM/PM", "20": "h:mm"},
    **{"21": "h:mm:ss", "22": "m/d/yy h:mm", "45": "mm:ss", "46": "[h]:mm:ss", "47": "mmss.0"},
    **{"37": "#,##0 ;(#,##0)", "38": "#,##0 ;[Red](#,##0)", "39": "#,##0.00;(#,##0.00)"},
    **{"40": "#,##0.00;[Red](#,##0.00)"},
    **dict.fromkeys(map(str, [*range(27, 32), 36, *range(50, 59)]), "mm-dd-yy"),  # East Asian dates
    **dict.fromkeys(["41", "42"], "#,##0;(#,##0)"),
    **dict.fromkeys(["43", "44"], "#,##0.00;(#,##0.00)"),
}

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|am/pm|y+|m+|d+|h+|s+|.', re.IGNORECASE | re.DOTALL)
# These show in the reader's own convention, which the file does not record.
_REGIONAL_DATES = ("mm-dd-yy", "m/d/yy h:mm")
_MONTHS = "January February March April May June July August September October November December"
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_LONGEST_FORMAT = 1000
_PLACEHOLDERS = ("0", "#", "?")


@cache
def _sections(number_format: str) -> list[list[str]]:
    """The tokens of the formats for positive numbers, negative ones, zero and text."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def is_date_format(number_format: str) -> bool:
    return any(token[0] in "ymdhsYMDHS" for token in _sections(number_format)[0])


def _literal(token: str) -> str:
    if token[0] == "[":
        return token[2:-1].partition("-")[0] if token[1:2] == "$" else ""  # a currency, or else a colour or a condition
    if token[0] in '"\\':
        return token[1:].removesuffix('"')
    return "" if token[0] in "_*" else token


def _fill(tokens: list[str], digits: str) -> str:
    """Digits into the placeholders of a pattern such as 000-0000, from the right."""
    shown = []
    for position in reversed(range(len(tokens))):
        if tokens[position] in _PLACEHOLDERS:
            taken = digits[-1:] if position else digits
            digits = digits[:-1]
            shown.append(taken or "0" * (tokens[position] == "0"))
        else:
            shown.append(_literal(tokens[position]))
    return "".join(reversed(shown))


def _number(value: float, number_format: str) -> str:
    exact = Decimal(int(value)) if value % 1 == 0 and abs(value) <= 2**53 else Decimal(f"{value:.15g}")
    sections = _sections(number_format)
    conditional = "[<" in number_format or "[>" in number_format
    if limit := re.match(r"\[<=(\d+)\]", number_format):  # as in the formats for phone numbers and postcodes
        sections, conditional = sections[:1] if value <= int(limit[1]) else sections[1:2] or [[]], False
    has_own_sign = value < 0 and len(sections) > 1 and not {"-", "(", "\\-", "\\("}.isdisjoint(sections[1])
    tokens = sections[has_own_sign]
    places = [position for position, token in enumerate(tokens) if token in _PLACEHOLDERS]
    is_scaled = bool(places) and tokens[places[-1] + 1 :][:1] == [","]  # shown in thousands or millions
    if not places or conditional or is_scaled or not {"E", "e", "/"}.isdisjoint(tokens) or not exact.is_finite():
        return f"{exact:f}"
    first = places[0] - (tokens[places[0] - 1 : places[0]] == ["."])
    pattern = tokens[first : places[-1] + 1]
    point = pattern.index(".") if "." in pattern else len(pattern)
    whole, _, decimals = f"{abs(exact).scaleb(2 * tokens.count('%')):f}".partition(".")
    whole = f"{int(whole):,}" if "," in pattern[:point] else _fill(pattern[:point], whole.lstrip("0"))
    decimals = decimals.rstrip("0").ljust(pattern[point:].count("0"), "0")
    before = "".join(map(_literal, tokens[:first]))
    after = "".join(_literal(token) for token in tokens[places[-1] + 1 :] if token != ".")
    digits = f"{whole}.{decimals}" if decimals else whole or "0"
    return f"{'-' if value < 0 and not has_own_sign else ''}{before}{digits}{after}".strip()


def _date(value: datetime.datetime, number_format: str) -> str:
    tokens = _sections(number_format)[0]
    codes = {token.lower() for token in tokens}
    shows_whole_date = "yyyy" in codes and codes & {"d", "dd"} and codes & {"m", "mm", "mmm", "mmmm"}
    has_time = value.time() != datetime.time() or codes & {"h", "hh", "s", "ss"}
    if number_format in _REGIONAL_DATES or not shows_whole_date or has_time:
        return cell_text(value)
    month, weekday = _MONTHS.split()[value.month - 1], _WEEKDAYS.split()[value.weekday()]
    parts = {"yyyy": f"{value.year}", "m": f"{value.month}", "mm": f"{value.month:02}", "mmm": month[:3], "mmmm": month}
    parts |= {"d": f"{value.day}", "dd": f"{value.day:02}", "ddd": weekday[:3], "dddd": weekday}
    return "".join(parts.get(token.lower()) or _literal(token) for token in tokens)


@lru_cache(1 << 16, typed=True)
def shown(value: Any, number_format: str) -> str:
    if len(number_format) > _LONGEST_FORMAT:
        number_format = "General"
    match value:
        case bool():
            return "TRUE" if value else "FALSE"
        case int() | float():
            return _number(value, number_format)
        case datetime.datetime():
            return _date(value, number_format)
        case datetime.date():
            return _date(datetime.datetime.combine(value, datetime.time()), number_format)
        case datetime.time() if not value.second and not value.microsecond and "s" not in number_format:
            return f"{value:%H:%M}"
        case datetime.timedelta():
            minutes, seconds = divmod(abs(round(value.total_seconds())), 60)
            return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return cell_text(value)
