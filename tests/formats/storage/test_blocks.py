import gzip

import pytest

from sameas import SameasError
from sameas.formats import limits
from sameas.formats.encodings import head_text
from sameas.formats.storage.blocks import line_blocks

LINES = [f"Zoë from Málaga, line {number}" for number in range(1, 2001)]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_blocks_hold_whole_numbered_lines_however_the_file_was_saved(tmp_path, encoding, end):
    path = tmp_path / "lines.gz"
    path.write_bytes(gzip.compress(end.join(LINES).encode(encoding)))
    found = list(line_blocks(path, 1001))
    assert len(found) > 10
    assert b"".join(block.data for block in found).decode() == end.join(LINES)
    assert all(block.data.decode().splitlines()[0] == LINES[block.first_line - 1] for block in found)


def test_a_file_cut_short_says_how_far_it_was_read(tmp_path):
    path = tmp_path / "lines.gz"
    path.write_bytes(gzip.compress("\n".join(LINES * 50).encode())[:-500])
    with pytest.raises(SameasError, match=r"lines.gz, after line \d\d,\d+: the file is cut short"):
        list(line_blocks(path, 10_000))


def test_an_endless_line_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LONGEST_LINE", limits.MB)
    (tmp_path / "line").write_bytes(b"x" * (3 << 20))
    with pytest.raises(SameasError, match="longer than 1 MB"):
        list(line_blocks(tmp_path / "line", 1 << 16))


def test_a_head_may_end_inside_a_character():
    assert head_text("[Term] é".encode("utf-16")[:-1]).startswith("[Term] ")


def test_an_encoding_is_guessed_once_for_the_whole_file(tmp_path, caplog):
    (path := tmp_path / "lines").write_bytes("\n".join(["plain"] * 3000 + LINES).encode("cp1252"))
    assert len(list(line_blocks(path, 10_000))) > 5
    (warning,) = caplog.messages
    assert "'Zoë, Málaga' looks wrong" in warning


def test_xml_is_read_in_the_encoding_that_it_declares(tmp_path):
    text = '<?xml version="1.0" encoding="ISO-8859-9"?>\n<a>Ağrı</a>\n'
    (path := tmp_path / "xml").write_bytes(text.encode("iso-8859-9"))
    assert [block.data.decode() for block in line_blocks(path)] == [text]
