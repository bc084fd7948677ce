"""Answering reconciliation queries. Each becomes a short text of its own: the name, then the row's other cells."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, Field, TypeAdapter, ValidationError, field_validator

from sameas.errors import SameasError
from sameas.kb.knowledge_base import KnowledgeBase
from sameas.linking.inputs.rows import RowReader
from sameas.linking.linker import Linker
from sameas.server.messages import Refusal
from sameas.text.words import fold
from sameas.views.entities import gloss

BATCH_SIZE = 50
CANDIDATES = 100
ANY_TYPE = {"id": "sameas:entity", "name": "Any entity"}
CONTEXT = {"id": "sameas:context", "name": "context", "description": "Any column that says something about the row"}

_MATCH = 0.8
_AGREEMENT_ODDS = 20
# The linker rounds its probabilities down, so an unlikely candidate has none.
_LEAST_PROBABILITY = 5e-5


class _Entity(BaseModel):
    id: str
    name: str = ""


class _Property(BaseModel):
    pid: str
    v: list[_Entity | str | bool | int | float | None]

    @field_validator("v", mode="before")
    @classmethod
    def _listed(cls, value: Any) -> Any:
        return value if isinstance(value, list) else [value]


class _Query(BaseModel):
    query: str | None = None
    type: str | list[str | _Entity] | None = None
    limit: int = Field(5, ge=1)
    properties: list[_Property] = []


_BATCH = TypeAdapter(dict[str, _Query])


def answer_batch(linker: Linker, batch: Any) -> dict[str, Any]:
    try:
        queries = _BATCH.validate_python(batch)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, ("queries", *fault["loc"])))
        raise SameasError(f'{place}: {fault["msg"]}. A batch looks like {{"q0": {{"query": "Paris"}}}}.') from None
    if len(queries) > BATCH_SIZE:
        raise Refusal(413, f"A batch holds at most {BATCH_SIZE} queries, not {len(queries):,}. Split it.")
    for key, query in queries.items():
        if query.query is None and not query.properties:
            raise SameasError(f'queries.{key}: a query needs "query" or "properties".')
    reader = RowReader(linker.pipeline.retriever.matcher)
    return {key: {"result": _answer(linker, reader, query)} for key, query in queries.items()}


def types_of(entity: dict[str, Any]) -> list[dict[str, str]]:
    return [{"id": entity["type"], "name": entity["type"]} if entity["type"] else ANY_TYPE]


def _answer(linker: Linker, reader: RowReader, query: _Query) -> list[dict[str, Any]]:
    kb, name = linker.kb, (query.query or "").strip()
    if not name:
        return []
    answer = linker.link(reader.document(name, list(_cells(kb, query.properties))))
    linked = {candidate["entity"]: candidate["probability"] for candidate in reader.candidates(name, answer)}
    named = _entities_named(kb, name)
    if name in kb and name not in named:
        linked = {name: 0.5, **linked} if named else {name: 1.0}
    agreements = {id: _agreements(kb, id, query.properties) for id in linked}
    probabilities = _reweighted(linked, agreements)
    # A type only hides candidates, and raises no score: OpenRefine guesses one for a whole column from ten cells.
    entities = _of_types({id: kb[id] for id in linked}, query.type)
    return [
        {
            "id": id,
            "name": entities[id]["name"],
            "description": gloss(kb, id),
            "type": types_of(entities[id]),
            "score": round(100 * probabilities[id], 2),
            "match": probabilities[id] >= _MATCH,
            "features": [
                {"id": "link_probability", "value": linked[id]},
                {"id": "same_name", "value": id in named},
                {"id": "agreeing_properties", "value": agreements[id]},
            ],
        }
        for id in sorted(entities, key=lambda id: -probabilities[id])[: query.limit]
    ]


def _reweighted(linked: dict[str, float], agreements: dict[str, int]) -> dict[str, float]:
    """Move probability towards the candidates whose properties agree. The probability of NIL does not change."""
    weights = {id: max(linked[id], _LEAST_PROBABILITY) * _AGREEMENT_ODDS ** agreements[id] for id in linked}
    scale = min(1, sum(linked.values())) / (sum(weights.values()) or 1)
    return {id: scale * weight for id, weight in weights.items()}


def _entities_named(kb: KnowledgeBase, name: str) -> set[str]:
    return {entity["id"] for entity in kb.lookup(name, limit=CANDIDATES) if entity["alias"] == fold(name)}


def _relations(kb: KnowledgeBase, id: str) -> Iterator[dict[str, str]]:
    """An entity's relations, each followed one step further if that step is unique: town, region, country."""
    for first in kb[id]["relations"]:
        further = [one for one in kb[first["target"]]["relations"] if one["relation"] == first["relation"]]
        yield from (first, *further) if len(further) == 1 else (first,)


def _cells(kb: KnowledgeBase, properties: list[_Property]) -> Iterator[str]:
    for value in (value for given in properties for value in given.v):
        if isinstance(value, _Entity):
            value = kb[value.id]["name"] if value.id in kb else value.name
        if isinstance(value, str):
            yield value.strip()


def _of_types(entities: dict[str, dict[str, Any]], types: str | list[Any] | None) -> dict[str, dict[str, Any]]:
    listed = types if isinstance(types, list) else [types]
    wanted = {given.id if isinstance(given, _Entity) else given for given in listed if given}
    if not wanted or ANY_TYPE["id"] in wanted:
        return entities
    return {id: entity for id, entity in entities.items() if entity["type"] in wanted}


def _agreements(kb: KnowledgeBase, id: str, properties: list[_Property]) -> int:
    """How many of the entity's relations have a value that the query gives for them."""
    return len(
        {
            given.pid
            for given in properties
            for relation in _relations(kb, id)
            if relation["relation"] == given.pid and any(_is_target(value, relation) for value in given.v)
        }
    )


def _is_target(value: Any, relation: dict[str, str]) -> bool:
    if isinstance(value, _Entity):
        return value.id == relation["target"]
    return str(value) == relation["target"] or fold(str(value)) == fold(relation["name"])
