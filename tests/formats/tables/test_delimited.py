import csv
import gc
import io
import sys

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sameas import SameasError
from sameas.formats.tables.delimited.reading import read_delimited
from sameas.formats.tables.delimited.writing import write_delimited
from sameas.formats.tables.formulas import guarded, unguarded
from sameas.formats.tables.io import ReadOptions

ROWS = [
    ["id", "name", "postcode", "note"],
    ["007", "Null, Zoë", "01234", 'said "hi"; left'],
    ["1e5", " NA ", "", "two\nlines"],
    ["NA", "Bob", "1,5", ""],
]


def saved(rows=ROWS, separator=",", line_end="\n", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\r\n", **dialect).writerows(rows)
    return text.getvalue().replace("\r\n", line_end)


def grid(text, **options):
    table = read_delimited(text if isinstance(text, bytes) else text.encode(), "a.csv", ReadOptions(**options))
    return [table.column_names, *(list(row.values()) for row in table.to_pylist())]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_come_back_as_typed(caplog, separator, line_end, encoding):
    assert grid(saved(ROWS, separator, line_end).encode(encoding)) == ROWS
    assert not caplog.text


@pytest.mark.parametrize(
    "text",
    [
        saved(quoting=csv.QUOTE_ALL),
        saved(separator=";", quoting=csv.QUOTE_ALL).replace('";"', '"; "'),
        saved().rstrip("\n"),
        "\n\n" + saved() + "\n  \n,,,\n\x1a",
        "sep=;\n" + saved(separator=";"),
        f"```csv\n{saved()}```\n",
        saved([[*row, ""] for row in ROWS]),
        saved([["", *row] for row in ROWS]),
        saved([[f"{name} " for name in ROWS[0]], *ROWS[1:]]),
        saved([*ROWS[:2], [""] * 4, [], *ROWS[2:]]),
    ],
)
def test_ways_of_saving_that_change_nothing(text):
    assert grid(text) == ROWS


@pytest.mark.parametrize("separator", ",;")
@pytest.mark.parametrize(
    "above",
    [
        [["Customers"]],
        [["Customers, March"], []],
        [["Customers", "", "", ""], [""] * 4],
        [["Report", "Sales"], ["Printed", "2024-01-31", "page 1"], []],
        [["Person", "", "Other", ""]],
    ],
)
def test_titles_are_left_out_and_reported(caplog, above, separator):
    assert grid(saved(above + ROWS, separator)) == ROWS
    assert f"taken from row {len(above) + 1}" in caplog.text


def test_units_and_totals_are_kept_and_reported(caplog):
    assert len(grid("item,weight\n,(kg)\nflour,2\nsalt,1\nTotal,3\n")) == 5
    assert "looks like units" in caplog.text and "looks like totals" in caplog.text


def test_the_header_row_can_be_named_or_absent(caplog):
    assert grid("a,b\nc,d\ne,f\n", header_row=2) == [["c", "d"], ["e", "f"]]
    assert grid("1,Ann\n2,Bob\n", header_row=0) == [["column_1", "column_2"], ["1", "Ann"], ["2", "Bob"]]
    assert not caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "1,Ann\n2,Bob\n",
        "Ann Lee,ann@example.org\nBo Wu,bo@example.org\n",
        "Acme Company,12 Mill Street,1984-03-17\nBolt Company,3 High Street,1990-01-02\n",
        "Marta Kowalczyk,Leeds\nDevon Okafor,Otley\nMarta Kowalczyk,Leeds\n",
    ],
)
def test_a_first_row_of_data_stays_a_row(caplog, text):
    assert grid(text) == grid(text, header_row=0)
    assert "give --header-row 1" in caplog.text


def test_a_first_row_that_may_be_either_is_reported(caplog):
    assert grid("Marta Kowalczyk,Leeds\nDevon Okafor,Otley\nSam Whitfield,Cardiff\n")[0] == ["Marta Kowalczyk", "Leeds"]
    assert "give --header-row 0" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "Name,Town\nAnn,Leeds\nBob,Otley\n",
        "姓名,城市\nAnn Lee,Leeds\nBo Wu,Otley\n",
        "region,2019,2020\nNorth,5,6\nSouth,7,8\n",
        "0,1\nAnn,5\nBob,7\n",
        "Q1,Q2\n4,5\n3,1\n",
        "firm,1,2\nAcme,5,6\nBolt,7,8\n",
        "foo,bar\nAnn Lee,Leeds\nfoo,bar\nBo Wu,Otley\n",
    ],
)
def test_odd_names_are_still_names(text):
    assert grid(text)[0] == text.partition("\n")[0].split(",")


@pytest.mark.parametrize(
    "text",
    [
        "company,city\nFord Motor Company,Kansas City\nBolt Ltd,Paris\nZed Inc,Rome\nYak AB,Oslo\n",
        "name,email,phone\nAnn Lee,no email,no phone\n" + "Bo Wu,bo@example.org,0113 496 0000\n" * 3,
    ],
)
def test_data_with_words_that_head_columns_stays_data(caplog, text):
    assert grid(text) == [line.split(",") for line in text.splitlines()]
    assert not caplog.text


def test_labels_under_the_names_and_names_over_again_are_no_rows(caplog):
    rows = [["id", "name", "born"], *([f"c{n}", "Ann Lee", f"198{n}-03-17"] for n in range(3))]
    labelled = [rows[0], ["Customer ID", "Full name", "Date of birth"], *rows[1:]]
    assert grid(saved(labelled)) == rows and "row 2 was left out" in caplog.text
    assert grid(saved([["Customer", "", "Dates"], *rows])) == rows
    assert grid(saved(labelled), header_row=1) == labelled
    assert grid(saved(rows) + "\ufeff" + saved(rows)) == rows + rows[1:] and "over again" in caplog.text


@pytest.mark.parametrize(
    "lines",
    [["name", "Ann Lee", "Bob"], ["name", "Lee, Ann", "Ray, Bob"], ["firm", "Acme,Inc", "Bolt", "A; B", "Cog"]],
)
def test_one_column_is_not_split_at_its_punctuation(lines):
    assert grid("\n".join(lines)) == grid(saved([[line] for line in lines])) == [[line] for line in lines]


def test_the_separator_can_be_named():
    assert grid("a:b\n1,5:2\n", separator=":") == [["a", "b"], ["1,5", "2"]]
    assert grid("a,b\n1,2\n", separator="none") == [["a,b"], ["1,2"]]
    with pytest.raises(SameasError, match="cannot be the separator"):
        grid("a,b\n", separator="::")


def test_blank_and_repeated_names_are_told_apart():
    assert grid(",tel,tel,tel_2\n0,1,2,3\n")[0] == ["column_1", "tel", "tel_3", "tel_2"]


def test_ragged_rows_lose_nothing(caplog):
    rows = grid("id,name,city\n" + "1,Ann,Cork\n" * 25_000 + "2,Bob\n3,Lee, Cy,Rome\n")
    assert (len(rows), rows[1]) == (25_003, ["1", "Ann", "Cork", ""])
    assert rows[-2:] == [["2", "Bob", "", ""], ["3", "Lee", " Cy", "Rome"]]
    assert "line 25002: fewer cells" in caplog.text and "line 25003: more cells" in caplog.text


def test_a_stray_quote_swallows_no_row(caplog):
    text = 'id,name\n1,"Bo" Lee\n2,"a \\"b\\", c"\n3,24" screen\n4,"say "hi" now"\n'
    assert [name for _, name in grid(text)[1:]] == ['"Bo" Lee', 'a "b", c', '24" screen', 'say "hi" now']
    assert "lines 2, 3, 5: quotes" in caplog.text
    assert grid('id\tname\n1\t"Bo\n2\t"Al\n')[1:] == [["1", '"Bo'], ["2", '"Al']]
    grid('id,name,city\n1,Ann,"\n2,Bob,"\n')
    assert "spans lines that look like rows" in caplog.text


@pytest.mark.parametrize("rows_before", [0, 1000])
def test_an_unclosed_quote_is_refused_with_its_line(rows_before):
    with pytest.raises(SameasError, match=f"line {rows_before + 2}: a quote opens a cell"):
        grid("id,name\n" + "0,Al\n" * rows_before + '1,"Ann\n2,Bob\n3,"Cy"\n')


def test_huge_cells_and_no_rows():
    rows = [["id", "text"], ["1", "word, " * 600_000], ["2", "b"]]
    assert grid(saved(rows)) == rows
    assert grid("id,name") == [["id", "name"]]


def written(table, separator=",", guard=False):
    stream = io.BytesIO()
    write_delimited(table, stream, separator, guard)
    return stream.getvalue().decode()


@pytest.mark.parametrize(
    "cell",
    ["=1+1", "@SUM(A1)", " =A1", "\tx", "-2+3", "+1+1", "- note", "+cmd|' /C calc'!A0", "-A1", "+1-SUM(1)", "＝1"],
)
def test_what_a_spreadsheet_would_run_is_guarded(cell):
    table = pa.table({"=a": [cell], "n": [-2]})
    assert (written(table), written(table, guard=True)) == (f"=a,n\n{cell},-2\n", f"'=a,n\n'{cell},-2\n")
    assert unguarded(guarded(table["=a"].chunk(0))).to_pylist() == [cell]


def test_phone_numbers_and_signed_numbers_stay_as_typed():
    phones = ["+44 20 7946 0112", "+1 (555) 010-1234 x12", "+49 (0)30 / 1234-56", "+1.555.0100; +1 555 0101"]
    phones += ["+1 212 555 0101 (home)", "+33 1 23 45 67 89 poste 12"]
    numbers = ["-2.5", "+3", "-1.5E-03", "-$1,200.50", "-1 234,56 €", "-12%", "-5 °C", "-33.86, -70.6", "-.5"]
    cells = [*phones, *numbers, "-", "--", "a=b", "'=A1"]
    assert guarded(pa.array(cells)).to_pylist() == cells


@settings(deadline=None, derandomize=True)
@given(st.lists(st.text('a1é,;|\t"\r\n \\'), max_size=6), st.sampled_from(",\t"))
def test_what_is_written_is_read_back(cells, separator):
    rows = [["id", "text"], *([str(number), cell] for number, cell in enumerate(cells))]
    text = written(pa.table({"id": range(len(cells)), "text": pa.array(cells, pa.string())}), separator)
    assert list(csv.reader(io.StringIO(text, newline=""), delimiter=separator)) == rows
    assert grid(text) == rows


@settings(deadline=None, derandomize=True, max_examples=500)
@given(st.text('a1,;\t"\r\n \\').map(str.encode) | st.binary())
def test_any_bytes_give_a_table_or_a_message(data):
    try:
        assert grid(data)[0]
    except SameasError as error:
        assert str(error).startswith("a.csv")


def test_pyarrows_threads_are_given_no_python_object_to_hold(monkeypatch):
    """One that frees it while Python exits aborts the process."""
    data, inputs, read_csv = b"id,name\n1,Ann\n2,Bob\n", [], pa.csv.read_csv
    monkeypatch.setattr("pyarrow.csv.read_csv", lambda source, *rest: inputs.append(source) or read_csv(source, *rest))
    references = sys.getrefcount(data)
    assert len(read_delimited(data, "a.csv", ReadOptions())) == 2
    gc.collect()
    assert inputs and sys.getrefcount(data) == references
