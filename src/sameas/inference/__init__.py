"""The mathematics: arrays in, arrays out. Knows nothing of text, files or knowledge bases."""

from typing import TYPE_CHECKING

from sameas.runtime.lazy import on_first_use

if TYPE_CHECKING:
    from sameas.inference.attention.single_link import single_link_beliefs
    from sameas.inference.attention.star import CandidateGraph, Stars, hinge_loss, star_scores
    from sameas.inference.attention.top_k import soft_top_k
    from sameas.inference.mcmc.estimators import Confidence, Estimator, Exact, Screened, Sequential, Uniform
    from sameas.inference.mcmc.factor_graph import Best, FactorGraph, Marginals, find_best, sample_marginals
    from sameas.inference.mcmc.partition import PartitionResult, sample_partition
    from sameas.inference.mcmc.partitions.posterior import Alternatives, Posterior
    from sameas.inference.mcmc.partitions.problem import Conflicts, Moves, Neighbours
    from sameas.inference.mcmc.report import Report
else:
    __getattr__, __dir__ = on_first_use(
        __name__,
        {
            "sameas.inference.attention.top_k": ["soft_top_k"],
            "sameas.inference.mcmc.estimators": [
                "Confidence",
                "Estimator",
                "Exact",
                "Screened",
                "Sequential",
                "Uniform",
            ],
            "sameas.inference.mcmc.factor_graph": ["Best", "FactorGraph", "Marginals", "find_best", "sample_marginals"],
            "sameas.inference.mcmc.partition": ["PartitionResult", "sample_partition"],
            "sameas.inference.mcmc.partitions.posterior": ["Alternatives", "Posterior"],
            "sameas.inference.mcmc.partitions.problem": ["Conflicts", "Moves", "Neighbours"],
            "sameas.inference.mcmc.report": ["Report"],
            "sameas.inference.attention.single_link": ["single_link_beliefs"],
            "sameas.inference.attention.star": ["CandidateGraph", "Stars", "hinge_loss", "star_scores"],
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
