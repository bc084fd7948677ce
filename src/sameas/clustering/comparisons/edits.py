"""How two spellings differ. These run millions of times inside kernels, where no string library can be called.

A spelling is the stretch `letters[start:stop]` of one array of code points.
"""

import numpy as np

from sameas.runtime.jit import inlined_subroutine

FAR = 3
"""Edit distances are exact below this."""
ZERO, NINE = ord("0"), ord("9")  # inside a kernel, `ord` would load Numba's strings in every run


@inlined_subroutine
def common_prefix(letters: np.ndarray, a: int, a_stop: int, b: int, b_stop: int) -> int:
    length = 0
    while a + length < a_stop and b + length < b_stop and letters[a + length] == letters[b + length]:
        length += 1
    return length


@inlined_subroutine
def same_letters(letters: np.ndarray, a: int, a_stop: int, b: int, b_stop: int) -> bool:
    return a_stop - a == b_stop - b == common_prefix(letters, a, a_stop, b, b_stop)


@inlined_subroutine
def is_digit(letter: int) -> bool:
    return ZERO <= letter <= NINE


@inlined_subroutine
def _swapped(letters: np.ndarray, a: int, b: int) -> bool:
    return letters[a] == letters[b + 1] and letters[a + 1] == letters[b]


@inlined_subroutine
def _within_one_edit(letters: np.ndarray, a: int, a_stop: int, b: int, b_stop: int) -> bool:
    """For spellings whose last letters differ."""
    shared = common_prefix(letters, a, a_stop, b, b_stop)
    a_left, b_left = a_stop - a - shared, b_stop - b - shared
    return (a_left <= 1 and b_left <= 1) or (a_left == 2 and b_left == 2 and _swapped(letters, a + shared, b + shared))


@inlined_subroutine
def edit_distance(letters: np.ndarray, a: int, a_stop: int, b: int, b_stop: int) -> int:
    """Insertions, deletions, substitutions and swaps of neighbours (optimal string alignment), capped at `FAR`."""
    shared = common_prefix(letters, a, a_stop, b, b_stop)
    a, b = a + shared, b + shared
    while a < a_stop and b < b_stop and letters[a_stop - 1] == letters[b_stop - 1]:
        a_stop, b_stop = a_stop - 1, b_stop - 1
    if a == a_stop or b == b_stop:
        return min(a_stop - a + b_stop - b, FAR)
    if _within_one_edit(letters, a, a_stop, b, b_stop):
        return 1
    # The first letters differ, so the first of two edits is here: drop a letter of one, of both, or swap.
    for edit in range(1, 4):
        if _within_one_edit(letters, a + (edit & 1), a_stop, b + (edit >> 1), b_stop):
            return 2
    if a + 2 <= a_stop and b + 2 <= b_stop and _swapped(letters, a, b):
        return 2 if _within_one_edit(letters, a + 2, a_stop, b + 2, b_stop) else FAR
    return FAR


@inlined_subroutine
def is_contraction(letters: np.ndarray, short: int, short_stop: int, long: int, long_stop: int) -> bool:
    """Whether the short spelling keeps the first and last letters of the long one, and some between: rd, blvd."""
    if letters[short] != letters[long] or letters[short_stop - 1] != letters[long_stop - 1]:
        return False
    for position in range(long, long_stop):
        if short < short_stop and letters[position] == letters[short]:
            short += 1
    return short == short_stop


@inlined_subroutine
def model_number_letters(letters: np.ndarray, start: int, stop: int) -> int:
    """2 for xr200: the letters of a spelling that is a few letters and then up to four digits. Otherwise 0."""
    digits = 0
    while digits < stop - start and is_digit(letters[stop - 1 - digits]):
        digits += 1
    for position in range(start, stop - digits):
        if letters[position] <= NINE:
            return 0
    return stop - start - digits if 1 <= digits <= 4 else 0


@inlined_subroutine
def jaro(letters: np.ndarray, a: int, a_stop: int, b: int, b_stop: int) -> float:
    """Jaro's similarity, from 0 to 1, of the first 62 letters."""
    a_length, b_length = min(a_stop - a, 62), min(b_stop - b, 62)
    reach = max(max(a_length, b_length) // 2 - 1, 0)
    a_matched = b_matched = matches = 0
    for i in range(a_length):
        for j in range(max(i - reach, 0), min(i + reach + 1, b_length)):
            if letters[a + i] == letters[b + j] and not b_matched >> j & 1:
                a_matched, b_matched, matches = a_matched | 1 << i, b_matched | 1 << j, matches + 1
                break
    if not matches:
        return 0.0
    j = misplaced = 0
    for i in range(a_length):
        if a_matched >> i & 1:
            while not b_matched >> j & 1:
                j += 1
            misplaced += letters[a + i] != letters[b + j]
            j += 1
    return (matches / a_length + matches / b_length + (matches - misplaced // 2) / matches) / 3


@inlined_subroutine
def whole_number(letters: np.ndarray, start: int, stop: int) -> int:
    """The number that up to 18 digits spell, or -1."""
    number = 0
    for position in range(start, stop):
        if not is_digit(letters[position]) or stop - start > 18:
            return -1
        number = 10 * number + int(letters[position]) - ZERO
    return number
