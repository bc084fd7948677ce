import datetime

import pyarrow as pa
import pytest

from sameas import Clusterer, SameasError
from sameas.formats.tables.io import read_table, write_table
from tests.clustering.tables import table

ANA = table(
    "id|name|phone|street|city|zip|source|updated",
    "1|Ana Silva|555-301-4410|12 Orchard Road|Reno|89501|shop|2021-03-01",
    "2|Ana Silva|555-301-4410|12 Orchard Road|Reno|89501|shop|2022-03-01",
    "3|Ana M. Silva|555-870-2291|4 Mill Lane|Boise|83702|CRM|2019-06-30",
    "4|Anna Silva|n/a|9 Elm Street|Davis||web|2024-01-15",
    "5|A. Silva|555-999-1203||||crm|",
)


def as_one(data):
    return Clusterer().run(data, must_link=[("1", str(row)) for row in range(2, len(data) + 1)])


@pytest.fixture(scope="module")
def ana():
    return as_one(ANA)


@pytest.mark.parametrize(
    ("rules", "origins"),
    [
        ({}, {"name": "12", "phone": "12", "street": "12", "zip": "12"}),
        ({"newest": "Updated"}, {"id": "4", "name": "4", "phone": "2", "street": "4", "city": "4", "zip": None}),
        ({"prefer": "source=web, crm"}, {"id": "4", "name": "4", "phone": "35", "street": "4"}),
        ({"prefer": {"source": ["crm"]}, "newest": "updated"}, {"id": "3", "name": "3", "phone": "3", "zip": "3"}),
        ({"prefer": {"source": "shop"}, "newest": "updated"}, {"id": "2", "name": "2", "updated": "2"}),
        ({"prefer": ["source=crm", "name=A. Silva"]}, {"id": "5", "phone": "5", "street": "3", "updated": "3"}),
    ],
)
def test_each_value_comes_from_the_first_row_by_the_rules_that_has_one(ana, rules, origins):
    (record,) = ana.merged(**rules, provenance=True).to_pylist()
    for column, rows in origins.items():
        assert record.get(f"{column}_from", record["id"]) in (list(rows) if rows else [None]), column
    for column in ANA.column_names[1:]:
        row = record[f"{column}_from"]
        assert record[column] == (ANA[column][int(row) - 1].as_py() if row else "")
    assert record["ids"] == "1 | 2 | 3 | 4 | 5"


def test_a_newer_part_of_an_address_does_not_erase_the_rest():
    data = table(
        "id|street|city|country|updated",
        "1|4 Mill Lane|York|UK|2019",
        "2|12 Orchard Road|Leeds|UK|2015",
        "3||Leeds|UK|2021",
        "4|||UK|2024",
    )
    (record,) = as_one(data).merged(newest="updated").to_pylist()
    assert (record["street"], record["city"], record["updated"]) == ("12 Orchard Road", "Leeds", "2024")


@pytest.mark.parametrize(
    "oldest_first",
    [
        ["", "9", "10"],
        ["n/a", "31/01/2024", "01/02/2024"],
        ["01/02/2024", "01/31/2024", "02/01/2024"],
        ["9 Dec 2023", "2024-01-02", "February 3, 2024"],
        ["3/13/2024 12:30 AM", "3/13/2024 9:05 AM", "3/13/2024 1:00 PM"],
        ["2024-03-01T23:00:00+09:00", "2024-03-01T14:00:00.5Z", "2024-03-01 09:30:00-05"],
        [None, datetime.datetime(2024, 3, 1), datetime.datetime(2024, 3, 1, 0, 0, 1)],
        [None, 999_999_999, 1_700_000_000],
    ],
)
def test_dates_are_ordered_as_dates_and_not_as_text(oldest_first):
    order = [1, 2, 0]
    phones = [["555-301-4410", "555-870-2291", "555-999-1203"][at] for at in order]
    emails = [["a@x.org", "b@x.org", ""][at] for at in order]
    data = pa.table({"phone": phones, "email": emails, "seen": [oldest_first[at] for at in order]})
    (record,) = as_one(data).merged(newest="seen").to_pylist()
    assert (record["phone"], record["email"]) == ("555-999-1203", "b@x.org")


def test_rules_that_cannot_work_are_errors_and_doubtful_ones_warn(ana, caplog):
    for rules, message in [
        ({"newest": "name"}, "'name' has no dates"),
        ({"newest": "when"}, "there is no column 'when'"),
        ({"prefer": "source"}, "such as source=crm,shop"),
        ({"prefer": "source=erp"}, "no row has 'erp' in 'source', only 'CRM'"),
    ]:
        with pytest.raises(SameasError, match=message):
            ana.merged(**rules)
    ana.merged(prefer="source=erp,crm")
    as_one(table("name|seen", "Ana|01/02/2024", "Ana|03/01/2024", "Ana|soon")).merged(newest="seen")
    assert all(text in caplog.text for text in ("no row has 'erp'", "order of day and month", "'soon'"))


def test_the_command_prefers_a_file_and_names_rows_by_theirs(sameas, tmp_path):
    for name, phone in (("a", "555-301-4410"), ("b", "555-870-2291")):
        write_table(table("id|name|phone|name_from", f"1|Ana Silva|{phone}|x"), tmp_path / f"{name}.csv")
    write_table(table("left|right", "a.csv:1|b.csv:1"), tmp_path / "same.csv")
    command = ["cluster", tmp_path / "a.csv", tmp_path / "b.csv", "--must-link", tmp_path / "same.csv"]
    sameas(*command, "--merged", tmp_path / "one.csv", "--prefer", "file=b.csv", "--provenance")
    (record,) = read_table(tmp_path / "one.csv").to_pylist()
    assert (record["phone"], record["phone_from"], record["ids"]) == ("555-870-2291", "b.csv:1", "a.csv:1 | b.csv:1")
    assert (record["name_from"], record["sameas_name_from"]) == ("x", "b.csv:1")
    assert "Add --merged FILE" in sameas(*command, "--newest", "phone").err
    failed = sameas(*command, "-o", tmp_path / "out.csv", "--merged", tmp_path / "two.csv", "--newest", "name")
    assert (failed.code, (tmp_path / "out.csv").exists()) == (2, False)


def test_a_huge_cluster_still_fits_a_workbook(tmp_path):
    write_table(Clusterer().run(table("name", *["Ana Silva"] * 9000, "Bo Li")).merged(), tmp_path / "one.xlsx")
    ids = read_table(tmp_path / "one.xlsx")["ids"].to_pylist()
    assert (ids[0][:9], 31_000 < len(ids[0]) <= 32_000, ids[1]) == ("1 | 2 | 3", True, "9001")


def test_an_empty_table_takes_any_rule():
    assert len(Clusterer().run(ANA[:0]).merged(newest="updated", prefer="source=crm", provenance=True)) == 0
