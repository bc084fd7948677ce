import numpy as np
import pytest

from sameas.runtime.hashing import spans_of


@pytest.mark.parametrize("size", [0, 1, 16, 17, 1000])
def test_spans_are_those_of_a_binary_search(size):
    chance = np.random.default_rng(size)
    keys, wanted = np.sort(chance.integers(-50, 50, size)), chance.integers(-60, 60, 40)
    assert spans_of(keys, wanted).T.tolist() == [keys.searchsorted(wanted, side).tolist() for side in ("left", "right")]
