"""The public face of clustering."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from typing import Any, Self

from sameas.clustering.columns.entities import entity_called
from sameas.clustering.columns.kinds.kind import Kind
from sameas.clustering.columns.kinds.registry import kind_called
from sameas.clustering.constraints.decisions import Decisions
from sameas.clustering.constraints.labels import PairLabels, as_given, read_labels
from sameas.clustering.domains.records.matching import Matches, match_tables
from sameas.clustering.domains.records.preparation import prepare
from sameas.clustering.domains.records.sampling import Settings
from sameas.clustering.job import Job
from sameas.clustering.model.file import load_model, save_model
from sameas.clustering.model.prior import Prior
from sameas.clustering.model.training import train, with_ordinary_pairs
from sameas.clustering.model.weights import Model
from sameas.clustering.results.clustering import Clustering
from sameas.clustering.results.explanation import Explanation
from sameas.clustering.rows import gather_rows
from sameas.clustering.runs import first_run
from sameas.errors import SameasError
from sameas.formats.storage.files import StrPath
from sameas.formats.tables.io import as_arrow, read_table
from sameas.inference.mcmc.estimators import Estimator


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
        strictness: float = 0.0,
        sampling: str | Estimator = "auto",
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self._model: Model | None = None if model is None else load_model(model)
        self._id, self._distinct_within = id, distinct_within
        self._ignore = [ignore] if isinstance(ignore, str) else list(ignore)
        self._keys = [key] if isinstance(key, str) else list(key)
        self._entity = None if entity == "auto" else entity_called(entity, "entity")
        self._kinds = _kinds_by_column(kind)
        for option, given in (("key", self._keys), ("entity", self._entity), ("kind", self._kinds)):
            if given and model is not None:
                raise SameasError(
                    f"{model}: a model has its own keys, entity and kinds. Pass --{option} when the model is made, "
                    "not with it."
                )
        self._settings = Settings(strictness, sampling, seed, threads)
        self._prior: Prior | None = None  # for measuring with a prior that has not seen the table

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
    ) -> Clustering:
        """Cluster the rows.

        must_link, cannot_link: pairs of ids, as a table of two columns or a list of pairs. They are always obeyed.
        decisions: a file of decisions from the Review view. They are obeyed too.
        state: a folder that remembers the clusters, so that a later run resamples only what has changed and keeps
            cluster ids. Stored rows that the input lacks are removed, unless `add` keeps them.
        allow_removals: let a run remove more than half of the stored rows, which is otherwise taken for a mistake.
        """
        with self._running(tables, must_link, cannot_link, state, add, allow_removals, decisions) as clustering:
            return clustering

    def fit(self, tables: Any, labels: Any) -> Self:
        """Learn the model from labels for some rows: a table of `id,cluster`, or of pairs as `left,right,match`; or
        a file of decisions from the Review view."""
        job = self._job(tables)
        is_review = isinstance(labels, str | PathLike | Decisions)
        given = Decisions.of(labels).as_labels(job.rows) if is_review else as_given(labels, "labels", self._id or "id")
        known = read_labels(given, job.rows)
        if is_review and isinstance(known, PairLabels):
            obeying = first_run(replace(job, must_link=given, cannot_link=given))
            prepared, known = obeying._prepared, with_ordinary_pairs(known, obeying._prepared.problem, obeying.clusters)
        else:
            prepared, _ = prepare(job, job.constraints(), self._model)
        self._model = train(prepared.model, prepared.problem, known, given.name)
        return self

    def save(self, path: StrPath) -> None:
        """Write the model as JSON."""
        if self._model is None:
            raise SameasError("There is no model to save. Call fit first, or save_model on the result of run.")
        save_model(self._model, path)

    def match(self, left: Any, right: Any, *, one_to_one: bool = False) -> Any:
        """`left`, with each row's best `match` in `right` or none, its `confidence`, and the match's own columns.

        Duplicates in `left` may share a match, unless `one_to_one`. If different rows fit equally well, there is no
        match, and `alternatives` lists their ids.
        """
        left = _table_of(left)
        return self._match(left, right, one_to_one).added_to(left)

    def explain_match(
        self, left: Any, right: Any, left_id: object, right_id: object, *, one_to_one: bool = False
    ) -> Explanation:
        """Why `match` does or does not give a row of `left` this row of `right`."""
        return self._match(left, right, one_to_one).explain(left_id, right_id)

    def _match(self, left: Any, right: Any, one_to_one: bool) -> Matches:
        index = self._id or "id"
        left, right = as_given(_table_of(left), "left", index), as_given(_table_of(right), "right", index)
        if self._distinct_within:
            raise SameasError("match pairs rows across two tables, so it takes no distinct_within.")
        return match_tables(self._job({left.name: left.table, right.name: right.table}), left, right, one_to_one)

    @contextmanager
    def _running(
        self,
        tables: Any,
        must_link: Any,
        cannot_link: Any,
        state: StrPath | None,
        add: bool,
        allow_removals: bool,
        decisions: StrPath | Decisions | None = None,
    ) -> Iterator[Clustering]:
        """A state is saved only once the block has ended well, so that a failed output loses no report of changes."""
        job = self._job(tables, must_link, cannot_link)
        if decisions is not None:
            if add:
                raise SameasError("Decisions are about the whole table. Give all of it, and leave out --add.")
            links = Decisions.of(decisions).as_links(job.rows, job.must_link, job.cannot_link)
            job = replace(job, must_link=links, cannot_link=links)
        if state is not None:
            from sameas.clustering.state.updates import run_with_state  # loads Parquet

            with run_with_state(job, state, add, allow_removals) as clustering:
                yield clustering
        elif add or allow_removals:
            raise SameasError("Adding and removing rows need a state. Name its folder with --state.")
        else:
            yield first_run(job)

    def _job(self, tables: Any, must_link: Any = None, cannot_link: Any = None) -> Job:
        named = {name: _table_of(given) for name, given in _by_name(tables).items()}
        arrow = {str(name): as_arrow(table, self._id or "id") for name, table in named.items()}
        return Job(
            rows=gather_rows(arrow, self._id),
            original=next(iter(named.values())),
            model=self._model,
            ignore=self._ignore,
            keys=self._keys,
            kinds=self._kinds,
            entity=self._entity,
            distinct_within=self._distinct_within,
            must_link=None if must_link is None else as_given(must_link, "must_link"),
            cannot_link=None if cannot_link is None else as_given(cannot_link, "cannot_link"),
            settings=self._settings,
            prior=self._prior,
        )


def _kinds_by_column(given: Mapping[str, str] | Iterable[str]) -> dict[str, Kind]:
    """From a dict, or from texts such as "nm=surname"."""
    if isinstance(given, Mapping):
        return {column: kind_called(name, f"column {column!r}") for column, name in given.items()}
    texts = [given] if isinstance(given, str) else list(given)
    for text in texts:
        if "=" not in text:
            raise SameasError(f"kind {text!r}: give a column and its kind, such as nm=surname.")
    return _kinds_by_column(dict(text.rpartition("=")[::2] for text in texts))


def _by_name(tables: Any) -> Mapping[Any, Any]:
    if isinstance(tables, Mapping):
        return tables
    if not isinstance(tables, list | tuple):
        return {str(tables) if isinstance(tables, str | PathLike) else "table": tables}
    are_paths = all(isinstance(one, str | PathLike) for one in tables) and len(set(map(str, tables))) == len(tables)
    return {str(one) if are_paths else f"table {number}": one for number, one in enumerate(tables, 1)}


def _table_of(given: Any) -> Any:
    return read_table(given) if isinstance(given, str | PathLike) else given


def cluster(
    tables: Any, *, as_: str = "records", must_link: Any = None, cannot_link: Any = None, **options: Any
) -> Any:
    """The table with `cluster` and `confidence` added. The options are those of `Clusterer`.

    With `as_="authors"` the rows are author mentions, and the input and options are those of `AuthorClusterer`.
    """
    if as_ == "authors":
        from sameas.clustering.domains.authors.clusterer import AuthorClusterer

        return AuthorClusterer(**options).run(tables, must_link=must_link, cannot_link=cannot_link).table
    if as_ != "records":
        raise SameasError(f"as_ must be 'records' or 'authors', not {as_!r}.")
    return Clusterer(**options).run(tables, must_link=must_link, cannot_link=cannot_link).table
