"""The Link view's corrected texts. These routes are the page's own, and need the token as reviews do."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path
from pydantic import BaseModel

from sameas.server.corrections.changes import Change
from sameas.server.corrections.store import CorrectedTexts
from sameas.server.messages import Json, Refusal
from sameas.server.services import ServicesDep

routes = APIRouter(prefix="/page/texts")


async def _texts(services: ServicesDep, kb: str | None = None) -> CorrectedTexts:
    """A tab may outlive its server, and the next one on the port may have another KB."""
    if kb not in (None, services.texts.folder.name):
        raise Refusal(409, "The server now has another knowledge base. Serve the earlier one, or reload the page.")
    return services.texts


TextsDep = Annotated[CorrectedTexts, Depends(_texts)]


class Wanted(BaseModel):
    text: str
    edited: str | None = None


@routes.get("")
def list_texts(texts: TextsDep) -> Json:
    return Json({"texts": texts.listing(), "folder": str(texts.folder)})


@routes.post("")
def change_text(texts: TextsDep, change: Change) -> Json:
    return Json({"is_whole": texts.apply(change)})


@routes.post("/find")
def find_text(texts: TextsDep, wanted: Wanted) -> Json:
    return Json(texts.find(wanted.text, wanted.edited))


@routes.get("/all")
def all_texts(texts: TextsDep) -> Json:
    return Json(texts.documents())


@routes.get("/{text}")
def one_text(texts: TextsDep, text: Annotated[str, Path(pattern="^[0-9a-f]{16}$")]) -> Json:
    return Json(texts.get(text))
