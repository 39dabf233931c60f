"""Windows in which the molecules of two haplotypes of one phase set differ in level."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from infometh.alleles.permutation import N_SCORES, upper_tail
from infometh.alleles.regions import packed_sides, untested
from infometh.alleles.windows import (
    FEWEST_CPGS,
    SIZES,
    Calls,
    Stretch,
    best_part,
    calls_in,
    contrasts,
    entry_ranges,
    site_counts,
)
from infometh.core.intervals import Intervals, expand_ranges, merge, position_keys, range_sums
from infometh.core.kernel import kernel
from infometh.core.molecules import Molecules

# A heterozygous SNP at a CpG looks like a haplotype without methylation, so no window may rest on this many CpGs.
_LEFT_OUT = 2


class Pairs(NamedTuple):
    """The molecules of two haplotypes. Each phase set has sites of its own, so that none is compared with another.

    Each site has the `row` of the stretch that it stands for, and the `sides` that its molecules are.
    """

    molecules: Molecules
    row: np.ndarray
    sides: np.ndarray
    window: np.ndarray  # of the stretch, cut to the sites from `first` to `last`
    first: np.ndarray
    last: np.ndarray


def pairs_of_haplotypes(stretch: Stretch) -> Iterator[Pairs]:
    molecules = stretch.molecules
    for one, other in combinations((np.flatnonzero(np.bincount(molecules.haplotype)[1:]) + 1).tolist(), 2):
        entries = np.flatnonzero((molecules.haplotype == one) | (molecules.haplotype == other))
        own = molecules.take(entries[np.argsort(molecules.phase_set[entries], kind="stable")])
        # As intervals, a phase set takes the place of a contig. No window spans the gaps that split it.
        rank, margin = np.cumsum(np.diff(own.phase_set, prepend=-1) > 0), min(own.first.min(), 0)
        spans = merge(Intervals(rank, own.first - margin, own.ends - margin), gap=SIZES[-1])
        heads = np.searchsorted(position_keys(rank, own.first - margin), position_keys(spans.chrom, spans.start))
        start, end = spans.start + margin, spans.end + margin
        shift = np.cumsum(end - start) - end
        span_of_site, row = expand_ranges(start, end)
        span, window = expand_ranges(*np.searchsorted(stretch.last, [start + 1, end + SIZES[-1]]))
        yield Pairs(
            own._replace(first=own.first + shift.repeat(np.diff(heads, append=len(rank)))),
            row,
            packed_sides(own.phase_set[heads], one, other)[span_of_site],
            window,
            *(rows[window].clip(start[span], end[span]) + shift[span] for rows in (stretch.first, stretch.last)),
        )


def compare_haplotypes(pairs: Pairs, tiers: np.ndarray, min_difference: float) -> tuple[np.ndarray, np.ndarray]:
    """The TESTED windows, and the site_counts. `tiers` are those of the stretch's windows."""
    molecules = pairs.molecules
    side = (molecules.haplotype == molecules.haplotype.max()).astype(np.uint8)
    counts = site_counts(molecules, side, len(pairs.row))
    is_testable = range_sums(contrasts(counts)[1] > 0, pairs.first, pairs.last) >= FEWEST_CPGS
    windows = entry_ranges(molecules, pairs.first[is_testable], pairs.last[is_testable])
    tested = untested(len(windows))
    tested["tier"] = tiers[pairs.window[is_testable]]
    _test(molecules, side, counts, windows, min_difference, tested)
    return tested, counts


@kernel
def _test(
    molecules: Molecules, side: np.ndarray, counts: np.ndarray, windows: np.ndarray, least: float, tested: np.ndarray
) -> None:
    differences, weights = contrasts(counts)
    levels = (counts[:, 0, 1] + counts[:, 1, 1]) / counts.sum(axis=2).sum(axis=1)
    for index in range(len(windows)):
        window, result = windows[index], tested[index]
        first, last = window[0], window[1]
        difference, weight, level = differences[first:last], weights[first:last], levels[first:last]
        is_used = weight > 0
        result.p, result.sign = 1.0, 1 if _mean(difference, weight) > 0 else -1
        difference = result.sign * difference
        for _ in range(_LEFT_OUT):
            is_used[np.argmax(np.where(is_used, difference * weight, -np.inf))] = False
        mean = _mean(difference, weight * is_used)
        if mean >= least:
            table = _score_table(calls_in(molecules, window, is_used), level[is_used], side)
            result.p = min(2 * upper_tail(table if result.sign > 0 else table[::-1].copy()), 1.0)
            result.molecules_1, result.molecules_2 = table[0].sum(), table[1].sum()
            start, end = 0, len(weight)
            for _ in range(3):  # flanks that do not differ lower the first means
                start, end = best_part(weight * (difference - _mean(difference[start:end], weight[start:end]) / 2))
            result.first, result.last = first + start, first + end


@kernel
def _mean(values: np.ndarray, weights: np.ndarray) -> float:
    total = total_weight = 0.0
    for i in range(len(values)):
        if weights[i]:
            total, total_weight = total + weights[i] * values[i], total_weight + weights[i]
    return total / total_weight


@kernel
def _score_table(calls: Calls, level: np.ndarray, side: np.ndarray) -> np.ndarray:
    """Molecules by side and score: how far their calls lie above the sites' levels, shrunken if they are few."""
    offsets, site, state, count, entry = calls
    scores, lowest, highest = np.zeros(len(count)), np.inf, -np.inf
    for m in range(len(count)):
        for i in range(offsets[m], offsets[m + 1]):
            scores[m] += (state[i] - level[site[i]]) / (offsets[m + 1] - offsets[m] + 1)
        lowest, highest = min(lowest, scores[m]), max(highest, scores[m])
    table, step = np.zeros((2, N_SCORES), np.int64), max(highest - lowest, 1e-9) / (N_SCORES - 1)
    for m in range(len(count)):
        table[side[entry[m]], round((scores[m] - lowest) / step)] += count[m]
    return table
