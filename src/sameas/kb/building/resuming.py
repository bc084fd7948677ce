"""Keeping the work of a build that was stopped, so that running it again goes on from there."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sameas.errors import SameasError
from sameas.runtime.fingerprint import source_fingerprint
from sameas.runtime.progress import notes

_BYTES_WORTH_KEEPING = 16 << 20


@contextmanager
def resumable(work: Path, plan: str, is_spent: bool = False) -> Iterator[None]:
    """Make the folder `work`, or reuse it if the same code left it for the same `plan`. Success removes it."""
    if is_spent:
        _discard(work)
    code = source_fingerprint(__name__, "**/*.py", "text/languages/*.toml")
    marker = work / f"plan-{hashlib.sha256(f'{plan} {code}'.encode()).hexdigest()[:24]}"
    if marker.exists():
        notes.info("Going on from where this build was stopped.")
        shutil.rmtree(work / "scratch", ignore_errors=True)
    else:
        if work.exists():
            notes.info("Starting afresh: the unfinished build here had other sources or options.")
            _discard(work)
        work.mkdir()
        marker.touch()
    try:
        yield
    except (SameasError, OSError):
        if sum(file.stat().st_size for file in work.rglob("*") if file.is_file()) < _BYTES_WORTH_KEEPING:
            _discard(work)
        raise
    _discard(work)


def _discard(work: Path) -> None:
    """The marker is removed first. Otherwise a kill could leave steps that look finished but lack some files."""
    with suppress(OSError):
        for marker in work.glob("plan-*"):
            marker.unlink()
        shutil.rmtree(work, ignore_errors=True)
