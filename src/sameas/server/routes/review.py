"""The routes of the Review view. They are not public."""

import re
from operator import methodcaller
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Path, Query, Request, Response
from pydantic import BaseModel, Field

from sameas.server.messages import Json
from sameas.server.review.folder import Options, Tuning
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
    "matched.csv",
    "matched.xlsx",
    "merged.csv",
    "merged.xlsx",
    "decisions.json",
    "model.json",
    "summary.html",
]


class Revision(BaseModel):
    revision: str = Field(description="That of the last answer. If the review has changed since, nothing is done.")


class Action(BaseModel):
    action: Literal["confirm", "split", "merge"]
    row: int = Field(description="Any row of the cluster, counted from 0.")
    rows: list[int] = Field([], description="The rows to split off, or a row of each cluster to keep apart or merge.")


class Decision(Revision, Action):
    then: list[Action] = Field([], max_length=200, description="Further actions, which are kept or undone with it.")


class Run(BaseModel):
    retrain: bool = False
    options: Tuning | None = None


class Sample(BaseModel):
    anew: bool = Field(False, description="Draw a new sample, though there is one.")


class Answer(Revision):
    question: int = Field(ge=0)
    same: bool | None = Field(description="Null skips the question.")


class Upload(Options):
    sizes: list[Annotated[int, Field(ge=0)]] = Field([], description="The bytes of each file but the last.")


@routes.get("")
def list_reviews(services: ServicesDep) -> Json:
    return Json({"reviews": services.reviews.listing()})


@routes.post("", status_code=202, openapi_extra=schemas.body(_FILE, _BYTES))
async def upload(request: Request, services: ServicesDep, given: Annotated[Upload, Query()]) -> Json:
    """Start clustering the tables that are the body. Those that were uploaded before keep their decisions."""
    options, limit = Options(**given.model_dump()), services.access.upload_bytes
    return Json({"id": await services.reviews.upload(request.stream(), options, given.sizes, limit)}, 202)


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
    """The review's clusters, the most useful to review first."""
    return Json(await services.reviews.call(id, methodcaller("listing", show, search, offset, limit)))


@routes.get("/{id}/rows/{row}")
async def cluster_of_row(
    services: ServicesDep, id: Id, row: int, also: Annotated[list[int] | None, Query(max_length=20)] = None
) -> Json:
    """A row's cluster, and those nearby or named by `also`. Every second piece of a cell differs from the first row."""
    return Json(await services.reviews.call(id, methodcaller("detail", row, also or [])))


@routes.get("/{id}/columns")
async def columns(services: ServicesDep, id: Id) -> Json:
    """What a row was taken for, and each column's kind and weights."""
    return Json(await services.reviews.call(id, methodcaller("columns")))


@routes.get("/{id}/evidence")
async def evidence(services: ServicesDep, id: Id, first: int, second: int) -> Json:
    """Why the last run did or did not join two rows, field by field."""
    return Json(await services.reviews.call(id, methodcaller("evidence", first, second)))


@routes.post("/{id}/decisions")
async def decide(services: ServicesDep, id: Id, decision: Decision) -> Json:
    """Record a decision. It is on disk before the answer is sent."""
    then = [(each.action, each.row, each.rows) for each in decision.then]
    method = methodcaller("decide", decision.revision, decision.action, decision.row, decision.rows, then)
    return Json(await services.reviews.call(id, method))


@routes.post("/{id}/undo")
async def undo(services: ServicesDep, id: Id, shown: Revision) -> Json:
    """Take back the last decision. If the last run obeyed it, that run is `stale` and is repeated."""
    return await _retraced(services, id, methodcaller("undo", shown.revision))


@routes.post("/{id}/redo")
async def redo(services: ServicesDep, id: Id, shown: Revision) -> Json:
    """Make the decision that was last undone again."""
    return await _retraced(services, id, methodcaller("redo", shown.revision))


async def _retraced(services: ServicesDep, id: str, method: methodcaller) -> Json:
    answer = await services.reviews.call(id, method)
    if answer["stale"]:
        services.reviews.start(id, methodcaller("repeat_run"))
    return Json(answer)


@routes.post("/{id}/runs", status_code=202)
async def run_again(services: ServicesDep, id: Id, run: Run) -> Json:
    """Cluster again, obeying every decision; with `retrain`, by a model that has learnt from them."""
    services.reviews.start(id, methodcaller("run_again", run.retrain, run.options))
    return Json({"id": id}, 202)


@routes.post("/{id}/audit")
async def audit(services: ServicesDep, id: Id, sample: Sample) -> Json:
    """The next pair of the audit's sample, and the precision and recall that the answers so far show."""
    return Json(await services.reviews.call(id, methodcaller("audit", sample.anew)))


@routes.post("/{id}/audit/answers")
async def answer(services: ServicesDep, id: Id, given: Answer) -> Json:
    """Record an answer, which is a decision about those two rows."""
    return Json(await services.reviews.call(id, methodcaller("answer", given.revision, given.question, given.same)))


@routes.post("/{id}/audit/end", status_code=202)
async def end_audit(services: ServicesDep, id: Id) -> Json:
    """Cluster again, if any answer contradicts the clusters."""
    services.reviews.start(id, methodcaller("catch_up"))
    return Json({"id": id}, 202)


@routes.post("/{id}/earlier", status_code=202)
async def carry_on(services: ServicesDep, id: Id) -> Json:
    """Take the decisions and options of the `earlier` review that its state names, and run again."""
    services.reviews.start(id, methodcaller("carry_on"))
    return Json({"id": id}, 202)


@routes.post("/{id}/imports/check", openapi_extra=schemas.body(_FILE, _BYTES))
async def check_decisions(request: Request, services: ServicesDep, id: Id) -> Json:
    """How many decisions of the decisions.json that is the body `fit` these rows, and how many of those are `new`."""
    return Json(await services.reviews.call(id, methodcaller("check_decisions", await request.body())))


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
