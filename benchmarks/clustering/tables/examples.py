"""The tables that the prior is fitted on: cuts of the labelled ones, and generated ones."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from random import Random

import numpy as np
import pyarrow as pa

from benchmarks.clustering.tables.generators import GENERATORS
from benchmarks.clustering.tables.generators.incidental import incidental_columns
from benchmarks.clustering.tables.generators.noise import slip
from benchmarks.clustering.tables.sets import RecordSet, load_folder

SHARES = dict.fromkeys(GENERATORS, 1.0) | dict.fromkeys(
    ["samples", "series", "panels", "specifications", "albums"], 0.5
)
SHARES |= {
    "offers": 4,
    "customers": 3,
    "members": 3,
    "registers": 2.5,
    "organisations": 2.5,
    "recurring_organisations": 3,
}
SHARES |= {"noisy_people": 2, "publications": 2, "citations": 1.5, "movers": 2, "catalogues": 1.5}
"""How many tables each generator gives, in proportion."""
LOPSIDED = ["customers", "members", "registers", "organisations", "recurring_organisations", "publications", "offers"]


def _rows(chance: Random) -> int:
    low, high = chance.choices([(4, 30), (30, 300), (300, 1500), (1500, 20_000)], [14, 32, 50, 4])[0]
    return round(np.exp(chance.uniform(np.log(low), np.log(high))))


def _main_column(table: pa.Table) -> str:
    """The most varied text usually says what the row is."""
    names = [name for name in table.column_names if name != "id"]
    return max(names, key=lambda name: sum(map(len, set(table[name].to_pylist()))))


def _thinned(records: RecordSet, chance: Random) -> RecordSet:
    """With fewer duplicates, or none, and then fewer entities."""
    generator = np.random.default_rng(chance.getrandbits(32))
    order = generator.permutation(len(records.gold))
    order = order[np.argsort(records.gold[order], kind="stable")]
    place = np.arange(len(order)) - np.searchsorted(records.gold[order], records.gold[order])
    how = chance.choices(["whole", "none", "rare", "small"], [64, 12, 12, 12])[0]
    most = np.full(records.gold.max() + 1, {"whole": len(order), "small": chance.choice([2, 3, 5])}.get(how, 1))
    if how == "rare":
        most[generator.random(len(most)) < chance.uniform(0.02, 0.2)] = 2
    records = records.take(order[place < most[records.gold[order]]])
    rows, sizes = max(_rows(chance), _rows(chance), 10**6 * (chance.random() < 0.08)), np.bincount(records.gold)
    entities = generator.permutation(np.flatnonzero(sizes))
    if chance.random() < 0.6:  # neighbours in sorted order keep their look-alikes, as a random sample does not
        cells = records.table[chance.choice([_main_column(records.table), records.table.column_names[1]])].to_pylist()
        entities = np.array(
            list(dict.fromkeys(records.gold[sorted(range(len(cells)), key=cells.__getitem__)].tolist()))
        )
        entities = np.roll(entities, chance.randrange(len(entities)))
    entities = entities[: max(4, np.searchsorted(np.cumsum(sizes[entities]), rows))]
    return records.take(np.flatnonzero(np.isin(records.gold, entities)))


def _disguised(records: RecordSet, chance: Random, drop: float) -> RecordSet:
    """Now and then with fewer columns, with meaningless headers, or as one column."""
    source = records.options.get("distinct_within")
    names = [name for name in records.table.column_names if name not in ("id", source)]
    if chance.random() < drop and len(names) > 6:
        main = _main_column(records.table)
        names = [name for name in names if name == main or chance.random() < 0.75]
    columns = {name: records.table[name].to_pylist() for name in names}
    if chance.random() < 0.22 and len(columns) < 15:
        columns |= incidental_columns(chance, records.gold.tolist())
    elif chance.random() < 0.05:
        columns["again"] = chance.choice(list(columns.values()))
    elif chance.random() < 0.04:
        columns = {"text": [" ".join(cells) for cells in zip(*columns.values(), strict=True)]}
    if chance.random() < 0.2:
        columns = {f"c{place}": cells for place, cells in enumerate(columns.values())}
    if source:
        columns[source] = records.table[source].to_pylist()
    return replace(records, table=pa.table(columns))


def _has_distinct_sources(records: RecordSet) -> bool:
    if "source" not in records.table.column_names:
        return False
    return len(set(zip(records.gold.tolist(), records.table["source"].to_pylist(), strict=True))) > 0.98 * len(
        records.gold
    )


def cuts(folder: Path, count: int) -> Iterator[RecordSet]:
    whole, chance = load_folder(folder), Random(folder.name)
    share_with_source = _has_distinct_sources(whole) * (0.8 if folder.parent.name == "joins" else 0.4)
    for _ in range(count if folder.parent.name != "unique" else count // 2):
        options = {"distinct_within": "source"} if chance.random() < share_with_source else {}
        yield _disguised(_thinned(replace(whole, options=options), chance), chance, 0.4)


def generated(name: str, count: int, seed: str) -> Iterator[RecordSet]:
    chance = Random(name + seed)
    for number in range(count * 8 // 5):
        is_sample = number >= count
        made = GENERATORS[name](chance, 40 if is_sample else _rows(chance))
        options = {"entity": made.entity} if made.entity else {}
        if made.source and chance.random() < 0.5:
            options["distinct_within"] = made.source
        records = RecordSet(name, pa.table(made.columns), np.array(made.gold), options)
        yield _disguised(_hand_picked(records, chance) if is_sample else records, chance, 0)


def _hand_picked(records: RecordSet, chance: Random) -> RecordSet:
    """A few rows such as people try a tool on: look-alikes, duplicates or both, and perhaps some strangers."""
    entities, first_rows, sizes = np.unique(records.gold, return_index=True, return_counts=True)
    words = [set(" ".join(row.values()).lower().split()) for row in records.table.take(first_rows).to_pylist()]
    # Generators number a look-alike next to its model.
    likeness = [len(one & other) / max(len(one | other), 1) for one, other in pairwise(words)]
    chosen = set(chance.sample(range(len(entities)), min(chance.choice([0, 0, 1, 2, 4]), len(entities))))
    for place in (
        chance.choices(range(len(likeness)), np.power(likeness, 3) + 1e-6, k=chance.choice([1, 1, 2, 3]))
        if likeness
        else []
    ):
        chosen |= {place, place + 1}
    most = chance.choice([1, 1, 2, 3, 3])
    if most > 1:
        chosen = set() if chance.random() < 0.2 else chosen
        chosen |= set(chance.choices(range(len(entities)), np.where(sizes > 1, 50, 1), k=chance.choice([1, 1, 2, 4])))
    rows = [np.flatnonzero(records.gold == entities[place])[:most] for place in sorted(chosen or {0})]
    return records.take(np.concatenate(rows))


def lopsided(name: str, count: int) -> Iterator[RecordSet]:
    """Tables in which an entity or two fill a large part, as a big customer or a test record may."""
    chance = Random(f"lopsided {name}")
    for _ in range(count):
        made = GENERATORS[name](chance, chance.choice([60, 200, 500, 1000]))
        rows, gold = [list(row) for row in zip(*made.columns.values(), strict=True)], list(made.gold)
        for entity in chance.choices(made.gold, k=chance.choice([1, 1, 2, 4])):
            own = [row for row, number in zip(rows, made.gold, strict=False) if number == entity]
            for _ in range(round(len(made.gold) * chance.choice([0.05, 0.1, 0.2, 0.4, 0.7]))):
                row = list(chance.choice(own))
                for place in chance.choices(range(len(row)), k=1 + len(row) // 5):
                    is_dropped = len(row) > 3 and chance.random() < 0.4
                    row[place] = "" if is_dropped or not row[place] else slip(chance, row[place], "text")
                rows.append(row)
                gold.append(entity)
        table = pa.table(dict(zip(made.columns, map(list, zip(*rows, strict=True)), strict=True)))
        yield _disguised(RecordSet(name, table, np.array(gold)), chance, 0)
