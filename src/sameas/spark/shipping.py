"""Getting a linker to the executors. Each fetches the KB once, and its Python workers share the mapped files."""

import hashlib
import json
import logging
import zipfile
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pyspark import SparkContext, SparkFiles

from sameas.formats.storage.files import atomic_output
from sameas.kb.knowledge_base import KnowledgeBase
from sameas.linking.linker import Linker
from sameas.runtime.progress import notes


@dataclass(frozen=True)
class Shipped:
    """What a task needs to open the linker."""

    kb: str | None
    """None for the built-in gazetteer, which comes with sameas."""
    model: str
    options: tuple[tuple[str, Any], ...]


def _outgoing(name: str) -> Path:
    """Executors that join later fetch from here too, so it lasts until Spark removes its own folder."""
    folder = Path(SparkFiles.getRootDirectory(), "sameas-outgoing")
    folder.mkdir(exist_ok=True)
    return folder / name


def _ship_kb(context: SparkContext, kb: KnowledgeBase) -> str:
    folder, manifest = kb.snapshot.folder, json.dumps(kb.snapshot.manifest, indent=2)
    archive = _outgoing(f"sameas-kb-{hashlib.sha256(manifest.encode()).hexdigest()[:16]}.zip")
    if not archive.exists():
        layers = [folder / name for layer in ("base", "overlay") if (name := kb.snapshot.manifest[layer])]
        with atomic_output(archive) as stream, zipfile.ZipFile(stream, "w", strict_timestamps=False) as packed:
            packed.writestr("manifest.json", manifest)
            for path in (path for layer in layers for path in (layer, *layer.rglob("*"))):
                packed.write(path, path.relative_to(folder))
        context.addArchive(archive.as_uri())
    return archive.name


def _ship_model(context: SparkContext, linker: Linker) -> str:
    with TemporaryDirectory() as folder:
        linker.save(Path(folder, "model"))
        data = Path(folder, "model").read_bytes()
    path = _outgoing(f"sameas-{hashlib.sha256(data).hexdigest()[:16]}.model")
    if not path.exists():
        path.write_bytes(data)
        context.addFile(path.as_uri())
    return path.name


def ship(context: SparkContext, linker: Linker, options: dict[str, Any]) -> Shipped:
    """Files are named by their content, so a session sends each KB and model once, however often it links."""
    kb = None if linker.kb.snapshot.is_built_in else _ship_kb(context, linker.kb)
    return Shipped(kb, _ship_model(context, linker), tuple(options.items()))


@lru_cache(2)
def received(shipped: Shipped) -> Linker:
    notes.setLevel(logging.ERROR)  # the driver has given the notes
    return Linker(shipped.kb and SparkFiles.get(shipped.kb), SparkFiles.get(shipped.model), **dict(shipped.options))
