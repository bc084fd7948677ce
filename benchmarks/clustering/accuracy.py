"""How right `sameas cluster` is with no options and no labels; exits 1 if a floor is missed.

Each table is scored by a prior whose fit left out its whole family.
"""

import logging
import subprocess
import sys
import tarfile
import tempfile
from argparse import ArgumentParser, Namespace
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import pairwise as consecutive
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.clustering.tables.sets import FIRST_ELEVEN, FOLDS, RecordSet, families, fold_file, load_folder
from benchmarks.common import ROOT, argument_parser, print_header, print_row
from benchmarks.measuring import measure
from sameas import Clusterer
from sameas.clustering.model.prior import BUILT_IN, Prior
from sameas.evaluation.clusters import b_cubed, b_cubed_by_row, numbered, pairwise

RELEASE = "1b065a0"
PAIRWISE = ("households", "households_fullname", "movers", "suppliers")
OTHER_SPELLINGS = ("russian", "arabic", "chinese", "departments")
HARD = ("altosight", "notebooks_x3", "pricerunner", "firms_japan")
SURE, FEWEST_SURE = 0.95, 20
BANDS = (0, 0.5, 0.7, 0.9, 0.95, 0.99, 1.001)


@dataclass(frozen=True)
class Result:
    group: str
    records: RecordSet
    clusters: np.ndarray
    confidence: np.ndarray

    @property
    def is_merged(self) -> np.ndarray:
        return np.bincount(self.clusters)[self.clusters] > 1

    @property
    def f1(self) -> float:
        return b_cubed(self.records.gold, self.clusters).f1

    @property
    def copies_f1(self) -> float:
        """Of joining only identical rows."""
        table = self.records.table
        cells = [table[name].to_pylist() for name in table.column_names if name != "id"]
        return b_cubed(self.records.gold, numbered(zip(*cells, strict=True))).f1

    @property
    def sure_precision(self) -> float:
        """For merged rows of high confidence, the share of each one's cluster that belongs with it."""
        is_sure = self.is_merged & (self.confidence >= SURE)
        precision = b_cubed_by_row(self.records.gold, self.clusters)[0][is_sure]
        return precision.mean() if len(precision) >= FEWEST_SURE else np.nan


def with_prior(prior: Prior | None, **options: object) -> Clusterer:
    clusterer = Clusterer(**options)
    clusterer.options = replace(clusterer.options, prior=prior)
    return clusterer


def clustered(folder: Path, prior: Prior | None, semantic: bool = False) -> Result:
    records = load_folder(folder)
    found = with_prior(prior, **records.options, semantic=semantic).run(records.table)
    group = {"records": "first" if folder.name in FIRST_ELEVEN else "twenty"}.get(
        folder.parent.name, folder.parent.name
    )
    return Result(group, records, found.clusters, found.confidence)


def print_tables(results: dict[str, Result]) -> None:
    print_header("table", "rows", "precision", "recall", "B³ F1", "only copies", f"precision at {SURE}")
    for group in ("first", "twenty"):
        for name, result in results.items():
            if result.group == group:
                score = b_cubed(result.records.gold, result.clusters)
                figures = (score.precision, score.recall, score.f1, result.copies_f1, result.sure_precision)
                print_row(name, f"{len(result.clusters):,}", *(f"{figure:.3f}" for figure in figures))
    print_header("table", "rows merged", "pairwise precision", "pairwise recall")
    for name, result in results.items():
        if result.group in ("unique", "generated"):
            score, has_duplicates = (
                pairwise(result.records.gold, result.clusters),
                np.bincount(result.records.gold).max() > 1,
            )
            figures = [f"{figure:.3f}" if has_duplicates else "" for figure in (score.precision, score.recall)]
            print_row(name, f"{result.is_merged.mean():.2%}", *figures)


def print_calibration(results: list[Result]) -> None:
    """Each table weighs the same."""
    by_row = [b_cubed_by_row(result.records.gold, result.clusters) for result in results]
    overlap = np.concatenate([2 * precision * recall / (precision + recall) for precision, recall in by_row])
    confidence = np.concatenate([result.confidence for result in results])
    weight = np.concatenate(
        [np.full(len(result.clusters), 1 / len(result.clusters) / len(results)) for result in results]
    )
    print_header("confidence", "share of rows", "mean confidence", "real overlap")
    for low, high in consecutive(BANDS):
        if (band := weight * ((low <= confidence) & (confidence < high))).any():
            means = (f"{band @ figure / band.sum():.3f}" for figure in (confidence, overlap))
            print_row(f"{low:.2f} to {high:.2f}", f"{band.sum():.1%}", *means)


def floors(results: dict[str, Result]) -> list[tuple[str, float, str, float]]:
    merged = [result.is_merged.mean() for result in results.values() if result.group == "unique"]
    twenty = [result for result in results.values() if result.group == "twenty"]
    scores = [pairwise(results[name].records.gold, results[name].clusters) for name in PAIRWISE]
    spelt = [pairwise(results[name].records.gold, results[name].clusters) for name in OTHER_SPELLINGS]
    falls = {name: before - results[name].f1 for name, before in FIRST_ELEVEN.items() if name != "patent_applicants"}
    return [
        ("tables without duplicates: mean share merged", np.mean(merged), "at most", 0.02),
        ("the same: worst", max(merged), "at most", 0.10),
        *(
            (f"{name}: share merged", results[name].is_merged.mean(), "at most", 0.01)
            for name in ("orders", "catalogue")
        ),
        (f"{', '.join(PAIRWISE)}: lowest precision", min(score.precision for score in scores), "at least", 0.95),
        ("the same: lowest recall", min(score.recall for score in scores), "at least", 0.93),
        (f"{', '.join(OTHER_SPELLINGS)}: lowest precision", min(score.precision for score in spelt), "at least", 0.97),
        ("the same: lowest recall", min(score.recall for score in spelt), "at least", 0.90),
        (f"{', '.join(HARD)}: mean B³", np.mean([results[name].f1 for name in HARD]), "at least", 0.66),
        ("twenty tables: mean B³", np.mean([result.f1 for result in twenty]), "at least", 0.865),
        ("the same: over .01 below only copies", sum(each.f1 < each.copies_f1 - 0.01 for each in twenty), "at most", 0),
        (f"the same: precision at {SURE}", np.nanmean([result.sure_precision for result in twenty]), "at least", 0.93),
        (f"first eleven: largest fall, on {max(falls, key=falls.get)}", max(falls.values()), "at most", 0.015),
        ("patent_applicants: B³", results["patent_applicants"].f1, "at least", 0.80),
    ]


def time_over_release(table: Path) -> float:
    """Whole processes after compiling, taking turns; the ratio of the medians of five."""
    archive = subprocess.run(["git", "archive", RELEASE, "src"], cwd=ROOT, capture_output=True, check=True).stdout
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(fileobj=BytesIO(archive)) as release:
        release.extractall(scratch, filter="data")
        command = (sys.executable, "-m", "sameas", "cluster", table, "-o", Path(scratch, "out.csv"), "--quiet")
        sources = (ROOT / "src", Path(scratch, "src"))
        runs = [[measure("env", f"PYTHONPATH={source}", *command).seconds for source in sources] for _ in range(6)]
    now, before = np.median(runs[1:], axis=0)
    print(f"\n{table.parent.name}: {now:.2f} s, and {before:.2f} s at {RELEASE}")
    return now / before


def trained_on_half(records: RecordSet, prior: Prior | None) -> float:
    """Train on the rows of half of the gold clusters, then cluster the other rows on their own."""
    scores = []
    for split in range(5):
        clusters = np.random.default_rng(split).permutation(np.unique(records.gold))
        known = np.isin(records.gold, clusters[: len(clusters) // 2])
        training, test = records.take(np.flatnonzero(known)), records.take(np.flatnonzero(~known))
        plain, trained = with_prior(prior), with_prior(prior)
        trained.fit(training.table, pa.table({"id": training.table["id"], "cluster": training.gold}))
        scores.append([b_cubed(test.gold, clusterer.run(test.table).clusters).f1 for clusterer in (trained, plain)])
    with_labels, without = np.mean(scores, axis=0)
    print(f"\n{records.name}, trained on half, mean of 5 splits: {with_labels:.3f}; with no labels: {without:.3f}")
    return with_labels


def prior_arguments(description: str) -> ArgumentParser:
    arguments = argument_parser(description)
    arguments.add_argument(
        "--built-in", action="store_true", help="use the prior that ships, which has seen these tables"
    )
    arguments.add_argument("--semantic", action="store_true", help="also compare names by their meaning")
    return arguments


def prior_without(fold: int) -> Prior:
    """That of the last fit, or else the built-in prior's networks that never saw the fold."""
    if fold_file(fold).exists():
        return Prior.load(fold_file(fold))
    pooled = Prior.load(BUILT_IN)
    each = len(pooled.second) // len(FOLDS)
    return replace(pooled, second=pooled.second[fold * each : (fold + 1) * each])


def priors_by_table(options: Namespace) -> dict[Path, Prior | None]:
    folds = range(len(FOLDS))
    priors = [None if options.built_in else prior_without(fold) for fold in folds]
    return {folder: priors[fold] for fold in folds for family in families(options.data, fold) for folder in family}


def main() -> None:
    arguments = prior_arguments(__doc__)
    arguments.add_argument("--untimed", action="store_true", help="leave out the time, which needs an idle machine")
    options = arguments.parse_args()
    logging.disable()
    priors = priors_by_table(options)
    scored = sorted((folder for folder in priors if folder.parent.name != "joins"), key=lambda folder: folder.name)
    results = {folder.name: clustered(folder, priors[folder], options.semantic) for folder in scored}

    print_tables(results)
    print_calibration([result for result in results.values() if result.group != "generated"])
    trained = trained_on_half(results["cora"].records, priors[options.data / "records" / "cora"])
    checks = [*floors(results), ("cora: B³ when trained on half", trained, "at least", 0.90)]
    if not options.untimed:
        ratio = time_over_release(options.data / "records" / "historical_50k" / "records.csv.gz")
        checks.append((f"historical_50k: time over that at {RELEASE}", ratio, "at most", 1.3))
    met = [figure <= floor if side == "at most" else figure >= floor for _, figure, side, floor in checks]
    print_header("measure", "figure", "floor", "")
    for (what, figure, side, floor), is_met in zip(checks, met, strict=True):
        print_row(what, f"{figure:.4f}", f"{side} {floor}", "met" if is_met else "MISSED")
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
