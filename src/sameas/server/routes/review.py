"""The routes of the Review view. They are not public."""

import re
from operator import methodcaller
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Path, Query, Request, Response
from pydantic import BaseModel, Field

from sameas.server.messages import Json
from sameas.server.review.folder import Options
from sameas.server.routes import schemas
from sameas.server.services import ServicesDep

routes = APIRouter(prefix="/page/reviews", tags=["Review"])

_BYTES = "application/octet-stream"
_FILE = {"type": "string", "format": "binary"}

Id = Annotated[str, Path(pattern="^[0-9a-f]{16}$")]
Download = Literal[
    "clustered.csv",
    "clustered.xlsx",
    "clustered.parquet",
    "merged.csv",
    "merged.xlsx",
    "decisions.json",
    "model.json",
    "summary.html",
]


class Revision(BaseModel):
    revision: str = Field(description="That of the last answer. If the review has changed since, nothing is done.")


class Decision(Revision):
    action: Literal["confirm", "split", "merge"]
    row: int = Field(description="Any row of the cluster, counted from 0.")
    rows: list[int] = Field([], description="The rows that are not this entity, to split off, or to merge in.")


class Run(BaseModel):
    retrain: bool = False


@routes.get("")
def list_reviews(services: ServicesDep) -> Json:
    return Json({"reviews": services.reviews.listing()})


@routes.post("", status_code=202, openapi_extra=schemas.body(_FILE, _BYTES))
async def upload(request: Request, services: ServicesDep, options: Annotated[Options, Query()]) -> Json:
    """Start clustering the table that is the body. One that was uploaded before keeps its decisions."""
    return Json({"id": await services.reviews.upload(request.stream(), options, services.access.upload_bytes)}, 202)


@routes.get("/{id}")
async def review(services: ServicesDep, id: Id) -> Json:
    """Its `state`: running, with its `stage`; failed, with its `error` and any `sheets`; or ready, with its totals."""
    return Json(await services.reviews.status(id))


@routes.delete("/{id}", status_code=204)
async def delete_review(services: ServicesDep, id: Id) -> Response:
    """Delete the server's copy of the table, and the decisions."""
    await services.reviews.delete(id)
    return Response(status_code=204)


@routes.get("/{id}/clusters")
async def list_clusters(
    services: ServicesDep,
    id: Id,
    show: Literal["waiting", "reviewed", "all"] = "waiting",
    search: Annotated[str, Query(max_length=200)] = "",
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
) -> Json:
    """The review's clusters, the least confident first."""
    return Json(await services.reviews.call(id, methodcaller("listing", show, search, offset, limit)))


@routes.get("/{id}/rows/{row}")
async def cluster_of_row(
    services: ServicesDep, id: Id, row: int, also: Annotated[list[int] | None, Query(max_length=20)] = None
) -> Json:
    """A row's cluster, and those nearby or named by `also`. Every second piece of a cell differs from the first row."""
    return Json(await services.reviews.call(id, methodcaller("detail", row, also or [])))


@routes.get("/{id}/evidence")
async def evidence(services: ServicesDep, id: Id, first: int, second: int) -> Json:
    """Why the last run did or did not join two rows, field by field."""
    return Json(await services.reviews.call(id, methodcaller("evidence", first, second)))


@routes.post("/{id}/decisions")
async def decide(services: ServicesDep, id: Id, decision: Decision) -> Json:
    """Record a decision. It is on disk before the answer is sent."""
    method = methodcaller("decide", decision.revision, decision.action, decision.row, decision.rows)
    return Json(await services.reviews.call(id, method))


@routes.post("/{id}/undo")
async def undo(services: ServicesDep, id: Id, shown: Revision) -> Json:
    """Take back the last decision. If the last run obeyed it, that run is `stale` and is repeated."""
    answer = await services.reviews.call(id, methodcaller("undo", shown.revision))
    if answer["stale"]:
        services.reviews.start(id, methodcaller("repeat_run"))
    return Json(answer)


@routes.post("/{id}/runs", status_code=202)
async def run_again(services: ServicesDep, id: Id, run: Run) -> Json:
    """Cluster again, obeying every decision; with `retrain`, by a model that has learnt from them."""
    services.reviews.start(id, methodcaller("run_again", run.retrain))
    return Json({"id": id}, 202)


@routes.post("/{id}/imports", status_code=202, openapi_extra=schemas.body(_FILE, _BYTES))
async def import_decisions(request: Request, services: ServicesDep, id: Id) -> Json:
    """Add those of the decisions.json that is the body, perhaps of an earlier version of the table, and run again."""
    services.reviews.start(id, methodcaller("add_decisions", await request.body()))
    return Json({"id": id}, 202)


@routes.get("/{id}/downloads/{name}", response_class=Response, responses={200: {"content": {_BYTES: {}}}})
async def download(services: ServicesDep, id: Id, name: Download) -> Response:
    """In CSV, a cell that a spreadsheet would run has an apostrophe before it."""
    content = await services.reviews.download(id, name)
    stem = re.sub(r"[^\w -]+", "_", re.sub(r"(\.\w{1,8}){1,2}$", "", services.reviews.name(id)))[:80]
    disposition = f"attachment; filename=\"{name}\"; filename*=UTF-8''{quote(f'{stem}-{name}', safe='')}"
    return Response(content, media_type=_BYTES, headers={"Content-Disposition": disposition})
