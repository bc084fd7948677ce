"""Fitting the built-in weights that rank a name's candidates. Nothing is learnt about any name, word or entity."""

from random import Random

import numpy as np

from benchmarks.linking.tasks import Task
from sameas.linking.coherence.scoring import StarModel
from sameas.linking.feature_sets import RICH
from sameas.linking.features.table import BUILT_IN_GROUPS, FEATURES
from sameas.linking.model.weights import Calibration, Coherence, Model, named, vector
from sameas.linking.retrieval import Retriever
from sameas.linking.shortlist import LocalModel
from sameas.linking.training.calibration import fit_gaps
from sameas.linking.training.examples import Example, PrunedExample
from sameas.linking.training.hinge import fit_hinge
from sameas.linking.training.labels import labelled_passages
from sameas.linking.training.local_model import ambiguous_rows
from sameas.linking.training.regression import fit_softmax_above

K = 4
VOTES, NAMES_FOR_EDGES = 6000, 20_000
# These tell the data sets apart, or how one of them was assembled, more than they tell candidates apart.
LEFT_OUT = ("unrated", "aliases", "described", "counted_prior", "code")
# Finding a neighbour's name in the text is a kind of coherence, so it is weighed with the edges and not before them.
WITH_COHERENCE = "neighbour_overlap"
# No task has alias counts, which deserve about the full weight of a prior. An id never has a rival worth the name.
LOCAL_BY_JUDGEMENT = {"counted_prior": 0.4, "code": 8.0}
# The hinge stops at a margin of 1, but in "Paris, Texas" the second name should outweigh all the rest of a text.
LEAST_EDGE_WEIGHTS = {"qualifies": 2.5}
# A weight of the wrong sign offsets another feature in these sets, and would do harm in a KB that lacks that other.
AGAINST = ("short_form", "unsaid", "unmatched", "in_no_alias", "numbers_differ", "loose_supporter")
AGAINST += (
    "reordered",
    "mended",
    "variant_unsaid",
    "object",
    "form_added",
    "padded",
    "rival_overlap",
    "rival_selective",
)
# These count again beside the edges, so that related names seldom outvote an exact one.
EXACT = ("named", "own_name", "reworded", "bare", "said")
EITHER_WAY = ("similar", "derived")
# The decision takes an entity that is not among the candidates for NIL, so little is left for that case.
NIL_WITHOUT_CANDIDATES, MISSED = 0.98, -5.0

Set = tuple[Retriever, list[Example], float]
"""A task's examples, and its share of the fit."""


def examples_of(task: Task) -> tuple[Retriever, list[Example]]:
    retriever = Retriever(task.kb)
    if not any(mention.get("entity") for document in task.documents for mention in document["mentions"]):
        return retriever, []
    labelled = labelled_passages(retriever, task.documents, task.name)
    return retriever, list(Example.of_all(retriever, (part for parts in labelled for part in parts)))


def fit_local(sets: list[Set]) -> np.ndarray:
    fitted = {name for group in BUILT_IN_GROUPS for name in group.names} - {*LEFT_OUT, WITH_COHERENCE}
    used = np.array([name in fitted for name in FEATURES])
    parts = [(*ambiguous_rows(examples), share) for _, examples, share in sets if examples]
    # A task with few ambiguous names is not made to count for many.
    balanced = [
        (rows, sizes, votes * min(VOTES * share / max(votes.sum(), 1), 1)) for rows, sizes, votes, share in parts
    ]
    rows, sizes, votes = map(np.concatenate, zip(*balanced, strict=True))
    signs = np.array([-1 if name in AGAINST else 1 for name in FEATURES])
    floor = np.array([-np.inf if name in EITHER_WAY else 0 for name in FEATURES])
    weights = vector(LOCAL_BY_JUDGEMENT, FEATURES)
    weights[used] = fit_softmax_above(floor[used], (rows * signs)[:, used], sizes, votes, np.zeros(used.sum()), 1.0)
    return (weights * signs).astype(np.float32)


def cases_of(retriever: Retriever, examples: list[Example], share: float, local: np.ndarray) -> list[PrunedExample]:
    """As many as have the task's share of the labelled names."""
    cases, names = [], 0
    for example in Random(0).sample(examples, len(examples)) * 2:
        if names >= NAMES_FOR_EDGES * share:
            break
        cases.append(example.pruned(LocalModel(retriever.kb, local)))
        names += np.count_nonzero(example.gold >= 0)
    return cases


def fit_ranking(sets: list[Set]) -> Model:
    local = fit_local(sets)
    cases = [case for one in sets for case in cases_of(*one, local)]
    local_names, edge_names = RICH.local_names([]), RICH.edge_names
    limits = [(0, np.inf if name in ("log_p", WITH_COHERENCE, *EXACT) else 0) for name in local_names]
    limits += [(-np.inf, 0) if name in AGAINST else (LEAST_EDGE_WEIGHTS.get(name, 0), np.inf) for name in edge_names]
    start = StarModel.of(Coherence({"log_p": 0.4, WITH_COHERENCE: 1.5}, {}, K, None), RICH)
    attention = fit_hinge(start, cases, False, 0, tuple(np.array(limits).T))
    answers = [attention(case.shortlist).without_edges() for case in cases]
    scale, bend, _ = fit_gaps(cases, answers, np.array([1.0, 0.0]))
    outcomes = {"built_in_nil": 1.0}, {"bias": MISSED}
    calibration = Calibration(round(scale, 4), round(bend, 4), *outcomes, NIL_WITHOUT_CANDIDATES, lead=1.0)
    return Model(named(local, FEATURES), attention.named(RICH), {"attention": calibration})
