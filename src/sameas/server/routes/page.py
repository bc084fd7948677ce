"""The page, its files and the routes that only it calls. None of them is public: they change with the page."""

import mimetypes

from fastapi import APIRouter, Request, Response
from fastapi.staticfiles import StaticFiles

from sameas.server.linking import Linking
from sameas.server.messages import Json
from sameas.server.routes import schemas
from sameas.server.routes.link import ChoicesDep
from sameas.server.services import ServicesDep

routes = APIRouter()

files = StaticFiles(packages=[("sameas.server", "static"), ("sameas.views", "static")])
# Windows' registry may call it plain text, which browsers refuse to run.
mimetypes.add_type("text/javascript", ".js")


@routes.get("/", include_in_schema=False)
async def page(request: Request) -> Response:
    return await files.get_response("index.html", request.scope)


@routes.get("/page/about")
def about(services: ServicesDep) -> Json:
    """The KB's name (null for the gazetteer) and size, what its corrected texts go by, and the limits in bytes."""
    limits = {"body": services.access.body_bytes, "upload": services.access.upload_bytes}
    kb = {"kb": services.kb_name, "entities": len(services.catalogue), "texts": services.texts.folder.name}
    return Json(kb | {"limits": limits})


@routes.post("/page/link", openapi_extra=schemas.body(schemas.DOCUMENT, "application/json"))
async def link_and_describe(request: Request, services: ServicesDep, choices: ChoicesDep) -> Json:
    """As /api/link, with reasons in words, and what tells each candidate from its namesakes."""
    return Json(await services.link(Linking.described, await request.body(), choices))
