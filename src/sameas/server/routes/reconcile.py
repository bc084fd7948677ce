"""The Reconciliation Service API 0.2, which OpenRefine speaks."""

import asyncio
from typing import Annotated, Any
from urllib.parse import parse_qs, unquote

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from sameas.errors import SameasError
from sameas.server.linking import Linking
from sameas.server.messages import Json
from sameas.server.reconciling import ANY_TYPE, BATCH_SIZE, CONTEXT, types_of
from sameas.server.routes import previews, schemas
from sameas.server.routes.link import VERSION
from sameas.server.services import Services, ServicesDep

routes = APIRouter(prefix="/reconcile", tags=["Reconciliation"])

_SUGGESTIONS, _DEFAULT_TYPES = 20, 10
_FORM = {
    "type": "object",
    "required": ["queries"],
    "properties": {"queries": {"type": "string", "description": "A query batch, as JSON."}},
    "examples": [{"queries": '{"q0": {"query": "Paris", "properties": [{"pid": "in", "v": "Texas"}]}}'}],
}

Prefix = Annotated[str, Query(max_length=1000)]
Cursor = Annotated[int, Query(ge=0, le=1000, description="How many suggestions to skip.")]


def _manifest(request: Request, services: Services) -> dict[str, Any]:
    origin = f"{request.url.scheme}://{request.headers['host']}"
    base = f"{origin}{request.scope['root_path']}/reconcile"
    preview = f"{base}/preview?id={{{{id}}}}"
    manifest = {
        "versions": ["0.2"],
        "name": "sameas",
        "serviceVersion": VERSION,
        "identifierSpace": services.entity_prefix or "urn:sameas:entity:",
        "schemaSpace": "http://www.w3.org/2002/07/owl#Thing",
        "defaultTypes": [ANY_TYPE],
        "batchSize": BATCH_SIZE,
        "view": {"url": preview},
        "preview": {"url": preview, "width": 400, "height": 140},
        "suggest": {
            kind: {"service_url": base, "service_path": f"/suggest/{kind}"} for kind in ("entity", "type", "property")
        },
    }
    if request.auth:
        manifest["name"] = f"sameas: {services.kb_name or 'places'}"
        manifest["defaultTypes"] = [ANY_TYPE, *_named(services.catalogue.common_types[:_DEFAULT_TYPES])]
    if services.access.token and not request.scope["root_path"]:
        manifest["authentication"] = {"type": "apiKey", "name": "Authorization", "in": "header"}
    return manifest


@routes.get("/", include_in_schema=False)
@routes.get("")
async def manifest(request: Request, services: ServicesDep, queries: str | None = None) -> Json:
    """The service manifest; or with `queries`, their candidates."""
    if queries is None:
        return Json(await asyncio.to_thread(_manifest, request, services))
    return Json(await services.link(Linking.reconcile, queries))


@routes.post("/", include_in_schema=False)
@routes.post("", openapi_extra=schemas.body(_FORM, "application/x-www-form-urlencoded"))
async def reconcile(request: Request, services: ServicesDep) -> Json:
    """The candidates for each query of a batch."""
    try:
        form = parse_qs((await request.body()).decode(), errors="strict")
    except UnicodeDecodeError:
        raise SameasError("The form is not in UTF-8. Encode it so.") from None
    if "queries" not in form:
        raise SameasError('The body must be a URL-encoded form with a batch in its field "queries".')
    return Json(await services.link(Linking.reconcile, form["queries"][0]))


@routes.get("/suggest/entity")
def suggest_entities(services: ServicesDep, prefix: Prefix = "", cursor: Cursor = 0) -> Json:
    """Entities for the start of a name, as OpenRefine asks while you type."""
    entities = services.catalogue.search(prefix, cursor + _SUGGESTIONS)[cursor:]
    return Json(
        {
            "result": [
                {
                    "id": entity["id"],
                    "name": entity["name"],
                    "description": entity["gloss"],
                    "notable": types_of(entity),
                }
                for entity in entities
            ]
        }
    )


@routes.get("/suggest/type")
def suggest_types(services: ServicesDep, prefix: Prefix = "", cursor: Cursor = 0) -> Json:
    """The KB's types that fit a prefix."""
    return Json({"result": _fitting([*_named(services.catalogue.types), ANY_TYPE], prefix)[cursor:][:_SUGGESTIONS]})


@routes.get("/suggest/property")
def suggest_properties(services: ServicesDep, prefix: Prefix = "", cursor: Cursor = 0) -> Json:
    """The KB's relations, and "context", which fits any column."""
    return Json({"result": [*_fitting(_named(services.catalogue.relations), prefix), CONTEXT][cursor:][:_SUGGESTIONS]})


@routes.get("/preview", response_class=HTMLResponse)
def preview(request: Request, services: ServicesDep, id: str) -> HTMLResponse:
    """A small page about an entity."""
    # OpenRefine leaves an id's "&" and "+" as they are, so the whole query string is tried before the form's field.
    catalogue, whole = services.catalogue, unquote(request.scope["query_string"].removeprefix(b"id="))
    is_whole = whole in catalogue or catalogue.fragments(whole, 1)
    return HTMLResponse(previews.preview_page(catalogue, whole if is_whole else id), headers=previews.POLICY)


def _named(names: list[str]) -> list[dict[str, str]]:
    return [{"id": name, "name": name} for name in names]


def _fitting(items: list[dict[str, str]], prefix: str) -> list[dict[str, str]]:
    """Those that start with the prefix, then those that hold it."""
    typed = prefix.strip().casefold()
    found = [item for item in items if typed in item["name"].casefold() or typed == item["id"]]
    return sorted(found, key=lambda item: (item["name"].casefold() != typed, item["name"].casefold().find(typed) > 0))
