"""The counts and the trace of a run."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sameas.runtime.numba_patches.structs import Float64s


@dataclass(frozen=True)
class Report:
    """The work that a run of the sampler did, and the scores that it reached."""

    proposals: int
    """Proposals tested. Those that change nothing or break a constraint are dropped before that."""
    acceptances: int
    early_rejections: int
    """Proposals that the `screened` estimator rejected on their subsample."""
    factors: int
    """Factor scores examined, whether computed or cached."""
    evaluations: int
    """Calls of the factor function."""
    trace: Float64s
    """[sweeps + 1] the score at the start and after each sweep; an estimate once a subsample has accepted a move."""
    converged: bool
    """False if a search stopped at its limit of sweeps."""


def combined(reports: Sequence[Report]) -> Report:
    """The report of independent parts taken together. A part that stopped early keeps its last score."""
    trace = np.zeros(max((len(report.trace) for report in reports), default=1))
    for report in reports:
        trace[: len(report.trace)] += report.trace
        trace[len(report.trace) :] += report.trace[-1]
    return Report(
        proposals=sum(report.proposals for report in reports),
        acceptances=sum(report.acceptances for report in reports),
        early_rejections=sum(report.early_rejections for report in reports),
        factors=sum(report.factors for report in reports),
        evaluations=sum(report.evaluations for report in reports),
        trace=trace,
        converged=all(report.converged for report in reports),
    )
