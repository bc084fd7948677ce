"""Training for a KB that has counted its aliases and contexts in linked text, within a limit on memory."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import TypeVar

import numpy as np

from sameas.formats.documents.io import Document
from sameas.kb.knowledge_base import KnowledgeBase
from sameas.linking.calibration.evidence import EvidenceReader
from sameas.linking.coherence.scoring import local_only
from sameas.linking.feature_sets import RICH
from sameas.linking.features.anchors import as_spelt
from sameas.linking.features.cues import crossings
from sameas.linking.features.table import local_names
from sameas.linking.model.weights import Model, built_in, named, vector
from sameas.linking.passages import in_batches, passages
from sameas.linking.retrieval import Retriever
from sameas.linking.shortlist import LocalModel
from sameas.linking.training.calibration import calibrate_each
from sameas.linking.training.examples import Example, PrunedExample, gold_rows
from sameas.linking.training.hinge import Setting, fit_star
from sameas.linking.training.labels import NIL, Labelled, count_labels, labelled_passages, spans_of, with_labels
from sameas.linking.training.local_model import CueExample, fit_cues, fit_local
from sameas.linking.training.shrinkage import starting_calibration
from sameas.runtime.progress import task

_SETTING = Setting(k=6, beta=math.inf, fix_labelled=False)
_HEAVIEST_NIL = 20
_COPIES = 8
"""Newton's method holds the features this many times over."""
_CALIBRATION_BYTES = 6000
"""For each name."""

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
    examples = _made("Finding candidates", Example.of_all(retriever, labelled), len(labelled), _example_bytes, room)
    local = LocalModel(retriever.kb, fit_local(examples, vector(built_in().local, names)))
    cases = _made("Finding edges", (example.pruned(local) for example in examples), len(examples), _case_bytes, room)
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
    description: str, making: Iterable[Made], total: int | None, size: Callable[[Made], float], room: float
) -> list[Made]:
    """Take results until they fill `room` bytes."""
    made = []
    with task(description, total) as advance:
        for one in making:
            made.append(one)
            advance(1)
            if (room := room - size(one)) < 0:
                break
    return made


def _example_bytes(example: Example) -> float:
    return _COPIES * example.candidates.features.nbytes


def _case_bytes(case: PrunedExample) -> float:
    return 1.3 * case.shortlist.edge_features.nbytes + _CALIBRATION_BYTES * len(case.labelled.labels)


def _learn_cues(retriever: Retriever, documents: Sequence[Document], room: int, seed: int) -> np.ndarray:
    """Cues are fitted on top of the prior alone: the other features leak the labels of pages that the KB counted."""

    def examples() -> Iterator[CueExample]:
        parts = (p for one in documents for p in with_labels(retriever.kb, one, passages(one["text"], spans_of(one))))
        for some, batch in in_batches(parts, attrgetter("passage")):
            pairs = retriever.pairs(batch)
            gold = gold_rows(np.concatenate([part.gold for part in some]), pairs.owner, pairs.entity)
            yield CueExample(pairs.owner, gold, as_spelt(pairs)[-1], crossings(pairs))

    def size(example: CueExample) -> int:
        return sum(part.nbytes for one in example.crossings for part in (*one.traits, *one.cues, one.group))

    return fit_cues(_made("Learning context", examples(), None, size, room), seed)


def _with_nil_share(labelled: list[Labelled], share: float) -> list[Labelled]:
    votes = [vote for part in labelled for vote in part.labels]
    nil, total = sum(vote[NIL] for vote in votes), sum(vote.total() for vote in votes)
    weight = int(np.clip(round(share / (1 - share) * (total - nil) / max(nil, 1)), 1, _HEAVIEST_NIL))
    return [
        replace(part, labels=[vote + Counter({NIL: vote[NIL] * (weight - 1)}) for vote in part.labels])
        for part in labelled
    ]
