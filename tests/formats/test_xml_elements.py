"""No reader of XML fetches anything or opens another file, and harmless entities still read."""

import re
import socket
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sameas.errors import SameasError
from sameas.formats.tables.io import read_table
from sameas.formats.xml_elements import checked_xml, xml_elements
from tests.formats.test_limits import RDF, workbook

BODIES = {
    "dblp": ("cluster --as authors", "<dblp><article><title>A {}</title></article>"),
    "endnote": ("cluster", "<xml><records><record><titles><title>A {}</title></titles></record></records>"),
    "queries": ("convert", "<kbpentlink><query id='q'><name>A {}</name><docid>d</docid></query>"),
    "tac": ("kb build", "<knowledge_base><entity id='e' name='A'><wiki_text>{}</wiki_text></entity>"),
    "wiki": ("kb build", "<mediawiki><page><title>A {}</title></page>"),
    "rdf": ("kb build", RDF + "<e:a><e:b>{}</e:b></e:a>"),
    "xlsx": ("cluster", "<row><c t='str'><v>A {}</v></c></row>"),
    "attribute": ("cluster", "<dblp><article key='{}'><title>A</title></article>"),
}
PROLOGS = {
    "entity": '<!DOCTYPE a [<!ENTITY far SYSTEM "{}">]>',
    "dtd": '<!DOCTYPE a SYSTEM "{}">',
    "parameter": '<!DOCTYPE a [<!ENTITY % more SYSTEM "{}"> %more;]>',
}


@pytest.mark.parametrize("prolog", PROLOGS)
@pytest.mark.parametrize("kind", BODIES)
def test_nothing_is_fetched(sameas, tmp_path, kind, prolog):
    """If the address were followed, the entity would be known and the file would read, or the server would know."""
    (other := tmp_path / "other.ent").write_text("elsewhere" if prolog == "entity" else '<!ENTITY far "elsewhere">')
    command, body = BODIES[kind]
    with socket.create_server(("127.0.0.1", 0)) as server:
        for address in (other.as_uri(), f"http://127.0.0.1:{server.getsockname()[1]}/other.ent"):
            head, xml = PROLOGS[prolog].format(address), body.format("&far;")
            content = (
                workbook(xml, head) if kind == "xlsx" else f"{head}{xml}</{xml[1:].split('>')[0].split()[0]}>".encode()
            )
            (path := tmp_path / f"in.{'xlsx' if kind == 'xlsx' else 'xml'}").write_bytes(content)
            outcome = sameas(*command.split(), path, "-o", tmp_path / "out")
            said = " ".join(outcome.err.split())
            assert outcome.code == 2 and re.search("is external|(undefined|unrecognized) entity|DOCTYPE", said)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_named_characters_and_short_entities_read(tmp_path):
    (path := tmp_path / "dblp.xml").write_text(
        '<!DOCTYPE dblp SYSTEM "dblp.dtd" [<!ENTITY j \'"Caf&eacute;" &amp; Co\'>]>'
        '<dblp><article key="M&uuml;&j;"><title>&j; <![CDATA[&j;]]></title></article></dblp>'
    )
    (row,) = read_table(path).to_pylist()
    assert (row["id"], row["title"]) == ('Mü"Café" & Co', '"Café" & Co &j;')


def test_lines_are_counted_from_the_start_of_the_file():
    with pytest.raises(SameasError, match="line 6: the XML is damaged"):
        list(xml_elements(['\n<?xml version="1.0"?>\n', "<!DOCTYPE a [\n]>\n<a>\n</b>"], "a", "a.xml"))


PARTS = [
    "x",
    " ",
    "&e;",
    "&amp;",
    "&#233;",
    "<b c='&e; '/>",
    "<![CDATA[ &e; <!-- ]]>",
    "<!-- <![CDATA[ &e; -->",
    "<?p &e; ?>",
]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.sampled_from(PARTS)))
def test_pieces_cut_at_any_space_mean_what_the_whole_does(parts):
    xml = f'<!DOCTYPE a [<!ENTITY d "é"> <!ENTITY e "&d; &lt;">]> <a>{"".join(parts)}</a>'
    plain = b"".join(checked_xml((f"{word} " for word in xml.split(" ")), "a.xml"))
    assert b"DOCTYPE" not in plain
    assert ElementTree.tostring(ElementTree.fromstring(plain)) == ElementTree.tostring(ElementTree.fromstring(xml))
