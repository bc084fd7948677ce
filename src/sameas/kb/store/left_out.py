"""The names of the articles that `--most-linked` left out. They keep a kept namesake from being taken for them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import marisa_trie
import numpy as np

from sameas.kb.store.segment import load

FILES = "left_out"


@dataclass(frozen=True)
class LeftOut:
    keys: marisa_trie.Trie
    uses: np.ndarray
    """(keys): how often the key means something that was left out, counted as the aliases are."""


def load_left_out(base: Path, manifest: dict[str, Any]) -> LeftOut | None:
    return load(LeftOut, base, FILES) if manifest.get("left_out_names") else None
