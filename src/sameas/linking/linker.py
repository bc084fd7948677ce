"""The linker, as users see it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from sameas.errors import SameasError
from sameas.formats.documents.io import Document, checked
from sameas.kb.knowledge_base import KnowledgeBase
from sameas.linking.answers import Answer, Answerer
from sameas.linking.calibration.confidence import Confidence
from sameas.linking.calibration.decision import built_in_decision
from sameas.linking.candidates.routes import Route
from sameas.linking.coherence.boosted import boosted, tree_feature_names, type_numbers
from sameas.linking.coherence.scoring import COHERENCES, StarModel, local_names, local_only, single_link
from sameas.linking.mentions import Span
from sameas.linking.mentions.recogniser import Recogniser
from sameas.linking.mentions.rules import Rules
from sameas.linking.mentions.tagger.decoding import Tagger
from sameas.linking.model import Model, built_in, vector
from sameas.linking.model_file import load_model, parse_model, save_model
from sameas.linking.pipeline import Pipeline
from sameas.linking.reader import Reader
from sameas.runtime.progress import notes
from sameas.views.links import Linked

Source = str | os.PathLike[str]
_CLUSTER_KEYS = ("cluster", "cluster_name", "cluster_confidence")
# However high the threshold, a phrase that nothing marks as a name must be likelier a mention than not.
_TENTATIVE_THRESHOLD = 0.5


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
        derives = Route.DERIVED.name.lower() in chosen.local
        self._reader = reader = Reader(self.kb, chosen.memory, chosen.numeric_columns, chosen.paper, derives=derives)
        self._finder, self._nil_threshold = self._chosen_finder(mentions), nil_threshold
        self._check_fit()
        calibration = chosen.calibrations.get(coherence, chosen.calibrations["attention"])
        self._pipeline = Pipeline(
            chosen,
            reader,
            vector(chosen.local, local_names(chosen.numeric_columns)),
            self._scorer(coherence),
            Confidence(calibration, reader, built_in_decision()),
            Answerer(self.kb, nil_threshold, candidates),
            _source_bit(self.kb, alias_source),
        )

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
        untrained = cls._of(kb, built_in())

        def linked(text: str) -> list[Span]:
            return [span for span, answer in untrained._find_and_link(text).items() if answer["entity"] is not None]

        model = train(kb, linked, documents, dev, scorer=scorer, features=features, seed=seed, threads=threads)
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

    def link_table(self, table: Any, text_column: str | Sequence[str] = "text", *, id: str | None = None) -> Any:
        """One row for each mention in a column of a pandas, Polars or Arrow table, as the same kind of table.

        `id` is the column that identifies a row, if it is neither called id nor a first one like `ticket_id`.
        """
        from sameas.formats.tables.io import as_arrow, like
        from sameas.linking.tabular import mention_table, table_documents

        columns = list(map(str, text_column)) if isinstance(text_column, list | tuple) else str(text_column)
        documents = table_documents(as_arrow(table), columns, "The table", id)
        return like(table, mention_table(self.link_all(documents)))

    def _link(self, document: Document) -> Linked:
        text = document["text"]
        if "mentions" in document:
            mentions = document["mentions"]
            answers = self._pipeline.link(text, [(m["start"], m["end"]) for m in mentions], {}, is_raw=False)
        else:
            answers = self._find_and_link(text)
            mentions = _as_mentions(sorted(answers))
        # A gold `cluster` must not pass for an answer.
        kept = ({key: value for key, value in mention.items() if key not in _CLUSTER_KEYS} for mention in mentions)
        return Linked(document | {"mentions": [m | answers[m["start"], m["end"]] for m in kept]}, self.kb)

    def _find_and_link(self, text: str) -> dict[Span, Answer]:
        if isinstance(self._finder, Tagger):
            return self._pipeline.link(text, self._finder(text), {}, is_raw=False)
        if isinstance(self._finder, Recogniser):
            return self._link_recognised(text, self._finder(text))
        return self._pipeline.link_proposed(text, self._finder(text), min(self._nil_threshold, _TENTATIVE_THRESHOLD))

    def _link_recognised(self, text: str, labels: dict[Span, str]) -> dict[Span, Answer]:
        """For the spans and types of a recogniser that knows nothing of the KB."""
        return self._pipeline.link(text, list(labels), labels, is_raw=True)

    def _chosen_finder(self, mentions: str) -> Rules | Tagger | Recogniser:
        kind, _, pipeline = str(mentions).partition(":")
        if kind == "spacy" and pipeline:
            return Recogniser(pipeline)
        if mentions not in ("auto", "rules"):
            raise SameasError(
                f"Mentions cannot be found by {mentions!r}. Choose auto, rules, or spaCy with the name of a pipeline, "
                "as in spacy:en_core_web_sm."
            )
        rules, weights = self._reader.rules, self._model.tagger
        if mentions == "rules" or weights is None:
            return rules
        built, now = len(self.kb.snapshot.overlay.base.names.keys), len(rules.kb.names.keys)
        has_grown = bool(self.kb.snapshot.overlay.parts) and now != self._model.training.get("kb_names")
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
        features = tree_feature_names(model.numeric_columns, model.types)
        if unknown := set(model.tree_features).difference(features):
            raise SameasError(f"The model's trees use {min(unknown)!r}, which is no feature. Train it again.")
        trees = trees.renumbered(model.tree_features, features)
        types = type_numbers(self._reader.kb, model.types)
        return lambda shortlist: boosted(shortlist, attention(shortlist), trees, types)

    def _check_fit(self) -> None:
        """Say where the KB lacks what the model was trained with."""
        model, recall, facts = self._model, self._reader.recall, self.kb.snapshot.manifest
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
        return parse_model(kb.snapshot.model, kb.snapshot.folder) if kb.snapshot.model else built_in()
    return built_in() if str(model) == "built-in" and not Path(model).exists() else load_model(model)


def _as_mentions(spans: Sequence[Span]) -> list[dict[str, Any]]:
    try:
        return [{"start": start, "end": end} for start, end in spans]
    except (TypeError, ValueError):
        raise SameasError("Give spans as a list of (start, end) pairs, such as [(0, 9)].") from None


def _source_bit(kb: KnowledgeBase, source: str | None) -> int:
    sources = kb.snapshot.manifest["alias_sources"]
    if source is not None and source not in sources:
        raise SameasError(f"The KB has no alias source {source!r}. Its sources are {', '.join(sources)}.")
    return 0 if source is None else 1 << sources.index(source)
