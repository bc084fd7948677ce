import csv
import io
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from sameas import KnowledgeBase, Linker, SameasError

FAULTS = Path(__file__).parent / "faults"
ADDED = ["entity", "entity_name", "description", "confidence"]
PARIS, PARIS_TEXAS, NICE = "2988507", "4717560", "2990440"


@pytest.fixture(scope="module")
def places():
    return Linker()


def answers(linker, cells, context=None, **others):
    table = linker.link_table(pa.table({"name": cells, **others}), column="name", context=context)
    return list(zip(table["entity"].to_pylist(), table["confidence"].to_pylist(), strict=True))


def entities(*arguments, **others):
    return [entity for entity, _ in answers(*arguments, **others)]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_every_office_is_found(sameas):
    rows = rows_of(sameas("link", FAULTS / "offices.csv", "--column", "city").out)
    assert list(rows[0]) == ["id", "city", "state", "country", *ADDED]
    regions = "Texas Massachusetts Ontario Maine Alabama England Provence Alabama Illinois Carabobo Scotland Split"
    for row, region in zip(rows, regions.split(), strict=True):
        assert row["entity_name"] == row["city"].title()
        assert row["description"].startswith(f"town in {region}")


@pytest.mark.parametrize(
    ("cities", "codes", "within"),
    [
        ("Berlin London Hyderabad Haifa", "DE CA pk IL", "Germany Canada Pakistan Israel"),
        ("Valencia Valencia Cordoba Paris", "VEN ESP ARG USA", "Venezuela Spain Argentina Texas"),
        ("Dover Richmond Gary Springfield", "DE CA IN IL", "Delaware California Indiana Illinois"),
    ],
)
def test_a_column_of_codes_is_of_countries_or_of_states(places, cities, codes, within):
    table = places.link_table(pa.table({"name": cities.split(), "where": codes.split()}), column="name")
    for description, place in zip(table["description"].to_pylist(), within.split(), strict=True):
        assert place in description


def test_a_column_of_country_codes_is_linked(places):
    table = places.link_table(pa.table({"name": ["DE", "FR", "IT", "CA", "UK", "JP"]}), column="name")
    assert table["entity_name"].to_pylist() == ["Germany", "France", "Italy", "Canada", "United Kingdom", "Japan"]


def test_columns_that_say_nothing_of_the_name_change_no_answer(places):
    cities = ["Paris", "Berlin", "London", "Dublin", "Athens", "Rome"]
    others = {
        "key": [f"K-{number}" for number in range(6)],
        "owner": ["Austin", "Charlotte", "Jordan", "Alice Smith", "Victoria", "Madison"],
        "notes": ["We met the client from Texas over lunch, and she wants to order more next year"] * 6,
        "amount": [1.5, 2, 3, 4, 5, None],
    }
    assert answers(places, cities, **others) == answers(places, cities)


def test_a_region_rules_out_a_namesake_even_in_one_row(places):
    assert entities(places, ["Paris"], state=["Maine"]) == [None]
    assert entities(places, ["Paris", "Paris", "Paris"], state=["Maine", "TX", None]) == [None, PARIS_TEXAS, PARIS]


def test_only_the_named_context_is_read(places):
    others = {"state": ["Texas"], "country": ["France"]}
    chosen = [entities(places, ["Paris"], context, **others)[0] for context in ("STATE", ["country"], [], "name")]
    assert chosen == [PARIS_TEXAS, PARIS, PARIS, PARIS]


def test_case_spacing_and_a_qualifier_in_the_cell_do_not_matter(places):
    cells = ["Paris, TX", "PARIS, TX", "paris tx", " Paris  (Texas) ", "Paris, TX 75460", "Paris, Texas, USA"]
    assert entities(places, cells) == [PARIS_TEXAS] * 6
    assert entities(places, ["Paris Hilton", "Paris, Maine", PARIS]) == [None] * 3
    (answer,) = set(answers(places, ["Nice", "nice", "NICE"]))
    assert answer[0] == NICE


def test_empty_cells_and_empty_tables_are_answered(places):
    assert answers(places, [None, "", " ", "N/A", "-"], state=["Texas"] * 5) == [(None, 1.0)] * 5
    assert answers(places, pa.array([], pa.string())) == []


def test_rows_that_read_alike_are_linked_once(places, monkeypatch):
    linked, link = [], places.pipeline.link_all
    monkeypatch.setattr(type(places.pipeline), "link_all", lambda _, given: linked.extend(given) or link(given))
    found = entities(places, ["Paris"] * 50, state=["TX", ""] * 25, key=[f"row {n}" for n in range(50)])
    assert (found, len(linked)) == ([PARIS_TEXAS, PARIS] * 25, 2)


def test_words_of_the_row_choose_among_short_names_in_ones_own_kb():
    linker = Linker(KnowledgeBase.build(FAULTS / "companies.csv"))
    bought = ["flights to Atlanta", "bathroom taps", "power supplies", "insurance"]
    assert entities(linker, ["Delta", "delta", "DELTA", "Delta Dental"], bought=bought) == ["dal", "dfc", "dlt", None]


def test_the_nil_threshold_applies():
    assert entities(Linker(nil_threshold=1), ["Paris", ""], state=["Maine", ""]) == [PARIS, None]
    assert entities(Linker(nil_threshold=0), ["Paris"]) == [None]


def test_frames_keep_their_index_types_and_columns(places):
    frame = pd.DataFrame({"city": pd.Categorical(["Nice", None]), 7: [1, 2], "Entity": ["a", "b"]}, index=[5, 5])
    linked = places.link_table(frame, column="city")
    pd.testing.assert_frame_equal(linked[list(frame)], frame)
    assert list(linked)[3:] == ["sameas_entity", *ADDED[1:]]
    assert places.link_table(frame.set_index("city"), column="city")["sameas_entity"].iloc[0] == NICE
    assert places.link_table(pl.DataFrame({"city": ["Nice"]}), column="city")["entity"].to_list() == [NICE]


@pytest.mark.parametrize("options", [{"context": "a"}, {"column": "a", "id": "a"}, {"column": "a", "context": "b"}])
def test_arguments_that_do_not_fit_are_refused(places, options):
    with pytest.raises(SameasError, match="column"):
        places.link_table(pa.table({"a": ["Nice"]}), **options)


def test_formulas_are_guarded_unless_verbatim(sameas, tmp_path):
    (path := tmp_path / "t.csv").write_text("city,note\nNice,=cmd()\n")
    outputs = [sameas("link", path, "--column", "city", *more).out for more in ([], ["--verbatim"])]
    assert [rows_of(output)[0]["note"] for output in outputs] == ["'=cmd()", "=cmd()"]


def test_a_workbook_keeps_its_numbers_and_formats(sameas, tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    book = openpyxl.Workbook()
    for row in (["city", "share"], ["Nice", 0.25]):
        book.active.append(row)
    book.active["B2"].number_format = "0%"
    book.save(tmp_path / "in.xlsx")
    assert sameas("link", tmp_path / "in.xlsx", "--column", "city", "-o", tmp_path / "out.xlsx").code == 0
    _, share, entity, *_, confidence = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert (share.value, share.number_format, entity.value) == (0.25, "0%", NICE)
    assert 0.5 < confidence.value < 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--column", "town"], "offices.csv: there is no column 'town'"),
        (["--context", "state"], "--context goes with --column"),
        (["--column", "city", "--text-column", "state"], "--text-column does not work with --column"),
        (["--column", "city", "--cluster-nil"], "--cluster-nil does not work with --column"),
        (["--column", "city", FAULTS / "names.csv"], "takes one table"),
        (["--column", "city", "-o", "out.html"], "cannot write a table as .html"),
    ],
)
def test_bad_usage_is_told_the_cause(sameas, arguments, cause):
    result = sameas("link", FAULTS / "offices.csv", *arguments)
    assert result.code == 2 and cause in result.err
