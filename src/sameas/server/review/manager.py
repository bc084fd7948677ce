"""The stored reviews, and the few that are open."""

import asyncio
import os
import secrets
import shutil
import sys
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any

from sameas.errors import SameasError
from sameas.formats.options import SeveralSheetsError
from sameas.formats.storage.files import empty_file
from sameas.runtime.progress import notes
from sameas.server.messages import Refusal
from sameas.server.processes import WorkerPool
from sameas.server.review.folder import Folder, Options, stored_reviews
from sameas.server.review.stage import Stage
from sameas.server.review.unpacking import check_unpacked_size

MOST_OPEN = 3
_UNPACKS_TO = 10
_SECONDS_UPLOAD_IDLES = 3600


def _start_session(folder: Folder, stage: Stage, threads: int | None) -> Any:
    if hasattr(os, "nice"):
        os.nice(5)  # give linking priority over clustering
    from sameas.server.review.session import Session

    return Session(folder, stage, threads)


def _sync(path: Path) -> None:
    with path.open("ab") as file:
        os.fsync(file.fileno())


async def _write(blocks: AsyncIterator[bytes], drafts: list[Path], sizes: list[int]) -> None:
    block = b""
    for draft, size in zip(drafts, [*sizes, sys.maxsize], strict=True):
        with draft.open("wb") as file:
            while (room := size - file.tell()) and (block or (block := await anext(blocks, b""))):
                file.write(block[:room])
                block = block[room:]


class _OpenReview:
    def __init__(self, folder: Folder, options: Options | None, threads: int | None) -> None:
        self.folder, self.stage = folder, Stage()
        self.name = (options or folder.load_run().options).title
        self.process = WorkerPool(1, partial(_start_session, folder, self.stage, threads))
        self.has_clusters = self.is_closed = False
        self.sheets: list[str] = []
        self.start(methodcaller("open", options))

    def start(self, work: Callable[[Any], None]) -> None:
        self.error: str | None = None
        self.stage.begin("Starting")
        self.work = asyncio.create_task(self._do(work))

    def close(self) -> None:
        self.is_closed = True
        self.process.close()

    async def _do(self, work: Callable[[Any], None]) -> None:
        try:
            await self.process.call(work)
            self.has_clusters = True
        except SeveralSheetsError as error:
            self.error, self.sheets = str(error), error.sheets
        except SameasError as error:
            self.error = str(error)
        except Refusal as refusal:
            self.error, self.has_clusters = refusal.message, False
            if refusal.status == 409:  # another server has locked the folder, or another version wrote it
                self.close()
        except Exception as error:
            notes.warning(f"Clustering {self.name} failed: {error.__cause__ or error!r}")
            self.error, self.has_clusters = "Clustering failed. The server has printed the cause.", False
        if not self.has_clusters and not self.is_closed:
            self.close()
            if not self.folder.run_file.exists() and not self.folder.decisions_file.exists():
                shutil.rmtree(self.folder.path, ignore_errors=True)


class ReviewManager:
    def __init__(self, home: Path, threads: int | None) -> None:
        self.home, self._threads = home.resolve(), threads
        self._open: dict[str, _OpenReview] = {}

    def listing(self) -> list[dict[str, Any]]:
        """The stored reviews, the most recently changed first."""
        found = []
        for folder in stored_reviews(self.home):
            # One that cannot be read is listed too, or its decisions would seem to be gone.
            review: dict[str, Any] = {"id": folder.path.name, "name": folder.path.name, "rows": None}
            with suppress(Refusal, OSError):
                run = folder.load_run()
                review |= {"name": run.options.title, "rows": run.rows}
            found.append(review | {"changed": folder.changed, "has_decisions": folder.decisions_file.exists()})
        return found

    async def upload(self, blocks: AsyncIterator[bytes], options: Options, sizes: list[int], limit: int) -> str:
        """The blocks hold the files one after another. `sizes` are the lengths of all but the last."""
        if len(sizes) != len(options.others):
            raise SameasError("Give the size of each file but the last.")
        with ExitStack() as stack:
            drafts = [stack.enter_context(self._draft()) for _ in options.names]
            await _write(blocks, drafts, sizes)
            for draft, name in zip(drafts, options.names, strict=True):
                await asyncio.to_thread(_sync, draft)
                await asyncio.to_thread(check_unpacked_size, draft, name, _UNPACKS_TO * limit // len(drafts))
            id = await asyncio.to_thread(options.review_id, drafts)
            self._adopt(drafts, id, options)
        return id

    def add_file(self, content: bytes, options: Options) -> str:
        """As `upload`, for the command line. A review that exists keeps its options."""
        with self._draft() as draft:
            draft.write_bytes(content)
            _sync(draft)
            if not self._folder(id := options.review_id([draft])).run_file.exists():
                self._adopt([draft], id, options)
        return id

    async def status(self, id: str) -> dict[str, Any]:
        """Opens the review if need be. A failure is reported once, so that asking again tries again."""
        review = self._opened(id)
        known = {"id": id, "name": review.name, "error": review.error}
        if not review.work.done():
            return known | {"state": "running"} | review.stage.read()
        if not review.has_clusters:
            self._close(id)
            has_decisions = review.folder.decisions_file.exists()
            return known | {"state": "failed", "has_decisions": has_decisions, "sheets": review.sheets}
        review.error = None
        return known | {"state": "ready"} | await self.call(id, methodcaller("summary"))

    async def call(self, id: str, method: Callable[[Any], Any]) -> Any:
        try:
            return await self._ready(id).process.call(method)
        except Refusal as refusal:
            if refusal.status == 503:
                self._close(id)
            raise

    async def download(self, id: str, name: str) -> bytes:
        """Decisions come from the disk, so that they can be had even if the review cannot be opened."""
        if name == (stored := self._folder(id).decisions_file).name:
            with suppress(OSError):
                return stored.read_bytes()
        return await self.call(id, methodcaller("download", name))

    def name(self, id: str) -> str:
        with suppress(Refusal, OSError):
            return self._folder(id).load_run().options.name
        return id

    def start(self, id: str, work: Callable[[Any], None]) -> None:
        self._ready(id).start(work)

    async def delete(self, id: str) -> None:
        self._close(id)
        if not (folder := self._folder(id)).path.is_dir():
            raise Refusal(404, "There is no such review.")
        (await asyncio.to_thread(folder.lock)).release()
        shutil.rmtree(folder.path, ignore_errors=True)

    def close(self) -> None:
        for id in list(self._open):
            self._close(id)

    def _folder(self, id: str) -> Folder:
        return Folder(self.home / id)

    @contextmanager
    def _draft(self) -> Iterator[Path]:
        draft = self.home / f".upload.{secrets.token_hex(4)}.tmp"
        try:
            self.home.mkdir(0o700, parents=True, exist_ok=True)
            for other in self.home.glob(".upload.*.tmp"):  # left by a server that was killed
                with suppress(OSError):
                    if time.time() - other.stat().st_mtime > _SECONDS_UPLOAD_IDLES:
                        other.unlink()
            draft.touch(0o600, exist_ok=False)
            yield draft
        except OSError as error:
            raise Refusal(
                507, f"The table could not be stored ({error.strerror}). Check the server's --data."
            ) from None
        finally:
            with suppress(OSError):
                draft.unlink()

    def _adopt(self, drafts: list[Path], id: str, options: Options) -> None:
        for draft, name in zip(drafts, options.names, strict=True):
            if not draft.stat().st_size:
                raise empty_file(name)
        self._close(id)
        folder = self._folder(id)
        folder.path.mkdir(0o700, exist_ok=True)
        for draft, path in zip(drafts, folder.table_files(options).values(), strict=True):
            draft.replace(path)
        self._opened(id, options)

    def _opened(self, id: str, options: Options | None = None) -> _OpenReview:
        self._open[id] = (
            self._open.pop(id) if id in self._open else _OpenReview(self._folder(id), options, self._threads)
        )
        # Close the least recently used reviews, idle ones before busy ones.
        others = sorted(list(self._open)[:-1], key=lambda other: not self._open[other].work.done())
        for other in others[: max(0, len(self._open) - MOST_OPEN)]:
            self._close(other)
        return self._open[id]

    def _ready(self, id: str) -> _OpenReview:
        review = self._opened(id)
        if not review.work.done() or not review.has_clusters:
            raise Refusal(409, review.error or "The table is being clustered. Wait until its state is ready.")
        return review

    def _close(self, id: str) -> None:
        if review := self._open.pop(id, None):
            review.close()
