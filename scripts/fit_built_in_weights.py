"""Fit the linker's built-in weights on the training documents of several KBs at once.

    python scripts/fit_built_in_weights.py ../shared/data/linking/*/

Each folder holds `kb/` and `train.jsonl.gz`, and counts equally. Only features that need no training get a weight, so
nothing is learnt about any name, word or entity.
"""

import argparse
import json
import zlib
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from sameas import KnowledgeBase
from sameas.formats.documents import read_documents
from sameas.linking.calibration.confidence import UNTAUGHT_DOUBT_FEATURES
from sameas.linking.coherence.scoring import Shortlist, StarModel, coherence_names
from sameas.linking.features.local import FEATURES, NAME_FEATURES
from sameas.linking.memory import NIL, Labelled
from sameas.linking.model import BUILT_IN, Calibration, Coherence, Model, named, vector
from sameas.linking.reader import Reader
from sameas.linking.training.calibration import fit_calibration
from sameas.linking.training.examples import Case, Example, accuracy, labelled_passages
from sameas.linking.training.hinge import fit_hinge
from sameas.linking.training.local_model import contested_rows
from sameas.linking.training.regression import fit_softmax_above

K = 4
VOTES_OF_EACH_SET = 2000
# These tell the data sets apart, or how one of them was assembled, more than they tell candidates apart.
LEFT_OUT = ("unrated", "aliases", "described", "counted_prior")
# Finding a neighbour's name in the text is a kind of coherence, so it is weighed with the edges and not before them.
WITH_COHERENCE = "neighbour_overlap"
# None of the sets has alias counts. Where a KB does, they deserve about the full weight of a prior.
LOCAL_BY_JUDGEMENT = {"counted_prior": 0.4}
# The hinge stops at a margin of 1, but in "Paris, Texas" the second name should outweigh all the rest of a text.
LEAST_EDGE_WEIGHTS = {"qualifies": 2.0}
# Labelled data has few NILs with candidates, so one entity in this many is hidden to make some.
HIDDEN = 25
# Hiding entities cannot show what context says of a namesake that the KB lacks, so this weight is set, not fitted.
NIL_BY_JUDGEMENT = {"misfit": 1.8}
# A weight of the wrong sign offsets another feature in these sets, and would do harm in a KB that lacks that other.
AGAINST = ("short_form", "unsaid", "unmatched", "in_no_alias", "numbers_differ", "loose_supporter")
EITHER_WAY = ("similar",)

Set = tuple[Reader, list[Example]]


def examples_of(kb: KnowledgeBase, documents: Path) -> Set:
    reader = Reader(kb)
    labelled = labelled_passages(kb, reader, read_documents(documents), str(documents))
    return reader, [Example(part, *reader.candidates(part.passage), {}) for parts in labelled for part in parts]


def with_some_hidden(example: Example) -> Example:
    """As if the KB lacked some entities. Which ones differs from passage to passage."""
    salt = zlib.crc32(example.labelled.passage.text.encode())
    hidden = [entity for entity in set(example.labelled.gold.tolist()) if (entity + salt) % HIDDEN == 0]
    labels = [Counter({NIL: votes.total()}) if set(votes) & set(hidden) else votes for votes in example.labelled.labels]
    kept = example.candidates.take((~np.isin(example.candidates.entity, hidden)).nonzero()[0])
    return Example(Labelled(example.labelled.passage, labels), kept, [], {})


def fit_local(sets: list[Set]) -> np.ndarray:
    used = np.array([name in NAME_FEATURES and name not in (*LEFT_OUT, WITH_COHERENCE) for name in FEATURES])
    parts = [contested_rows(examples) for _, examples in sets]
    balanced = [(rows, sizes, votes * VOTES_OF_EACH_SET / votes.sum()) for rows, sizes, votes in parts]
    rows, sizes, votes = map(np.concatenate, zip(*balanced, strict=True))
    signs = np.array([-1 if name in AGAINST else 1 for name in FEATURES])
    floor = np.array([-np.inf if name in EITHER_WAY else 0 for name in FEATURES])
    weights = vector(LOCAL_BY_JUDGEMENT, FEATURES)
    weights[used] = fit_softmax_above(floor[used], (rows * signs)[:, used], sizes, votes, np.zeros(used.sum()), 1.0)
    return (weights * signs).astype(np.float32)


def cases_of(reader: Reader, examples: list[Example], local: np.ndarray) -> list[Case]:
    scores = [(example.candidates.features @ local).astype(float) for example in examples]
    return [
        Case(e.labelled, Shortlist.of(reader.kb, e.labelled.passage, e.candidates, s, paper=False), {}, 0)
        for e, s in zip(examples, scores, strict=True)
    ]


def evenly(sets: list[list[Case]]) -> list[Case]:
    """The same number of labelled names from each set."""
    sizes = [np.cumsum([np.count_nonzero(case.labelled.weights) for case in cases]) for cases in sets]
    most = 2 * min(size[-1] for size in sizes)
    return [
        case
        for cases, size in zip(sets, sizes, strict=True)
        for case in (cases * 2)[: np.append(size, size + size[-1]).searchsorted(most)]
    ]


def fit(sets: list[Set]) -> Model:
    local = fit_local(sets)
    cases = [cases_of(reader, examples, local) for reader, examples in sets]
    local_names, edge_names = coherence_names(False, [])
    limits = [(0, np.inf if name in ("log_p", WITH_COHERENCE) else 0) for name in local_names]
    limits += [(-np.inf, 0) if name in AGAINST else (LEAST_EDGE_WEIGHTS.get(name, 0), np.inf) for name in edge_names]
    start = StarModel.of(Coherence({"log_p": 0.4, WITH_COHERENCE: 1.5}, {}, K, None), False, [])
    attention = fit_hinge(start, evenly(cases), False, 0, tuple(np.array(limits).T))
    doubtful = evenly([cases_of(reader, list(map(with_some_hidden, examples)), local) for reader, examples in sets])
    answers = [attention(case.shortlist) for case in doubtful]
    fitted = [name for name in UNTAUGHT_DOUBT_FEATURES if name not in NIL_BY_JUDGEMENT]
    calibration = fit_calibration(doubtful, answers, Calibration(1, 0, {}, {}, 0.5), fitted)
    calibration = replace(calibration, nil=calibration.nil | NIL_BY_JUDGEMENT)
    coherence = Coherence(named(attention.local, local_names), named(attention.edges, edge_names), K, None)
    return Model(named(local, FEATURES), coherence, {"attention": calibration})


def accuracy_on(data: Set, model: Model) -> float:
    cases, attention = cases_of(*data, vector(model.local, FEATURES)), StarModel.of(model.attention, False, [])
    return accuracy(cases, (attention(case.shortlist).scores for case in cases))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--check", action="store_true", help="write nothing; score each set with the others' weights")
    options = parser.parse_args()
    sets = [examples_of(KnowledgeBase.build(f / "kb"), f / "train.jsonl.gz") for f in options.folders]
    model = fit(sets)
    for folder, data in zip(options.folders, sets, strict=True):
        print(f"{folder.name}: in-KB accuracy {accuracy_on(data, model):.1%} on its training documents")
        if options.check:
            unseen = fit([other for other in sets if other is not data])
            print(f"{folder.name}: {accuracy_on(data, unseen):.1%} with weights fitted without it")
    if not options.check:
        settings = {name: model.settings()[name] for name in ("local", "attention", "calibrations")}
        BUILT_IN.write_text(json.dumps(settings, indent=1) + "\n")


if __name__ == "__main__":
    main()
