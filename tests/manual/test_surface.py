"""What is public is supported for good, so it changes only on purpose."""

import inspect
import re

import pytest

from tests.manual import surface
from tests.manual.surface import PACKAGES, exported, members

pytest.importorskip("fastapi")
pytest.importorskip("pyspark")

PUBLIC = [value for package in PACKAGES for value in exported(package).values()]
CLASSES = [value for value in PUBLIC if inspect.isclass(value)]


def test_the_surface_is_the_stored_one():
    """After an addition, run `python -m tests.manual.surface`. Nothing may be removed or changed."""
    assert surface.listing().splitlines() == surface.STORED.read_text(encoding="utf-8").splitlines()


def functions():
    """With properties, as their getters."""
    for value in [*PUBLIC, *(member for kind in CLASSES for member in members(kind).values())]:
        value = getattr(value, "fget", None) or getattr(value, "func", value)
        if inspect.isroutine(value):
            yield value


def test_all_have_docstrings():
    named = [value for value in [*CLASSES, *functions()] if not value.__name__.startswith("_")]
    # A dataclass or named tuple without one is given its signature.
    lacking = [one for one in named if not one.__doc__ or one.__doc__.startswith(f"{one.__name__}(")]
    assert [one.__qualname__ for one in lacking] == []


def test_users_can_import_every_type_that_they_meet():
    annotated = [*functions(), *(kind.__init__ for kind in CLASSES if kind.__name__ not in surface.RETURNED)]
    hints = [(one.__qualname__, hint) for one in annotated for hint in getattr(one, "__annotations__", {}).values()]
    hints += [
        (kind.__name__, hint)
        for kind in CLASSES
        for name, hint in inspect.get_annotations(kind).items()
        if not name.startswith("_") and f"{kind.__name__}.{name}" not in surface.INTERNAL
    ]
    known = {f"{kind.__module__}.{kind.__name__}" for kind in CLASSES}
    met = {(place, name) for place, hint in hints for name in re.findall(r"sameas\.[\w.]+", repr(hint))}
    assert met
    assert sorted((place, name) for place, name in met if name not in known) == []
