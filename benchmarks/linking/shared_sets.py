"""Tasks from the training documents of the shared sets: with their own KBs, with small cuts, and with the gazetteer."""

import gzip
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from random import Random

from benchmarks.kb.wiki_development import english_paragraphs
from benchmarks.linking.tasks import Document, Task, from_markup, relabelled, rows_of
from benchmarks.linking.written_sets import bearers, parents
from sameas import KnowledgeBase
from sameas.formats.corpora.reading import read_documents
from sameas.nil.places import well_known_place
from sameas.text.languages import ENGLISH
from sameas.text.lexicon import lexicon
from sameas.text.words import WORD, fold, stems

WIDE_PLACES = ("country", "continent")
_TEAM = re.compile(r"national|F\.?C\b|_team|_club", re.IGNORECASE)


def _documents(data: Path, name: str, split: str = "train") -> list[Document]:
    return list(read_documents(data / "linking" / name / f"{split}.jsonl.gz"))


def _within(documents: list[Document], ids) -> list[Document]:
    return relabelled(documents, lambda _, entity: entity if entity in ids else None)


def gazetteer_task(data: Path, split: str) -> Task:
    """A place that the labellers found in no gazetteer is not judged."""
    documents = relabelled(_documents(data, "places", split), lambda _, entity: entity or False)
    return Task("places, gazetteer", "places", None, documents, unmarked_types=WIDE_PLACES)


def places_tasks(data: Path) -> Iterator[Task]:
    task = gazetteer_task(data, "train")
    yield Task("places", "places", data / "linking/places/kb", task.documents, unmarked_types=WIDE_PLACES)
    yield Task(task.name, "places", None, _within(task.documents, KnowledgeBase()), unmarked_types=WIDE_PLACES)


def aida_tasks(data: Path) -> Iterator[Task]:
    documents = _documents(data, "aida")
    entities = {row["id"]: row for row in rows_of(data / "linking/aida/kb/entities.csv.gz")}
    prose = [d for d in documents if sum(map(str.isdigit, d["text"])) < 0.04 * len(d["text"])]
    yield Task("aida", "aida", data / "linking/aida/kb", _within(documents[::2], entities))
    yield Task("aida, gazetteer", "aida", None, relabelled(prose, title_as_place))
    yield from _cuts("aida", prose, entities, 16, True)


def wikipedia_tasks(data: Path) -> Iterator[Task]:
    """Paragraphs of the English Wikipedia. Its editors mark a name once."""
    documents = english_paragraphs(data, lambda title: title.replace(" ", "_"))
    titles = sorted({mention["entity"] for document in documents for mention in document["mentions"]})
    yield Task("wikipedia, gazetteer", "wikipedia", None, relabelled(documents, title_as_place), False)
    yield from _cuts("wikipedia", documents, {title: {"name": title.replace("_", " ")} for title in titles}, 8, False)


def _cuts(family: str, documents: list[Document], entities: dict[str, dict], count: int, is_complete: bool):
    """Lists of titles without aliases, each with some of what its texts mention and some of the rest."""
    for number in range(count):
        random, part = Random(number), documents[number::count]
        named = sorted({m["entity"] for document in part for m in document["mentions"]} & entities.keys())
        ids = {*random.sample(named, round(len(named) * random.choice([0.3, 0.5, 0.8])))}
        ids |= {*random.sample(sorted(entities), random.choice([0, 0, 300, 4000]))}
        rows = [{"id": id, "name": entities[id]["name"]} for id in sorted(ids)]
        for row in rows:
            source = entities[row["id"]]
            row |= {"description": source.get("text", "")[:200]} if number % 2 else {}
            row |= {"popularity": source.get("popularity", "")} if number % 3 == 0 else {}

        def label(typed: str, entity: str | None, ids=ids) -> str | None | bool:
            if entity in ids:
                return entity
            # A country's name is marked as its team or its people, which no list of titles can tell from the country.
            return False if entity and (_TEAM.search(entity) or well_known_place(typed)) else None

        yield Task(f"{family}, cut {number}", family, rows, relabelled(part, label), is_complete)


@cache
def title_as_place(typed: str, title: str | None) -> str | None | bool:
    """The gazetteer's entity for a mention that is labelled with a Wikipedia title."""
    kb, (name, _, rest) = KnowledgeBase(), (title or "").replace("_", " ").partition(", ")
    bare, _, bracket = name.partition(" (")
    found = bearers(kb, bare) if title else []
    if rest:
        found = [e for e in found if fold(rest) in [fold(parent["name"]) for parent in parents(kb, e)]]
        return (
            found[0]["id"] if found else None if rest.istitle() and well_known_place(rest) and name == typed else False
        )
    if found and not bracket and (found[0]["popularity"] or 0) > 100_000:
        return found[0]["id"]
    words = fold(bare).split()
    is_person = len(words) > 1 and lexicon().word(words[0]).given > 1 and words[-1] == fold(typed)
    if title and not is_person and (found or bearers(kb, typed) or well_known_place(typed)):
        return False
    return False if not title and well_known_place(typed) else None


def diseases_tasks(data: Path) -> Iterator[Task]:
    documents, folder = _documents(data, "diseases"), data / "linking/diseases/kb"
    entities = {row["id"]: row for row in rows_of(folder / "entities.csv.gz")}
    yield Task("diseases", "diseases", folder, _within(documents[:400], entities))
    yield from _cuts("diseases", documents[400:], entities, 3, True)


def phenotype_tasks(data: Path) -> Iterator[Task]:
    """The Human Phenotype Ontology, asked for by its names and by synonyms that the KB is not given."""
    with gzip.open(data / "formats/rdf/hp.obo.gz", "rt", encoding="utf-8") as file:
        stanzas = [stanza for stanza in file.read().split("[Term]")[1:] if "is_obsolete" not in stanza]
    frames = ["We found {} in two of them.", "{} was noted.", "A history of {} is usual here.", "This may cause {}."]
    for number, size in enumerate([len(stanzas), 4000]):
        random, rows, documents = Random(number), [], []
        for place, stanza in enumerate(random.sample(stanzas, size)):
            names = [*re.findall(r"^name: (.+)", stanza, re.M), *re.findall(r'^synonym: "(.+?)" EXACT', stanza, re.M)]
            asked, is_absent = random.choice(names), place < 150
            kept = [name for name in names if name != asked or name == names[0] or random.random() < 0.3]
            if not is_absent:
                rows.append({"id": f"t{place}", "name": kept[0], "aliases": "|".join(kept[1:])})
            if (is_absent or place < 600 or (place < 4000 and asked not in kept)) and not re.search(r"[\[\]|]", asked):
                frame = random.choice(frames)
                typed = (
                    asked if frame.startswith("{") or not asked.split()[0].istitle() else asked[0].lower() + asked[1:]
                )
                documents.append(from_markup(frame.format(f"[{typed}|{'' if is_absent else f't{place}'}]")))
        yield Task(f"phenotypes {number}", "phenotypes", rows, documents)
    yield (prose := _definitions(stanzas))
    # As a thesaurus has them: in Title Case, and without definitions.
    rows = [{"id": row["id"], "name": row["name"].title(), "aliases": row["aliases"].title()} for row in prose.source]
    yield Task("phenotypes in Title Case", "phenotypes", rows, prose.documents)


def _definitions(stanzas: list[str]) -> Task:
    """The ontology's own prose, where a term's names are taken as its mentions, and mere parts of them as none."""
    ids = [stanza.split()[1] for stanza in stanzas]
    above = {id: re.findall(r"^is_a: (\S+)", stanza, re.M) for id, stanza in zip(ids, stanzas, strict=True)}
    is_abnormality = cache(lambda id: id == "HP:0000118" or any(map(is_abnormality, above.get(id, ()))))
    rows, texts, named = [], [], {}
    for id, stanza in zip(ids, stanzas, strict=True):
        names = [*re.findall(r"^name: (.+)", stanza, re.M), *re.findall(r'^synonym: "(.+?)" EXACT', stanza, re.M)]
        if is_abnormality(id):
            definition = "".join(re.findall(r'^def: "(.+?)" \[', stanza, re.M))
            rows.append({"id": id, "name": names[0], "aliases": "|".join(names[1:]), "description": definition})
            named |= {frozenset(stems(fold(name))): id for name in names}
            texts += [(id, comment) for comment in re.findall(r"^comment: (.{200,})", stanza, re.M)]
    documents = []
    for id, text in Random(0).sample(texts, 250):
        words, mentions, first = list(WORD.finditer(text)), [], 0
        while first < len(words):
            runs = [
                (words[first].start(), last.end())
                for last in words[first : first + 6]
                if last[0] not in ENGLISH.function
            ]
            found = [run for run in runs if frozenset(stems(fold(text[slice(*run)]))) in named]
            if found and words[first][0].lower() not in ENGLISH.function:
                start, end = found[-1]
                mentions.append({"start": start, "end": end, "entity": named[frozenset(stems(fold(text[start:end])))]})
                first += len(WORD.findall(text, start, end)) - 1
            first += 1
        documents.append({"text": text, "mentions": mentions, "about": id})
    return Task("phenotypes in prose", "phenotypes", rows, documents)
