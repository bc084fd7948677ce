"""The shapes of requests and answers, for the OpenAPI description."""

from typing import Any

from pydantic import BaseModel, Field

_OFFSET = {"type": "integer", "minimum": 0, "description": "In code points from 0. The end is exclusive."}
DOCUMENT = {
    "type": "object",
    "description": "Other keys are returned as they are.",
    "required": ["text"],
    "properties": {
        "text": {"type": "string"},
        "mentions": {
            "type": "array",
            "description": "The spans to answer. Without this key, names are found.",
            "items": {"type": "object", "required": ["start", "end"], "properties": {"start": _OFFSET, "end": _OFFSET}},
        },
    },
    "examples": [{"text": "Cambridge faces Boston."}],
}
NIF_EXAMPLE = (
    "@prefix nif: <http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#> .\n"
    '<http://example.org/d1#char=0,12> a nif:Context ; nif:isString "Paris, Texas" .'
)


def body(schema: dict[str, Any], media_type: str) -> dict[str, Any]:
    """Describes a body that its route reads for itself."""
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}


class Error(BaseModel):
    error: str = Field(description="The cause, and what to do about it.")


class Health(BaseModel):
    status: str
    version: str


class Candidate(BaseModel):
    entity: str
    name: str
    probability: float


class Focus(BaseModel):
    start: int
    end: int
    text: str
    entity: str
    weight: float
    support: float
    edge: str


class Mention(BaseModel):
    start: int
    end: int
    text: str
    entity: str | None = Field(description="Null if the KB lacks it.")
    name: str | None
    description: str | None = Field(description="A few words that tell the entity from its namesakes.")
    confidence: float
    nil_probability: float
    candidates: list[Candidate]
    focus: list[Focus] = Field(description="The mentions that supported the answer, the strongest first.")


class Linked(BaseModel):
    text: str
    mentions: list[Mention]


class LinkedBatch(BaseModel):
    documents: list[Linked]


class Relation(BaseModel):
    relation: str
    target: str
    name: str


class Entity(BaseModel):
    id: str
    name: str
    type: str | None
    description: str | None
    gloss: str = Field(description="A few words that tell it from its namesakes.")
    popularity: float | None
    wikidata: str | None
    relations: list[Relation]


class Entities(BaseModel):
    entities: list[Entity]


class Evidence(BaseModel):
    about: str
    first: str
    second: str
    finding: str
    weight: float = Field(description="In log-odds: above 0 speaks for one entity.")


class Match(BaseModel):
    cluster: int
    probability: float
    id: str = Field(description="Of the cluster's row that is most like the one searched for.")
    row: dict[str, Any]
    evidence: list[Evidence]


class Matches(BaseModel):
    matches: list[Match]


class Change(BaseModel):
    kind: str = Field(description='"merge" or "split".')
    before: list[int]
    after: list[int]


class Changes(BaseModel):
    changes: list[Change]


class Placement(Changes):
    id: str
    cluster: int
    confidence: float


class Cluster(BaseModel):
    cluster: int
    rows: list[dict[str, Any]]


class Event(Change):
    number: int
    kind: str = Field(description='"add", "change", "move" or "remove" for a row; "merge" or "split" for clusters.')
    id: str | None = Field(description="The row's, unless it has been removed since.")
    file: str | None


class Events(BaseModel):
    events: list[Event]
