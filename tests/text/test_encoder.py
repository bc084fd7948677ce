import shutil
import sys

import huggingface_hub
import numpy as np
import pytest

from sameas import SameasError
from sameas.text.encoder import DEFAULT_ENCODER, Encoder
from tests.text.encoders import write_encoder


@pytest.fixture
def folder(tmp_path):
    return write_encoder(tmp_path / "synonyms")


@pytest.fixture
def hub(monkeypatch, folder):
    """A stand-in that has one encoder. It lists what it was asked for."""
    asked = []

    def download(name, file, revision=None):
        asked.append(name)
        if name not in ("someone/synonyms", DEFAULT_ENCODER):
            raise OSError("No route to the host")
        if not (folder / file).exists():
            missing = huggingface_hub.errors.RemoteEntryNotFoundError
            raise missing.__new__(missing)
        return folder / file

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    return asked


def test_a_vector_is_the_mean_of_its_tokens(folder):
    vectors = Encoder.load(folder).encode(["kidney failure", "renal insufficiency", "heart failure", "", "\ud800"])
    assert vectors @ vectors[0] == pytest.approx([1, 1, 0.5, 0, 0])


def test_a_models_own_pooling_is_preferred(tmp_path):
    vectors = Encoder.load(write_encoder(tmp_path, pooled=True)).encode(["kidney failure", "renal stone"])
    assert vectors[0] @ vectors[1] == pytest.approx(1)


def test_threads_keep_the_order(folder):
    encoder, texts = Encoder.load(folder), ["kidney", "heart rash", "lung " * 5000] * 50
    assert np.array_equal(encoder.encode(texts, 2), encoder.encode(texts))
    assert encoder.encode([]).shape == (0, encoder.dimensions)


def test_a_name_is_fetched_and_a_path_is_not(hub, folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    assert Encoder.load("synonyms").name == "synonyms"
    for mistyped in ("synonym", "synonyms/other", "./a/b", "../b", folder / "a"):
        with pytest.raises(SameasError, match="no such folder"):
            Encoder.load(mistyped)
    assert not hub
    assert Encoder.load("someone/synonyms").name == "someone/synonyms" and Encoder.load().name == DEFAULT_ENCODER


def test_a_failed_download_gives_the_cause_and_the_fix(hub, folder):
    with pytest.raises(SameasError, match="someone/else: cannot get .*No route.*a folder"):
        Encoder.load("someone/else")
    (folder / "model.onnx").unlink()
    with pytest.raises(SameasError, match="exported to ONNX"):
        Encoder.load("someone/synonyms")


def test_offline_the_cache_gives_whichever_model_it_has(folder, monkeypatch):
    def cached(name, file, revision=None):
        if not (folder / file).exists():
            raise huggingface_hub.errors.LocalEntryNotFoundError("Offline")
        return folder / file

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", cached)
    assert Encoder.load("someone/synonyms").dimensions == 10


@pytest.mark.parametrize("file", ["model.onnx", "tokenizer.json"])
def test_a_bad_or_missing_file_is_refused(folder, file):
    (folder / file).write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(SameasError, match="cannot be run as a sentence encoder"):
        Encoder.load(folder)
    (folder / file).unlink()
    with pytest.raises(SameasError, match="an encoder needs tokenizer.json"):
        Encoder.load(folder)


def test_the_hubs_layout_is_read_from_a_folder(folder):
    (folder / "onnx").mkdir()
    shutil.move(folder / "model.onnx", folder / "onnx" / "model_quantized.onnx")
    assert Encoder.load(folder).dimensions == 10


@pytest.mark.parametrize("module", ["onnxruntime", "tokenizers", "huggingface_hub"])
def test_a_missing_extra_is_named_before_any_download(hub, monkeypatch, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(SameasError, match='"semantic" extra'):
        Encoder.load()
    assert not hub
