"""Checking and filtering BAM records (SAM specification, section 4.2). No offset is used before it is checked."""

import numpy as np

from infometh.calling import layout
from infometh.calling.byte_access import PADDING, i32, i64, trailing_zeros, u8, u16, u32
from infometh.calling.layout import Rules
from infometh.core.codes import BOTTOM, TOP, UNKNOWN_STRAND
from infometh.core.kernel import kernel

DAMAGED = -1
SMALLEST_RECORD, LARGEST_RECORD = 36, 1 << 27

_PAIRED, _UNMAPPED, _MATE_UNMAPPED, _REVERSE, _SECOND = 0x1, 0x4, 0x8, 0x10, 0x80
_SECONDARY, _QC_FAIL, _DUPLICATE, _SUPPLEMENTARY = 0x100, 0x200, 0x400, 0x800
_MIXER = 0x2545_F491_4F6C_DD1D
_LOW_BITS, _HIGH_BITS = 0x0101_0101_0101_0101, -0x7F7F_7F7F_7F7F_7F80


def _code(text: str) -> int:
    return int.from_bytes(text.encode(), "little")


# A tag's name and type and the start of its value, as a wide load sees them: other programs use the same names.
_XG_TOP, _XG_BOTTOM, _XR_TOP, _XR_BOTTOM = map(_code, ["XGZCT\0", "XGZGA\0", "XRZCT\0", "XRZGA\0"])
_TOP_TAGS = tuple(map(_code, ["YDZf", "YDAf", "ZSZ+", "XOZ+", "YSZW", "YZA+", "XBAC"]))
_BOTTOM_TAGS = tuple(map(_code, ["YDZr", "YDAr", "ZSZ-", "XOZ-", "YSZC", "YZA-", "XBAG"]))
_MM, _OLD_MM, _ML, _OLD_ML, _LONG_CIGAR = map(_code, ["MMZ", "MmZ", "MLBC", "MlBC", "CGBI"])
_MN, _HP, _PACBIO_WELL, _XO, _TEXT, _HEX, _ARRAY = map(_code, ["MN", "HP", "zm", "XO", "Z", "H", "B"])
_WIDTHS = np.zeros(256, np.int64)
_WIDTHS[list(b"AcCsSiIfd")] = 1, 1, 1, 2, 2, 4, 4, 4, 8
_IS_MATE_SEPARATOR = np.isin(np.arange(256), list(b"/._:"))
_ONE, _TWO, _NO_NAME = b"12*"


@kernel
def find_records(data: np.ndarray, offsets: np.ndarray) -> tuple[int, int]:
    """Note where each whole record starts. Returns their number (or DAMAGED) and where the unfinished one starts."""
    n, at, end = 0, 0, len(data) - PADDING
    while at + 4 <= end:
        size = 4 + i32(data, at)
        if size < SMALLEST_RECORD or size > LARGEST_RECORD:
            return DAMAGED, at
        if at + size > end:
            break
        offsets[n] = at
        n, at = n + 1, at + size
    return n, at


@kernel
def _drop_reason(flag: int, mapq: int, group: int, min_mapq: int) -> int:
    if flag & _SECONDARY:
        return layout.SECONDARY
    if flag & _SUPPLEMENTARY:
        return layout.SUPPLEMENTARY
    if flag & _QC_FAIL:
        return layout.QC_FAIL
    if flag & _DUPLICATE:
        return layout.DUPLICATE
    if group == layout.NOT_IN_GENOME:
        return layout.UNKNOWN_CONTIG
    if group == layout.EXCLUDED:
        return layout.EXCLUDED_CONTIG
    return layout.LOW_MAPQ if mapq < min_mapq else layout.USED


@kernel
def _text_end(data: np.ndarray, at: int, end: int) -> int:
    """Where the first zero byte is, looking at eight bytes at a time. At least `end` if there is none before it."""
    while at < end:
        text = i64(data, at)
        zeros = (text - _LOW_BITS) & ~text & _HIGH_BITS
        if zeros:
            return at + (trailing_zeros(zeros) >> 3)
        at += 8
    return at


@kernel
def _mix(key: int, value: int) -> int:
    key = (key ^ value) * _MIXER
    return key ^ key >> 32 & 0xFFFF_FFFF


@kernel
def select_reads(
    data: np.ndarray, offsets: np.ndarray, contigs: np.ndarray, rules: Rules, reads: np.ndarray, counts: np.ndarray
) -> tuple[int, int]:
    """Describe in `reads` the records that pass the filters, and count the others by reason.

    Returns their number (or DAMAGED), and the contig of a read that lies outside the genome (or -1).
    """
    n, stray_contig = 0, -1
    for record in offsets:
        end = record + 4 + i32(data, record)
        contig, position = i32(data, record + 4), i32(data, record + 8)
        name_size, n_cigar, flag = u8(data, record + 12), u16(data, record + 16), u16(data, record + 18)
        length = i32(data, record + 20)
        cigar = record + 36 + name_size
        sequence = cigar + 4 * n_cigar
        quality = sequence + (length + 1) // 2
        if name_size == 0 or length < 0 or quality + length > end or contig >= len(contigs):
            return DAMAGED, stray_contig
        if flag & _UNMAPPED or contig < 0 or position < 0:
            counts[layout.UNMAPPED] += 1
            continue
        reason = _drop_reason(flag, u8(data, record + 13), contigs[contig].group, rules.min_mapq)
        if reason == layout.UNKNOWN_CONTIG:
            stray_contig = contig
        if reason == layout.USED and (length == 0 or n_cigar == 0):
            reason = layout.NO_SEQUENCE
        if reason != layout.USED:
            counts[reason] += 1
            continue

        read = reads[n]
        read.mm = read.ml = read.n_ml = read.is_pacbio = 0
        read.mm_length = -1
        strand = conversion = UNKNOWN_STRAND
        haplotype, mates_face_alike = 0, False
        at = quality + length
        while at < end:
            tag, value = i64(data, at), at + 3
            name, kind = tag & 0xFFFF, tag >> 16 & 0xFF
            if kind in (_TEXT, _HEX):
                at = _text_end(data, value, end) + 1
            elif kind == _ARRAY:
                width, count = _WIDTHS[u8(data, value)], u32(data, value + 1)
                at = value + 5 + width * count if width else end + 1
                if tag & 0xFFFF_FFFF in (_ML, _OLD_ML):
                    read.ml, read.n_ml = value + 5, count
                elif tag & 0xFFFF_FFFF == _LONG_CIGAR and u32(data, cigar) == length << 4 | 4:
                    cigar, n_cigar = value + 5, count
            else:
                width = _WIDTHS[kind]
                at = value + width if width else end + 1
                if name == _MN:
                    read.mm_length = u32(data, value) & (1 << 8 * min(width, 4)) - 1
                elif name == _HP:
                    haplotype = u8(data, value)
                elif name == _PACBIO_WELL:
                    read.is_pacbio = 1
            if at > end:
                return DAMAGED, stray_contig
            if tag & 0xFF_FFFF in (_MM, _OLD_MM):
                read.mm = value
            elif name & 0xFC == _XO & 0xFC:  # X, Y or Z: only these can be strand tags
                short, whole = tag & 0xFFFF_FFFF, tag & 0xFFFF_FFFF_FFFF
                if whole in (_XG_TOP, _XG_BOTTOM):
                    strand = TOP if whole == _XG_TOP else BOTTOM
                elif whole in (_XR_TOP, _XR_BOTTOM):
                    conversion = TOP if whole == _XR_TOP else BOTTOM
                else:
                    for k in range(len(_TOP_TAGS)):
                        if short in (_TOP_TAGS[k], _BOTTOM_TAGS[k]):
                            strand, mates_face_alike = TOP if short == _TOP_TAGS[k] else BOTTOM, name == _XO
        if rules.haplotype and haplotype != rules.haplotype:
            counts[layout.OTHER_HAPLOTYPE] += 1
            continue

        is_reverse, is_second = flag & _REVERSE != 0, flag & _PAIRED != 0 and flag & _SECOND != 0
        read.is_tagged = strand != UNKNOWN_STRAND
        read.strand = strand if read.is_tagged else is_reverse != is_second
        read.is_reverse = is_reverse
        # The flags of Bismark's single reads follow the strand, and BS-Seeker2 gives both mates one direction.
        if read.is_tagged and conversion != UNKNOWN_STRAND:
            read.is_backward = conversion != strand
        else:
            read.is_backward = is_reverse != (mates_face_alike and is_second)
        read.has_mate = flag & _PAIRED != 0 and flag & _MATE_UNMAPPED == 0 and i32(data, record + 24) == contig
        read.mate = flag & _PAIRED != 0 and is_second != (rules.swap_mates != 0)
        read.start = contigs[contig].offset + position
        read.contig_end = contigs[contig].offset + contigs[contig].length
        read.group = contigs[contig].group
        read.cigar, read.n_cigar, read.sequence, read.quality, read.length = cigar, n_cigar, sequence, quality, length

        key, at, name_end = contigs[contig].offset, record + 36, record + 35 + name_size
        if name_size > 3 and u8(data, name_end - 1) in (_ONE, _TWO) and _IS_MATE_SEPARATOR[u8(data, name_end - 2)]:
            # The digit may number the mate or the fragment, so the positions must agree instead.
            name_end -= 2
            key = _mix(key, position + i32(data, record + 28))
        elif name_size == 2 and u8(data, at) == _NO_NAME:
            key = _mix(key, position + i32(data, record + 28))
        while at < name_end:
            key = _mix(key, i64(data, at) << 8 * max(0, at + 8 - name_end))
            at += 8
        read.key = _mix(key, name_end - record)
        n += 1
    return n, stray_contig
