"""Explicit random state: SplitMix64 (Steele, Lea and Flood 2014), whose state is one 64-bit word."""

import numpy as np

from sameas.runtime.jit import subroutine
from sameas.runtime.numba_patches.structs import PADDED, Struct, UInt64s

_STEP, _FIRST, _SECOND = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_11, _27, _30, _31 = np.uint64(11), np.uint64(27), np.uint64(30), np.uint64(31)


class Random(Struct):
    state: UInt64s


def stream(*seeds: int) -> Random:
    """An independent stream for each sequence of seeds."""
    state = np.zeros(PADDED, np.uint64)
    state[0] = np.random.SeedSequence(seeds).generate_state(1, np.uint64)[0]
    return Random(state=state)


@subroutine
def uniform(random: Random) -> float:
    """A number in [0, 1)."""
    bits = random.state[0] + _STEP
    random.state[0] = bits
    bits = (bits ^ (bits >> _30)) * _FIRST
    bits = (bits ^ (bits >> _27)) * _SECOND
    return ((bits ^ (bits >> _31)) >> _11) * 2.0**-53


@subroutine
def below(random: Random, count: int) -> int:
    """A whole number in [0, count)."""
    return int(uniform(random) * count)
