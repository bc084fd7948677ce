"""A hash of a module's source that changes whenever the module, or anything that it imports from sameas, does."""

import hashlib
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"\nfrom (sameas[\w.]*) import (\([^)]*\)|.*)")


@cache
def module_source(module: str) -> bytes:
    """Empty if the module is not installed beside sameas."""
    path = _SOURCE_ROOT.joinpath(*module.split("."))
    for file in (path.with_suffix(".py"), path / "__init__.py"):
        with suppress(OSError):
            return file.read_bytes()
    return b""


@cache
def _imports(module: str) -> list[str]:
    found = []
    for package, members in _IMPORT.findall(b"\n" + module_source(module)):
        found.append(name := package.decode())
        if _SOURCE_ROOT.joinpath(*name.split(".")).is_dir():
            found.extend(f"{name}.{member}" for member in re.findall(r"\w+", members.decode()))
    return found


@cache
def source_fingerprint(module: str, *patterns: str) -> str:
    """Follows top-level `from sameas... import` lines. Paths and times are left out, so that equal installs agree.

    The package's files that match the glob `patterns` are hashed too.
    """
    reached, waiting = set(), [module]
    while waiting:
        if (name := waiting.pop()) not in reached:
            reached.add(name)
            waiting.extend(_imports(name))
    files = [file for pattern in patterns for file in sorted((_SOURCE_ROOT / "sameas").glob(pattern))]
    return hashlib.sha256(b"".join([*map(module_source, sorted(reached)), *map(Path.read_bytes, files)])).hexdigest()
