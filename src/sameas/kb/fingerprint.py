"""Telling whether the code that made something is still the same."""

import hashlib
from pathlib import Path

INDEXING = ("kb/*.py", "kb/indexing/*.py", "text/*.py")
BUILDING = (*INDEXING, "kb/sources/**/*.py", "building/*.py")


def code_fingerprint(*patterns: str) -> str:
    package, digest = Path(__file__).parent.parent, hashlib.sha256()
    for pattern in patterns:
        for file in sorted(package.glob(pattern)):
            digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
