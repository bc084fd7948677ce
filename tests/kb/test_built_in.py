import shutil
from pathlib import Path

import pytest

import sameas
from sameas.kb.built_in import indexing_fingerprint
from sameas.runtime import fingerprint


@pytest.mark.parametrize(
    ("file", "matters"),
    [
        ("kb/gazetteer/entities.csv.xz", True),
        ("kb/baseline/spotting.py", True),
        ("text/languages/en.toml", True),
        ("kb/sources/tables/cells.py", True),
        ("linking/linker.py", False),
    ],
)
def test_the_gazetteer_is_indexed_again_only_if_what_made_it_changes(file, matters, tmp_path, monkeypatch):
    before = indexing_fingerprint()
    shutil.copytree(Path(sameas.__file__).parent, tmp_path / "sameas", ignore=shutil.ignore_patterns("__pycache__"))
    with (tmp_path / "sameas" / file).open("r+b") as changed:
        changed.write(b"?")
    monkeypatch.setattr(fingerprint, "_SOURCE_ROOT", tmp_path)
    monkeypatch.setattr(fingerprint, "module_source", fingerprint.module_source.__wrapped__)
    monkeypatch.setattr("sameas.kb.built_in.source_fingerprint", fingerprint.source_fingerprint.__wrapped__)
    assert (indexing_fingerprint() != before) == matters
