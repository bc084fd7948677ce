import logging

import pyarrow as pa
import pytest

from sameas.clustering.fields import read_field


def field(cells, header="column"):
    return read_field((header,), pa.array(cells))


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("person", ["Ana Reyes", "Lindgren, Bo", "Dr Carl Mbeki"]),
        ("name", ["Acme Holdings Ltd", "Norvik AB", "3M"]),
        ("name", ["Leeds", "St Albans", "Port Elizabeth", "Ely", "Hull"]),
        ("address", ["12 Mill Lane", "Flat 2, 9 Harbour St", "Lindenstraße 4"]),
        ("date", ["1984-03-17", "2 Nov 1979", "25/07/1991"]),
        ("number", ["$12.50", "1,200.00", "7"]),
        ("number", ["12,5", "1.200,75", "0,3"]),
        ("identifier", ["LS1 4AP", "YO21 3PU", "EH6 6QQ"]),
        ("identifier", ["1998", "2004", "2004"]),
        ("coordinate", ["40.64301", "-73.84543", "51.50735"]),
        ("key", ["10.1016/j.tvjl.2010.03.001", "https://doi.org/10.1000/182"]),
        ("key", ["4006381333931", "978-0-306-40615-7", "036000291452"]),
        ("ignored", ["2024-03-01 09:15:02", "2024-03-02T17:40:00Z"]),
        ("identifier", [*(f"INV-{number}" for number in range(10001, 10030)), "INV 10007"]),
        ("email", ["a@example.com", "b.c@example.org", ""]),
        ("phone", ["(312) 555-0142", "+1 773 555 0199", "555-0107"]),
        ("list", ["red; green", "blue; red; white", "black; tan"]),
        ("list", ["R. Okonkwo, L. Haas and P. Nair", "A. Reyes and B. Lindgren"]),
        ("category", ["open", "closed", "pending"] * 60),
        ("text", ["Flow through layered sand under tidal load", "A survey of moths in upland bogs"]),
        ("ignored", ["", "n/a", "NULL"]),
        ("ignored", [str(number) for number in range(1, 6)]),
        ("ignored", [f"C{number}" for number in range(1001, 1005)]),
        ("ignored", [f"{number * 2654435761 % 16**8:08x}" for number in range(1, 50)]),
        ("ignored", [*(f"S{number:04}" for number in range(1, 40)), "Total"]),
        ("ignored", [*map(str, range(1, 60)), "", ""]),
        ("ignored", [f"{letters}00{number}" for letters in ("ACM", "BEA", "COL", "DUN") for number in range(1, 8)]),
        ("identifier", ["43215", "44101", "45202", "43215"]),
        ("identifier", ["XR-200", "XR-300", "K9"]),
    ],
)
def test_kinds_come_from_values(kind, cells):
    assert field(cells).kind == kind


@pytest.mark.parametrize(
    ("clean", "saved"),
    [
        (["1200.5", "3.25", "0.5"], ["1.200,50", "3,25", "0,5"]),
        (["1984-03-17", "1979-11-02"], ["17.03.1984", "02.11.1979"]),
        (["1984-03-17", "1979-11-02"], ["3/17/1984", "November 2, 1979"]),
    ],
)
def test_spellings_of_numbers_and_dates_give_the_same_values(clean, saved):
    assert field(clean).values == field(saved).values


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("joined", ["30758", "29161", "1991-07-25"]),
        *((header, ["30758", "29161", "33444"]) for header in ("DOB", "start_date", "OrderDate", "Geburtsdatum")),
    ],
)
def test_a_spreadsheets_day_counts_are_dates(header, cells):
    read = field(cells, header)
    assert (read.kind, read.values) == ("date", field(["1984-03-17", "1979-11-02", "1991-07-25"]).values)


def test_numbers_are_no_dates_under_a_header_that_only_ends_like_one():
    assert field(["30758", "29161", "30758"], "Candidate").kind == "identifier"


def test_an_ambiguous_column_is_named(caplog):
    with caplog.at_level(logging.WARNING, "sameas"):
        field(["01/02/2024", "03/04/2024", "2024-05-06"])
    assert 'column "column"' in caplog.text


@pytest.mark.parametrize(
    "cells",
    [["000-000-0000", "(312) 555-0142"], ["noemail@example.com", "ana@example.com"], ["1900-01-01", "1984-03-17"]],
)
def test_placeholders_are_missing(cells):
    assert field(cells).value_of_row.tolist() == [-1, 0]
