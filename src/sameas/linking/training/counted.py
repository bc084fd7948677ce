"""Training for a KB that has counted its aliases and contexts in linked text. Only weights are left to learn."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from sameas.formats.documents.io import Document
from sameas.kb.knowledge_base import KnowledgeBase
from sameas.kb.store.bags import Bags
from sameas.linking.coherence.scoring import Scored, Shortlist, local_names, local_only
from sameas.linking.memory import NIL, Labelled, Memory
from sameas.linking.model import Model, built_in, named, vector
from sameas.linking.passages import passages
from sameas.linking.reader import Reader, add_cue_scores
from sameas.linking.training.calibration import fit_calibration
from sameas.linking.training.examples import Case, Example, labelled_passages, with_labels
from sameas.linking.training.local_model import fit_cues, fit_local
from sameas.linking.training.shrinkage import starting_calibration
from sameas.linking.training.trainer import Trainer
from sameas.runtime.progress import task

_K, _BETA = 6, math.inf
_HEAVIEST_NIL = 20
_COPIES = 8
"""Newton's method holds the features this many times over."""
_CALIBRATION_BYTES = 6000
"""For each name."""

Given = TypeVar("Given")
Made = TypeVar("Made")


def memory_of(kb: KnowledgeBase, unknown: dict[str, int]) -> Memory:
    """One that holds only how often each key was NIL."""
    none, names = np.zeros(0, np.int64), kb.snapshot.segment.names
    empty, borne = Bags.of(0, none, none, none, 0), (key for key in unknown if key in names.keys)
    rejected = {key: kb.snapshot.segment.id_code[names.bearers(names.keys[key])[0]].tolist() for key in borne}
    return Memory([], none, [], unknown, empty, empty, rejected)


def train_counted(
    kb: KnowledgeBase,
    documents: Sequence[Document],
    counted: Sequence[Document],
    unknown: dict[str, int],
    nil_share: float,
    room: int,
    seed: int,
) -> Model:
    """The KB and `unknown` must owe nothing to `documents`, whose NIL labels are weighted to be `nil_share` of all.

    `counted` are other documents, which the KB may have counted. They teach only the cues. Each stage learns from as
    many passages as fit in `room` bytes.
    """
    columns = kb.snapshot.manifest["numeric_columns"]
    reader, names = Reader(kb, memory_of(kb, unknown), columns), local_names(columns)
    cue_weights = _learn_cues(reader, counted, room, seed)
    labelled = [part for parts in labelled_passages(kb, reader, documents, "The linked text") for part in parts]
    _weigh_nil(labelled, nil_share)

    def example(part: Labelled) -> Example:
        candidates, crossings = reader.candidates(part.passage)
        add_cue_scores(candidates, crossings, cue_weights)
        return Example(part, candidates, [], unknown)

    def case(example: Example) -> Case:
        scores = (example.candidates.features @ local).astype(np.float64)
        shortlist = Shortlist.of(reader.kb, example.labelled.passage, example.candidates, scores, False)
        return Case(example.labelled, shortlist, unknown, 0)

    examples = _made("Finding candidates", example, labelled, lambda e: _COPIES * e.candidates.features.nbytes, room)
    local = fit_local(examples, vector(built_in().local, names))
    cases = _made("Finding edges", case, examples, _case_bytes, room)
    del examples
    trainer, start = Trainer(kb, False, seed, 1), starting_calibration(is_ample=True)
    with task("Learning weights"):
        attention, calibrations = trainer.fit_star(cases, _K, _BETA, fix_labelled=False), {}
        scorers: dict[str, Callable[[Shortlist], Scored]] = {"attention": attention, "none": local_only}
        for name, scorer in scorers.items():
            answers = [replace(scorer(case.shortlist), stars=None, pairwise=None) for case in cases]
            calibrations[name] = fit_calibration(cases, answers, start, reader.evidence)
    return Model(
        named(local, names),
        trainer.coherence(attention),
        calibrations,
        numeric_columns=columns,
        training={"documents": len(documents), "seed": seed},
        memory=memory_of(kb, unknown),
        cue_weights=cue_weights,
    )


def _made(
    description: str, make: Callable[[Given], Made], given: Sequence[Given], size: Callable[[Made], float], room: float
) -> list[Made]:
    """One for each of those given, until they fill the room."""
    made = []
    with task(description, len(given)) as advance:
        for one in given:
            made.append(make(one))
            advance(1)
            if (room := room - size(made[-1])) < 0:
                break
    return made


def _case_bytes(case: Case) -> float:
    return 1.3 * case.shortlist.edge_features.nbytes + _CALIBRATION_BYTES * len(case.labelled.labels)


def _learn_cues(reader: Reader, documents: Sequence[Document], room: int, seed: int) -> np.ndarray:
    """They correct the prior alone, since the KB's words and links give away the answers of pages that it counted."""

    def examples(document: Document) -> list[Example]:
        entities = {(m["start"], m["end"]): reader.kb.ids.get(m["entity"] or "", NIL) for m in document["mentions"]}
        parts = with_labels(passages(document["text"], sorted(entities)), entities)
        return [Example(part, *reader.candidates(part.passage), {}) for part in parts]

    def size(examples: list[Example]) -> int:
        return sum(2 * e.candidates.features.nbytes + 80 * len(e.labelled.passage.word_list) + 8000 for e in examples)

    made = [example for page in _made("Learning context", examples, documents, size, room) for example in page]
    return fit_cues(made, [example.candidates["spelt_prior"] for example in made], seed)


def _weigh_nil(labelled: list[Labelled], share: float) -> None:
    votes = [vote for part in labelled for vote in part.labels]
    nil, total = sum(vote[NIL] for vote in votes), sum(vote.total() for vote in votes)
    weight = int(np.clip(round(share / (1 - share) * (total - nil) / max(nil, 1)), 1, _HEAVIEST_NIL))
    for vote in votes:
        if NIL in vote:
            vote[NIL] *= weight
