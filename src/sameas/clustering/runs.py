"""Clustering from nothing."""

from sameas.clustering.job import Job
from sameas.clustering.preparation import prepare
from sameas.clustering.result import Clustering
from sameas.clustering.revision import inherit_ids
from sameas.clustering.sampling import sample_clusters


def first_run(job: Job) -> Clustering:
    prepared, pairs = prepare(job, job.constraints(), job.model)
    scorer = prepared.model.scorer(job.settings.strictness)
    pairs = prepared.problem.plausible_pairs(scorer, pairs)
    sampled = sample_clusters(prepared.problem, scorer, pairs, job.settings)
    clusters = inherit_ids(sampled.labels, 1)
    return Clustering(clusters, sampled.confidence, None, prepared, job.settings, sampled, job.original)
