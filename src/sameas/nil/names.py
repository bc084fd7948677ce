"""What a name's own words say: what kind of thing bears it, and which shorter names could stand for it."""

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from sameas.nil.places import well_known_place
from sameas.text.languages import ENGLISH, given_names
from sameas.text.person_names import PersonName, parse_name
from sameas.text.words import WORD, fold, fold_word

# Possessives, and the end of "Lagos-based".
_ATTACHED = re.compile(r" ?['’][sS]\b|-(?:[a-z]{2,}ed|born|led|run|held|made|bound|backed|winning)$")
_APOSTROPHE = re.compile(r"(?<=\w)['’](?=\w)")
_LONGEST_PERSON, _LONGEST_NAME = 5, 12


class Kind(IntEnum):
    UNKNOWN = 0
    PERSON = 1
    ORGANISATION = 2
    PLACE = 3


_KIND_OF_TYPE = {
    **dict.fromkeys(("per", "person", "people", "human"), Kind.PERSON),
    **dict.fromkeys(("org", "organisation", "organization", "company"), Kind.ORGANISATION),
    **dict.fromkeys(("gpe", "loc", "location", "place", "fac"), Kind.PLACE),
}


_SEX_OF_TITLE = dict.fromkeys(("mr", "sir"), "male") | dict.fromkeys(("mrs", "ms", "miss", "dame"), "female")


def kind_of_type(type: object) -> Kind:
    """From a named-entity tagger's label."""
    return _KIND_OF_TYPE.get(type.lower(), Kind.UNKNOWN) if isinstance(type, str) else Kind.UNKNOWN


def sex_of(titles: Iterable[str]) -> str:
    """Nothing for "Dr.", or for "Mr. and Mrs."."""
    said = {_SEX_OF_TITLE[title] for title in titles if title in _SEX_OF_TITLE}
    return said.pop() if len(said) == 1 else ""


class Name(NamedTuple):
    words: tuple[str, ...]
    """Folded, without titles, articles or legal forms."""
    kind: Kind
    """Where the words leave no doubt."""
    person: PersonName | None
    """Its parts, if it could be a person's."""
    is_acronym: bool
    is_titled: bool
    region: str
    """The country or state that it names or is the adjective of."""
    sex: str = ""
    """Where a title such as Mr. or Mrs. says it."""

    @property
    def key(self) -> str:
        """Equal for "the De Kalb Co." and "DeKalb"."""
        return "".join(self.words)

    @property
    def is_generic(self) -> bool:
        """As "Ministry of Health" is: every country has one."""
        return all(word in ENGLISH.generic for word in self.words)

    @property
    def is_personal(self) -> bool:
        """Whether it is probably a person's."""
        return self.kind == Kind.PERSON or bool(self.person and self.person.given)

    def acronyms(self) -> set[str]:
        """With its small words and without."""
        if len(self.words) < 2 or self.kind == Kind.PERSON:
            return set()
        forms = [self.words, [word for word in self.words if word not in ENGLISH.joining]]
        return {"".join(word[0] for word in words) for words in forms if len(words) > 1}

    def beginnings(self) -> list[str]:
        """The keys of its first words, as a company is shortened."""
        return _telling(self.words[:cut] for cut in range(1, len(self.words)))

    def endings(self) -> list[str]:
        """The keys of its last words, as a team is shortened."""
        return _telling(self.words[cut:] for cut in range(1, len(self.words)))


def _telling(parts: Iterable[tuple[str, ...]]) -> list[str]:
    whole = (words for words in parts if words[0] not in ENGLISH.joining and words[-1] not in ENGLISH.joining)
    return ["".join(words) for words in whole if not ENGLISH.generic.issuperset(words)]


@lru_cache(1 << 16)
def read_name(text: str) -> Name:
    text = _ATTACHED.sub("", " ".join(text.split())) or text
    typed = WORD.findall(_APOSTROPHE.sub("", text))[:_LONGEST_NAME]
    words, kind = [fold_word(word) for word in typed], Kind.UNKNOWN
    start, stop = int(len(words) > 1 and words[0] == "the"), len(words)
    while stop - start > 1 and words[stop - 1] in ENGLISH.firm_endings:
        stop, kind = stop - 1, Kind.ORGANISATION
    kind = kind or _kind_by_words(words[start:])
    titles = [] if kind else [place for place in range(start, stop - 1) if words[place] in ENGLISH.sure_titles]
    if titles:
        start, kind = titles[-1] + 1, Kind.PERSON
    kept = tuple(word for word in words[start:stop] if word != "and") or (fold(text),)

    place = None if kind in (Kind.PERSON, Kind.ORGANISATION) else well_known_place(text)
    is_acronym = len(kept) == 1 and 2 <= len(kept[0]) <= 5 and text.isupper() and not place
    person = None
    if (
        kind in (Kind.UNKNOWN, Kind.PERSON)
        and not (place and len(kept) > 1)
        and _can_be_person(text, typed[start:], kept)
    ):
        person = parse_name(text[max(0, text.find(typed[start])) :])
        if person.given and (person.given[0] in given_names() or person.given[0].endswith(".")):
            kind = Kind.PERSON
    elif len(kept) > 1 and kept[0] in ENGLISH.section("short_words"):
        kept = (ENGLISH.section("short_words")[kept[0]], *kept[1:])
    kind = Kind.PLACE if place and place.is_named else kind
    region, sex = place.key if place and place.is_region else "", sex_of(words[:start])
    return Name(kept, kind, person, is_acronym, bool(titles), region, sex)


def _kind_by_words(words: list[str]) -> Kind:
    # "Mary Church" and "Dr. Bay" are people.
    if len(words) < 2 or (
        len(words) == 2 and (words[0] in given_names() or words[0] in ENGLISH.sure_titles or len(words[0]) == 1)
    ):
        return Kind.UNKNOWN
    if not ENGLISH.in_organisations.isdisjoint(words):
        return Kind.ORGANISATION
    return Kind.PLACE if words[0] in ENGLISH.in_places or words[-1] in ENGLISH.in_places else Kind.UNKNOWN


def _can_be_person(text: str, typed: list[str], words: tuple[str, ...]) -> bool:
    if not typed or len(words) > _LONGEST_PERSON or "&" in text or any(map(str.isdigit, text)) or "." in typed[-1]:
        return False
    if len(words) == 1 or words[0] in given_names():
        return True
    if any(word in ("of", "for", "the") for word in words) or (len(words[0]) > 3 and words[0] in ENGLISH.generic):
        return False
    place = well_known_place(typed[0])
    return not (place and place.is_region)
