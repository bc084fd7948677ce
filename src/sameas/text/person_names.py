"""People's names, however they are written, and whether two of them can belong to one person."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from sameas.text.languages import ENGLISH, PERSONAL_NAMES, meanings, nicknames
from sameas.text.words import fold_word


class PersonName(NamedTuple):
    """Folded parts: "Dr. J. Ramón de la Peña-Ruiz Jr." is (("j.", "ramon", "pena"), "ruiz", "jr").

    `family` is the last word alone and the rest of a double surname ends `given`, because most ways of writing a name
    do not show where the surname begins. An abbreviation ends in a dot; a hyphen in a given name is kept.
    """

    given: tuple[str, ...]
    family: str
    suffix: str = ""

    @property
    def block(self) -> str:
        """Shared by compatible names, apart from a bare surname and a nickname with another initial."""
        return f"{self.family} {self.given[0][0]}" if self.given else self.family

    @property
    def first(self) -> str:
        """The first name without hyphens, or "" if it is abbreviated or missing."""
        return self.given[0].replace("-", "") if self.given and not self.given[0].endswith(".") else ""


_TITLES, _DEGREES = PERSONAL_NAMES.name_titles, PERSONAL_NAMES.degrees
_SUFFIXES = {
    word: suffix
    for word, suffix in meanings("suffixes").items()
    if word.isalpha() and word not in PERSONAL_NAMES.suffixes_and_names
}
_PARTICLES, _LOWER_PARTICLES = PERSONAL_NAMES.name_particles, PERSONAL_NAMES.lower_particles
_SPECIAL = _TITLES | _DEGREES | _SUFFIXES.keys() | _PARTICLES

_ORDINARY = re.compile(r"[A-Z](?:\.|[a-zß-öø-ÿ]+(?:-[A-Za-z][a-zß-öø-ÿ]+)*)")
_ASIDES = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|<[^<>]*>|\"[^\"]*\"|“[^”]*”|\S+@\S+")
_DASHES = dict.fromkeys(range(0x2010, 0x2016), "-") | dict.fromkeys(map(ord, "'’ʼ`´{}\N{SOFT HYPHEN}"))
_LETTER = r"(?:[^\W\d_]|[\u0300-\u036f\u0900-\u0963\u0970-\u0dff\u0e31-\u0e4e])"
_WORD = re.compile(rf"{_LETTER}+(?:-{_LETTER}+)*\.?")
_DOTTED_DEGREE = re.compile(r"\b(?:Ph\. ?D|M\. ?Sc|B\. ?Sc|D\. ?Phil)\b\.?")
_FAMILY_FIRST = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af ,]+")
_SPELT_UMLAUT = re.compile(r"(?<=o)e(?=[^aeiouy-])|(?<=[^xyq]u)e(?=[^aeiouy-])")
_SPELT_A_UMLAUT = re.compile(r"(?<=a)e(?=[^aeiouy])")
_VOWEL = re.compile("[AEIOUY]")
_LONGEST_NAME = 1000  # beyond any name, and it bounds the patterns' backtracking


def parse_name(text: str) -> PersonName:
    """Read "Mina Park", "Park, Mina", "PARK Mina", "Park MJ" or "Dr. M.-J. Park". No letters give an empty name."""
    text = text[:_LONGEST_NAME]
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(_DASHES))
        if _FAMILY_FIRST.fullmatch(text) and (words := text.replace(",", " ").split()):
            surname, *rest = words if len(words) > 1 else (words[0][0], words[0][1:])
            return PersonName(tuple(filter(None, ["".join(rest)])), surname)
    if not text.replace(" ", "").isalpha():
        text = _DOTTED_DEGREE.sub(" ", _ASIDES.sub(" ", text).translate(_DASHES))
    cased = not text.isupper() and not text.islower()
    parts = [words for part in text.split(",") if (words := _WORD.findall(part))]
    if not parts:
        return PersonName((), "")
    suffix = _take_suffix(parts)
    _drop_titles(parts[-1], keep=len(parts) == 1)
    if len(parts) > 1:
        _drop_titles(parts[0], keep=True)
        given, family = [word for part in parts[1:] for word in part], parts[0]
    else:
        given, family = _in_order(parts[0], cased)

    names: list[str] = []
    for place, word in enumerate(given):
        if not (place and _is_particle(word, cased)):
            names += _given_parts(word, cased)
    *before, last = [piece for word in family for piece in word.rstrip(".").split("-")]
    names += [_folded(word) for word in before if fold_word(word) not in _LOWER_PARTICLES]
    return PersonName(tuple(filter(None, names)), _family_key(last), suffix)


def ordinary_word(word: str) -> tuple[str, str]:
    """A capitalised word or an initial as a given name, and as a surname if it can be one. Other words give "".

    Most names are such words in the usual order, and can be read from these parts without `parse_name`.
    """
    if not _ORDINARY.fullmatch(word):
        return "", ""
    if word.endswith("."):
        return word.lower(), ""
    plain = word.lower() if word.isascii() else fold_word(word)
    if plain in _SPECIAL or plain.partition("-")[0] in _TITLES:
        return "", ""
    return _folded(plain), "" if "-" in word else _family_key(plain)


def _take_suffix(parts: list[list[str]]) -> str:
    """Remove degrees and "Jr." from the ends of the comma-separated parts."""
    suffix = ""
    for place in range(len(parts) - 1, -1, -1):
        words = parts[place]
        while words and ((word := fold_word(words[-1])) in _SUFFIXES or word in _DEGREES):
            others = [other for part in parts for other in part if fold_word(other) not in _PARTICLES]
            # In "Smith JR" and "Smith, MD" the capitals are all that is left for a given name.
            if len(others) < 2 or (len(others) == 2 and words[-1] not in ("Jr", "Jr.", "Sr", "Sr.")):
                break
            suffix = _SUFFIXES.get(word, suffix)
            words.pop()
        if not words:
            del parts[place]
    return suffix


def _drop_titles(words: list[str], keep: bool) -> None:
    """Gen Tanaka and MS Smith keep their first word: a short title needs its dot or its usual case."""
    while len(words) > keep and (title := fold_word(words[0].split("-")[0])) in _TITLES:
        is_also_a_name = title in PERSONAL_NAMES.titles_and_names and not words[0].endswith(".")
        if is_also_a_name or (words[0].isupper() and len(words[0]) == 2):
            return
        del words[0]


def _in_order(words: list[str], cased: bool) -> tuple[list[str], list[str]]:
    """The given and the family words of a name without a comma."""
    initials = len(words)
    while initials and _is_initials(words[initials - 1], cased):
        initials -= 1
    if 0 < initials < len(words) and not _is_initials(words[0], cased):
        return words[initials:], words[:initials]
    if cased and len(words) > 1 and words[0].isupper() and not _is_initials(words[0], cased):
        capitals = next((place for place, word in enumerate(words) if not word.isupper()), 1)
        return words[capitals:], words[:capitals]
    return words[:-1], words[-1:]


@lru_cache(1 << 16)
def _is_initials(word: str, cased: bool) -> bool:
    letters = word.rstrip(".").replace("-", "")
    if len(letters) == 1 or all(len(piece) == 1 for piece in word.rstrip(".").split("-")):
        return True
    if not letters.isupper() or len(letters) > 3:
        return False
    if cased:
        return len(letters) == 2 or not _VOWEL.search(letters[1:])
    return letters.isascii() and letters != "NG" and not _VOWEL.search(letters)


def _is_particle(word: str, cased: bool) -> bool:
    if word.endswith("."):
        return False
    return fold_word(word) in (_LOWER_PARTICLES if cased and word.islower() else _PARTICLES)


@lru_cache(1 << 17)
def _given_parts(word: str, cased: bool) -> tuple[str, ...]:
    if _is_initials(word, cased):
        return tuple(f"{letter}." for letter in fold_word(word) if letter != "-")
    if word.endswith(".") and len(word) <= 5:
        return tuple(f"{piece}." for piece in fold_word(word).split("-"))
    return (_folded(word),)


def _folded(word: str) -> str:
    """Jürgen, Jurgen and Juergen are one name. Short words are left, or Xue would be Xu."""
    folded = word.lower().replace(".", "") if word.isascii() else fold_word(word)
    return _SPELT_UMLAUT.sub("", folded) if len(folded) > 4 and ("oe" in folded or "ue" in folded) else folded


def _family_key(word: str) -> str:
    folded = _folded(word)
    return _SPELT_A_UMLAUT.sub("", folded) if len(folded) > 4 and "ae" in folded else folded


def _short_forms() -> dict[str, set[int]]:
    """Each name's groups: its nicknames', and those of the names that it begins, as Chris begins Christopher."""
    groups: dict[str, set[int]] = {}
    for number, names in enumerate(nicknames()):
        for name in (*map(_folded, names), *(names[0][:length] for length in range(3, min(6, len(names[0]) - 1)))):
            groups.setdefault(name, set()).add(number)
    return groups


_SHORT_FORMS = _short_forms()


def _agree(first: str, second: str) -> bool:
    if first[:1] == second[:1] and (
        (first.endswith(".") and second.startswith(first[:-1]))
        or (second.endswith(".") and first.startswith(second[:-1]))
        or first.replace("-", "") == second.replace("-", "")
    ):
        return True
    return first in _SHORT_FORMS and not _SHORT_FORMS[first].isdisjoint(_SHORT_FORMS.get(second, ()))


def compatible(first: PersonName, second: PersonName) -> bool:
    """Whether one person could write both names. This is not transitive: M. Park fits both Mina and Minho Park."""
    if first.family != second.family or (first.suffix and second.suffix and first.suffix != second.suffix):
        return False
    return not first.given or not second.given or _fit(first.given, second.given) or _fit(second.given, first.given)


def _fit(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    if len(one) > 1 and one[0] + one[1] == other[0].replace("-", ""):  # Xiao Ming and Xiaoming
        return _middles_fit(one[2:], other[1:])
    if one[0].endswith("."):
        other = (*other[0].split("-"), *other[1:])  # J. P. and Jean-Pierre
    elif other[0].endswith("."):
        return False  # judged from the other side
    return _agree(one[0], other[0]) and _middles_fit(one[1:], other[1:])


def _middles_fit(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Any middle name may be left out, so the fewer must be found in order among the more."""
    if not one or not other:
        return True
    fewer, more = "-".join(one).split("-"), "-".join(other).split("-")
    if len(fewer) > len(more):
        fewer, more = more, fewer
    found = 0
    for name in more:
        found += found < len(fewer) and _agree(fewer[found], name)
    return found == len(fewer) or "".join(fewer) == "".join(more)


def namesake_keys(name: PersonName) -> set[str | int]:
    """Blocking keys: two compatible names of a block share one, unless one has no full first name."""
    return {name.first, "".join(name.given[:2]).replace("-", ""), *_SHORT_FORMS.get(name.given[0], ())}


def split_names(text: str) -> list[str]:
    """A list of authors, separated by semicolons, bars, "and" or commas. "Park, M., Ode, C." is two names."""
    text, between = ENGLISH.patterns["more_authors"].sub("", text).strip(), ENGLISH.patterns["between_authors"]
    if text.startswith("[") and text.endswith("]"):  # a list as JSON or Python prints it
        return [double or single for double, single in re.findall(r""""([^"]*)"|'([^']*)'""", text)]
    if re.search(r"[;|]", text):
        return [name.strip() for name in re.split(rf"[;|]|{between.pattern}", text) if name.strip()]
    names: list[str] = []
    for run in between.split(text):
        pieces = [piece.strip() for piece in run.split(",") if piece.strip()]
        awaits_given = False
        for piece in pieces:
            words = _WORD.findall(piece)
            if names and (awaits_given or fold_word(piece) in _SUFFIXES):
                names[-1], awaits_given = f"{names[-1]}, {piece}", False
            elif names and len(pieces) > 1 and all(_is_initials(word, True) for word in words):
                names[-1] += f", {piece}"
            else:
                names.append(piece)
                awaits_given = sum(fold_word(word) not in _PARTICLES for word in words) == 1
    return names
