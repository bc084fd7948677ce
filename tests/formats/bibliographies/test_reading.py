import re

import bibtexparser
import pytest

from sameas import SameasError
from sameas.formats.bibliographies import write_deduplicated
from sameas.formats.bibliographies.bibtex.syntax import split_blocks
from sameas.formats.bibliographies.latex import as_latex, plain_text
from sameas.formats.bibliographies.papers import read_papers
from sameas.formats.tables.io import read_table

ONE_PAPER = {
    "a.bib": r"""Sent by ann@example.org
@String(jo = "Journal of ")
@Article
{ 7,
  AUTHOR = "M\"uller, Zo{\"e} and {Salt and Sons} and others",
  title = {{R\&D} in
           50% of caf\'{e}s},  % checked
  journal = jo # {Tests}, date = {1999-03-01}, volume = 4
  number = {2}, pages = {10 -- 19}, issn = {1234567X}, doi = {https://doi.org/10.1000/A\_b},
  file = {:papers/mueller.pdf},
}""",
    "a.ris": """Record 1 of 1

TY  - JOUR
ID  - 7
A1  - Müller, Zoë
A1  - Salt and Sons
T1  - R&D in 50%
of cafés
JF  - Journal of Tests
Y1  - 1999/03//
VL  - 4
IS  - 2
SP  - 10
EP  - 19
SN  - 1234-567X (Print)
DO  - 10.1000/a_b
UR  - https://example.org/record/7
ER  -""",
    "a.nbib": """PMID- 7
IS  - 1234-567X (Linking)
VI  - 4
IP  - 2
DP  - 1999 Mar
TI  - R&D in 50%
      of cafés
PG  - 10-9
LID - 10.1000/a_b [doi]
FAU - Müller, Zoë
AU  - Müller Z
FAU - Salt and Sons
JT  - Journal of Tests""",
    "a.xml": """<?xml version="1.0"?><xml><records><record><rec-number>7</rec-number>
<ref-type name="Journal Article">17</ref-type><contributors><authors><author><style>Müller, Zoë</style></author>
<author>Salt and Sons</author></authors></contributors><titles><title><style>R&amp;D in </style><style>50% of
cafés</style></title><secondary-title>Journal of Tests</secondary-title></titles><pages>10–19</pages>
<volume>4</volume><number>2</number><dates><year>1999</year></dates><isbn>1234-567X</isbn>
<electronic-resource-num>10.1000/a_b</electronic-resource-num></record></records></xml>""",
}
PAPER = {
    **{"id": "7", "type": "article", "title": "R&D in 50% of cafés", "author": "Müller, Zoë; Salt and Sons"},
    **{"year": "1999", "venue": "Journal of Tests", "volume": "4", "number": "2", "pages": "10-19"},
    **{"doi": "10.1000/a_b", "issn": "1234-567X"},
    **dict.fromkeys(["editor", "publisher", "edition", "isbn", "url", "abstract"], ""),
}


@pytest.fixture
def save(tmp_path):
    def write(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", ONE_PAPER)
def test_every_format_gives_the_same_row(save, name):
    assert read_table(save(name, ONE_PAPER[name])).to_pylist() == [PAPER]
    assert read_table(save("export.txt", ONE_PAPER[name].replace("\n", "\r\n"), "utf-16")).to_pylist() == [PAPER]


@pytest.mark.parametrize("name", ONE_PAPER)
@pytest.mark.parametrize("output", ["out.bib", "out.ris"])
def test_every_format_can_be_written_as_bibtex_or_ris(save, tmp_path, name, output):
    assert write_deduplicated([save(name, ONE_PAPER[name])], [[0]], tmp_path / output) == [{0: "7"}]
    assert read_table(tmp_path / output).to_pylist() == [PAPER]


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"Erd\H{o}s, \c Ca\u{g}lar, Na\"{\i}ve, \v{S}koda, Mart\'\i n", "Erdős, Çağlar, Naïve, Škoda, Martín"),
        (r"{\L}ukasz {\o}re Stra\ss e \AA{}s", "Łukasz øre Straße Ås"),
        (r"\emph{A} {\bf b} \textsc{c} \unknown{d} $\alpha$-helix", "A b c d α-helix"),
        (r"J.~Doe, 1--2, \$5, \TeX book", "J. Doe, 1–2, $5, TeX book"),
    ],
)
def test_latex_is_decoded(latex, text):
    assert plain_text(latex) == text


def test_plain_text_survives_as_latex():
    assert plain_text(as_latex(r"a{b \ 5% & $x_1^2 ~ #")) == r"a{b \ 5% & $x_1^2 ~ #"


def test_repeated_and_missing_keys_are_told_apart(save):
    text = "@misc{a, title={1}} @misc{A, title={2}} @misc{a-2} @misc{title={4}} @misc{, title={5}}"
    path = save("refs.bib", text)
    ids = ["a", "A-3", "a-2", "refs-4", "refs-5"]
    assert read_table(path)["id"].to_pylist() == ids
    assert list(write_deduplicated([path], [range(5)], path.with_name("out.bib"))[0].values()) == ids
    assert read_table(path.with_name("out.bib")).equals(read_table(path))


def test_a_missing_end_tag_loses_no_entry(save, caplog):
    table = read_table(save("a.ris", "TY  - JOUR\nTI  - One\nTY  - JOUR\nTI  - Two\n"))
    assert table["title"].to_pylist() == ["One", "Two"]
    assert "cut short" in caplog.text


DOUBLING = '@string{m0 = "aaaa"}' + "".join(f"@string{{m{n + 1} = m{n} # m{n}}}" for n in range(60))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.bib", "@misc{a, title={A}}\n@misc{b,\n title={B {b}, year=1}\n@misc{c}", "starts in line 2"),
        ("a.bib", "@misc{a,\n title={cut", "line 2: the braces"),
        ("a.bib", DOUBLING, "expand to over"),
        ("a.ris", "name,city\nAnn,Cork", "no RIS entries"),
        ("a.xml", ONE_PAPER["a.xml"][:-30], "damaged or cut short"),
        ("a.xml", '<!DOCTYPE xml [<!ENTITY a SYSTEM "b">]><xml><records>&a;</records></xml>', "is external"),
        ("a.xml", "<people><person/></people>", "EndNote"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_files_are_refused(save, name, text, message):
    with pytest.raises(SameasError, match=message):
        read_table(save(name, text))


def test_kept_entries_bring_their_macros_and_parents(save, tmp_path):
    first = save(
        "first.bib",
        '@preamble{"\\def\\x{}"} @string{pre = "Old "} @string{v = pre # "Venue"} @string{unused = "?"}\n'
        "@Article{paper,   title={Kept},journal=v}  @article{gone, journal=unused}\n@book{proc, title={Book}}",
    )
    second = save(
        "second.bib",
        '@string{v = "New Venue"} @inproceedings{Paper, title={Child}, crossref="proc"}\n'
        "@proceedings{proc, title=v, year=2001}",
    )
    output = tmp_path / "out.bib"
    keys = write_deduplicated([first, second], [[0, 2], [0]], output)
    assert keys == [{0: "paper", 2: "proc"}, {0: "Paper-2", 1: "proc-2"}]
    text, table = output.read_text(), read_table(output)
    assert "@Article{paper,   title={Kept},journal=v}" in text and "@preamble" in text and "unused" not in text
    assert table["venue"].to_pylist() == ["Old Venue", "", "New Venue", ""]
    assert table["year"].to_pylist() == ["", "", "2001", "2001"]


def test_ris_is_copied_verbatim_but_for_colliding_ids(save, tmp_path):
    entry = "TY  - JOUR\r\nID  - 1\r\nXX  - anything\r\nER  - "
    path = save("a.ris", entry)
    assert write_deduplicated([path, path], [[0], [0]], tmp_path / "out.ris") == [{0: "1"}, {0: "1-2"}]
    assert (tmp_path / "out.ris").read_bytes().decode() == f"{entry}\r\n\r\n{entry.replace('1', '1-2')}\r\n\r\n"


def test_a_table_cannot_become_a_bibliography(save, tmp_path):
    with pytest.raises(SameasError, match="a.csv is not one"):
        write_deduplicated([save("a.csv", "title\nA")], [[0]], tmp_path / "out.bib")


def test_real_exports_lose_no_entry_in_reading_or_writing(shared_data, tmp_path):
    starts = {".ris": r"TY  - |PMID- ", ".xml": "<record>", ".bib": r"(?im)^@(?!string)\w+\{"}
    folder = shared_data / "formats" / "bibliographies"
    paths = [path for pattern in ("*/*.ris", "*/*.bib", "*/*.bb", "endnote/*") for path in folder.glob(pattern)]
    assert len(paths) > 30
    for path in paths:
        suffix, table = path.suffix.replace(".bb", ".bib"), read_table(path)
        assert len(table) == len(re.findall(starts[suffix], path.read_text(encoding="utf-8"))), path
        output = tmp_path / f"out{suffix.replace('.xml', '.ris')}"
        (keys,) = write_deduplicated([path], [range(0, len(table), 2)], output)
        assert read_table(output).drop_columns("id").equals(table.take(list(keys)).drop_columns("id")), path


def test_one_library_exported_twice_reads_alike(shared_data):
    folder = shared_data / "formats" / "bibliographies" / "asysd"
    bibtex, ris = (read_table(folder / f"zotero_export.{suffix}") for suffix in ("bib", "ris"))
    for column in ("type", "title", "author", "year", "venue", "volume", "number", "pages", "doi", "issn"):
        pairs = zip(bibtex[column].to_pylist(), ris[column].to_pylist(), strict=True)
        assert sum(one == other for one, other in pairs) >= 0.98 * len(ris), column


def test_fields_are_split_as_bibtexparser_splits_them(shared_data):
    text = (shared_data / "formats" / "bibliographies" / "cryptobib" / "crypto_misc.bib").read_text(encoding="utf-8")
    expected = [
        (entry.key, {field.key.lower(): field.value for field in entry.fields})
        for entry in bibtexparser.parse_string(text, parse_stack=[]).entries
    ]
    assert expected == [
        (block.key, {name: block.text[slice(*value.span)] for name, value in block.fields.items()})
        for block in split_blocks(text, "")
    ]


def test_et_al_is_nobody_and_an_organisation_stays_whole(save, tmp_path):
    source = save(
        "a.ris", "TY  - JOUR\nAU  - Harbour Board,\nAU  - Ann Lee\nAU  - Wu, Bo et al.\nAU  - et al.\nER  - \n"
    )
    write_deduplicated([source], [[0]], tmp_path / "b.bib")
    assert "author = {{Harbour Board} and {Ann Lee} and Wu, Bo}" in (tmp_path / "b.bib").read_text()
    ((_, batch),) = read_papers([save("c.bib", "@misc{a, author = {Beket Al and Bo Wu et al.}}")])
    assert batch["authors"].to_pylist() == [["Beket Al", "Bo Wu"]]


def test_pubmed_pasted_from_a_page_or_joined_from_several_files(save):
    text = "PMID- 1\nTI\u00a0\u00a0-\u00a0Keels\nDP  \u2013 1999\n\ufeffPMID- 2\n"
    assert read_table(save("a.nbib", text)).select(["id", "title", "year"]).to_pydict() == {
        "id": ["1", "2"],
        "title": ["Keels", ""],
        "year": ["1999", ""],
    }
