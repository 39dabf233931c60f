"""Molecules as BAM records (SAM specification, section 4.2), in the style of Bismark, bwa-meth or a nanopore caller."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from infometh.core.codes import CG
from infometh.core.kernel import kernel
from infometh.formats.counts.cytosine_report import write_number
from infometh.simulate.artefacts import Flaws
from infometh.simulate.genome import A, C, G, T
from infometh.simulate.molecules import READ_LENGTH, Drawn, is_paired, uniform

_STYLES = ("bismark", "single", "bwa-meth", "nanopore")
_BISMARK, _SINGLE, _BWA_METH, _NANOPORE = range(4)
_BASES_IN_BATCH = 1 << 21
_POOL_SIZE = 1 << 21

# Casting a constant keeps numba from compiling a helper again for each value it is called with.
_int: Any = np.int64

_NIBBLES = np.zeros(256, np.uint8)
_NIBBLES[[A, C, G, T]] = 1, 2, 4, 8
_CALL_LETTERS = np.frombuffer(b".zxhZXH", np.uint8)
# Fixed pieces of a record. A kernel takes each by its row; "|" ends it.
_PIECES = (
    b"A00627:118:HGV7TDSXY:", b"NMC", b"MDZ", b"XMZ", b"\0XRZCT\0", b"\0XRZGA\0", b"XGZCT\0", b"XGZGA\0",
    b"NMC\0MDZ150\0MCZ150M\0ASC\x96XSC", b"YCZCT\0", b"YCZGA\0", b"YDZf\0", b"YDZr\0", b"MMZC+m?", b";\0MLBC",
)  # fmt: skip
_TEXT = np.array([list(piece.ljust(32, b"|")) for piece in _PIECES], np.uint8)
_RUN, _NM, _MD, _XM, _XR, _, _XG, _, _BWA_TAGS, _YC, _, _YD, _, _MM, _ML = range(len(_PIECES))
_END_OF_PIECE, _COLON, _COMMA = b"|:,"


class Template(NamedTuple):
    """What the reads of one sample on one contig are copied from."""

    contig_index: int
    sequence: np.ndarray
    contexts: np.ndarray
    non_cpg_levels: np.ndarray
    flaws: Flaws


class _Run(NamedTuple):
    """A read takes its qualities, and its wrong bases (0 for none), from a random place in these pools."""

    style: int
    key: int
    qualities: np.ndarray
    errors: np.ndarray


def bam_records(
    rng: np.random.Generator, template: Template, molecules: Drawn, read_kind: str, lane: int, n_lanes: int
) -> Iterator[memoryview]:
    """The records of every n_lanes-th molecule, sorted by position, in batches."""
    run = _Run(_STYLES.index(read_kind), int(rng.integers(1 << 62)), *_pools(rng, read_kind))
    chosen = np.arange(lane, len(molecules.start), n_lanes)
    reads = 2 * chosen  # twice the molecule, plus one for the right-hand mate
    if is_paired(read_kind):
        positions = np.concatenate([molecules.start[chosen], molecules.end[chosen] - READ_LENGTH])
        reads = np.concatenate([reads, reads + 1])[np.argsort(positions, kind="stable")]
    longest = int((molecules.end - molecules.start).max(initial=1)) if read_kind == "nanopore" else READ_LENGTH
    batch = _BASES_IN_BATCH // longest
    for first in range(0, len(reads), batch):
        out = np.empty(batch * (6 * longest + 200), np.uint8)
        size = _write_records(out, reads[first : first + batch], template, molecules, run, np.empty((2, longest), "u1"))
        yield out[:size].data


def _pools(rng: np.random.Generator, read_kind: str) -> tuple[np.ndarray, np.ndarray]:
    if read_kind == "nanopore":
        return rng.integers(8, 45, _POOL_SIZE, np.uint8), np.zeros(_POOL_SIZE, np.uint8)
    binned = np.repeat(np.array([37, 25, 11], np.uint8), [236, 13, 7])  # as a NovaSeq reports them
    qualities = binned[rng.integers(0, 256, _POOL_SIZE, np.uint8)]
    is_wrong = rng.random(_POOL_SIZE, np.float32) < (10 ** (-np.arange(38) / 10))[qualities]
    errors = np.zeros(_POOL_SIZE, np.uint8)
    errors[is_wrong] = rng.choice([A, C, G, T], is_wrong.sum())
    return qualities, errors


@kernel
def _put(out: np.ndarray, at: int, value: int, n_bytes: int) -> int:
    for i in range(n_bytes):
        out[at + i] = (value >> 8 * i) & 255
    return at + n_bytes


@kernel
def _put_text(out: np.ndarray, at: int, piece: int) -> int:
    for letter in _TEXT[piece]:
        if letter == _END_OF_PIECE:
            break
        out[at] = letter
        at += 1
    return at


@kernel
def _write_records(
    out: np.ndarray, reads: np.ndarray, template: Template, molecules: Drawn, run: _Run, scratch: np.ndarray
) -> int:
    bases, likelihoods = scratch[0], scratch[1]
    at, one, four = _int(0), _int(1), _int(4)
    for read in reads:
        m, is_right = read >> 1, read & 1
        left, right, bottom = _int(molecules.start[m]), _int(molecules.end[m]), _int(molecules.is_bottom[m])
        size = right - left if run.style == _NANOPORE else READ_LENGTH
        start = right - size if is_right else left
        is_second, flag, mate_contig, mate_start, span = 0, 16 * bottom, -1, -1, 0
        if run.style == _BISMARK or run.style == _BWA_METH:
            is_second, mate_contig = is_right ^ bottom, template.contig_index
            flag = 3 + (16 if is_right else 32) + (128 if is_second else 64)
            mate_start, span = (left, left - right) if is_right else (right - size, right - left)
        level, offset = 14, 4681
        while start >> level != (start + size - 1) >> level:
            level, offset = level + 3, offset >> 3

        record, name = at, at + 36
        at = _put_text(out, name, _int(_RUN))
        tile = (m + 1) * 2654435761 % (1 << 32)  # one to one, so names are unique but out of order
        for number in (template.contig_index + 1, 1101 + (tile >> 24), 1000 + (tile >> 12) % 4096, 1000 + tile % 4096):
            at = write_number(out, at, number)
            out[at] = _COLON
            at += 1
        out[at - 1] = 0
        mapq = 42 if run.style <= _SINGLE else 60
        fields = (
            template.contig_index, start, at - name + (mapq << 8) + ((offset + (start >> level)) << 16),
            1 + (flag << 16), size, mate_contig, mate_start, span,
        )  # fmt: skip
        for i in range(len(fields)):
            _put(out, record + 4 + 4 * i, fields[i], four)
        at = _put(out, at, size << 4, four)

        pool = int(uniform(run.key - 1 - read) * (_POOL_SIZE - size))
        head, tail = template.flaws.read_bias[2 * is_second], template.flaws.read_bias[2 * is_second + 1]
        unbiased = (tail, size - head) if flag & 16 else (head, size - tail)
        _copy_bases(bases, likelihoods, template, molecules, run, m, start, size, pool, unbiased)
        for i in range(0, size, 2):
            out[at] = _NIBBLES[bases[i]] << 4 | (_NIBBLES[bases[i + 1]] if i + 1 < size else 0)
            at += 1
        for i in range(size):
            out[at + i] = run.qualities[pool + i]
        at += size

        if run.style == _NANOPORE:
            at = _put_modifications(out, at, bases, likelihoods, template, start, size, bottom)
        elif run.style == _BWA_METH:
            at = _put(out, _put_text(out, at, _int(_BWA_TAGS)), pool % 40, one)
            at = _put_text(out, _put_text(out, at, _YC + is_second), _YD + bottom)
        else:
            at = _put_bismark_tags(out, at, bases, template, start, size, bottom)
            at = _put_text(out, _put_text(out, at, _XR + is_second), _XG + bottom)
        _put(out, record, at - record - 4, four)
    return at


@kernel
def _copy_bases(
    bases: np.ndarray,
    likelihoods: np.ndarray,
    template: Template,
    molecules: Drawn,
    run: _Run,
    m: int,
    start: int,
    size: int,
    pool: int,
    unbiased: tuple[int, int],
) -> None:
    _, sequence, contexts, non_cpg_levels, flaws = template
    alleles, copies, haplotype, has_escaped = flaws.alleles, flaws.copies, flaws.haplotype[m], flaws.has_escaped[m]
    cytosine, converted = (G, A) if molecules.is_bottom[m] else (C, T)
    state = molecules.offsets[m]
    for position in range(molecules.start[m], start):
        state += (sequence[position] == cytosine) & (contexts[position] == CG)
    for i in range(size):
        position = start + i
        base = sequence[position]
        if base == cytosine:
            if contexts[position] == CG:
                is_methylated, doubt = molecules.states[state] == 1, molecules.doubts[state]
                likelihoods[i] = 255 - doubt if is_methylated else doubt
                state += 1
            else:  # keyed by molecule and place, so that overlapping mates agree
                is_methylated = uniform(run.key + (m << 30) + position) < non_cpg_levels[position] or has_escaped
            if not unbiased[0] <= i < unbiased[1] and uniform(run.key - (m << 30) - position) < abs(flaws.bias_effect):
                is_methylated = flaws.bias_effect > 0
            base = base if is_methylated or run.style == _NANOPORE else converted
        if copies[position] + haplotype >= 2:
            base = alleles[position]
        bases[i] = run.errors[pool + i] if run.errors[pool + i] else base


@kernel
def _put_bismark_tags(
    out: np.ndarray, at: int, bases: np.ndarray, template: Template, start: int, size: int, bottom: int
) -> int:
    """NM, MD and XM, without the last one's closing zero."""
    sequence, contexts = template.sequence, template.contexts
    distance = _put_text(out, at, _int(_NM))
    at, matches, out[distance] = _put_text(out, distance + 1, _int(_MD)), _int(0), 0
    for i in range(size):
        if bases[i] == sequence[start + i]:
            matches += 1
        else:
            at = write_number(out, at, matches) + 1
            out[at - 1], matches = sequence[start + i], _int(0)
            out[distance] += 1
    at = write_number(out, at, matches)
    out[at] = 0
    at = _put_text(out, at + 1, _int(_XM))
    cytosine, converted = (G, A) if bottom else (C, T)
    for i in range(size):
        is_call = (sequence[start + i] == cytosine) & ((bases[i] == cytosine) | (bases[i] == converted))
        out[at + i] = _CALL_LETTERS[is_call * (1 + contexts[start + i] + 3 * (bases[i] == cytosine))]
    return at + size


@kernel
def _put_modifications(
    out: np.ndarray,
    at: int,
    bases: np.ndarray,
    likelihoods: np.ndarray,
    template: Template,
    start: int,
    size: int,
    bottom: int,
) -> int:
    """MM and ML for the CpGs, which count along the read as it was sequenced."""
    sequence, contexts = template.sequence, template.contexts
    at, skipped, n_calls = _put_text(out, at, _int(_MM)), _int(0), _int(0)
    calls = np.empty(size, np.uint8)
    for step in range(size):
        i = size - 1 - step if bottom else step
        if bases[i] != (G if bottom else C):
            continue
        beside = i - 1 if bottom else i + 1
        if contexts[start + i] != CG or (0 <= beside < size and bases[beside] != sequence[start + beside]):
            skipped += 1
            continue
        out[at] = _COMMA
        at, skipped = write_number(out, at + 1, skipped), _int(0)
        calls[n_calls] = likelihoods[i]
        n_calls += 1
    at = _put(out, _put_text(out, at, _int(_ML)), n_calls, _int(4))
    for i in range(n_calls):
        out[at + i] = calls[i]
    return at + n_calls
