"""What the routes work with."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Request

import sameas
from sameas.formats.corpora.iris import GEONAMES, check_prefix
from sameas.runtime.parallel import thread_count
from sameas.server.access import Access
from sameas.server.catalogue import Catalogue
from sameas.server.corrections.store import CorrectedTexts
from sameas.server.linking import Reloader
from sameas.server.processes import WorkerPool
from sameas.server.review.manager import ReviewManager


class Services:
    def __init__(
        self,
        kb: Path | None,
        model: Path | None,
        entity_prefix: str | None,
        data: Path,
        access: Access,
        threads: int | None,
        state: Path | None = None,
    ) -> None:
        check_prefix(entity_prefix)
        self.access = access
        self.resolver = sameas.Resolver(state) if state else None
        self.one_change_at_a_time = asyncio.Lock()
        self.entity_prefix = entity_prefix or (None if kb else GEONAMES)
        self.kb_name = kb and kb.resolve().name
        self._reloader = Reloader(kb, model)
        count = thread_count(threads)
        self._workers = WorkerPool(count, partial(Reloader, kb, model)) if count > 1 else None
        self.reviews = ReviewManager(data, threads)
        self.texts = CorrectedTexts(data, None if self._reloader.get().kb.snapshot.is_built_in else kb)
        self._one_at_a_time = asyncio.Lock()
        self._first_worker: asyncio.Future[None] | None = None

    @property
    def catalogue(self) -> Catalogue:
        """This may reopen the KB, so do not read it on the event loop's thread."""
        return self._reloader.get().catalogue

    async def link(self, method: Callable[..., bytes], *arguments: Any) -> bytes:
        """Call a method of `Linking` in a worker, or in a thread until the first worker has started."""
        if self._workers:
            self._first_worker = self._first_worker or asyncio.ensure_future(self._workers.wait_for_one())
            if self._first_worker.done():
                return await self._workers.call(Reloader.call, method, *arguments)
        async with self._one_at_a_time:
            return await asyncio.to_thread(self._reloader.call, method, *arguments)

    def close(self) -> None:
        self.reviews.close()
        if self.resolver:
            self.resolver.close()
        if self._workers:
            self._workers.close()


async def _services(request: Request) -> Services:
    return request.app.state.services


ServicesDep = Annotated[Services, Depends(_services)]
