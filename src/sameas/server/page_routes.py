"""The page, its files and the routes that only it calls. None of them is public: they change with the page."""

from pathlib import Path

from fastapi import APIRouter, Request, Response

from sameas.server import schemas
from sameas.server.link_routes import Chosen
from sameas.server.linking import Linking
from sameas.server.messages import Json, Refusal
from sameas.server.services import Using
from sameas.views.pages import STATIC

routes = APIRouter()

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
# Read once, so a request only ever names a key of a dict.
_FILES = {
    path.name: (path.read_bytes(), _TYPES[path.suffix])
    for folder in (STATIC, Path(__file__).with_name("static"))
    for path in folder.iterdir()
    if path.suffix in _TYPES
}


@routes.get("/", include_in_schema=False)
async def page() -> Response:
    return await static("index.html")


@routes.get("/static/{name}", include_in_schema=False)
async def static(name: str) -> Response:
    if name not in _FILES:
        raise Refusal(404, "The page has no such file.")
    content, media_type = _FILES[name]
    return Response(content, media_type=media_type)


@routes.get("/page/about")
def about(services: Using) -> Json:
    """The KB's name (null for the built-in gazetteer) and size, and the limits in bytes."""
    limits = {"body": services.access.body_bytes, "upload": services.access.upload_bytes}
    return Json({"kb": services.kb_name, "entities": len(services.catalogue), "limits": limits})


@routes.post("/page/link", openapi_extra=schemas.body(schemas.DOCUMENT, "application/json"))
async def link_and_describe(request: Request, services: Using, choices: Chosen) -> Json:
    """As /api/link, with a few words for each candidate that tell it from its namesakes."""
    return Json(await services.link(Linking.described, await request.body(), choices))
