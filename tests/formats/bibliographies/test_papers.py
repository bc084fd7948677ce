import bz2
import html
import re

import bibtexparser
import pytest

from sameas import SameasError
from sameas.formats import limits
from sameas.formats.bibliographies import papers
from sameas.formats.bibliographies.latex import plain_text
from sameas.formats.bibliographies.papers import read_papers
from sameas.formats.tables.io import read_table

BIBTEX = r"""@string{jo = "Journal of "}
% @article{gone, title={Left out}}
@Article{a, AUTHOR = "M\"uller, Zo{\"e} AND {Salt and Sons} and others", title = {Caf\'{e}s
   and {R\&D}}, journal = jo # {Tests}, date = {1999-03-01}, title = {Repeated}}
@inproceedings{b, author = {Wei Wang 0001 and
    Ana Núñez}, title = {Plain}, subtitle = {Two}, crossref = {Proc}, affiliations = {Cork; Oslo},
    orcid-numbers = {Ana Núñez/0000-0002-1825-0097}}
@misc{title = {Nobody's}}
@proceedings{proc, title = {The Meeting}, year = 2001}
"""
DBLP = """<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE dblp SYSTEM "dblp.dtd">
<dblp><article key="j/A"><author orcid="0000-0002-1825-0097">J&uuml;rgen Wang 0002</author><author>Zoë Li</author>
<title>H<sub>2</sub>O &amp; <i>more</i>.</title><year>2014</year><journal>Acta</journal></article>
<www key="homepages/1"><author>J&uuml;rgen Wang 0002</author><title>Home Page</title></www>
<phdthesis key="phd/L"><author>Zoë Li</author><title>T</title><school>Cork</school></phdthesis></dblp>"""


def rows(*paths):
    return [row for _, batch in read_papers(paths) for row in batch.to_pylist()]


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(papers, "_BYTES_AT_ONCE", 101)
    monkeypatch.setattr(papers, "_ENTRIES_AT_ONCE", 2)
    monkeypatch.setattr(limits, "LONGEST_ENTRY", 250)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_bibtex_gives_plain_text_however_it_was_saved(tmp_path, small_pieces, encoding, line_end):
    path = tmp_path / "refs.bib.bz2"
    path.write_bytes(bz2.compress((BIBTEX * 3).replace("\n", line_end).encode(encoding)))
    found = [list(row.values()) for row in rows(path)]
    assert found[:4] == [
        ["a", "Cafés and R&D", "Journal of Tests", "1999", ["Müller, Zoë", "Salt and Sons"], ["", ""], ["", ""]],
        ["b", "Plain: Two", "The Meeting", "2001", ["Wei Wang", "Ana Núñez"], ["Cork", "Oslo"]]
        + [["", "0000-0002-1825-0097"]],
        ["refs-3", "Nobody's", "", "", [], [], []],
        ["proc", "The Meeting", "", "2001", [], [], []],
    ]
    assert [row[1:] for row in found] == [row[1:] for row in found[:4]] * 3 and found[10][0] == "refs-11"


def test_dblp_needs_no_dtd_and_hides_who_is_who(tmp_path, small_pieces):
    (tmp_path / "dblp.xml").write_bytes(DBLP.encode("latin-1"))
    assert [list(row.values()) for row in rows(tmp_path / "dblp.xml")] == [
        ["j/A", "H2O & more.", "Acta", "2014", ["Jürgen Wang", "Zoë Li"], ["", ""], ["0000-0002-1825-0097", ""]],
        ["phd/L", "T", "", "", ["Zoë Li"], ["Cork"], [""]],
    ]
    assert read_table(tmp_path / "dblp.xml")["author"].to_pylist() == ["Jürgen Wang; Zoë Li", "Zoë Li"]


def test_affiliations_go_to_their_authors(tmp_path):
    (tmp_path / "a.nbib").write_text(
        "PMID- 1\nFAU - A, B\nAU  - A B\nFAU - C, D\nAUID- ORCID: 0000000218250097\nAD  - Old\n      Cork\nAD  - Oslo\n"
    )
    (tmp_path / "a.ris").write_text("TY  - JOUR\nAU  - A\nAU  - B\nAU  - C\nAD  - Cork\nAD  - Oslo\nER  - \n")
    pubmed, ris = rows(tmp_path / "a.nbib", tmp_path / "a.ris")
    assert (pubmed["affiliations"], pubmed["orcids"]) == (["", "Old Cork; Oslo"], ["", "0000-0002-1825-0097"])
    assert ris["affiliations"] == ["Cork", "", ""]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.bib", "@misc{a, title={A}}\n" * 90 + "@misc{b,\n title={cut", "a.bib, line 92: the braces.*line 91"),
        ("a.bib", "", "no BibTeX entries"),
        ("a.csv", "name\nAnn", "not a bibliography"),
        ("a.xml", DBLP[:-20], "cut short"),
        ("a.xml", DBLP.replace("&uuml;", "&nothing;"), "undefined entity"),
        ("a.xml", DBLP.replace('SYSTEM "dblp.dtd"', '[<!ENTITY a SYSTEM "b">]'), "is external"),
    ],
    ids=lambda value: value[:16],
)
def test_a_bad_file_among_good_ones_is_named(tmp_path, small_pieces, examples, name, text, message):
    (tmp_path / name).write_text(text, encoding="latin-1")
    (tmp_path / "good.bib").write_text("@misc{a, title={A}}\n" * 2000)
    with pytest.raises(SameasError, match=message):
        rows(tmp_path / name, tmp_path / "good.bib")


def test_real_files_stream_as_they_read_whole(shared_data, monkeypatch):
    monkeypatch.setattr(papers, "_BYTES_AT_ONCE", 70_000)
    monkeypatch.setattr(limits, "LONGEST_ENTRY", 70_000)
    folder = shared_data / "formats" / "bibliographies"
    paths = [path for suffix in ("ris", "bib", "bb", "xml") for path in folder.glob(f"*/*.{suffix}")]
    streamed = [[] for _ in paths]
    for number, batch in read_papers(paths, threads=3):
        streamed[number] += batch.to_pylist()
    for path, found in zip(paths, streamed, strict=True):
        table = read_table(path)
        for column in ("title", "venue", "year"):
            assert [row[column] for row in found] == table[column].to_pylist(), path
        assert ["; ".join(row["authors"]) for row in found] == table["author"].to_pylist(), path
        assert all(len(row["authors"]) == len(row["affiliations"]) == len(row["orcids"]) for row in found)


def test_named_characters_are_those_of_the_dtd(shared_data, tmp_path):
    dtd = (shared_data / "formats" / "bibliographies" / "dblp_xml_2026" / "dblp.dtd").read_text(encoding="latin-1")
    entities = dict(re.findall(r'<!ENTITY\s+(\w+)\s+"(&#\d+;)"', dtd))
    title = "".join(f"&{name};" for name in entities)
    (tmp_path / "dblp.xml").write_text(f"<dblp><article><title>{title}</title></article></dblp>")
    assert len(entities) > 60 and rows(tmp_path / "dblp.xml")[0]["title"] == html.unescape("".join(entities.values()))


def test_dblp_reads_as_bibtexparser_reads_it(shared_data, tmp_path):
    with bz2.open(shared_data / "dblp" / "part-07.bib.bz2", "rt", encoding="utf-8") as file:
        text = file.read(1_000_000).rpartition("\n@")[0]
    (tmp_path / "part.bib").write_text(text, encoding="utf-8")
    found, expected = rows(tmp_path / "part.bib"), bibtexparser.parse_string(text).entries
    assert [(row["key"], row["year"], " and ".join(row["authors"])) for row in found] == [
        (entry.key, entry["year"], entry["author"]) for entry in expected
    ]
    assert len(found) > 2000
    assert [row["title"] for row in found] == [" ".join(plain_text(entry["title"]).split()) for entry in expected]


def test_papers_inherit_from_xdata(tmp_path):
    (path := tmp_path / "a.bib").write_text(
        "@xdata{lee, author={Lee, Ann}, year=1998}\n@article{a, title={T}, xdata={Lee, venue}}\n"
        "@xdata{venue, journal={J}, year=1999}\n@article{b, author={Wu, Bo}, xdata={lee, absent}}\n"
    )
    ((_, batch),) = read_papers([path])
    assert batch.select(["key", "authors", "venue", "year"]).to_pylist() == [
        {"key": "a", "authors": ["Lee, Ann"], "venue": "J", "year": "1999"},
        {"key": "b", "authors": ["Wu, Bo"], "venue": "", "year": "1998"},
    ]
