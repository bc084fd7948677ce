"""A few things that are typed over and over, such as departments. A rare spelling is a slip for a common one."""

import re
from collections import Counter

import numpy as np

from sameas.clustering.columns.kinds.kind import Forms, Kind, Sample, Trait, folded_forms
from sameas.clustering.comparisons.levels import Sense
from sameas.clustering.comparisons.words import WORDS
from sameas.text.languages import ENGLISH

_COMMON = 3  # rows; the same slip is seldom made that often
_LEAST_COMMON_SHARE = 0.6
_MOST_VALUES = 2000
_SHORTEST_MISTYPED = 5


def holds_labels(sample: Sample) -> bool:
    common = sample.counts[[bool(cell.strip()) for cell in sample.cells] & (sample.counts >= _COMMON)]
    return len(sample.cells) <= _MOST_VALUES and len(common) > 1 and common.sum() >= _LEAST_COMMON_SHARE * sample.filled


def _label_forms(cells: list[str], counts: np.ndarray) -> Forms:
    """Each cell as the one commoner label that it can stand for, if there is just one."""
    forms, rows, clipped = [_plain(form) for form in folded_forms(cells, counts)[0]], Counter[str](), set[str]()
    for cell, form, count in zip(cells, forms, counts.tolist(), strict=True):
        rows[form] += count
        clipped.update([form] if "." in cell else [])
    common = [form for form, count in rows.most_common(_MOST_VALUES) if form and count >= _COMMON]

    def meant(form: str) -> str:
        is_rare, others = rows[form] < _COMMON, [label for label in common if label[0] == form[:1] and label != form]
        fitting = [
            label
            for label in others
            if _is_acronym(form, label)
            or (rows[label], label) > (rows[form], form)
            and form.replace(" ", "") == label.replace(" ", "")
            or (is_rare and _is_slip(form.split(), label.split(), form in clipped))
        ]
        return fitting[0] if len(fitting) == 1 else form

    meaning = {form: meant(form) for form in rows}
    return [meaning[meaning[form]] for form in forms], None


def _plain(form: str) -> str:
    """Without "and", which "&" stands for, and without a last word such as "dept"."""
    words = [word for word in form.split() if word != "and"] or form.split()
    return " ".join(words[:-1] if len(words) > 1 and words[-1] in ENGLISH.group_words else words)


def _is_acronym(form: str, label: str) -> bool:
    return (
        " " in label
        and label.replace(" ", "").isalpha()
        and form.replace(" ", "") == _initials(label) != label.replace(" ", "")
    )


def _initials(label: str) -> str:
    return "".join(word[0] for word in label.split() if word not in ENGLISH.joining)


def _is_slip(typed: list[str], words: list[str], has_stop: bool) -> bool:
    return len(typed) == len(words) and all(
        one == word or _can_stand_for(one, word, has_stop) for one, word in zip(typed, words, strict=True)
    )


def _can_stand_for(typed: str, word: str, has_stop: bool) -> bool:
    """By a typo or an abbreviation. A word of the language, such as Austria beside Australia, is neither."""
    from sameas.text.lexicon import lexicon
    from sameas.text.typos import one_edit_away

    if len(typed) < 3 or not (typed + word).isalpha():
        return False
    if (has_stop and word.startswith(typed)) or word in (f"{typed}s", typed.removesuffix("s")):
        return True
    is_typo = len(word) >= _SHORTEST_MISTYPED and abs(len(typed) - len(word)) < 2 and word in one_edit_away(typed)
    is_contracted = not re.search("[aeiou]", typed[1:]) and re.match(".*".join(typed[:12]), word[:30]) is not None
    known = lexicon().word(typed) if is_typo else None
    return is_contracted or (known is not None and not (known.is_ordinary or known.is_proper or known.given))


LABEL = Kind(
    "label",
    WORDS,
    Trait.FEW | Trait.NAMING,
    _label_forms,
    # The forms have taken in every slip, so what is merely similar is another label.
    tells_apart=tuple(level.name for level in WORDS.levels if level.sense is Sense.SIMILAR),
    reads_whole_column=True,
)
