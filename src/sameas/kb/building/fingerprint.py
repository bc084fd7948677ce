"""Telling whether the code that made something is still the same."""

import hashlib
from pathlib import Path

INDEXING = ("kb/store/*.py", "kb/building/**/*.py", "kb/sources/tables/*.py", "text/*.py", "text/languages/*.toml")
BUILDING = (*INDEXING, "kb/sources/**/*.py", "linking/wiki/*.py")


def code_fingerprint(*patterns: str) -> str:
    package, digest = Path(__file__).parents[2], hashlib.sha256()
    for pattern in patterns:
        for file in sorted(package.glob(pattern)):
            digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
