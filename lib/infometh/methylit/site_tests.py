"""Tests of one 2×2 table of methylated and unmethylated reads in two groups: Fisher, RMST and HCT.

`tables` has the rows m1, u1, m2, u2 and a column per site. Both groups must have reads.
"""

import math

import numpy as np
from scipy.special import gammaln

from infometh.core.kernel import kernel
from infometh.methylit.matching import draw

LEAST_P = 1e-300
_TIE = 1e-7


def fisher(tables: np.ndarray) -> np.ndarray:
    """Two-sided: the probability of all tables with these margins that are no more likely than this one."""
    tables = np.ascontiguousarray(tables, np.int64)
    p = np.empty(tables.shape[1])
    _fisher(tables, _log_factorials(tables), p)
    return p.clip(LEAST_P, 1.0)


def bootstrap(tables: np.ndarray, test: str, n_draws: int, enough: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The statistic of "rmst" or "hct", and its p-value among tables drawn from the expected cells.

    Drawing stops once `enough` draws have reached the statistic (Besag and Clifford 1991), which keeps p valid. The
    draws depend on the table and the seed alone.
    """
    tables = np.ascontiguousarray(tables, np.int64)
    statistic, p = np.empty((2, tables.shape[1]))
    _bootstrap(tables, _log_factorials(tables), test == "hct", n_draws, enough, seed % 2**63, statistic, p)
    return statistic, p


def _log_factorials(tables: np.ndarray) -> np.ndarray:
    return gammaln(np.arange(1, tables.sum(axis=0).max(initial=0) + 2))


@kernel
def _fisher(tables: np.ndarray, log_factorial: np.ndarray, p: np.ndarray) -> None:
    for site in range(len(p)):
        a, b, c, d = tables[0, site], tables[1, site], tables[2, site], tables[3, site]
        if a * d > b * c:  # so that the table lies in the lower tail of a
            a, b, c, d = b, a, d, c
        margins = log_factorial[a + b] + log_factorial[c + d] + log_factorial[a + c] + log_factorial[b + d]
        margins -= log_factorial[a + b + c + d]
        own = log_factorial[a] + log_factorial[b] + log_factorial[c] + log_factorial[d]
        # The upper tail starts at the first shift past the mode that makes the table no more likely.
        low, high = max(1, (a + b + 1) * (a + c + 1) // (a + b + c + d + 2) - a), min(b, c) + 1
        while low < high:
            k = (low + high) // 2
            if log_factorial[a + k] + log_factorial[b - k] + log_factorial[c - k] + log_factorial[d + k] >= own - _TIE:
                high = k
            else:
                low = k + 1
        p[site] = math.exp(margins - own) * _tail(a, b, c, d)
        if low <= min(b, c):
            a, b, c, d = a + low, b - low, c - low, d + low
            other = log_factorial[a] + log_factorial[b] + log_factorial[c] + log_factorial[d]
            p[site] += math.exp(margins - other) * _tail(b, a, d, c)


@kernel
def _tail(a: int, b: int, c: int, d: int) -> float:
    """The probability of this table and all with a smaller first cell, over that of this table."""
    term = total = 1.0
    for k in range(min(a, d)):
        term *= (a - k) * (d - k) / ((b + k + 1) * (c + k + 1))
        total += term
        if term < 1e-13 * total:
            break
    return total


@kernel
def _statistic(a: int, b: int, c: int, d: int, is_hct: bool) -> float:
    n = a + b + c + d
    if not is_hct:  # all four cells are equally far from what is expected
        return ((a * d - b * c) / n) ** 2
    shift = 1.0 if min(a, b, c, d) == 0 else 0.0
    total = 0.0
    for cell, row, column in ((a, a + b, a + c), (b, a + b, b + d), (c, c + d, a + c), (d, c + d, b + d)):
        total += (math.sqrt(cell + shift) - math.sqrt(row * column / n + shift)) ** 2
    return (n + 1) * total / (n + 2 * shift)


@kernel
def _binomial(n: int, p: float, log_p: float, log_q: float, log_factorial: np.ndarray, uniform: float) -> int:
    """A binomial draw, 0 < p < 1, by inversion outwards from the mode."""
    low = high = min(n, int((n + 1) * p))
    ways = log_factorial[n] - log_factorial[low] - log_factorial[n - low]
    below = above = math.exp(ways + low * log_p + (n - low) * log_q)
    odds = p / (1 - p)
    uniform -= above
    while uniform > 0 and above + below > 1e-15:
        above *= odds * (n - high) / (high + 1)
        high += 1
        uniform -= above
        if uniform <= 0:
            return min(high, n)
        below *= low / (odds * (n - low + 1))
        low -= 1
        uniform -= below
    return max(low, 0)


@kernel
def _bootstrap(
    tables: np.ndarray,
    log_factorial: np.ndarray,
    is_hct: bool,
    n_draws: int,
    enough: int,
    seed: int,
    statistic: np.ndarray,
    p: np.ndarray,
) -> None:
    for site in range(len(p)):
        a, b, c, d = tables[0, site], tables[1, site], tables[2, site], tables[3, site]
        statistic[site], p[site] = _statistic(a, b, c, d, is_hct), 1.0
        if a * d == b * c:
            continue
        state = np.uint64(seed)
        for cell in (a, b, c, d):
            state = (state + np.uint64(cell)) * np.uint64(0xD1342543DE82EF95)
            state ^= state >> np.uint64(29)
        n = a + b + c + d
        share, level = (a + b) / n, (a + c) / n
        log_share, log_rest = math.log(share), math.log1p(-share)
        log_level, log_unmethylated = math.log(level), math.log1p(-level)
        least = statistic[site] * (1 - _TIE)
        n_reached = n_drawn = 0
        while n_drawn < n_draws and n_reached < enough:
            state, uniform = draw(state)
            first = _binomial(n, share, log_share, log_rest, log_factorial, uniform)
            state, uniform = draw(state)
            m1 = _binomial(first, level, log_level, log_unmethylated, log_factorial, uniform)
            state, uniform = draw(state)
            m2 = _binomial(n - first, level, log_level, log_unmethylated, log_factorial, uniform)
            n_reached += _statistic(m1, first - m1, m2, n - first - m2, is_hct) >= least
            n_drawn += 1
        p[site] = n_reached / n_drawn if n_drawn < n_draws else (n_reached + 1) / (n_draws + 1)
