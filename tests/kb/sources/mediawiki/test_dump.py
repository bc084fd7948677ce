import bz2
import random

import pytest

from sameas.errors import SameasError
from sameas.formats.storage import bzip2
from sameas.kb.sources.mediawiki import dump as dumps
from tests.kb.sources.mediawiki.dumps import dump

RANDOM = random.Random(0)
PAGES = {f"Page {n}": RANDOM.randbytes(RANDOM.choice([10, 900, 9000])).hex() for n in range(60)}
PAGES["Page 30"] = RANDOM.randbytes(120_000).hex()
XML = dump(PAGES)


def multistream(xml):
    return b"".join(bz2.compress(xml[start : start + 37_001]) for start in range(0, len(xml), 37_001))


PACKINGS = {"plain": bytes, "blocks": lambda xml: bz2.compress(xml, 1), "multistream": multistream}


@pytest.fixture
def read(tmp_path, monkeypatch):
    def read(data, stretch_bytes=160_000):
        monkeypatch.setattr(dumps, "STRETCH_BYTES", stretch_bytes)
        (path := tmp_path / "dump").write_bytes(data)
        skipped = []
        stretches = dumps.stretches(path, str(path), dumps.read_site(path))
        pages = [page for part in stretches for page in dumps.read_pages(part, lambda *bad: skipped.append(bad))]
        return [(page.title, page.text) for page in pages], skipped

    return read


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("size", [100_003, 1 << 24])
def test_stretches_give_each_page_once(read, packing, size):
    assert read(PACKINGS[packing](XML), size) == (list(PAGES.items()), [])


def test_a_stretch_may_end_at_any_byte(read):
    pages = {"A": "a", "B": "b", "C": "c"}
    for size in range(1, 40):
        assert read(dump(pages), size)[0] == list(pages.items())


@pytest.mark.parametrize(("depth", "titles"), [(99, "AB"), (100, "B"), (1_000_000, "B")])
def test_a_page_that_is_nested_too_deeply_is_left_out(read, depth, titles):
    xml = dump({"A": "a", "B": "b"}).replace(b"<revision>", b"<a>" * depth + b"</a>" * depth + b"<revision>", 1)
    pages, skipped = read(xml)
    assert [title for title, _ in pages] == list(titles)
    assert ['"A"' in place and "nested too deeply" in cause for place, cause in skipped] == [True] * (titles == "B")


def test_a_page_in_another_encoding_is_left_out_with_that_cause(read):
    pages, [(_, cause)] = read(dump({"Köln": "a", "Bonn": "b"}).decode().encode("cp1252"))
    assert pages == [("Bonn", "b")] and "not UTF-8" in cause


def test_a_mark_that_turns_up_inside_a_block_is_passed_over(read, monkeypatch):
    packed, find = bz2.compress(XML, 1), bzip2._find_marks

    def find_one_more(data, found):
        marks = sorted({*found[: find(data, found)], *([8 * len(data) - 800_003] if len(data) > 100_010 else [])})
        found[: len(marks)] = marks
        return len(marks)

    monkeypatch.setattr(bzip2, "_find_marks", find_one_more)
    assert read(packed)[0] == list(PAGES.items())


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("lost", [3, 20, 100_000])
def test_a_truncated_dump_says_where(read, packing, lost):
    with pytest.raises(SameasError, match=r"dump: .*cut short.* at byte [\d,]+"):
        read(PACKINGS[packing](XML)[:-lost])


def test_a_dump_cut_between_streams_is_noticed(read):
    with pytest.raises(SameasError, match='cut short in the page "Page 30"'):
        read(multistream(XML[: XML.index(b"Page 30") + 500]))


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_corrupt_dump_says_where(read, packing):
    data = bytearray(PACKINGS[packing](XML))
    data[150_000:150_100] = bytes(100)
    with pytest.raises(SameasError, match=r"dump: .* at byte 1?\d\d,\d\d\d"):
        read(data)


def test_a_stream_that_lost_its_mark_is_noticed(read):
    data = bytearray(multistream(XML))
    data[data.index(b"BZh91AY&SY", 100_000) + 6] ^= 1
    with pytest.raises(SameasError, match="damaged"):
        read(data)


@pytest.mark.parametrize("tag", [b"<page>", b"</page>"])
@pytest.mark.parametrize("which", [0, 1])
def test_a_lost_boundary_is_an_error(read, tag, which):
    xml = dump({"A": "a", "B": "b", "C": "c"})
    place = xml.index(tag, which * (xml.index(tag) + 1))
    with pytest.raises(SameasError, match="damaged"):
        read(xml[:place] + xml[place + len(tag) :])


@pytest.mark.parametrize("bad", [b"&undefined;", b"\xff", b"\x01", b"<open>"])
def test_a_bad_page_is_skipped(read, bad):
    pages, skipped = read(dump({"A": "a", "B": "BAD", "C": "c"}).replace(b"BAD", bad))
    assert pages == [("A", "a"), ("C", "c")]
    assert len(skipped) == 1 and 'the page "B" at byte' in skipped[0][0]


def test_the_latest_revision_is_read_and_joined_parts_are_one_dump(read):
    older = b"<revision><text>old</text></revision><revision>"
    assert read(dump({"A": "new"}).replace(b"<revision>", older) + dump({"B": "b"}))[0] == [("A", "new"), ("B", "b")]


def test_entities_cannot_be_declared(read):
    with pytest.raises(SameasError, match="DOCTYPE"):
        read(b'<!DOCTYPE mediawiki [<!ENTITY a "b">]>' + dump({"A": "a"}))
