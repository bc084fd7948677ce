import datetime

import openpyxl
import pyarrow as pa

from sameas.formats.tables.io import read_table, write_table

COLUMNS = {
    "text": [" a <b> & c ", None, "two\nlines", "]]>", "=1+1"],
    "count": [1, None, -3, 10**14, 0],
    "share": [0.1, 1e-300, None, 2.0, 1e300],
    "flag": [True, False, None, True, False],
    "day": [datetime.date(2020, 2, 29), None, None, None, datetime.date(1901, 1, 1)],
    "moment": [datetime.datetime(2020, 2, 29, 23, 59, 58), None, None, None, None],
}


def cells_of(path):
    return [[(cell.value, cell.number_format) for cell in row] for row in openpyxl.load_workbook(path).active]


def test_cells_are_those_that_openpyxl_writes(tmp_path):
    write_table(pa.table(COLUMNS), tmp_path / "ours.xlsx")
    theirs = openpyxl.Workbook()
    for row in (COLUMNS, *zip(*COLUMNS.values(), strict=True)):
        theirs.active.append(list(row))
    theirs.save(tmp_path / "theirs.xlsx")
    assert cells_of(tmp_path / "ours.xlsx") == cells_of(tmp_path / "theirs.xlsx")


def test_the_sheet_states_its_size_and_can_be_filtered(tmp_path):
    write_table(pa.table(COLUMNS), path := tmp_path / "ours.xlsx")
    assert openpyxl.load_workbook(path).active.auto_filter.ref == "A1:F6"
    assert (lazy := openpyxl.load_workbook(path, read_only=True)).active.calculate_dimension() == "A1:F6"
    lazy.close()


def test_text_that_looks_like_markup_stays_text(tmp_path):
    texts = ["<r><t>a</t></r>", "<r>&</r>", "_x0041_", "a\x01b\rc", "https://example.org", "{=A1}"]
    write_table(pa.table({"text": texts}), path := tmp_path / "ours.xlsx")
    assert read_table(path)["text"].to_pylist() == texts
