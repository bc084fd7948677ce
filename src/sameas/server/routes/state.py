"""The JSON API of `serve --state`: a `Resolver`'s methods."""

import asyncio
from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, Path, Query, Request

from sameas.clustering.state.folder import Unavailable
from sameas.server.messages import Json, Refusal, parse_json
from sameas.server.routes import schemas
from sameas.server.services import ServicesDep

if TYPE_CHECKING:
    from sameas.clustering.live.resolver import Resolver

routes = APIRouter(prefix="/api/state", tags=["Live rows"])

Answer = TypeVar("Answer")

_ROW = schemas.body(
    {"type": "object", "description": "Some of the table's columns.", "examples": [{"id": "c21", "name": "Ana Silva"}]},
    "application/json",
)
_MOST_EVENTS = 10_000


class _State:
    def __init__(self, services: ServicesDep) -> None:
        if services.resolver is None:
            raise Refusal(404, "This server has no state. Start it with --state FOLDER.")
        self.resolver: Resolver = services.resolver
        self._turn = services.one_change_at_a_time

    async def read(self, method: Callable[..., Answer], *arguments: Any, **options: Any) -> Answer:
        try:
            return await asyncio.to_thread(method, *arguments, **options)
        except Unavailable as error:
            raise Refusal(503, str(error)) from None

    async def change(self, method: Callable[..., Answer], argument: Any) -> Answer:
        """Changes queue here, so that those which wait for a batch run do not take the threads that searches need."""
        async with self._turn:
            return await self.read(method, argument)

    async def stored(self, row_id: str) -> Any:
        if not (found := await self.read(self.resolver.find, row_id)):
            raise Refusal(404, f"No row has the id {row_id[:80]!r}.")
        return found


async def _state(services: ServicesDep) -> _State:
    return _State(services)


State = Annotated[_State, Depends(_state)]
RowId = Annotated[str, Path(examples=["c01"], description="Where files share ids, FILE:ID.")]


def _with_kinds(changes: list[Any]) -> dict[str, Any]:
    return {"changes": [{"kind": change.kind} | asdict(change) for change in changes]}


@routes.post("/search", response_model=schemas.Matches, openapi_extra=_ROW)
async def search_rows(request: Request, state: State, limit: Annotated[int, Query(ge=1, le=100)] = 5) -> Json:
    """The clusters that a row may belong to, the likeliest first. Nothing is stored."""
    matches = await state.read(state.resolver.search, parse_json(await request.body()), limit=limit)
    return Json({"matches": list(map(asdict, matches))})


@routes.post("/rows", response_model=schemas.Placement, openapi_extra=_ROW)
async def add_row(request: Request, state: State) -> Json:
    """Store a row, in place of any that has its id. It is on disk when the answer comes."""
    placed = await state.change(state.resolver.add, parse_json(await request.body()))
    return Json(asdict(placed) | _with_kinds(placed.changes))


@routes.get("/rows/{row:path}", response_model=schemas.Placement)
async def find_row(state: State, row: RowId) -> Json:
    """Where a stored row stands now."""
    return Json(asdict(await state.stored(row)))


@routes.delete("/rows/{row:path}", response_model=schemas.Changes)
async def remove_row(state: State, row: RowId) -> Json:
    """Erase a row from the state's files."""
    await state.stored(row)
    return Json(_with_kinds(await state.change(state.resolver.remove, row)))


@routes.get("/clusters/{cluster}", response_model=schemas.Cluster)
async def cluster_rows(state: State, cluster: Annotated[int, Path(ge=1, examples=[1])]) -> Json:
    """A cluster's rows. A retired id gives the cluster that it merged into."""
    if (now := await state.read(state.resolver.successor, cluster)) is None:
        raise Refusal(404, f"Cluster {cluster} has no rows and no successor.")
    return Json({"cluster": now, "rows": await state.read(state.resolver.rows, now)})


@routes.get("/changes", response_model=schemas.Events)
async def list_changes(
    state: State,
    after: Annotated[int, Query(ge=0, description="The number of the last event that you have seen.")] = 0,
    limit: Annotated[int, Query(ge=1, le=_MOST_EVENTS)] = 1000,
) -> Json:
    """The feed of changes, live and batch, in order."""
    return Json({"events": list(map(asdict, await state.read(state.resolver.changes, after, limit=limit)))})
