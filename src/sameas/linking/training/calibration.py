"""Fitting the probabilities to held-out answers."""

from collections.abc import Mapping, Sequence

import numpy as np

from sameas.linking.calibration.confidence import NIL_FEATURES, gap_features, nil_features
from sameas.linking.calibration.decision import built_in_decision
from sameas.linking.calibration.evidence import EvidenceReader
from sameas.linking.coherence.scoring import Scored, Scorer
from sameas.linking.model.weights import Calibration, named, vector
from sameas.linking.training.examples import PrunedExample
from sameas.linking.training.labels import NIL
from sameas.linking.training.regression import fit_softmax, softmax_within
from sameas.runtime.progress import task

_PENALTY = 2.0
# These need few labels, so they are shrunk less.
_SOON_LEARNT = ("bias", "taught_nil", "taught_count")
_LEAST_SCALE = 0.05
# The share of NIL among names without candidates has a prior worth this many mentions.
_ASSUMED = 5


def fit_gaps(
    cases: Sequence[PrunedExample], answers: Sequence[Scored], start: np.ndarray, shrinkage: float = 1.0
) -> tuple[float, float, float]:
    """The scale and the bend, and the mean log loss that they leave."""
    parts = []
    for case, scored in zip(cases, answers, strict=True):
        owner, size = case.shortlist.candidates.owner, case.shortlist.candidates.sizes
        ambiguous = (np.bincount(owner, case.votes, len(size)) > 0) & (size > 1)
        parts.append(
            (gap_features(case.shortlist, scored)[ambiguous[owner]], size[ambiguous], case.votes[ambiguous[owner]])
        )
    gaps, sizes, votes = map(np.concatenate, zip(*parts, strict=True))
    scale, bend = fit_softmax(gaps, sizes, votes, start, _PENALTY * shrinkage)
    # Probabilities must fall as the gap grows.
    if scale < _LEAST_SCALE:
        scale, (bend,) = _LEAST_SCALE, fit_softmax(gaps[:, 1:], sizes, votes, start[1:], _PENALTY)
    bend = max(bend, -scale)
    losses = -np.log(softmax_within(gaps @ [scale, bend], sizes) + 1e-3)
    return float(scale), float(bend), float(votes @ losses / max(votes.sum(), 1))


def ranking_loss(cases: Sequence[PrunedExample], answers: Sequence[Scored]) -> float:
    return fit_gaps(cases, answers, np.ones(2))[2]


def calibrate_each(
    scorers: Mapping[str, Scorer],
    cases: Sequence[PrunedExample],
    start: Calibration,
    evidence: EvidenceReader,
    shrinkage: float = 1.0,
) -> dict[str, Calibration]:
    calibrations = {}
    with task("Calibrating", len(scorers)) as advance:
        for name, scorer in scorers.items():
            answers = [scorer(case.shortlist).without_edges() for case in cases]
            calibrations[name] = fit_calibration(cases, answers, start, evidence, shrinkage)
            advance(1)
    return calibrations


def fit_calibration(
    cases: Sequence[PrunedExample],
    answers: Sequence[Scored],
    start: Calibration,
    evidence: EvidenceReader,
    shrinkage: float = 1.0,
) -> Calibration:
    """By maximum likelihood, with each mention counted once, and pulled towards `start`."""
    scale, bend, _ = fit_gaps(cases, answers, np.array([start.scale, start.bend]), shrinkage)
    features, outcomes, bare = [np.zeros((0, len(NIL_FEATURES)))], [np.zeros((0, 3))], np.zeros(3)
    for case, scored in zip(cases, answers, strict=True):
        size = case.shortlist.candidates.sizes
        listed = np.bincount(case.shortlist.candidates.owner, case.votes, len(size))
        nil, total = np.array([(label[NIL], label.total()) for label in case.labelled.labels]).T
        outcome = np.stack([listed, nil, total - listed - nil], 1)
        bare += outcome[size == 0].sum(0)
        if (is_labelled := total[size > 0] > 0).any():
            built_in = np.zeros((len(is_labelled), 1))
            if "built_in_nil" in start.nil:
                built_in = built_in_decision()(evidence(case.shortlist, scored, {}))
            outcomes.append(outcome[size > 0][is_labelled])
            features.append(nil_features(case.shortlist, scored, case.unknown, built_in)[is_labelled])
    outcome, width = np.concatenate(outcomes), len(NIL_FEATURES)
    rows = np.zeros((len(outcome), 3, 2 * width))
    rows[:, 1, :width] = rows[:, 2, width:] = np.concatenate(features)
    origin = np.concatenate([vector(start.nil, NIL_FEATURES), vector(start.missed, NIL_FEATURES)])
    penalty = _PENALTY * np.tile([shrinkage**0.25 if name in _SOON_LEARNT else shrinkage for name in NIL_FEATURES], 2)
    penalty[width:] = _PENALTY  # the built-in decision says nothing of missed entities
    weights = fit_softmax(rows.reshape(-1, 2 * width), np.full(len(rows), 3), outcome.ravel(), origin, penalty)
    nil_share = (bare[1] + _ASSUMED * start.nil_without_candidates) / (bare.sum() + _ASSUMED)
    nil_weights, missed_weights = named(weights[:width], NIL_FEATURES), named(weights[width:], NIL_FEATURES)
    return Calibration(round(scale, 4), round(bend, 4), nil_weights, missed_weights, round(float(nil_share), 4))
