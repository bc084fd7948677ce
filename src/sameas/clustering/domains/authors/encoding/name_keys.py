"""A name as one number, which holds its block, surname and first name; and as text that is quick to parse."""

from zlib import crc32

import numpy as np

from sameas.text.person_names import PersonName

# From the top: 31 bits of the surname, 8 of the initial and 24 of the first name. A part that is absent is 0.
_FIRST_BITS = 0xFFFFFF
_GIVEN_BITS = 0xFFFFFFFF


def name_key(name: PersonName) -> int:
    return family_key(name.family) | given_key(name.given[0] if name.given else "") if name.family else 0


def family_key(family: str) -> int:
    return (crc32(family.encode()) >> 1 or 1) << 32 if family else 0


def given_key(word: str) -> int:
    if not word:
        return 0
    first = 0 if word.endswith(".") else crc32(word.replace("-", "").encode()) % _FIRST_BITS + 1
    return (ord(word[0]) % 255 + 1) << 24 | first


def block_of(keys: np.ndarray) -> np.ndarray:
    """The key of the name with its first name cut to an initial."""
    return keys & ~_FIRST_BITS


def family_of(keys: np.ndarray) -> np.ndarray:
    return keys >> 32


def given_of(keys: np.ndarray) -> np.ndarray:
    return keys & _GIVEN_BITS


def name_text(name: PersonName) -> str:
    return f"{name.family}|{' '.join(name.given)}|{name.suffix}"


def name_from_text(text: str) -> PersonName:
    family, given, suffix = text.rsplit("|", 2)
    return PersonName(tuple(given.split()), family, suffix)
