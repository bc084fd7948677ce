"""A clean, dense reference list, and a shorter list of typed names to look up in it."""

from random import Random

from .noise import slip
from .table import Generated, finish
from .words import Words, join, pick


def lookups(rng: Random, count: int) -> Generated:
    words = Words(rng)
    is_people, width = rng.random() < 0.5, rng.choice([1, 2, 5])
    fields = ["first", "last"] if is_people else pick(rng, "brand series|street city|firm city").split()
    draws = ("M", "last") if is_people else ("last", "word" if fields[0] == "brand" else "city")
    sides = [list(dict.fromkeys(words.draw(draw) for _ in range(2 + round(width * count**0.5)))) for draw in draws]
    listed = list(dict.fromkeys(tuple(map(rng.choice, sides)) for _ in range(2 * count)))[:count]
    absent, asked, noise = rng.choice([0, 0.1, 0.4]), rng.choice([0.1, 0.3, 0.6]), rng.choice([0.1, 0.3, 0.6])
    is_joined = rng.random() < 0.3
    rows, gold = [], []

    def add(parts: list[str], number: int, source: str) -> None:
        cells = {"name": join(*parts)} if is_joined else dict(zip(fields, parts, strict=True))
        rows.append(cells | {"source": source})
        gold.append(number)

    for number, parts in enumerate(listed):
        is_asked, typed = rng.random() < asked, list(parts)
        if not is_asked or rng.random() >= absent:
            add(list(parts), number, "list")
        if is_asked:
            if rng.random() < noise:
                place = rng.randrange(2)
                typed[place] = slip(rng, typed[place], "text")
            add(typed, number, "query")
    return finish(words, rows, gold, sourced=True, extras=False)
