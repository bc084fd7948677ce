"""Firms and sites, with their branches, sister firms and neighbours."""

from dataclasses import replace
from functools import partial
from random import Random

from .headers import SPELLINGS
from .noise import abbreviate
from .table import Generated, Style, address_fields, build, draw_mode, families, some
from .words import Words, code, join, pick, skewed, slug, split

TRADES = """Services|Group|Holdings|Technologies|International|Logistics|Consulting|Construction|Capital|Systems|Foods|\
Manufacturing|Energy|Properties|Partners|Motors|Media|Engineering|Insurance|Pharma|Brothers|Trading|Software|Bank"""
SITES = """Child Care Center|Elementary School|Community Center|Academy|Medical Center|Day Nursery|Church|High School|\
Family Services|Library|Learning Center|Association|Foundation|University|Institute|Dental Clinic"""
SUBSIDIARIES = "Holdings|Finance|International|Services|Europe|Trading|Real Estate|Foundation|Ventures|North"
BARE = "|||Electronics|Industries|Intl|Chem|Res|Tech|Prod"
EATERIES = "Cafe|Restaurant|Grill|Pizza|Bar and Kitchen|Bakery|Hotel|Bistro|Market|Pharmacy|Deli|Sushi|Inn"
FORMS = {
    "en": "Inc|LLC|Ltd|Limited|Corporation|Company|PLC|",
    "de": "GmbH|AG|GmbH & Co. KG|e.V.",
    "fr": "SARL|SA|SAS",
    "es": "S.L.|S.A.",
    "it": "S.r.l.|S.p.A.",
    "nl": "B.V.|N.V.",
    "pl": "Sp. z o.o.|S.A.",
    "pt": "Ltda|S.A.",
    "ru": "ООО|АО",
    "zh": "有限公司|集团",
    "ja": "株式会社|有限会社",
}


def new_firm(words: Words, trades: str = TRADES) -> dict:
    rng, way = words.rng, words.rng.random()
    place = words.address()
    if way < 0.3:
        stem = words.rare()
    elif way < 0.5:
        stem = words.draw("last") + pick(rng, " & | |-| and ") + words.draw("last")
    elif way < 0.75:
        stem = join(words.draw("word"), words.draw("word")).title()
    elif way < 0.82:
        stem = code(rng, "???")
    else:
        stem = join(rng.choice([place["city"], "Saint", "North", words.common("M")]), words.draw("last"))
    trade = skewed(rng, split(trades))
    return place | {
        "stem": stem,
        "trade": trade if trades != TRADES or rng.random() < 0.8 else "",
        "form": pick(rng, FORMS[words.locale[:2]]) if trades == TRADES else "",
        "category": trade if rng.random() < 0.6 else pick(rng, trades),
        "website": slug(stem) + pick(rng, f"||{slug(trade)}") + pick(rng, ".com|.com|.org|.net|.co"),
        "registration": str(rng.randint(10**7, 10**8)),
        "fax": words.phone(place),
        "director": words.name(),
        "employees": str(int(rng.lognormvariate(3, 1.3)) + 1),
    }


def related_firm(words: Words, trades: str, branches: bool, firm: dict) -> dict:
    rng, way = words.rng, words.rng.random()
    other = new_firm(words, trades)
    building = {key: firm[key] for key in ("number", "street", "city", "region", "postcode", "lat", "lon")}
    if way < 0.4 and branches:
        return other | {key: firm[key] for key in ("stem", "trade", "form", "website", "category")}
    if way < 0.48 and branches and firm["form"]:
        return other | {"stem": firm["stem"], "trade": firm["trade"], "form": pick(rng, "GmbH|Ltd|SA|B.V.|Pty Ltd")}
    if way < 0.6 and firm["form"]:
        subsidiary = {"stem": join(firm["stem"], firm["trade"]), "website": rng.choice([firm, other])["website"]}
        return other | subsidiary | {"trade": pick(rng, SUBSIDIARIES)} | (building if rng.random() < 0.6 else {})
    if way < 0.8:
        trade = rng.choice([trade for trade in split(trades) if trade != firm["trade"]])
        return other | {"stem": firm["stem"], "trade": trade} | (building if rng.random() < 0.4 else {})
    return other | building


def firm_name(firm: dict, style: Style) -> str:
    form = firm["form"] if style.pick("form|form|bare") == "form" and not style.slips(1.5) else ""
    name = join(firm["stem"], "" if style.slips(0.3) else firm["trade"])
    if len(name.split()) > 2 and style.slips(0.4):
        name = "".join(word[0] for word in name.split() if word[0].isupper())
    elif style.slips(0.5):
        pattern = pick(style.rng, "The {0}|{0} ({1})|{0} - {1}|{0} ({2})")
        name = pattern.format(name, firm["city"], "".join(word[0] for word in name.split()))
    name = join(name, form, by=style.pick(" | |, "))
    return abbreviate(name) if style.slips(1.5) else name


def firm_table(words: Words, count: int, fields: list[str], trades: str, **options) -> Generated:
    rng = words.rng
    located = bool({"address", "street", "full_address"} & set(fields))

    def render(firm: dict, style: Style) -> dict:
        return style.address(firm, words.locale) | {
            "firm": firm_name(firm, style),
            "website": style.pick("|www.|https://www.|http://") + firm["website"],
            "email": style.pick("info|info|contact|office") + "@" + firm["website"],
            "fax": style.phone(firm["fax"]),
            "category": pick(rng, trades) if style.slips() else firm["category"],
        }

    def change(firm: dict) -> dict:
        return firm | rng.choice([{"phone": words.phone(firm)}, {"director": words.name()}, {"flat": "Suite 100"}])

    firms = families(rng, partial(new_firm, words, trades), partial(related_firm, words, trades, located))
    identity = "firm address street number full_address"
    return build(words, count, fields, firms, render, change=change, identity=identity, **options)


def organisations(rng: Random, count: int) -> Generated:
    fields = ["firm"] + (address_fields(rng) if rng.random() < 0.8 else some(rng, city=0.6, country=0.4))
    fields += some(rng, phone=0.6, website=0.35, email=0.2, category=0.4, registration=0.15, employees=0.1)
    return firm_table(Words(rng), count, fields, rng.choice([TRADES, TRADES, EATERIES, SITES]))


def directories(rng: Random, count: int) -> Generated:
    words = Words(rng)
    words.town_count = rng.choice([1, 1, 8, 40])
    fields = ["firm", "address", "postcode", "phone"]
    fields += some(rng, city=0.5, fax=0.5, website=0.6, email=0.5, director=0.6, category=0.7, employees=0.5)
    details = some(rng, programme=0.7, opening_hours=0.5, funding=0.5, ward=0.5, rating=0.4, agency=0.6, ages=0.4)
    values = {field: [words.phrase(1, 3).title() for _ in range(rng.randint(2, 20))] for field in details}
    filled = {field: rng.choice([0.05, 0.2, 0.5]) for field in details}

    def free(_: dict) -> dict:
        return {field: skewed(rng, values[field]) if rng.random() < filled[field] else "" for field in details}

    mode = draw_mode(rng, medium=4, sources=2, some=2, heavy=1, none=2)
    return firm_table(words, count, fields, SITES, mode=mode, vital=2, sparse=True, wobble=0.3, free=free)


def recurring(rng: Random, count: int) -> Generated:
    words = Words(rng)
    loose = some(rng, partners=0.55, classes=0.55, programme=0.4, amount=0.35, lat=0.4) or ["classes"]
    partners = [words.name() for _ in range(20 + count)]
    classes = [code(rng, "?##?") for _ in range(rng.choice([30, 300]))]
    programmes = [words.phrase(1, 3).title() for _ in range(12)]
    gap, filled = pick(rng, "; |, |**| / "), rng.choice([0.4, 0.8, 1])

    def listed(pool: list[str], firm: dict) -> str:
        # An organisation returns to its own partners and classes more often than chance would have it.
        starts = [int(firm["registration"]) if rng.random() < 0.6 else rng.randrange(len(pool)) for _ in range(4)]
        return gap.join(dict.fromkeys(pool[(at + rng.randrange(8)) % len(pool)] for at in starts[: rng.randint(1, 4)]))

    def free(firm: dict) -> dict:
        cells = {"partners": listed(partners, firm), "classes": listed(classes, firm)}
        cells |= {"programme": skewed(rng, programmes), "amount": f"{rng.lognormvariate(11, 1.2):.0f}"}
        cells = {field: cells[field] if rng.random() < filled else "" for field in loose if field in cells}
        if "lat" in loose:
            spread, known = rng.choice([0, 0, 0.05, 1.5]), rng.random() < filled
            cells |= {axis: f"{firm[axis] + rng.gauss(0, spread):.3f}" if known else "" for axis in ("lat", "lon")}
        return cells

    fields = some(rng, firm=1, full_address=0.35, country=0.15, city=0.15)
    mode = draw_mode(rng, heavy=5, medium=3, some=1)
    made = firm_table(words, count, fields, rng.choice([TRADES, TRADES, SITES, BARE]), mode=mode, wobble=0.5, free=free)
    return made if rng.random() < 0.5 else _plainly_named(made)


def _plainly_named(made: Generated) -> Generated:
    """With nothing in the header to say that the names are those of organisations."""
    spellings = {slug(spelling) for spelling in SPELLINGS["firm"].split("|")}
    columns = {"name" if slug(header) in spellings else header: cells for header, cells in made.columns.items()}
    return replace(made, columns=columns)
