"""The stages of training, in order."""

import math
import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from sameas.errors import SameasError
from sameas.formats.corpora.reading import read_documents
from sameas.formats.documents.io import Document, checked
from sameas.formats.storage.files import display_name
from sameas.kb.knowledge_base import KnowledgeBase
from sameas.linking.coherence.boosted import starting_scores, tree_feature_names, tree_features, type_numbers
from sameas.linking.coherence.scoring import (
    DERIVED_FEATURES,
    Scored,
    Shortlist,
    StarModel,
    coherence_names,
    local_names,
    local_only,
    single_link,
)
from sameas.linking.memory import Labelled, Memory
from sameas.linking.model import Calibration, Coherence, Model, built_in, named, vector
from sameas.linking.reader import Reader, add_cue_scores
from sameas.linking.training.boosting import Rows, grow, lightgbm
from sameas.linking.training.calibration import fit_calibration, ranking_loss
from sameas.linking.training.examples import Case, Example, accuracy, labelled_passages
from sameas.linking.training.folds import FOLDS, random_folds, topic_folds
from sameas.linking.training.hinge import fit_hinge
from sameas.linking.training.local_model import fit_cues, fit_local
from sameas.linking.training.shrinkage import firmness, is_gain, local_firmness, starting_calibration, starting_weights
from sameas.linking.training.tagging import train_tagger
from sameas.linking.trees import Trees
from sameas.runtime.parallel import ordered_map, thread_count
from sameas.runtime.progress import notes, task

Documents = str | os.PathLike[str] | Iterable[Document]

KS = (1, 2, 3, 4, 6, 10, 20)
BETAS = (1.0, 3.0, 10.0, math.inf)
_PAPER_LOCAL = {"prior": 1.0, "taught_prior": 1.0, "selective": 1.0}
_PAPER_START = Coherence({"log_p": 0.5}, {}, 6, None)
_TYPES = 12
# With fewer passages than this, a choice among settings would be noise.
_FIRM = firmness(100)
_LEAST_NAMES_FOR_TREES = 100


def train(
    kb: KnowledgeBase,
    linked: Callable[[str], list[tuple[int, int]]],
    documents: Documents,
    dev: Documents | None = None,
    *,
    scorer: str = "linear",
    features: str = "rich",
    seed: int = 0,
    threads: int | None = None,
) -> Model:
    """`linked` gives the spans of a text that the untrained linker links."""
    if scorer not in ("linear", "boosted") or features not in ("rich", "paper"):
        raise SameasError(
            f"The scorer is linear or boosted and the features rich or paper, not {scorer} and {features}."
        )
    if scorer == "boosted":
        if features == "paper":
            raise SameasError("The paper's features go with the linear scorer. Choose that, or the rich features.")
        lightgbm()
    trainer = Trainer(kb, features == "paper", seed, thread_count(threads))
    documents, name = _listed(documents, "The training documents")
    model = trainer.finish(trainer.prepare(documents, dev, name), scorer == "boosted")
    tagger, report = train_tagger(Reader(kb).rules, linked, documents, seed)
    return replace(model, tagger=tagger, training=model.training | report)


def _listed(documents: Documents, role: str) -> tuple[list[Document], str]:
    """The documents, and what messages call them."""
    if isinstance(documents, str | os.PathLike):
        return list(read_documents(documents)), display_name(documents)
    return [checked(document, f"{role}, item {number}") for number, document in enumerate(documents, 1)], role


@dataclass(frozen=True)
class Prepared:
    """The local model, and cases that it has not seen the labels of."""

    model: Model
    cases: list[Case]
    dev: list[Case]
    """The user's development documents, if any."""
    firmness: float
    untrained: "Prepared | None" = None
    """The same with the starting weights, which the labels' aliases are all that is added to."""

    def split(self) -> tuple[list[Case], list[Case]]:
        """Cases to learn from, and cases to choose settings on."""
        if self.dev:
            return self.cases, self.dev
        return [case for case in self.cases if case.fold > 0], [
            case for case in self.cases if case.fold == 0 and case.is_apart
        ]


def _right(prepared: Prepared, attention: StarModel) -> list[float]:
    """How many mentions it gets right in each passage that was held out with those most like it."""
    return [case.right(attention(case.shortlist).scores) for case in prepared.cases + prepared.dev if case.is_apart]


class Trial(NamedTuple):
    model: StarModel
    loss: float
    accuracy: float


class Trainer:
    def __init__(self, kb: KnowledgeBase, paper: bool, seed: int, threads: int) -> None:
        self._kb, self._paper, self._seed, self._threads = kb, paper, seed, threads
        self._columns = [] if paper else kb.snapshot.manifest["numeric_columns"]
        self._plain = Reader(kb, paper=paper)

    def _read(self, documents: Documents, role: str) -> list[list[Labelled]]:
        return labelled_passages(self._kb, self._plain, *_listed(documents, role))

    def _examples(
        self, memory: Memory, passages: Iterable[tuple[Labelled, int]], is_apart: bool = True
    ) -> list[Example]:
        reader = Reader(self._kb, memory, self._columns, self._paper, self._plain.variants)
        return [
            Example(part, *reader.candidates(part.passage), memory.unknown, fold, is_apart) for part, fold in passages
        ]

    def prepare(self, documents: Documents, dev: Documents | None, name: str = "The training documents") -> Prepared:
        labelled = self._read(documents, name)
        held_out = [] if dev is None else self._read(dev, "The development documents")
        if len(labelled) < FOLDS:
            raise SameasError(
                f"Training needs at least {FOLDS} labelled documents, to hold some out, and there are {len(labelled)}. "
                "Label more, or link without a model."
            )
        kb, random = self._plain.kb, np.random.default_rng(self._seed)
        topics = topic_folds(
            [{e for part in parts for e in part.gold.tolist() if e >= 0} for parts in labelled], random
        )
        views = [topics, random_folds(len(labelled), random)]
        passages = [(part, number) for number, parts in enumerate(labelled) for part in parts]
        held: list[list[list[Example]]] = [[] for _ in views]
        with task("Finding candidates", len(views) * FOLDS) as advance:
            for folds, by_fold in zip(views, held, strict=True):
                for fold in range(FOLDS):
                    memory = Memory.of(kb, (part for part, number in passages if folds[number] != fold))
                    by_fold.append(
                        self._examples(
                            memory, ((p, topics[n]) for p, n in passages if folds[n] == fold), folds is topics
                        )
                    )
                    advance(1)
        memory = Memory.of(kb, (part for part, _ in passages))
        examples = [example for by_fold in held for fold in by_fold for example in fold]
        dev_examples = self._examples(memory, ((part, -1) for parts in held_out for part in parts))

        names, cue_weights = local_names(self._columns), None
        local = vector(_PAPER_LOCAL if self._paper else starting_weights(), names)
        if not self._paper:
            cue_weights = self._learn_cues(held, dev_examples, local)
            local = fit_local(examples, local, local_firmness(len(passages), len(local)))

        mentions = sum(votes.total() for part, _ in passages for votes in part.labels)
        nil_mentions = mentions - sum(part.in_kb for part, _ in passages)
        if not nil_mentions:
            notes.info(
                "No mention is labelled NIL, so the model will seldom answer NIL for a name that has candidates."
            )
        facts = {"documents": len(labelled), "mentions": mentions, "nil_mentions": nil_mentions, "seed": self._seed}
        parts = [part for part in ("links", "relations", "texts") if self._kb.snapshot.manifest["counts"][part]]
        model = replace(
            built_in(),
            local=named(local, names),
            paper=self._paper,
            numeric_columns=self._columns,
            training=facts | {"kb_parts": parts},
            memory=memory,
            cue_weights=cue_weights,
        )
        if self._paper:
            return Prepared(model, self._cases(examples, local), self._cases(dev_examples, local), 1.0)
        firm, start = firmness(len(passages)), vector(starting_weights(), names)
        apart = [example for example in examples if example.is_apart]
        plain = replace(model, local=starting_weights(), cue_weights=None)
        untrained = Prepared(plain, self._cases(apart, start), self._cases(dev_examples, start), firm)
        return Prepared(model, self._cases(examples, local), self._cases(dev_examples, local), firm, untrained)

    def _cases(self, examples: list[Example], local: np.ndarray) -> list[Case]:
        def case(example: Example) -> Case:
            scores = (example.candidates.features @ local).astype(np.float64)
            shortlist = Shortlist.of(self._plain.kb, example.labelled.passage, example.candidates, scores, self._paper)
            return Case(example.labelled, shortlist, example.unknown, example.fold, example.is_apart)

        return list(map(case, examples))

    def _learn_cues(self, held: list[list[list[Example]]], dev: list[Example], base: np.ndarray) -> np.ndarray:
        """Score each fold's cues with weights learnt from the other folds, and return those learnt from all."""
        jobs = [(sum(view[:fold] + view[fold + 1 :], []), view[fold]) for view in held for fold in range(FOLDS)]
        jobs.append((sum(held[-1], []), dev))

        def learn(job: tuple[list[Example], list[Example]]) -> np.ndarray:
            # `base` gives the cues' own columns no weight, so it does not matter which are filled in yet.
            table = fit_cues(job[0], [example.candidates.features @ base for example in job[0]], self._seed)
            for example in job[1]:
                add_cue_scores(example.candidates, example.crossings, table)
            advance(1)
            return table

        with task("Learning context", len(jobs)) as advance:
            *_, table = ordered_map(learn, jobs, self._threads)
        return table

    def fit_star(
        self, cases: Sequence[Case], k: int | None, beta: float, fix_labelled: bool, firmness: float = 1.0
    ) -> StarModel:
        start = StarModel.of(_PAPER_START if self._paper else built_in().attention, self._paper, self._columns)
        limit = np.full(len(start.local) + len(start.edges), np.inf)
        if not self._paper:
            # Beside the rich features, the derived ones other than log p only cost accuracy.
            limit[1 : len(DERIVED_FEATURES)] = 0
        return fit_hinge(replace(start, k=k, beta=beta), cases, fix_labelled, self._seed, (-limit, limit), firmness)

    def _choose_attention(self, prepared: Prepared) -> tuple[StarModel, bool, list[dict[str, Any]]]:
        """One setting at a time: how labelled neighbours are treated, then K, then β. Trials come best first.

        They are judged by log loss, since on a few hundred mentions accuracy is mostly noise.
        """
        learning, judging = prepared.split()
        tried: dict[tuple[int, float, bool], Trial] = {}

        def attempt(setting: tuple[int, float, bool]) -> Trial:
            model = self.fit_star(learning, *setting, prepared.firmness)
            advance(1)
            answers = [replace(model(case.shortlist), stars=None, pairwise=None) for case in judging]
            return Trial(
                model, ranking_loss(judging, answers), accuracy(judging, (answer.scores for answer in answers))
            )

        def best_with(settings: list[tuple[int, float, bool]]) -> tuple[int, float, bool]:
            new = [setting for setting in settings if setting not in tried]
            tried.update(zip(new, ordered_map(attempt, new, self._threads), strict=True))
            return min(tried, key=lambda setting: tried[setting].loss)

        with task("Choosing K and β", len(KS) + len(BETAS)) as advance:
            k, beta, fixed = best_with([(built_in().attention.k or 4, math.inf, False)])
            if prepared.firmness < _FIRM:
                k, beta, fixed = best_with([(k, beta, True)])
                k, beta, fixed = best_with([(other, beta, fixed) for other in KS])
                k, beta, fixed = best_with([(k, other, fixed) for other in BETAS])
        trials = [
            {
                "k": k,
                "beta": None if beta == math.inf else beta,
                "fix_labelled": fix,
                "loss": round(trial.loss, 5),
                "accuracy": round(trial.accuracy, 4),
            }
            for (k, beta, fix), trial in sorted(tried.items(), key=lambda item: item[1].loss)
        ]
        return tried[k, beta, fixed].model, fixed, trials

    def finish(self, prepared: Prepared, use_trees: bool) -> Model:
        cases, (_, judging) = prepared.cases, prepared.split()
        attention, fixed, trials = self._choose_attention(prepared)
        held_out = {"attention": trials[0]["accuracy"]}
        held_out["none"] = accuracy(judging, (case.shortlist.log_p for case in judging))
        if not prepared.dev:
            attention = self.fit_star(cases, attention.k, attention.beta, fixed, prepared.firmness)
        model, is_better = prepared.model, True
        if untrained := prepared.untrained:
            start, judged = StarModel.of(built_in().attention, False, self._columns), untrained.split()[1]
            held_out["built-in"] = accuracy(judged, (start(case.shortlist).scores for case in judged))
            is_better = prepared.firmness < _FIRM or is_gain(_right(prepared, attention), _right(untrained, start))
        if untrained and not is_better:
            model = self._calibrated(untrained, start, start.unfocused())
            if use_trees:
                notes.warning(
                    "Too few documents are labelled for boosted trees to learn from, so the scorer is linear."
                )
            built = built_in().calibrations["attention"]
            kept = replace(model.calibrations["attention"], scale=built.scale, bend=built.bend, lead=built.lead)
            model = replace(model, calibrations=model.calibrations | {"attention": kept})
        else:
            model = self._calibrated(
                prepared, attention, self.fit_star(cases, None, math.inf, fixed, prepared.firmness)
            )
            if use_trees and (grown := self._grow_trees(prepared, attention)):
                model, held_out["boosted"] = self._with_trees(model, prepared, *grown)
        report = {"held_out_accuracy": {name: round(score, 4) for name, score in held_out.items()}, "trials": trials}
        return replace(model, training=model.training | report | {"beats_built_in": is_better})

    def _calibrated(self, prepared: Prepared, attention: StarModel, star: StarModel) -> Model:
        scorers: dict[str, Callable[[Shortlist], Scored]]
        scorers = {"attention": attention, "star": star, "single-link": single_link, "none": local_only}
        cases, calibrations = prepared.cases + prepared.dev, {}
        with task("Calibrating", len(scorers)) as advance:
            for name, scorer in scorers.items():
                answers = [replace(scorer(case.shortlist), stars=None, pairwise=None) for case in cases]
                calibrations[name] = self._calibration(prepared, answers)
                advance(1)
        model = replace(prepared.model, calibrations=calibrations)
        return replace(model, attention=self.coherence(attention), star=self.coherence(star))

    def _calibration(self, prepared: Prepared, answers: list[Scored]) -> Calibration:
        start = starting_calibration(prepared.firmness < _FIRM)
        return fit_calibration(prepared.cases + prepared.dev, answers, start, self._plain.evidence, prepared.firmness)

    def _with_trees(
        self, model: Model, prepared: Prepared, trees: Trees, types: list[str], answers: list[Scored]
    ) -> tuple[Model, float]:
        """And their held-out accuracy."""
        scores = {id(case): answer.scores for case, answer in zip(prepared.cases + prepared.dev, answers, strict=True)}
        calibrations = model.calibrations | {"attention": self._calibration(prepared, answers)}
        features, judging = tree_feature_names(self._columns, types), prepared.split()[1]
        model = replace(model, trees=trees, types=types, tree_features=features, calibrations=calibrations)
        return model, accuracy(judging, (scores[id(case)] for case in judging))

    def coherence(self, model: StarModel) -> Coherence:
        local, edges = coherence_names(self._paper, self._columns)
        beta = None if model.beta == math.inf else model.beta
        return Coherence(named(model.local, local), named(model.edges, edges), model.k, beta)

    def _grow_trees(self, prepared: Prepared, attention: StarModel) -> tuple[Trees, list[str], list[Scored]] | None:
        """The trees, the entity types that they know, and an answer for each case by trees that never saw it."""
        kb, cases, everything = self._plain.kb, prepared.cases, prepared.cases + prepared.dev
        uses = Counter(kind for case in cases for kind in kb.type[case.shortlist.candidates.entity].tolist())
        types = sorted(kb.type_names[kind] for kind, _ in uses.most_common(_TYPES))
        numbers, tables, supports = type_numbers(kb, types), [], []
        for case in everything:
            linear = attention(case.shortlist)
            tables.append(tree_features(case.shortlist, linear, numbers))
            supports.append(linear.support)

        def rows(folds: Iterable[int]) -> Rows:
            chosen = [number for number, case in enumerate(everything) if case.fold in folds]
            return Rows.of([everything[number] for number in chosen], [tables[number] for number in chosen])

        if min(len(rows([fold]).sizes) for fold in range(FOLDS)) * FOLDS < _LEAST_NAMES_FOR_TREES:
            notes.warning(
                "Too few labelled names are ambiguous for boosted trees to learn from, so the scorer is linear."
            )
            return None
        with task("Growing trees", FOLDS + 1) as advance:
            by_fold = {}
            for fold in range(FOLDS):
                by_fold[fold] = grow(rows(set(range(FOLDS)) - {fold}), rows([fold]), None, self._seed, self._threads)
                advance(1)
            rounds = math.ceil(1.2 * np.mean([len(trees.roots) for trees in by_fold.values()]))
            by_fold[-1] = grow(rows(range(FOLDS)), None, rounds, self._seed, self._threads)
        answers = [
            Scored(starting_scores(table) + by_fold[case.fold].scores(table), support)
            for case, table, support in zip(everything, tables, supports, strict=True)
        ]
        return by_fold[-1], types, answers
