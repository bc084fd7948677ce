"""Lists with nothing but a name."""

from functools import partial
from random import Random

from .media import work_title
from .organisations import SITES, TRADES, firm_name, new_firm, related_firm
from .table import Generated, Style, build, draw_mode, families
from .words import Words, draw_locale, join, pick, skewed

SERIES = """{year} {stem} Awards|{nth} {stem} Film Festival|{year} {stem} Open|{year}-{next} {stem} F.C. season|\
{stem} general election, {year}|{nth} {stem} Infantry Regiment|{stem} Cup {year}"""
REWORDINGS = {"Awards": "Award ceremony", "F.C.": "FC", "general election,": "election", "Open": "Open (tennis)"}


def ordinal(number: int) -> str:
    return str(number) + ("th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th"))


def species(words: Words):
    rng, latin = words.rng, words.rng.random() < 0.5

    def named(genus: str) -> dict:
        if latin:
            name = f"{genus} {words.rare('word').lower()}{pick(rng, 'us|a|ensis|ii|um|ata')}"
            return {"genus": genus, "title": name, "tag": f"({words.common('last')}, {rng.randint(1758, 1990)})"}
        marking = pick(rng, "Red|Black|White|Long|Grey|Spot") + pick(rng, "-tailed|-headed|-winged|-billed|-throated")
        kind = rng.choice([marking, words.draw("last") + "'s", pick(rng, "Common|Lesser|Greater|Northern|Eastern")])
        return {"genus": genus, "title": f"{kind} {genus}", "tag": "(species)"}

    return families(rng, lambda: named(words.rare()), lambda one: named(one["genus"]), rng.choice([0.4, 0.7, 0.85]))


def titles(words: Words):
    def new() -> dict:
        return {"title": work_title(words), "tag": pick(words.rng, "(film)|(video game)|(novel)|[HD]")}

    def sequel(work: dict) -> dict:
        ending = pick(words.rng, " 2| 3| II| IV| 2004|: {0}|: {0}").format(work_title(words))
        return work | {"title": work["title"].split(":")[0] + ending}

    return families(words.rng, new, sequel)


def editions(words: Words):
    rng = words.rng
    patterns = rng.sample(SERIES.split("|"), rng.choice([1, 1, 7]))

    def edition(series: dict) -> dict:
        number = rng.randint(1, 70)
        parts = {"year": 1950 + number, "next": f"{(51 + number) % 100:02}", "nth": ordinal(number)}
        return series | {"title": series["pattern"].format(stem=series["stem"], **parts)}

    def new() -> dict:
        return edition({"pattern": rng.choice(patterns), "stem": words.draw("city"), "tag": ""})

    return families(rng, new, edition, rng.choice([0.6, 0.8, 0.93]))


def categories(words: Words):
    rng = words.rng

    def new() -> dict:
        return {"title": words.common("job") if rng.random() < 0.6 else words.phrase(2, 3).capitalize(), "tag": ""}

    def sibling(category: dict) -> dict:
        return category | {"title": join(skewed(rng, ["Senior", "Assistant", "Chief", "Trainee"]), category["title"])}

    return families(rng, new, sibling, rng.choice([0, 0.1, 0.3]))


def render_title(item: dict, style: Style) -> dict:
    title = item["title"]
    if style.slips(1.5):
        for old, new in REWORDINGS.items():
            title = title.replace(old, new)
        title = title[4:] + ", The" if title.startswith("The ") else title.replace(":", " -")
    return {"title": join(title, item["tag"] if style.pick("||tagged") else "")}


def name_lists(rng: Random, count: int) -> Generated:
    words, kind = Words(rng, draw_locale(rng, 0.6)), rng.choice([None, None, species, titles, editions, categories])
    mode = draw_mode(rng, none=25, few=12, some=20, sources=28, medium=8, heavy=7)
    options = {"mode": mode, "noise": rng.choice([0.08, 0.2, 0.35, 0.5]), "extras": False}
    if kind:
        return build(words, count, ["title"], kind(words), render_title, **options)
    trades = rng.choice([TRADES, TRADES, SITES])
    firms = families(rng, partial(new_firm, words, trades), partial(related_firm, words, trades, False))
    return build(words, count, ["firm"], firms, lambda firm, style: {"firm": firm_name(firm, style)}, **options)
