"""Where a cell differs from the one that it is compared with."""

import re
from difflib import SequenceMatcher

LONGEST_CELL = 400

_PIECE = re.compile(r"(\w+)")
_TYPO_SIMILARITY = 0.6


def shortened(text: str) -> str:
    return text if len(text) <= LONGEST_CELL else f"{text[:LONGEST_CELL]}…"


def differences(text: str, reference: str) -> list[str]:
    """`text` in pieces, of which every second one differs. Case, punctuation and the order of words do not count.

    In a word with a typo, only the wrong letters are marked. A word that only lacks letters is marked whole.
    """
    text, theirs = shortened(text), dict.fromkeys(_PIECE.findall(reference[: 10 * LONGEST_CELL].lower()))
    if not theirs:
        return [text]
    ours = set(_PIECE.findall(text.lower()))
    unmatched = [word for word in theirs if word not in ours][:20]
    pieces = [""]
    for place, piece in enumerate(_PIECE.split(text)):
        is_known = place % 2 == 0 or piece.lower() in theirs
        for letter, differs in zip(
            piece, [False] * len(piece) if is_known else _differing_letters(piece, unmatched), strict=True
        ):
            if differs == (len(pieces) % 2 == 1):
                pieces.append("")
            pieces[-1] += letter
    # Join two differences that only spaces or punctuation separate.
    for place in reversed(range(2, len(pieces) - 1, 2)):
        if not _PIECE.search(pieces[place]):
            pieces[place - 1 : place + 2] = ["".join(pieces[place - 1 : place + 2])]
    return pieces


def _differing_letters(word: str, others: list[str]) -> list[bool]:
    letters, differs = [letter.lower() for letter in word], [True] * len(word)
    closest = max((SequenceMatcher(None, letters, other) for other in others), key=SequenceMatcher.ratio, default=None)
    if closest and closest.ratio() >= _TYPO_SIMILARITY:
        for start, _, size in closest.get_matching_blocks():
            differs[start : start + size] = [False] * size
    return differs if any(differs) else [True] * len(word)
