"""Fitting the built-in NIL decision, on raw text and on given spans alike."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import lightgbm
import numpy as np
import spacy

from benchmarks.linking.tasks import Document, Task
from sameas.linking.calibration.confidence import gap_features
from sameas.linking.calibration.decision import Decision
from sameas.linking.calibration.evidence import EVIDENCE, EvidenceReader
from sameas.linking.calibration.mismatch import MISMATCH_FEATURES
from sameas.linking.coherence.scoring import StarModel
from sameas.linking.feature_sets import RICH
from sameas.linking.features.table import FEATURES
from sameas.linking.mentions import Mentions
from sameas.linking.mentions.rules import Rules
from sameas.linking.model.weights import Model, vector
from sameas.linking.passages import Batch
from sameas.linking.retrieval import Retriever
from sameas.linking.shortlist import LocalModel
from sameas.linking.training.boosting import as_arrays
from sameas.linking.training.labels import spans_of

BEST, OTHER, NIL = range(3)
"""The best candidate is right, another is, or none."""
GIVEN_WEIGHT = 0.5
RECOGNISED = 6
"""One document in so many is also read with spaCy's entities and their types."""

# More of these never makes NIL likelier, or less likely. That keeps the trees sensible in a KB of a new kind.
FOR = (
    *("named", "bare", "said", "code", "spelt", "own_name", "reworded", "similar", "antecedent", "rarest_said"),
    *("text_overlap", "name_overlap", "neighbour_overlap", "selective", "type_in_text", "recogniser_agrees"),
    *("supporters", "same_entity", "qualifier_fits", "qualifies", "is_bare_name", "opening", "clipped", "adjective"),
    *("reads_as_entity", "overlap", "unmarked", "firm_others", "listed_with_known"),
    *(name for name in EVIDENCE if name.startswith("with ")),
)
AGAINST = (
    *("unsaid", "unmatched", "in_no_alias", "numbers_differ", "mended", "object", "variant_unsaid", "rank"),
    *("qualifier_misfits", "only_ordinary", "ordinary", "common", "no_name", "lower_elsewhere", "forced"),
    *(
        "reads_as_other",
        "strangers_given",
        "strangers_family",
        "lost_capital",
        "fame_gap",
        "misdescribed",
        "listed_with_unknown",
        *MISMATCH_FEATURES,
        "is_loose",
        "replaced",
        "modifies",
    ),
)
SETTINGS = {
    "objective": "binary",
    "learning_rate": 0.07,
    "num_leaves": 20,
    "min_data_in_leaf": 30,
    "min_sum_hessian_in_leaf": 3.0,
    "lambda_l2": 20.0,
    "feature_fraction": 0.6,
    "monotone_constraints_method": "advanced",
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
    lead: np.ndarray
    """The best candidate's log-odds against the others, by the gaps between their scores."""


@cache
def _spacy():
    return spacy.load("en_core_web_sm", enable=["ner"])


def _outcome(truth: str | None, best: str, listed: list[str]) -> int:
    return BEST if truth == best else OTHER if truth in listed else NIL


def _readings(task: Task, rules: Rules) -> Iterator[tuple[Document, Mentions, float]]:
    """Each document with mentions and their weight: as the rules find them, as given, and from spaCy."""
    for number, document in enumerate(task.documents):
        text = document["text"]
        yield document, rules(text), 1.0
        yield document, Mentions(spans_of(document)), GIVEN_WEIGHT
        if number % RECOGNISED == 0:
            labels = {(entity.start_char, entity.end_char): entity.label_ for entity in _spacy()(text).ents}
            yield document, Mentions(list(labels), types=labels), 1.0


def rows_of(task: Task, rankings: dict[str, Model]) -> dict[str, Rows]:
    """Under each ranking. They share the search for candidates, which takes longest."""
    retriever, found = Retriever(task.kb), {fit: [] for fit in rankings}
    read_evidence = EvidenceReader(retriever.matcher)
    weights = {fit: (vector(m.local, FEATURES), StarModel.of(m.attention, RICH)) for fit, m in rankings.items()}
    for document, mentions, weight in _readings(task, retriever.rules):
        for passage in retriever.passages(document["text"], mentions):
            candidates = retriever.candidates(Batch([passage]))[0]
            for fit, (local, attention) in weights.items() if len(candidates.entity) else ():
                shortlist = LocalModel(retriever.kb, local)(passage, candidates)
                scored, kept, gaps = attention(shortlist), shortlist.candidates, rankings[fit].calibrations["attention"]
                shares = np.exp(kept.log_softmax(gap_features(shortlist, scored) @ [gaps.scale, gaps.bend]))
                ids, judged = [retriever.kb.ids.restore_key(entity) for entity in kept.entity.tolist()], []
                for row, best in enumerate(kept.best(scored.scores).tolist()):
                    name, listed = passage.names[kept.owner[best]], ids[slice(*kept.first[kept.owner[best] :][:2])]
                    truths = [task.truth(document, *span, ids[best]) for span in name.spans if span in mentions.spans]
                    votes = Counter(_outcome(truth, ids[best], listed) for truth in truths if truth is not False)
                    lead = np.log(shares[best] / max(1 - shares[best], 1e-9))
                    # Repeats of a name teach less than as many different ones.
                    judged += [
                        (row, kind, weight * count / votes.total() ** 0.75, lead) for kind, count in votes.items()
                    ]
                if judged:
                    evidence = read_evidence(shortlist, scored, mentions.types)
                    found[fit] += [(evidence[row], *rest) for row, *rest in judged]
    return {fit: Rows(*map(np.array, zip(*rows, strict=True))) for fit, rows in found.items() if rows}


def fit_decision(parts: list[tuple[Rows, float]]) -> Decision:
    """Each part comes with its share of the fit."""
    evidence = np.concatenate([rows.evidence for rows, _ in parts])
    outcome = np.concatenate([rows.outcome for rows, _ in parts])
    weight = np.concatenate([rows.weight * share / rows.weight.sum() for rows, share in parts])
    weight /= weight.mean()
    directions = [(name in AGAINST) - (name in FOR) for name in EVIDENCE]

    def trees(used: np.ndarray, wanted: int, rounds: int, start: np.ndarray | None = None, **settings):
        data = lightgbm.Dataset(evidence[used], outcome[used] == wanted, weight=weight[used], init_score=start)
        return as_arrays(lightgbm.train(SETTINGS | settings, data, rounds).dump_model())

    is_listed, lead = np.isin(outcome, (BEST, OTHER)), np.concatenate([rows.lead for rows, _ in parts])
    is_ambiguous = (
        is_listed & (evidence[:, EVIDENCE.index("candidates")] > 1) & (evidence[:, EVIDENCE.index("named")] > 0)
    )
    return Decision(
        trees(np.ones(len(outcome), bool), NIL, 600, monotone_constraints=directions),
        trees(is_ambiguous, BEST, 60, lead[is_ambiguous], num_leaves=10),
    )
