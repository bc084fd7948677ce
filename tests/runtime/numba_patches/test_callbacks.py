"""Users' functions and data, as the samplers receive them."""

import subprocess
import sys
from typing import NamedTuple

import numba
import numpy as np
import pytest

from sameas import SameasError
from sameas.runtime.numba_patches.callbacks import BoundFunction, call
from sameas.runtime.numba_patches.structs import Float64s, Int32s, Struct


class Inner(NamedTuple):
    grid: np.ndarray
    flag: bool


class Outer(NamedTuple):
    small: np.int8
    inner: Inner
    scale: float
    nothing: None
    pair: tuple


@numba.njit
def _from_a_kernel(callback, i, j):
    return call(callback, i, j)


def _mixed(data, i, j):
    return data.small + data.inner.grid[i, j] * data.scale * data.inner.flag + data.pair[1][j]


@pytest.mark.parametrize("function", [_mixed, numba.njit(_mixed)])
def test_nested_data_of_any_layout_arrives_intact(function):
    grid = np.arange(24, dtype=np.float32).reshape(4, 6).T[::2]
    grid.flags.writeable = False
    data = Outer(np.int8(-3), Inner(grid, True), 0.5, None, (np.zeros(4), np.arange(4.0)))
    bound = BoundFunction(function, (data,), indices=2)
    assert bound.compiled == (function is not _mixed)
    assert _from_a_kernel(bound.callback, 2, 3) == _mixed(data, 2, 3) == 11


def test_any_number_may_be_returned_and_nothing_else():
    bound = BoundFunction(numba.njit(lambda data, i: np.int16(i - data)), (7,), indices=1)
    assert _from_a_kernel(bound.callback, 2, 0) == -5
    with pytest.raises(SameasError, match="must return a number"):
        BoundFunction(numba.njit(lambda data, i: None), (7,), indices=1)


def test_data_that_cannot_be_boxed_is_slow_but_right(caplog):
    bound = BoundFunction(numba.njit(lambda text, i: len(text) + i), ("four",), indices=1)
    assert _from_a_kernel(bound.callback, 1, 0) == 5
    assert "holds a str" in caplog.text


def _raises(data, i):
    if i == 3:
        raise KeyError("three")
    return 0.0


@pytest.mark.parametrize("function", [_raises, numba.njit(_raises)])
def test_an_exception_comes_back_as_itself(function):
    bound = BoundFunction(function, (None,), indices=1)
    assert np.isnan(_from_a_kernel(bound.callback, 3, 0))
    assert isinstance(bound.fail("NaN", 3), KeyError)


class Counter(Struct):
    weights: Int32s
    sums: Float64s
    calls: int = 0
    last: float = 0.0


def test_a_struct_is_shared_with_kernels():
    @numba.njit
    def add(counter):
        counter.calls += 1
        counter.last = counter.weights[1]
        counter.sums[0] += counter.last

    counter = Counter(weights=np.array([1, 2]), sums=np.zeros(1))
    add(counter)
    counter.weights = np.array([0, 5])
    add(counter)
    assert (counter.calls, counter.last, counter.sums[0]) == (2, 5.0, 7.0)
    with pytest.raises(TypeError, match="sums"):
        Counter(weights=np.zeros(1))


def test_a_new_model_in_a_new_process_reuses_the_compiled_sampler():
    script = """
import sys, numba, numpy as np
from sameas.inference import Neighbours, sample_partition
from sameas.inference.mcmc.partitions.sampling import sample_sweep
from sameas.inference.mcmc.partitions.search import search_sweep
sample_partition(numba.njit(lambda data, i, j: data[0]), np.ones(1, sys.argv[1]), Neighbours([0, 1, 1], [1]))
print(len(search_sweep.stats.cache_misses) + len(sample_sweep.stats.cache_misses))
print("sameas.inference.mcmc.factor_graph" in sys.modules)
"""
    for dtype in "float64", "int8":
        printed = subprocess.run([sys.executable, "-c", script, dtype], capture_output=True, text=True, check=True)
    assert printed.stdout.split() == ["0", "False"]
