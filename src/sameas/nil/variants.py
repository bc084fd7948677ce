"""Which names in a collection can stand for one thing, and the log-odds that they do, by the names alone."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from sameas.nil.names import Kind, Name
from sameas.text.languages import ENGLISH, PERSONAL_NAMES, given_names, nicknames
from sameas.text.person_names import PersonName, compatible
from sameas.text.typos import is_typo

_LARGEST_BLOCK, _SPELLING_WINDOW = 300, 5
_SOUNDS = re.compile(r"(.)\1+|(?<=.)[aeiouy]+(?=.)")
_ENDING = re.compile(r"(?:i?an?|ish|ese|i)?s?$")
_FORMAL = {name: names[0] for names in nicknames() for name in names}


class NameOdds(NamedTuple):
    """First for two uses of one name, by what it is like; then for two names, by how one comes from the other."""

    full_name: float = 3.0
    common_person: float = 0.5
    generic: float = 0.5
    one_word: float = 1.0
    surname: float = 1.0
    acronym: float = 0.5
    each_letter: float = 1.0
    """Of an acronym, beyond three."""
    town: float = 3.0
    region: float = 5.0

    middle_name: float = 2.0
    initial: float = 1.0
    respelt: float = 0.5
    from_surname: float = 1.0
    from_last_word: float = -0.3
    """A surname, where nothing says that it is a person's."""
    from_given_name: float = -1.5
    from_acronym: float = 0.0
    from_beginning: float = -0.5
    from_ending: float = -1.0
    same_root: float = 0.0

    each_rival: float = 1.0
    """Taken off a short name for each doubling of the things that it could stand for."""


def related_names(names: Sequence[Name], odds: NameOdds) -> dict[tuple[int, int], float]:
    """Pairs of places in `names`, the lower first. Each name is paired with itself. Other pairs are never one thing."""
    shortenings = list(_shortenings(names, odds))
    longer: dict[int, set[str]] = defaultdict(set)
    for short, long, _ in shortenings:
        person = names[long].person
        longer[short].add(_formal(person).given[0] if person and person.given else names[long].key)
    meanings = Counter({short: len(them) for short, them in longer.items()})

    pairs = {}
    for short, long, score in shortenings:
        pairs[min(short, long), max(short, long)] = score - odds.each_rival * math.log2(meanings[short])
    for one, other, score in _equals(names, odds):
        ambiguity = 0 if names[one].region else math.log2(max(meanings[one], meanings[other], 1))
        pairs[min(one, other), max(one, other)] = score - odds.each_rival * ambiguity
    return {(a, b): score for (a, b), score in pairs.items() if len({names[a].sex, names[b].sex} - {""}) < 2}


def _alone(name: Name, odds: NameOdds) -> float:
    """That two uses of this name mean one thing."""
    if name.region and name.kind != Kind.PERSON:
        return odds.region
    if name.is_generic:
        return odds.generic
    if len(name.words) == 1:
        if name.is_acronym:
            return odds.acronym + _letters(name.key, odds)
        return {Kind.PERSON: odds.surname, Kind.PLACE: odds.town}.get(name.kind, odds.one_word)
    if (person := name.person) and len(person.given) == 1 and person.family in PERSONAL_NAMES.common_surnames_in_news:
        return odds.common_person
    return odds.full_name


def _letters(acronym: str, odds: NameOdds) -> float:
    return odds.each_letter * (min(len(acronym), 4) - 3)


def _equals(names: Sequence[Name], odds: NameOdds) -> Iterator[tuple[int, int, float]]:
    """Names that say as much as each other."""
    for block in _blocks(name.person and name.person.given and _formal(name.person).block for name in names):
        for one, other in combinations(block, 2):
            first, second = names[one].person, names[other].person
            assert first and second
            if first.first and second.first and compatible(first, second):
                yield one, other, min(odds.middle_name, _alone(names[one], odds), _alone(names[other], odds))
            elif _is_given_name_respelt(first.first, second.first):
                yield one, other, odds.respelt
    for block in _blocks(_root(name) for name in names):
        yield from ((one, other, odds.same_root) for one, other in combinations(block, 2))
    keys = [name.key for name in names]
    for direction in (1, -1):  # a slip in one half leaves two names close in the order of the other
        order = sorted(range(len(names)), key=lambda number: keys[number][::direction])
        for step in range(1, _SPELLING_WINDOW):
            for one, other in zip(order, order[step:], strict=False):
                if is_typo(keys[one], keys[other]) and _is_long_word_respelt(names[one], names[other]):
                    yield one, other, odds.respelt
    for block in _blocks(name.kind != Kind.PERSON and name.region for name in names):
        yield from ((one, other, odds.region) for one, other in combinations(block, 2))
    for block in _blocks(name.key for name in names):
        for one, other in combinations(block, 2):
            yield one, other, min(_alone(names[one], odds), _alone(names[other], odds))
    yield from ((number, number, _alone(name, odds)) for number, name in enumerate(names))


def _is_long_word_respelt(one: Name, other: Name) -> bool:
    """Mario is not Maria."""
    differing = set(one.words) ^ set(other.words)
    return min(map(len, differing), default=0) >= 6 and not differing <= given_names()


def _is_given_name_respelt(one: str, other: str) -> bool:
    """Josh and Joshua, or Alan and Allan; but not Daniel and Daniela, which are both known."""
    short, long = sorted((one, other), key=len)
    if len(short) < 4 or short == long or {short, long} <= given_names() or long == f"{short}a":
        return False
    return long.startswith(short) or _SOUNDS.sub(r"\1", short) == _SOUNDS.sub(r"\1", long)


def _root(name: Name) -> str | None:
    """Shared by Kurd, Kurds and Kurdish, and by Corsica and Corsican."""
    if name.kind == Kind.PERSON or name.is_acronym or name.region:
        return None
    root = _ENDING.sub("", name.key)
    return root if len(root) >= 4 else None


def _formal(person: PersonName) -> PersonName:
    """William for Bill."""
    return person._replace(given=(_FORMAL.get(person.given[0], person.given[0]), *person.given[1:]))


def _blocks(keys: Iterator[object]) -> Iterator[list[int]]:
    """The places of equal keys. A very large block is cut into pieces, so that pairs stay few."""
    blocks = defaultdict(list)
    for number, key in enumerate(keys):
        if key:
            blocks[key].append(number)
    for block in blocks.values():
        yield from (block[start : start + _LARGEST_BLOCK] for start in range(0, len(block) - 1, _LARGEST_BLOCK))


def _shortenings(names: Sequence[Name], odds: NameOdds) -> Iterator[tuple[int, int, float]]:
    """A short name, a longer one that it can stand for, and the odds if there is no other."""
    by_key, by_surname, by_initial = (defaultdict[str, list[int]](list) for _ in range(3))
    for number, name in enumerate(names):
        if not name.region or name.kind == Kind.PERSON:
            by_key[name.key].append(number)
            if name.person and not name.person.first:
                (by_initial if name.person.given else by_surname)[name.person.block].append(number)
    for long, name in enumerate(names):
        if (person := name.person) and person.given:
            for short in by_surname.get(person.family, ()):
                is_telling = (
                    names[short].kind == Kind.PERSON and person.family not in PERSONAL_NAMES.common_surnames_in_news
                )
                yield short, long, odds.from_surname if is_telling else odds.from_last_word
            for spelt in dict.fromkeys([person, _formal(person)]):
                for short in by_initial.get(spelt.block, ())[:_LARGEST_BLOCK]:
                    initialled = names[short].person
                    if initialled and len(name.key) > len(names[short].key) and compatible(initialled, spelt):
                        yield short, long, odds.initial
        if name.kind == Kind.PERSON:
            if len(name.words) > 1:
                yield from ((short, long, odds.from_given_name) for short in by_key.get(name.words[0], ()))
            continue
        for letters in sorted(name.acronyms()):
            yield from (
                (short, long, odds.from_acronym + _letters(letters, odds))
                for short in by_key.get(letters, ())
                if names[short].is_acronym
            )
        if name.kind != Kind.PLACE:
            for key in name.beginnings():
                yield from ((short, long, odds.from_beginning) for short in by_key.get(key, ()))
        for key in name.endings() if ENGLISH.joining.isdisjoint(name.words) and not name.region else ():
            if not name.person or key != name.words[-1]:
                yield from ((short, long, odds.from_ending) for short in by_key.get(key, ()))
