"""What the routes work with."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Request

from sameas.errors import SameasError
from sameas.formats.corpora.iris import is_iri
from sameas.runtime.parallel import thread_count
from sameas.server.access import Access
from sameas.server.catalogue import Catalogue
from sameas.server.linking import Reloader
from sameas.server.processes import WorkerPool
from sameas.server.review.manager import ReviewManager

_GEONAMES = "https://sws.geonames.org/"


class Services:
    def __init__(
        self,
        kb: Path | None,
        model: Path | None,
        entity_prefix: str | None,
        data: Path,
        access: Access,
        threads: int | None,
    ) -> None:
        if entity_prefix is not None and not is_iri(entity_prefix):
            raise SameasError(f"--entity-prefix must start an address, as {_GEONAMES} does, and not {entity_prefix!r}.")
        self.access = access
        self.entity_prefix = entity_prefix or (None if kb else _GEONAMES)
        self.kb_name = kb and kb.resolve().name
        self._reloader = Reloader(kb, model)
        count = thread_count(threads)
        self._workers = WorkerPool(count, partial(Reloader, kb, model)) if count > 1 else None
        self.reviews = ReviewManager(data, threads)
        self._turn = asyncio.Lock()
        self._first_worker: asyncio.Future[None] | None = None

    @property
    def catalogue(self) -> Catalogue:
        """It may have to open the KB again, so ask for it off the thread that answers requests."""
        return self._reloader.get().catalogue

    async def link(self, method: Callable[..., bytes], *arguments: Any) -> bytes:
        """Call a method of `Linking`, off the thread that answers requests. No request waits for a worker to start."""
        if self._workers:
            self._first_worker = self._first_worker or asyncio.ensure_future(self._workers.wait_for_one())
            if self._first_worker.done():
                return await self._workers.call(Reloader.call, method, *arguments)
        async with self._turn:
            return await asyncio.to_thread(self._reloader.call, method, *arguments)

    def close(self) -> None:
        self.reviews.close()
        if self._workers:
            self._workers.close()


async def _services(request: Request) -> Services:
    return request.app.state.services


ServicesDep = Annotated[Services, Depends(_services)]
