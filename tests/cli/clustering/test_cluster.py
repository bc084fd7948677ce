import csv
import io
import json

import openpyxl
import pytest

from sameas.cli import terminal
from sameas.cli.clustering import delivering
from sameas.cli.clustering import match as match_command
from sameas.formats.tables.io import read_table, write_table

CUSTOMERS = [1, 2, 1, 3, 4, 5, 4, 6, 2, 7, 6, 8, 1, 9, 3, 10, 11, 11, 12, 2]

BIBTEX = r"""@string{jpm = "Journal of Porous Media"}
@article{haas04, author = {Haas, L{\'e}a and Okonkwo, Remi}, title = {Flow through layered sand under tidal load},
  journal = jpm, year = 2004, volume = 7, pages = {101--118}}
@article{nair98, author = {Nair, Priya}, title = {A survey of moths in upland bogs},
  journal = {Field Entomology}, year = 1998}
@article{Haas2004flow, author = {L. Haas and R. Okonkwo}, title = {Flow Through Layered Sand Under Tidal Load},
  journal = {J. Porous Media}, year = {2004}}
"""


def column(text, name):
    return [row[name] for row in csv.DictReader(io.StringIO(text))]


@pytest.fixture
def customers(examples):
    return examples / "customers.csv"


def test_a_pipe_gets_rows_and_the_summary_goes_aside(sameas, customers):
    ran = sameas("cluster", customers)
    assert list(map(int, column(ran.out, "cluster"))) == CUSTOMERS
    assert "email (email), phone (phone), address (address)" in ran.err
    assert "20 rows, 12 clusters: 14 rows merged into 6" in ran.err
    assert sameas("cluster", customers, "--quiet").err == ""


def test_a_terminal_gets_the_clusters_as_text(sameas, tmp_path, monkeypatch):
    monkeypatch.setattr(delivering, "wants_readable_view", lambda: True)
    (tmp_path / "in.csv").write_text("name\n[red]Ana\x1b[2J\n[red]Ana\x1b[2J\nBo Lindgren\n")
    shown = sameas("cluster", tmp_path / "in.csv").out
    assert shown.count("[red]Ana") == 2
    assert "\x1b" not in shown
    assert "Lindgren" not in shown


@pytest.mark.parametrize("suffix", ["tsv", "xlsx", "parquet", "jsonl", "csv.gz"])
def test_every_format_in_and_out(sameas, customers, tmp_path, suffix):
    write_table(read_table(customers), tmp_path / f"in.{suffix}")
    assert sameas("cluster", tmp_path / f"in.{suffix}", "-o", tmp_path / f"out.{suffix}").code == 0
    written = read_table(tmp_path / f"out.{suffix}")
    assert list(map(int, written["cluster"].to_pylist())) == CUSTOMERS
    assert written["phone"].to_pylist() == read_table(customers)["phone"].to_pylist()


def test_more_results(sameas, customers, tmp_path):
    names = {"--merged": "one.csv", "--doubtful": "doubt.csv", "--save-model": "model.json", "--report": "report.json"}
    ran = sameas("cluster", customers, *(part for flag, name in names.items() for part in (flag, tmp_path / name)))
    report = json.loads((tmp_path / "report.json").read_text())
    assert len(read_table(tmp_path / "one.csv")) == report["clusters"] == 12
    assert "alternative" in read_table(tmp_path / "doubt.csv").column_names
    assert report["sampler"]["proposals"] > report["sampler"]["acceptances"] >= 0
    assert sameas("cluster", customers, "--model", tmp_path / "model.json").out == ran.out


def test_explain(sameas, customers):
    ran = sameas("cluster", customers, "--explain", "c01", "c13")
    assert ran.out.startswith("c01 and c13 were joined")
    assert "name: nearly the same ('Marta Kowalczyk', 'Marta Kowalcyk')" in ran.out


def test_constraint_files_and_a_state(sameas, customers, tmp_path):
    (tmp_path / "same.csv").write_text("left,right\nc10,c12\n")
    sameas("cluster", customers, "--state", tmp_path / "state")
    ran = sameas("cluster", customers, "--state", tmp_path / "state", "--must-link", tmp_path / "same.csv")
    assert "merge: 7 + 8 -> 7" in ran.err


def test_a_bibliography_comes_out_without_its_duplicates(sameas, tmp_path):
    (tmp_path / "refs.bib").write_text(BIBTEX)
    (tmp_path / "more.ris").write_text(
        "TY  - JOUR\nID  - moths\nAU  - Nair, P.\nTI  - A survey of moths in upland bogs\nPY  - 1998\nER  - \n"
    )
    assert sameas("cluster", tmp_path / "refs.bib", tmp_path / "more.ris", "-o", tmp_path / "clean.bib").code == 0
    assert read_table(tmp_path / "clean.bib")["id"].to_pylist() == ["haas04", "nair98"]
    assert r"L{\'e}a" in (tmp_path / "clean.bib").read_text()
    key_map = read_table(tmp_path / "clean.keys.csv")
    assert dict(zip(key_map["old_key"].to_pylist(), key_map["kept_key"].to_pylist(), strict=True)) == {
        "haas04": "haas04",
        "Haas2004flow": "haas04",
        "nair98": "nair98",
        "moths": "nair98",
    }


def test_a_kept_entry_takes_over_the_notes_of_its_duplicates(sameas, tmp_path):
    work = "author={Ann Lee and Bo Ray}, title={Counting sheep at scale}, year={2020}, doi={10.1000/xyz}"
    kept = f"@article{{a1, {work}, journal={{Sleep}}, volume={{3}}"
    (tmp_path / "notes.bib").write_text(f"@article{{a2, {work}, note={{Mine}}, file={{lee.pdf}}}}\n{kept}}}")
    assert sameas("cluster", tmp_path / "notes.bib", "-o", tmp_path / "clean.bib").code == 0
    assert (tmp_path / "clean.bib").read_text() == kept + ", note = {Mine}, file = {lee.pdf}}\n\n"


def test_match(sameas, customers, tmp_path):
    (tmp_path / "visitors.csv").write_text("who,tel\nYusuf Demir,0121 496 0654\nNobody Known,0999 111 2222\n")
    ran = sameas("match", tmp_path / "visitors.csv", customers)
    assert column(ran.out, "match") == ["c14", ""]
    assert "1 of 2 rows" in ran.err


def test_train_then_cluster(sameas, customers, tmp_path):
    (tmp_path / "labels.csv").write_text("id,cluster\nc01,a\nc03,a\nc06,b\nc10,c\nc12,d\n")
    assert (
        sameas("train", "cluster", customers, "--labels", tmp_path / "labels.csv", "-o", tmp_path / "m.json").code == 0
    )
    assert (
        list(map(int, column(sameas("cluster", customers, "--model", tmp_path / "m.json").out, "cluster"))) == CUSTOMERS
    )


@pytest.mark.parametrize(
    ("content", "more", "message"),
    [
        (None, [], "in.csv"),
        ("", [], "empty"),
        ("PAR1\x15\x04\x15\x00\x00\x01", [], "in.csv"),
        ("name\nAna\n", ["--ignore", "town"], "no column 'town'"),
        ("name\nAna\n", ["--explain", "1", "2"], "the id '2'"),
        ("name\nAna\n", ["--add"], "needs a state"),
    ],
)
def test_bad_input_gets_one_message_and_no_output(sameas, tmp_path, content, more, message):
    if content is not None:
        (tmp_path / "in.csv").write_text(content)
    ran = sameas("cluster", tmp_path / "in.csv", "-o", tmp_path / "out.csv", *more)
    assert (ran.code, ran.out) == (2, "")
    assert message in ran.err
    assert [path.name for path in tmp_path.iterdir() if path.name != "in.csv"] == []


def test_output_never_overwrites_input(sameas, tmp_path):
    (tmp_path / "in.csv").write_text("name\nAna\n")
    assert sameas("cluster", tmp_path / "in.csv", "--merged", tmp_path / "in.csv").code == 2
    assert (tmp_path / "in.csv").read_text() == "name\nAna\n"


def test_nested_json_gives_the_clusters_of_a_flat_table(sameas, customers, tmp_path):
    nested = [
        {"id": row.pop("id"), "home": {name: row.pop(name) for name in ("address", "town")}, "person": row}
        for row in read_table(customers).to_pylist()
    ]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, nested)))
    ran = sameas("cluster", tmp_path / "in.jsonl")
    assert "person.email (email)" in ran.err
    assert list(map(int, column(ran.out, "cluster"))) == CUSTOMERS


def test_stacked_json_keeps_its_numbers(sameas, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"name": "Ana", "n": 1}\n{"name": "Bo"}\n')
    (tmp_path / "b.jsonl").write_text('{"name": "Carl", "n": 2}\n')
    sameas("cluster", tmp_path / "a.jsonl", tmp_path / "b.jsonl", "-o", tmp_path / "out.jsonl")
    assert [json.loads(line).get("n") for line in (tmp_path / "out.jsonl").read_text().splitlines()] == [1, None, 2]


def test_a_bibliography_cannot_be_written_from_added_rows_alone(sameas, examples, tmp_path):
    ran = sameas(
        "cluster", examples / "references.bib", "--state", tmp_path / "s", "--add", "-o", tmp_path / "clean.bib"
    )
    assert ran.code == 2
    assert not (tmp_path / "clean.bib").exists()


@pytest.mark.parametrize("width", [40, 80, 200])
def test_the_view_fits_the_terminal_and_shows_names_whole(sameas, customers, monkeypatch, width):
    monkeypatch.setattr(delivering, "wants_readable_view", lambda: True)
    monkeypatch.setattr(terminal.stdout, "_width", width)
    shown = sameas("cluster", customers).out
    assert max(map(len, shown.splitlines())) <= width
    assert "KOWALCZYK, Marta" in shown
    assert ("14 Alder Road" in shown and "marta.k@example.com" in shown) or width < 200
    assert ("no room here" in " ".join(shown.split())) == ("'address'" in shown) == (width < 200)


def test_a_terminal_gets_each_row_above_its_match(sameas, tmp_path, customers, monkeypatch):
    monkeypatch.setattr(match_command, "wants_readable_view", lambda: True)
    (tmp_path / "in.csv").write_text("name,town\nMarta Kowalczyk,Leeds\nZed Quill,Oban\n")
    lines = sameas("match", tmp_path / "in.csv", customers).out.splitlines()
    below = {" ".join(line.split()[2:4]): following for line, following in zip(lines, lines[1:], strict=False)}
    assert below["Zed Quill"].strip() == "no match"
    assert lines[lines.index(below["Zed Quill"]) - 1].split()[1] == "2"
    assert [line.split()[1] for line in lines if line.split()[0] == "="] in (["c01"], ["c03"])


@pytest.fixture
def workbook(tmp_path):
    def write(name, **sheets):
        book = openpyxl.Workbook(write_only=True)
        for title, people in sheets.items():
            sheet = book.create_sheet(title)
            for line in ["name,town", *people]:
                sheet.append(line.split(","))
        book.save(tmp_path / name)
        return tmp_path / name

    return write


def test_each_workbook_has_its_own_sheet(sameas, workbook, tmp_path):
    old = workbook("old.xlsx", Donors=["Ana Reyes,Leeds"], Staff=["Bo Lindgren,Hull"])
    new = workbook("new.xlsx", Staff=["Carl Mbeki,York"], March=["Dina Farouk,Bath"])
    (tmp_path / "more.csv").write_text("name,town\nEli Stone,Ely\n")
    files = [old, tmp_path / "more.csv", new]
    each = sameas("cluster", *files, "--sheet", "Donors", "--sheet", "March")
    assert column(each.out, "town") == ["Leeds", "Ely", "Bath"]
    assert column(sameas("cluster", *files, "--sheet", "Staff").out, "town") == ["Hull", "Ely", "York"]
    for wrong in (["--sheet", "Donors"], ["--sheet", "Staff"] * 3):
        refused = sameas("cluster", *files, *wrong)
        assert (refused.code, "once for each" in refused.err) == (2, True)


def test_two_sheets_of_one_workbook(sameas, workbook):
    book = workbook("book.xlsx", Donors=["Bo Lindgren,Hull", "Ana Reyes,Leeds"], Guests=["ANA REYES,Leeds"])
    sheets = ["--sheet", "Guests", "--sheet", "Donors"]
    assert column(sameas("match", book, book, *sheets).out, "match") == ["2"]
    assert column(sameas("cluster", book, book, *sheets).out, "file") == ["book.xlsx#Guests", *["book.xlsx#Donors"] * 2]
    assert "give --sheet twice" in sameas("match", book, book).err


def test_amounts_stay_numbers_in_merged_and_stacked_workbooks(sameas, tmp_path):
    for name, donor in (("a.xlsx", "Ana Reyes"), ("b.xlsx", "Bo Lindgren")):
        book = openpyxl.Workbook()
        book.active.append(["name", "gift"])
        book.active.append([donor, 1250.5])
        book.active["B2"].number_format = "£#,##0.00"
        book.save(tmp_path / name)
    rows, kept = tmp_path / "rows.xlsx", tmp_path / "kept.xlsx"
    sameas("cluster", tmp_path / "a.xlsx", tmp_path / "b.xlsx", "-o", rows, "--merged", kept)
    for output in (rows, kept):
        cell = openpyxl.load_workbook(output).active["B2"]
        assert (cell.value, cell.number_format) == (1250.5, "£#,##0.00")
    (tmp_path / "c.csv").write_text("name\nAna Reyes\nZed Quill\n")
    sameas("match", tmp_path / "c.csv", tmp_path / "rows.xlsx", "-o", tmp_path / "matched.xlsx")
    columns = openpyxl.load_workbook(tmp_path / "matched.xlsx").active.columns
    _, matched, unmatched = next(cells for cells in columns if cells[0].value == "match_gift")
    assert (matched.value, matched.number_format, unmatched.value) == (1250.5, "£#,##0.00", None)
