"""The one matcher of names: from a typed name to the keys that it may stand for, and the route to each.

A key is a folded alias. Finding candidates and finding mentions both ask this class, so they agree on what matches.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from sameas.kb.knowledge_base import KnowledgeBase
from sameas.kb.store.names import BRAND_SOURCE, CODE_SOURCE, NameIndex
from sameas.linking.candidates.derived import DerivedNames, is_about
from sameas.linking.candidates.inflected import InflectedNames
from sameas.linking.candidates.routes import Route
from sameas.linking.candidates.variants import Variants, may_be_demonym
from sameas.linking.passages import Name
from sameas.text.abbreviations import looks_abbreviated
from sameas.text.figures.model_numbers import has_model_number, spaced
from sameas.text.words import fold, spelling_code, stems

FULL_STRENGTH = 1000
_CACHED_FORMS = 1 << 15
_SHORTEST_CODE, _MOSTLY_SAID = 5, 0.6


class Form(NamedTuple):
    """One way of writing a name, with the keys that it matches."""

    hits: list[int]
    """Four numbers for each match: the index, the key in it, the route, and the route's strength in thousandths."""
    key: str
    spelling: int
    query: str | None
    """For the trigram search, if that is needed. It runs once for all the names of a batch."""
    entity: int = -1
    """The entity whose id the name is, if any."""


class NameMatcher:
    def __init__(
        self,
        store: KnowledgeBase,
        taught: NameIndex | None = None,
        is_loose: bool = True,
        derives: bool = True,
        variants: Variants | None = None,
    ) -> None:
        """`taught` are aliases from labels. Pass another matcher's `variants` to save indexing them again.

        Unless it `is_loose`, a name matches only its own key. Unless it `derives`, it matches no derived names.
        """
        self.kb = kb = store.snapshot.segment
        self.indexes = [kb.names, taught] if taught else [kb.names]
        sources, self.proper_names = store.snapshot.manifest["alias_sources"], store.snapshot.manifest["proper_names"]
        self.has_products = BRAND_SOURCE in sources or CODE_SOURCE in sources
        titles = sum(1 << bit for bit, source in enumerate(sources) if source not in ("anchors", "disambiguation"))
        self.title_sources = titles if "anchors" in sources else 0
        # A KB of terms lacks many of their wordings. One of proper names, or with anchor counts, lists most aliases.
        self.trusts_aliases = self.proper_names or bool(self.title_sources)
        self.variants = variants or Variants(kb)
        self.derived = DerivedNames(kb.names, has_terms=not self.trusts_aliases)
        self.inflected = InflectedNames(kb, self.indexes, self.derived.words, self.proper_names)
        self._is_loose, self.derives = is_loose, is_loose and derives
        self._form = lru_cache(_CACHED_FORMS)(self._match)

    def __call__(self, name: Name) -> list[Form]:
        """The name as the text defines it, uninflected, or as typed; and then with any abbreviation in it spelt out."""
        if not (self._is_loose and (name.definition or name.bases or name.antecedents or name.expansion)):
            return [self._form(name.text)]
        form, *others = map(self._form, [name.definition] if name.definition else name.bases or [name.text])
        if name.definition:
            form = form._replace(hits=form.hits + self._hits(name.key, Route.SHORT_FORM))
        for key in name.antecedents:
            form = form._replace(hits=form.hits + self._antecedent_hits(name, key))
        return [form, *others, self._form(name.expansion)] if name.expansion else [form, *others]

    def _hits(self, key: str, route: Route) -> list[int]:
        hits: list[int] = []
        for number, index in enumerate(self.indexes):
            if (found := index.keys.get(key)) is not None:
                hits += (number, found, route, FULL_STRENGTH)
        return hits

    def _antecedent_hits(self, name: Name, longer: str) -> list[int]:
        if (
            self.derives and not name.text.isalpha() and has_model_number(name.text)
        ):  # "XR-200" is not short for "XR-200 Pro"
            return []
        if (hits := self._hits(longer, Route.ANTECEDENT)) or not self.derives:
            return hits
        whole = (key for key, derivation in self.derived(longer) if derivation[Route.SAID] > _MOSTLY_SAID)
        return [value for key in whole for value in (0, key, Route.ANTECEDENT, FULL_STRENGTH)]

    def _match(self, text: str) -> Form:
        key = fold(text)
        hits = self._hits(key, Route.NAMED)
        is_known = bool(hits)
        is_searched = self._is_loose and not (is_known and self.trusts_aliases)
        # Without the function word "at", "AT&T" has too few letters to compare.
        if is_searched and self.proper_names and key.isascii():
            is_searched = max(map(len, stems(key)), default=0) > 1
        variants = dict(self._variant_keys(text, key, is_known)) if self._is_loose else {}
        is_adjective = not is_known and variants.get(Route.ADJECTIVE)
        if is_adjective and self.derives and self.proper_names and may_be_demonym(key):
            # "Canadian" is not short for Canadian County.
            variants, is_known, is_searched = {Route.ADJECTIVE: variants[Route.ADJECTIVE]}, True, False
        for route, keys in variants.items():
            if keys and route == Route.LONGER and self.derives:
                keys = [found for found in keys if not is_about(self.kb.names.keys.restore_key(found), key)]
            for found in keys:
                hits += (0, found, route, FULL_STRENGTH)
        if self.derives and (not is_known or (self.derived.is_small and not text.islower())):
            for found, derivation in self.derived(key):
                for route, strength in derivation.items():
                    hits += (0, found, route, round(strength * FULL_STRENGTH)) if strength else ()
        query = " ".join(stems(key)) if is_searched else None
        return Form(hits, key, spelling_code(text), query, self._entity_with_id(text))

    def _entity_with_id(self, text: str) -> int:
        """For a product code, however it is spaced and cased. Otherwise -1."""
        if text.replace(" ", "").isalpha():
            return -1
        if not (self.derives and sum(map(str.isalnum, text)) >= _SHORTEST_CODE and has_model_number(text)):
            return -1
        codes = (text, text.upper(), spaced(text).upper().replace(" ", "-"))
        return next((self.kb.ids[id] for id in codes if id in self.kb.ids), -1)

    def _variant_keys(self, text: str, key: str, is_known: bool) -> Iterator[tuple[Route, list[int]]]:
        variants, is_one_word = self.variants, " " not in key
        if text.endswith(".") and not text[0].islower():
            yield Route.CLIPPED, variants.clipped(key)
        may_be_initials = len(key) <= 6 and (not is_known or "." in text)
        if may_be_initials and (looks_abbreviated(text) or (text.islower() and " " not in text and self.derives)):
            yield Route.ACRONYM, variants.acronym(key, "&" in text)
        if not is_known or (self.proper_names and is_one_word):
            yield Route.ADJECTIVE, variants.adjective(key)
        if not is_known or self.proper_names:
            yield Route.LONGER, variants.longer(key)
        if not is_one_word:
            yield Route.RESPELT, variants.respelt(key)
        if not is_known:
            yield (Route.RESPELT, variants.mistyped(key)) if is_one_word else (Route.SHORTER, variants.shorter(key))
