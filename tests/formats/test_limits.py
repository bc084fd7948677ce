"""Input beyond each limit is refused by the command, in little memory and time."""

import bz2
import gzip
import io
import json
import lzma
import re
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sameas.errors import SameasError
from sameas.formats import limits
from sameas.formats.corpora.reading import read_documents
from sameas.formats.documents.io import checked
from sameas.formats.limits import MB
from sameas.formats.tables.io import read_table

RDF = '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="http://example.org/">'
LAUGHS = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


def workbook(rows="", prolog="", text="a", styles=""):
    book, packed, changed = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    book.active.append(["name", "city"])
    book.save(packed)
    strings = f'<sst xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><si><t>{text}</t></si></sst>'
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    with zipfile.ZipFile(packed) as old, zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED) as new:
        new.writestr("xl/sharedStrings.xml", strings)
        for part in old.namelist():
            xml = old.read(part).decode()
            if "worksheets/" in part:
                xml = prolog + re.sub(r"<c .*</c>", '<c t="str"><v>name</v></c>', xml)
                xml = xml.replace("</sheetData>", f"{rows}</sheetData>")
            xml = xml.replace("</styleSheet>", f"{styles}</styleSheet>")
            xml = xml.replace(
                "<Override", f'<Override PartName="/xl/sharedStrings.xml" ContentType="{kind}"/><Override', 1
            )
            new.writestr(part, xml)
    return changed.getvalue()


def swollen_workbook():
    packed = io.BytesIO(workbook())
    with zipfile.ZipFile(packed, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/more.xml", " ")
        archive.getinfo("xl/more.xml").file_size = 3000 * MB
    return packed.getvalue()


def parquet(**columns):
    pq.write_table(pa.table(columns), packed := io.BytesIO(), store_schema=False)
    return packed.getvalue()


def repeated_value():
    return parquet(name=pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int32), ["a" * 100_000]))


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


ROWS = b"Ann,Cork\n" * 100_000
PARENT = "@book{p, author={" + "Ann Lee and " * 8000 + "Bo Wu}}\n"
TABLES = {
    "gzip.csv": (lambda: gzip.compress(ROWS) * 5000, "unpacks to over 256 MB"),
    "xz.csv": (lambda: lzma.compress(ROWS) * 5000, "unpacks to over 256 MB"),
    "zstd.csv": (lambda: zstd(ROWS) * 5000, "unpacks to over 256 MB"),
    "line.csv": (lambda: "name\nAnn\n" + "," * 17 * MB, "line 3: the line is longer than 16 MB"),
    "cell.csv": (lambda: 'name,note\nAnn,"' + ("word " * 200 + "\n") * 17_000 + '"\n', "'note' is longer than 16 MB"),
    "cell.jsonl": (lambda: json.dumps({"note": "a" * 17 * MB}), "record 1: its 'note' is longer than 16 MB"),
    "wide.csv": (lambda: "a," * 200_000, "200,001 columns"),
    "late.csv": (lambda: "a,b\n" * 500 + "a," * 200_000, "200,001 columns"),
    "wide.jsonl": (lambda: json.dumps(dict.fromkeys(range(20_000), 1)), "20,000 columns"),
    "ragged.csv": (lambda: "a,b\n" * 100_000 + "a," * 16_000, "nearly all of them empty"),
    "keys.jsonl": (lambda: "".join(f'{{"{n % 16_000}": 1}}\n' for n in range(50_000)), "nearly all of them empty"),
    "deep.jsonl": (lambda: '{"a": 1}\n{"a": ' + "[" * 500 + "]" * 500 + "}", "line 2: a value is nested too deeply"),
    "deeper.jsonl": (lambda: '{"a": ' + "[" * MB, "line 1: a value is nested too deeply"),
    "swollen.xlsx": (swollen_workbook, "unpacks to over 256 MB"),
    "shared.xlsx": (
        lambda: workbook('<row><c t="s"><v>0</v></c></row>' * 5000, text="a" * MB),
        "out of all proportion",
    ),
    "corner.xlsx": (lambda: workbook('<row><c r="XFD1000000"><v>1</v></c></row>'), "far outside the table"),
    "long.xlsx": (lambda: workbook("<row><c t='str'><v>" + "a" * 17 * MB + "</v></c></row>"), "longer than 16 MB"),
    "edge.xlsx": (lambda: workbook("".join(f'<row><c r="XFD{n}"><v>1</v></c></row>' for n in range(2, 700))), "empty"),
    "deep-styles.xlsx": (lambda: workbook(styles="<a>" * MB), "styles.xml, line 1: <a> is nested too deeply"),
    "styles.xlsx": (lambda: workbook(styles="<a/>" * 20 * MB), "styles.xml: there are over 2,000,000 elements"),
    "laughs.xlsx": (lambda: workbook(prolog=f"<!DOCTYPE worksheet [{LAUGHS}]>"), "sheet1.xml has a DOCTYPE"),
    "repeated.parquet": (repeated_value, "unpacks to over 256 MB"),
}
BIBLIOGRAPHIES = {
    "braces.bib": (lambda: "@misc{a, title=" + "{" * 500 + "}" * 501, "nested more than 100 deep"),
    "doubling.bib": (lambda: '@string{a="ha"}' + "@string{a=a#a}" * 60, "expand to over 100,000 characters"),
    "macro.bib": (lambda: '@string{a="' + "a" * 90_000 + '"}' + "@misc{k, title=a}" * 30_000, "over 32 MB"),
    "crossref.bib": (lambda: "@misc{k, crossref={p}}\n" * 30_000 + PARENT, "cross-references expand to over 32 MB"),
    "laughs.xml": (lambda: f"<!DOCTYPE dblp [{LAUGHS}]><dblp>&e12;</dblp>", "XML entity 'e3'"),
    "uses.xml": (lambda: f'<!DOCTYPE dblp [<!ENTITY a "{"a" * 500}">]><dblp>{"&a;" * MB}</dblp>', "over 32 MB"),
    "deep.xml": (lambda: "<xml><records><record>" + "<a>" * MB, "<a> is nested too deeply"),
    "record.xml": (lambda: "<dblp>\n<article><title>" + "word " * 4 * MB, "line 2: a record is longer than 16 MB"),
}
DOCUMENTS = {
    "packed.jsonl": (lambda: bz2.compress(b"a" * MB) * 5000, "256 MB"),
    "nested.jsonl": (lambda: '{"text": "a", "b": ' + "[" * 500 + "]" * 500 + "}", "nested too deeply"),
    "queries.xml": (lambda: f"<!DOCTYPE k [{LAUGHS}]><kbpentlink>&e12;</kbpentlink>", "XML entity 'e3'"),
}
SOURCES = {
    "tac.xml": (lambda: f"<!DOCTYPE k [{LAUGHS}]><knowledge_base>&e12;</knowledge_base>", "XML entity 'e3'"),
    "wiki.xml": (lambda: f"<!DOCTYPE mediawiki [{LAUGHS}]><mediawiki>&e12;</mediawiki>", "has no DOCTYPE"),
    "laughs.rdf": (lambda: f"<!DOCTYPE rdf:RDF [{LAUGHS}]>{RDF}&e12;</rdf:RDF>", "XML entity 'e3'"),
    "late.rdf": (lambda: f"{RDF}<!DOCTYPE a [{LAUGHS}]><e:a e:b='&e12;'/></rdf:RDF>", "the XML is damaged"),
    "deep.rdf": (lambda: RDF + "<e:a><e:b>" * 100_000, "nested too deeply"),
    "deep.jsonld": (lambda: '{"@id": "urn:a", ' + '"urn:b": {' * 100_000 + "}" * 100_001, "nested too deeply"),
    "deep.ttl": (
        lambda: "<urn:a> <urn:b> " + "<<( <urn:a> <urn:b> " * 50_000 + "1" + ")>>" * 50_000 + ".",
        "too deeply",
    ),
    "repeated.parquet": (repeated_value, "unpacks to over 256 MB"),
}
COMMANDS = {
    "cluster": TABLES | BIBLIOGRAPHIES,
    "cluster --as authors": BIBLIOGRAPHIES,
    "convert": DOCUMENTS,
    "kb build --threads 1": SOURCES,
}


@pytest.mark.parametrize(("command", "name"), [(command, name) for command in COMMANDS for name in COMMANDS[command]])
def test_input_beyond_a_limit_is_refused_under_a_cap(capped, tmp_path, command, name):
    make, message = COMMANDS[command][name]
    content = make()
    (path := tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    code, said = capped(*command.split(), path, "-o", tmp_path / "out")
    assert code == 2 and name in said and message in " ".join(said.split())
    assert not (tmp_path / "out").is_file()


def test_input_at_the_limits_is_read(tmp_path):
    def read(name, text):
        (tmp_path / name).write_text(text)
        return read_table(tmp_path / name)

    depth = limits.DEEPEST - 1
    assert len(read("a.jsonl", '{"a": ' + "[" * depth + "]" * depth + "}")) == 1
    assert read("a.bib", "@misc{a, title={" + "{" * depth + "x" + "}" * depth + "}}")["title"].to_pylist() == ["x"]
    assert len(read("a.csv", "name\n" + "a" * limits.LARGEST_RECORD + "\n")["name"][0].as_py()) == limits.LARGEST_RECORD
    assert read("b.csv", ",".join("a" * limits.MOST_COLUMNS)).column_names[-1] == "a_16384"
    with pytest.raises(SameasError, match="nested too deeply"):
        read("a.jsonl", '{"a": [' + "[" * depth + "]" * depth + "]}")


def test_a_large_file_that_packs_as_text_does_is_read(tmp_path, monkeypatch, examples):
    monkeypatch.setattr(limits, "UNPACKING", limits.Ratio(0, limits.UNPACKING.times))
    (tmp_path / "a.csv.xz").write_bytes(lzma.compress((examples / "customers.csv").read_bytes()))
    assert read_table(tmp_path / "a.csv.xz") == read_table(examples / "customers.csv")


def test_long_documents_and_lines_are_refused(tmp_path, monkeypatch):
    with pytest.raises(SameasError, match="64,000,001 characters"):
        checked({"text": "a" * (limits.LONGEST_DOCUMENT + 1)}, "The input")
    monkeypatch.setattr(limits, "LONGEST_LINE", MB)
    (tmp_path / "a.jsonl").write_text('{"text": "a"}\n' + json.dumps({"text": "a" * MB}))
    with pytest.raises(SameasError, match="line 2: the line is longer than 1 MB"):
        list(read_documents(tmp_path / "a.jsonl"))
