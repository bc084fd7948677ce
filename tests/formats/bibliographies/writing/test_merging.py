import bibtexparser
import pytest

from sameas.formats.bibliographies import write_deduplicated
from sameas.formats.bibliographies.writing.attachments import as_record, path_in_record
from sameas.formats.tables.io import read_table


@pytest.fixture
def merge(tmp_path):
    def once(paths, output):
        places = [(source, row) for source, path in enumerate(paths) for row in range(len(read_table(path)))]
        keep = [[0]] + [[]] * (len(paths) - 1)
        write_deduplicated(paths, keep, output, dropped=dict.fromkeys(places[1:], (0, 0)))
        return output.read_bytes().decode()

    def merged(suffix, **files):
        """The first entry, with all the others dropped. Merging them into it again must add nothing."""
        paths = [tmp_path / name.replace("_", ".") for name in files]
        for path, text in zip(paths, files.values(), strict=True):
            path.write_bytes(text.encode())
        text = once(paths, output := tmp_path / f"out.{suffix}")
        assert once([output], tmp_path / f"alone.{suffix}") == text
        assert once([output, *paths], tmp_path / f"again.{suffix}") == text
        return text.rstrip("\r\n")

    return merged


def fields(bibtex):
    (entry,) = bibtexparser.parse_string(bibtex).entries
    return {field.key: field.value for field in entry.fields}


def test_new_fields_are_laid_out_like_the_others(merge):
    kept = "@Article{a,\r\n\tTitle = {T},\r\n\tyear = 2020 % checked\r\n}"
    assert merge("bib", a_bib=kept + "@article{b, note={Mine}, file={lee.pdf}, owner={me}}") == (
        "@Article{a,\r\n\tTitle = {T},\r\n\tyear = 2020,\r\n\tnote = {Mine},\r\n\tfile = {lee.pdf} % checked\r\n}"
    )


def test_an_entry_that_gains_nothing_is_unchanged(merge):
    kept = '@misc{a,  keywords="Caf\\\'e,B", annote={Read  it}, file={Text:a/b.pdf:application/pdf} ,}'
    assert merge("bib", a_bib=kept + "@misc{b, keywords={b; café}, comment={read it}, file={:a/b.pdf:PDF}}") == kept


def test_lists_are_joined_as_each_field_is_parted(merge):
    kept = '@misc{a, keywords="x; y", file={:a.pdf:PDF}, groups={Read}, note={One}, comment={}, bdsk-file-1={QQ==}}'
    dropped = r"""@misc{b, keywords={y, {z, w}}, file={:a.pdf:PDF;:b\;c.pdf:PDF}, groups={Read, x}, note={One; Two},
        comment={not read}, annote={First}, annote={Second}, bdsk-file-1={Qg==}, pdf={d.pdf}}"""
    assert fields(merge("bib", a_bib=kept + dropped)) == {
        **{"keywords": "x; y; {z, w}", "file": r":a.pdf:PDF;:b\;c.pdf:PDF;d.pdf", "groups": "Read, x"},
        **{"note": "One; Two", "comment": "not read", "annote": "First\n\nSecond"},
        **{"bdsk-file-1": "QQ==", "bdsk-file-2": "Qg=="},
    }


def test_macros_keep_their_meaning_and_braces_balance(merge):
    first = '@string{m = "Mine"} @misc{a, note = m}'
    text = merge("bib", a_bib=first, b_bib='@string{m = "Yours"} @misc{b, note = m # " too", annote={a \\{ b}}')
    assert text == '@string{m = "Mine"}\n\n@misc{a, note = m # {; Yours too}, annote = {a {\\textbraceleft} b}}'


RIS = """TY  - JOUR
TI  - T
KW  - sheep
Sleep, Deep
N1  - <p>50% &amp; more</p><p>See <a href="https://example.org/~a">this</a></p>
L1  - file:///C:/My%20Papers/a.pdf
ER  - """
PUBMED = "PMID- 1\nTI  - T\nMH  - Sheep\nOT  - wool\nRN  - 0 (Keratins)\nGN  - From a\n      librarian\n"
ENDNOTE = """<xml><records><record><titles><title>T</title></titles><keywords><keyword>flock</keyword></keywords>
<research-notes>Check&#xD;table 2</research-notes><urls><pdf-urls><url>internal-pdf://12/b.pdf</url></pdf-urls></urls>
</record></records></xml>"""
BIBTEX = r"""@misc{k, title={T}, keywords={Wool, caf\'e}, groups={Wool, Thesis}, note={At \url{http://a.org/~b}; old},
file={:D$\backslash$:/Thi{\'{e}}ry{\_}1.pdf:pdf;Snapshot:s.html:text/html}, comment={$5 -- cheap

ER  - not the end}}"""


def test_every_format_gives_to_bibtex(merge):
    merged = fields(merge("bib", a_ris=RIS, b_nbib=PUBMED, c_xml=ENDNOTE))
    assert merged["keywords"] == "sheep, {Sleep, Deep}, wool, flock"
    assert merged["file"] == r":C\:/My Papers/a.pdf:PDF;:PDF/12/b.pdf:PDF"
    assert merged["annote"].split("\n\n") == [
        r"50\% \& more",
        r"See (https://example.org/{\textasciitilde}a) this",
        "From a librarian",
        "Check\ntable 2",
    ]


def test_every_format_gives_to_ris(merge):
    added = merge("ris", a_ris=RIS, b_nbib=PUBMED, c_xml=ENDNOTE, d_bib=BIBTEX).removeprefix(RIS.removesuffix("ER  - "))
    assert added.splitlines() == [
        *("N1  - From a librarian", "KW  - wool", "RN  - Check", "table 2", "KW  - flock"),
        *("L1  - internal-pdf://12/b.pdf", "KW  - café", "KW  - Thesis", "N1  - At http://a.org/~b; old"),
        *("L1  - D:/Thiéry_1.pdf", "L2  - s.html", "N1  - $5 -- cheap", "", "\u00a0ER  - not the end", "ER  - "),
    ]


def test_a_keyword_cut_at_its_comma_is_no_new_one(merge):
    assert merge("ris", a_ris=RIS, b_bib="@misc{b, keywords={sheep, Sleep, Deep}}") == RIS
    assert "KW  - Sleep\n" in merge("ris", a_ris=RIS, b_ris="TY  - JOUR\nKW  - Sleep\nER  - ")


def test_a_converted_entry_keeps_its_own(merge):
    assert "KW  - Wool\nKW  - café\nKW  - Thesis\nN1  - At http://a.org/~b; old\n" in merge("ris", a_bib=BIBTEX)


@pytest.mark.parametrize(
    ("record", "path"),
    [
        (r"Full Text:C\:\\Users\\a b.pdf:application/pdf", r"C:\Users\a b.pdf"),
        (r":C:\Users\a.pdf:PDF", r"C:\Users\a.pdf"),
        (r"C:\Users\a.pdf", r"C:\Users\a.pdf"),
        ("Text:/home/a.pdf:PDF:https\\://example.org/a", "/home/a.pdf"),
        (":http://example.org:80/a.pdf:PDF", "http://example.org:80/a.pdf"),
        ("http://example.org:80/a:b", "http://example.org:80/a:b"),
        (r":a{\textbraceleft}\$\;.pdf:PDF", "a{$;.pdf"),
    ],
)
def test_the_path_of_an_attachment(record, path):
    assert path_in_record(record) == path_in_record(as_record(path)) == path


@pytest.mark.parametrize("suffix", ["bib", "ris"])
@pytest.mark.parametrize(
    ("dropped", "gained"),
    [
        (["journal={Sleep}, year=2020, doi={10.1000/a}, url={http://a}, abstract={Z}"], ["10.1000/a", "Z"]),
        (["journal={Slp.}, volume=3, pages={1--9}, doi={10.1000/a}"], ["10.1000/a", ""]),
        (["journal={arXiv}, year=2020, doi={10.48550/a}, abstract={Z}"], ["", ""]),
        (["year=2020, doi={10.48550/a}"], ["", ""]),
        (["journal={Sleep}, year=2020, pages={99}, doi={10.1000/erratum}"], ["", ""]),
        (["journal={Sleep}, year=2020, doi={10.1000/a}", "journal={Sleep}, year=2020, doi={10.1000/b}"], ["", ""]),
    ],
)
def test_a_doi_and_abstract_come_only_from_the_same_version(merge, tmp_path, suffix, dropped, gained):
    entries = ["journal={Sleep}, year=2020, volume=3, pages={1-9}", *dropped]
    text = merge(suffix, a_bib="".join(f"@article{{k{n}, title={{T}}, {one}}}" for n, one in enumerate(entries)))
    (row,) = read_table(tmp_path / f"out.{suffix}").to_pylist()
    assert [row["doi"], row["abstract"]] == gained
    assert "http://a" not in text
