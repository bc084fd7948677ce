"""An entity in a few words."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

_LONGEST, _MOST_FACTS = 80, 2


def gloss(kb: Any, id: str) -> str:
    """A few words that tell an entity from its namesakes, such as "town in Texas, United States"."""
    return gloss_from(kb.__getitem__, id)


def gloss_from(describe: Callable[[str], dict[str, Any]], id: str) -> str:
    """`describe` gives the entity of an id, and may cache it."""
    entity = describe(id)
    if entity["description"]:
        return entity["description"][:_LONGEST]
    words = [entity["type"]]
    if telling := _single_relations(entity):
        name, first = next(iter(telling.items())) if "in" not in telling else ("in", telling["in"])
        second = _single_relations(describe(first["target"])).get(name)
        words += [name, ", ".join(dict.fromkeys(step["name"] for step in (first, second) if step))]
    return " ".join(filter(None, words))


def distinct_glosses(kb: Any, ids: Iterable[str]) -> dict[str, str]:
    """Glosses for one list. Namesakes that would read alike also get facts in which they differ."""
    alike = defaultdict[tuple[str, str], list[dict[str, Any]]](list)
    for id in dict.fromkeys(ids):
        entity = kb[id]
        alike[entity["name"], gloss(kb, id)].append(entity)
    glosses = {}
    for (_, words), entities in alike.items():
        facts = [_facts(entity) for entity in entities]
        for entity, own in zip(entities, facts, strict=True):
            telling = [fact for fact in own if not all(fact in others for others in facts)][:_MOST_FACTS]
            is_repeated = entity["description"] in telling
            glosses[entity["id"]] = "; ".join(filter(None, ["" if is_repeated else words, *telling]))
    return glosses


def _facts(entity: dict[str, Any]) -> list[str]:
    relations = (f"{relation['relation']} {relation['name']}" for relation in entity["relations"])
    popularity = entity["popularity"] and f"popularity {entity['popularity']:,.10g}"
    return list(filter(None, [entity["description"], entity["type"], *relations, popularity]))


def _single_relations(entity: dict[str, Any]) -> dict[str, dict[str, str]]:
    """The entity's relations that have one target and a short name."""
    names = [relation["relation"] for relation in entity["relations"]]
    return {
        r["relation"]: r for r in entity["relations"] if len(r["relation"]) < 20 and names.count(r["relation"]) == 1
    }
