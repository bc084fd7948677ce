"""Words of each language, as data: one TOML file a language. A table's language is unknown, so all apply at once."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from sameas.text.cells import fold_cells

_SAMPLED_CHARACTERS = 2000
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)")
_LONGEST_PHRASE = 4
_LONGEST_HEADER = 500


@cache
def _languages() -> dict[str, dict[str, dict[str, str]]]:
    """English comes last, and so has the last word."""
    files = sorted(Path(__file__).parent.glob("*.toml"), key=lambda file: (file.stem == "en", file.stem))
    return {file.stem: tomllib.loads(file.read_text(encoding="utf-8")) for file in files}


def _entries(section: str) -> Iterator[tuple[str, str]]:
    """Each phrase, folded and without spaces, with its meaning. A leading "=" stays."""
    for language in _languages().values():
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


def header_words(header: str) -> list[str]:
    return fold_cells([_WORD_BREAK.sub(" ", header[:_LONGEST_HEADER])])[0].split()


def header_phrases(header: str) -> list[str]:
    """First the whole header, after "=". Then the longest phrase comes first, and then the last."""
    words = header_words(header)
    phrases = (
        "".join(words[start : start + length])
        for length in range(min(_LONGEST_PHRASE, len(words)), 0, -1)
        for start in range(len(words) - length, -1, -1)
    )
    return ["=" + "".join(words), *phrases]


def header_kinds(header: str) -> list[str]:
    """The kinds of column that a header names, the likeliest first."""
    return [kind for phrase in header_phrases(header) for kind in header_meanings().get(phrase, [])]


@cache
def prose_roles(language: str) -> dict[str, list[str]]:
    """The roles that each of a language's listed words has in running text."""
    roles: dict[str, list[str]] = {}
    for role, listed in _languages()[language].get("prose", {}).items():
        for word in listed.replace(",", " ").split():
            roles.setdefault(word, []).append(role)
    return roles


@cache
def speakers(role: str) -> dict[str, list[str]]:
    """The words that have this role in any language, each with those languages."""
    found: dict[str, list[str]] = {}
    for language in _languages():
        for word, roles in prose_roles(language).items():
            if role in roles:
                found.setdefault(word, []).append(language)
    return found


def language_of(text: str) -> str:
    """The language with most of the text's function words. It is English unless another has more, and two at least."""
    known = speakers("function")
    votes = Counter(language for word in text[:_SAMPLED_CHARACTERS].lower().split() for language in known.get(word, ()))
    best = max(votes, key=lambda language: (votes[language], language == "en"), default="en")
    return best if votes[best] > 1 else "en"
