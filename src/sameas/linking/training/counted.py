"""Training for a KB that has counted its aliases and contexts in linked text, within a limit on memory."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from sameas.formats.documents.io import Document
from sameas.kb.knowledge_base import KnowledgeBase
from sameas.linking.calibration.evidence import EvidenceReader
from sameas.linking.coherence.scoring import local_only
from sameas.linking.feature_sets import RICH
from sameas.linking.features.table import local_names
from sameas.linking.model.weights import Model, built_in, named, vector
from sameas.linking.passages import passages
from sameas.linking.retrieval import Retriever
from sameas.linking.shortlist import LocalModel
from sameas.linking.training.calibration import calibrate_each
from sameas.linking.training.examples import Example, PrunedExample
from sameas.linking.training.hinge import Setting, fit_star
from sameas.linking.training.labels import NIL, Labelled, count_labels, labelled_passages, spans_of, with_labels
from sameas.linking.training.local_model import fit_cues, fit_local
from sameas.linking.training.shrinkage import starting_calibration
from sameas.runtime.progress import task

_SETTING = Setting(k=6, beta=math.inf, fix_labelled=False)
_HEAVIEST_NIL = 20
_COPIES = 8
"""Newton's method holds the features this many times over."""
_CALIBRATION_BYTES = 6000
"""For each name."""

Given = TypeVar("Given")
Made = TypeVar("Made")


def train_counted(
    kb: KnowledgeBase,
    documents: Sequence[Document],
    counted: Sequence[Document],
    unknown: dict[str, int],
    nil_share: float,
    room: int,
    seed: int,
) -> Model:
    """Neither the KB nor `unknown` may have counted `documents`. Their NIL labels are weighted to be `nil_share`.

    `counted` are other documents, which the KB may have counted. They teach only the cues. Each stage learns from as
    many passages as fit in `room` bytes.
    """
    columns, memory = kb.snapshot.manifest["numeric_columns"], count_labels(kb.snapshot.segment, [], unknown)
    cue_weights = _learn_cues(Retriever(kb, RICH, memory, None, columns), counted, room, seed)
    retriever, names = Retriever(kb, RICH, memory, cue_weights, columns), local_names(columns)
    labelled = [part for parts in labelled_passages(retriever, documents, "The linked text") for part in parts]
    labelled = _with_nil_share(labelled, nil_share)
    examples = _made("Finding candidates", partial(Example.of, retriever), labelled, _example_bytes, room)
    local = LocalModel(retriever.kb, fit_local(examples, vector(built_in().local, names)))
    cases = _made("Finding edges", lambda example: example.pruned(local), examples, _case_bytes, room)
    del examples
    with task("Learning weights"):
        attention = fit_star(RICH, columns, cases, _SETTING, seed)
    start, evidence = starting_calibration(is_ample=True), EvidenceReader(retriever.matcher)
    return Model(
        named(local.weights, names),
        attention.named(RICH, columns),
        calibrate_each({"attention": attention, "none": local_only}, cases, start, evidence),
        numeric_columns=columns,
        training={"documents": len(documents), "seed": seed},
        memory=memory,
        cue_weights=cue_weights,
    )


def _made(
    description: str, make: Callable[[Given], Made], given: Sequence[Given], size: Callable[[Made], float], room: float
) -> list[Made]:
    """`make` each of those given in turn, until the results take `room` bytes."""
    made = []
    with task(description, len(given)) as advance:
        for one in given:
            made.append(make(one))
            advance(1)
            if (room := room - size(made[-1])) < 0:
                break
    return made


def _example_bytes(example: Example) -> float:
    return _COPIES * example.candidates.features.nbytes


def _case_bytes(case: PrunedExample) -> float:
    return 1.3 * case.shortlist.edge_features.nbytes + _CALIBRATION_BYTES * len(case.labelled.labels)


def _learn_cues(retriever: Retriever, documents: Sequence[Document], room: int, seed: int) -> np.ndarray:
    """Cues are fitted on top of the prior alone: the other features leak the labels of pages that the KB counted."""

    def examples(document: Document) -> list[Example]:
        parts = with_labels(retriever.kb, document, passages(document["text"], spans_of(document)))
        return [Example.of(retriever, part, with_crossings=True) for part in parts]

    def size(examples: list[Example]) -> int:
        return sum(2 * e.candidates.features.nbytes + 80 * len(e.labelled.passage.word_list) + 8000 for e in examples)

    made = [example for page in _made("Learning context", examples, documents, size, room) for example in page]
    return fit_cues(made, [example.candidates["spelt_prior"] for example in made], seed)


def _with_nil_share(labelled: list[Labelled], share: float) -> list[Labelled]:
    votes = [vote for part in labelled for vote in part.labels]
    nil, total = sum(vote[NIL] for vote in votes), sum(vote.total() for vote in votes)
    weight = int(np.clip(round(share / (1 - share) * (total - nil) / max(nil, 1)), 1, _HEAVIEST_NIL))
    return [
        replace(part, labels=[vote + Counter({NIL: vote[NIL] * (weight - 1)}) for vote in part.labels])
        for part in labelled
    ]
