"""Words of each language, as data: one TOML file a language, of which en.toml explains the sections.

A text is read in its own `Language`. A table's language is unknown, so `meanings` and `phrases` pool them all.
"""

import re
import tomllib
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from sameas.text.cells import fold_cells

_FOLDER = Path(__file__).parent
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)")
_LONGEST_PHRASE = 4
_LONGEST_HEADER = 500
_GENERAL_HEADERS = ("name", "names", "text", "alias", "aliases", "entity", "label", "cluster")


class Language:
    """Each list under [words] is an attribute, such as `titles`. It holds the English words and the language's own."""

    def __init__(self, code: str) -> None:
        self.code = code

    def __getattr__(self, name: str) -> frozenset[str]:
        if name.startswith("_"):
            raise AttributeError(name)
        setattr(self, name, words := frozenset(self.listed(name)))
        return words

    def listed(self, name: str) -> list[str]:
        """A list under [words], in the order of the files."""
        parts = [_file(code).get("words", {}).get(name) for code in dict.fromkeys(["en", self.code])]
        if not any(parts):
            raise AttributeError(f"{self.code}.toml has no list of words called {name}")
        words: list[str] = []
        for word in " ".join(filter(None, parts)).split():
            if word.startswith("-"):
                words.remove(word[1:])
            else:
                words += self.listed(word[1:]) if word.startswith("@") else [word]
        return words

    def section(self, name: str) -> dict[str, Any]:
        return _file(self.code).get(name, {})

    @cached_property
    def patterns(self) -> dict[str, re.Pattern[str]]:
        return {
            name: re.compile(text) for name, text in (ENGLISH.section("patterns") | self.section("patterns")).items()
        }

    @cached_property
    def capitalises_nouns(self) -> bool:
        return self.section("spelling").get("capitalises_nouns", False)

    @cached_property
    def roles(self) -> dict[str, list[str]]:
        """The roles that each word under [prose] has in running text."""
        roles: dict[str, list[str]] = {}
        for role, listed in self.section("prose").items():
            for word in listed.replace(",", " ").split():
                roles.setdefault(word, []).append(role)
        return roles


ENGLISH, PERSONAL_NAMES = Language("en"), Language("mul")


@cache
def _file(code: str) -> dict[str, dict[str, Any]]:
    return tomllib.loads((_FOLDER / f"{code}.toml").read_text(encoding="utf-8"))


@cache
def _languages() -> list[Language]:
    """English comes last, so that its meaning of a phrase overrides the others'."""
    return [*(Language(file.stem) for file in sorted(_FOLDER.glob("*.toml")) if file.stem != "en"), ENGLISH]


@cache
def nicknames() -> list[list[str]]:
    """Groups of given names that one person may use, each with the formal name first."""
    return [group.split() for group in PERSONAL_NAMES.section("groups")["nicknames"].split(";")]


@cache
def given_names() -> frozenset[str]:
    return PERSONAL_NAMES.given_names.union(*nicknames())


def _entries(section: str) -> list[tuple[str, str]]:
    """Each folded phrase of a section in any language, with its meaning. A leading "=" stays."""
    listed = [
        (phrase, meaning)
        for language in _languages()
        for meaning, text in language.section(section).items()
        for phrase in text.split(",")
    ]
    folded = fold_cells([phrase for phrase, _ in listed])
    return [("=" * ("=" in phrase) + text, meaning) for (phrase, meaning), text in zip(listed, folded, strict=True)]


@cache
def meanings(section: str) -> dict[str, str]:
    """The meaning of each phrase, which is written without spaces."""
    return {phrase.replace(" ", ""): meaning for phrase, meaning in _entries(section)}


@cache
def phrases(section: str) -> dict[str, list[str]]:
    """The phrases that have each meaning."""
    found: dict[str, list[str]] = {}
    for phrase, meaning in _entries(section):
        found.setdefault(meaning, []).append(phrase)
    return found


def any_of(name: str) -> str:
    """A regular expression for the phrases of a list under [cells]."""
    return f"(?:{'|'.join(phrases('cells')[name])})"


@cache
def missing_values() -> frozenset[str]:
    """Folded cells that only say that the value is missing."""
    return frozenset(["", *phrases("cells")["missing"]])


@cache
def number_words() -> dict[str, int]:
    """2 for "two", "second", "2nd", "ii" and "2"."""
    return {word: int(number) for number, words in phrases("numbers").items() for word in (number, *words)}


@cache
def header_meanings() -> dict[str, list[str]]:
    """The kinds of column that a phrase can name. After "=", it names them only as a whole header."""
    kinds: dict[str, list[str]] = {}
    for phrase, kind in _entries("headers"):
        kinds.setdefault(phrase.replace(" ", ""), []).append(kind)
    return kinds


def header_words(header: str) -> list[str]:
    return fold_cells([_WORD_BREAK.sub(" ", header[:_LONGEST_HEADER])])[0].split()


def header_phrases(header: str) -> list[str]:
    """First the whole header, after "=". Then the longest phrase comes first, and then the last."""
    words = header_words(header)
    runs = (
        "".join(words[start : start + length])
        for length in range(min(_LONGEST_PHRASE, len(words)), 0, -1)
        for start in range(len(words) - length, -1, -1)
    )
    return ["=" + "".join(words), *runs]


def is_all_header_words(cell: str) -> bool:
    """Whether a cell is nothing but phrases that head columns: "Customer ID" is, and "Kansas City" is not."""
    words, known = fold_cells([_WORD_BREAK.sub(" ", cell[:_LONGEST_HEADER])])[0].split(), header_meanings()
    covered = {0}
    for stop in range(1, len(words) + 1):
        phrases = ("".join(words[start:stop]) for start in covered)
        if any(phrase in known or f"={phrase}" in known or phrase in _GENERAL_HEADERS for phrase in phrases):
            covered.add(stop)
    return bool(words) and len(words) in covered


def header_kinds(header: str) -> list[str]:
    """The kinds of column that a header names, the likeliest first."""
    return [kind for phrase in header_phrases(header) for kind in header_meanings().get(phrase, [])]


@cache
def words_with_role(role: str) -> dict[str, list[Language]]:
    """The words that have this role in any language, each with those languages."""
    found: dict[str, list[Language]] = {}
    for language in _languages():
        for word, roles in language.roles.items():
            if role in roles:
                found.setdefault(word, []).append(language)
    return found
