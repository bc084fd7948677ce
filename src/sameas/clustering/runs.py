"""Clustering from nothing."""

from sameas.clustering.domains.records.preparation import prepare
from sameas.clustering.domains.records.sampling import sample_clusters
from sameas.clustering.job import Job
from sameas.clustering.results.clustering import Clustering
from sameas.clustering.state.revision import inherit_ids


def first_run(job: Job) -> Clustering:
    prepared, pairs = prepare(job, job.constraints(), job.model)
    scorer = prepared.model.scorer(job.settings.strictness)
    pairs = prepared.problem.plausible_pairs(scorer, pairs)
    sampled = sample_clusters(prepared.problem, scorer, pairs, job.settings)
    clusters = inherit_ids(sampled.labels, 1)
    return Clustering(clusters, sampled.confidence, None, prepared, job.settings, sampled, job.original)
