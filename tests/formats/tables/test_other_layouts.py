"""Tables that programs save as one JSON object, as a web page, or as another kind of workbook."""

import datetime
import json

import pandas as pd
import pytest
import xlwt

from sameas import SameasError
from sameas.formats.tables.io import ReadOptions, read_table, write_table

ROWS = [{"code": "007", "name": "Zoë Lee"}, {"code": "008", "name": "Bo & Wu"}, {"code": "009", "name": "Cy"}]
FRAME = pd.DataFrame(ROWS)


def read(path, text, **options):
    path.write_text(text, encoding="utf-8")
    return read_table(path, ReadOptions(**options)).to_pylist()


@pytest.mark.parametrize(
    "text",
    [
        *(FRAME.to_json(orient=orient, index=False) for orient in ("records", "split", "table")),
        *(FRAME.to_json(orient=orient) for orient in ("columns", "index", "split")),
        json.dumps(FRAME.to_dict("list")),
        json.dumps({"columns": list(FRAME), "rows": FRAME.to_numpy().tolist()}),
        json.dumps({"results": [*ROWS, None]}),
        json.dumps({"count": 3, "errors": [], "results": ROWS}, indent=1),
        json.dumps({"meta": {"page": 1}, "response": {"docs": ROWS}}),
    ],
)
def test_the_rows_of_one_json_object(tmp_path, text):
    assert read(tmp_path / "a.json", text) == ROWS


@pytest.mark.parametrize(
    ("whole", "cause"),
    [
        ({"people": ROWS, "firms": ROWS}, "unclear where its rows are: 'people', 'firms'"),
        ({"data": {"users": ROWS}, "links": [{"rel": "next"}]}, "'data.users', 'links'"),
        ({"range": "A1:B3", "values": [["code", "name"], ["1", "Ann"]]}, "'values'"),
        ({"a": ROWS[0], "b": ROWS[1]}, "unclear where its rows are"),
    ],
)
def test_an_ambiguous_json_object_is_refused(tmp_path, whole, cause):
    with pytest.raises(SameasError, match=cause):
        read(tmp_path / "a.json", json.dumps(whole))


@pytest.mark.parametrize("orient", ["columns", "index", "split"])
def test_an_index_that_is_no_count_is_kept(tmp_path, orient):
    rows = read(tmp_path / "a.json", FRAME.set_axis([101, 205, 307]).to_json(orient=orient))
    assert [str(row.pop("id")) for row in rows] == ["101", "205", "307"] and rows == ROWS


def test_one_line_of_json_lines_is_one_row(tmp_path):
    assert len(read(tmp_path / "a.jsonl", json.dumps({"name": "Acme", "staff": ROWS}))) == 1


@pytest.mark.parametrize("name", ["a.xls", "a.html", "a.csv"])
def test_a_table_saved_as_a_web_page(tmp_path, name):
    table = FRAME.to_html(index=False).replace("Zoë Lee", "<b>Zo</b>ë<br>Lee")
    assert read(tmp_path / name, table) == ROWS
    page = f"<!DOCTYPE html><style>td {{}}</style><table><tr><td>Menu<tr><td>{table}</table>"
    assert read(tmp_path / name, page) == ROWS


def test_a_heading_above_and_a_table_inside_a_cell(tmp_path):
    page = "<h2>Report</h2>" + FRAME.to_html(index=False).replace("Zoë Lee", "<table><tr><td>Zoë<tr><td>Lee</table>")
    assert read(tmp_path / "a.xls", page.replace("Cy", "Cy<span style='display:none'>key</span>")) == ROWS


def test_merged_cells_of_a_web_page_move_no_value(tmp_path):
    page = "<table><tr><th>a<th>b<th>c<tr><td rowspan=2>x<td colspan=2>y<tr><td>v<td>w</table>"
    assert read(tmp_path / "a.xls", page) == [{"a": "x", "b": "y", "c": ""}, {"a": "", "b": "v", "c": "w"}]


def test_a_web_page_needs_one_table(tmp_path):
    with pytest.raises(SameasError, match="no table in it"):
        read(tmp_path / "a.csv", "<html><body>Please sign in")
    two = FRAME[:2].to_html(index=False) + FRAME.to_html(index=False)
    with pytest.raises(SameasError, match="2 tables"):
        read(tmp_path / "a.xls", two)
    assert read(tmp_path / "a.xls", two, sheet="2") == ROWS


def test_text_under_the_name_of_a_workbook(tmp_path):
    assert read(tmp_path / "a.xls", FRAME.to_csv(sep="\t", index=False)) == ROWS
    with pytest.raises(SameasError, match="Excel 2003 XML"):
        read(tmp_path / "a.xls", '<?xml version="1.0"?>\n<?mso-application progid="Excel.Sheet"?>\n<Workbook>')


CELLS = [["name", "zip", "born"], ["Zoë", 60653, datetime.date(1984, 3, 7)], ["007", 1.5, datetime.date(2020, 2, 29)]]
TEXTS = {"name": ["Zoë", "007"], "zip": ["60653", "1.5"], "born": ["1984-03-07", "2020-02-29"]}


def test_old_excel(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Staff")
    for row, cells in enumerate(CELLS, 2):
        for column, cell in enumerate(cells, 1):
            sheet.write(row, column, cell, xlwt.easyxf(num_format_str="dd/mm/yyyy" if column == 3 else "General"))
    book.save(tmp_path / "a.xls")
    assert read_table(tmp_path / "a.xls", ReadOptions(header_row=3)).to_pydict() == TEXTS


def test_old_excel_with_dates_before_1900_is_refused(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Staff")
    sheet.write(0, 0, "born")
    sheet.write(1, 0, -18138, xlwt.easyxf(num_format_str="dd/mm/yyyy"))
    book.save(tmp_path / "a.xls")
    with pytest.raises(SameasError, match="dates before 1900"):
        read_table(tmp_path / "a.xls")


def test_open_document(tmp_path):
    pd.DataFrame(CELLS[1:], columns=CELLS[0]).to_excel(tmp_path / "a.ods", index=False)
    assert (table := read_table(tmp_path / "a.ods")).to_pydict() == TEXTS
    with pytest.raises(SameasError, match="cannot write a table as .ods"):
        write_table(table, tmp_path / "a.ods")


def test_a_web_pages_table_is_read_in_the_encoding_that_it_declares(tmp_path):
    page = '<html><meta charset="iso-8859-7"><table><tr><th>name<th>town<tr><td>Ann<td>Άρτα</table>'
    (path := tmp_path / "a.xls").write_bytes(page.encode("iso-8859-7"))
    assert read_table(path).to_pylist() == [{"name": "Ann", "town": "Άρτα"}]
