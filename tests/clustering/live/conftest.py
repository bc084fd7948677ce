import shutil

import pyarrow as pa
import pytest

from sameas import Clusterer, Resolver
from tests.clustering.live.rows import ADA, CROWD, HOME, WORK


@pytest.fixture(scope="session")
def first_state(tmp_path_factory):
    folder = tmp_path_factory.mktemp("live") / "state"
    Clusterer().run(pa.Table.from_pylist([*CROWD, ADA, HOME, WORK]), state=folder)
    return folder


@pytest.fixture
def state(first_state, tmp_path):
    """Of the crowd, Ada, and Ivo's two rows, which have nothing in common."""
    return shutil.copytree(first_state, tmp_path / "state")


@pytest.fixture
def resolver(state):
    with Resolver(state) as resolver:
        yield resolver
