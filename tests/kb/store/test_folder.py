import json
import os
import shutil
from dataclasses import replace

import numpy as np
import pytest

from sameas import KnowledgeBase, SameasError
from sameas.kb.store import checksums, folder
from sameas.kb.store.bags import Bags, WordSets, frozen
from sameas.kb.store.spelling import SpellingIndex

ROWS = [{"id": "oslo", "name": "Oslo", "description": "A city in Norway"}, {"id": "no", "name": "Norway"}]


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    path = tmp_path_factory.mktemp("sound") / "kb"
    KnowledgeBase.build(ROWS, path=path).update({"id": "lima", "name": "Lima"})
    return path


@pytest.fixture
def path(sound, tmp_path):
    return shutil.copytree(sound, tmp_path / "kb")


def flip_last_bit(file):
    data = file.read_bytes()
    file.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))


def test_one_wrong_bit_in_any_file_is_noticed(path):
    files = [*path.glob("base-*/*"), *path.glob("overlay-*/*")]
    assert len(files) > 100
    for file in files:
        flip_last_bit(file)
        with pytest.raises(SameasError, match=f"damaged: .*{file.name} does not match its checksum"):
            KnowledgeBase(path)
        flip_last_bit(file)
    assert len(KnowledgeBase(path)) == 3


@pytest.mark.parametrize(
    ("pattern", "harm", "cause"),
    [
        ("base-*/graph.first.npy", lambda file: os.truncate(file, 9), "has 9 bytes"),
        ("base-*/ids.marisa", lambda file: file.unlink(), "ids.marisa is missing"),
        ("overlay-*", shutil.rmtree, "is missing"),
        ("manifest.json", lambda file: os.truncate(file, 50), "manifest.json is missing or cannot be read"),
        ("manifest.json", lambda file: file.write_text(file.read_text().replace("false", "true")), "its checksum"),
    ],
)
def test_a_damaged_kb_is_refused_with_the_cause(sameas, path, pattern, harm, cause):
    harm(*path.glob(pattern))
    for command in (("link", "--text", "Oslo", "--kb"), ("kb", "update", "--remove", "oslo")):
        outcome = sameas(*command, path)
        assert (outcome.code, outcome.out) == (2, "") and cause in outcome.err


def test_a_kb_without_its_manifest_can_be_built_again(path):
    (path / "manifest.json").write_text("")
    assert len(KnowledgeBase.build(ROWS, path=path)) == 2


@pytest.mark.parametrize(("version", "fix"), [(99, "Upgrade sameas"), ("one", "Restore it")])
def test_another_format_is_refused(path, version, fix):
    manifest = path / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": version}))
    with pytest.raises(SameasError, match=f"{version}.*{fix}"):
        KnowledgeBase(path)


@pytest.fixture
def read(monkeypatch):
    """Makes every KB count as large, and lists the files that are read in full."""
    files, crc = [], checksums._crc
    monkeypatch.setattr(checksums, "ALWAYS_READ", 500_000)
    monkeypatch.setattr(checksums, "_crc", lambda file, *part: (part or files.append(file), crc(file, *part))[1])
    return files


def test_a_large_kb_is_read_only_where_it_was_touched(sameas, path, read):
    KnowledgeBase(path)
    assert len(read) > 100  # it is a copy
    read.clear()
    KnowledgeBase(path).update(remove="lima")
    assert {file.suffix for file in read if file.parent.name.startswith("base-")} == {".marisa"}
    assert sameas("kb", "check", path).code == 0
    assert set(path.glob("base-*/*")) <= set(read)
    flip_last_bit(*path.glob("base-*/graph.neighbour.npy"))
    with pytest.raises(SameasError, match="graph.neighbour.npy does not match"):
        KnowledgeBase(path)


@pytest.mark.parametrize(("name", "openings"), [("ids.marisa", 1), ("names.spellings.first_posting.npy", 6)])
def test_decay_that_changes_no_time_stamp_is_found_within_one_round(path, read, monkeypatch, name, openings):
    monkeypatch.setattr(checksums, "_stamp", lambda file, crc: [file.stat().st_size, crc])
    KnowledgeBase(path)
    flip_last_bit(*path.glob(f"base-*/{name}"))
    with pytest.raises(SameasError, match=f"{name} does not match"):
        for _ in range(openings):
            KnowledgeBase(path)
    with pytest.raises(SameasError, match=f"{name} does not match"):
        KnowledgeBase(path)


def test_kernels_stay_within_arrays_whatever_they_hold():
    chance, index = np.random.default_rng(0), SpellingIndex.of(["oslo", "olso", "lima", "lisbon"])

    def garbled(array):
        limits = np.iinfo(array.dtype)
        noise = chance.integers(limits.min, limits.max, len(array), array.dtype)
        return frozen(np.where(chance.random(len(array)) < 0.5, noise, array))

    for name in ("first_posting", "posting", "first_gram", "gram") * 10:
        damaged = replace(index, **{name: garbled(getattr(index, name))})
        assert set(damaged.nearest(index.query(["oslo", "lisboa"]), 3, 0.1)[1]) <= {0, 1, 2, 3}
    bags = Bags.of(50, np.arange(50), np.arange(50), np.ones(50), 1)
    assert replace(bags, first=garbled(bags.first)).overlap(np.arange(50), WordSets([[3]]), np.zeros(50)).max() <= 1


def test_a_second_writer_is_turned_away_while_readers_go_on(path, monkeypatch):
    monkeypatch.setattr(folder, "SECONDS_WAITED", 0.05)
    with folder.write_lock(path):
        for write in (lambda: KnowledgeBase.build(ROWS, path=path), lambda: KnowledgeBase(path).update(remove="no")):
            with pytest.raises(SameasError, match="another build or update"):
                write()
        assert len(KnowledgeBase(path)) == 3


def test_a_copy_does_not_replace_updates(sound, path):
    KnowledgeBase(sound).copy(path)  # nothing is lost, since it is the same
    KnowledgeBase(path).update(remove="no")
    with pytest.raises(SameasError, match="has updates"):
        KnowledgeBase(sound).copy(path)


def test_a_temporary_kb_leaves_nothing_behind(sound):
    kb = KnowledgeBase(sound).copy()
    home = kb.snapshot.folder
    assert home.exists() and "lima" in kb
    del kb
    assert not home.exists()
