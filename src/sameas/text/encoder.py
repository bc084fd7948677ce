"""A sentence encoder, run by ONNX Runtime: texts that mean the same get vectors that point the same way."""

import os
import textwrap
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from types import ModuleType

import numpy as np

from sameas.errors import SameasError, import_extra
from sameas.runtime.parallel import ordered_map, spans
from sameas.runtime.progress import task
from sameas.text.words import storable

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
# The default is pinned, since the built-in weights were fitted to its cosines.
_REVISIONS = {DEFAULT_ENCODER: "751bff37182d3f1213fa05d7196b954e230abad9"}
_MODELS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_POOLED = "sentence_embedding"
# Any texts would do that have nothing in common.
_UNRELATED = ("copper kettle", "parliament", "sore throat", "jazz trio", "glacier", "tax return", "zebra", "algebra")
_HIGHEST_BASELINE = 0.9
_MOST_TOKENS, _MOST_CHARACTERS, _TEXTS_A_JOB = 64, 2000, 64


def semantic_library(module: str) -> ModuleType:
    return import_extra(module, "semantic", "Matching by meaning")


def is_asked_for(semantic: bool, encoder: object) -> bool:
    if encoder is not None and not semantic:
        raise SameasError("An encoder is used only with --semantic (in Python, semantic=True). Give that too.")
    return semantic


class Encoder:
    """Threads may share one."""

    def __init__(self, name: str, model: bytes, tokenizer: bytes) -> None:
        """`model` and `tokenizer` are the contents of an ONNX file and of a tokenizer.json."""
        self.name, self.model, self.tokenizer = name, model, tokenizer
        runtime, tokenizers = semantic_library("onnxruntime"), semantic_library("tokenizers")
        runtime.disable_telemetry_events()
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            editable = tokenizers.Tokenizer.from_str(tokenizer.decode())
            editable.padding, editable.truncation = None, tokenizers.Truncation(max_length=_MOST_TOKENS)
            self._tokenizer = editable.compile()
            self._session = runtime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
            self._inputs = [given.name for given in self._session.get_inputs()]
            outputs = [output.name for output in self._session.get_outputs()]
            self._output = _POOLED if _POOLED in outputs else outputs[0]
            self.dimensions = len(self._pooled(self._tokenizer.encode("a name").ids))
        except Exception as error:  # ONNX Runtime's errors have no narrower class in common
            raise SameasError(
                f"{name}: this cannot be run as a sentence encoder ({_brief(error)}). It needs "
                f"a {_TOKENIZER}, and a model in one ONNX file that takes input_ids and gives vectors."
            ) from error

    @classmethod
    def load(cls, source: str | os.PathLike[str] | None = None) -> "Encoder":
        """From a folder, or by its name on the Hugging Face Hub. Nothing else in sameas downloads a model."""
        name = DEFAULT_ENCODER if source is None else os.fspath(source)
        for module in ("onnxruntime", "tokenizers"):  # a missing extra is reported before any download
            semantic_library(module)
        is_named = source is None or (isinstance(source, str) and not Path(name).exists() and _is_hub_name(name))
        model, tokenizer = _downloaded(name) if is_named else _in_folder(Path(name))
        try:
            return cls(name if is_named else Path(name).resolve().name, model.read_bytes(), tokenizer.read_bytes())
        except OSError as error:
            raise SameasError(f"{error.filename}: cannot read this ({error.strerror}). Check the file.") from error

    def encode(self, texts: Sequence[str], threads: int | None = 1) -> np.ndarray:
        """(texts, dimensions), each of unit length, or zero for a text without tokens."""
        jobs = [texts[start:stop] for start, stop in spans(len(texts), _TEXTS_A_JOB)]
        parts = map(self._encoded, jobs) if threads == 1 else ordered_map(self._encoded, jobs, threads)
        return np.concatenate([np.zeros((0, self.dimensions), np.float32), *parts])

    def similarity(self, cosines: np.ndarray) -> np.ndarray:
        """Cosines rescaled so that unrelated texts get about 0. Some encoders give any two texts a high cosine."""
        return (cosines - self._baseline) / (1 - self._baseline)

    @cached_property
    def _baseline(self) -> float:
        vectors = self.encode(_UNRELATED)
        return min(float((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean()), _HIGHEST_BASELINE)

    def _encoded(self, texts: Sequence[str]) -> np.ndarray:
        # A quantised model scales each batch as a whole, so in a batch a text's vector would depend on the others.
        vectors = np.zeros((len(texts), self.dimensions), np.float32)
        for row, text in enumerate(texts):
            if tokens := self._tokenizer.encode(storable(text[:_MOST_CHARACTERS])).ids:
                vectors[row] = self._pooled(tokens)
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)

    def _pooled(self, tokens: list[int]) -> np.ndarray:
        """The model's own vector for the text, or else the mean of its tokens' vectors."""
        ids = np.array([tokens], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        [[output]] = self._session.run([self._output], {name: known[name] for name in self._inputs})
        return output.mean(0) if output.ndim == 2 else output


def _is_hub_name(name: str) -> bool:
    """OWNER/MODEL. If OWNER is a folder here, it is a mistyped path, and the Hub is not told of it."""
    owner, _, model = name.partition("/")
    return bool(owner and model) and "/" not in model and owner[0].isalnum() and not Path(owner).exists()


def _in_folder(folder: Path) -> tuple[Path, Path]:
    if not folder.is_dir():
        raise SameasError(
            f"{folder}: there is no such folder. An encoder is a folder, or a name on the Hugging Face Hub such as "
            f"{DEFAULT_ENCODER}."
        )
    model = next((folder / file for file in _MODELS if (folder / file).is_file()), None)
    if model is None or not (folder / _TOKENIZER).is_file():
        raise _incomplete(str(folder))
    return model, folder / _TOKENIZER


def _downloaded(name: str) -> tuple[Path, Path]:
    hub = semantic_library("huggingface_hub")
    revision = _REVISIONS.get(name)
    failure: Exception | None = None
    for file in _MODELS:
        try:
            with task(f"Fetching {name}"):
                model, tokenizer = (hub.hf_hub_download(name, part, revision=revision) for part in (file, _TOKENIZER))
            return Path(model), Path(tokenizer)
        except hub.errors.RemoteEntryNotFoundError:
            continue
        except hub.errors.LocalEntryNotFoundError as error:  # offline, the cache may hold a later one
            failure = error
        except Exception as error:  # the Hub's, its HTTP client's or the disk's
            failure = error
            break
    if failure is None:
        raise _incomplete(name)
    raise SameasError(
        f"{name}: cannot get this encoder from the Hugging Face Hub ({_brief(failure)}). Check the connection, the "
        "name and that it has an ONNX export, or give --encoder a folder that holds it."
    ) from failure


def _brief(error: Exception) -> str:
    return textwrap.shorten(str(error), 200)


def _incomplete(name: str) -> SameasError:
    return SameasError(
        f"{name}: an encoder needs {_TOKENIZER} and one of {', '.join(_MODELS)}. Choose one that was exported to ONNX."
    )
