"""The distribution of the methylation level of a genomic unit, and what is read from it."""

import math
from typing import NamedTuple

import numpy as np

from infometh.core.kernel import kernel
from infometh.ising.chain import fill_chain
from infometh.ising.sites import Sites


class UnitLevels(NamedTuple):
    """The chain of every site, and the flat PMFs, the mean and the entropy in bits of every GU."""

    chain: np.ndarray
    pmfs: np.ndarray
    mml: np.ndarray
    bits: np.ndarray


@kernel
def level_pmf(chain: np.ndarray, pmf: np.ndarray) -> None:
    """P(k of these K consecutive sites are methylated), into pmf[:K + 1]. pmf needs room for 2(K + 1) values.

    The two halves hold the chances of k ones so far with the last site unmethylated, and with it methylated.
    """
    n = len(chain)
    ones = n + 1
    pmf[0], pmf[1], pmf[ones], pmf[ones + 1] = chain[0, 0], 0.0, 0.0, chain[0, 1]
    for i in range(1, n):
        stay_0, rise, fall, stay_1 = chain[i, 2], chain[i, 3], chain[i, 4], chain[i, 5]
        pmf[i + 1] = 0.0
        for k in range(i, -1, -1):
            was_0, was_1 = pmf[k], pmf[ones + k]
            pmf[k] = was_0 * stay_0 + was_1 * fall
            pmf[ones + k + 1] = was_0 * rise + was_1 * stay_1
    for k in range(n + 1):
        pmf[k] += pmf[ones + k]


@kernel
def entropy(pmf: np.ndarray) -> float:
    """Shannon entropy in bits."""
    total = 0.0
    for k in range(len(pmf)):
        if pmf[k] > 0.0:
            total -= pmf[k] * math.log(pmf[k])
    return max(total, 0.0) / math.log(2.0)


@kernel
def jensen_shannon_distance(p: np.ndarray, q: np.ndarray) -> float:
    """JSD, the square root of the Jensen-Shannon divergence in bits."""
    total = 0.0
    for k in range(len(p)):
        both = p[k] + q[k]
        if p[k] > 0.0:
            total += p[k] * math.log(2.0 * p[k] / both)
        if q[k] > 0.0:
            total += q[k] * math.log(2.0 * q[k] / both)
    return math.sqrt(min(max(total / (2.0 * math.log(2.0)), 0.0), 1.0))


def unit_levels(sites: Sites, region_edges: np.ndarray, theta: np.ndarray, edges: np.ndarray) -> UnitLevels:
    """For all GUs of a block. edges are the GUs' row offsets; θ of NaN gives NaN."""
    n_sites, n_units = len(sites.position), len(edges) - 1
    levels = UnitLevels(np.empty((n_sites, 6)), np.empty(2 * (n_sites + n_units)), *np.empty((2, n_units)))
    _fill_levels(sites, region_edges, theta, edges, levels)
    return levels._replace(pmfs=levels.pmfs[: n_sites + n_units])


@kernel
def _fill_levels(sites: Sites, region_edges: np.ndarray, theta: np.ndarray, edges: np.ndarray, out: UnitLevels) -> None:
    chain, pmfs, mml, bits = out
    for region in range(len(theta)):
        rows = slice(region_edges[region], region_edges[region + 1])
        fill_chain(theta[region], sites.position[rows], sites.density[rows], chain[rows])
    for unit in range(len(mml)):
        first, last = edges[unit], edges[unit + 1]
        level_pmf(chain[first:last], pmfs[first + unit :])
        total = 0.0
        for site in range(first, last):
            total += chain[site, 1]
        mml[unit] = total / (last - first)
        bits[unit] = math.nan if math.isnan(mml[unit]) else entropy(pmfs[first + unit : last + unit + 1])
