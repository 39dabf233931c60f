"""The one kernel that turns the text of any count table into integers."""

from typing import Any, NamedTuple

import numpy as np

from infometh.core.kernel import kernel

SKIP, WORD, WHOLE, DECIMAL = range(4)
DECIMAL_UNIT = 1_000_000
NOT_A_NUMBER = -1
_TEXT, _SEPARATOR, _LINE_END = range(3)
_ZERO, _POINT, _COMMA, _HASH, _PLUS, _MINUS, _SMALL_E, _CAPITAL_E = b"0.,#+-eE"


class Cells(NamedTuple):
    """`values` has a row per column that is not skipped: whole numbers, millionths, or indexes into `words`."""

    values: np.ndarray
    words: list[bytes]
    line_starts: np.ndarray
    bad_column: int | None  # reading stopped at the line that starts at line_starts[-1]; -1: wrong number of cells


def split_cells(text: bytes, separators: str, kinds: np.ndarray) -> Cells:
    """Parse lines that each end in a line end. A run of separators is one; blank and # lines are skipped."""
    classes = np.zeros(256, np.uint8)
    classes[list(separators.encode())] = _SEPARATOR
    classes[list(b"\r\n")] = _LINE_END
    # Untouched pages cost nothing, so the arrays are as large as any text of this length could need.
    max_rows = len(text) // (2 * len(kinds)) + 1
    max_words = max_rows * int((kinds == WORD).sum())
    values = np.empty((max_rows, int((kinds != SKIP).sum())), np.int64)
    line_starts, words = np.empty(max_rows, np.int64), np.empty((max_words, 3), np.int64)
    slots = np.zeros(2 << max_words.bit_length(), np.int32)
    n_rows, n_words, bad = _split(np.frombuffer(text, np.uint8), classes, kinds, values, line_starts, words, slots)
    found = [text[start:end] for _, start, end in words[:n_words].tolist()]
    failed = bad > -2
    return Cells(values[:n_rows].T, found, line_starts[: n_rows + failed], bad if failed else None)


@kernel
def _split(
    text: np.ndarray,
    classes: np.ndarray,
    kinds: np.ndarray,
    values: np.ndarray,
    line_starts: np.ndarray,
    words: np.ndarray,
    slots: np.ndarray,
) -> tuple[int, int, int]:
    """Returns the numbers of rows and of distinct words, and the column of the first fault (-2 for none).

    `slots` is a hash table of the words. Offsets are unsigned, which spares numba a test for negative indexes.
    """
    # To numba, Python's and numpy's integers are one type, and so are their booleans.
    code: Any
    value: Any
    valid: Any
    exponent: Any
    one, size = np.uint64(1), np.uint64(len(text))
    mask = len(slots) - 1
    i = np.uint64(0)
    n_rows = n_words = 0
    while i < size:
        if classes[text[i]] != _TEXT:
            i += one
            continue
        if text[i] == _HASH:
            while classes[text[i]] != _LINE_END:
                i += one
            continue
        line_starts[n_rows] = i
        out = 0
        for column in range(len(kinds)):
            if classes[text[i]] == _LINE_END:
                return n_rows, n_words, -1
            kind, first, value = kinds[column], i, 0
            if kind == WORD:
                code = -3750763034362895579  # 64-bit FNV-1a
                while classes[text[i]] == _TEXT:
                    code = (code ^ np.int64(text[i])) * 1099511628211
                    i += one
                slot = (code ^ (code >> 32)) & mask
                while slots[slot] and words[slots[slot] - 1, 0] != code:
                    slot = (slot + 1) & mask
                if not slots[slot]:
                    words[n_words, 0], words[n_words, 1], words[n_words, 2] = code, first, i
                    n_words += 1
                    slots[slot] = n_words
                value = slots[slot] - 1
            elif kind != SKIP:
                while _ZERO <= text[i] <= _ZERO + 9:
                    value = value * 10 + np.int64(text[i]) - _ZERO
                    i += one
                valid = first < i <= first + np.uint64(12)
                if classes[text[i]] == _TEXT:
                    number, place, n_decimals = float(value), 1.0, 0
                    if text[i] == _POINT or (text[i] == _COMMA and kind == DECIMAL):
                        valid = i <= first + np.uint64(12)
                        i += one
                        while _ZERO <= text[i] <= _ZERO + 9:
                            place *= 0.1
                            number += place * (np.int64(text[i]) - _ZERO)
                            n_decimals += 1
                            i += one
                        valid = valid and n_decimals > 0
                    # R writes whole numbers as 1e+05, exactly. A spreadsheet's 9.83E+06 has lost digits.
                    if text[i] == _SMALL_E or text[i] == _CAPITAL_E:
                        may_be_rounded = text[i] == _CAPITAL_E and kind == WHOLE
                        factor = 0.1 if text[i + one] == _MINUS else 10.0
                        i += np.uint64(2 if text[i + one] == _MINUS or text[i + one] == _PLUS else 1)
                        exponent = 0
                        valid = valid and _ZERO <= text[i] <= _ZERO + 9
                        while _ZERO <= text[i] <= _ZERO + 9 and exponent < 40:
                            exponent = exponent * 10 + np.int64(text[i]) - _ZERO
                            i += one
                        valid = valid and not (may_be_rounded and exponent > n_decimals)
                        for _ in range(exponent):
                            number *= factor
                    elif kind == WHOLE and n_decimals == 3:  # 1.000 may be a thousand
                        valid = False
                    valid = valid and classes[text[i]] != _TEXT and number < 1e12
                    value = int(number * (DECIMAL_UNIT if kind == DECIMAL else 1) + 0.5) if valid else 0
                    valid = valid and (kind == DECIMAL or abs(number - value) <= 4e-15 * value)
                elif kind == DECIMAL:
                    value *= DECIMAL_UNIT
                if not valid:
                    if kind == WHOLE:
                        return n_rows, n_words, column
                    value = NOT_A_NUMBER
            if kind != SKIP:
                values[n_rows, out] = value
                out += 1
            while classes[text[i]] == _TEXT:
                i += one
            while classes[text[i]] == _SEPARATOR:
                i += one
        if classes[text[i]] != _LINE_END:
            return n_rows, n_words, -1
        n_rows += 1
    return n_rows, n_words, -2
