"""An entity in a few words."""

from typing import Any

_LONGEST = 80


def gloss(kb: Any, id: str) -> str:
    """A few words that tell an entity from its namesakes, such as "town in Texas, United States"."""
    entity = kb[id]
    if entity["description"]:
        return entity["description"][:_LONGEST]
    words = [entity["type"]]
    if telling := _single_relations(entity):
        name, first = next(iter(telling.items())) if "in" not in telling else ("in", telling["in"])
        second = _single_relations(kb[first["target"]]).get(name)
        words += [name, ", ".join(dict.fromkeys(step["name"] for step in (first, second) if step))]
    return " ".join(filter(None, words))


def _single_relations(entity: dict[str, Any]) -> dict[str, dict[str, str]]:
    """The entity's relations that have one target and a short name."""
    names = [relation["relation"] for relation in entity["relations"]]
    return {
        r["relation"]: r for r in entity["relations"] if len(r["relation"]) < 20 and names.count(r["relation"]) == 1
    }
