"""Generated tasks for what real texts show too seldom: stated regions, slips, namesakes, strangers and editions."""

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
from sameas.text.lexicon import lexicon

_FRAMES = (
    *("{}", "{}.", "We drove to {} last week.", "The plant in {}, will close.", "{}, reported more rain."),
    *("She grew up in {}, and left at 18.", "Offices: {}", "A man from {} won.", "The fair returns to {}."),
)
_TRADE_FRAMES = (
    *(
        "{0}, a {1}, was among the guests.",
        "{0}, 52, a former {1}, has moved away.",
        "The {1} {0} gave the opening talk.",
    ),
    *("We hired {0}, a young {1}, in the spring.", "Our {1} {0} called twice.", "{0} is a {1} who lives nearby."),
    *("{0} gave the opening talk.", "We met {0} at the station on Friday."),
)
_NEUTRAL_FRAMES = ("{}", "{} called on Monday.", "We have not heard from {} yet.", "Then {} spoke.", "Send it to {}.")
_PRODUCT_FRAMES = ("my {} has stopped working", "Is the {} in stock?", "The {} is better than my {}.", "{} or {}?")
_TOPIC_FRAMES = ("We talked about {} today.", "Please read the note on {}.", "{} came up again.")
_NUMBERED = [
    *[("vitamin {} deficiency", "C D K"), ("stage {} kidney failure", "1 2 3 4"), ("Influenza {}", "A B C")],
    *[("Chapter {} bankruptcy", "7 11 13"), ("Walter Okoro {}", "Jr. Sr."), ("Terminal {}", "1 2 5")],
    *[("class {} driving licence", "B C D"), ("grade {} titanium", "2 5 9"), ("Helen {} Marsh", "B. R. T.")],
]
_BUSINESSES = ("Institute", "Logistics", "Dental", "Motors", "Capital", "Foods", "Labs", "Brewing", "Electric", "Bank")
_GOODS = ("Wireless Speaker", "Cordless Drill", "Air Purifier", "Dash Camera", "Label Printer", "Electric Scooter")


def generated_tasks(data: Path) -> Iterator[Task]:
    yield Task("stated regions", "generated", None, list(map(from_markup, _stated_regions(data, Random(0)))))
    for number in range(8):
        yield _namesakes(number)
        yield _trades(number)
        yield _strangers(number)
        yield _editions(number)
        yield _numbered(number)
    yield Task("mistyped places", "generated", None, list(map(from_markup, _mistyped(Random(0)))))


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
            comma = "," if random.random() < 0.9 else ""
            yield random.choice(_FRAMES).format(f"[{town['name']}|{label}]{comma} [{typed}|{stated['id']}]")
    usual = [place for place in famous if bearers(kb, place["name"])[0]["id"] == place["id"]]
    countries = [place for place in usual if place["type"] == "country"]
    for _ in range(200):
        a, b, c = (f"[{p['name']}|{p['id']}]" for p in (*random.sample(usual, 1), *random.sample(countries, 2)))
        yield random.choice(_FRAMES[:3]).format(f"{a}, {b} {random.choice(['and', 'or'])} {c}")
    for _ in range(120):
        a, b = (f"[{p['name']}|{p['id']}]" for p in random.sample(random.choice([countries, usual]), 2))
        yield random.choice(["The {}-{} talks ended.", "A {}-{} flight was late.", "{}-{} trade grew."]).format(a, b)
    fake = Faker("en_US")
    fake.seed_instance(0)
    for place in (place for place in usual * 2 if lexicon().word(place["name"]).given and " " not in place["name"]):
        name, person = place["name"], random.choice(["{0} {2}", "{1} {0}"])
        opening = f"[{person.format(name, fake.first_name(), fake.last_name())}|]"
        yield opening + random.choice(
            [f" spoke in [{name}|{place['id']}].", f" won. Then [{name}|] thanked the crowd."]
        )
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


def _trades(number: int) -> Task:
    """People whom a text gives their own trade, none, or another, which mostly means a namesake."""
    random, fake = Random(number), Faker("en_US")
    fake.seed_instance(number)
    jobs = sorted({job for _ in range(900) if (job := fake.job().lower()).replace(" ", "").isalpha()})
    rows, lines = [], []
    for place in range(random.choice([5, 20, 60])):
        name, job = f"{fake.first_name()} {fake.last_name()}", random.choice(jobs)
        rows.append({"id": str(place), "name": name, "description": f"{job.capitalize()} in {fake.city()}"})
        rows[-1] |= {"type": "person"} if number % 2 else {}
        for said in (job, random.choice(jobs), random.choice(jobs)):
            frame = random.choice(_TRADE_FRAMES)
            if "{1}" not in frame or said == job or set(said.split()).isdisjoint(job.split()):
                lines.append(frame.format(f"[{name}|{place if said == job or '{1}' not in frame else ''}]", said))
    return Task(f"trades {number}", "generated", rows, list(map(from_markup, lines)))


def _strangers(number: int) -> Task:
    """People and firms, beside others who share one word of their names."""
    random, fake = Random(number), Faker(["en_US", "en_IN", "de_DE", "fr_FR"])
    Faker.seed(number)
    rows, lines = [], []
    for place in range(size := random.choice([1, 2, 4, 8, 30])):
        given, family, (trade, other_trade) = fake.first_name(), fake.unique.last_name(), random.sample(_BUSINESSES, 2)
        is_person = (place + number) % 2
        name = (
            f"{given} {family}" if is_person else random.choice([f"{family} {trade}", f"{family} {trade} Ltd", family])
        )
        rows.append({"id": str(place), "name": name})
        for _ in range(60 // size):
            others = [
                f"{fake.first_name()} {family}",
                f"{name.removesuffix(' Ltd')} Foundation",
                f"{family} {other_trade}",
            ]
            others += [f"{given} {fake.last_name()}"] if is_person else [f"{fake.first_name()} {trade}"]
            typed, id = random.choice([(name, place), (random.choice(others), "")])
            if id != "" or typed != name:
                again = (
                    f" Later [{family}|{id}] wrote back."
                    if typed.endswith(f" {family}") and random.random() < 0.4
                    else ""
                )
                lines.append(random.choice(_NEUTRAL_FRAMES).format(f"[{typed}|{id}]") + again)
    return Task(f"strangers {number}", "generated", rows, list(map(from_markup, lines)))


def _editions(number: int) -> Task:
    """Products whose titles differ in a number or an edition. The catalogue lacks some."""
    random, fake = Random(number), Faker("en_US")
    fake.seed_instance(number)
    rows, lines = [], []
    for _ in range(4):
        brand, kind, letters = fake.last_name(), random.choice(_GOODS), fake.lexify("??").upper()
        line = [f"{letters}-{100 * size}" for size in random.sample(range(1, 10), 3)]
        line = [*line, f"{line[0]} Pro", f"{line[1]} Mini", f"{line[0]}-B"]
        kept = {model: str(len(rows) + place) for place, model in enumerate(line) if place < 2 or random.random() < 0.5}
        rows += [{"id": f"{id} {model}", "name": f"{brand} {model} {kind}"} for model, id in kept.items()]
        for _ in range(14):
            marked = []
            for model in random.sample(line, 2):
                typed = random.choice([model, model.replace("-", "", 1).lower(), f"{brand} {model}"])
                marked.append(f"[{typed}|{f'{kept[model]} {model}' if model in kept else ''}]")
            lines.append(random.choice(_PRODUCT_FRAMES).format(*marked))
        rows.append({"id": f"case {line[0]}", "name": f"Carry Case for {line[0]}"})
        lines += [
            f"my old [{fake.last_name().lower()} {kind.lower()}|] was better",
            f"I had a [{fake.company().split()[0]} {kind}|].",
        ]
    return Task(f"editions {number}", "generated", rows, list(map(from_markup, lines)))


def _numbered(number: int) -> Task:
    """Names that a number, a letter or a suffix tells from others, which the list lacks."""
    random, rows, lines = Random(number), [], []
    for place, (frame, marks) in enumerate(random.sample(_NUMBERED, random.choice([1, 3, 6]))):
        rows.append({"id": str(place), "name": frame.format(own := random.choice(marks.split()))})
        for mark in [own, *marks.split()] * 2:
            lines.append(random.choice(_TOPIC_FRAMES).format(f"[{frame.format(mark)}|{place if mark == own else ''}]"))
    return Task(f"numbered {number}", "generated", rows, list(map(from_markup, lines)))


def _mistyped(random: Random) -> Iterator[str]:
    """Well-known places with a slip, or with a word cut short."""
    kb = KnowledgeBase()
    famous = [
        place for id in sorted(kb) if ((place := kb[id])["popularity"] or 0) > 100_000 and place["type"] == "town"
    ]
    for place in famous:
        name, cut = place["name"], random.randrange(2, max(len(place["name"]) - 2, 3))
        short = name.replace("Fort ", "Ft. ").replace("Mount ", "Mt. ").replace("Saint ", "St. ")
        slip = random.choice([name[:cut] + name[cut + 1 :], name[:cut] + name[cut : cut + 2][::-1] + name[cut + 2 :]])
        is_known = lexicon().word(name).zipf > 3.2 and len(name) > 6 and not bearers(kb, slip)
        if (short != name or is_known) and bearers(kb, name)[0]["id"] == place["id"]:
            yield random.choice(_FRAMES[:3]).format(f"[{short if short != name else slip}|{place['id']}]")
