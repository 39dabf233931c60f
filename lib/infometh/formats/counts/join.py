"""Joining the rows of several count tables on their sites, one window of the genome at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from infometh.core.chromosomes import Stretch
from infometh.core.codes import CG, CONTEXT_LABELS
from infometh.core.errors import InputError
from infometh.core.intervals import POSITION_BITS, POSITION_MASK
from infometh.core.kernel import kernel
from infometh.formats.counts.masking import is_masked
from infometh.formats.counts.positions import first_misfit
from infometh.formats.counts.spill import FIRST, LAST, N_ROWS, Spill
from infometh.formats.counts.tags import BOTTOM_BIT, CG_BIT, CONTEXT_BITS, CONTEXT_OF_TAG, STRAND_BITS, tags_of
from infometh.formats.genome.sequence import Genome

WINDOW_ROWS = 1 << 19
# The columns of Window.checks, and the last axis of Window.totals.
READS, MISPLACED_ROWS, MISPLACED_READS, STRANDS_COMPARED, STRANDS_OPPOSED, FIRST_MISFIT = range(6)
N_CHECKS = 6
SITES, COVERAGE, METHYLATED, SHARED_SITES = range(4)
# Chosen. A part of a file is of another build if it has this many rows that contradict the genome or earlier files, and
# their reads outweigh the others at this factor. Longer runs without any sound row are masked in the genome.
_MISFIT_ROWS, _MISFIT_WEIGHT, _MASKED_ROWS = 400, 4, 20


class Misfit(NamedTuple):
    files: list[int]
    key: int


class Window(NamedTuple):
    keys: np.ndarray
    tags: np.ndarray
    counts: np.ndarray  # (methylated or not, sample, site), in the narrowest type that holds them
    checks: np.ndarray  # (file, figure)
    totals: np.ndarray  # (sample, context, figure)
    stretch: Stretch
    misfits: list[Misfit]


@dataclass
class Join:
    spills: Sequence[Spill]
    sample_of_spill: Sequence[int]
    contig_names: Sequence[str]
    genome: Genome | None
    assumed_context: int  # the tag of sites whose context nothing tells
    wanted: int
    merge_strands: bool
    mask_edges: np.ndarray | None = None

    def windows(self) -> list[tuple[int, int]]:
        """Ranges of keys that each hold about the same number of rows."""
        return self._ranges(WINDOW_ROWS)

    def spread(self, n_ranges: int, n_rows: int) -> list[tuple[int, int]]:
        """So many ranges of about so many rows, evenly spaced."""
        ranges = self._ranges(n_rows)
        return [ranges[i] for i in np.linspace(0, len(ranges) - 1, min(n_ranges, len(ranges))).round().astype(int)]

    def _ranges(self, n_rows: int) -> list[tuple[int, int]]:
        firsts = np.concatenate([spill.pages[FIRST] for spill in self.spills])
        order = np.argsort(firsts)
        rows_so_far = np.cumsum(np.concatenate([spill.pages[N_ROWS] for spill in self.spills])[order])
        cuts = firsts[order][np.searchsorted(rows_so_far, np.arange(n_rows, rows_so_far[-1], n_rows))]
        end = max(int(spill.pages[LAST].max(initial=0)) for spill in self.spills) + 1
        return list(pairwise(sorted({0, *cuts.tolist(), end})))

    def window(self, bounds: tuple[int, int]) -> Window:
        keys, tags, counts, checks = self.sites(bounds)
        stretch = Stretch.of(keys >> POSITION_BITS, keys & POSITION_MASK, counts)
        misfits = [Misfit([file], key) for file, key in enumerate(checks[:, FIRST_MISFIT].tolist()) if key]
        if not self.genome and counts.shape[1] > 1 and (is_cpg := CONTEXT_OF_TAG[tags] == CG).any():
            rows = slice(None) if is_cpg.all() else is_cpg
            if found := first_misfit(keys[rows], (counts[0] | counts[1])[:, rows] > 0):
                misfits.append(Misfit(np.flatnonzero(np.equal(self.sample_of_spill, found[0])).tolist(), found[1]))
        return Window(keys, tags, counts, checks, _totals(CONTEXT_OF_TAG[tags], counts), stretch, misfits)

    def sites(self, bounds: tuple[int, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The first four fields of a Window."""
        low, high = bounds
        # One base more, as the G there may belong to a CpG that starts in this window.
        tables = [spill.read(low, high + self.merge_strands) for spill in self.spills]
        keys = np.empty(0, np.int64)
        for more, _, _ in tables:
            if not np.array_equal(keys, more):
                union = np.empty(len(keys) + len(more), np.int64)
                keys = union[: _unite(keys, more, union)]
        tags = self._genome_tags(keys)
        counts = np.zeros((2, max(self.sample_of_spill) + 1, len(keys)), np.int32)
        checks = np.zeros((len(tables), N_CHECKS), np.int64)
        for spill, sample, table, check in zip(self.spills, self.sample_of_spill, tables, checks, strict=True):
            repeat = _add(
                *table, keys, tags, self.genome is not None, high, counts[0, sample], counts[1, sample], check
            )
            if repeat >= 0:
                place = f"{self.contig_names[repeat >> POSITION_BITS]}:{(repeat & POSITION_MASK) + 1:,}"
                raise InputError(
                    f"{spill.layout.path} has two rows for the cytosine at {place}. "
                    "If it holds several lanes, give them as files with one name."
                )
        tags[tags & CONTEXT_BITS == 0] |= self.assumed_context
        keep = (tags & self.wanted != 0) | (tags & CONTEXT_BITS == 0)
        if self.genome is not None:
            keep &= counts.any(axis=(0, 1))
        if self.merge_strands:
            keep &= _merge_strands(keys, tags, counts) & (low <= keys) & (keys < high)
        if self.mask_edges is not None:
            keep[keep] = ~is_masked(self.mask_edges, keys[keep], tags[keep], self.merge_strands)
        counts = counts.astype(np.min_scalar_type(counts.max(initial=0)))
        if not keep.all():
            keys, tags, counts = keys[keep], tags[keep], counts.compress(keep, axis=2)
        return keys, tags, counts, checks

    def _genome_tags(self, keys: np.ndarray) -> np.ndarray:
        if self.genome is None:
            return np.zeros(len(keys), np.uint8)
        return tags_of(*self.genome.cytosines(keys >> POSITION_BITS, keys & POSITION_MASK))


def _merge_strands(keys: np.ndarray, tags: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Move each CpG's bottom strand to its top strand, in place. Returns which rows remain."""
    is_cpg = tags & CG_BIT != 0
    bottom = np.flatnonzero(is_cpg & (tags & STRAND_BITS == BOTTOM_BIT) & (keys & POSITION_MASK > 0))
    keys[bottom] -= 1
    paired = bottom[(bottom > 0) & (keys[bottom - 1] == keys[bottom])]
    for row in counts.reshape(-1, len(keys)) if len(keys) else ():
        row[paired - 1] += row[paired]
    tags[is_cpg] = CG_BIT
    tags[paired - 1] = CG_BIT
    remain = np.ones(len(keys), bool)
    remain[paired] = False
    return remain


def _totals(context: np.ndarray, counts: np.ndarray) -> np.ndarray:
    covered = (counts[0] | counts[1]) > 0
    shared = covered.sum(axis=0, dtype=np.int16) > 1
    totals = np.zeros((counts.shape[1], len(CONTEXT_LABELS), 4), np.int64)
    present = np.flatnonzero(np.bincount(context))
    for code in present:
        rows = slice(None) if len(present) == 1 else context == code
        reads = (counts if len(present) == 1 else counts * rows).sum(axis=2, dtype=np.int64)
        sites = covered if len(present) == 1 else covered & rows
        totals[:, code, COVERAGE], totals[:, code, METHYLATED] = reads[0] + reads[1], reads[0]
        totals[:, code, SITES] = [np.count_nonzero(row) for row in sites]
        totals[:, code, SHARED_SITES] = [np.count_nonzero(row & shared) for row in sites]
    return totals


@kernel
def _unite(one: np.ndarray, other: np.ndarray, union: np.ndarray) -> int:
    """The distinct keys of two sorted arrays. Returns their number."""
    i = j = n = 0
    last, beyond = -1, 1 << 62
    while i < len(one) or j < len(other):
        a = one[i] if i < len(one) else beyond
        b = other[j] if j < len(other) else beyond
        union[n] = least = min(a, b)
        n += least != last
        i += a <= b
        j += b <= a
        last = least
    return n


@kernel
def _add(
    keys: np.ndarray,
    tags: np.ndarray,
    counts: np.ndarray,
    site_keys: np.ndarray,
    site_tags: np.ndarray,
    from_genome: bool,
    high: int,
    methylated: np.ndarray,
    unmethylated: np.ndarray,
    checks: np.ndarray,
) -> int:
    """Add one file's rows to a sample. Returns the key of a repeated row, or -1.

    If site_tags come from the genome, rows that contradict them are left out; otherwise the rows' tags are added.
    """
    site = reads = compared = opposed = 0
    excess = n_wrong = n_unbroken = start = 0
    for i in range(len(keys)):
        while site_keys[site] < keys[i]:
            site += 1
        strand, known = tags[i] & STRAND_BITS, site_tags[site] & STRAND_BITS
        again = i > 0 and keys[i] == keys[i - 1]
        # A nanopore pileup can have a row for each strand at one position.
        if again and (strand ^ (tags[i - 1] & STRAND_BITS) != STRAND_BITS or (i > 1 and keys[i] == keys[i - 2])):
            return keys[i]
        inside = keys[i] < high
        depth = (counts[i, 0] + counts[i, 1]) * inside
        reads += depth
        if from_genome or (strand != 0 and known != 0):
            is_wrong = known == 0 or strand | known != known
            n_unbroken = (n_unbroken + 1) * is_wrong
            if is_wrong and (n_unbroken <= _MASKED_ROWS or not from_genome):
                start = start if excess else keys[i]
                excess, n_wrong = excess + _MISFIT_WEIGHT * depth, n_wrong + 1
                if n_wrong == _MISFIT_ROWS:
                    checks[FIRST_MISFIT] = start + 1
            elif not is_wrong:
                excess = max(excess - depth, 0)
                n_wrong *= excess > 0
        if not from_genome:
            compared += (strand != 0) & (known != 0)
            opposed += (strand != 0) & (strand ^ known == STRAND_BITS) & (not again)
            site_tags[site] |= tags[i]
        elif known == 0 or strand | known != known:
            checks[MISPLACED_ROWS] += inside
            checks[MISPLACED_READS] += depth
            continue
        methylated[site] += counts[i, 0]
        unmethylated[site] += counts[i, 1]
    checks[READS], checks[STRANDS_COMPARED], checks[STRANDS_OPPOSED] = reads, compared, opposed
    return -1
