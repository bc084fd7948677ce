"""The public face of clustering records."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

from sameas.clustering.columns.entities import entity_called
from sameas.clustering.columns.kinds.kind import Kind
from sameas.clustering.columns.kinds.registry import kind_called
from sameas.clustering.constraints.decisions import Decisions, holds_decisions
from sameas.clustering.constraints.given import Links
from sameas.clustering.constraints.labels import as_given, read_labels
from sameas.clustering.domains.records.domain import RecordOptions
from sameas.clustering.domains.records.result import Clustering
from sameas.clustering.model.file import load_model, save_model
from sameas.clustering.pipeline import clustering
from sameas.clustering.results.explanation import Explanation
from sameas.clustering.rows import table_of, with_chosen
from sameas.clustering.settings import Settings, listed
from sameas.clustering.state.memory import StateOptions
from sameas.errors import SameasError
from sameas.formats.storage.files import StrPath
from sameas.inference.mcmc.estimators import Estimator
from sameas.text.encoder import Encoder, is_asked_for


class Clusterer:
    """Finds the rows that are one entity.

    Wherever it takes `tables`, give one pandas, Polars or Arrow table or the path of a file, a list of them, or a dict
    of them by name.

    model: a saved model. Without one, and until `fit`, a model is learnt from each input.
    id: the column that identifies a row, if it is not called "id". It is never evidence. A pandas index of that
        name serves too.
    ignore: other columns that are no evidence.
    key: columns, such as an invoice number, in which two different values mean two different things.
    entity: what a row is: "person", "household", "organisation", "product", "publication", "place" or "event".
    kind: what some columns hold, such as {"nm": "surname"}.
    distinct_within: a column; rows with the same value in it stay apart. "file" stands for the tables' names.
    semantic: also compare names, titles and texts by their meaning. It downloads a sentence encoder once.
    encoder: with `semantic`, another encoder's folder or its name on the Hugging Face Hub.
    strictness: log-odds of extra evidence that a match needs. Above 0 favours precision, below 0 recall.
    sampling: how the sampler scores a move: "auto", "exact", "uniform", "confidence", "screened" or "sequential".
    """

    def __init__(
        self,
        model: StrPath | None = None,
        *,
        id: str | None = None,
        ignore: str | Iterable[str] = (),
        key: str | Iterable[str] = (),
        entity: str = "auto",
        kind: Mapping[str, str] | Iterable[str] = (),
        distinct_within: str | None = None,
        semantic: bool = False,
        encoder: StrPath | None = None,
        strictness: float = 0.0,
        sampling: str | Estimator = "auto",
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self.options = options = RecordOptions(
            model=None if model is None else load_model(model),
            settings=Settings(strictness, sampling, seed, threads),
            id=id,
            ignore=listed(ignore),
            keys=listed(key),
            kinds=_kinds_by_column(kind),
            entity=None if entity == "auto" else entity_called(entity, "entity"),
            distinct_within=distinct_within,
            encoder=Encoder.load(encoder) if is_asked_for(semantic, encoder) else None,
        )
        for option, given in (("key", options.keys), ("entity", options.entity), ("kind", options.kinds)):
            if given and model is not None:
                raise SameasError(
                    f"{model}: a model has its own keys, entity and kinds. Pass --{option} when the model is made, "
                    "not with it."
                )

    def run(
        self,
        tables: Any,
        *,
        must_link: Any = None,
        cannot_link: Any = None,
        decisions: StrPath | None = None,
        state: StrPath | None = None,
        add: bool = False,
        allow_removals: bool = False,
        table: Any = None,
        query: Any = None,
    ) -> Clustering:
        """Cluster the rows.

        must_link, cannot_link: pairs of ids, as a table of two columns or a list of pairs. They are always obeyed.
        decisions: a file of decisions from the Review view. They are obeyed too.
        state: a folder that remembers the clusters, so that a later run resamples only what has changed and keeps
            cluster ids. Stored rows that the input lacks are removed, unless `add` keeps them.
        allow_removals: let a run remove more than half of the stored rows, which is otherwise taken for a mistake.
        table, query: the rows to read, if `tables` is a database; or a list of them.
        """
        links, memory = Links.of(must_link, cannot_link, decisions), StateOptions(state, add, allow_removals)
        with clustering(self.options.domain(with_chosen(tables, table, query)), links, memory) as result:
            return result

    def fit(self, tables: Any, labels: Any) -> Self:
        """Learn the model from labels for some rows: a table of `id,cluster`, or of pairs as `left,right,match`; or
        a file of decisions from the Review view."""
        from sameas.clustering.model.teaching import train_on_review
        from sameas.clustering.model.training import train

        domain, index = self.options.domain(tables), self.options.id or "id"
        if holds_decisions(labels):
            given = Decisions.of(labels).as_labels(domain.rows)
            with clustering(domain, Links(given, given)) as obeying:
                model = train_on_review(obeying.found.fitted, domain.rows, given, obeying.clusters)
        else:
            known = read_labels(given := as_given(labels, "labels", index), domain.rows)
            fitted = domain.fit(domain.encode(Links().constraints(domain)))
            model = train(fitted.model, fitted.problem, known, given.name)
        self.options = replace(self.options, model=model)
        return self

    def save(self, path: StrPath) -> None:
        """Write the model as JSON."""
        if self.options.model is None:
            raise SameasError("There is no model to save. Call fit first, or save_model on the result of run.")
        save_model(self.options.model, path)

    def match(self, left: Any, right: Any, *, one_to_one: bool = False) -> Any:
        """`left`, with each row's best `match` in `right` or none, its `confidence`, and the match's own columns.

        Duplicates in `left` may share a match, unless `one_to_one`. If different rows fit equally well, there is no
        match, and `alternatives` lists their ids.
        """
        from sameas.clustering.domains.records.matching import match_tables

        left = table_of(left)
        return match_tables(self.options, left, right, one_to_one).added_to(left)

    def explain_match(
        self, left: Any, right: Any, left_id: object, right_id: object, *, one_to_one: bool = False
    ) -> Explanation:
        """Why `match` does or does not give a row of `left` this row of `right`."""
        from sameas.clustering.domains.records.matching import match_tables

        return match_tables(self.options, left, right, one_to_one).explain(left_id, right_id)


def _kinds_by_column(given: Mapping[str, str] | Iterable[str]) -> dict[str, Kind]:
    """From a dict, or from texts such as "nm=surname"."""
    if isinstance(given, Mapping):
        return {column: kind_called(name, f"column {column!r}") for column, name in given.items()}
    for text in (texts := listed(given)):
        if "=" not in text:
            raise SameasError(f"kind {text!r}: give a column and its kind, such as nm=surname.")
    return _kinds_by_column(dict(text.rpartition("=")[::2] for text in texts))
