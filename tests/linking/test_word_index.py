"""The word index's short cuts against plain versions."""

from collections import Counter

import pytest

from sameas.kb.store.spelling import SpellingIndex, trigrams
from sameas.linking.candidates.word_index import typo_codes
from sameas.text.typos import one_edit_away
from sameas.text.words import code


@pytest.mark.parametrize("word", ["norwav", "москва", "ab𐐨çd", "𐐨" * 24])
def test_typo_codes_are_those_of_the_forms_one_edit_away(word):
    assert set(typo_codes(word).tolist()) == set(map(code, one_edit_away(word)))


@pytest.mark.parametrize("grams", [1, 2, 5])
@pytest.mark.parametrize("word", ["banana", "bandana", "банан", "nanas", "xyz"])
def test_sharing_gives_the_keys_with_the_rarest_trigrams(word, grams):
    names = ["banana", "band", "ripe banana", "bandana", "банан", "nana"]
    keys, held = (part.tolist() for part in trigrams(names))
    uses, own = Counter(held), trigrams([word])[1].tolist()
    rarest = [gram for _, gram in sorted((uses[gram], gram) for gram in own) if uses[gram] or grams == 1][:grams]
    expected = [key for gram in rarest for key, other in zip(keys, held, strict=True) if other == gram]
    assert SpellingIndex.of(names).sharing(word, grams).tolist() == expected
