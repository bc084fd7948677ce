from pathlib import Path

import pyarrow as pa
import pytest

from sameas import AuthorClusterer, Clusterer
from tests.clustering.tables import table


def merged(header, *lines, **options):
    """The one record of rows that must link, as a line like them."""
    data = table(f"id|{header}", *(f"{number}|{line}" for number, line in enumerate(lines, 1)))
    links = [("1", str(number)) for number in range(2, len(lines) + 1)]
    (record,) = Clusterer(**options).run(data, must_link=links).merged().to_pylist()
    return "|".join(record[name] or "" for name in data.column_names)


MOVED = ("1200 Old Orchard Road|Apt 4|Reno|NV|89501", "9 Elm Street||West Sacramento|Calif.|95814-2210")


def test_the_example_has_no_address_that_its_rows_lack(examples):
    result = Clusterer().run(examples / "customers.csv")
    address_of = {row["id"]: (row["address"], row["town"]) for row in result.table.to_pylist()}
    assert all((row["address"], row["town"]) == address_of[row["id"]] for row in result.merged().to_pylist())


def test_a_real_phone_beats_a_commoner_placeholder():
    records = Clusterer().run(Path(__file__).parents[1] / "faults" / "golden.csv").merged().to_pylist()
    assert [(row["id"], row["phone"]) for row in records if row["name"] == "Abel Thornquist"] == [("5", "555-301-4410")]


@pytest.mark.parametrize(
    "header",
    [
        "street|unit|city|state|zip",
        "street|line two|city|state|zip",
        "Straße|Adresszusatz|Ort|Bundesland|PLZ",
        "katu|asunto|kaupunki|maakunta|postinumero",
        "c1|c2|c3|c4|c5",
    ],
)
def test_an_address_and_the_id_come_from_one_row(header):
    assert merged(header, *reversed(MOVED)) == f"2|{MOVED[0]}"


def test_ignored_columns_stay_with_their_address():
    assert merged("street|unit|city|state|zip", *MOVED, ignore=["city", "zip"]) == f"1|{MOVED[0]}"


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("street|city|zip", "4 Mill Road|Boise|", "9 Elm Street||95814"),
        ("street|city|lat|lon", "4 Mill Road|Boise||", "||38.58157|-121.49440"),
        ("通り|市|郵便番号", "本町4|堺|", "栄町9||5900077"),
        ("first name|middle name|last name", "Nora||Quillfeather", "|Jane|Vexley"),
        ("day|month|year", "3|11|", "|3|1984"),
        ("Tag|Monat|Jahr", "3|11|", "|3|1984"),
        ("balance|currency", "1200|", "|EUR"),
        ("weight|unit", "1.5|", "|lb"),
        ("phone|ext", "555-201-7788|", "|204"),
        ("journal|volume|number|pages", "Tides|12|3|", "Reefs|7||101-109"),
    ],
)
def test_a_gap_in_a_composite_value_is_not_filled_from_another(header, first, second):
    assert merged(header, first, second) in (f"1|{first}", f"2|{second}")


@pytest.mark.parametrize(
    "header",
    [
        "billing_street|billing_city|shipping_street|shipping_city",
        "Street1|City1|Street2|City2",
        "address|town|work address|work town",
    ],
)
def test_each_of_several_addresses_has_its_own_row(header):
    assert merged(header, "||9 Elm Street|Reno", "4 Mill Road|Boise||") == "2|4 Mill Road|Boise|9 Elm Street|Reno"


def test_other_gaps_are_filled():
    rows = ("4 Mill Road|Boise||gold|", "9 Elm Street||nora@example.com||Abel")
    expected = "1|4 Mill Road|Boise|nora@example.com|gold|Abel"
    assert merged("street|city|email|plan|referrer", *rows) == expected


@pytest.mark.parametrize(
    ("header", "placeholder", "value"),
    [
        ("phone", "(212) 000-0000", "555-301-4410"),
        ("email", "noemail@example.com", "a@example.org"),
        ("born", "1900-01-01", "1971-04-09"),
        ("zip", "99999", "83702"),
        ("ssn", "123-45-6789", "512-44-0917"),
        ("employer", "Not provided", "Acme"),
        ("Firma", "unbekannt", "Acme"),
        ("plan", "XXXX", "b"),
    ],
)
@pytest.mark.parametrize("is_ignored", [False, True])
def test_a_placeholder_never_beats_a_value(header, placeholder, value, is_ignored):
    rows = [f"Abel Thornquist|{cell}" for cell in (placeholder, placeholder, value)]
    assert merged(f"name|{header}", *rows, ignore=[header] * is_ignored) == f"3|Abel Thornquist|{value}"


def test_a_placeholder_does_not_come_along_with_its_address():
    assert merged("street|city|zip", "4 Mill Road|Boise|00000", "||95814") == "1|4 Mill Road|Boise|"


def test_an_amount_of_nines_is_a_value():
    assert merged("price", "9999", "9999", "12.50") == "1|9999"


def test_a_placeholder_is_not_a_persons_orcid():
    orcids = ["N/A", "N/A", "0000-0002-1825-0097"]
    mentions = pa.table({"id": ["a", "b", "c"], "name": ["Ottoline Vasquith"] * 3, "orcid": orcids})
    people = AuthorClusterer().run(mentions, must_link=[("a", "b"), ("a", "c")]).merged()
    assert people["orcid"].to_pylist() == orcids[2:]


def test_errors_of_a_spreadsheet_are_no_values():
    rows = [["Di Fox", "di@example.org", phone] for phone in ("#REF!", "\\N", "#REF!", "208-867-3333")]
    table = pa.table(list(zip(*rows, strict=True)), ["name", "email", "phone"])
    assert Clusterer().run(table).merged()["phone"].to_pylist() == ["208-867-3333"]
