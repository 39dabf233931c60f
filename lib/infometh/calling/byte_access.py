"""Little-endian loads from a byte array. Unsigned indexes let the compiler merge the bytes into one load."""

from collections.abc import Callable
from typing import cast

import numpy as np
from numba.cpython.unsafe import numbers

from infometh.core.kernel import kernel

PADDING = 16  # spare bytes after the data, so that a wide load near its end stays inside the array

# A kernel is compiled anew for each integer type, and each constant, that it is given; wide() makes them all one.
wide = cast(Callable[[int], int], np.int64)
trailing_zeros = cast(Callable[[int], int], numbers.trailing_zeros)


@kernel
def u8(data: np.ndarray, at: int) -> int:
    return wide(data[np.uint64(at)])


@kernel
def u16(data: np.ndarray, at: int) -> int:
    return u8(data, at) | u8(data, at + 1) << 8


@kernel
def u32(data: np.ndarray, at: int) -> int:
    return u16(data, at) | u16(data, at + 2) << 16


@kernel
def i32(data: np.ndarray, at: int) -> int:
    return u32(data, at) << 32 >> 32


@kernel
def i64(data: np.ndarray, at: int) -> int:
    return u32(data, at) | u32(data, at + 4) << 32


@kernel
def base_at(data: np.ndarray, sequence: int, i: int) -> int:
    """The four-bit code of base i of a BAM sequence."""
    return u8(data, sequence + (i >> 1)) >> (~i & 1) * 4 & 15


@kernel
def window(bitmap: np.ndarray, place: int) -> int:
    """The 56 flags from `place` on, the first in the lowest bit."""
    return i64(bitmap, place >> 3) >> (place & 7) & 0xFF_FFFF_FFFF_FFFF
