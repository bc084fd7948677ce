import datetime
import zipfile

import openpyxl
import pyarrow as pa
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from sameas import SameasError
from sameas.formats.tables.io import ReadOptions, read_table, write_table
from sameas.formats.tables.workbooks.number_formats import shown

DAY = datetime.datetime(1984, 3, 7)
PEOPLE = [["id", "name"], [1, "Ann"], [2, "Bob"]]


def workbook(path, formats=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell, number_format in zip(sheet[2], formats, strict=False):
            cell.number_format = number_format
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (60653.0, "General", "60653"),
        (0.1 + 0.2, "General", "0.3"),
        (4006381333931, "General", "4006381333931"),
        (1234, "00000", "01234"),
        (12345678, "00000\\-0000", "01234-5678"),
        (5551234, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "555-1234"),
        (3125551234, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "(312) 555-1234"),
        (1234.5, '"$"#,##0.00', "$1,234.50"),
        (-1234.5, "#,##0.00_);[Red](#,##0.00)", "(1,234.50)"),
        (-3, "0.00\\ [$€-407]", "-3.00 €"),
        (1234567, '#,##0,"K"', "1234567"),
        (0.125, "0.0%", "12.5%"),
        (51.91667, "0.00", "51.91667"),
        (DAY, "dd/mm/yyyy", "07/03/1984"),
        (DAY, "[$-409]mmmm\\ d\\,\\ yyyy;@", "March 7, 1984"),
        (DAY, "mm-dd-yy", "1984-03-07"),
        (DAY.replace(hour=9), "dd/mm/yyyy", "1984-03-07 09:00:00"),
        (datetime.time(9, 5), "h:mm", "09:05"),
        (datetime.timedelta(hours=30), "[h]:mm:ss", "30:00:00"),
    ],
)
def test_cells_read_as_shown_with_nothing_hidden(value, number_format, text):
    assert shown(value, number_format) == text


def test_a_table_anywhere_on_the_sheet(tmp_path):
    rows = [[], [None, "Staff list"], [], *([None, *row] for row in PEOPLE)]
    table = read_table(workbook(tmp_path / "a.xlsx", staff=rows))
    assert table.to_pydict() == {"id": ["1", "2"], "name": ["Ann", "Bob"]}


def test_the_only_sheet_with_a_table_is_chosen(tmp_path, caplog):
    assert len(read_table(workbook(tmp_path / "a.xlsx", cover=[["Read me"]], empty=[], staff=PEOPLE))) == 2
    assert "read the sheet 'staff', not 'cover'" in caplog.text


def test_several_tables_need_a_choice(tmp_path):
    path = workbook(tmp_path / "a.xlsx", old=PEOPLE, new=[*PEOPLE, [3, "Cy"]])
    with pytest.raises(SameasError, match="'old', 'new'. Choose one with --sheet"):
        read_table(path)
    assert [len(read_table(path, ReadOptions(sheet=sheet))) for sheet in ("NEW", "1")] == [3, 2]
    with pytest.raises(SameasError, match="no sheet 'other'"):
        read_table(path, ReadOptions(sheet="other"))


def test_formulas_without_results_are_reported(tmp_path, caplog):
    read_table(workbook(tmp_path / "a.xlsx", staff=[*PEOPLE, [3, "=B2"]]))
    assert "without their results" in caplog.text


def test_numbers_and_dates_return_to_a_workbook_as_they_were(tmp_path):
    values, formats = [1234, DAY, 1234.5, 0.125, "007"], ["00000", "dd/mm/yyyy", '"$"#,##0.00', "0.0%", "General"]
    table = read_table(workbook(tmp_path / "a.xlsx", formats, data=[list("abcde"), values]))
    assert list(table.to_pylist()[0].values()) == ["01234", "07/03/1984", "$1,234.50", "12.5%", "007"]
    write_table(table, tmp_path / "b.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "b.xlsx").active[2]
    assert ([cell.value for cell in cells], [cell.number_format for cell in cells]) == (values, formats)


def test_text_never_becomes_a_formula_and_long_numbers_keep_their_digits(tmp_path):
    write_table(pa.table({"=A1": ["=1+1"], "error": ["#N/A"], "long": [2**60], "n": [3]}), tmp_path / "a.xlsx")
    header, cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active.rows
    assert header[0].data_type == "s"
    assert [(cell.value, cell.data_type) for cell in cells] == [
        ("=1+1", "s"),
        ("#N/A", "s"),
        (str(2**60), "s"),
        (3, "n"),
    ]


@pytest.mark.parametrize("column", [pa.array(["x" * 40_000]), pa.nulls(1_048_576)], ids=["long cell", "many rows"])
def test_what_a_sheet_cannot_hold_is_refused(tmp_path, column):
    with pytest.raises(SameasError, match="Write CSV or Parquet"):
        write_table(pa.table({"a": column}), tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())


def test_a_few_odd_cells_leave_a_column_its_format(tmp_path):
    rows = [["sum", "code"], [1.5, "007"], [2.5, "8"], ["unknown", 9]]
    write_table(read_table(workbook(tmp_path / "a.xlsx", data=rows)), tmp_path / "b.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "b.xlsx").active.values)[1:] == [
        (1.5, "007"),
        (2.5, "8"),
        ("unknown", "9"),
    ]


@pytest.mark.parametrize(("epoch", "iso_dates"), [(WINDOWS_EPOCH, False), (MAC_EPOCH, False), (WINDOWS_EPOCH, True)])
def test_cells_are_those_that_openpyxl_reads(tmp_path, epoch, iso_dates):
    rich = CellRichText("Ann ", TextBlock(InlineFont(b=True), "Lee"))
    values = [rich, None, True, -7, 1e-9, "#N/A", DAY, DAY.date(), datetime.time(9, 5), datetime.timedelta(2), " a\nb"]
    book = openpyxl.Workbook(iso_dates=iso_dates)
    book.epoch = epoch
    book.create_chartsheet().add_chart(BarChart())
    for shift in range(300):
        book.active.append(values[shift % 11 :] + values[: shift % 11])
    book.active.merge_cells("A400:B400")
    book.save(path := tmp_path / "a.xlsx")
    expected = [[shown(c.value, c.number_format) for c in row] for row in openpyxl.load_workbook(path).active["1:300"]]
    assert [list(row.values()) for row in read_table(path, ReadOptions(header_row=0)).to_pylist()] == expected


def rewritten(path, *changes):
    with zipfile.ZipFile(path) as old:
        parts = {part: old.read(part).decode() for part in old.namelist()}
    with zipfile.ZipFile(path, "w") as new:
        for part, xml in parts.items():
            for before, after in changes:
                xml = xml.replace(before, after)
            new.writestr(part, xml)
    return path


STRICT = [
    ("http://schemas.openxmlformats.org/spreadsheetml/2006/main", "http://purl.oclc.org/ooxml/spreadsheetml/main"),
    (
        "http://schemas.openxmlformats.org/officeDocument/2006/relationships",
        "http://purl.oclc.org/ooxml/officeDocument/relationships",
    ),
]


@pytest.mark.parametrize(
    ("changes", "row"),
    [
        (STRICT, ["Ann", "01234", "1984-03-07"]),
        ([('numFmtId="14"', 'numFmtId="31"')], ["Ann", "01234", "1984-03-07"]),
        ([("Ann", "A_x0020_B_x000d_C_xD83D__xDE00_")], ["A B\rC😀", "01234", "1984-03-07"]),
        ([("<v>1234</v>", "<v>4111111111111111</v>")], ["Ann", "4111111111111111", "1984-03-07"]),
    ],
    ids=["strict", "a Chinese date", "escapes", "sixteen digits"],
)
def test_cells_read_as_excel_shows_them(tmp_path, changes, row):
    path = workbook(tmp_path / "a.xlsx", ["@", "00000", "mm-dd-yy"], data=[["name", "zip", "born"], ["Ann", 1234, DAY]])
    assert list(read_table(rewritten(path, *changes)).to_pylist()[0].values()) == row


def test_hidden_rows_and_columns_are_reported(tmp_path, caplog):
    book = openpyxl.load_workbook(path := workbook(tmp_path / "a.xlsx", staff=PEOPLE))
    read_table(path)
    assert not caplog.text
    book.active.row_dimensions[3].hidden = book.active.column_dimensions["B"].hidden = True
    book.save(path)
    assert len(read_table(path)) == 2
    assert "1 hidden row too (3)" in caplog.text and "1 hidden column too ('name')" in caplog.text


@pytest.mark.parametrize("epoch", [WINDOWS_EPOCH, MAC_EPOCH])
def test_dates_before_1900(tmp_path, epoch):
    book = openpyxl.Workbook()
    book.epoch = epoch
    for row in (["born"], [datetime.date(1850, 5, 3)], [datetime.datetime(1888, 11, 20, 9, 30)], [DAY.date()]):
        book.active.append(row)
    book.save(path := tmp_path / "a.xlsx")
    assert read_table(path)["born"].to_pylist() == ["1850-05-03", "1888-11-20 09:30:00", "1984-03-07"]


def test_a_formula_gives_its_saved_result(tmp_path, caplog):
    path = rewritten(workbook(tmp_path / "a.xlsx", data=[["n"], [77]]), ("<v>77</v>", "<f>1+1</f><v>2</v>"))
    assert read_table(path)["n"].to_pylist() == ["2"] and not caplog.text
