"""The linker, as users see it."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sameas.errors import SameasError
from sameas.formats.documents import Document, checked
from sameas.kb.store import KnowledgeBase
from sameas.linking.answers import Answer, Answerer
from sameas.linking.calibration.confidence import Confidence
from sameas.linking.coherence.boosted import boosted, tree_feature_names, type_numbers
from sameas.linking.coherence.scoring import COHERENCES, Shortlist, StarModel, local_names, local_only, single_link
from sameas.linking.features.local import newcomer_scores
from sameas.linking.mentions import Span
from sameas.linking.mentions.doubts import doubts, product_fit
from sameas.linking.mentions.recogniser import Pipeline
from sameas.linking.mentions.tagger.decoding import Tagger
from sameas.linking.model import Model, built_in, vector
from sameas.linking.model_file import load_model, parse_model, save_model
from sameas.linking.passages import Passage
from sameas.linking.reader import Reader, add_cue_scores
from sameas.progress import notes
from sameas.views.links import Linked

Source = str | os.PathLike[str]
_CLUSTER_KEYS = ("cluster", "cluster_name", "cluster_confidence")


class Linker:
    """Says which entity of a knowledge base each name in a text means. Threads may share one.

    Args:
        kb: a `KnowledgeBase` or the path of one. By default, the built-in gazetteer.
        model: the path of a trained model. By default the KB's own, if it has one, or else the built-in weights,
            which "built-in" also names.
        coherence: "attention", "star", "single-link" or "none".
        nil_threshold: answer NIL when its probability exceeds this. At 1, only names without candidates are NIL.
        alias_source: answer only with entities that this source of the KB's aliases gives for the name.
        candidates: how many to list for each mention.
        mentions: how to find them where none are given: "rules", "spacy:PIPELINE", or "auto", which is the model's
            tagger if it has one and else the rules.
    """

    def __init__(
        self,
        kb: KnowledgeBase | Source | None = None,
        model: Source | None = None,
        *,
        coherence: str = "attention",
        nil_threshold: float = 0.5,
        alias_source: str | None = None,
        candidates: int = 5,
        mentions: str = "auto",
    ) -> None:
        if coherence not in COHERENCES:
            raise SameasError(f"There is no coherence {coherence!r}. Choose one of {', '.join(COHERENCES)}.")
        if not 0 <= nil_threshold <= 1:
            raise SameasError(f"The NIL threshold is a probability, from 0 to 1, and not {nil_threshold}.")
        if candidates < 1:
            raise SameasError(f"List at least 1 candidate, not {candidates}.")
        self.kb = kb if isinstance(kb, KnowledgeBase) else KnowledgeBase(kb)
        self._model = chosen = _chosen_model(self.kb, model)
        self._wanted = _source_bit(self.kb, alias_source)
        self._reader = Reader(self.kb, chosen.memory, chosen.numeric_columns, chosen.paper)
        self._find = self._finder(mentions)
        self._check_fit()
        self._local = vector(chosen.local, local_names(chosen.numeric_columns))
        self._score = self._scorer(coherence)
        calibration = chosen.calibrations.get(coherence, chosen.calibrations["attention"])
        self._confidence = Confidence(calibration, self._reader.unknown)
        self._answer = Answerer(self._reader.kb, nil_threshold, candidates)

    @classmethod
    def _of(cls, kb: KnowledgeBase, model: Model, **options: Any) -> "Linker":
        """With a model in memory, whose class is private."""
        return cls(kb, model, **options)  # type: ignore[arg-type]

    @classmethod
    def train(
        cls,
        documents: Source | Iterable[Document],
        kb: KnowledgeBase | Source | None = None,
        *,
        dev: Source | Iterable[Document] | None = None,
        scorer: str = "linear",
        features: str = "rich",
        seed: int = 0,
        threads: int | None = None,
    ) -> "Linker":
        """Learn from documents whose mentions have an `entity`, given as dicts or as a JSON Lines file.

        `scorer` is "linear" or "boosted"; `features` is "rich" or "paper". Settings are chosen on `dev`, or without it
        on a part of `documents`.
        """
        from sameas.linking.training.trainer import train

        kb = kb if isinstance(kb, KnowledgeBase) else KnowledgeBase(kb)
        model = train(kb, documents, dev, scorer=scorer, features=features, seed=seed, threads=threads)
        return cls._of(kb, model)

    def save(self, path: Source) -> None:
        """Write the model, without the KB."""
        save_model(self._model, path)

    def link(self, document: str | Document, spans: Sequence[Span] | None = None) -> Linked:
        """A copy of the document with an answer in each of its `mentions`, which are found if none are given."""
        document = {"text": document} if isinstance(document, str) else document
        if spans is not None and isinstance(document, dict):
            document = document | {"mentions": _as_mentions(spans)}
        return self._link(checked(document, "The input", labels=False))

    def link_all(self, documents: Iterable[str | Document]) -> Iterator[Linked]:
        """`link` each in turn, reading them as they are needed."""
        if isinstance(documents, str | dict):
            raise SameasError("link_all takes many documents. For one, call link.")
        if hasattr(documents, "columns"):
            raise SameasError("link_all takes texts or documents. For a table, call link_table.")
        given = ({"text": document} if isinstance(document, str) else document for document in documents)
        return (self._link(checked(one, f"Item {number}", labels=False)) for number, one in enumerate(given, 1))

    def link_table(self, table: Any, text_column: str = "text", *, id: str | None = None) -> Any:
        """One row for each mention in a column of a pandas, Polars or Arrow table, as the same kind of table.

        `id` is the column that identifies a row, if it is neither called id nor a first one like `ticket_id`.
        """
        from sameas.formats.tables import as_arrow, like
        from sameas.linking.tabular import mention_table, table_documents

        documents = table_documents(as_arrow(table), str(text_column), "The table", id)
        return like(table, mention_table(self.link_all(documents)))

    def _link(self, document: Document) -> Linked:
        text, given = document["text"], "mentions" in document
        mentions = document["mentions"] if given else _as_mentions(self._find(text))
        spans = [(mention["start"], mention["end"]) for mention in mentions]
        # A tagger marks what the training documents did, and confidence was fitted to those.
        answers = self._answers(text, spans, is_doubted=not given and not isinstance(self._find, Tagger))
        # A gold `cluster` must not pass for an answer.
        kept = ({key: value for key, value in mention.items() if key not in _CLUSTER_KEYS} for mention in mentions)
        answered = [mention | answer for mention, answer in zip(kept, answers, strict=True)]
        return Linked(document | {"mentions": answered}, self.kb)

    def _link_found(self, text: str, spans: list[Span]) -> list[Answer]:
        """For spans from a recogniser that knows nothing of the KB."""
        answers = self._answers(text, spans, is_doubted=True)
        return [mention | answer for mention, answer in zip(_as_mentions(spans), answers, strict=True)]

    def _answers(self, text: str, spans: list[Span], is_doubted: bool) -> list[Answer]:
        answers: dict[Span, Answer] = {}
        asked = set(spans)
        for passage in self._reader.passages(text, spans):
            if own := [number for number in passage.answered if passage.spans[number] in asked]:
                by_name = self._decide(passage, is_doubted)
                answers.update((passage.spans[number], by_name[passage.name_of[number]]) for number in own)
        return [answers[span] for span in spans]

    def _decide(self, passage: Passage, is_doubted: bool) -> list[Answer]:
        candidates, crossings = self._reader.candidates(passage)
        if self._model.cue_weights is not None:
            add_cue_scores(candidates, crossings, self._model.cue_weights)
        scores = (candidates.features @ self._local).astype(np.float64)
        if self._reader.recall:
            scores += newcomer_scores(candidates, self._reader.recall)
        shortlist = Shortlist.of(self._reader.kb, passage, candidates, scores, self._model.paper, self._wanted)
        scored = self._score(shortlist) if len(scores) else local_only(shortlist)
        extra = doubts(self._reader.rules, shortlist, scored) if is_doubted and len(scores) else 0
        probability, nil = self._confidence(shortlist, scored, extra)
        if is_doubted and len(scores) and (products := self._reader.rules.products):
            probability *= product_fit(products, shortlist)
        if self._wanted:
            probability[shortlist.candidates.sources & self._wanted == 0] = -1
        return self._answer(shortlist, scored, probability, nil)

    def _finder(self, mentions: str) -> Callable[[str], list[Span]]:
        kind, _, pipeline = str(mentions).partition(":")
        if kind == "spacy" and pipeline:
            return Pipeline(pipeline)
        if mentions not in ("auto", "rules"):
            raise SameasError(
                f"Mentions cannot be found by {mentions!r}. Choose auto, rules, or spaCy with the name of a pipeline, "
                "as in spacy:en_core_web_sm."
            )
        rules, weights = self._reader.rules, self._model.tagger
        if mentions == "rules" or weights is None:
            return rules
        built, now = len(self.kb._stored.overlay.base.names.keys), len(rules.kb.names.keys)
        has_grown = bool(self.kb._stored.overlay.parts) and now != self._model.training.get("kb_names")
        return Tagger(rules, weights, built if has_grown else None)

    def _scorer(self, coherence: str) -> Any:
        model = self._model
        star_model = partial(StarModel.of, paper=model.paper, numeric_columns=model.numeric_columns)
        attention = star_model(model.attention)
        if coherence == "star":
            return star_model(model.star) if model.star else attention.unfocused()
        if coherence != "attention":
            return single_link if coherence == "single-link" else local_only
        if (trees := model.trees) is None:
            return attention
        if model.tree_features != tree_feature_names(model.numeric_columns, model.types):
            raise SameasError("The model's trees use other features than this version of sameas has. Train it again.")
        types = type_numbers(self._reader.kb, model.types)
        return lambda shortlist: boosted(shortlist, attention(shortlist), trees, types)

    def _check_fit(self) -> None:
        """Say where the KB lacks what the model was trained with."""
        model, recall, facts = self._model, self._reader.recall, self.kb._facts
        if recall and recall.missing:
            report = notes.warning if 2 * recall.missing > len(recall.memory.ids) else notes.info
            report(
                f"The KB lacks {recall.missing:,} of the {len(recall.memory.ids):,} entities that the model was "
                "trained on. What it learnt about those is not used."
            )
        lacking = [f"column {name!r}" for name in model.numeric_columns if name not in facts["numeric_columns"]]
        lacking += [part for part in model.training.get("kb_parts", ()) if not facts["counts"].get(part)]
        if lacking:
            notes.warning(
                f"The model was trained on a KB with {', '.join(lacking)}, which this one lacks. It still links, but "
                "less accurately than it claims. Train it on this KB."
            )


def _chosen_model(kb: KnowledgeBase, model: Source | Model | None) -> Model:
    if isinstance(model, Model):
        return model
    if model is None:
        return parse_model(kb._stored.model, kb._stored.folder) if kb._stored.model else built_in()
    return built_in() if str(model) == "built-in" and not Path(model).exists() else load_model(model)


def _as_mentions(spans: Sequence[Span]) -> list[dict[str, Any]]:
    try:
        return [{"start": start, "end": end} for start, end in spans]
    except (TypeError, ValueError):
        raise SameasError("Give spans as a list of (start, end) pairs, such as [(0, 9)].") from None


def _source_bit(kb: KnowledgeBase, source: str | None) -> int:
    sources = kb._facts["alias_sources"]
    if source is not None and source not in sources:
        raise SameasError(f"The KB has no alias source {source!r}. Its sources are {', '.join(sources)}.")
    return 0 if source is None else 1 << sources.index(source)
