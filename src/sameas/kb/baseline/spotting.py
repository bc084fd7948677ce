"""Finding a KB's names in running text: the longest at each place, from left to right."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from sameas.kb.store.names import NameIndex
from sameas.text.languages import ENGLISH
from sameas.text.words import UNSPACED, WORD, fold_word

LONGEST_KEY = 120
# How often a name must be a link where it occurs, if its capitals do not show it to be a name, and if they do.
_LEAST_LINKED, _LEAST_LINKED_WITH_CAPITALS = 0.2, 0.01
_ENDS_SENTENCE = re.compile(r"[.!?:\n\t\"“•]|^$")
_NEW_BLOCK = re.compile(r"\t|\n\s*\n")
_BREAKS_NAME = re.compile(r"[,;:!?()\[\]\"“”|]|(?:\w{4}|[a-z]{3})\.\s")
_SOUTHEAST_ASIAN = re.compile(r"[\u0e00-\u109f\u1780-\u17ff]")
_KOREAN_PARTICLES = re.compile(
    r"(?:에서|에게|으로|부터|까지|처럼|보다|[에와과로])?[은는도의만]? |[이가을를] "
    r"|(?:이다|이며|이고|입니다|이었다|였다) "
)


class Spot(NamedTuple):
    start: int
    end: int
    key: int
    """The key's number in the index that had the name."""


def opens_sentence(text: str, start: int) -> bool:
    before = text[max(0, start - 8) : start].rstrip(" ")
    return bool(_ENDS_SENTENCE.search(before[-1:]))


def spot(
    text: str, indexes: Sequence[NameIndex], proper_names: bool, words: list[re.Match[str]] | None = None
) -> Iterator[Spot]:
    """Names that do not overlap. If the KB holds only `proper_names`, words in lower case are not taken for them.

    `words` are the text's, if the caller has them already.
    """
    words = list(WORD.finditer(text)) if words is None else words
    folded = [fold_word(word[0]) for word in words]
    line = " ".join(folded) + " "
    starts = list(accumulate((len(word) + 1 for word in folded), initial=0))
    in_lower_case = {word[0] for word in words if word[0].islower()}
    free = 0
    for number, word in enumerate(words):
        if number < free:
            continue
        ahead = line[starts[number] : starts[number] + LONGEST_KEY]
        matches = [(key, index) for index in indexes for key in index.keys.prefixes(ahead)]
        for key, index in sorted(matches, key=lambda match: -len(match[0])) if len(matches) > 1 else matches:
            is_plural = not proper_names and len(key) > 3 and ahead.startswith("s ", len(key))
            last = number + key.count(" ")
            if is_plural or ahead.startswith(" ", len(key)):
                end = words[last].end()
            elif key[-1:] < "\u1100" or not (end := _before_particle(words[last], key.rpartition(" ")[2])):
                continue
            found = Spot(word.start(), end, index.keys[key])
            if _is_name(text, found, key, index, proper_names, in_lower_case):
                yield _with_closing_mark(text, found, index)
                free = last + 1
                break


def _before_particle(word: re.Match[str], start: str) -> int:
    """Where the folded `start` ends in the word, if the rest of the word is a Korean particle; or else 0."""
    for cut in range(1, len(word[0])):
        if fold_word(word[0][:cut]) == start:
            is_particle = _KOREAN_PARTICLES.fullmatch(unicodedata.normalize("NFC", word[0][cut:]) + " ")
            return word.start() + cut if is_particle else 0
    return 0


def link_share(index: NameIndex, key: int) -> float | None:
    """The link probability. One is added to the occurrences, so that a single link does not give 1."""
    occurrences = index.occurrences.item(key)
    return index.linked.item(key) / (occurrences + 1) if occurrences else None


def _is_name(text: str, found: Spot, key: str, index: NameIndex, proper_names: bool, in_lower_case: set[str]) -> bool:
    name = text[found.start : found.end]
    share = link_share(index, found.key)
    if key.isdigit() or (len(key) < 2 and not (share and UNSPACED.match(key))):
        return False
    if share is not None:
        has_capitals = not name[1:].islower() or (name[0].isupper() and not opens_sentence(text, found.start))
        if share < (_LEAST_LINKED_WITH_CAPITALS if has_capitals and name != name.lower() else _LEAST_LINKED):
            return False
    if UNSPACED.search(key):
        return _is_unspaced_name(name, found.key, key, index, share is not None)
    if " " in key:
        if _NEW_BLOCK.search(name):
            return False
        if index.is_spelt(found.key, name) or index.is_spelt(found.key, text[found.start : found.end + 1]):
            return not (name.islower() and ENGLISH.common.issuperset(key.split()))
        if _BREAKS_NAME.search(name) or ENGLISH.common.issuperset(key.split()):
            return False
        return not proper_names or not (name.rsplit(None, 1)[-1].islower() and name[1:].islower())
    if name.islower():
        if key in ENGLISH.common:
            return False
        return index.is_spelt(found.key, name) or (not proper_names and len(key) > 4)
    if name.isupper():
        return "." in name or index.is_spelt(found.key, name) or (len(key) > 3 and key not in ENGLISH.common)
    if key in ENGLISH.calendar or (len(key) < 4 and not index.is_spelt(found.key, name)):
        return False
    if key in ENGLISH.common or (proper_names and name.lower() in in_lower_case):
        return not opens_sentence(text, found.start)
    return True


def _is_unspaced_name(name: str, number: int, key: str, index: NameIndex, is_counted: bool) -> bool:
    # These scripts are alphabets without spaces, so a very short name turns up inside many other words.
    if not is_counted and _SOUTHEAST_ASIAN.match(key) and key.count(" ") < 2 and len(name) < 4:
        return False
    return index.is_spelt(number, name) or not WORD.sub("", name).strip(" ・·=＝-\u200b")


def _with_closing_mark(text: str, found: Spot, index: NameIndex) -> Spot:
    """Take in the punctuation that ends a name such as "Yahoo!" or "Disney+"."""
    end = found.end
    while end < min(len(text), found.end + 2) and text[end] in "!+#).":
        end += 1
        if index.is_spelt(found.key, text[found.start : end]):
            return found._replace(end=end)
    return found
