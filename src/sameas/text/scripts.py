"""Bringing the folded cells of one column into one script, so that a name meets its Latin spelling."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from sameas.text.languages import Language

# These are compiled on first use, since that takes milliseconds. A lone Greek letter is a symbol: 5 μg is not 5 mg.
_ALPHABETIC = r"[\u0400-\u052f]+|[α-ω]{2,}"
_HAN, _KANA, _ARABIC = r"[\u3400-\u9fff]", r"[\u3041-\u30ff]", r"[\u0621-\u06d3]+"
_HAN_NUMBER = "{0}(?: {0})*".format("[〇一二三四五六七八九十廿卅百千]")
_LATIN_WORD = re.compile(r"\b[a-z]{2,}\b")
_LEAST_LATIN, _LONGEST_NUMBER = 0.02, 30


def depends_on_column(cells: Sequence[str]) -> bool:
    """Whether a cell's script may be changed for the sake of the other cells."""
    return re.search(f"{_HAN}|{_ARABIC}", "".join(cells)) is not None


def in_one_script(cells: list[str], counts: Sequence[int]) -> list[str]:
    """Cyrillic and Greek always become Latin. Chinese and Arabic lose too much by that, and change only if mixed."""
    if not re.search(r"[^\0-\u036f]", text := "\n".join(cells)):
        return cells
    cells = re.sub(_ALPHABETIC, lambda word: _romanised(word[0]), text).split("\n")
    if not depends_on_column(cells):
        return cells
    latin = sum(count for cell, count in zip(cells, counts, strict=True) if cell.isascii() and _LATIN_WORD.search(cell))
    chinese = sum(count for cell, count in zip(cells, counts, strict=True) if re.search(_HAN, cell))
    # Japanese reads the same characters otherwise.
    if min(latin, chinese) > _LEAST_LATIN * sum(counts) and not re.search(_KANA, text):
        cells = _in_pinyin(cells)
    elif re.search(rf"[0-9] {_HAN}", text):
        cells = re.sub(_HAN_NUMBER, lambda run: str(_han_number(run[0])), text).split("\n")
    return _in_arabic(cells) if re.search(_ARABIC, text) else cells


@cache
def _romanised(word: str) -> str:
    from anyascii import anyascii

    for letters, latin in Language("el").section("digraphs").items():
        word = word.replace(letters, latin)
    return re.sub("[^a-z]", "", anyascii(word).lower())


def _in_pinyin(cells: list[str]) -> list[str]:
    """A syllable a word, as each character is one: Xiuhua becomes xiu hua."""
    syllable = Language("zh").patterns["syllable"]
    all_syllables = re.compile(f"(?:{syllable.pattern}){{2,3}}")

    def split(word: re.Match[str]) -> str:
        is_pinyin = all_syllables.fullmatch(word[0]) and "".join(parts := syllable.findall(word[0])) == word[0]
        return " ".join(parts) if is_pinyin else word[0]

    return re.sub(_HAN, lambda sign: _romanised(sign[0]), _LATIN_WORD.sub(split, "\n".join(cells))).split("\n")


def _han_number(numerals: str) -> int:
    """二 七 and 二 十 七 are both 27."""
    total = digits = 0
    for value in (int(unicodedata.numeric(numeral)) for numeral in numerals.split()[:_LONGEST_NUMBER]):
        total, digits = (total, 10 * digits + value) if value < 10 else (total + (digits or 1) * value, 0)
    return total + digits


def _in_arabic(cells: list[str]) -> list[str]:
    """Arabic leaves out short vowels, so a Latin word becomes the one Arabic word of the column that it can spell."""
    arabic, article = Language("ar"), Language("ar").patterns["article"]
    text = article.sub("", "\n".join(cells))
    if not _LATIN_WORD.search(text):
        return cells
    spellings, by_outline = arabic.section("letters"), defaultdict(list)
    for word in sorted(set(re.findall(_ARABIC, text))):
        if all(letter in spellings for letter in word):
            by_outline[_outline("".join(spellings[letter].split("|")[0] for letter in word))].append(word)

    @cache
    def as_arabic(latin: str) -> str:
        fitting = [word for word in by_outline.get(_outline(latin), ()) if _spelling_of(word).fullmatch(latin)]
        # Of Hasan and Husayn, both of which "hussain" fits, the longer explains more of its vowels.
        longest = [word for word in fitting if len(word) == max(map(len, fitting))]
        return longest[0] if len(longest) == 1 else latin

    return _LATIN_WORD.sub(lambda word: as_arabic(word[0]), text).split("\n")


def _outline(latin: str) -> str:
    """The consonants that every spelling of a word has, for finding the few words to try."""
    return re.sub(r"(.)\1+", r"\1", re.sub("[^bflmnr]", "", latin))


def _spelling_of(word: str) -> re.Pattern[str]:
    """Each letter once or doubled, with perhaps one short vowel after it."""
    spellings = Language("ar").section("letters")
    return re.compile("".join(f"(?:{spellings[letter]}){{1,2}}[aeiou]?" for letter in word))
