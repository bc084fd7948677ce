"""From a name as a sentence inflects it to the name as the KB has it: "Нижнем Новгороде" to Нижний Новгород."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

from sameas.kb.store.names import NameIndex
from sameas.kb.store.segment import Segment
from sameas.linking.candidates.word_index import WordIndex
from sameas.text.inflection import base_forms, is_common_noun
from sameas.text.languages import Language
from sameas.text.lexicon import lexicon
from sameas.text.words import WORD, fold

LONGEST_NAME = 8
_KEPT, _SAMPLED_NAMES, _CACHED_NAMES = 3, 200, 1 << 14


class InflectedNames:
    """Forms are guessed from the text's side and looked up, so a KB stores nothing for them."""

    def __init__(self, kb: Segment, indexes: Sequence[NameIndex], words: WordIndex, proper_names: bool) -> None:
        self._kb, self._indexes, self._words, self._proper_names = kb, indexes, words, proper_names
        self.bases = lru_cache(_CACHED_NAMES)(self._bases)
        self.has_terms = cache(self._has_terms)

    def keys_from(self, words: Sequence[str], language: Language) -> Iterator[list[str]]:
        """The keys that the first word may be a form of, then those for the first two, and so on while any may fit."""
        keys, starts = self._kb.names.keys, [""]
        for number, word in enumerate(words):
            forms = [start + form for start in starts for form in base_forms(word, language)]
            yield [form for form in forms if form in keys and (number or self._may_be_name(form, language))]
            if not (starts := [f"{form} " for form in forms if next(keys.iterkeys(f"{form} "), None)]):
                return

    def _bases(self, name: str, language: Language) -> tuple[str, ...]:
        """How the KB would write it. There are none if the KB has it as it stands."""
        words, key = WORD.findall(name), fold(name)
        if not 0 < len(words) <= LONGEST_NAME or any(key in index.keys for index in self._indexes):
            return ()
        found = list(self.keys_from(words, language))
        keys = (found[-1] if len(found) == len(words) else []) or self._parts_of_keys(words, language)
        return () if key in keys else tuple(self._spelt(base, name) for base in keys[:_KEPT])

    def _parts_of_keys(self, words: list[str], language: Language) -> list[str]:
        """Forms whose words are all in one longer key, as "Пушкину" has one in Александр Пушкин."""
        found: dict[str, frozenset[int] | None] = {"": None}
        for word in words:
            holders = {form: self._words.keys_with_exactly(form) for form in base_forms(word, language)}
            found = {
                f"{start} {form}".lstrip(): shared
                for start, so_far in found.items()
                for form, keys in holders.items()
                if (shared := keys if so_far is None else keys & so_far)
            }
        if len(words) > 1:
            return list(found)
        # A given name alone says too little.
        return [form for form in found if self._may_be_name(form, language) and not lexicon().word(form).given]

    def _has_terms(self, language: Language) -> bool:
        """Whether most of the KB's names end in an ordinary word. Unlike `proper_names`, this suits a small KB."""
        size, entry = len(self._kb.ids), lexicon(language).word
        names = (self._kb.name[entity].partition(" (")[0] for entity in range(0, size, size // _SAMPLED_NAMES + 1))
        ends = [name.rpartition(" ")[2] for name in names]
        ordinary = sum(end.islower() or entry(end).is_only_ordinary for end in ends)
        return not self._proper_names and 2 * ordinary > len(ends)

    def _may_be_name(self, word: str, language: Language) -> bool:
        """In German, "Hallen" are halls, and no form of the town of Halle."""
        return self.has_terms(language) or not (language.capitalises_nouns and is_common_noun(word, language))

    def _spelt(self, key: str, typed: str) -> str:
        names = self._kb.names
        if typed.islower():
            return key
        bearers = names.entity[names.postings(names.keys[key])][:_KEPT].tolist() if key in names.keys else []
        return next((own for entity in bearers if fold(own := self._kb.name[entity]) == key), key.title())
