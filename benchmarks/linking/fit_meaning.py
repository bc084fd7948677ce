"""Fit the built-in weights of meaning, and the NIL decision's correction for it, and put them into the package.

    python -m benchmarks.linking.fit_meaning

Run `python -m benchmarks.linking.fit` first. This starts from its fit without `diseases`, and leaves out the same
families, so that `python -m benchmarks.linking.semantic` can score the shipped weights on them.
"""

import gzip
import json
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random

import lightgbm
import numpy as np

from benchmarks.common import argument_parser
from benchmarks.linking import deciding, ranking, shared_sets
from benchmarks.linking.fit import LEFT_OUT, use_fit_without
from benchmarks.linking.tasks import Task, from_markup, varied
from benchmarks.linking.written_sets import written_tasks
from sameas.linking.assembly import assemble
from sameas.linking.calibration import meaning
from sameas.linking.calibration.decision import built_in_decision
from sameas.linking.calibration.evidence import EVIDENCE, EvidenceReader
from sameas.linking.features.meaning import meaning_match
from sameas.linking.features.table import COLUMN, FEATURES
from sameas.linking.mentions import Mentions
from sameas.linking.model import weights
from sameas.linking.model.trees import Trees
from sameas.linking.passages import Batch
from sameas.linking.training.boosting import as_arrays
from sameas.linking.training.labels import spans_of
from sameas.linking.training.local_model import ambiguous_rows
from sameas.linking.training.regression import fit_softmax
from sameas.runtime.progress import notes

SCORED = "diseases"
FITTED = ("meaning", *meaning_match.names)
FOR = ("meaning", "meaning_aliases", "meaning_lead", "beyond_spelling")
ROUNDS = 400
SMALL_KBS = (*[5] * 30, *[12] * 20, *[40] * 8, *[150] * 3, 400)
FRAMES = ("{}", "He reported {} last week.", "There is no sign of {} today.", "We discussed {} at length.")


def sibling_tasks(data: Path) -> Iterator[Task]:
    """Small cuts of the Human Phenotype Ontology, asked for synonyms that they lack and for their terms' siblings.

    A sibling is as near as a stranger can be, and in a small KB it is also the nearest by a wide margin.
    """
    names, parent, children = {}, {}, defaultdict(list)
    with gzip.open(data / "formats/rdf/hp.obo.gz", "rt", encoding="utf-8") as file:
        for id, stanza in enumerate(file.read().split("[Term]")[1:]):
            if above := re.search(r"^is_a: (\S+)", stanza, re.M):
                found = re.findall(r'^(?:name: |synonym: "(?=[^"]+" EXACT))([^"\n]+)', stanza, re.M)
                if short := sorted({name.lower() for name in found if re.fullmatch(r"\w+( \w+){0,3}", name)}):
                    names[id], parent[id] = short, above[1]
                    children[above[1]].append(id)
    with_synonyms = [id for id in names if len(names[id]) > 1]
    for number, size in enumerate(SMALL_KBS):
        random, rows, asked = Random(number), [], []
        kept = random.sample(with_synonyms, size)
        for id in kept:
            name, synonym = random.sample(names[id], 2)
            rows.append({"id": str(id), "name": name.capitalize() if number % 2 else name})
            asked.append(f"[{synonym}|{id}]")
            if siblings := [other for other in children[parent[id]] if other not in kept]:
                asked.append(f"[{random.choice(names[random.choice(siblings)])}|]")
        documents = [from_markup(random.choice(FRAMES).format(name)) for name in asked]
        yield Task(f"phenotypes and siblings {number}", "phenotypes", rows, documents)


def fitted_tasks(data: Path) -> list[Task]:
    """Without the lists that are padded with strangers, which would take long to encode."""
    phenotypes = [task for task in shared_sets.phenotype_tasks(data) if "Title Case" not in task.name]
    written = [task for task in written_tasks(data) if task.source and task.family != LEFT_OUT[SCORED]]
    kept = [task for task in written if not task.name.endswith(("among others", "names only"))]
    return [replace(varied(task), is_semantic=True) for task in phenotypes + kept]


def fit_weights(tasks: list[Task]) -> weights.Weights:
    """The other features keep their built-in weights, and enter as one score."""
    found = (ranking.examples_of(task)[1] for task in tasks)
    rows, sizes, votes = map(np.concatenate, zip(*(ambiguous_rows(one) for one in found if one), strict=True))
    is_compared = np.add.reduceat(rows[:, COLUMN["meaning"]], sizes.cumsum() - sizes) > 0
    rows, votes = rows[is_compared.repeat(sizes)], votes[is_compared.repeat(sizes)]
    score = rows @ weights.vector(weights.built_in().local, FEATURES)
    table = np.column_stack([score, rows[:, [COLUMN[name] for name in FITTED]]])
    start = np.append(1.0, np.zeros(len(FITTED)))
    fitted = fit_softmax(table, sizes[is_compared], votes, start, np.where(start, 1e9, 0.3))
    return weights.named(fitted[1:], FITTED)


def decided_rows(task: Task) -> list[tuple[np.ndarray, bool, float]]:
    """For each name that was compared by meaning: its features, whether no candidate is right, and its weight."""
    pipeline, found = assemble(task.kb, weights.built_in()), []
    retriever = pipeline.retriever
    read_evidence = EvidenceReader(retriever.matcher)
    for document in task.documents:
        for mentions in (retriever.rules(document["text"]), Mentions(spans_of(document))):
            for passage in retriever.passages(document["text"], mentions):
                shortlist = pipeline.prune(passage, retriever.candidates(Batch([passage]))[0])
                if not (kept := shortlist.candidates)["meaning"].any():
                    continue
                scored = pipeline.score(shortlist)
                evidence = read_evidence(shortlist, scored, {})
                rows = meaning.correction_rows(evidence, built_in_decision().nil.scores(evidence), mentions.is_raw)
                ids = [retriever.kb.ids.restore_key(entity) for entity in kept.entity.tolist()]
                for row, best in zip(rows, kept.best(scored.scores).tolist(), strict=True):
                    name, listed = passage.names[kept.owner[best]], ids[slice(*kept.first[kept.owner[best] :][:2])]
                    truths = [task.truth(document, *span, ids[best]) for span in name.spans if span in mentions.spans]
                    votes = Counter(truth not in listed for truth in truths if truth is not False)
                    if row[EVIDENCE.index("meaning")] > 0:
                        found += [(row, is_nil, count / votes.total() ** 0.75) for is_nil, count in votes.items()]
    return found


def fit_correction(found: list[tuple[np.ndarray, bool, float]]) -> Trees:
    rows, is_nil, weight = map(np.array, zip(*found, strict=True))
    names = meaning.CORRECTION_FEATURES
    directions = [(name in deciding.AGAINST) - (name in deciding.FOR + FOR) for name in names]
    data = lightgbm.Dataset(rows, is_nil, weight=weight, init_score=rows[:, names.index("built_in_nil")].copy())
    settings = deciding.SETTINGS | {"monotone_constraints": directions, "num_leaves": 12}
    return as_arrays(lightgbm.train(settings, data, ROUNDS).dump_model())


def save_correction(trees: Trees) -> None:
    features = np.array(meaning.CORRECTION_FEATURES)
    np.savez_compressed(meaning.BUILT_IN_CORRECTION, allow_pickle=False, features=features, **vars(trees))


def main() -> None:
    options = argument_parser(__doc__).parse_args()
    notes.setLevel(logging.ERROR)
    use_fit_without(SCORED)
    tasks = fitted_tasks(options.data)
    weights.MEANING_WEIGHTS.write_text(json.dumps(fit_weights(tasks), indent=1) + "\n")
    tasks += [replace(varied(task), is_semantic=True) for task in sibling_tasks(options.data)]
    found = [row for task in tasks for row in decided_rows(task)]
    save_correction(fit_correction(found))
    print(f"Fitted to {len(found):,} names in {len(tasks)} tasks.")


if __name__ == "__main__":
    main()
