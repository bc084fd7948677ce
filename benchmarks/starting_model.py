"""Fit the starting model's coefficients, and show what each set would score had its family been left out of the fit."""

from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np

from benchmarks.common import argument_parser
from benchmarks.record_sets import CUTS, FLOORS, OPTIONS, RecordSet, load
from sameas import Clusterer
from sameas.clustering import preparation
from sameas.clustering.columns import infer_fields
from sameas.clustering.problem import Problem
from sameas.clustering.starting_model import Coefficients, starting_model
from sameas.clustering.training import logistic_regression
from sameas.evaluation.clusters import b_cubed

MOST_PAIRS = 15_000
CUT_WEIGHT = 0.3
# Few sets have these, so they are held near a guess: (the guess, how firmly).
HELD = {"codes": (1.5, 100), "category_differs": (-3, 3), "number_differs": (-1, 30), "list_allowance": (1, 3)}


def examples(records: RecordSet, weight: float, **options: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For neighbouring pairs: the score under each coefficient alone, whether they match, and their weight."""
    job = Clusterer(**options)._job(records.table)
    fields = [field for field in infer_fields(job.rows, job.left_out, (), False, None) if len(field.values)]
    problem = Problem(fields, job.constraints(), None)
    pairs, gold = problem.neighbouring_pairs(), problem.per_record(records.gold)
    is_match = gold[pairs.first] == gold[pairs.second]
    matches = np.bincount(np.append(pairs.first[is_match], pairs.second[is_match]), minlength=problem.count)
    weights = np.where(is_match, np.maximum(matches[pairs.first], 1) ** -0.5, 1) * 1000 * weight / problem.count
    stride = 1 + len(pairs) // MOST_PAIRS
    features = []
    for unit in np.eye(len(Coefficients._fields)):
        model = starting_model(fields, problem.records, Coefficients(*unit))
        features.append(pairs.scores(replace(model, rules=()).scorer())[::stride])
    return np.transpose(features).astype(float), is_match[::stride], stride * weights[::stride]


def fit(parts: list[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> Coefficients:
    features, is_match, weights = map(np.concatenate, zip(*parts, strict=True))
    centre, penalties = np.transpose([HELD.get(name, (0, 0.3)) for name in Coefficients._fields])
    return Coefficients(*logistic_regression(features, is_match, centre, penalties, weights).round(1).tolist())


def main() -> None:
    data = argument_parser(__doc__).parse_args().data
    sets = {name: load(data, name) for name in FLOORS}
    parts = {
        name: [examples(records, 1, **OPTIONS.get(name, {})), *(examples(records.cut(how), CUT_WEIGHT) for how in CUTS)]
        for name, records in sets.items()
    }
    print(fit([part for found in parts.values() for part in found]))
    for name, records in sets.items():
        family = name.split("_")[0]
        others = fit([part for other, found in parts.items() if not other.startswith(family) for part in found])
        with patch.object(preparation, "starting_model", partial(starting_model, coefficients=others)):
            clusters = Clusterer(**OPTIONS.get(name, {})).run(records.table).clusters
        print(f"{name:20} B³ F1, left out: {b_cubed(records.gold, clusters).f1:.3f}")


if __name__ == "__main__":
    main()
