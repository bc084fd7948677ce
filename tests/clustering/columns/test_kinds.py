import logging

import numpy as np
import pyarrow as pa
import pytest

from sameas import Clusterer, SameasError
from sameas.clustering.columns.fields import Column
from sameas.clustering.columns.kinds.registry import KINDS
from sameas.clustering.columns.recognition import recognise
from sameas.text.languages import header_meanings
from tests.clustering.tables import table


def field(cells, header="column"):
    column = Column((header,), pa.array(cells))
    return column.read_as(recognise(column.sample, header))


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("person", ["Ana Reyes", "Lindgren, Bo", "Dr Carl Mbeki"]),
        ("organisation", ["Acme Holdings Ltd", "Norvik AB", "3M"]),
        ("name", ["Leeds", "St Albans", "Port Elizabeth", "Ely", "Hull"]),
        ("address", ["12 Mill Lane", "Flat 2, 9 Harbour St", "Lindenstraße 4"]),
        ("date", ["1984-03-17", "2 Nov 1979", "25/07/1991"]),
        ("number", ["$12.50", "1,200.00", "7"]),
        ("number", ["12,5", "1.200,75", "0,3"]),
        ("postcode", ["LS1 4AP", "YO21 3PU", "EH6 6QQ"]),
        ("year", ["1998", "2004", "2004"]),
        ("coordinate", ["40.64301", "-73.84543", "51.50735"]),
        ("key", ["10.1016/j.tvjl.2010.03.001", "https://doi.org/10.1000/182"]),
        ("key", ["4006381333931", "978-0-306-40615-7", "036000291452"]),
        ("entry_time", ["2024-03-01 09:15:02", "2024-03-02T17:40:00Z"]),
        ("identifier", [*(f"INV-{number}" for number in range(10001, 10030)), "INV 10007"]),
        ("email", ["a@example.com", "b.c@example.org", ""]),
        ("phone", ["(312) 555-0142", "+1 773 555 0199", "555-0107"]),
        ("list", ["red; green", "blue; red; white", "black; tan"]),
        ("list", ["R. Okonkwo, L. Haas and P. Nair", "A. Reyes and B. Lindgren"]),
        ("category", ["open", "closed", "pending"] * 60),
        ("text", ["Flow through layered sand under tidal load", "A survey of moths in upland bogs"]),
        ("ignored", ["", "n/a", "NULL"]),
        ("running_number", [str(number) for number in range(1, 6)]),
        ("running_number", [f"C{number}" for number in range(1001, 1005)]),
        ("running_number", [f"{number * 2654435761 % 16**8:08x}" for number in range(1, 50)]),
        ("running_number", [*(f"S{number:04}" for number in range(1, 40)), "Total"]),
        ("running_number", [*map(str, range(1, 60)), "", ""]),
        (
            "running_number",
            [f"{letters}00{number}" for letters in ("ACM", "BEA", "COL", "DUN") for number in range(1, 8)],
        ),
        ("identifier", ["43215", "44101", "45202", "43215"]),
        ("given_name", ["Ana", "Carl", "Bo", "Priya"]),
        ("person", ["Oreskovic, Mr. Luka", "Giles, Mrs. Frederick Edward (Ann Smith)", "Ek, Miss. Anna"]),
        ("sex", ["m", "f", "f"]),
        ("suffix", ["Jr", "Sr.", "", "III"]),
        ("legal_form", ["GmbH", "Ltd.", "S.A."]),
        ("variant", ["S", "M", "XL"]),
        ("variant", ["Navy", "black", "Rot"]),
        ("phone", ["2079460112.0", "1134960871.0"]),
        ("website", ["https://norvik.example", "www.ostra.example/shop"]),
        ("identifier", ["XR-200", "XR-300", "K9"]),
    ],
)
def test_kinds_come_from_values(kind, cells):
    assert field(cells).kind.name == kind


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
    assert (read.kind.comparison.name, read.values) == (
        "dates",
        field(["1984-03-17", "1979-11-02", "1991-07-25"]).values,
    )


def test_numbers_are_no_dates_under_a_header_that_only_ends_like_one():
    assert field(["30758", "29161", "30758"], "Candidate").kind.name == "identifier"


def test_an_ambiguous_column_is_named(caplog):
    with caplog.at_level(logging.WARNING, "sameas"):
        field(["01/02/2024", "03/04/2024", "2024-05-06"])
    assert 'column "column"' in caplog.text


@pytest.mark.parametrize(
    "cells",
    [
        ["000-000-0000", "(312) 555-0142"],
        ["123-456-7890", "(312) 555-0142"],
        ["noemail@example.com", "ana@example.com"],
        ["1900-01-01", "1984-03-17"],
    ],
)
def test_placeholders_are_missing(cells):
    assert field(cells).value_of_row.tolist() == [-1, 0]


@pytest.mark.parametrize(
    ("kind", "cells", "headers"),
    [
        ("given_name", ["Zeno", "Wim"], ["FirstName", "fname_1", "Vorname", "Prénom", "imię", "voornaam"]),
        ("surname", ["Vumi", "Narbro"], ["last", "LASTNAME", "Nachname", "apellidos", "cognome", "nazwisko"]),
        ("birth_date", ["1984-03-17", "1979-11-02"], ["D.O.B.", "Date of Birth", "date_naissance", "Geburtsdatum"]),
        ("age", ["31", "7"], ["Age", "Alter", "edad"]),
        ("postcode", ["45402.0", "74103.0"], ["zip", "PLZ", "Code postal", "billing.postcode"]),
        ("city", ["West Justin", "Port Mary"], ["city", "Wohnort", "ville", "ship_to_city"]),
        ("phone", ["2079460112", "1134960871"], ["tel", "Phone Number", "Telefon", "móvil"]),
        ("variant", ["38", "40"], ["size", "Größe", "talla"]),
        ("edition", ["Third", "2nd"], ["edition", "Auflage"]),
        ("event_number", ["SO-11306", "SO-12037"], ["order_no", "Invoice #", "Rechnungsnummer"]),
        ("event_time", ["2024-01-01", "2024-09-06"], ["OrderDate", "pickup", "Bestelldatum"]),
        ("edit_time", ["2024-01-01", "2024-09-06"], ["updated_at", "last_order_date", "Geändert am"]),
        ("measurement", ["5.9", "3"], ["sepal length", "Gewicht"]),
        ("running_number", ["K-77", "A-12"], ["Customer ID", "Kundennummer"]),
        ("email", ["a@example.com", "b@example.com"], ["Email Address", "name"]),
    ],
)
def test_headers_say_what_values_mean(kind, cells, headers):
    assert {header: field(cells, header).kind.name for header in headers} == dict.fromkeys(headers, kind)


@pytest.mark.parametrize(("header", "cells"), [("phone_carrier", ["Ostra", "Norvik"]), ("age", ["young", "old"])])
def test_a_header_that_the_values_belie_is_passed_over(header, cells):
    assert field(cells, header).kind.name == "name"


def test_every_header_names_a_kind():
    assert {name for names in header_meanings().values() for name in names} <= set(KINDS)


def read(header, *rows, **options):
    model = Clusterer(**options).run(table(header, *rows)).found.fitted.model
    return model.entity, [field.kind.name for field in model.fields]


@pytest.mark.parametrize(
    ("entity", "header", "rows"),
    [
        ("person", "name|town", ["Ana Reyes|Ely", "Carl Mbeki|Hull"]),
        ("person", "company|first|last", ["Norvik|Zeno|Vumi", "Ostra|Wim|Narbro"]),
        ("person", "name|signup date|balance", ["Ana Reyes|2020-01-05|3.50", "Carl Mbeki|2021-03-09|9.25"]),
        ("organisation", "name|contact", ["Norvik Ltd|Ana Reyes", "Ostra GmbH|Carl Mbeki"]),
        ("product", "title|price|added", ["Rain Jacket|13.99|2020-01-05", "Polo Shirt|9.50|2021-03-09"]),
        ("publication", "title|author", ["Tides|Ana Reyes", "Moths|Carl Mbeki"]),
        ("place", "city|state", ["Birmingham|AL", "Birmingham|MI"]),
        ("event", "invoice|vendor", ["INV-7|Norvik Ltd", "INV-9|Norvik Ltd"]),
        ("event", "date|payee|amount", ["2024-01-05|Norvik Ltd|3.50", "2024-02-05|Norvik Ltd|3.50"]),
        ("event", "a|b", ["5.9|3.0", "5.4|3.1"]),
        ("thing", "name", ["Greater Pewee", "Oriental Owl"]),
    ],
)
def test_what_a_row_is(entity, header, rows):
    assert read(header, *rows)[0] == entity


def test_columns_explain_one_another():
    assert read("a|b|c", "Ana|Vumi|1951-04-06", "Carl|Narbro|1999-06-10") == (
        "person",
        ["given_name", "surname", "birth_date"],
    )
    assert read("Nom|Prénom", "Vumi|Zeno", "Narbro|Wim")[1] == ["surname", "given_name"]


def test_the_entity_and_kinds_can_be_given():
    rows = ["7|2024-01-05|Zeno Vumi", "9|2024-02-05|Wim Narbro"]
    assert read("order|order date|who", *rows) == ("event", ["event_number", "event_time", "name"])
    assert read("order|order date|who", *rows, entity="person") == ("person", ["person"])
    assert read("order|order date|who", *rows, kind={"ORDER": "identifier", "who": "ignored"})[1] == [
        "identifier",
        "event_time",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"entity": "people"}, "entity 'people' is unknown. Use auto, or one of person"),
        ({"kind": "name=human"}, "kind 'human' is unknown. Use one of address"),
        ({"kind": ["name"]}, "such as nm=surname"),
        ({"kind": {"nmae": "surname"}}, "no column 'nmae' to read as surname"),
    ],
)
def test_a_wrong_entity_or_kind_is_refused(options, message):
    with pytest.raises(SameasError, match=message):
        read("name", "Ana", **options)


@pytest.mark.parametrize(
    ("kind", "spellings"),
    [
        ("phone", ["+45 32 12 34 56", "0045 32123456", "32 12 34 56"]),
        ("phone", ["+32 (0)2 123 45 67", "+32 2 123 45 67", "02 123 45 67"]),
        ("phone", ["+33 1 42 68 53 00", "01 42 68 53 00"]),
        ("phone", ["+44 20 7946 0112 ext. 4", "020 7946 0112", "2079460112.0"]),
        ("key", ["978-0-306-40615-7", "0-306-40615-2", "306406152"]),
        ("key", ["9780804429573", "0-8044-2957-X"]),
        ("key", ["036000291452", "36000291452", "0036000291452"]),
    ],
)
def test_the_spellings_of_a_phone_or_a_bar_code_have_one_form(kind, spellings):
    (form,) = set(KINDS[kind].forms(spellings, np.ones(len(spellings)))[0])
    assert form
