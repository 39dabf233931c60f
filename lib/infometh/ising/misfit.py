"""How far a region's reads are from its fitted model, and where it would best be cut.

Each call is compared with its probability given the call before it on the read. Such residuals are uncorrelated
under the model, so their sums over GUs give score tests without any new fit.
"""

import numpy as np

from infometh.core.kernel import kernel
from infometh.ising.chain import fill_chain
from infometh.ising.sites import Sites

# What is summed: the residuals as they are (level), and signed by the state before them (coupling).
_LEVEL, _LEVEL_VARIANCE, _COUPLING, _COUPLING_VARIANCE, _CALLS = range(5)


@kernel
def scan_regions(
    sites: Sites, spans: np.ndarray, theta: np.ndarray, gu_size: int, min_calls: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Look at each region; spans, shape (m, 2), holds their first and past-the-last rows.

    Returns misfit, evidence and cuts. misfit is the mean squared standardised residual of the GUs' levels. cuts, shape
    (m, 2, 2), has two spans: the leading run of GUs that differs most from the rest, and the inner run that does.
    evidence has their χ² statistics, or 0 where there is no such run. Every piece keeps at least min_calls calls.
    """
    _, position, density, counts = sites
    misfit, evidence, cuts = np.empty(len(spans)), np.zeros((len(spans), 2)), np.zeros((len(spans), 2, 2), np.int64)
    longest = 0
    for region in range(len(spans)):
        longest = max(longest, spans[region, 1] - spans[region, 0])
    chain = np.empty((longest, 6))
    sums = np.zeros((longest + 1, 5))  # running totals at the GUs' edges
    edges = np.empty(longest + 1, np.int64)
    for region in range(len(spans)):
        first, last = spans[region, 0], spans[region, 1]
        fill_chain(theta[region], position[first:last], density[first:last], chain[: last - first])
        n = 0
        edges[0] = first
        level = level_variance = coupling = coupling_variance = calls = 0.0
        for row in range(first, last):
            for coin in range(3):
                zeros, ones = counts[row, 2 * coin], counts[row, 2 * coin + 1]
                p0, p1 = chain[row - first, 2 * coin], chain[row - first, 2 * coin + 1]
                residual, variance = ones * p0 - zeros * p1, (zeros + ones) * p0 * p1
                level, level_variance, calls = level + residual, level_variance + variance, calls + zeros + ones
                if coin > 0 and row > first:
                    coupling += residual if coin == 2 else -residual
                    coupling_variance += variance
            if row + 1 == last or position[row + 1] // gu_size != position[row] // gu_size:
                n += 1
                edges[n] = row + 1
                sums[n, _LEVEL], sums[n, _LEVEL_VARIANCE], sums[n, _CALLS] = level, level_variance, calls
                sums[n, _COUPLING], sums[n, _COUPLING_VARIANCE] = coupling, coupling_variance

        squares, n_covered = 0.0, 0
        for i in range(n):
            variance = sums[i + 1, _LEVEL_VARIANCE] - sums[i, _LEVEL_VARIANCE]
            if variance > 0.0:
                squares += (sums[i + 1, _LEVEL] - sums[i, _LEVEL]) ** 2 / variance
                n_covered += 1
        misfit[region] = squares / max(n_covered - 1, 1)

        for i in range(n - 1):
            if i > 0 and sums[i, _CALLS] < min_calls:
                continue
            for j in range(i + 1, n):
                if min(sums[j, _CALLS] - sums[i, _CALLS], calls - sums[j, _CALLS]) < min_calls:
                    continue
                statistic = 0.0
                for kind in (_LEVEL, _COUPLING):
                    variance = sums[j, kind + 1] - sums[i, kind + 1]
                    share = variance / (sums[n, kind + 1] + 1e-9)
                    residual = sums[j, kind] - sums[i, kind] - share * sums[n, kind]
                    statistic += residual * residual / (variance * (1.0 - share) + 0.1)
                shape = min(i, 1)
                if statistic > evidence[region, shape]:
                    evidence[region, shape] = statistic
                    cuts[region, shape, 0], cuts[region, shape, 1] = edges[i], edges[j]
    return misfit, evidence, cuts
