"""Keeping a spreadsheet from running the cells of a CSV file as formulas."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.formats.arrays import Column, string_bytes, string_scalar

_FORMULA = r"(\s*[-=+@－＝＋＠]|[\t\r])"
_MAY_OPEN_A_FORMULA = np.array([byte <= ord(" ") or byte in b"-=+@\xef" for byte in range(256)])
# Unicode's classes of letters and currencies would take longer to compile than a small table takes to write.
_LETTER, _CURRENCY = "[A-Za-zÀ-ɏ°µ]", "[$¢-¥₠-₿]"
_NUMBER = rf"[-+]? ?{_CURRENCY}? ?[0-9.,' \xa0\x{{202f}}]*[0-9]([eE][-+]?[0-9]+)?( ?[%°]| ?{_CURRENCY}| {_LETTER}+)?"
_LABEL = rf" ?({_LETTER}+\.?|#) ?[0-9]+| {_LETTER}+| ?\(({_LETTER}| )+\)"
_PHONE = rf"\+[0-9 ()./\xa0‐-–-]{{6,}},?({_LABEL})?"
# Signed numbers, phone numbers and dashes can call no function, and an apostrophe would spoil them for other programs.
_HARMLESS = rf"^\s*({_NUMBER}([,;] ?{_NUMBER})*|{_PHONE}( ?[,;/] ?{_PHONE})*|[-+]+)\s*$"


def guarded(cells: pa.Array) -> pa.Array:
    """The cells, with an apostrophe before each that a spreadsheet would run."""
    start, text = string_bytes(cells)
    if not len(text) or not _MAY_OPEN_A_FORMULA[text.take(start[:-1], mode="clip")].any():
        return cells
    suspect = pc.match_substring_regex(cells, f"^{_FORMULA}")
    runs = pc.and_not(suspect, pc.match_substring_regex(cells, _HARMLESS))
    return pc.if_else(runs, pc.binary_join_element_wise(string_scalar("'"), cells, string_scalar("")), cells)


def unguarded(cells: Column) -> Column:
    """Remove the apostrophes that `guarded` added, from text that sameas reads back, such as ids."""
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    return pc.replace_substring_regex(cells, f"^'{_FORMULA}", r"\1")
