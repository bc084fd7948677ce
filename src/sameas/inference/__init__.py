"""The mathematics: arrays in, arrays out. Knows nothing of text, files or knowledge bases."""

from typing import TYPE_CHECKING

from sameas.lazy import on_first_use

if TYPE_CHECKING:
    from sameas.inference.attention import soft_top_k
    from sameas.inference.estimators import Confidence, Estimator, Exact, Screened, Sequential, Uniform
    from sameas.inference.factor_graph import Best, FactorGraph, Marginals, find_best, sample_marginals
    from sameas.inference.partition import PartitionResult, sample_partition
    from sameas.inference.partitions.posterior import Alternatives, Posterior
    from sameas.inference.partitions.problem import Conflicts, Moves, Neighbours
    from sameas.inference.report import Report
    from sameas.inference.single_link import single_link_beliefs
    from sameas.inference.star import CandidateGraph, Stars, hinge_loss, star_scores
else:
    __getattr__, __dir__ = on_first_use(
        __name__,
        {
            "sameas.inference.attention": ["soft_top_k"],
            "sameas.inference.estimators": ["Confidence", "Estimator", "Exact", "Screened", "Sequential", "Uniform"],
            "sameas.inference.factor_graph": ["Best", "FactorGraph", "Marginals", "find_best", "sample_marginals"],
            "sameas.inference.partition": ["PartitionResult", "sample_partition"],
            "sameas.inference.partitions.posterior": ["Alternatives", "Posterior"],
            "sameas.inference.partitions.problem": ["Conflicts", "Moves", "Neighbours"],
            "sameas.inference.report": ["Report"],
            "sameas.inference.single_link": ["single_link_beliefs"],
            "sameas.inference.star": ["CandidateGraph", "Stars", "hinge_loss", "star_scores"],
        },
    )

__all__ = [
    "Alternatives",
    "Best",
    "CandidateGraph",
    "Confidence",
    "Conflicts",
    "Estimator",
    "Exact",
    "FactorGraph",
    "Marginals",
    "Moves",
    "Neighbours",
    "PartitionResult",
    "Posterior",
    "Report",
    "Screened",
    "Sequential",
    "Stars",
    "Uniform",
    "find_best",
    "hinge_loss",
    "sample_marginals",
    "sample_partition",
    "single_link_beliefs",
    "soft_top_k",
    "star_scores",
]
