"""How right `sameas match` is with no options; exits 1 if a floor is missed.

Each task is scored by a prior whose fit left out its whole family, as in `benchmarks.clustering.accuracy`.
"""

import logging
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.clustering.accuracy import prior_arguments, priors_by_table, with_prior
from benchmarks.clustering.tables.sets import load_folder
from benchmarks.common import print_header, print_row
from sameas import Clusterer
from sameas.formats.tables.io import read_table

SOURCES = {
    "abt_buy": ("Abt", "Buy"),
    "birds": ("callx", "nabird"),
    "businesses": ("iontech", "hooverweb"),
    "cameras": ("www.gosale.com", "www.ebay.com"),
    "dblp_acm": ("ACM", "DBLP2"),
    "firms_japan": ("pr", "tk"),
    "games": ("demox", "newsweek"),
    "tvs": ("newegg.com", "bestbuy.com"),
    "walmart_amazon": ("walmart", "amazon"),
    "wdc_phones": ("offer", "catalogue"),
}
"""The rows to match, and the reference list."""
MANY_TO_ONE = ("cameras", "childcare", "cora", "patent_applicants")
FLOORS = {"joins": (0.87, 0.54), "split_columns": (0.99, 0.98)}


def scored(clusterer: Clusterer, left: pa.Table, right: pa.Table, folder: Path) -> tuple[float, float]:
    """Precision, and recall among the left rows that have a match."""
    gold = dict(zip(*read_table(folder / "gold.csv").to_pydict().values(), strict=True))
    ids, listed = left["id"].to_pylist(), {gold[row] for row in right["id"].to_pylist()}
    answers = clusterer.match(left, right)["match"].to_pylist()
    is_right = [gold[row] == gold[answer] for row, answer in zip(ids, answers, strict=True) if answer]
    return sum(is_right) / max(len(is_right), 1), sum(is_right) / sum(gold[row] in listed for row in ids)


def by_source(folder: Path, sources: tuple[str, str]) -> list[pa.Table]:
    table = load_folder(folder).table
    return [table.filter(pc.equal(table["source"], source)).drop_columns(["source"]) for source in sources]


def against_firsts(folder: Path) -> list[pa.Table]:
    """The list has the first row of each entity, and the other rows are matched to it."""
    records = load_folder(folder)
    table = records.table.select([name for name in records.table.column_names if name != "source"])
    is_first = np.isin(np.arange(len(table)), np.unique(records.gold, return_index=True)[1])
    return [table.filter(~is_first), table.filter(is_first)]


def main() -> None:
    options = prior_arguments(__doc__).parse_args()
    logging.disable()
    priors, data = priors_by_table(options), options.data

    def clusterer(folder: Path) -> Clusterer:
        return with_prior(priors[folder], semantic=options.semantic)

    joins = [scored(clusterer(f), *by_source(f, ("right", "left")), f) for f in sorted((data / "joins").iterdir())]
    split = data / "generated" / "split_columns"
    sides = [read_table(split / file) for file in ("left.csv", "right.csv")]
    results = {"joins": np.mean(joins, axis=0), split.name: scored(clusterer(split.with_name("movers")), *sides, split)}
    for name, sources in SOURCES.items():
        folder = data / "records" / name
        results[name] = scored(clusterer(folder), *by_source(folder, sources), folder)
    for name in MANY_TO_ONE:
        folder = data / "records" / name
        results[f"{name}, against one row of each"] = scored(clusterer(folder), *against_firsts(folder), folder)
    print_header("task", "precision", "recall", "floors")
    for name, figures in results.items():
        print_row(name, *(f"{figure:.3f}" for figure in figures), ", ".join(map(str, FLOORS.get(name, ()))))
    sys.exit(0 if all(np.all(np.array(results[name]) >= floors) for name, floors in FLOORS.items()) else 1)


if __name__ == "__main__":
    main()
