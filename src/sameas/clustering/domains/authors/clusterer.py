"""The public face of telling authors apart."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from sameas.clustering.constraints.labels import ClusterLabels, Given, as_given, read_labels
from sameas.clustering.constraints.links import constrain
from sameas.clustering.domains.authors.arrays import encoded
from sameas.clustering.domains.authors.checkpoint import checkpointing
from sameas.clustering.domains.authors.corrections import obeying, read_pairs, with_cannot_links
from sameas.clustering.domains.authors.encoding.collection import Collection, collect
from sameas.clustering.domains.authors.evidence.model import BUILT_IN, load_weights, save_weights
from sameas.clustering.domains.authors.evidence.statistics import Statistics
from sameas.clustering.domains.authors.passes import Passes
from sameas.clustering.domains.authors.result import AuthorClustering
from sameas.clustering.domains.authors.rounds import Settings
from sameas.clustering.domains.authors.state import Revision
from sameas.clustering.state.folder import locked
from sameas.errors import SameasError
from sameas.formats.arrays import from_numpy, to_numpy
from sameas.formats.storage.files import StrPath
from sameas.formats.tables.io import ReadOptions
from sameas.inference.mcmc.estimators import Estimator
from sameas.runtime.parallel import thread_count
from sameas.runtime.progress import notes, task
from sameas.text.messages import counted


class AuthorClusterer:
    """Finds the author mentions that are one person.

    Wherever it takes `sources`, give the path of a bibliography or of a table, or a table from pandas, Polars or
    Arrow; or a list of these, or a dict of them by name. A table has one mention a row under `name`, or one paper a
    row under `authors`.

    model: saved weights. Without them, and until `fit`, the built-in ones are used.
    id: the column that identifies a row, if it is not called "id". It is never evidence.
    ignore: columns that are no evidence.
    distinct_within: a column; mentions with the same value in it stay apart. "file" stands for the sources' names.
    strictness: log-odds of extra evidence that a match needs. Above 0 favours precision, below 0 recall.
    sampling: how the sampler scores a move: "auto", "exact", "uniform", "confidence", "screened" or "sequential".
    """

    def __init__(
        self,
        model: StrPath | None = None,
        *,
        id: str | None = None,
        ignore: str | Iterable[str] = (),
        distinct_within: str | None = None,
        strictness: float = 0.0,
        sampling: str | Estimator = "auto",
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self._settings = Settings(BUILT_IN if model is None else load_weights(model), strictness, sampling, seed)
        self._id, self._threads = id, thread_count(threads)
        self._distinct_within = distinct_within
        self._ignore = [ignore] if isinstance(ignore, str) else list(ignore)

    def run(
        self,
        sources: Any,
        *,
        must_link: Any = None,
        cannot_link: Any = None,
        state: StrPath | None = None,
        allow_removals: bool = False,
        checkpoint: StrPath | None = None,
        read_options: ReadOptions | None = None,
    ) -> AuthorClustering:
        """Cluster the mentions.

        must_link, cannot_link: pairs of ids, as a table of two columns or a list of pairs. They are always obeyed,
            whatever the names and ORCIDs. A must-link joins all the mentions of the two people.
        state: a folder that remembers people's numbers from run to run, and the pairs until others are given.
        allow_removals: let a run lack more than half of the stored mentions, which is otherwise taken for a mistake.
        checkpoint: a folder for finished work. An interrupted run resumes from it, and a complete one removes it.
        read_options: how to read the files, if they are misread.
        """
        with self._running(sources, must_link, cannot_link, state, allow_removals, checkpoint, read_options) as result:
            return result

    def fit(self, sources: Any, labels: Any, *, read_options: ReadOptions | None = None) -> Self:
        """Adjust the weights to a table of `id,cluster` for some mentions."""
        return self._fit(sources, as_given(labels, "labels", self._id or "id"), read_options)

    def save(self, path: StrPath) -> None:
        """Write the weights as JSON."""
        save_weights(self._settings.weights, path)

    @contextmanager
    def _running(
        self,
        sources: Any,
        must_link: Any,
        cannot_link: Any,
        state: StrPath | None,
        allow_removals: bool,
        checkpoint: StrPath | None,
        options: ReadOptions | None,
    ) -> Iterator[AuthorClustering]:
        """The state is saved and the checkpoint removed only if the block ends well, as when outputs are written."""
        if allow_removals and state is None:
            raise SameasError("Removing mentions needs a state. Name its folder with --state.")
        if state is not None and checkpoint is not None and Path(state).resolve() == Path(checkpoint).resolve():
            raise SameasError(f"{state}: the state and the checkpoint each need a folder of their own.")
        with checkpointing(checkpoint) as kept, nullcontext() if state is None else locked(state):
            collection = self._collect(sources, options)
            revision = None if state is None else Revision.of(collection, state, allow_removals)
            links = {}
            for name, pairs in {"must_link": must_link, "cannot_link": cannot_link}.items():
                if pairs is not None:
                    links[name] = read_pairs(as_given(pairs, name), collection, together=name == "must_link")
                else:
                    links[name] = revision.pairs(name) if revision else np.zeros((0, 2), np.int64)
            # Without pairs, the rows are not made until the clustering's memory is free.
            constraints = constrain(collection.rows, None, **links) if any(map(len, links.values())) else None
            if constraints:
                collection = replace(collection, mentions=with_cannot_links(collection.mentions, constraints))
            passes = replace(self._passes(collection), checkpoint=kept)
            person, confidence, paper_notes = passes.run()
            found = _numbered(person)
            people = _numbered(obeying(found, constraints)) if constraints else found
            with revision.numbering(people, links) if revision else nullcontext((people, None)) as (clusters, update):
                yield AuthorClustering(clusters, confidence.round(3), update, found, collection, passes, paper_notes)

    def _fit(self, sources: Any, labels: Given, options: ReadOptions | None = None) -> Self:
        from sameas.clustering.domains.authors.training import train

        collection = self._collect(sources, options)
        cells = [cell for column in range(labels.table.num_columns) for cell in labels.cells(column)]
        few, places = collection.rows_named(cells)
        known = read_labels(labels, few)
        if not isinstance(known, ClusterLabels):
            raise SameasError(f"{labels.name}: authors are learnt from people, not pairs. Give the columns id,cluster.")
        person = np.full(len(collection.mentions), -1)
        person[places] = known.cluster_of_row
        self._settings = replace(self._settings, weights=train(self._passes(collection), person, labels.name))
        return self

    def _collect(self, sources: Any, options: ReadOptions | None) -> Collection:
        collection = collect(sources, self._id, self._ignore, options, self._threads)
        return collection.distinct_within(self._distinct_within) if self._distinct_within else collection

    def _passes(self, collection: Collection) -> Passes:
        if nameless := int((to_numpy(collection.mentions["block"]) == 0).sum()):
            notes.warning("No name could be read in %s; each stands alone.", counted(nameless, "row"))
        with task("Counting names and learning topics"):
            return Passes(collection.mentions, Statistics.fit(collection.mentions), self._settings, self._threads)


def _numbered(labels: np.ndarray) -> np.ndarray:
    """From 1, in order of first appearance."""
    return encoded(from_numpy(labels))[0].astype(np.int64) + 1
