"""The labelled tables, their families, and the folds that leave a family out of the fit."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from benchmarks.common import OUT
from sameas.formats.tables.io import read_table

# Tables that share their rows, their makers' habits or their generator are a family, and are always in one fold.
# Each inner list is a family.
FOLDS = [
    [
        ["records/cora", "records/cora_strings"],
        ["records/pricerunner", "unique/product_variants"],
        ["unique/titanic", "unique/iris", "unique/taxi_trips"],
        *(["records/" + name] for name in ("historical_50k", "firms_japan", "rldata500", "tvs")),
    ],
    [
        ["generated/*"],
        ["records/altosight", "records/cameras", "records/notebooks_x3"],
        *(["records/" + name] for name in ("musicbrainz_20k", "winkler_census", "geo_settlements", "cddb")),
    ],
    [
        ["records/review_*"],
        ["records/businesses", "records/birds", "records/games"],
        ["unique/us_cities", "unique/us_counties"],
        *(["records/" + name] for name in ("abt_buy", "febrl3", "nyc_funding", "italy_survey")),
    ],
    [
        ["joins/*"],
        ["unique/airports", "unique/weather_days"],
        *(["records/" + name] for name in ("dblp_acm", "childcare", "patent_applicants", "walmart_amazon")),
        *(["records/" + name] for name in ("imdb_tmdb_tvdb", "foreigners_pl", "wdc_phones")),
    ],
]
FIRST_ELEVEN = {
    "cora": 0.9202,
    "cora_strings": 0.9343,
    "historical_50k": 0.944,
    "musicbrainz_20k": 0.992,
    "febrl3": 1.000,
    "dblp_acm": 0.9711,
    "review_stroke": 0.9981,
    "review_cytology": 0.9966,
    "childcare": 0.9646,
    "patent_applicants": 0.9187,
    "abt_buy": 0.952,
}
"""The tables that the first release was tuned on, with its B³ F1."""
FITS = OUT / "priors"
OPTIONS = {"abt_buy": {"distinct_within": "source"}}
"""Every other table is scored with no options."""


@dataclass(frozen=True)
class RecordSet:
    name: str
    table: pa.Table
    gold: np.ndarray
    options: dict[str, Any] = field(default_factory=dict)

    def take(self, chosen: np.ndarray) -> "RecordSet":
        return replace(self, table=self.table.take(chosen), gold=self.gold[chosen])


def fold_file(fold: int) -> Path:
    return FITS / f"without-fold-{fold}.npz"


def families(data: Path, fold: int) -> list[list[Path]]:
    return [
        [file.parent for pattern in family for file in sorted(data.glob(f"{pattern}/records.csv.gz"))]
        for family in FOLDS[fold]
    ]


def load_folder(folder: Path) -> RecordSet:
    table, gold = (read_table(folder / file) for file in ("records.csv.gz", "gold.csv"))
    cluster_of = dict(zip(gold["id"].to_pylist(), gold["cluster"].to_pylist(), strict=True))
    clusters = [cluster_of[row_id] for row_id in table["id"].to_pylist()]
    return RecordSet(folder.name, table, np.unique(clusters, return_inverse=True)[1], OPTIONS.get(folder.name, {}))


def load(data: Path, name: str) -> RecordSet:
    (folder,) = data.glob(f"*/{name}")
    return load_folder(folder)
