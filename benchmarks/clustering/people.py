"""Generated people with duplicates, for measuring scale."""

import random
from itertools import accumulate

import numpy as np
import pyarrow as pa

_SYLLABLES = [c + v + end for c in "bdfghjklmnprstvwz" for v in "aeiou" for end in ("", "", "n", "r", "l", "s")]
COLUMNS = ("first", "last", "born", "street", "town", "postcode", "phone", "email")


def _misspelt(text: str, chance: random.Random) -> str:
    place = chance.randrange(len(text) - 1)
    letter = chance.choice("0123456789" if text[place].isdigit() else "aeioulnrst")
    edit = chance.choice([letter + text[place + 1], text[place + 1], text[place + 1] + text[place]])
    return text[:place] + edit + text[place + 2 :]


def people(rows: int, seed: int = 0, part: int = 0) -> tuple[pa.Table, np.ndarray]:
    """A shuffled table and each row's person. Names follow Zipf's law, and three people in ten have duplicates.

    In a duplicate each cell is misspelt one time in seven and missing one time in ten; one in ten has moved house.
    Each `part` has other people, with names and towns from the same lists.
    """
    chance = random.Random(seed)

    def pool(size: int) -> tuple[list[str], list[float]]:
        names = ["".join(chance.choices(_SYLLABLES, k=chance.choice([2, 2, 3]))).title() for _ in range(size)]
        return names, list(accumulate(1 / (rank + 10) for rank in range(size)))

    pools = {"first": pool(5_000), "last": pool(100_000), "street": pool(20_000), "town": pool(3_000)}
    if part:
        chance.seed(f"{seed} {part}")

    def pick(kind: str) -> str:
        return chance.choices(pools[kind][0], cum_weights=pools[kind][1])[0]

    def home() -> list[str]:
        street = f"{chance.randint(1, 200)} {pick('street')} {chance.choice(['Road', 'Street', 'Lane', 'Avenue'])}"
        return [street, pick("town"), f"{chance.randrange(1_000, 99_999):05}"]

    table: list[tuple[list[str], int]] = []
    while len(table) < rows:
        first, last, person = pick("first"), pick("last"), len(table)
        born = f"{chance.randint(1930, 2005)}-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"
        phone = f"0{chance.randint(200, 799)} {chance.randint(100, 999)} {chance.randint(1000, 9999)}"
        cells = [first, last, born, *home(), phone, f"{first}.{last}{chance.randrange(100)}@example.com".lower()]
        table.append((cells, person))
        for _ in range(chance.choices([0, 1, 2, 4], [70, 20, 7, 3])[0]):
            copy = [*cells[:3], *home(), *cells[6:]] if chance.random() < 0.1 else cells
            copy = [_misspelt(cell, chance) if chance.random() < 1 / 7 else cell for cell in copy]
            table.append((["" if chance.random() < 0.1 else cell for cell in copy], person))
    table = table[:rows]
    chance.shuffle(table)
    columns = {name: [cells[place] for cells, _ in table] for place, name in enumerate(COLUMNS)}
    return pa.table(columns), np.array([person for _, person in table])


def variants(count: int) -> pa.Table:
    """One more person, many times over, each time with two cells misspelt or missing."""
    chance = random.Random(1)
    person = [
        "Adaeze",
        "Whitlock",
        "1971-04-09",
        "18 Tannery Lane",
        "Marlow",
        "04471",
        "0311 555 8124",
        "aw@example.com",
    ]
    rows = []
    for _ in range(count):
        rows.append(dict(zip(COLUMNS, person, strict=True)))
        for column in chance.sample(COLUMNS, 2):
            rows[-1][column] = chance.choice(["", _misspelt(rows[-1][column], chance)])
    return pa.Table.from_pylist(rows)
