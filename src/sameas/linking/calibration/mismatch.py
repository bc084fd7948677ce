"""Telling a different name that shares a word with an entity's from another way of writing that entity's name."""

from functools import partial
from os.path import commonprefix

from sameas.linking.calibration.wording import Evidence
from sameas.text.figures.model_numbers import spaced
from sameas.text.languages import ENGLISH
from sameas.text.legal_forms import legal_words
from sameas.text.lexicon import lexicon
from sameas.text.words import WORD, fold

MISMATCH_FEATURES = ("strange_words", "strange_name", "strange_number", "strange_given")


def mismatched_words(typed: str, name: str) -> Evidence:
    """Describe the words of a loose match that are like none of the entity's.

    "Oliver" is one, in "Oliver Quenby" for Marisol Quenby.
    """
    own = spaced(fold(name)).split()

    def is_strange(word: str) -> bool:
        return word not in own and (word.isdigit() or not any(map(partial(_are_alike, word), own)))

    function, legal = ENGLISH.function, legal_words()
    words = [word for word in WORD.findall(spaced(typed)) if word.lower() not in function and word.lower() not in legal]
    strange = [word for word in words if is_strange(fold(word))]
    return {
        "strange_words": len(strange),
        "strange_name": any(word[0].isupper() for word in strange),
        "strange_number": any(word.isdigit() or len(word) == 1 for word in strange),
        "strange_given": bool(strange) and strange[0] == words[0] and lexicon().word(words[0]).given > 0,
    }


def _are_alike(word: str, other: str) -> bool:
    """Whether most of one word is a prefix or suffix of the other, as after a typo, a clipping or an inflection."""
    if lexicon().word(word).given > 1 and not other.startswith(word):  # Mary is no typo for Mark
        return False
    shared = len(commonprefix([word, other])) + len(commonprefix([word[::-1], other[::-1]]))
    return word[0] == other[0] and shared >= max(3, 0.7 * min(len(word), len(other)))
