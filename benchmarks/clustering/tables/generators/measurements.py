"""Measurements and statistics: tables without duplicates, however alike their rows are."""

import math
from collections.abc import Callable
from datetime import datetime, timedelta
from random import Random

from .table import Generated, finish
from .words import Words, code, join, pick, skewed, split, word_list

QUANTITIES = """length_mm|width|height|mass|temperature|pressure|humidity|ph|density|speed|voltage|depth|income|rate|\
index|share|area|count|mean|max|min|total|ratio|yield|points_scored|output|concentration|gdp"""
SCALES = ["1|2|3|4|5", "yes|no", "0|1", "agree|neutral|disagree|strongly agree", "low|medium|high", "a|b|c|d|e|f|g"]
SCALES += ["18-24|25-34|35-44|45-64|65+", "never|sometimes|often|always", "0|1|2|3|4|5|6|7|8|9|10"]


def gauges(rng: Random, low: int, high: int) -> Callable[[float], dict]:
    """A function from a hidden level to numeric cells, which are correlated through that level."""
    names = rng.sample(split(QUANTITIES), rng.randint(low, high))
    names = [f"v{number + 1}" for number in range(len(names))] if rng.random() < 0.2 else names
    scatter = rng.choice([0.02, 0.1, 0.3])
    columns = []
    for name in names:
        size = rng.choice([0, 1, 1, 2, 2, 3, 5])
        digits = max(0, rng.choice([1, 1, 2, 4]) - size)
        columns.append(
            (name, 10**size * rng.uniform(1, 6), rng.uniform(-0.5, 0.5), digits, rng.choice([0] * 5 + [0.2]))
        )

    def read(level: float) -> dict:
        return {
            name: "" if rng.random() < gap else f"{mean * math.exp(slope * level + rng.gauss(0, scatter)):.{digits}f}"
            for name, mean, slope, digits, gap in columns
        }

    return read


def distinct(words: Words, rows: list[dict]) -> Generated:
    rows = list({tuple(row.values()): row for row in rows if any(row.values())}.values())
    return finish(words, rows, list(range(len(rows))), extras=words.rng.random() < 0.4)


def samples(rng: Random, count: int) -> Generated:
    words, read = Words(rng), gauges(rng, 3, 16)
    classes = [(words.rare("word"), rng.gauss(0, 1)) for _ in range(rng.randint(2, 7))]
    labelled = rng.random() < 0.6
    return distinct(
        words,
        [
            read(level + rng.gauss(0, 0.5)) | ({"category": label} if labelled else {})
            for label, level in rng.choices(classes, k=count)
        ],
    )


def series(rng: Random, count: int) -> Generated:
    words, read = Words(rng), gauges(rng, 1, 8)
    pattern = pick(rng, "???|sensor-##|ST###")
    levels = {code(rng, pattern): rng.gauss(0, 1) for _ in range(rng.choice([1, 1, 3, 12]))}
    step = timedelta(minutes=rng.choice([1, 10, 60, 1440]))
    layout = "%Y-%m-%d" if step.days else pick(rng, "%Y-%m-%d %H:%M:%S|%d/%m/%Y %H:%M|%Y-%m-%dT%H:%MZ")
    moment, rows = datetime(rng.randint(1990, 2022), rng.randint(1, 12), 1), []
    while len(rows) < count:
        moment += step
        for station in levels:
            levels[station] = levels[station] * 0.995 + rng.gauss(0, 0.08)
            named = {"station": station} if len(levels) > 1 else {}
            rows.append({"when": moment.strftime(layout)} | named | read(levels[station]))
    return distinct(words, rows[:count])


def panels(rng: Random, count: int) -> Generated:
    words, read = Words(rng), gauges(rng, 1, 9)
    unit, period = pick(rng, "country year|country year|player season|city year|firm year|region quarter").split()
    span, coded = max(2, min(rng.choice([3, 8, 20, 50]), count // 3)), rng.random() < 0.4
    countries = rng.sample(word_list("en_US", "country"), 200)
    groups = [words.draw("city") for _ in range(rng.choice([5, 30]))]
    grouping, rows = pick(rng, "|team" if unit == "player" else "|category"), []
    while len(rows) < count:
        name = words.name() if unit == "player" else words.rare("city")
        fixed = {unit: countries.pop() if unit == "country" and countries else name}
        fixed |= {"code": fixed[unit][:2].upper() + code(rng, "?")} if coded else {}
        fixed |= {grouping: rng.choice(groups)} if grouping else {}
        level, start = rng.gauss(0, 2), 2022 - span - (rng.randrange(15) if unit == "player" else 0)
        for step in range(span):
            labels = {"season": f"{start + step}-{(start + step + 1) % 100:02}", "year": str(start + step)}
            labels["quarter"] = f"{2010 + step // 4} Q{step % 4 + 1}"
            rows.append(fixed | {period: labels[period]} | read(level + step * 0.03))
    return distinct(words, rows[:count])


def surveys(rng: Random, count: int) -> Generated:
    words = Words(rng, "en_US")
    numbered, scales = rng.random() < 0.5, rng.sample(SCALES, rng.choice([1, 3, 9]))
    questions = {
        f"q{number + 1}" if numbered else f"{words.common('word')}_{words.common('word')}": split(rng.choice(scales))
        for number in range(rng.randint(5, 22))
    }
    types = [{key: skewed(rng, scale) for key, scale in questions.items()} for _ in range(4)]
    loyal, aged = rng.choice([0, 0.4, 0.7]), rng.random() < 0.5
    rows = [
        ({"age": str(rng.randint(18, 80)), "sex": pick(rng, "F|M")} if aged else {})
        | {key: usual[key] if rng.random() < loyal else skewed(rng, scale) for key, scale in questions.items()}
        for usual in rng.choices(types, k=count)
    ]
    # Two people may give just the same answers.
    return finish(words, rows, list(range(count))) if rng.random() < 0.6 else distinct(words, rows)


def specifications(rng: Random, count: int) -> Generated:
    words, read = Words(rng, "en_US"), gauges(rng, 3, 8)
    makes = [words.rare() for _ in range(rng.randint(4, 30))]
    apart, rows = rng.random() < 0.5, []
    while len(rows) < count:
        make, level = skewed(rng, makes), rng.gauss(0, 1)
        model = join(words.rare("word").title(), code(rng, pick(rng, "||#00|GT|?L")))
        for year in rng.sample(range(2005, 2020), rng.randint(1, 6)):
            name = {"brand": make, "model": model} if apart else {"product": join(make, model)}
            details = {"year": str(year), "cylinders": pick(rng, "4|4|6|8"), "gearbox": pick(rng, "manual|auto")}
            rows.append(name | details | read(level))
    return distinct(words, rows[:count])
