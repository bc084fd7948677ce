"""Towns, stations and addresses."""

from random import Random

from .noise import abbreviate
from .table import Generated, Style, address_fields, build, draw_mode, families, some
from .words import Words, code, join, pick, plain

KINDS = ["", "", "County", "Airport|Municipal Airport|Regional Airport|Heliport", "Station|Central|Road|Junction"]
KINDS += ["Primary School|High School|Middle School|Academy", "Lake|Park|Hill|River|Bay|"]


def settlements(words: Words):
    rng = words.rng
    kinds, pattern = rng.choice(KINDS), pick(rng, "???|????|#####|??###")
    words.town_count = rng.choice([40, 300, 3000])

    def new() -> dict:
        town, kind = words.town(), pick(rng, kinds)
        stem = join(pick(rng, "||||||||Saint|Mount|New|Port"), words.draw("city"))
        return town | {
            "stem": stem,
            "kind": kind,
            "category": kind or pick(rng, "town|village|village|city"),
            "lat": town["lat"] + rng.gauss(0, 0.5),
            "lon": town["lon"] + rng.gauss(0, 0.5),
            "code": code(rng, pattern),
            "country": words.locale[-2:],
            "people": int(rng.lognormvariate(8, 1.6)),
            "elevation": str(int(rng.expovariate(0.003))),
        }

    def sibling(place: dict) -> dict:
        if rng.random() < 0.5:
            return new() | {"stem": place["stem"], "kind": place["kind"], "category": place["category"]}
        near = {axis: place[axis] + rng.gauss(0, 0.05) for axis in ("lat", "lon")}
        near |= {"region": place["region"], "city": place["city"], "code": place["code"][:-1] + code(rng, pattern[-1])}
        stem = pick(rng, "North {}|South {}|East {}|West {}|Upper {}|{} Heights|Little {}").format(place["stem"])
        return new() | near | {"stem": stem}

    return families(rng, new, sibling)


def place_table(rng: Random, count: int, merged: bool) -> Generated:
    words = Words(rng)
    fields = ["place", *pick(rng, "region|region lat lon|region lat lon|lat lon").split()]
    vital = len(fields)
    fields += some(rng, code=0.15 if merged else 0.6, country=0.3, category=0.3, population=0.35, elevation=0.25)
    spread = rng.choice([0.0003, 0.003, 0.02]) if merged else 0

    def render(place: dict, style: Style) -> dict:
        name, digits = join(place["stem"], place["kind"]), style.pick("2|4|5|6")
        if merged:
            name = style.pick("{0}|{0}|{0}|{0}, {1}|{0} ({1})|{0} ({2})").format(
                name, place["region"], place["category"]
            )
            name = plain(abbreviate(name)) if style.slips(2) else name
        cells = {axis: f"{place[axis] + rng.gauss(0, spread):.{digits}f}" for axis in ("lat", "lon")}
        return cells | {"place": name, "population": str(int(place["people"] * (1 + rng.gauss(0, spread * 3))))}

    mode = draw_mode(rng, sources=7, some=2, medium=1) if merged else draw_mode(rng, none=6, few=1)
    noise = rng.choice([0.03, 0.1, 0.2]) if merged else 0.01
    options = {"mode": mode, "noise": noise, "vital": 1 if merged else vital, "identity": "place region"}
    return build(words, count, fields, settlements(words), render, **options)


def places(rng: Random, count: int) -> Generated:
    return place_table(rng, count, merged=False)


def gazetteers(rng: Random, count: int) -> Generated:
    return place_table(rng, count, merged=True)


def addresses(rng: Random, count: int) -> Generated:
    words = Words(rng)
    fields = address_fields(rng) + pick(rng, "|||lat lon").split()
    flats = "flat" in fields or "full_address" in fields

    def neighbour(place: dict) -> dict:
        if flats and place["flat"]:
            return place | {"flat": join(place["flat"].split()[0], str(rng.randint(1, 40)))}
        near = {axis: place[axis] + rng.gauss(0, 0.0004) for axis in ("lat", "lon")}
        return place | near | {"number": str(int(place["number"]) + rng.choice([1, 2, 2, 4, 6, 10, 22]))}

    def render(place: dict, style: Style) -> dict:
        return style.address(place, words.locale)

    doors = families(rng, words.address, neighbour, rng.choice([0.1, 0.4, 0.7, 0.9]))
    options = {"vital": 2 if "number" in fields else 1, "noise": rng.choice([0.02, 0.06, 0.15])}
    return build(words, count, fields, doors, render, **options)
