"""Whether an entity is a person, a place or an organisation."""

from sameas.text.languages import ENGLISH, words_with_role
from sameas.text.legal_forms import legal_words
from sameas.text.lexicon import lexicon
from sameas.text.words import WORD, fold, stem

KINDS = ("person", "place", "organisation")
# spaCy's labels for a people and for a building do not say what the KB would call the entity.
_UNCLEAR_LABELS = ("norp", "fac", "misc", "entity")


def kind_of_type(type: str) -> str | None:
    """The kind of a KB's type or a recogniser's label. It is "other" for a product, say, and None if unclear."""
    words = WORD.findall(type.lower())
    for word in reversed(words):
        for kind in KINDS:
            if word in words_with_role(f"{kind}_type") or stem(word) in words_with_role(f"{kind}_type"):
                return kind
    return "other" if words and words[0] not in _UNCLEAR_LABELS else None


def kind_of_name(name: str) -> str | None:
    """The kind that a name's own words show, as those of "Acme Ltd", "Ana Reyes" and "Reyes, Ana" do."""
    surname, _, given = name.partition(" (")[0].partition(", ")
    words = fold(f"{given} {surname}").split()
    if len(words) < 2:
        return None
    if fold(name).split()[-1] in legal_words():
        return "organisation"
    entries = [lexicon().word(word) for word in words]
    if len(words) > 4 or not all(map(str.isalpha, words)) or not ENGLISH.heads.isdisjoint(words):
        return None
    is_plain = any(
        entry.is_only_ordinary and len(word) > 3 and not (entry.family or entry.given)
        for word, entry in zip(words, entries, strict=True)
    )
    return "person" if (entries[0].given or entries[-1].family) and not is_plain else None
