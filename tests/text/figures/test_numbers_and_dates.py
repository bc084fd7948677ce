import datetime
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sameas.text.figures.dates import parse_dates
from sameas.text.figures.numbers import parse_numbers


@pytest.mark.parametrize(
    "spelt",
    [
        {"1,234.56": 1234.56, "1,234": 1234, "0.125": 0.125, ".5": 0.5, "12,34,567": 1234567},
        {"1.234,56": 1234.56, "1.234": 1234, "12,5": 12.5, "7": 7},
        {"0,125": 0.125, "1,250": 1.25},
        {"1\u00a0234,5": 1234.5, "1'000": 1000, "2 000 000": 2e6},
        {"$1,769.00": 1769, "€ 5": 5, "5 EUR": 5, "US$3": 3, "12 %": 12, "9,-": 9, "１２": 12},
        {"-5": -5, "\u22125.5": -5.5, "(7.25)": -7.25, "8-": -8, "-$2": -2, "$-3": -3, "1.5E+03": 1500},
        {"12.5": 12.5, "13,5": 13.5},
    ],
)
def test_numbers_follow_their_column(spelt):
    numbers, ambiguity = parse_numbers(list(spelt))
    assert dict(zip(spelt, numbers, strict=True)) == spelt
    assert ambiguity is None


@pytest.mark.parametrize("text", ["", "nan", "inf", "1_000", "12-15", "1.2.3", "555 1234", "(5", "B12", "5 kg", "."])
def test_what_is_no_number(text):
    assert math.isnan(parse_numbers([text, "1"])[0][0])


def test_a_column_that_never_shows_its_decimal_sign_is_reported():
    numbers, ambiguity = parse_numbers(["7", "1,234"])
    assert list(numbers) == [7, 1234]
    assert ambiguity == "'1,234' may mean 1234 or 1.234; it was read as 1234"


@pytest.mark.parametrize(
    "pattern",
    ["%Y-%m-%d", "%Y%m%d", "%d%m%Y", "%m%d%Y", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d/%m/%y", "%m-%d-%y"]
    + ["%y-%m-%d", "%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%A, %d %B %Y", "%d%b%Y", "%Y年%m月%d日", "%Y-%m-%d 00:00:00"]
    + ["%Y-%m-%dT00:00:00.000Z", "%m/%d/%Y 12:00:00 AM"],
)
def test_every_spelling_gives_the_same_dates(pattern):
    days = [datetime.date(1984, 3, 7), datetime.date(1990, 11, 23), datetime.date(2001, 1, 2)]
    assert parse_dates([day.strftime(pattern) for day in days]) == (["19840307", "19901123", "20010102"], None)


def test_mixed_spellings_in_one_column():
    spelt = {
        "1884-03-07": "18840307",
        "07.03.1884": "18840307",
        "3/7/84": "18840307",
        "12/25/80": "18801225",
        "7. März 1884": "18840307",
        "March 7th, 1884": "18840307",
        "1er août 1890": "18900801",
        "Mar 1884": "188403",
        "1884-03": "188403",
        "unknown": "",
        "1884-03-07 10:30": "",
    }
    assert parse_dates(list(spelt)) == (list(spelt.values()), None)


def test_typing_errors_keep_their_digits_among_real_dates():
    assert parse_dates(["19261348", "19260101", "19551231"])[0][0] == "19261348"
    assert parse_dates(["1686-80-19", "1686-08-19"])[0][0] == "16868019"
    assert parse_dates(["45/13/1990", "25/12/1990"])[0][0] == "19901345"


def test_codes_shaped_like_dates_are_not_dates():
    assert parse_dates(["19261348", "55512345", "20010101", "60653"]) == ([""] * 4, None)
    assert parse_dates(["May Smith", "12 March Street", "1999-2005", "10.5"]) == ([""] * 4, None)


def test_an_unclear_order_is_reported():
    dates, ambiguity = parse_dates(["01/02/2024", "03/04/2024"])
    assert dates == ["20240201", "20240403"]
    assert "'01/02/2024'" in ambiguity and "2024-02-01" in ambiguity
    assert parse_dates(["01/02/2024", "25/04/2024", "04/25/2024"])[1] is not None


def test_the_same_date_spelt_plainly_tips_an_unclear_order():
    assert parse_dates(["03/07/1984", "1984-03-07"])[0] == ["19840307", "19840307"]


@given(st.lists(st.text("0123456789-/., eE$(%)'٣²") | st.text(), max_size=6))
def test_any_text_gets_an_answer(texts):
    assert len(parse_numbers(texts)[0]) == len(texts)
    assert all(len(date) in (0, 6, 8) for date in parse_dates(texts)[0])


def test_day_counts_are_dates_only_in_a_column_known_to_hold_dates():
    cells = ["45322", "3654", "1984", "2024-01-31"]
    assert parse_dates(cells, day_counts=True)[0] == ["20240131", "19100101", "", "20240131"]
    assert parse_dates(cells)[0] == ["", "", "", "20240131"]
