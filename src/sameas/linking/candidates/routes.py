"""The ways in which a name leads to a key of the KB. Each is a feature, under its name in lower case."""

from enum import IntEnum


class Route(IntEnum):
    NAMED = 0
    """The name is the key."""
    SIMILAR = 1
    """By trigram search. The next six are the methods of `Variants`."""
    RESPELT = 2
    CLIPPED = 3
    ACRONYM = 4
    ADJECTIVE = 5
    LONGER = 6
    SHORTER = 7
    ANTECEDENT = 8
    """The key of a longer mention in the text."""
    SHORT_FORM = 9
    """The key of an abbreviation itself, though the text defines it."""
    CODE = 10
    """The name is the entity's id."""
    DERIVED = 11
    """The key has all the name's words. The routes below say how the name was derived from it."""
    SAID = 12
    """The share of the key's information that the name gives."""
    BARE = 13
    """Only an article or a legal form is left out."""
    OPENING = 14
    """The words are the key's first ones, in order."""
    CLOSING = 15
    REORDERED = 16
    RAREST_SAID = 17
    MENDED = 18
    """A word has a typo or another ending."""
    INITIALLED = 19
    """A given name is an initial or a nickname."""
    VARIANT_UNSAID = 20
    """The key goes on with a number or an edition: "XR-200" of "XR-200 Pro"."""
    OBJECT = 21
    """The words follow a preposition in the key: "XR-200" of "Wall Mount for XR-200"."""
    FORM_ADDED = 22
    """The name has a legal form, and the key has none."""
    PADDED = 23
    """The name has a small word that the key lacks: "working in capital"."""
    MEANING = 24
    """The key's vector is near the name's, in a KB with a sentence encoder."""
