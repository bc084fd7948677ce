"""Abbreviations that a text defines for itself, as in "Wilson disease (WD)"."""

import re

from sameas.text.languages import ENGLISH
from sameas.text.legal_forms import bare_words
from sameas.text.words import WORD, fold

_BRACKETED = re.compile(r"\(\s*([^\W_][\w.&/+-]{1,11}(?: \w{1,3})?)\s*[),;]")
_CLAUSE_END = re.compile(r"[.;:!?]\s|[()\n]")
_LOOK_BACK = 160


def looks_abbreviated(name: str) -> bool:
    return 2 <= len(name) <= 12 and 2 * sum(map(str.isupper, name)) >= sum(map(str.isalpha, name)) > 0


def definitions(text: str) -> dict[str, tuple[int, int]]:
    """Each short form in brackets, with the span of the words before it that spell it out.

    The letters are matched from right to left, as Schwartz and Hearst (2003) do.
    """
    found: dict[str, tuple[int, int]] = {}
    for bracket in _BRACKETED.finditer(text):
        short = bracket[1]
        if short in found or not looks_abbreviated(short):
            continue
        start = max(0, bracket.start() - _LOOK_BACK)
        start = max([start, *(stop.end() for stop in _CLAUSE_END.finditer(text, start, bracket.start()))])
        words = list(WORD.finditer(text, start, bracket.start()))[-min(len(short) + 5, 2 * len(short)) :]
        for first in reversed(words):
            long = text[first.start() : words[-1].end()]
            # Initials may keep another language's order, as DM does for myotonic dystrophy.
            if spells_out(long, short) or (short.isupper() and sorted(initials(fold(long))) == sorted(short.lower())):
                found[short] = (first.start(), words[-1].end())
                break
    return found


def spells_out(long: str, short: str) -> bool:
    """Whether `long` starts as `short` does, and holds its other letters in order."""
    letters, spelt = fold(short).replace(" ", ""), fold(long)
    rest = iter(spelt)
    return len(spelt) > len(letters) + 2 and spelt[:1] == letters[:1] and all(letter in rest for letter in letters)


def initials(key: str) -> str:
    """The first letters of a folded name's content words."""
    return "".join([word[0] for word in key.split() if word not in ENGLISH.function])


def acronyms(key: str) -> set[str]:
    """Possible acronyms of a folded name: GM, GMC, BofA, HMRC, or QPR for Queens Park Rangers Football Club."""
    if " " not in key:
        return set()
    bare, letters = bare_words(key), initials(key)
    if len(bare) == len(letters) == key.count(" ") + 1 == 2 and 2 not in map(len, bare):  # most names
        return {letters}
    shortest = min(max(len(initials(" ".join(bare))), 2), 3)
    forms = {letters[:length] for length in range(shortest, len(letters) + 1)}
    if len(bare) > 1:
        forms.add("".join([word[0] for word in bare]))
        forms.add("".join([word if len(word) == 2 else word[0] for word in bare if word != "and"]))
    return forms
