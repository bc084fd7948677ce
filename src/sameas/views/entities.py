"""An entity in a few words."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

_MOST_FACTS = 2


def gloss(kb: Any, id: str) -> str:
    """A few words that tell an entity from its namesakes, such as "town in Texas, United States"."""
    return kb.snapshot.gloss(id)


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
