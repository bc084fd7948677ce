"""Knowledge bases. `sources` write rows to a `workspace`, from which `building` and `updating` make the `store`."""

from collections.abc import Callable

TRAINERS: dict[str, Callable[..., dict | None]] = {}
"""For each kind of source that has linked text, the function that trains a linker on it during a build.

It gets a function that indexes the KB and returns it, the source's workspace and the options. It writes the model into
that KB's folder, and returns what the manifest is to say of it.

Linking imports the KB, so the KB cannot import these. `sameas/__init__.py` registers them.
"""
