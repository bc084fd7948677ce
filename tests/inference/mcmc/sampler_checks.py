"""Shared by the samplers' tests: small models, plain versions of their equations, and broken samplers."""

from contextlib import contextmanager
from itertools import combinations, count

import numba
import numpy as np
import pytest
from numba.core.bytecode import FunctionIdentity
from scipy import stats

from sameas.inference import Conflicts, Neighbours
from sameas.inference.mcmc import acceptance, factor_chain, factor_graph
from sameas.inference.mcmc.acceptance import _screen, begin
from sameas.inference.mcmc.partitions import chain, proposals
from sameas.runtime.jit import subroutine
from sameas.runtime.numba_patches import subroutines

LEAST_P = 1e-3
"""A right sampler's frequencies pass this; the broken ones fall far below it."""


@numba.njit(nogil=True)
def table_factor(table, i, j):
    """Items beyond the table are further copies of it."""
    return table[i % len(table), j % len(table)]


def symmetric(table):
    return np.triu(table, 1) + np.triu(table, 1).T


def _end_to_end(lists):
    return np.cumsum([0, *map(len, lists)]), np.array([entry for entries in lists for entry in entries], np.int64)


def neighbour_lists(lists, copies=1):
    size = len(lists)
    return Neighbours(*_end_to_end([[j + copy * size for j in js] for copy in range(copies) for js in lists]))


def tag_lists(lists, copies=1):
    return Conflicts(*_end_to_end(lists * copies))


def everyone(items):
    return [list(range(i)) for i in range(items)]


def all_partitions(items):
    """As labels numbered in order of first appearance."""
    found = [()]
    for _ in range(items):
        found = [(*labels, label) for labels in found for label in range(max(labels, default=-1) + 2)]
    return found


def partition_score(table, labels):
    return sum(table[i, j] for i, j in combinations(range(len(labels)), 2) if labels[i] == labels[j])


def obeys(tags, labels):
    pairs = combinations(range(len(labels)), 2)
    return not any(labels[i] == labels[j] and set(tags[i]) & set(tags[j]) for i, j in pairs)


def normalised(scores):
    weights = np.exp(np.array(scores) - max(scores))
    return weights / weights.sum()


def p_value(counts, probabilities):
    """Pearson's test, with the outcomes too rare to be expected 5 times pooled."""
    expected = counts.sum() * probabilities
    rare = expected < 5
    if rare.any():
        counts = np.append(counts[~rare], counts[rare].sum())
        expected = np.append(expected[~rare], expected[rare].sum())
    return stats.chisquare(counts, expected).pvalue


@subroutine
def _begin_without_ratio(state, log_ratio: float):
    return begin(state, 0.0)


@subroutine
def _screen_without_correction(state):
    threshold = state.threshold
    survived = _screen(state)
    state.threshold = threshold
    return survived


@subroutine
def _screen_without_second_stage(state):
    survived = _screen(state)
    if state.wanted[0] > state.drawn[0] or (state.strata > 1 and state.wanted[1] > state.drawn[1]):
        state.threshold = -np.inf
    return survived


_UNUSED_NUMBERS = count(10**6)
FAULTS = {
    "no proposal ratio": [(proposals, "begin", _begin_without_ratio), (factor_chain, "begin", _begin_without_ratio)],
    "no correction": [(acceptance, "_screen", _screen_without_correction)],
    "no second stage": [(acceptance, "_screen", _screen_without_second_stage)],
}


@contextmanager
def broken(fault):
    """Recompile the real samplers, outside the cache, with one step replaced."""
    with pytest.MonkeyPatch.context() as patch:
        for module, name, replacement in FAULTS[fault]:
            patch.setattr(module, name, replacement)
        for module, name in (chain, "sample_sweep"), (factor_graph, "run_chain"):
            patch.setattr(module, name, numba.njit(nogil=True)(getattr(module, name).py_func))
        # Numba numbers its symbols from 1 in each process; one that repeats a cached kernel's would run the sound code.
        patch.setattr(FunctionIdentity, "_unique_ids", _UNUSED_NUMBERS)
        subroutines._translated.cache_clear()
        try:
            yield
        finally:
            subroutines._translated.cache_clear()
