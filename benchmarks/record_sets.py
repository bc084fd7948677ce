"""The labelled tables, and harder or smaller tables cut from them."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from sameas.formats.tables import read_table

# B³ F1 to reach, and the options of the run.
FLOORS = {
    "cora": 0.88,
    "cora_strings": 0.90,
    "historical_50k": 0.865,
    "musicbrainz_20k": 0.97,
    "febrl3": 0.995,
    "dblp_acm": 0.95,
    "review_stroke": 0.985,
    "review_cytology": 0.985,
    "childcare": 0.86,
    "patent_applicants": 0.70,
    "abt_buy": 0.90,
}
OPTIONS = {"abt_buy": {"distinct_within": "source"}}
CUTS = ("no duplicates", "rare duplicates", "120 rows", "20 rows", "one column")


@dataclass(frozen=True)
class RecordSet:
    name: str
    table: pa.Table
    gold: np.ndarray

    def take(self, chosen: np.ndarray) -> "RecordSet":
        return replace(self, table=self.table.take(chosen), gold=self.gold[chosen])

    def cut(self, how: str) -> "RecordSet":
        generator = np.random.default_rng(0)
        first = np.isin(np.arange(len(self.gold)), np.unique(self.gold, return_index=True)[1])
        if how == "no duplicates":
            return self.take(np.flatnonzero(first))
        if how == "rare duplicates":
            return self.take(
                np.flatnonzero(first | (generator.random(len(first)) < 0.03 * first.sum() / (~first).sum()))
            )
        if how == "one column":
            columns = [self.table[name].to_pylist() for name in self.table.column_names if name != "id"]
            return replace(self, table=pa.table({"text": [" ".join(cells) for cells in zip(*columns, strict=True)]}))
        rows = int(how.split()[0])
        clusters = generator.permutation(np.unique(self.gold))[: 2 * rows // 3]
        return self.take(np.concatenate([np.flatnonzero(self.gold == cluster)[:4] for cluster in clusters])[:rows])


def load(data: Path, name: str) -> RecordSet:
    table, gold = (read_table(data / "records" / name / file) for file in ("records.csv.gz", "gold.csv"))
    cluster_of = dict(zip(gold["id"].to_pylist(), gold["cluster"].to_pylist(), strict=True))
    clusters = [cluster_of[row_id] for row_id in table["id"].to_pylist()]
    return RecordSet(name, table, np.unique(clusters, return_inverse=True)[1])
