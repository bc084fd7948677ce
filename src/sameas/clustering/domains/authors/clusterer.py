"""The public face of telling authors apart."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

from sameas.clustering.constraints.decisions import Decisions, holds_decisions
from sameas.clustering.constraints.given import Links
from sameas.clustering.constraints.labels import ClusterLabels, as_given, read_labels
from sameas.clustering.domains.authors.domain import AuthorOptions
from sameas.clustering.domains.authors.evidence.model import BUILT_IN, load_weights, save_weights
from sameas.clustering.domains.authors.result import AuthorClustering
from sameas.clustering.domains.authors.sampling.checkpoint import checkpointing
from sameas.clustering.domains.authors.sampling.rounds import AuthorSettings
from sameas.clustering.pipeline import clustering
from sameas.clustering.settings import listed
from sameas.clustering.state.memory import StateOptions
from sameas.errors import SameasError
from sameas.formats.options import ReadOptions
from sameas.formats.storage.files import StrPath
from sameas.inference.mcmc.estimators import Estimator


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
        settings = AuthorSettings(
            strictness, sampling, seed, threads, BUILT_IN if model is None else load_weights(model)
        )
        self.options = AuthorOptions(settings, id, listed(ignore), distinct_within)

    def run(
        self,
        sources: Any,
        *,
        must_link: Any = None,
        cannot_link: Any = None,
        decisions: StrPath | None = None,
        state: StrPath | None = None,
        allow_removals: bool = False,
        checkpoint: StrPath | None = None,
        read_options: ReadOptions | None = None,
    ) -> AuthorClustering:
        """Cluster the mentions.

        must_link, cannot_link: pairs of ids, as a table of two columns or a list of pairs. They are always obeyed,
            whatever the names and ORCIDs. A must-link joins all the mentions of the two people.
        decisions: a file of decisions from the Review view. They are obeyed too.
        state: a folder that remembers people's numbers from run to run, and the pairs until others are given.
        allow_removals: let a run lack more than half of the stored mentions, which is otherwise taken for a mistake.
        checkpoint: a folder for finished work. An interrupted run resumes from it, and a complete one removes it.
        read_options: how to read the files, if they are misread.
        """
        links, memory = Links.of(must_link, cannot_link, decisions), StateOptions(state, False, allow_removals)
        with (
            checkpointing(checkpoint, state) as kept,
            clustering(self.options.domain(sources, read_options, kept), links, memory) as result,
        ):
            return result

    def fit(self, sources: Any, labels: Any, *, read_options: ReadOptions | None = None) -> Self:
        """Adjust the weights to a table of `id,cluster` for some mentions, or to a file of review decisions."""
        from sameas.clustering.domains.authors.training import train

        domain = self.options.domain(sources, read_options)
        if holds_decisions(labels):
            given = Decisions.of(labels).as_clusters(domain.rows)
        else:
            given = as_given(labels, "labels", self.options.id or "id")
        if not isinstance(known := read_labels(given, domain.rows), ClusterLabels):
            raise SameasError(f"{given.name}: authors are learnt from people, not pairs. Give the columns id,cluster.")
        passes = domain.fit(domain.encode(Links().constraints(domain))).passes
        settings = replace(self.options.settings, weights=train(passes, known.cluster_of_row, given.name))
        self.options = replace(self.options, settings=settings)
        return self

    def save(self, path: StrPath) -> None:
        """Write the weights as JSON."""
        save_weights(self.options.settings.weights, path)
