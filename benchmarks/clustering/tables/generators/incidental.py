"""Columns that describe the occasion of a row, and say little or nothing about its entity."""

from collections.abc import Callable
from functools import partial
from random import Random

from .words import Words, code, pick, skewed

HEADERS = {
    "label": "status|channel|programme|campaign|team|fund|scheme|tier|list|owner|group|class|office",
    "year": "year|fy|period",
    "code": "batch|clerk|unit code|seller|site|grade",
    "number": "score|rating|value|budget|views|amount",
    "list": "tags|topics|contacts|codes",
}


def _drawer(rng: Random, sort: str) -> Callable[[], str]:
    if sort == "year":
        return partial(rng.choice, [str(year) for year in range(rng.choice([1990, 2015, 2020]), 2024)])
    if sort == "number":
        rounding = rng.choice([-3, -1, 2])
        return lambda: str(round(rng.lognormvariate(8, 1), rounding))
    words, size = Words(rng, "en_US"), rng.choice([3, 8, 30, 300])
    if sort == "code":
        pattern = pick(rng, "##|###|?##")
        return partial(skewed, rng, [code(rng, pattern) for _ in range(size)])
    labels = [words.phrase(1, 2).title() for _ in range(size)]
    if sort == "label":
        return partial(skewed, rng, labels)
    return lambda: "; ".join(skewed(rng, labels) for _ in range(rng.randint(1, 4)))


def incidental_columns(rng: Random, gold: list[int]) -> dict[str, list[str]]:
    columns = {}
    for sort in rng.choices(list(HEADERS), [5, 1, 2, 2, 1.5], k=rng.choice([1, 1, 2, 3, 4, 6])):
        draw, habit, gaps = _drawer(rng, sort), rng.choice([0, 0, 0.3, 0.6, 0.85]), rng.choice([0, 0, 0.1, 0.5])
        usual = {entity: draw() for entity in dict.fromkeys(gold)}
        cells = [usual[entity] if rng.random() < habit else draw() for entity in gold]
        columns[f"{pick(rng, HEADERS[sort])} 2"] = ["" if rng.random() < gaps else cell for cell in cells]
    return columns
