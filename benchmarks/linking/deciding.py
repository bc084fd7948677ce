"""Fitting the built-in NIL decision, on raw text and on given spans alike."""

from dataclasses import dataclass
from functools import cache

import lightgbm
import numpy as np
import spacy

from benchmarks.linking.tasks import Task
from sameas.linking.calibration.decision import Decision
from sameas.linking.calibration.evidence import EVIDENCE
from sameas.linking.coherence.scoring import Shortlist, StarModel
from sameas.linking.features.local import FEATURES
from sameas.linking.model import Model, vector
from sameas.linking.reader import Reader
from sameas.linking.training.boosting import as_arrays

LISTED, NIL, MISSED = range(3)
GIVEN_WEIGHT = 0.5
RECOGNISED = 6
"""One document in so many is also read with spaCy's entities and their types."""

# More of these never makes NIL likelier, or less likely. That keeps the trees sensible in a KB unlike any that they saw.
FOR = (
    *("named", "bare", "said", "code", "spelt", "own_name", "reworded", "similar", "antecedent", "rarest_said"),
    *("text_overlap", "name_overlap", "neighbour_overlap", "selective", "type_in_text", "recogniser_agrees"),
    *("supporters", "same_entity", "qualifier_fits", "qualifies", "is_bare_name", "opening", "clipped", "adjective"),
    *("reads_as_entity", "overlap", "unmarked", "firm_others"),
    *(name for name in EVIDENCE if name.startswith("with ")),
)
AGAINST = (
    *("unsaid", "unmatched", "in_no_alias", "numbers_differ", "mended", "object", "variant_unsaid", "rank"),
    *("qualifier_misfits", "only_ordinary", "ordinary", "common", "no_name", "lower_elsewhere", "forced"),
    *("reads_as_other", "strangers_given", "strangers_family", "lost_capital", "fame_gap"),
)
SETTINGS = {
    "objective": "binary",
    "learning_rate": 0.07,
    "num_leaves": 31,
    "min_data_in_leaf": 30,
    "min_sum_hessian_in_leaf": 3.0,
    "lambda_l2": 20.0,
    "feature_fraction": 0.6,
    "extra_trees": True,
    "max_bin": 63,
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbose": -1,
}


@dataclass
class Rows:
    evidence: np.ndarray
    outcome: np.ndarray
    weight: np.ndarray


@cache
def _recognised(text: str) -> dict[tuple[int, int], str]:
    return {(entity.start_char, entity.end_char): entity.label_ for entity in _spacy()(text).ents}


@cache
def _spacy():
    return spacy.load("en_core_web_sm", enable=["ner"])


def rows_of(task: Task, reader: Reader, ranking: Model) -> Rows:
    local, attention = vector(ranking.local, FEATURES), StarModel.of(ranking.attention, False, [])
    evidence, outcomes, weights = [np.zeros((0, len(EVIDENCE)), np.float32)], [], []
    for number, document in enumerate(task.documents):
        text, given = document["text"], [(m["start"], m["end"]) for m in document["mentions"]]
        readings = [(reader.rules(text).without((), len(text)), {}, 1.0), (given, {}, GIVEN_WEIGHT)]
        if number % RECOGNISED == 0:
            readings.append((list(labels := _recognised(text)), labels, 1.0))
        for spans, labels, weight in readings:
            for passage in reader.passages(text, spans):
                candidates = reader.candidates(passage)[0]
                if not len(candidates.entity):
                    continue
                shortlist = Shortlist.of(
                    reader.kb, passage, candidates, (candidates.features @ local).astype(float), False
                )
                scored, kept = attention(shortlist), shortlist.candidates
                rows, ids = [], [reader.kb.ids.restore_key(entity) for entity in kept.entity.tolist()]
                for row, best in enumerate(kept.best(scored.scores).tolist()):
                    name, listed = passage.names[kept.owner[best]], ids[slice(*kept.first[kept.owner[best] :][:2])]
                    truths = [task.truth(document, *span, ids[best]) for span in name.spans if span in spans]
                    found = [NIL if t is None else LISTED if t in listed else MISSED for t in truths if t is not False]
                    for outcome in sorted(set(found)):
                        rows.append(row)
                        outcomes.append(outcome)
                        weights.append(weight * found.count(outcome) / len(found) ** 0.75)
                evidence.append(reader.evidence(shortlist, scored, labels)[rows])
    return Rows(np.concatenate(evidence), np.array(outcomes, int), np.array(weights))


def fit_decision(parts: list[tuple[Rows, float]]) -> Decision:
    """Each part comes with its share of the fit."""
    parts = [(rows, share) for rows, share in parts if len(rows.weight)]
    evidence = np.concatenate([rows.evidence for rows, _ in parts])
    outcome = np.concatenate([rows.outcome for rows, _ in parts])
    weight = np.concatenate([rows.weight * share / rows.weight.sum() for rows, share in parts])
    weight /= weight.mean()
    directions = [(name in AGAINST) - (name in FOR) for name in EVIDENCE]

    def trees(against: int, rounds: int, **settings):
        used = (outcome == LISTED) | (outcome == against)
        data = lightgbm.Dataset(evidence[used], outcome[used] == against, weight=weight[used])
        return as_arrays(lightgbm.train(SETTINGS | settings, data, rounds).dump_model())

    return Decision(trees(NIL, 600, monotone_constraints=directions), trees(MISSED, 80, num_leaves=10))
