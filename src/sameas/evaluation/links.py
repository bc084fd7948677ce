"""The scores of linked documents."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from sameas.evaluation.alignment import Outcome
from sameas.evaluation.annotations import Label
from sameas.evaluation.clusters import b_cubed_by_row, numbered
from sameas.evaluation.measures import Measure, summed

_BINS = 10


def _flags(values: Iterable[object]) -> np.ndarray:
    return np.fromiter(map(bool, values), bool)


def _linking_measures(outcomes: list[Outcome]) -> dict[str, Measure]:
    """Accuracies and F1 scores of linking. The units of the bootstrap are documents."""
    unit = np.array([one.unit for one in outcomes])
    right = _flags(one.is_right for one in outcomes)
    labelled, answered = _flags(one.gold for one in outcomes), _flags(one.predicted for one in outcomes)
    in_kb = _flags(one.gold and one.gold.entity is not None for one in outcomes)
    linked = _flags(one.predicted and one.predicted.entity is not None for one in outcomes)

    def measure(*columns: np.ndarray) -> Measure:
        return Measure(summed(unit, unit[-1] + 1, *columns))

    accuracy = measure(right & in_kb, in_kb)
    shares = accuracy.shares(accuracy.counts)[:, 0]
    return {
        "in_kb_accuracy": accuracy,
        "overall_accuracy": measure(right, labelled),
        "macro_accuracy": Measure(np.stack([shares, accuracy.counts[:, 1] > 0], axis=1)),
        "nil": measure(right & ~in_kb, answered & ~linked, right & ~in_kb, labelled & ~in_kb),
        "end_to_end": measure(right & in_kb, linked, right & in_kb, in_kb),
        "end_to_end_with_nil": measure(right, answered, right, labelled),
        "spans": measure(labelled & answered, answered, labelled & answered, labelled),
    }


def group(label: Label | None, row: int) -> Hashable:
    """A key that the mentions of one entity or NIL cluster share. A mention with neither is a singleton."""
    return row if label is None or (label.entity is None and label.cluster is None) else (label.entity, label.cluster)


def _b_cubed(outcomes: list[Outcome], plus: bool = False) -> Measure:
    """B³ or B³+. The bootstrap's units are the gold clusters, and documents for mentions that the gold lacks.

    A mention that one side lacks scores 0, as in the CoNLL scorer and neleval. With `plus`, so does a wrong link.
    """
    outcomes = sorted(outcomes, key=lambda one: one.gold is None)
    labelled, answered = _flags(one.gold for one in outcomes), _flags(one.predicted for one in outcomes)
    gold = numbered(group(one.gold, row) for row, one in enumerate(outcomes))
    precision, recall = b_cubed_by_row(gold, numbered(group(one.predicted, row) for row, one in enumerate(outcomes)))
    is_credited = _flags(one.is_right for one in outcomes) if plus else labelled & answered
    unit = np.where(labelled, gold, gold[labelled].max() + 1 + np.array([one.unit for one in outcomes]))
    return Measure(summed(unit, unit.max() + 1, precision * is_credited, answered, recall * is_credited, labelled))


def _clustering_measures(outcomes: list[Outcome]) -> dict[str, Measure]:
    """B³ scores over the mentions whose gold cluster is known. They are empty if no gold NIL mention has one."""
    grouped = [one for one in outcomes if not one.gold or one.gold.entity is not None or one.gold.cluster is not None]
    nil = [one for one in grouped if one.gold and one.gold.entity is None]
    nothing = Measure(np.zeros((0, 4)))
    if not nil and len(grouped) < len(outcomes):
        return dict.fromkeys(("b_cubed_plus", "b_cubed", "nil_b_cubed"), nothing)
    return {
        "b_cubed_plus": _b_cubed(grouped, plus=True),
        "b_cubed": _b_cubed(grouped),
        "nil_b_cubed": _b_cubed(nil) if nil else nothing,
    }


def link_measures(outcomes: list[Outcome]) -> dict[str, Measure]:
    return _linking_measures(outcomes) | _clustering_measures(outcomes)


def _calibration_error(outcomes: list[Outcome]) -> float | None:
    """Expected calibration error, with ten bins of equal width. None unless every answer has a confidence."""
    answered = [(one.predicted.confidence, one.is_right) for one in outcomes if one.gold and one.predicted]
    if not all(isinstance(confidence, int | float) and 0 <= confidence <= 1 for confidence, _ in answered):
        return None
    excess = [0.0] * _BINS
    for confidence, is_right in answered:
        excess[min(int(confidence * _BINS), _BINS - 1)] += confidence - is_right
    return sum(map(abs, excess)) / len(answered)


def link_totals(outcomes: list[Outcome]) -> dict[str, Any]:
    """The counts and the calibration error, which are reported without intervals."""
    gold = [one.gold for one in outcomes if one.gold]
    return {
        "documents": len({one.unit for one in outcomes}),
        "mentions": len(gold),
        "in_kb_mentions": sum(label.entity is not None for label in gold),
        "unanswered_mentions": sum(one.predicted is None for one in outcomes),
        "extra_mentions": len(outcomes) - len(gold),
        "calibration_error": _calibration_error(outcomes),
    }
