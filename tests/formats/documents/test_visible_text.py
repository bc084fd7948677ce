import io
import zipfile
import zlib

import pytest

from sameas import SameasError
from sameas.formats import limits
from sameas.formats.documents.visible_text import Markup, markup_of, visible_text

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
RELATIONSHIP = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def html(source, encoding=None):
    return visible_text(Markup.HTML, source if isinstance(source, bytes) else source.encode(), "a.html", encoding)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("<title>T</title><style>b{}</style><p>S&atilde;o <b>Pa</b>ulo<script>x</script><!-- y -->", "São Paulo"),
        ("<h1>Lima</h1>\n<ul><li>New\n   York<li>Oslo<br>Bergen</ul>", "Lima\n\nNew York\n\nOslo\nBergen"),
        ("To<table><tr><td>New<td><p>York<tr><td>Lima<td></table>", "To\n\nNew | York |\nLima"),
        ("a<i hidden>b</i><i style='color:red; DISPLAY: none'><b>c</b></i><dialog>d</dialog>", "a"),
        ("a<template>b</template><noscript>c</noscript><select><option>d</select><iframe>e</iframe>", "a"),
        ("<body style='display:none'><p hidden=until-found>a<details>b</details>", "a\n\nb"),
        ("New&nbsp;York, Phila&shy;del<wbr>phia &amp;amp;", "New York, Philadelphia &amp;"),
        ("Lima<sup>1</sup> M<sup>c</sup>Kay <ruby>東京<rp>(</rp><rt>とうきょう</rt></ruby>", "Lima 1 McKay 東京"),
        ("<pre>Lima\nOslo</pre>", "Lima\nOslo"),
        ("<svg><title>icon</title><text>Lima</text><text>Oslo</text></svg>", "Lima\nOslo"),
        ("<div>" * 2000 + "Lima", "Lima"),
        ("<frameset></frameset>", ""),
    ],
    ids=lambda value: value[:20],
)
def test_a_page_reads_as_it_is_shown(source, text):
    assert html(source) == text


@pytest.mark.parametrize(
    ("declared", "saved", "named"),
    [
        ("<meta charset=windows-1250>", "cp1250", None),
        ('<meta http-equiv="Content-Type" content="text/html; charset=iso-8859-2">', "iso-8859-2", None),
        ("<meta charset=windows-1250>", "utf-8", None),
        ("<meta charset=windows-1250>", "utf-16", None),
        ("<meta charset=windows-1252>", "cp852", "cp852"),
    ],
)
def test_a_page_is_read_in_its_encoding(declared, saved, named):
    assert html(f"{declared}<p>Łódź".encode(saved), named) == "Łódź"


@pytest.mark.parametrize(
    ("head", "suffix", "markup"),
    [
        (b"\xef\xbb\xbf<!-- saved -->\n<!DOCTYPE HTML>", "", Markup.HTML),
        ("<html lang=en>".encode("utf-16"), ".php", Markup.HTML),
        (b"<html>", ".txt", None),
        (b"%PDF-1.4", ".txt", Markup.PDF),
        (b"<3 Lima", "", None),
    ],
)
def test_the_format_is_told_by_the_first_bytes(head, suffix, markup):
    assert markup_of(head, suffix) == markup


def pdf_file(*pages, trailer=b""):
    """Each page is its lines, or the bytes of its content stream. Code 1 is the ligature fi."""
    font = b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding<</Differences[1/fi]>>>>"
    kids = b" ".join(b"%d 0 R" % (4 + 2 * number) for number in range(len(pages)))
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", b"<</Type/Pages/Kids[%s]/Count %d>>" % (kids, len(pages)), font]
    for page in pages:
        if isinstance(page, list):
            page = b"BT /F 12 Tf 14 TL 50 700 Td %s ET" % " ".join(f"({line}) Tj T*" for line in page).encode()
        packed, resources = zlib.compress(page), b"/MediaBox[0 0 600 800]/Resources<</Font<</F 3 0 R>>>>"
        objects.append(b"<</Type/Page/Parent 2 0 R%s/Contents %d 0 R>>" % (resources, len(objects) + 2))
        objects.append(b"<</Length %d/Filter/FlateDecode>>\nstream\n%s\nendstream" % (len(packed), packed))
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(objects, 1))
    return b"%%PDF-1.4\n%strailer\n<</Root 1 0 R%s>>\n%%%%EOF" % (body, trailer)


def pdf(*pages, **options):
    return visible_text(Markup.PDF, pdf_file(*pages, **options), "a.pdf")


def test_a_pdf_keeps_its_lines_and_pages(caplog):
    assert pdf(["To New", "York and Shef\\001eld."], [], ["Lima"]) == "To New\nYork and Sheffield.\n\f\n\n\f\nLima"
    assert "no text on 1 of its 3 pages, first on page 2" in caplog.text


@pytest.mark.parametrize(
    ("lines", "text"),
    [
        (["in Phila-", "delphia"], "in Philadelphia"),
        (["in PHILA-", "DELPHIA"], "in PHILADELPHIA"),
        (["a Paris-", "based firm in Cam-", "bridge"], "a Paris-based firm in Cambridge"),
        (["in Winston-", "Salem"], "in Winston-Salem"),
        (["in Aix-", "en-Provence"], "in Aix-en-Provence"),
        (["Ban Ki-moon, Ki-", "moon"], "Ban Ki-moon, Ki-moon"),
        (["McKay, Mc-", "Kay"], "McKay, McKay"),
    ],
)
def test_a_word_broken_at_a_lines_end_is_mended(lines, text):
    assert pdf(lines) == text


def test_a_scan_and_an_encrypted_pdf_are_refused():
    with pytest.raises(SameasError, match="a.pdf: .*scan.*OCR"):
        pdf(b"0 0 9 9 re f")
    locked = b"/ID[(a)(a)]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(%s)/U(%s)>>" % (b"o" * 32, b"u" * 32)
    with pytest.raises(SameasError, match="a.pdf: .*encrypted"):
        pdf(["Lima"], trailer=locked)


def docx_file(body, namespace=WORD, prolog="", **parts):
    def relationships(targets):
        listed = (f'<Relationship Type="{RELATIONSHIP}/{kind}" Target="{target}"/>' for kind, target in targets)
        return f"<Relationships>{''.join(listed)}</Relationships>"

    spaces = f'xmlns="{namespace}" xmlns:w="{namespace}" xmlns:mc="mc"'
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", relationships([("officeDocument", "/word/document2.xml")]))
        archive.writestr("word/document2.xml", f"{prolog}<document {spaces}><body>{body}</body></document>")
        archive.writestr("word/_rels/document2.xml.rels", relationships((n.rstrip("12"), f"{n}.xml") for n in parts))
        for name, content in parts.items():
            root = "hdr" if name.startswith("header") else name
            archive.writestr(f"word/{name}.xml", f"<{root} {spaces}>{content}</{root}>")
    return packed.getvalue()


def docx(*arguments, **options):
    return visible_text(Markup.DOCX, docx_file(*arguments, **options), "a.docx")


def run(text, properties=""):
    return f"<r><rPr>{properties}</rPr><t>{text}</t></r>"


def paragraph(text):
    return f"<p>{run(text)}</p>"


BOX = f"<txbxContent>{paragraph('Oslo')}</txbxContent>"
ANCHOR = (
    f"<r><mc:AlternateContent><mc:Choice>{BOX}</mc:Choice><mc:Fallback>{BOX}</mc:Fallback></mc:AlternateContent></r>"
)


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (f"<pPr><tabs><tab/></tabs></pPr>{run('Li')}<hyperlink>{run('ma')}</hyperlink>", "Lima"),
        ("<r><t>a</t><tab/><t>b</t><br/><t>c</t><noBreakHyphen/><t>d</t><softHyphen/><t>e</t></r>", "a\tb\nc-de"),
        (f"<del><r><delText>Rome</delText><br/></r></del><ins>{run('Lima')}</ins>", "Lima"),
        (f"<moveFrom>{run('Lima')}</moveFrom><moveTo>{run('Lima')}</moveTo>", "Lima"),
        (run("Rome", "<vanish/>") + run("Lima", '<vanish w:val="0"/>'), "Lima"),
        (f"<r><instrText>REF Rome</instrText></r><sdt><sdtContent>{run('Lima')}</sdtContent></sdt>", "Lima"),
        (run("New ") + ANCHOR + run("York"), "New York\n\nOslo"),
        (run("Lima") + run("1", '<vertAlign w:val="superscript"/>'), "Lima 1"),
    ],
    ids=["runs", "characters", "changes", "moves", "hidden", "fields", "text box", "superscript"],
)
def test_a_paragraph_reads_as_word_shows_it(content, text):
    assert docx(f"<p>{content}</p>") == text


def test_text_that_a_style_hides_is_left_out():
    styles = (
        '<style w:styleId="Heir"><basedOn w:val="Note"/></style><style w:styleId="Note"><rPr><vanish/></rPr></style>'
        '<style w:styleId="Shown"><basedOn w:val="Note"/><rPr><vanish w:val="0"/></rPr></style>'
        '<style w:styleId="Loop"><basedOn w:val="Loop"/></style>'
    )
    note, heir, shown, loop = (f'<rStyle w:val="{name}"/>' for name in ("Note", "Heir", "Shown", "Loop"))
    overruled = run("ma", note + '<vanish w:val="0"/>')
    body = f"<p>{run('Rome', note)}{run('Bern', heir)}{run('L', shown)}{run('i', loop)}{overruled}</p>"
    body += f'<p><pPr><pStyle w:val="Note"/></pPr>{run("Riga")}{run("Oslo", note)}</p>'
    assert docx(body, styles=styles) == "Lima\n\nOslo"


@pytest.mark.parametrize("namespace", [WORD, "http://purl.oclc.org/ooxml/wordprocessingml/main"])
def test_tables_notes_and_headers_are_read_and_comments_are_not(namespace):
    cells = f"<tc>{paragraph('New')}</tc><tc>{paragraph('York')}</tc>"
    body = f"{paragraph('To')}<tbl><tr>{cells}</tr><tr><trPr><del/></trPr>{cells}</tr></tbl>{paragraph('End')}"
    parts = {"header1": "Lima", "header2": "Lima", "footnotes": "Oslo", "comments": "Rome"}
    text = docx(body, namespace, **{name: paragraph(text) for name, text in parts.items()})
    assert text == "To\n\nNew | York |\nEnd\n\nOslo\n\nLima"


def test_a_damaged_docx_and_another_zip_are_refused():
    with zipfile.ZipFile(other := io.BytesIO(), "w") as archive:
        archive.writestr("a.txt", "Lima")
    entity = docx_file(paragraph("&a;"), prolog=f'<!DOCTYPE document [<!ENTITY a "{"a" * 501}">]>')
    for data in (other.getvalue(), docx_file(paragraph("Lima"))[:-30], docx_file("<p>"), entity):
        with pytest.raises(SameasError, match="a.docx.*(not a whole Word document|XML is damaged|XML entity)"):
            visible_text(Markup.DOCX, data, "a.docx")


@pytest.mark.parametrize(
    ("limit", "value", "read", "message"),
    [
        ("UNPACKING", limits.Ratio(1000, 200), lambda: docx(" " * 3_000_000), "unpacks to"),
        ("UNPACKING", limits.Ratio(1000, 200), lambda: pdf(b" " * 3_000_000), "unpacks to"),
        ("LONGEST_DOCUMENT", 6, lambda: pdf(["Lima"], ["Oslo"]), "over 6 characters"),
        ("DEEPEST", 100, lambda: docx("<p>" * 200 + "</p>" * 200), "nested too deeply"),
        ("DEEPEST", 100, lambda: html("<div>" * 100_000), "nested too deeply"),
        ("LARGEST_RECORD", 1000, lambda: docx(paragraph("a" * 600_000)), "a record is longer"),
        ("MOST_ELEMENTS", 10, lambda: html("<p>" * 20), "over 10 elements"),
        ("LARGEST_PAGE", 10, lambda: html("a" * 20), "longer than"),
    ],
)
def test_the_limits_hold(monkeypatch, limit, value, read, message):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(SameasError, match=message):
        read()
