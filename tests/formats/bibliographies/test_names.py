import pytest
from bibtexparser.middlewares.names import parse_single_name_into_parts

from sameas import SameasError
from sameas.formats.bibliographies import write_deduplicated
from sameas.formats.bibliographies.papers import read_papers
from sameas.formats.tables.io import read_table


@pytest.fixture
def convert(tmp_path):
    def written(name, text, output):
        """The first row of the table, and the converted file."""
        (source := tmp_path / name).write_text(text, encoding="utf-8")
        table = read_table(source)
        streamed = [row["authors"] for _, batch in read_papers([source]) for row in batch.to_pylist()]
        assert list(map("; ".join, streamed)) == table["author"].to_pylist()
        write_deduplicated([source], [range(len(table))], tmp_path / output)
        return table.to_pylist()[0], (tmp_path / output).read_text(encoding="utf-8")

    return written


@pytest.mark.parametrize(
    ("bibtex", "table", "ris"),
    [
        ("Donald E. Knuth", "Donald E. Knuth", "Knuth, Donald E."),
        ("Jean de la Fontaine", "Jean de la Fontaine", "de la Fontaine, Jean"),
        (r"{\'E}mile Andr{\'e}", "Émile André", "André, Émile"),
        ("Gabriel {García Márquez}", "García Márquez, Gabriel", "García Márquez, Gabriel"),
        ("King, Jr., Martin Luther", "King, Martin Luther, Jr.", "King, Martin Luther, Jr."),
        ("King, Martin, Jr.", "King, Martin, Jr.", "King, Martin, Jr."),
        ("Guy L. Steele, Jr.", "Guy L. Steele, Jr.", "Steele, Guy L., Jr."),
        ("Guy L. Steele Jr.", "Guy L. Steele Jr.", "Steele, Guy L., Jr."),
        ("De Luca, IV", "De Luca, IV", "De Luca, IV"),
        ("family=Gogh, given=Vincent, prefix=van, useprefix=true", "van Gogh, Vincent", "van Gogh, Vincent"),
        ("Aristotle", "Aristotle", "Aristotle"),
        ("{World Health Organization}", "World Health Organization", "World Health Organization,"),
        ("{Barnes and Noble, Inc.}", "Barnes and Noble, Inc.", "Barnes and Noble,, Inc."),
        ("{Bread, Salt, Co}", "Bread, Salt, Co", "Bread,, Salt, Co"),
    ],
)
def test_names_from_bibtex(convert, bibtex, table, ris):
    row, text = convert("a.bib", f"@misc{{a, author = {{{bibtex} and Wu, Bo}}}}", "out.ris")
    assert row["author"] == f"{table}; Wu, Bo"
    assert f"AU  - {ris}\nAU  - Wu, Bo\n" in text


@pytest.mark.parametrize(
    ("ris", "family", "given", "suffix"),
    [
        ("King, Martin Luther, Jr.", "King", "Martin Luther", "Jr."),
        ("Phillips,A.J.,Sr.", "Phillips", "A.J.", "Sr."),
        ("King, Jr., Martin", "King", "Martin", "Jr."),
        ("World Health Organization", "{World Health Organization}", "", ""),
        ("University of Cork,, Dept. of Law", "{University of Cork, Dept. of Law}", "", ""),
        ("Acme, Inc.,", "{Acme, Inc.}", "", ""),
    ],
)
def test_names_from_ris_have_the_same_parts_in_bibtex(convert, ris, family, given, suffix):
    _, text = convert("a.ris", f"TY  - JOUR\nAU  - {ris}\nER  - \n", "out.bib")
    parts = parse_single_name_into_parts(text.splitlines()[1].removeprefix("  author = {").removesuffix("},"))
    assert list(map(" ".join, [parts.last, parts.first, parts.jr])) == [family, given, suffix]


def test_names_from_pubmed_and_endnote(convert):
    assert "{Lee, Jr, John A}" in convert("a.nbib", "PMID- 1\nFAU - Lee, John A Jr\nAU  - Lee JA Jr\n", "out.bib")[1]
    assert "{Lee, Jr, J A and de Wit, B}" in convert("a.nbib", "PMID- 1\nAU  - Lee JA Jr\nAU  - de Wit B\n", "o.bib")[1]
    people = "<authors><author>Ann Lee</author><author>Harbour Board,</author></authors>"
    record = f"<xml><records><record><titles/><contributors>{people}</contributors></record></records></xml>"
    assert "{Ann Lee and {Harbour Board}}" in convert("a.xml", record, "out.bib")[1]


@pytest.mark.parametrize(
    ("tags", "author", "editor", "venue"),
    [
        ("TY BOOK|A3 Ode, E|A2 Sun, S|T2 Series", "", "Ode, E", "Series"),
        ("TY BOOK|AU Lee, A|A2 Sun, S|T2 Series", "Lee, A", "", "Series"),
        ("TY BOOK|A2 Ode, E", "", "Ode, E", ""),
        ("TY EDBOOK|AU Ode, E|A2 Sun, S", "", "Ode, E", ""),
        ("TY CHAP|AU Lee, A|A2 Ode, E|A3 Sun, S|T2 Book|T3 Series", "Lee, A", "Ode, E", "Book"),
        ("TY RPRT|A2 Sun, S", "", "", ""),
        ("TY PAT|A2 Patent Office", "", "", ""),
        ("TY CONF|A2 Ode, E|T2 Meeting|C3 Proceedings", "", "Ode, E", "Proceedings"),
        ("TY CPAPER|T2 Proceedings|C3 University of Cork|AN WOS:1", "", "", "Proceedings"),
        ("TY JOUR|T2 Journal|C3 PUBMED 1", "", "", "Journal"),
    ],
)
def test_the_type_says_what_a_tag_means(convert, tags, author, editor, venue):
    ris = "".join(f"{tag[:2]}  -{tag[2:]}\n" for tag in tags.split("|")) + "TI  - Title\nER  - \n"
    row, bibtex = convert("a.ris", ris, "out.bib")
    assert (row["author"], row["editor"], row["venue"]) == (author, editor, venue)
    assert convert("b.ris", convert("b.bib", bibtex, "out.ris")[1], "out.bib")[0] == row


def test_a_books_editor_and_a_papers_proceedings_are_written_where_zotero_reads_them(convert):
    _, text = convert("a.bib", "@book{a, editor={Ode, E}} @inproceedings{b, editor={Wu, B}, booktitle={P}}", "out.ris")
    assert text.split("\n\n")[:2] == [
        "TY  - BOOK\nID  - a\nA3  - Ode, E\nER  - ",
        "TY  - CONF\nID  - b\nA2  - Wu, B\nT2  - P\nC3  - P\nER  - ",
    ]


def test_xdata_is_inherited_and_is_no_work(convert, tmp_path):
    row, text = convert("a.bib", "@xdata{d, publisher={Mac}}\n\n@book{e, xdata={d}, title={Wealth}}\n\n", "out.bib")
    assert (row["id"], row["publisher"]) == ("e", "Mac")
    assert text == (tmp_path / "a.bib").read_text()
    (tmp_path / "b.bib").write_text("@xdata{d, publisher={Other}} @book{f, xdata={d}}")
    with pytest.raises(SameasError, match="b.bib: @xdata 'd' differs"):
        write_deduplicated([tmp_path / "a.bib", tmp_path / "b.bib"], [[0], [0]], tmp_path / "out.bib")
