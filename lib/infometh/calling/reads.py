"""The calling kernel: the methylation state of each reference cytosine that a read covers, for every chemistry."""

import numpy as np

from infometh.calling import layout
from infometh.calling.byte_access import base_at, trailing_zeros, u8, u32, wide, window
from infometh.calling.layout import BASE_A, BASE_C, BASE_G, BASE_N, BASE_T, CERTAIN, Figures, Rules
from infometh.calling.modifications import (
    IS_KNOWN,
    decode_modifications,
    is_in_read_cpg,
    most_probable_state,
)
from infometh.calling.records import DAMAGED
from infometh.core.codes import BOTTOM, TOP
from infometh.core.kernel import kernel

# CIGAR operations MIDNSHP=X as bit sets.
_USES_READ, _USES_GENOME, _HARD_CLIP, _LAST_OPERATION = 0b1_1001_0011, 0b1_1000_1101, 5, 8
_NO_QUALITY = 0xFF
_STEP = 48  # bases per window of the genome, which leaves room for the context on both sides


@kernel
def _aligned_blocks(data: np.ndarray, read: np.record, blocks: np.ndarray) -> tuple[int, int, int]:
    """Fill `blocks` with the read index, place and size of each gapless stretch.

    Returns their number (or DAMAGED) and the hard clips on the left and on the right.
    """
    n, i, place, left_clip, right_clip = 0, 0, read.start, 0, 0
    for k in range(read.n_cigar):
        operation = u32(data, read.cigar + 4 * k)
        kind, size = operation & 15, operation >> 4
        if kind > _LAST_OPERATION:
            return DAMAGED, 0, 0
        if kind == _HARD_CLIP:
            left_clip, right_clip = (left_clip, size) if k else (size, right_clip)
        inside = min(size, read.contig_end - place)
        if (_USES_READ & _USES_GENOME) >> kind & 1 and inside > 0:
            if n and blocks[n - 1, 0] + blocks[n - 1, 2] == i and blocks[n - 1, 1] + blocks[n - 1, 2] == place:
                blocks[n - 1, 2] += inside
            else:
                blocks[n, 0], blocks[n, 1], blocks[n, 2] = i, place, inside
                n += 1
        i += size * (_USES_READ >> kind & 1)
        place += size * (_USES_GENOME >> kind & 1)
    return n if i == read.length else DAMAGED, left_clip, right_clip


@kernel
def _changes(
    data: np.ndarray, sequence: int, blocks: np.ndarray, n_blocks: int, bitmap: np.ndarray, kept: int, changed: int
) -> tuple[int, int, int]:
    """At the reference bases in `bitmap`: how many the read covers, shows as `changed`, and shows as a third base."""
    n_compared = n_changed = n_foreign = 0
    for block in range(n_blocks):
        first, place, size = blocks[block, 0], blocks[block, 1], blocks[block, 2]
        for done in range(0, size, _STEP):
            todo = window(bitmap, place + done) & (1 << min(_STEP, size - done)) - 1
            while todo:
                base = base_at(data, sequence, first + done + trailing_zeros(todo))
                todo &= todo - 1
                n_compared += 1
                n_changed += base == changed
                n_foreign += (base & ~(kept | changed) != 0) & (base != BASE_N)
    return n_compared, n_changed, n_foreign


@kernel
def call_reads(
    data: np.ndarray,
    reads: np.ndarray,
    c_bits: np.ndarray,
    g_bits: np.ndarray,
    site_bits: np.ndarray,
    rules: Rules,
    figures: Figures,
    blocks: np.ndarray,
    chances: np.ndarray,
    ranks: np.ndarray,
    called: np.ndarray,
) -> int:
    """Write the called reads to `called` and return its used size, or DAMAGED.

    blocks, chances and ranks are room to work in, for the longest CIGAR and the longest read.
    """
    evidence, losses, m_bias, sums = figures.evidence, figures.losses, figures.m_bias, figures.sums
    is_long_read = rules.chemistry == layout.LONG_READ
    n = 0
    for r in range(len(reads)):
        read = reads[r]
        sequence, length, mate = wide(read.sequence), wide(read.length), wide(read.mate)
        n_blocks, left_clip, right_clip = _aligned_blocks(data, read, blocks)
        if n_blocks == DAMAGED:
            return DAMAGED
        sums[layout.WITH_MM] += read.mm != 0
        is_sampled = read.key >> 40 & rules.sample_one_in - 1 == 0

        strand, reason = wide(read.strand), layout.USED
        if is_sampled or rules.strand_rule == layout.FROM_BASES:
            n_c, c_to_t, foreign_c = _changes(data, sequence, blocks, n_blocks, c_bits, wide(BASE_C), wide(BASE_T))
            n_g, g_to_a, foreign_g = _changes(data, sequence, blocks, n_blocks, g_bits, wide(BASE_G), wide(BASE_A))
            on_strand, off_strand = (c_to_t, g_to_a) if strand == TOP else (g_to_a, c_to_t)
            evidence[read.is_tagged, layout.EXAMINED] += 1
            evidence[read.is_tagged, layout.AGREEING] += on_strand >= 3 * off_strand + 3
            evidence[read.is_tagged, layout.CONTRADICTING] += off_strand >= 3 * on_strand + 3
            evidence[read.is_tagged, layout.CHANGES_ON_STRAND] += on_strand
            evidence[read.is_tagged, layout.CHANGES_OFF_STRAND] += off_strand
            evidence[read.is_tagged, layout.COMPARED] += n_c + n_g
            evidence[read.is_tagged, layout.FOREIGN] += foreign_c + foreign_g
            if rules.strand_rule == layout.FROM_BASES:
                strand = TOP if c_to_t > g_to_a else BOTTOM
                reason = layout.NO_STRAND if abs(c_to_t - g_to_a) < 2 else reason
        if rules.strand_rule == layout.FROM_OPPOSITE_FLAGS and not read.is_tagged:
            strand ^= 1
        if is_long_read:
            strand = TOP
            if not read.mm:
                reason = layout.NO_MM_TAG
            elif read.mm_length != length and (read.mm_length >= 0 or left_clip + right_clip > 0):
                reason = layout.MM_DOES_NOT_FIT
            else:
                reason = decode_modifications(data, read, rules.modifications, chances, ranks)
        figures.reads[reason] += 1
        if reason != layout.USED:
            continue

        head, n, last_state = n, n + layout.HEAD_SIZE, -1
        # Only the first byte marks absent qualities: some writers leave the rest as it was.
        no_quality = _NO_QUALITY if u8(data, wide(read.quality)) == _NO_QUALITY else 0
        is_sample = read.group == layout.SAMPLE
        all_contexts = rules.all_contexts != 0 or is_sampled or not is_sample
        first_cycle, last_cycle = rules.trim_start[mate], left_clip + length + right_clip - 1 - rules.trim_end[mate]
        top_mask, bottom_mask = -1 if strand == TOP else 0, -1 if strand == BOTTOM or is_long_read else 0
        for block in range(n_blocks):
            first, place, size = blocks[block, 0], blocks[block, 1], blocks[block, 2]
            sums[layout.ALIGNED_BASES] += size * is_sample
            for done in range(0, size, _STEP):
                at = place + done - 2  # the windows start two bases early
                sites = window(site_bits, at)
                tops, bottoms, c, g = sites, sites << 1, sites, sites << 1
                if all_contexts:
                    c, g = window(c_bits, at), window(g_bits, at)
                    masked = c & g >> 1 & ~sites if is_sample else 0
                    tops, bottoms = c & ~masked, g & ~(masked << 1)
                in_cg, in_chg = c & g >> 1 | g & c << 1, c & g >> 2 | g & c << 2
                todo = (tops & top_mask | bottoms & bottom_mask) & (1 << min(_STEP, size - done)) - 1 << 2
                while todo:
                    bit = trailing_zeros(todo)
                    todo &= todo - 1
                    i, on_bottom, is_cg = first + done + bit - 2, g >> bit & 1, in_cg >> bit & 1
                    context = (1 - is_cg) * (2 - (in_chg >> bit & 1))
                    kept, changed = (BASE_G, BASE_A) if on_bottom else (BASE_C, BASE_T)
                    base, quality = base_at(data, sequence, i), u8(data, read.quality + i) | no_quality
                    is_counted = is_cg & is_sample

                    is_third_base = (base & ~kept != 0) & ((base != changed) | is_long_read)
                    if is_third_base:
                        if is_long_read or base == BASE_N:
                            losses[layout.OTHER_BASE] += is_counted
                            continue
                        state = 0
                    elif is_long_read:
                        # A CpG that only the read has says nothing about the CHG or CHH of the reference.
                        if not chances[i] & IS_KNOWN or (not is_cg and is_in_read_cpg(data, sequence, length, i)):
                            continue
                        state, confidence = most_probable_state(chances[i], rules.modifications)
                        if confidence < rules.min_confidence:
                            losses[layout.LOW_CONFIDENCE] += is_counted
                            continue
                        quality = min(confidence >> 1, 255)
                        if is_counted:
                            figures.doubts[CERTAIN - confidence, state ^ last_state & 1] += last_state >= 0
                            last_state = state
                    elif quality < rules.min_base_quality:
                        losses[layout.LOW_QUALITY] += is_counted
                        continue
                    else:
                        state = wide((base == changed) == (rules.chemistry == layout.TAPS))

                    cycle = right_clip + length - 1 - i if read.is_backward else left_clip + i
                    m_bias[mate, min(cycle, layout.M_BIAS_LENGTH), context, state] += is_sample & ~is_third_base
                    if cycle < first_cycle or cycle > last_cycle:
                        losses[layout.TRIMMED] += is_counted
                        continue
                    call = at + bit << layout.PLACE_SHIFT | quality << layout.QUALITY_SHIFT | context << 1 | state
                    if is_cg:
                        beside = i + 1 - 2 * on_bottom
                        if first <= beside < first + size:
                            other = base_at(data, sequence, beside)
                            is_sure = (
                                is_long_read or u8(data, read.quality + beside) | no_quality >= rules.min_base_quality
                            )
                            if is_sure and other != BASE_N and other & ~(BASE_C + BASE_G - kept):
                                call |= layout.HAS_VARIANT
                    called[n] = call | on_bottom * layout.ON_BOTTOM | is_third_base * layout.IS_THIRD_BASE
                    n += 1
        called[head] = read.key ^ strand  # mates that disagree about the strand are not one molecule
        called[head + 1] = (
            n - head << layout.SIZE_SHIFT
            | wide(read.group) << layout.GROUP_SHIFT
            | mate * layout.IS_SECOND
            | read.has_mate * layout.HAS_MATE
        )
        sums[layout.TAGGED] += read.is_tagged
        sums[layout.BASES] += length
    return n
