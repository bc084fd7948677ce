"""Knowledge bases. `sources` write rows to a `workspace`, from which `building` and `updating` make the `store`."""

from collections.abc import Callable

TRAINERS: dict[str, Callable[..., dict | None]] = {}
"""For each kind of source that has linked text, the function that trains a linker on it during a build.

Linking imports the KB, so the KB cannot import these. `sameas/__init__.py` registers them.
"""
