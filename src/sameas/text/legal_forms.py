"""The words that end a firm's registered name, and that people leave out."""

from functools import cache

from sameas.text.languages import ENGLISH
from sameas.text.words import fold_word


@cache
def legal_words() -> frozenset[str]:
    from cleanco.termdata import terms_by_type

    listed = {fold_word(term) for terms in terms_by_type.values() for term in terms if " " not in term}
    return frozenset(filter(str.isalpha, listed)).union(ENGLISH.more_legal_forms)


def bare_words(key: str) -> list[str]:
    """A folded name without its article and legal form: "the acme group inc" is "acme"."""
    words = key.split()
    if len(words) > 1 and words[0] == "the":
        del words[0]
    while len(words) > 1 and (words[-1] in legal_words() or words[-1] == "and"):
        words.pop()
    return words
