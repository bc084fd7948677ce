"""Words that are one typo apart. The first letter always stays, since a word with another is mostly another word."""

from os.path import commonprefix
from string import ascii_lowercase


def is_typo(typed: str, key: str) -> bool:
    """Whether one long word differs from another by a letter left out, added or changed."""
    if len(typed) < 7 or " " in typed or abs(len(typed) - len(key)) > 1 or typed[0] != key[0] or typed == key:
        return False
    same = len(commonprefix([typed, key]))
    return typed[same + (len(typed) >= len(key)) :] == key[same + (len(key) >= len(typed)) :] and typed.isalpha()


def one_edit_away(word: str) -> list[str]:
    """The word with a letter left out, added or changed, or with two swapped."""
    forms = []
    for cut in range(1, len(word) + 1):
        head, tail = word[:cut], word[cut:]
        forms += [head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]]
        for rest in (tail, tail[1:]):
            forms += (head + f"{rest} {head}".join(ascii_lowercase) + rest).split(" ")
    return forms


def unswapped(key: str) -> list[str]:
    """A key with two letters swapped back, or a doubled one made single. Trigram search misses such typos."""
    if not 6 <= len(key) <= 16:
        return []
    swapped = [key[:n] + key[n + 1] + key[n] + key[n + 2 :] for n in range(1, len(key) - 1)]
    return swapped + [key[:n] + key[n + 1 :] for n in range(1, len(key)) if key[n] == key[n - 1]]
