"""Little-endian loads from a byte array. Unsigned indexes let the compiler merge the bytes into one load."""

from typing import Any

import numpy as np
from numba import boolean
from numba.extending import intrinsic

from infometh.core.kernel import kernel

PADDING = 16  # spare bytes after the data, so that a wide load near its end stays inside the array

# A kernel is compiled anew for each integer type, and each constant, that it is given; wide() makes them all one.
wide: Any = np.int64


def _cttz(_: Any, integer: Any) -> Any:
    """The signature and code of LLVM's count of trailing zeros. The flag asks for a defined result at 0."""
    return integer(integer), lambda context, builder, _, args: builder.cttz(args[0], context.get_constant(boolean, 0))


trailing_zeros: Any = intrinsic(_cttz)


@kernel
def u8(data: np.ndarray, at: int) -> int:
    return wide(data[np.uint64(at)])


@kernel
def u16(data: np.ndarray, at: int) -> int:
    return u8(data, at) | (u8(data, at + 1) << 8)


@kernel
def u32(data: np.ndarray, at: int) -> int:
    return u16(data, at) | (u16(data, at + 2) << 16)


@kernel
def i32(data: np.ndarray, at: int) -> int:
    return wide(np.int32(u32(data, at)))


@kernel
def i64(data: np.ndarray, at: int) -> int:
    return u32(data, at) | (u32(data, at + 4) << 32)


@kernel
def base_at(data: np.ndarray, sequence: int, i: int) -> int:
    """The four-bit code of base i of a read."""
    return (u8(data, sequence + (i >> 1)) >> (4 * (~i & 1))) & 15


@kernel
def window(bitmap: np.ndarray, place: int) -> int:
    """The 56 flags from `place` on, the first in the lowest bit."""
    return (i64(bitmap, place >> 3) >> (place & 7)) & 0xFF_FFFF_FFFF_FFFF


@kernel
def bit_at(flags: int, bit: int) -> int:
    return (flags >> bit) & 1


@kernel
def low_bits(n: int) -> int:
    return (1 << n) - 1
