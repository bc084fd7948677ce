"""Which of these are the same thing? Link names to a knowledge base, and cluster records."""

from typing import TYPE_CHECKING

from sameas.errors import SameasError
from sameas.lazy import on_first_use

if TYPE_CHECKING:
    from sameas.clustering.authors.clusterer import AuthorClusterer
    from sameas.clustering.authors.result import AuthorClustering
    from sameas.clustering.clusterer import Clusterer, cluster
    from sameas.clustering.explanation import Evidence, Explanation
    from sameas.clustering.result import Clustering, Update
    from sameas.clustering.revision import Change
    from sameas.evaluation.evaluate import evaluate
    from sameas.formats.options import ReadOptions
    from sameas.kb.store import KnowledgeBase
    from sameas.linking.linker import Linker
    from sameas.resolving.result import NilClusters, cluster_nil
    from sameas.views.links import Linked
else:
    __getattr__, __dir__ = on_first_use(
        __name__,
        {
            "sameas.clustering.authors.clusterer": ["AuthorClusterer"],
            "sameas.clustering.authors.result": ["AuthorClustering"],
            "sameas.clustering.clusterer": ["Clusterer", "cluster"],
            "sameas.clustering.explanation": ["Evidence", "Explanation"],
            "sameas.clustering.result": ["Clustering", "Update"],
            "sameas.clustering.revision": ["Change"],
            "sameas.evaluation.evaluate": ["evaluate"],
            "sameas.formats.options": ["ReadOptions"],
            "sameas.kb.store": ["KnowledgeBase"],
            "sameas.linking.linker": ["Linker"],
            "sameas.resolving.result": ["NilClusters", "cluster_nil"],
            "sameas.views.links": ["Linked"],
        },
    )

__all__ = [
    "AuthorClusterer",
    "AuthorClustering",
    "Change",
    "Clusterer",
    "Clustering",
    "Evidence",
    "Explanation",
    "KnowledgeBase",
    "Linked",
    "Linker",
    "NilClusters",
    "ReadOptions",
    "SameasError",
    "Update",
    "cluster",
    "cluster_nil",
    "evaluate",
]
