"""Extra doubt about names that were found without training.

Confidence is fitted to mentions that somebody marked as being of the KB's kind. Most capitalised words are not, and in
a large KB nearly each of them looks like something: "NASA" like Punāsa.
"""

import re

import numpy as np

from sameas.kb.ragged import flatten
from sameas.linking.coherence.scoring import Scored, Shortlist
from sameas.linking.features.local import extra_words
from sameas.linking.mentions.products import Products
from sameas.linking.mentions.rules import Rules
from sameas.linking.passages import Name
from sameas.text.english_vocabulary import HEADS, TITLES, is_everyday
from sameas.text.given_names import GIVEN_NAMES
from sameas.text.model_numbers import has_model_number
from sameas.text.words import code, stems

_STRONG_DOUBT = 5.0
_ENOUGH_SAID = 0.6
_PLACE_TYPES = frozenset(["city", "town", "village", "district", "county", "municipality", "settlement", "place"])
_WORD_BEFORE = re.compile(r"(\w+)(\.?) $")
_SPEAKS = re.compile(r" (?:said|says|told|added|wrote)\b|, \d\d,")
_PLACE_WORDS = frozenset(["in", "at", "near", "from", "of", "to"])


def doubts(rules: Rules, shortlist: Shortlist, scored: Scored) -> np.ndarray:
    """What to add to the log-odds of NIL, for each name that has candidates."""
    candidates, passage, kb = shortlist.candidates, shortlist.passage, shortlist.kb
    best = candidates.best(scored.scores)
    routes = ("named", "taught", "antecedent", "short_form", "clipped", "respelt", "reworded", "acronym", "adjective")
    taken = np.stack([candidates[route][best] > 0 for route in routes], 1).tolist()
    added = np.zeros(len(best))
    for number, (row, flags) in enumerate(zip(best.tolist(), taken, strict=True)):
        name, by = passage.names[candidates.owner.item(row)], dict(zip(routes, flags, strict=True))
        is_word, support = " " not in name.key, max(scored.support.item(row), 0)
        if by["antecedent"] or by["short_form"] or by["clipped"]:
            continue
        if by["named"] or by["taught"] or (by["adjective"] and rules.is_people(name.key)):
            kind = kb.type_names[kb.type.item(candidates.entity.item(row))].lower()
            is_doubted = is_word and name.qualifier < 0 and _is_surname(name)
            is_doubted |= is_word and kind in _PLACE_TYPES and _is_no_place(rules, name, passage.text)
            added[number] = _STRONG_DOUBT * is_doubted
        elif by["acronym"]:
            added[number] = 0 if "." in name.text else max(_STRONG_DOUBT - 2 * support, 0)
        elif is_word and by["respelt"] and not by["reworded"]:
            added[number] = max(_STRONG_DOUBT - 2 * support, 0)
        elif by["reworded"]:
            # The plural of a term is that term, but "Smith" is not The Smiths.
            is_term = name.text.islower() or (name.key.endswith("s") and not rules.proper_names)
            added[number] = _STRONG_DOUBT * (is_word and not is_term)
        elif not by["respelt"] and not name.definition:
            added[number] = _STRONG_DOUBT
    return added


def product_fit(products: Products, shortlist: Shortlist) -> np.ndarray:
    """What to multiply each candidate's probability by: "flat panel" says too little of a title to pick its product."""
    candidates, names = shortlist.candidates, shortlist.passage.names
    keys = [products.meant(name.key) or name.key for name in names]
    words = flatten([list(set(map(code, stems(key)))) for key in keys])
    row, _, weight, is_unsaid = extra_words(shortlist.kb, candidates.entity, candidates.owner, words)
    said, total = (np.bincount(row, part, len(candidates.owner)) for part in (weight * ~is_unsaid, weight))
    is_coded = np.array([" " not in key or has_model_number(key) for key in keys])
    is_coded |= [has_model_number(name.text) for name in names]
    return np.where(is_coded[candidates.owner], 1, np.clip(said / np.maximum(total * _ENOUGH_SAID, 1e-9), 0.1, 1))


def _is_surname(name: Name) -> bool:
    """Whether it ends a longer mention that reads as a person's name: "Hilton", after "Paris Hilton"."""
    for words in map(str.split, name.antecedents):
        is_personal = words[0] in GIVEN_NAMES or not any(is_everyday(word) for word in words[:-1] if len(word) > 1)
        if words[-1] == name.key and len(words) <= 4 and is_personal and HEADS.isdisjoint(words[:-1]):
            return True
    return False


def _is_no_place(rules: Rules, name: Name, text: str) -> bool:
    """As in "Mr. Lincoln", "Emma said" and "the Police"."""
    before = {_word_before(text, start) for start, _ in name.spans}
    if not before.isdisjoint(_PLACE_WORDS):
        return False
    if not before.isdisjoint(TITLES):
        return True
    # Capitals speak too: "Moscow said".
    speaks = any(_SPEAKS.match(text, end) for _, end in name.spans)
    is_suspect = speaks or name.key in GIVEN_NAMES or is_everyday(name.key)
    return is_suspect and name.qualifier < 0 and not rules.variants.is_prominent(name.key)


def _word_before(text: str, start: int) -> str:
    """In lower case, unless it ends a sentence."""
    found = _WORD_BEFORE.search(text, max(0, start - 20), start)
    return found[1].lower() if found and not (found[2] and len(found[1]) > 4) else ""
