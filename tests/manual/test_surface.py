"""What is public is supported for good, so it changes only on purpose."""

import pytest

from tests.manual import surface

pytest.importorskip("fastapi")
pytest.importorskip("pyspark")


def test_the_surface_is_the_stored_one():
    """After an addition, run `python -m tests.manual.surface`. Nothing may be removed or changed."""
    assert surface.listing().splitlines() == surface.STORED.read_text(encoding="utf-8").splitlines()
