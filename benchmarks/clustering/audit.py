"""How often the intervals of `sameas audit` hold the true pairwise precision and recall; exits 1 if a floor is missed.

    python -m benchmarks.clustering.audit

Each labelled table in which something is merged is clustered once. Each trial draws new questions, and the gold labels
answer them. "Visible recall" is what the audit sets out to estimate: recall among merged pairs and near misses.
"""

import logging
import sys

import numpy as np

from benchmarks.clustering.tables.sets import load_folder
from benchmarks.common import argument_parser, print_header, print_row
from sameas import Clusterer
from sameas.clustering.audit.estimates import estimate_quality
from sameas.clustering.audit.sample import QUESTIONS, Population
from sameas.evaluation.clusters import pairwise

FIGURES = ("precision", "recall", "visible recall")
CENSUS = 100_000


def trials(population: Population, gold: np.ndarray, truth: tuple[float, float], count: int) -> np.ndarray:
    """[figures, 3, trials]: the true value, whether the interval holds it, and the interval's half-width."""

    def audited(questions: int, seed: int):
        drawn = population.draw(questions, seed)
        return estimate_quality((stratum, bool(gold[first] == gold[second])) for first, second, stratum in drawn)

    visible = audited(CENSUS, count).recall.estimate
    qualities = [audited(QUESTIONS, seed) for seed in range(count)]
    intervals = [[each.precision for each in qualities], *[[each.recall for each in qualities]] * 2]
    return np.array(
        [
            [(true, low - 1e-9 <= true <= high + 1e-9, (high - low) / 2) for _, low, high in own]
            for true, own in zip((*truth, visible), intervals, strict=True)
        ]
    ).transpose(0, 2, 1)


def main() -> None:
    arguments = argument_parser(__doc__)
    arguments.add_argument("--trials", type=int, default=100)
    options = arguments.parse_args()
    logging.disable()
    print_header("table", *(title for figure in FIGURES for title in (figure, "held", "half-width")))
    results = []
    for file in sorted(options.data.glob("*/*/records.csv.gz")):
        if file.parent.parent.name not in ("records", "generated") or file.parent.name.startswith("authors"):
            continue
        records = load_folder(file.parent)
        result = Clusterer(**records.options).run(records.table)
        if np.bincount(result.clusters).max() > 1 and np.bincount(records.gold).max() > 1:
            population, truth = (
                Population(result.found.fitted, result.clusters),
                pairwise(records.gold, result.clusters),
            )
            results.append(trials(population, records.gold, truth[:2], options.trials))
            print_row(records.name, *(f"{figure:.3f}" for figure in results[-1].mean(axis=2).ravel()))
    print_header(f"{len(results)} tables", "trials held", "tables held in under 80%", "median half-width")
    _, held, widths = np.array(results).transpose(2, 1, 0, 3)
    for figure, own, width in zip(FIGURES, held, widths, strict=True):
        print_row(figure, f"{own.mean():.1%}", (own.mean(axis=1) < 0.8).sum(), f"{np.median(width):.3f}")
    sys.exit(0 if held[0].mean() >= 0.9 and np.median(widths[0]) < 0.06 else 1)


if __name__ == "__main__":
    main()
