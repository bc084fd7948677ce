"""Generated tasks for what real texts show too seldom: a town with its stated region, and many bearers of one name."""

import csv
import lzma
from collections.abc import Iterator
from pathlib import Path
from random import Random

from faker import Faker

from benchmarks.linking.tasks import Task, from_markup, rows_of
from benchmarks.linking.written_sets import bearers, parents
from sameas import KnowledgeBase
from sameas.kb.built_in import GAZETTEER

_FRAMES = (
    *("{}", "{}.", "We drove to {} last week.", "The plant in {}, will close.", "{}, reported more rain."),
    *("She grew up in {}, and left at 18.", "Offices: {}", "A man from {} won.", "The fair returns to {}."),
)


def generated_tasks(data: Path) -> Iterator[Task]:
    yield Task("stated regions", "generated", None, list(map(from_markup, _stated_regions(data, Random(0)))))
    for number in range(8):
        yield _namesakes(number)


def _stated_regions(data: Path, random: Random) -> Iterator[str]:
    """Real towns whose names the gazetteer has, for that town or only for others; and lists, which only look alike."""
    kb, folder = KnowledgeBase(), data / "linking/places/kb"
    inside = {row["source"]: row["target"] for row in rows_of(folder / "relations.csv.gz") if row["relation"] == "in"}
    towns = [row for row in rows_of(folder / "entities.csv.gz") if row["type"] == "town" and inside[row["id"]] in kb]
    known = [kb[id] for id in sorted(kb)]
    famous = [place for place in known if (place["popularity"] or 0) > 1_500_000]
    names, famous_names = {place["name"] for place in known}, {place["name"] for place in famous}
    with lzma.open(GAZETTEER / "entities.csv.xz", "rt", encoding="utf-8") as file:
        short = {row["id"]: row["aliases"] for row in csv.DictReader(file)}
    chosen = random.sample([town for town in towns if town["id"] in kb], 400)
    chosen += random.sample([town for town in towns if town["id"] not in kb and town["name"] in names], 250)
    chosen += random.sample([town for town in towns if town["name"] in famous_names], 500)
    for town in chosen:
        region = kb[inside[town["id"]]]
        stated = random.choice(
            [region, region, *[place for place in parents(kb, region) if place["type"] == "country"]]
        )
        rivals = [one for one in bearers(kb, town["name"]) if stated in parents(kb, one) and one["id"] != town["id"]]
        if not rivals and stated["name"] != town["name"]:
            label = town["id"] if town["id"] in kb else ""
            typed = random.choice([stated["name"], *short.get(stated["id"], "").split("|")]) or stated["name"]
            yield random.choice(_FRAMES).format(f"[{town['name']}|{label}], [{typed}|{stated['id']}]")
    usual = [place for place in famous if bearers(kb, place["name"])[0]["id"] == place["id"]]
    countries = [place for place in usual if place["type"] == "country"]
    for _ in range(200):
        a, b, c = (f"[{p['name']}|{p['id']}]" for p in (*random.sample(usual, 1), *random.sample(countries, 2)))
        yield random.choice(_FRAMES[:3]).format(f"{a}, {b} {random.choice(['and', 'or'])} {c}")
    for region in random.sample([place for place in usual if place["type"] in ("region", "US state")], 120):
        country = parents(kb, region)[0]
        yield random.choice(_FRAMES).format(f"[{region['name']}|{region['id']}], [{country['name']}|{country['id']}]")


def _namesakes(number: int) -> Task:
    """Branches or people of one name, whose descriptions differ in a word that the text has."""
    random, fake = Random(number), Faker("en_US")
    fake.seed_instance(number)
    rows, lines = [], []
    for _ in range(6):
        name = random.choice(
            [fake.name(), f"{fake.last_name()} {random.choice(['School', 'Clinic', 'Library', 'Inn'])}"]
        )
        what = random.choice(["listed in", "based in", "registered at"])
        for bearer in range(random.choice([2, 3, 8, 40, 250])):
            rows.append({"id": str(len(rows)), "name": name, "description": f"{what} {(town := fake.unique.city())}"})
            if bearer < 6 and " " not in town:
                frame = random.choice(["We wrote to {} in {}.", "{} of {} has replied.", "Call {} about the {} file."])
                lines.append(frame.format(f"[{name}|{rows[-1]['id']}]", f"[{town}|]"))
    return Task(f"namesakes {number}", "generated", rows, list(map(from_markup, lines)))
