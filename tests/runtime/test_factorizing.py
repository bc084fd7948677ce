import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from sameas.runtime.factorizing import factorized


@settings(deadline=None)
@given(st.lists(st.integers(-3, 3) | st.integers(-(2**63), 2**63 - 1), max_size=200))
def test_keys_are_numbered_in_order_of_first_appearance(keys):
    numbers, distinct = factorized(np.array(keys, np.int64))
    assert distinct.tolist() == list(dict.fromkeys(keys))
    assert distinct[numbers].tolist() == keys
