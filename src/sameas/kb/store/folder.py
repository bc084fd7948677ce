"""A KB's folder: immutable files, and a manifest that names them and is replaced in one step."""

import json
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sameas.errors import SameasError
from sameas.formats.storage import drafts, versions
from sameas.formats.storage.files import atomic_output
from sameas.kb.store import checksums, meanings, segment
from sameas.kb.store.left_out import load_left_out
from sameas.kb.store.overlay import Overlay
from sameas.kb.store.segment import Segment
from sameas.kb.store.snapshot import Snapshot
from sameas.runtime.progress import notes

MODEL = "linker.model"
"""The file, in the base, of a KB that trained a linker of its own."""
BUILD, UPDATE = ".sameas-build", ".sameas-update"
"""The folders of an unfinished build and update."""
SECONDS_WAITED = 120.0

_MANIFEST, _LOCK = "manifest.json", ".sameas-lock"
_OWN_PREFIXES = (".sameas-", f".{_MANIFEST}.", f".{checksums.CHECKED}.")
_LAYERS = ("base", "overlay")
_LAYER = re.compile(r"(base|overlay)-[0-9a-f]{12}")


class Damaged(SameasError):
    """A KB's files are not as they were written."""


def _is_own(entry: Path) -> bool:
    return bool(_LAYER.fullmatch(entry.name)) or entry.name.startswith(_OWN_PREFIXES)


def read_manifest(folder: Path) -> dict[str, Any]:
    if not folder.exists():
        raise SameasError(f"{folder}: there is no such KB. Check the name, or make one with `sameas kb build`.")
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        manifest = {}
    except OSError as error:
        raise SameasError(f"{folder}: cannot read this KB ({error.strerror}). Check its permissions.") from error
    if versions.KB.is_of(manifest):
        return manifest
    if (folder / BUILD).exists() and not (folder / _MANIFEST).exists():
        raise SameasError(f"{folder}: this KB's build has not finished. If it was stopped, run it again to go on.")
    if folder.is_dir() and any(_LAYER.fullmatch(entry.name) for entry in folder.iterdir()):
        raise _damaged(folder, f"{_MANIFEST} is missing or cannot be read")
    raise SameasError(
        f"{folder}: this is not a built KB. If it holds a KB's tables, run `sameas kb build {folder} -o my.kb`."
    )


def existing_manifest(folder: Path) -> dict[str, Any] | None:
    """None if the folder has no KB, or one whose manifest is too damaged to open."""
    with suppress(Damaged):
        return _checked_manifest(folder) if (folder / _MANIFEST).exists() else None
    return None


def _checked_manifest(folder: Path) -> dict[str, Any]:
    manifest = read_manifest(folder)
    versions.KB.check_version(manifest, folder)
    if manifest.get("checksum") != versions.checksum(manifest):
        raise _damaged(folder, f"{_MANIFEST} does not match its checksum")
    return manifest


def _damaged(folder: Path, cause: str) -> Damaged:
    return Damaged(f"{folder}: this KB is damaged: {cause}. Copy it again, or build it again with --replace.")


def _files(manifest: dict[str, Any], *layers: str) -> checksums.Listing:
    return {f"{manifest[layer]}/{name}": sums for layer in layers for name, sums in manifest["files"][layer].items()}


def open_folder(folder: Path, thorough: bool = False) -> Snapshot:
    manifest = _checked_manifest(folder)
    try:
        if not (cause := checksums.damage(folder, _files(manifest, *_LAYERS), thorough)):
            names = [Path(name).stem for name in manifest["files"]["overlay"]]
            parts = {name: segment.load_part(folder / manifest["overlay"], name) for name in names}
            overlay = Overlay(segment.load(Segment, folder / manifest["base"]), parts)
            model = (folder / manifest["base"] / MODEL).read_bytes() if manifest.get("linker") else None
            encoded = _open_meanings(folder, manifest, parts)
            lost = load_left_out(folder / manifest["base"], manifest)
            return Snapshot(folder.absolute(), manifest, overlay, overlay.segment(), model, encoded, left_out=lost)
    except PermissionError as error:
        raise SameasError(f"{folder}: cannot read {error.filename}. Check its permissions.") from error
    except (OSError, ValueError, RuntimeError, EOFError) as error:
        cause = str(error)
    if read_manifest(folder) != manifest:  # replaced while it was being opened
        return open_folder(folder, thorough)
    raise _damaged(folder, cause)


def _open_meanings(folder: Path, manifest: dict[str, Any], parts: dict[str, Any]) -> meanings.Meanings | None:
    if "encoder" not in manifest:
        return None
    stored = segment.load(meanings.StoredMeanings, folder / manifest["base"], meanings.FILES)
    return meanings.Meanings(manifest["encoder"], stored, parts)


def check_destination(folder: Path) -> None:
    """Fail before long work unless the folder is new, empty or a KB, whole or not."""
    if not folder.parent.is_dir():
        raise SameasError(f"{folder}: there is no folder {folder.parent}. Create it, or write somewhere else.")
    if not folder.exists():
        return
    if folder.is_dir():
        entries = list(folder.iterdir())
        others = {entry.name for entry in entries if not _is_own(entry)}
        if not others or (len(others) < len(entries) and others <= {_MANIFEST, checksums.CHECKED}):
            return
    try:
        read_manifest(folder)
    except SameasError:
        raise SameasError(f"{folder}: this exists and is not a KB, so it is left alone. Choose another name.") from None


@contextmanager
def write_lock(folder: Path) -> Iterator[None]:
    """Other writers wait. The system frees the lock of a process that is killed."""
    import filelock

    check_destination(folder)
    is_new, lock = not folder.exists(), filelock.FileLock(folder / _LOCK)
    try:
        folder.mkdir(exist_ok=True)
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            notes.info(f"Waiting for another build or update of {folder} to finish.")
            lock.acquire(timeout=SECONDS_WAITED)
        try:
            yield
        finally:
            lock.release()
    except filelock.Timeout:
        raise SameasError(f"{folder}: another build or update is writing this KB. Try again when it ends.") from None
    except OSError as error:
        raise SameasError(
            f"{folder}: could not write this KB ({error.strerror or error}). "
            "Check that the disk has room and that you may write there."
        ) from error
    finally:
        with suppress(OSError, filelock.Timeout):
            if is_new and all(entry.name == _LOCK for entry in folder.iterdir()):
                with lock.acquire(timeout=0), suppress(OSError):
                    (folder / _LOCK).unlink()
                (folder / _LOCK).unlink(missing_ok=True)
                folder.rmdir()


def publish(folder: Path, facts: dict[str, Any], **layers: Path | None) -> None:
    """Make these folders the KB's base or overlay; a layer that is not given stays as `facts` has it.

    Readers see the old KB or the new one, never a part. The caller holds the `write_lock`.
    """
    manifest: dict[str, Any] = versions.KB.header | {"base": None, "overlay": None} | facts
    manifest["files"] = dict(manifest.pop("files", {}))
    for layer, source in layers.items():
        manifest["files"][layer] = checksums.listing(source) if source else {}
        manifest[layer] = source and f"{layer}-{secrets.token_hex(6)}"
    if not manifest.keys() & {"encoder", "left_out_names"} and "graph.relation.npy" in manifest["files"]["base"]:
        manifest["version"] = 1  # it uses nothing that version 2 adds
    manifest["checksum"] = versions.checksum(manifest)
    try:
        for layer, source in layers.items():
            if source:
                _copy_permissions(source, folder)
                drafts.sync_folder(source)
                drafts.rename(source, folder / manifest[layer])
        checksums.trust(folder, _files(manifest, *layers))
        with atomic_output(folder / _MANIFEST) as stream:
            stream.write(json.dumps(manifest, indent=1).encode() + b"\n")
    finally:
        _remove_unused(folder)


def _copy_permissions(layer: Path, folder: Path) -> None:
    """Give the new layer the permissions of the old KB."""
    with suppress(OSError):  # a first build, or a disk without permissions
        for file in layer.iterdir():
            shutil.copymode(folder / _MANIFEST, file)
        shutil.copymode(folder, layer)


def _remove_unused(folder: Path) -> None:
    """Remove the layers that the manifest does not name. On Windows, those in use are left for a later writer."""
    with suppress(SameasError):
        used = [read_manifest(folder).get(layer) for layer in _LAYERS] if (folder / _MANIFEST).exists() else []
        for entry in folder.iterdir():
            if _LAYER.fullmatch(entry.name) and entry.name not in used:
                shutil.rmtree(entry, ignore_errors=True)
