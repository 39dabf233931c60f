"""What each sample's counts say about each unit of the genome, beside the counts of all samples together.

A unit is a CpG with both its strands or, in other contexts, the cytosines of a few dozen bases. Its score is the
sample's methylation minus the pooled one, site by site, so it does not matter which sites a sample happens to cover.
"""

from typing import NamedTuple

import numpy as np

from infometh.core.intervals import Intervals, position_keys
from infometh.core.kernel import kernel
from infometh.core.scores import LEVEL, SPREAD_FLOOR, VARIANCE_FLOOR, Channel, UnitScores

# Chosen: about one CHG site or eight CHH sites in a plant.
_UNIT_BASES = 30
# Tuned. Counts do not show which calls share a read. As a start, each site within this many bases adds this share to
# a site's variance; the search learns the rest from the replicates.
_READ_REACH, _READ_SHARING = 60, 0.05
# Tuned. The variance of a site's score between individuals, which no depth removes.
_SITE_VARIANCE = 0.4
# Chosen. In the pooled level, no sample counts for more than 1 / this many reads.
_DEPTH_DAMPING = 0.15
# Tuned. A site's variance is judged as if it had this many more calls at its neighbours' level: a CpG, and any other.
_BORROWED_CALLS = 5, 50


class CountUnits(NamedTuple):
    """Beside the scores: counts shaped (samples, sites), the sites' pooled levels, and where each unit starts."""

    scores: UnitScores
    methylated: np.ndarray
    calls: np.ndarray
    level: np.ndarray
    edges: np.ndarray


def count_units(
    cytosines: Intervals, methylated: np.ndarray, unmethylated: np.ndarray, condition: np.ndarray, is_cg: bool
) -> CountUnits:
    """For cytosines of one context, whose counts are shaped (samples, cytosines).

    A site counts if it has reads in two conditions. Samples of condition -1 take no part.
    """
    keys = position_keys(cytosines.chrom, cytosines.start)
    methylated, calls = np.ascontiguousarray(methylated), np.add(methylated, unmethylated, order="C")
    first, last = _compared_sites(keys, calls, condition, is_cg)
    methylated, calls = (_site_counts(each, first, last, condition) for each in (methylated, calls))

    damping = 1 / (1 + calls * np.float32(_DEPTH_DAMPING))
    level = (methylated * damping).sum(axis=0) / (calls * damping).sum(axis=0)
    n_calls = calls.sum(axis=0)
    n_nearby, level_nearby = _neighbourhoods(keys[first], level)
    # A weight that followed the site's own few calls would favour the sites that happen to show no change.
    borrowed = np.float32(_BORROWED_CALLS[0 if is_cg else 1])
    likely = (n_calls * level + borrowed * level_nearby) / (n_calls + borrowed)
    per_call = likely * (1 - likely) * n_calls / (n_calls - 1)
    spread = per_call + SPREAD_FLOOR
    variance = (per_call * (1 + _READ_SHARING * (n_nearby - 1)) + VARIANCE_FLOOR) / spread**2
    skew = np.abs(1 - 2 * likely) * spread / (per_call + VARIANCE_FLOOR)
    precision = 1 / (variance + calls * np.float32(_SITE_VARIANCE))
    weight, moment = calls * precision, (methylated - calls * level) * precision / spread

    edges = np.flatnonzero(np.diff(keys[first] // (1 if is_cg else _UNIT_BASES), prepend=-1, append=-2))
    if not is_cg and len(first):
        sums = (
            np.add.reduceat(each, edges[:-1], -1) for each in (weight, moment, [spread, skew] / variance, 1 / variance)
        )
        weight, moment, scales, mass = sums
        spread, skew = scales / mass
    channel = Channel(moment / np.maximum(weight, 1e-12), weight, skew.astype(np.float64))
    first, last = first[edges[:-1]], last[edges[1:] - 1]
    places = cytosines.chrom[first], cytosines.start[first], cytosines.end[last]
    scores = UnitScores(*places, np.diff(edges), spread.astype(np.float64), {LEVEL: channel})
    return CountUnits(scores, methylated, calls, level, edges)


@kernel
def _compared_sites(
    keys: np.ndarray, calls: np.ndarray, condition: np.ndarray, is_cg: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each site's first and last row. A CpG's strands are known by being neighbours, as many tables name no strand."""
    none = np.int32(len(condition))
    lowest, highest = np.full(len(keys), none), np.full(len(keys), np.int32(-1))
    for sample in range(len(condition)):
        own = np.int32(condition[sample])
        for row in range(len(keys) if own >= 0 else 0):
            lowest[row] = min(lowest[row], own if calls[sample, row] else none)
            highest[row] = max(highest[row], own if calls[sample, row] else np.int32(-1))
    firsts, lasts = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    n_sites = first = 0
    while first < len(keys):
        last = first + (is_cg and first + 1 < len(keys) and keys[first + 1] == keys[first] + 1)
        firsts[n_sites], lasts[n_sites] = first, last
        n_sites += min(lowest[first], lowest[last]) < max(highest[first], highest[last])
        first = last + 1
    return firsts[:n_sites], lasts[:n_sites]


@kernel
def _site_counts(counts: np.ndarray, first: np.ndarray, last: np.ndarray, condition: np.ndarray) -> np.ndarray:
    found = np.zeros((len(counts), len(first)), np.float32)
    for sample in range(len(counts)):
        own = counts[sample]
        for site in range(len(first) if condition[sample] >= 0 else 0):
            a, b = np.uint64(first[site]), np.uint64(last[site])
            found[sample, site] = own[a] + own[b] * (b > a)
    return found


@kernel
def _neighbourhoods(keys: np.ndarray, level: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The number and mean level of the sites within a read's reach of each, itself included."""
    n_nearby, level_nearby = np.empty(len(keys), np.float32), np.empty(len(keys), np.float32)
    behind, ahead, total = 0, 0, 0.0
    for site in range(len(keys)):
        while ahead < len(keys) and keys[ahead] <= keys[site] + _READ_REACH:
            ahead, total = ahead + 1, total + level[ahead]
        while keys[behind] < keys[site] - _READ_REACH:
            behind, total = behind + 1, total - level[behind]
        n_nearby[site], level_nearby[site] = ahead - behind, total / (ahead - behind)
    return n_nearby, level_nearby
