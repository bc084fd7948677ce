"""The stages of training, in order."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, product
from typing import Any, NamedTuple

import numpy as np

from sameas.errors import SameasError
from sameas.formats.corpora.reading import read_documents
from sameas.formats.documents.io import Document, checked
from sameas.formats.storage.files import display_name
from sameas.kb.knowledge_base import KnowledgeBase
from sameas.linking.assembly import assemble
from sameas.linking.calibration.evidence import EvidenceReader
from sameas.linking.coherence.boosted import tree_feature_names
from sameas.linking.coherence.scoring import Scorer, StarModel, local_only, single_link
from sameas.linking.feature_sets import FEATURE_SETS, RICH, FeatureSet
from sameas.linking.features.cues import scores_of
from sameas.linking.features.pairs import Columns
from sameas.linking.features.table import local_names
from sameas.linking.mentions import Span
from sameas.linking.model.memory import Memory
from sameas.linking.model.weights import Model, built_in, named, vector, with_meaning
from sameas.linking.retrieval import Retriever
from sameas.linking.shortlist import LocalModel
from sameas.linking.training.boosting import fit_trees, lightgbm
from sameas.linking.training.calibration import calibrate_each, fit_calibration, ranking_loss
from sameas.linking.training.examples import Example, PrunedExample, accuracy
from sameas.linking.training.folds import FOLDS, random_folds, topic_folds
from sameas.linking.training.hinge import Setting, fit_star
from sameas.linking.training.labels import Labelled, count_labels, labelled_passages
from sameas.linking.training.local_model import CueExample, fit_cues, fit_local
from sameas.linking.training.shrinkage import LEAST_PASSAGES, is_gain, local_shrinkage, shrinkage, starting_calibration
from sameas.linking.training.tagging import train_tagger
from sameas.runtime.parallel import ordered_map, thread_count
from sameas.runtime.progress import notes, task

Documents = str | os.PathLike[str] | Iterable[Document]

KS = (1, 2, 3, 4, 6, 10, 20)
BETAS = (1.0, 3.0, 10.0, math.inf)


def train(
    kb: KnowledgeBase,
    documents: Documents,
    dev: Documents | None,
    scorer: str,
    features: str,
    seed: int,
    threads: int | None,
) -> Model:
    """The arguments are those of `Linker.train`."""
    if scorer not in ("linear", "boosted") or features not in FEATURE_SETS:
        raise SameasError(
            f"The scorer is linear or boosted and the features rich or paper, not {scorer} and {features}."
        )
    if scorer == "boosted":
        if features != RICH.name:
            raise SameasError("The paper's features go with the linear scorer. Choose that, or the rich features.")
        lightgbm()
    trainer = Trainer(kb, FEATURE_SETS[features], seed, thread_count(threads))
    documents, name = _listed(documents, "The training documents")
    model = trainer.finish(trainer.prepare(documents, dev, name), scorer == "boosted")
    untrained = assemble(kb, built_in())

    def linked(text: str) -> list[Span]:
        return [span for span, answer in untrained.find_and_link(text).items() if answer["entity"] is not None]

    tagger, report = train_tagger(untrained.retriever.rules, linked, documents, seed)
    return replace(model, tagger=tagger, training=model.training | report)


def _listed(documents: Documents, role: str) -> tuple[list[Document], str]:
    """The documents, and what messages call them."""
    if isinstance(documents, str | os.PathLike):
        return list(read_documents(documents)), display_name(documents)
    return [checked(document, f"{role}, item {number}") for number, document in enumerate(documents, 1)], role


@dataclass(frozen=True)
class Prepared:
    """A local model, and the examples that it pruned. No example's features have seen its own labels."""

    model: Model
    cases: list[PrunedExample]
    dev: list[PrunedExample]
    """The user's development documents, if any."""
    shrinkage: float = 1.0
    is_ample: bool = True
    """Whether there are labels enough to choose settings by."""
    baseline: "Prepared | None" = None
    """The same with the starting weights, to which the labels add only aliases."""

    @property
    def learning(self) -> list[PrunedExample]:
        """The cases to learn from while settings are chosen."""
        return self.cases if self.dev else [case for case in self.cases if case.fold > 0]

    @property
    def validation(self) -> list[PrunedExample]:
        return self.dev or [case for case in self.cases if case.fold == 0 and case.by_topic]

    def right(self, scorer: Scorer) -> list[float]:
        """How many mentions a scorer gets right in each passage that was held out by topic."""
        return [case.right(scorer(case.shortlist).scores) for case in self.cases + self.dev if case.by_topic]

    def accuracy(self, scorer: Scorer) -> float:
        return accuracy(self.validation, (scorer(case.shortlist).scores for case in self.validation))


class Validated(NamedTuple):
    model: StarModel
    loss: float
    accuracy: float


class Trainer:
    def __init__(self, kb: KnowledgeBase, features: FeatureSet, seed: int, threads: int) -> None:
        self._kb, self._features, self._seed, self._threads = kb, features, seed, threads
        self._columns = kb.snapshot.manifest["numeric_columns"] if features.learns_local_model else []
        self._retriever = Retriever(kb, features)
        self._evidence = EvidenceReader(self._retriever.matcher)

    def prepare(self, documents: Documents, dev: Documents | None, name: str = "The training documents") -> Prepared:
        """The first half of training: features, the local model and pruning."""
        labelled = self._read(documents, name)
        dev_parts = [] if dev is None else self._read(dev, "The development documents")
        if len(labelled) < FOLDS:
            raise SameasError(
                f"Training needs at least {FOLDS} labelled documents, to hold some out, and there are {len(labelled)}. "
                "Label more, or link without a model."
            )
        passages = [part for parts in labelled for part in parts]
        memory = count_labels(self._retriever.kb, passages)
        groups = self._held_out(labelled)
        groups.append(self._examples(memory, [part for parts in dev_parts for part in parts]))
        start, names = self._features.starting_local(), local_names(self._columns)
        if self._kb.snapshot.meanings and self._features.matches_loosely:
            start = with_meaning(start)
        model = replace(
            built_in(),
            local=start,
            feature_set=self._features.name,
            numeric_columns=self._columns,
            training=self._facts(len(labelled), passages),
            memory=memory,
        )
        weights = vector(start, names)
        if not self._features.learns_local_model:
            return Prepared(model, self._pruned(chain(*groups[:-1]), weights), self._pruned(groups[-1], weights))
        cue_weights, groups = self._with_cues(groups, weights)
        examples, dev_examples = list(chain(*groups[:-1])), groups[-1]
        factor, is_ample = shrinkage(len(passages)), len(passages) > LEAST_PASSAGES
        by_topic = self._pruned((example for example in examples if example.by_topic), weights)
        baseline = Prepared(model, by_topic, self._pruned(dev_examples, weights), factor, is_ample)
        weights = fit_local(examples, weights, local_shrinkage(len(passages), len(weights)))
        model = replace(model, local=named(weights, names), cue_weights=cue_weights)
        cases, dev_cases = self._pruned(examples, weights), self._pruned(dev_examples, weights)
        return Prepared(model, cases, dev_cases, factor, is_ample, baseline)

    def finish(self, prepared: Prepared, use_trees: bool) -> Model:
        """The second half: the coherence models, and their calibration."""
        tried = self._search(prepared)
        setting, best = next(iter(tried.items()))
        attention = best.model if prepared.dev else self.fit_star(prepared.cases, setting, prepared.shrinkage)
        held_out = {"attention": best.accuracy, "none": prepared.accuracy(local_only)}
        start, is_better = StarModel.of(self._features.starting_attention(), self._features, self._columns), True
        if baseline := prepared.baseline:
            held_out["built-in"] = baseline.accuracy(start)
            is_better = prepared.is_ample or is_gain(prepared.right(attention), baseline.right(start))
        if baseline and not is_better:
            if use_trees:
                notes.warning(
                    "Too few documents are labelled for boosted trees to learn from, so the scorer is linear."
                )
            model = _with_built_in_gaps(self._calibrated(baseline, start, start.unfocused()))
        else:
            star = self.fit_star(prepared.cases, setting._replace(k=None, beta=math.inf), prepared.shrinkage)
            model = self._calibrated(prepared, attention, star)
            if use_trees and (boosted := self._with_trees(model, prepared, attention)):
                model, held_out["boosted"] = boosted
        report = {
            "held_out_accuracy": {name: round(score, 4) for name, score in held_out.items()},
            "trials": [_reported(*trial) for trial in tried.items()],
            "beats_built_in": is_better,
        }
        return replace(model, training=model.training | report)

    def fit_star(self, cases: Sequence[PrunedExample], setting: Setting, shrinkage: float = 1.0) -> StarModel:
        return fit_star(self._features, self._columns, cases, setting, self._seed, shrinkage)

    def _read(self, documents: Documents, role: str) -> list[list[Labelled]]:
        return labelled_passages(self._retriever, *_listed(documents, role))

    def _facts(self, documents: int, passages: list[Labelled]) -> dict[str, Any]:
        mentions = sum(votes.total() for part in passages for votes in part.labels)
        if not (nil := mentions - sum(part.in_kb for part in passages)):
            notes.info(
                "No mention is labelled NIL, so the model will seldom answer NIL for a name that has candidates."
            )
        parts = [part for part in ("links", "relations", "texts") if self._kb.snapshot.manifest["counts"][part]]
        return {
            "documents": documents,
            "mentions": mentions,
            "nil_mentions": nil,
            "seed": self._seed,
            "kb_parts": parts,
        }

    def _examples(self, memory: Memory, parts: Iterable[Labelled]) -> list[Example]:
        variants = self._retriever.matcher.variants
        retriever = Retriever(self._kb, self._features, memory, numeric_columns=self._columns, variants=variants)
        return list(Example.of_all(retriever, parts, self._features.learns_local_model))

    def _held_out(self, labelled: list[list[Labelled]]) -> list[list[Example]]:
        """The examples of each topic fold and then of each random fold, with features from the other folds' labels."""
        random, groups = np.random.default_rng(self._seed), []
        topics = topic_folds([{e for one in parts for e in one.gold.tolist() if e >= 0} for parts in labelled], random)
        passages = [(part, number) for number, parts in enumerate(labelled) for part in parts]
        with task("Finding candidates", 2 * FOLDS) as advance:
            for folds, fold in product((topics, random_folds(len(labelled), random)), range(FOLDS)):
                memory = count_labels(self._retriever.kb, (part for part, n in passages if folds[n] != fold))
                inside = [(part, topics[n]) for part, n in passages if folds[n] == fold]
                examples = zip(self._examples(memory, (part for part, _ in inside)), inside, strict=True)
                groups.append([replace(one, fold=topic, by_topic=folds is topics) for one, (_, topic) in examples])
                advance(1)
        return groups

    def _with_cues(self, groups: list[list[Example]], base: np.ndarray) -> tuple[np.ndarray, list[list[Example]]]:
        """The cue weights of all the labels, and the examples with scores from cue weights that never saw them.

        `groups` are those of `_held_out`, and then the development examples.
        """
        splits = groups[:FOLDS], groups[FOLDS:-1]
        learning = [list(chain(*split[:fold], *split[fold + 1 :])) for split in splits for fold in range(FOLDS)]
        learning.append(list(chain(*splits[-1])))

        def learn(number: int) -> tuple[np.ndarray, list[Columns]]:
            examples = learning[number]
            cued = [CueExample(e.candidates.owner, e.gold, e.candidates.features @ base, e.crossings) for e in examples]
            table = fit_cues(cued, self._seed)
            advance(1)
            return table, [scores_of(example.crossings, table) for example in groups[number]]

        with task("Learning context", len(groups)) as advance:
            tables, scores = zip(*ordered_map(learn, range(len(groups)), self._threads), strict=True)
        return tables[-1], [list(map(Example.with_cue_scores, *pair)) for pair in zip(groups, scores, strict=True)]

    def _pruned(self, examples: Iterable[Example], weights: np.ndarray) -> list[PrunedExample]:
        local_model = LocalModel(self._retriever.kb, weights, self._features)
        return [example.pruned(local_model) for example in examples]

    def _search(self, prepared: Prepared) -> dict[Setting, Validated]:
        """Coordinate search over how labelled neighbours are treated, then K, then β. The best setting comes first.

        Settings are judged by log loss, since on a few hundred mentions accuracy is mostly noise.
        """
        learning, validation, tried = prepared.learning, prepared.validation, dict[Setting, Validated]()

        def validate(setting: Setting) -> Validated:
            model = self.fit_star(learning, setting, prepared.shrinkage)
            advance(1)
            answers = [model(case.shortlist).without_edges() for case in validation]
            scores = (answer.scores for answer in answers)
            return Validated(model, ranking_loss(validation, answers), accuracy(validation, scores))

        def best_with(settings: Iterable[Setting]) -> Setting:
            new = [setting for setting in settings if setting not in tried]
            tried.update(zip(new, ordered_map(validate, new, self._threads), strict=True))
            return min(tried, key=lambda setting: tried[setting].loss)

        with task("Choosing K and β", len(KS) + len(BETAS)) as advance:
            best = best_with([Setting(built_in().attention.k, math.inf, fix_labelled=False)])
            if prepared.is_ample:
                best = best_with([best._replace(fix_labelled=True)])
                best = best_with([best._replace(k=k) for k in KS])
                best_with([best._replace(beta=beta) for beta in BETAS])
        return dict(sorted(tried.items(), key=lambda item: item[1].loss))

    def _calibrated(self, prepared: Prepared, attention: StarModel, star: StarModel) -> Model:
        scorers: dict[str, Scorer]
        scorers = {"attention": attention, "star": star, "single-link": single_link, "none": local_only}
        cases, start = prepared.cases + prepared.dev, starting_calibration(prepared.is_ample)
        return replace(
            prepared.model,
            attention=attention.named(self._features, self._columns),
            star=star.named(self._features, self._columns),
            calibrations=calibrate_each(scorers, cases, start, self._evidence, prepared.shrinkage),
        )

    def _with_trees(self, model: Model, prepared: Prepared, attention: StarModel) -> tuple[Model, float] | None:
        """The model with a boosted scorer, and its held-out accuracy. None if there is too little to learn from."""
        cases, start = prepared.cases + prepared.dev, starting_calibration(prepared.is_ample)
        if not (grown := fit_trees(self._retriever.kb, cases, attention, self._seed, self._threads)):
            return None
        trees, types, answers = grown
        calibration = fit_calibration(cases, answers, start, self._evidence, prepared.shrinkage)
        model = replace(model, trees=trees, types=types, tree_features=tree_feature_names(self._columns, types))
        scores = {id(case): answer.scores for case, answer in zip(cases, answers, strict=True)}
        held_out = accuracy(prepared.validation, (scores[id(case)] for case in prepared.validation))
        return replace(model, calibrations=model.calibrations | {"attention": calibration}), held_out


def _with_built_in_gaps(model: Model) -> Model:
    """A model that keeps the built-in ranking also keeps the way that its scores become probabilities."""
    built = built_in().calibrations["attention"]
    kept = replace(model.calibrations["attention"], scale=built.scale, bend=built.bend, lead=built.lead)
    return replace(model, calibrations=model.calibrations | {"attention": kept})


def _reported(setting: Setting, result: Validated) -> dict[str, Any]:
    scores = {"loss": round(result.loss, 5), "accuracy": round(result.accuracy, 4)}
    return setting._asdict() | {"beta": None if setting.beta == math.inf else setting.beta} | scores
