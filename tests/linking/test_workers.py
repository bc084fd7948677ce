from dataclasses import replace
from functools import partial

import pytest

from sameas import KnowledgeBase, Linker
from sameas.linking import workers
from sameas.linking.model.storage import save_model
from sameas.linking.model.weights import built_in


@pytest.mark.parametrize("changed", [None, "kb", "model"])
def test_workers_answer_only_from_the_kb_and_model_that_the_run_opened(tmp_path, monkeypatch, changed):
    monkeypatch.setattr(workers, "SECONDS_ALONE", 0)
    kb = KnowledgeBase.build([{"id": "old", "name": "Borealis"}], path=tmp_path / "kb")
    save_model(built_in(), tmp_path / "model")
    linker = (make := partial(Linker, tmp_path / "kb", tmp_path / "model"))()
    if changed == "kb":
        kb.update({"id": "new", "name": "Borealis"}, remove="old")
    elif changed == "model":
        always_nil = replace(built_in().calibrations["attention"], nil={"bias": 50})
        save_model(replace(built_in(), calibrations={"attention": always_nil}), tmp_path / "model")
    else:
        monkeypatch.setattr(linker, "link_all", None)  # the work must not come back
    linked = workers.link_stream(linker, make, [{"text": "She left Borealis."}] * 3, threads=2)
    assert [document["mentions"][0]["entity"] for document in linked] == ["old"] * 3
