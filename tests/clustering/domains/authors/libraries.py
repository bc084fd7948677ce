"""Made-up collections of papers whose authors are known."""

import random
from itertools import product

import pyarrow as pa

from sameas import AuthorClusterer

_SYLLABLES = ["".join(letters) for letters in product("bdfgklmnprstvz", "aiou", ["", "n", "r"])]


def word(generator):
    return "".join(generator.choices(_SYLLABLES, k=3))


def laboratories(count, papers=8, seed=0):
    """Mentions with their `truth`. Every laboratory has its own Wei Wang, four other members, words and a venue."""
    generator, rows = random.Random(seed), []
    for laboratory in range(count):
        members = ["Wei Wang", *(f"{word(generator)} {word(generator)}".title() for _ in range(4))]
        words, venue = [word(generator) for _ in range(12)], word(generator).upper()
        for number in range(papers):
            paper = {"title": " ".join(generator.sample(words, 5)), "venue": venue, "year": 2000 + number}
            for name in generator.sample(members, 3):
                written = name if generator.random() < 0.8 else f"{name[0]}. {name.split()[1]}"
                rows.append({"id": f"m{len(rows)}", "name": written, **paper, "truth": f"{name} {laboratory}"})
    table = pa.Table.from_pylist(rows)
    return table.drop_columns("truth"), table["truth"].to_pylist()


def as_bibtex(table):
    entries = {}
    for row in table.to_pylist():
        entries.setdefault((row["title"], row["venue"], row["year"]), []).append(row["name"])
    return "".join(
        f"@article{{e{number},title={{{title}}},journal={{{venue}}},year={year},author={{{' and '.join(names)}}}}}\n"
        for number, ((title, venue, year), names) in enumerate(entries.items())
    )


def table_of(header, *rows):
    return pa.table(dict(zip(header.split(), map(list, zip(*rows, strict=True)), strict=True)))


def people(table, **options):
    return AuthorClusterer(**options).run(table).clusters.tolist()


def partition(labels, ids):
    clusters = {}
    for label, name in zip(labels, ids, strict=True):
        clusters.setdefault(label, set()).add(name)
    return {frozenset(cluster) for cluster in clusters.values()}
