"""The JSON API for linking and entities, and NIF."""

from importlib.metadata import version
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Path, Query, Request, Response

from sameas.server.linking import MOST_DOCUMENTS, Choices, Linking
from sameas.server.messages import Json
from sameas.server.routes import schemas
from sameas.server.services import ServicesDep

routes = APIRouter(tags=["Linking"])

VERSION = version("sameas")
_TURTLE = "application/x-turtle"
_BATCH = {
    "type": "object",
    "required": ["documents"],
    "properties": {
        "documents": {
            "type": "array",
            "maxItems": MOST_DOCUMENTS,
            "items": {"anyOf": [{"type": "string"}, schemas.DOCUMENT]},
        }
    },
    "examples": [{"documents": ["Paris, Texas", {"id": "d2", "text": "Cambridge faces Boston."}]}],
}


async def _choices(
    coherence: Annotated[
        Literal["attention", "star", "single-link", "none"], Query(description="How names inform each other.")
    ] = "attention",
    nil_threshold: Annotated[float, Query(ge=0, le=1, description="Answer NIL above this probability of it.")] = 0.5,
    candidates: Annotated[int, Query(ge=1, le=100, description="How many to list for each mention.")] = 5,
) -> Choices:
    return Choices(coherence, nil_threshold, candidates)


ChoicesDep = Annotated[Choices, Depends(_choices)]


@routes.get("/api/health", response_model=schemas.Health)
async def health() -> Json:
    """Answers whatever else the server is doing, and needs no token."""
    return Json({"status": "ok", "version": VERSION})


@routes.post(
    "/api/link", response_model=schemas.Linked, openapi_extra=schemas.body(schemas.DOCUMENT, "application/json")
)
async def link(request: Request, services: ServicesDep, choices: ChoicesDep) -> Json:
    """Link the names of one document."""
    return Json(await services.link(Linking.one, await request.body(), choices))


@routes.post(
    "/api/link/batch", response_model=schemas.LinkedBatch, openapi_extra=schemas.body(_BATCH, "application/json")
)
async def link_batch(request: Request, services: ServicesDep, choices: ChoicesDep) -> Json:
    """Link several texts or documents, each on its own. The answers keep their order."""
    return Json(await services.link(Linking.batch, await request.body(), choices))


@routes.get("/api/entities", response_model=schemas.Entities)
def find_entities(
    services: ServicesDep,
    name: Annotated[
        str, Query(max_length=1000, description="A name, its start, a near spelling, or an id.", examples=["Paris"])
    ],
    limit: Annotated[int, Query(ge=1, le=100)] = 10,
) -> Json:
    """Entities by name, the likeliest first."""
    return Json({"entities": services.catalogue.search(name, limit)})


@routes.get("/api/entities/{entity:path}", response_model=schemas.Entity)
def entity(services: ServicesDep, entity: Annotated[str, Path(examples=["4931972"])]) -> Json:
    """One entity, by its id."""
    return Json(services.catalogue.entity(entity))


@routes.post(
    "/nif",
    response_class=Response,
    responses={200: {"content": {_TURTLE: {}}}},
    openapi_extra=schemas.body({"type": "string", "examples": [schemas.NIF_EXAMPLE]}, _TURTLE),
)
async def nif(request: Request, services: ServicesDep, choices: ChoicesDep) -> Response:
    """Link NIF in Turtle, as GERBIL sends it. Marked strings are answered; without any, names are found."""
    turtle = await services.link(Linking.nif, await request.body(), choices, services.entity_prefix)
    return Response(turtle, media_type=f"{_TURTLE}; charset=utf-8")
