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


class CountUnits(NamedTuple):
    """Beside the scores: each sample's calls in a unit, the methylated ones expected at its pooled level, and that."""

    scores: UnitScores
    methylated: np.ndarray
    calls: np.ndarray
    expected: np.ndarray
    level: np.ndarray


def count_units(
    sites: Intervals, all_methylated: np.ndarray, all_unmethylated: np.ndarray, condition: np.ndarray, is_cg: bool
) -> CountUnits:
    """For cytosines of one context, whose counts are shaped (samples, sites).

    A site counts if it has reads in two conditions. Samples of condition -1 take no part.
    """
    keys = position_keys(sites.chrom, sites.start)
    tables = np.ascontiguousarray(all_methylated), np.ascontiguousarray(all_unmethylated), condition
    rows = np.empty((len(keys) + 1, 2), np.int64)
    n_sites = _find_sites(keys, *tables, is_cg, rows)
    first_row, last_row = np.ascontiguousarray(rows[:n_sites].T)
    site_keys = keys[first_row]
    edges = np.flatnonzero(np.diff(site_keys // (1 if is_cg else _UNIT_BASES), prepend=-1, append=-2))

    shape = len(edges) - 1, len(condition)
    value, weight, methylated, calls, expected = np.zeros((5, *shape), np.float32)
    level, spread, skew = np.zeros((3, shape[0]))
    _score(
        *tables, first_row, last_row, site_keys, edges, value, weight, methylated, calls, expected, level, spread, skew
    )
    first, last = first_row[edges[:-1]], last_row[edges[1:] - 1] - 1
    channels = {LEVEL: Channel(value, weight, skew)}
    scores = UnitScores(sites.chrom[first], sites.start[first], sites.end[last], np.diff(edges), spread, channels)
    return CountUnits(scores, methylated, calls, expected, level)


@kernel
def _find_sites(
    keys: np.ndarray,
    methylated: np.ndarray,
    unmethylated: np.ndarray,
    condition: np.ndarray,
    is_cg: bool,
    rows: np.ndarray,
) -> int:
    """Each site's range of rows. The strands of a CpG are known by being neighbours, as many tables name no strand."""
    n_sites = first = 0
    while first < len(keys):
        last = first + 1
        if is_cg and last < len(keys) and keys[last] == keys[first] + 1:
            last += 1
        seen, is_compared = -1, False
        for sample in range(len(condition)):
            for row in range(first, last):
                if condition[sample] >= 0 and methylated[sample, row] + unmethylated[sample, row] > 0:
                    is_compared |= seen >= 0 and seen != condition[sample]
                    seen = condition[sample]
        rows[n_sites, 0], rows[n_sites, 1] = first, last
        n_sites += is_compared
        first = last
    return n_sites


@kernel
def _score(
    all_methylated: np.ndarray,
    all_unmethylated: np.ndarray,
    condition: np.ndarray,
    first_row: np.ndarray,
    last_row: np.ndarray,
    keys: np.ndarray,
    edges: np.ndarray,
    value: np.ndarray,
    weight: np.ndarray,
    methylated: np.ndarray,
    calls: np.ndarray,
    expected: np.ndarray,
    level: np.ndarray,
    spread: np.ndarray,
    skew: np.ndarray,
) -> None:
    n = len(condition)
    m, depth = np.zeros(n), np.zeros(n)
    behind = ahead = 0
    for unit in range(len(edges) - 1):
        unit_mass = 0.0
        for site in range(edges[unit], edges[unit + 1]):
            for i in range(n):
                m[i] = depth[i] = 0.0
                for row in range(first_row[site], last_row[site] if condition[i] >= 0 else 0):
                    m[i] += all_methylated[i, row]
                    depth[i] += all_methylated[i, row] + all_unmethylated[i, row]
            while keys[behind] < keys[site] - _READ_REACH:
                behind += 1
            while ahead < len(keys) and keys[ahead] <= keys[site] + _READ_REACH:
                ahead += 1
            p, per_read = _pooled(m, depth)
            site_spread = per_read + SPREAD_FLOOR
            variance = (per_read * (1.0 + _READ_SHARING * (ahead - behind - 1)) + VARIANCE_FLOOR) / site_spread**2
            for i in range(n):
                per_call = 1.0 / (variance + depth[i] * _SITE_VARIANCE)
                weight[unit, i] += depth[i] * per_call
                value[unit, i] += (m[i] - depth[i] * p) * per_call / site_spread
                methylated[unit, i] += m[i]
                calls[unit, i] += depth[i]
                expected[unit, i] += depth[i] * p
            level[unit] += p
            unit_mass += 1.0 / variance
            spread[unit] += site_spread / variance
            skew[unit] += abs(1.0 - 2.0 * p) * site_spread / (per_read + VARIANCE_FLOOR) / variance
        level[unit] /= edges[unit + 1] - edges[unit]
        spread[unit] /= unit_mass
        skew[unit] /= unit_mass
        for i in range(n):
            value[unit, i] /= max(weight[unit, i], 1e-12)


@kernel
def _pooled(methylated: np.ndarray, depth: np.ndarray) -> tuple[float, float]:
    """A site's level, in which no deep sample outweighs the rest, and the variance of a call there."""
    total = mass = n_calls = 0.0
    for i in range(len(depth)):
        damping = 1.0 / (1.0 + depth[i] * _DEPTH_DAMPING)
        total += methylated[i] * damping
        mass += depth[i] * damping
        n_calls += depth[i]
    level = total / mass
    return level, level * (1.0 - level) * n_calls / (n_calls - 1.0)
