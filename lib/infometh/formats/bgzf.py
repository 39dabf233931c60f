"""BGZF, the blocked gzip of BAM and tabix (SAM specification, section 4.1). Threads can take a block each."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

import deflate

from infometh.core.errors import DamagedDataError

_HEAD = struct.Struct("<4s6x6sH")
_MAGIC, _EXTRA = b"\x1f\x8b\x08\x04", b"\x06\x00BC\x02\x00"
_SMALLEST_BLOCK, _LARGEST_BLOCK = 26, 1 << 16
_READ_SIZE, _BLOCK_SIZE = 1 << 20, 0xFF00
_BLOCK_START = bytes.fromhex("1f8b08040000000000ff060042430200")
END_OF_FILE = _BLOCK_START + bytes.fromhex("1b0003000000000000000000")

Block = tuple[memoryview, int]  # compressed bytes and inflated size


def is_bgzf(start: bytes) -> bool:
    return len(start) >= _HEAD.size and _HEAD.unpack_from(start)[:2] == (_MAGIC, _EXTRA)


def read_blocks(stream: BinaryIO) -> Iterator[Block]:
    rest = b""
    while more := stream.read(_READ_SIZE):
        data, at = memoryview(rest + more), 0
        while at + _HEAD.size <= len(data):
            magic, extra, size = _HEAD.unpack_from(data, at)
            end = at + size + 1
            if magic != _MAGIC or extra != _EXTRA or end - at < _SMALLEST_BLOCK:
                raise DamagedDataError("a compressed block has no header")
            if end > len(data):
                break
            inflated_size = int.from_bytes(data[end - 4 : end], "little")
            if inflated_size > _LARGEST_BLOCK:
                raise DamagedDataError("a compressed block has an impossible size")
            yield data[at:end], inflated_size
            at = end
        rest = bytes(data[at:])
    if rest:
        raise DamagedDataError("it ends inside a compressed block")


def inflate(block: Block) -> bytearray:
    compressed, size = block
    try:
        return deflate.gzip_decompress(compressed, size or 1)
    except (deflate.DeflateError, ValueError) as error:
        raise DamagedDataError("a compressed block fails its checksum") from error


def compress(data: bytes | memoryview, level: int = 1) -> bytes:
    """`data` as whole BGZF blocks. Pieces can be made apart and joined; END_OF_FILE closes the file."""
    view = memoryview(data)
    parts: list[bytes | bytearray] = []
    for start in range(0, len(view), _BLOCK_SIZE):
        block = view[start : start + _BLOCK_SIZE]
        packed = deflate.deflate_compress(block, level)
        parts += [_BLOCK_START, struct.pack("<H", len(packed) + 25), packed]
        parts.append(struct.pack("<II", deflate.crc32(block), len(block)))
    return b"".join(parts)
