"""A sweep's progress. Kernels return to Python after a budget of work, so that Ctrl-C can interrupt them."""

from sameas.inference.mcmc.partitions.proposals import State
from sameas.runtime.jit import subroutine
from sameas.runtime.numba_patches.structs import Struct

_WORK_PER_CALL = 4_000_000  # in units of some tens of nanoseconds


class Sweep(Struct):
    """How often each move is tried per item, the sweep's next step, and the budget of the current call."""

    random: float
    neighbour: float
    merge_split: float
    swap: float
    evaluations_per_call: int
    step: int = 0
    evaluations_until: int = 0
    work_until: int = 0


@subroutine
def _work(sweep: Sweep, state: State) -> int:
    return state.pairs.examined + state.visited + 16 * sweep.step


@subroutine
def renew_budget(sweep: Sweep, state: State) -> None:
    sweep.evaluations_until = state.pairs.evaluations + sweep.evaluations_per_call
    sweep.work_until = _work(sweep, state) + _WORK_PER_CALL


@subroutine
def must_return(sweep: Sweep, state: State) -> bool:
    spent = state.pairs.evaluations >= sweep.evaluations_until or _work(sweep, state) >= sweep.work_until
    return spent or state.pairs.failed_first >= 0
