"""Why a name got its answer, in plain words."""

import re
from functools import cache
from typing import Any

from sameas.formats.documents.io import Document
from sameas.text.words import WORD, content_codes, fold

_MOST_NAMESAKES, _MOST_WORDS, _NEARBY_CHARACTERS = 100, 3, 400
# `linking.answers` names the edges that are no relation of the KB.
_UNDIRECTED = {
    "same entity": "{0} is named twice",
    "linked": "A link joins {0} and {1}",
    "named in text": "Of {0} and {1}, the text about one names the other",
    "related": "{0} and {1} are related",
    "related names": "{0} and {1} have a word in common",
}
_SHARED = "both tied to "
_PREPOSITION = "(in|near|on|at|under|within|from|to|for|with|of|by|as)"
_PHRASES = {"broader": "falls under", "narrower": "includes", "type": "is a", "sub class of": "is a kind of"}
# "in", "member of", "run by" and "located in" need a verb. "consists of" and "played for" have one.
_NEEDS_VERB = re.compile(
    rf"{_PREPOSITION}|(?!\w*[^s]s |died ).+ (of|by)|(located|based|born|named|married|related|\w+quartered) .+"
)
_HAS_VERB = re.compile(rf"(\w*[^su\W]s|\w+ed|can|wrote|made|won)( .+)?|.+ {_PREPOSITION}")


def tie(own: str, edge: str, other: str) -> dict[str, str]:
    """An edge between two entities as a `reason`, and as a short `label` to stand beside the other."""
    edge = edge.removesuffix(" (inherited)")
    if edge in _UNDIRECTED:
        return {"reason": _UNDIRECTED[edge].format(own, other), "label": edge}
    if edge.startswith(_SHARED):
        return {"reason": f"{own} and {other} are {edge}", "label": edge}
    relation = edge.removesuffix(" (reversed)")
    words = re.sub(r"(?<=[a-z])[A-Z](?=[a-z])", lambda capital: f" {capital[0].lower()}", relation).replace("_", " ")
    words = _PHRASES.get(words, words)
    if relation == edge:
        return {"reason": _statement(own, words, other), "label": words}
    return {"reason": _statement(other, words, own), "label": f"{words} {own}"}


def _statement(subject: str, relation: str, target: str) -> str:
    if _NEEDS_VERB.fullmatch(relation.lower()):
        return f"{subject} is {relation} {target}"
    if _HAS_VERB.fullmatch(relation.lower()):
        return f"{subject} {relation} {target}"
    return f"The {relation} of {subject} is {target}"


def _local_reasons(kb: Any, text: str, mention: Document) -> list[str]:
    """What the name and the words around it say of its answer, whatever the other names mean."""
    key, id = fold(mention["text"]), mention["entity"]
    namesakes = [one for one in kb.lookup(mention["text"], limit=_MOST_NAMESAKES) if one["alias"] == key]
    if id is None or id not in kb:
        if namesakes:
            return ["The knowledge base has this name, but here it seems to mean something else"]
        return [
            "Nothing in the knowledge base has this name" + ", and no similar one fits" * bool(mention["candidates"])
        ]
    shared = _shared_words(kb[id]["description"] or "", text, mention)
    return [f"Its description shares {shared} with the text"] * bool(shared) + [_standing(id, namesakes)]


def _standing(id: str, namesakes: list[Document]) -> str:
    own = next((one for one in namesakes if one["id"] == id), None)
    if own is None:
        return "It has a similar or longer name" if namesakes else "No name is exactly this one, and it fits best"
    if len(namesakes) == 1:
        return "Nothing else in the knowledge base has this name"
    count = f"{len(namesakes)}{' or more' * (len(namesakes) == _MOST_NAMESAKES)}"
    is_first = all(own["prior"] > other["prior"] for other in namesakes if other is not own)
    return f"It is {'the best known' if is_first else 'one'} of {count} with this name"


def _shared_words(description: str, text: str, mention: Document) -> str:
    nearby = text[max(0, mention["start"] - _NEARBY_CHARACTERS) : mention["end"] + _NEARBY_CHARACTERS]
    wanted = set(content_codes(description)) - set(content_codes(mention["text"]))
    shared = {word.lower(): None for word in WORD.findall(nearby) if not wanted.isdisjoint(content_codes(word))}
    return ", ".join(f"“{word}”" for word in list(shared)[:_MOST_WORDS])


class Explainer:
    """The reasons for one document's answers. The mentions of a name share an answer, so each is worked out once."""

    def __init__(self, kb: Any, document: Document) -> None:
        self._kb, self._text = kb, document["text"]
        self._answers = {(one["start"], one["end"]): one["entity"] for one in document["mentions"]}
        self._name = cache(lambda id: kb[id]["name"] if id in kb else id)
        self._local: dict[tuple[str, str | None], list[str]] = {}

    def __call__(self, mention: Document) -> tuple[list[Document], list[str]]:
        """The supporting names, each with its `tie`; and the local reasons, if none of them helps in its own sense.

        A name lends support with whichever candidate helps most. Those that take their own answer are preferred.
        """
        id, focus = mention["entity"], mention["focus"]
        agreeing = [
            one for one in focus if self._answers.get((one["start"], one["end"]), one["entity"]) == one["entity"]
        ]
        ties = [one | tie(self._name(id), one["edge"], self._name(one["entity"])) for one in agreeing or focus]
        if not agreeing and (mention["text"], id) not in self._local:
            self._local[mention["text"], id] = _local_reasons(self._kb, self._text, mention)
        return ties, [] if agreeing else self._local[mention["text"], id]

    def in_short(self, mention: Document, most: int) -> list[str]:
        ties, local = self(mention)
        return local or list(dict.fromkeys(one["reason"] for one in ties))[:most]
