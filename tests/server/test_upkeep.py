"""What a server that runs for a long time does about its files."""

import os
from dataclasses import replace

import pytest

from sameas import KnowledgeBase, SameasError
from sameas.linking.model.storage import save_model
from sameas.linking.model.weights import built_in
from sameas.server.linking import Choices, Reloader
from sameas.server.review.folder import Options
from sameas.server.review.manager import ReviewManager


def test_a_replaced_model_is_served_and_a_damaged_one_is_not(examples, tmp_path, caplog):
    def answer():
        return reloader.get().one(b'{"text": "Mercury is a toxic liquid metal."}', Choices(coherence="none"))

    KnowledgeBase.build(examples / "mercury" / "kb", path=(kb := tmp_path / "kb"), threads=1)
    save_model(built_in(), model := tmp_path / "my.model")
    reloader = Reloader(kb, model)
    first = answer()
    save_model(replace(built_in(), local={name: -weight for name, weight in built_in().local.items()}), model)
    second = answer()
    assert second != first
    model.write_bytes(model.read_bytes()[:100])
    assert answer() == answer() == second and caplog.text.count("served as they were") == 1
    save_model(built_in(), model)
    assert answer() == first


def test_an_upload_removes_the_drafts_of_a_killed_server_and_spares_those_in_progress(tmp_path):
    stale, live, other = (tmp_path / name for name in (".upload.00000000.tmp", ".upload.11111111.tmp", "notes.tmp"))
    for path in (stale, live, other):
        path.write_text("name\n")
    for path in (stale, other):
        os.utime(path, (10**9, 10**9))
    with pytest.raises(SameasError, match="the file is empty"):
        ReviewManager(tmp_path, threads=1).add_file(b"", Options())
    assert set(tmp_path.iterdir()) == {live, other}
