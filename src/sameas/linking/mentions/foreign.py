"""What a text that is not English adds to the KB's names as they stand, and what it takes from them."""

import re
from collections.abc import Iterator
from itertools import pairwise

from sameas.linking.candidates.inflected import LONGEST_NAME
from sameas.linking.candidates.matcher import NameMatcher
from sameas.linking.mentions import Span
from sameas.linking.mentions.capitals import Capitals
from sameas.text.inflection import is_common_noun
from sameas.text.languages import words_with_role
from sameas.text.words import WORD, fold

_JOINS = re.compile(r"[ \xa0]|\r?\n|[-'’]")
_MOST_BEARERS = 10


def inflected_names(capitals: Capitals, matcher: NameMatcher) -> Iterator[Span]:
    """The longest that starts at each word. They may overlap."""
    words, has_terms = capitals.words, matcher.inflected.has_terms(capitals.language) and not matcher.title_sources
    for number, first in enumerate(words):
        if first[0][0].islower() and (not has_terms or first[0] in capitals.language.roles):
            continue
        run = [first]
        for word in words[number + 1 : number + LONGEST_NAME]:
            if not _JOINS.fullmatch(capitals.text, run[-1].end(), word.start()):
                break
            run.append(word)
        found = matcher.inflected.keys_from([word[0] for word in run], capitals.language)
        if ends := [word.end() for word, keys in zip(run, found, strict=False) if keys]:
            span = first.start(), ends[-1]
            if matcher.inflected.bases(capitals.text[slice(*span)], capitals.language):
                yield span


def ordinary_words(capitals: Capitals, matcher: NameMatcher) -> set[Span]:
    """Words that are spelt like names and are none. The NIL decision was fitted on English, and would link them."""
    language, words = capitals.language, capitals.words
    found = set()
    if not (capitals.is_caseless or matcher.title_sources or matcher.inflected.has_terms(language)):
        plain = (word for word in words if word[0].islower() and capitals.lexicon.word(word[0]).is_ordinary)
        found |= {word.span() for word in plain if not _is_spelt_so(word[0], matcher)}
    # German towns take no article, so "das Essen" is a meal. Firms and rivers do.
    for before, word in pairwise(words) if language.capitalises_nouns else ():
        has_article = "article" in language.roles.get(before[0].lower(), ()) and before.end() + 1 == word.start()
        if has_article and _is_only_towns(word[0], matcher) and is_common_noun(word[0], language):
            found.add(word.span())
    return found


def _is_spelt_so(name: str, matcher: NameMatcher) -> bool:
    key = fold(name)
    return any(key in index.keys and index.is_spelt(index.keys[key], name) for index in matcher.indexes)


def _is_only_towns(name: str, matcher: NameMatcher) -> bool:
    """By each bearer's type, or else by the first word of its description."""
    kb, key = matcher.kb, matcher.kb.names.keys.get(fold(name))
    bearers = [] if key is None else kb.names.entity[kb.names.postings(key)][:_MOST_BEARERS].tolist()
    kinds = (WORD.search(kb.type_names[kb.type.item(entity)] or kb.description[entity]) for entity in bearers)
    return bool(bearers) and all(kind and kind[0].lower() in words_with_role("town_type") for kind in kinds)
