"""Which of these are the same thing? Link names to a knowledge base, and cluster records."""

from typing import TYPE_CHECKING, Any

from sameas.errors import SameasError
from sameas.kb import TRAINERS
from sameas.runtime.lazy import on_first_use

if TYPE_CHECKING:
    from sameas.clustering.api import cluster
    from sameas.clustering.audit.api import audit
    from sameas.clustering.domains.authors.clusterer import AuthorClusterer
    from sameas.clustering.domains.authors.result import AuthorClustering
    from sameas.clustering.domains.records.clusterer import Clusterer
    from sameas.clustering.domains.records.result import Clustering
    from sameas.clustering.live.resolver import Placement, Resolver
    from sameas.clustering.live.searching import Match
    from sameas.clustering.live.storage.feed import Event
    from sameas.clustering.results.explanation import Evidence, Explanation
    from sameas.clustering.state.ids import Change, Update
    from sameas.evaluation.evaluate import evaluate
    from sameas.formats.options import ReadOptions
    from sameas.formats.tables.api import read_table, write_table
    from sameas.kb.knowledge_base import KnowledgeBase
    from sameas.linking.linker import Linker
    from sameas.nil.result import NilClusters, cluster_nil
    from sameas.views.links import Linked
else:
    __getattr__, __dir__ = on_first_use(
        __name__,
        {
            "sameas.clustering.domains.authors.clusterer": ["AuthorClusterer"],
            "sameas.clustering.domains.authors.result": ["AuthorClustering"],
            "sameas.clustering.api": ["cluster"],
            "sameas.clustering.audit.api": ["audit"],
            "sameas.clustering.domains.records.clusterer": ["Clusterer"],
            "sameas.clustering.live.storage.feed": ["Event"],
            "sameas.clustering.live.resolver": ["Placement", "Resolver"],
            "sameas.clustering.live.searching": ["Match"],
            "sameas.clustering.results.explanation": ["Evidence", "Explanation"],
            "sameas.clustering.domains.records.result": ["Clustering"],
            "sameas.clustering.state.ids": ["Change", "Update"],
            "sameas.evaluation.evaluate": ["evaluate"],
            "sameas.formats.options": ["ReadOptions"],
            "sameas.formats.tables.api": ["read_table", "write_table"],
            "sameas.kb.knowledge_base": ["KnowledgeBase"],
            "sameas.linking.linker": ["Linker"],
            "sameas.nil.result": ["NilClusters", "cluster_nil"],
            "sameas.views.links": ["Linked"],
        },
    )


def _train_on_wiki(*arguments: Any) -> dict[str, Any] | None:
    from sameas.linking.wiki import train_own_linker

    return train_own_linker(*arguments)


TRAINERS["mediawiki"] = _train_on_wiki

__all__ = [
    "AuthorClusterer",
    "AuthorClustering",
    "Change",
    "Clusterer",
    "Clustering",
    "Event",
    "Evidence",
    "Explanation",
    "KnowledgeBase",
    "Linked",
    "Linker",
    "Match",
    "NilClusters",
    "Placement",
    "ReadOptions",
    "Resolver",
    "SameasError",
    "Update",
    "audit",
    "cluster",
    "cluster_nil",
    "evaluate",
    "read_table",
    "write_table",
]
