import errno
import gzip
import io
import os
import sys
import threading

import pytest

from sameas import SameasError
from sameas.formats.storage.files import atomic_output, format_suffix, read_bytes, read_text, refuse_overwrite

COMPRESSIONS = [".gz", ".bz2", ".xz", ".zst"]
CONTENT = "".join(f"{number},{number**3}\n" for number in range(30_000)).encode()
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs pipes, links and permissions")


def write(path, content=CONTENT):
    with atomic_output(path) as stream:
        stream.write(content)
    return path


@pytest.mark.parametrize("suffix", COMPRESSIONS)
def test_compression_is_written_by_suffix_and_read_by_content(tmp_path, suffix):
    packed = write(tmp_path / f"a.csv{suffix}").read_bytes()
    assert len(packed) < len(CONTENT)
    (tmp_path / "two parts.csv").write_bytes(packed * 2)
    assert read_bytes(tmp_path / "two parts.csv") == CONTENT * 2


@pytest.mark.parametrize("suffix", COMPRESSIONS)
def test_a_truncated_file_is_refused(tmp_path, suffix):
    path = write(tmp_path / f"a.csv{suffix}")
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(SameasError, match="cut short or damaged"):
        read_bytes(path)


def test_missing_files_and_folders_are_named(tmp_path):
    with pytest.raises(SameasError, match="nothing.csv: there is no such file"):
        read_bytes(tmp_path / "nothing.csv")
    with pytest.raises(SameasError, match="this is a folder"):
        read_bytes(tmp_path)
    with pytest.raises(SameasError, match="there is no folder"):
        write(tmp_path / "absent" / "a.csv")


def test_standard_input_may_be_a_compressed_pipe(monkeypatch):
    reading, writing = os.pipe()
    os.write(writing, gzip.compress(b"one\r\ntwo"))
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(pipe))
        assert read_text("-") == "one\r\ntwo"


def test_format_suffix():
    assert [format_suffix(name) for name in ("a.b.CSV.GZ", "a.xlsx", "a.gz", "-")] == [".csv", ".xlsx", "", ""]


@pytest.mark.parametrize(
    ("failure", "seen"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "full"), SameasError)]
)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, failure, seen):
    path = write(tmp_path / "a.csv", b"old")
    with pytest.raises(seen), atomic_output(path) as stream:
        stream.write(CONTENT)
        raise failure
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"old"


@posix_only
def test_links_and_permissions_survive(tmp_path):
    target, link = write(tmp_path / "private.csv", b"old"), tmp_path / "link.csv"
    target.chmod(0o600)
    link.symlink_to(target)
    write(link, b"new")
    assert link.is_symlink()
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (b"new", 0o600)
    with pytest.raises(SameasError, match="would overwrite the input"):
        refuse_overwrite(link, ["-", target])


@posix_only
def test_a_named_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=write, args=[pipe], daemon=True)
    writer.start()
    assert read_bytes(pipe) == CONTENT
    assert pipe.is_fifo()


WESTERN = "name\nJosé Muñoz\nZoë Müller, Köln\nFrançois\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_unicode_encodings_need_no_guess(tmp_path, caplog, encoding):
    assert read_text(write(tmp_path / "a", WESTERN.encode(encoding))) == WESTERN
    assert not caplog.text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", WESTERN + "Søren Åberg, São Paulo\n"),
        ("cp1250", "id,name\n1,José Pál\n2,Jiří Dvořák\n3,Růžena Němcová\n"),
        ("cp1250", "id,name\n" + "1,John Smith\n" * 30_000 + "2,Jiří Dvořák\n3,Růžena Němcová\n"),
        ("cp932", "id,name\r\n0,John Smith\r\n1,Mary Jones\r\n2,山田太郎\r\n"),
        ("cp1252", "item\nO’Neil – £5, 20°C, 3 µm, Nº 4, São João à Évora\n"),
        ("mac-roman", WESTERN),
        ("cp850", WESTERN),
        ("cp1250", "name\nLech Wałęsa\nŁódź\nMałgorzata Dąbrowska\n"),
        ("cp1251", "name,city\nИван Петров,Москва\nОльга Смирнова,Новосибирск\n"),
        ("cp932", "name,city\n山田たろう,東京都\nさとうはなこ,大阪府のまち\n"),
        ("gb18030", "name,city\n王小明,北京市\n张国华,上海市\n李大中,中国天津\n"),
        ("cp949", "name,city\n김민수,서울특별시\n이지은,부산광역시\n"),
    ],
)
def test_older_encodings_are_guessed_and_the_guess_reported(tmp_path, caplog, encoding, text):
    assert read_text(write(tmp_path / "a", text.encode(encoding))) == text
    assert f"read as {encoding}" in caplog.text


def test_a_line_pasted_into_utf8_from_another_encoding_is_named(tmp_path):
    with pytest.raises(SameasError, match="line 5: this is not utf-8"):
        read_text(write(tmp_path / "a", WESTERN.encode() + "René\n".encode("cp1252")))


def test_a_named_encoding_is_obeyed_or_refused(tmp_path):
    path = write(tmp_path / "a", "name\nDvořák".encode("cp1250"))
    assert read_text(path, "cp1250") == "name\nDvořák"
    with pytest.raises(SameasError, match="line 2: this is not utf-8"):
        read_text(path, "utf-8")
    with pytest.raises(SameasError, match="not a known encoding"):
        read_text(path, "klingon")
