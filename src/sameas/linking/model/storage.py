"""A linking model's file: a zip of JSON and plain NumPy arrays."""

import io
import json
import zipfile
import zlib
from dataclasses import fields, replace
from typing import Any

import msgspec
import numpy as np

from sameas.errors import SameasError
from sameas.formats.storage.files import StrPath, atomic_output, read_bytes
from sameas.formats.storage.versions import LINK_MODEL
from sameas.kb.store.bags import Bags, frozen
from sameas.linking.features.cues import TABLE_SIZE
from sameas.linking.model.memory import Memory
from sameas.linking.model.trees import Trees
from sameas.linking.model.weights import TAGGER_SLOTS, Model, from_settings

_SETTINGS, _MEMORY = "model.json", "memory.json"
_MEMORY_TYPES = {
    "ids": list[str],
    "aliases": list[tuple[str, int, int]],
    "unknown": dict[str, int],
    "rejected": dict[str, list[int]],
}
# What zipfile raises depends on which byte is wrong.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, LookupError, TypeError, ValueError)


def save_model(model: Model, path: StrPath) -> None:
    arrays = {"cue_weights": model.cue_weights, "tagger": model.tagger}
    files = {}
    if memory := model.memory:
        files[_MEMORY] = json.dumps({name: getattr(memory, name) for name in _MEMORY_TYPES}, indent=1).encode()
        arrays |= {"uses": memory.uses} | _parts("words", memory.words) | _parts("odds", memory.odds)
    if model.trees:
        arrays |= _parts("trees", model.trees)
    for name, array in arrays.items():
        if array is not None:
            np.save(buffer := io.BytesIO(), array, allow_pickle=False)
            files[f"{name}.npy"] = buffer.getvalue()
    # The files are listed here too, because a zip's directory has no checksum and could lose one unnoticed.
    settings = LINK_MODEL.header | model.settings() | {"files": list(files)}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in ({_SETTINGS: json.dumps(settings, indent=1).encode()} | files).items():
            # ZipInfo's fixed date makes equal models equal files.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    with atomic_output(path) as stream:
        stream.write(packed.getvalue())


def _parts(prefix: str, value: Any) -> dict[str, np.ndarray]:
    return {f"{prefix}.{part.name}": getattr(value, part.name) for part in fields(value)}


def load_model(path: StrPath) -> Model:
    return parse_model(read_bytes(path), path)


def parse_model(data: bytes, path: StrPath) -> Model:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            settings = json.loads(archive.read(_SETTINGS), parse_constant=_refuse)
            if not LINK_MODEL.is_of(settings):
                raise ValueError("it has another format")
            LINK_MODEL.check_version(settings, path)
            model = from_settings(settings)
            files = {name: archive.read(name) for name in settings["files"]}
        return replace(model, file_checksum=zlib.crc32(data), **_learnt_parts(files, len(model.tree_features)))
    except SameasError:
        raise
    except (*_DAMAGE, msgspec.ValidationError) as error:
        raise SameasError(
            f"{path}: this is not a linking model, or it is damaged ({str(error) or 'it is cut short'}). "
            "Restore it from a copy, or make one with `sameas train link`."
        ) from error


def _refuse(constant: str) -> None:
    raise ValueError(f"a weight is {constant}")


def _array(files: dict[str, bytes], name: str, dtype: type) -> np.ndarray:
    array = np.lib.format.read_array(io.BytesIO(files[f"{name}.npy"]), allow_pickle=False)
    if array.ndim != 1 or not np.can_cast(array.dtype, dtype, "same_kind") or not np.isfinite(array).all():
        raise ValueError(f"{name}.npy is not a list of {np.dtype(dtype)}")
    return array.astype(dtype)


def _learnt_parts(files: dict[str, bytes], tree_features: int) -> dict[str, Any]:
    """Kernels check no bounds, so every shape and index is checked here."""
    parts: dict[str, Any] = {}
    if _MEMORY in files:
        parts["memory"] = _memory(files)
    for name, size in (("cue_weights", TABLE_SIZE), ("tagger", TAGGER_SLOTS)):
        if f"{name}.npy" in files:
            parts[name] = _array(files, name, np.float32).reshape(size)
    if tree_features:
        roots, feature, child = (_array(files, f"trees.{name}", np.int32) for name in ("roots", "feature", "child"))
        parts["trees"] = Trees(roots, feature, _array(files, "trees.value", np.float64), child)
        if not parts["trees"].is_sound(tree_features):
            raise ValueError("its trees are broken")
    return parts


def _memory(files: dict[str, bytes]) -> Memory:
    stored = json.loads(files[_MEMORY])
    plain: dict[str, Any] = {name: msgspec.convert(stored[name], kind) for name, kind in _MEMORY_TYPES.items()}
    rows, uses = len(plain["ids"]), _array(files, "uses", np.int64)
    if len(uses) != rows or np.any(uses < 0) or not all(0 <= place < rows for _, place, _ in plain["aliases"]):
        raise ValueError("its counts do not fit its entities")
    return Memory(uses=uses, words=_bags(files, "words", rows), odds=_bags(files, "odds", rows), **plain)


def _bags(files: dict[str, bytes], name: str, rows: int) -> Bags:
    first, word = _array(files, f"{name}.first", np.int64), _array(files, f"{name}.word", np.int32)
    weight = _array(files, f"{name}.weight", np.float32)
    if len(first) != rows + 1 or np.any(np.diff(first, prepend=0) < 0) or not first[-1] == len(word) == len(weight):
        raise ValueError(f"its {name} do not fit its entities")
    return Bags(frozen(first), frozen(word), frozen(weight))
