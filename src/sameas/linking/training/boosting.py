"""Growing the boosted scorer with LightGBM, on the likelihood of each name's right candidate."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sameas.errors import import_extra
from sameas.kb.store.segment import Segment
from sameas.linking.coherence.boosted import starting_scores, tree_features, type_numbers
from sameas.linking.coherence.scoring import Scored, StarModel
from sameas.linking.model.trees import Trees
from sameas.linking.training.examples import PrunedExample
from sameas.linking.training.folds import FOLDS
from sameas.linking.training.regression import softmax_within
from sameas.runtime.progress import notes, task

_MOST_ROUNDS, _PATIENCE = 600, 40
_TYPES, _LEAST_NAMES = 12, 100
_SETTINGS = {
    "learning_rate": 0.08,
    "num_leaves": 24,
    "min_data_in_leaf": 20,
    "min_sum_hessian_in_leaf": 2.0,
    "lambda_l2": 20.0,
    "feature_fraction": 0.3,
    "extra_trees": True,
    "max_bin": 63,
    "metric": "none",
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


def lightgbm() -> Any:
    return import_extra("lightgbm", "boosted", "Training the boosted scorer")


@dataclass(frozen=True)
class Rows:
    """The candidates of names that have their answer among several."""

    features: np.ndarray
    sizes: np.ndarray
    is_right: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, cases: Sequence[PrunedExample], features: Sequence[np.ndarray]) -> "Rows":
        parts = []
        for case, table in zip(cases, features, strict=True):
            owner, size = case.shortlist.candidates.owner, case.shortlist.candidates.sizes
            used = (case.gold >= 0) & (size > 1)
            rows = used[owner].nonzero()[0]
            parts.append((table[rows], size[used], rows == case.gold[owner[rows]], case.labelled.weights[owner[rows]]))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def objective(self, scores: np.ndarray, _: Any) -> tuple[np.ndarray, np.ndarray]:
        p = softmax_within(scores, self.sizes)
        return self.weights * (p - self.is_right), self.weights * np.maximum(p * (1 - p), 1e-6)

    def loss(self, scores: np.ndarray, _: Any) -> tuple[str, float, bool]:
        right = softmax_within(scores, self.sizes)[self.is_right]
        return "loss", -float(self.weights[self.is_right] @ np.log(right + 1e-3)), False


def fit_trees(
    kb: Segment, cases: Sequence[PrunedExample], attention: StarModel, seed: int, threads: int
) -> tuple[Trees, list[str], list[Scored]] | None:
    """The trees, the entity types that they know, and each case's scores by trees that never saw it."""
    learning = (case for case in cases if case.fold >= 0)
    uses = Counter(kind for case in learning for kind in kb.type[case.shortlist.candidates.entity].tolist())
    types = sorted(kb.type_names[kind] for kind, _ in uses.most_common(_TYPES))
    numbers, tables, supports = type_numbers(kb, types), [], []
    for case in cases:
        linear = attention(case.shortlist)
        tables.append(tree_features(case.shortlist, linear, numbers))
        supports.append(linear.support)

    def rows(folds: Iterable[int]) -> Rows:
        chosen = [number for number, case in enumerate(cases) if case.fold in folds]
        return Rows.of([cases[number] for number in chosen], [tables[number] for number in chosen])

    if min(len(rows([fold]).sizes) for fold in range(FOLDS)) * FOLDS < _LEAST_NAMES:
        notes.warning("Too few labelled names are ambiguous for boosted trees to learn from, so the scorer is linear.")
        return None
    with task("Growing trees", FOLDS + 1) as advance:
        by_fold = {}
        for fold in range(FOLDS):
            by_fold[fold] = _grow(rows(set(range(FOLDS)) - {fold}), rows([fold]), None, seed, threads)
            advance(1)
        rounds = math.ceil(1.2 * np.mean([len(trees.roots) for trees in by_fold.values()]))
        by_fold[-1] = _grow(rows(range(FOLDS)), None, rounds, seed, threads)
    answers = [
        Scored(starting_scores(table) + by_fold[case.fold].scores(table), support)
        for case, table, support in zip(cases, tables, supports, strict=True)
    ]
    return by_fold[-1], types, answers


def _grow(rows: Rows, held_out: Rows | None, rounds: int | None, seed: int, threads: int) -> Trees:
    """`rounds` trees, or as many as help on `held_out`."""
    library = lightgbm()

    def dataset(part: Rows, **options: Any) -> Any:
        return library.Dataset(part.features, part.is_right, init_score=starting_scores(part.features), **options)

    settings = _SETTINGS | {"objective": rows.objective, "seed": seed % 2**31, "num_threads": threads}
    training, watching = dataset(rows), {}
    if held_out is not None:
        stop = library.early_stopping(_PATIENCE, verbose=False)
        watching = {"valid_sets": [dataset(held_out, reference=training)], "feval": held_out.loss, "callbacks": [stop]}
    booster = library.train(settings, training, rounds or _MOST_ROUNDS, **watching)
    return as_arrays(booster.dump_model())


def as_arrays(dump: dict[str, Any]) -> Trees:
    feature: list[int] = []
    roots, value, child = [], [], []
    for tree in dump["tree_info"]:
        roots.append(len(feature))
        nodes = [tree["tree_structure"]]
        for node in nodes:
            is_leaf = "leaf_value" in node
            feature.append(-1 if is_leaf else node["split_feature"])
            value.append(node["leaf_value"] if is_leaf else node["threshold"])
            child.append(roots[-1] + len(nodes))
            nodes += [] if is_leaf else [node["left_child"], node["right_child"]]
    return Trees(
        np.array(roots, np.int32), np.array(feature, np.int32), np.array(value, float), np.array(child, np.int32)
    )
