"""Words of each language, as data: one TOML file a language. A table's language is unknown, so all apply at once."""

import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from sameas.text.cells import fold_cells


@cache
def _languages() -> list[dict[str, dict[str, str]]]:
    """English comes last, and so has the last word."""
    files = sorted(Path(__file__).parent.glob("*.toml"), key=lambda file: (file.stem == "en", file.stem))
    return [tomllib.loads(file.read_text(encoding="utf-8")) for file in files]


def _entries(section: str) -> Iterator[tuple[str, str]]:
    """Each phrase, folded and without spaces, with its meaning. A leading "=" stays."""
    for language in _languages():
        for meaning, listed in language.get(section, {}).items():
            phrases = listed.split(",")
            for phrase, folded in zip(phrases, fold_cells(phrases), strict=True):
                yield "=" * ("=" in phrase) + folded.replace(" ", ""), meaning


@cache
def meanings(section: str) -> dict[str, str]:
    return dict(_entries(section))


@cache
def header_meanings() -> dict[str, list[str]]:
    """The kinds of column that a phrase can name. After "=", it names them only as a whole header."""
    kinds: dict[str, list[str]] = {}
    for phrase, kind in _entries("headers"):
        kinds.setdefault(phrase, []).append(kind)
    return kinds
