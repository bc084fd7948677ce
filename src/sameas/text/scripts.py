"""Bringing the folded cells of one column into one script, so that a name meets its Latin spelling."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import filterfalse

from sameas.text.languages import Language

# These are compiled on first use, since that takes milliseconds. A lone Greek letter is a symbol: 5 μg is not 5 mg.
_ALPHABETIC = r"[\u0400-\u052f]+|[α-ω]{2,}"
_HAN, _KANA, _ARABIC = r"[\u3400-\u9fff]", r"[\u3041-\u30ff]", r"[\u0621-\u06d3]+"
_HAN_NUMBER = "{0}(?: {0})*".format("[〇一二三四五六七八九十廿卅百千]")
_LATIN_WORD = re.compile(r"\b[a-z]{2,}\b")
_UNSURE_LETTERS = {code: None for code in range(32, 128) if chr(code) not in "bflmnr"}
_LEAST_LATIN, _LONGEST_NUMBER = 0.02, 30


def depends_on_column(cells: Sequence[str]) -> bool:
    """Whether a cell's script may be changed for the sake of the other cells."""
    return re.search(f"{_HAN}|{_ARABIC}", "".join(cells)) is not None


def in_one_script(cells: list[str], counts: Sequence[int]) -> list[str]:
    """Cyrillic and Greek always become Latin. Chinese and Arabic lose too much by that, and change only if mixed."""
    # Most columns have few cells in other scripts, and only those are searched.
    if not re.search(r"[^\0-\u036f]", foreign := "\n".join(filterfalse(str.isascii, cells))):
        return cells
    cells = _replaced(_ALPHABETIC, _romanised, cells)
    chinese = sum(
        count for cell, count in zip(cells, counts, strict=True) if not cell.isascii() and re.search(_HAN, cell)
    )
    least = _LEAST_LATIN * sum(counts)
    latin = (count for cell, count in zip(cells, counts, strict=True) if cell.isascii() and _LATIN_WORD.search(cell))
    # Japanese reads the same characters otherwise.
    if chinese > least and sum(latin) > least and not re.search(_KANA, foreign):
        cells = _in_pinyin(cells)
    elif re.search(rf"[0-9] {_HAN}", foreign):
        cells = _replaced(_HAN_NUMBER, _han_number, cells)
    return _in_arabic(cells) if re.search(_ARABIC, foreign) else cells


def _replaced(pattern: str, form: Callable[[str], object], cells: list[str]) -> list[str]:
    return [cell if cell.isascii() else re.sub(pattern, lambda found: str(form(found[0])), cell) for cell in cells]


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
    known = set(text.split())
    if not (latin_words := [word for word in known if word.isascii() and word.isalpha() and len(word) > 1]):
        return cells
    spellings, by_outline = arabic.section("letters"), defaultdict(list)
    words = sorted(word for word in filterfalse(str.isascii, known) if spellings.keys() >= set(word))
    plain = ["".join(spellings[letter].split("|")[0] for letter in word) for word in words]
    for word, outline in zip(words, _outlines(plain), strict=True):
        by_outline[outline].append(word)
    as_arabic = {}
    for latin, outline in zip(latin_words, _outlines(latin_words), strict=True):
        if fitting := [word for word in by_outline.get(outline, ()) if _spelling_of(word).fullmatch(latin)]:
            # Of Hasan and Husayn, both of which "hussain" fits, the longer explains more of its vowels.
            longest = [word for word in fitting if len(word) == max(map(len, fitting))]
            as_arabic[latin] = longest[0] if len(longest) == 1 else latin
    return [" ".join(map(as_arabic.get, words, words)) for words in map(str.split, text.split("\n"))]


def _outlines(latin: list[str]) -> list[str]:
    """The consonants that every spelling of each word has, for finding the few words to try."""
    return re.sub(r"(.)(?=\1)", "", "\n".join(latin).translate(_UNSURE_LETTERS)).split("\n")[: len(latin)]


@cache
def _spelling_of(word: str) -> re.Pattern[str]:
    """Each letter once or doubled, with perhaps one short vowel after it."""
    spellings = Language("ar").section("letters")
    return re.compile("".join(f"(?:{spellings[letter]}){{1,2}}[aeiou]?" for letter in word))
