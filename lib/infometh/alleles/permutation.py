"""The permutation test of two sides' scores."""

import math

import numpy as np

from infometh.core.kernel import kernel

N_SCORES = 17
# With this many molecules on each side, the normal tail takes the place of the exact one.
MANY = 40
# The exact test thins a larger side to this many, which errs on the safe side.
_MOST_EXACT = 120


@kernel
def upper_tail(table: np.ndarray) -> float:
    """The chance that side 0 gets so high a sum of scores if sides are dealt at random.

    table[side, score] counts molecules.
    """
    sizes = table.sum(axis=1)
    if min(sizes[0], sizes[1]) >= MANY:
        return _normal_tail(table, sizes)
    if sizes[0] <= sizes[1]:
        return _exact_tail(table[0].copy(), _thinned(table[1]))
    return _exact_tail(table[1, ::-1].copy(), _thinned(table[0])[::-1].copy())


@kernel
def _thinned(counts: np.ndarray) -> np.ndarray:
    share, kept = min(_MOST_EXACT / counts.sum(), 1.0), np.empty_like(counts)
    n_before = 0
    for score in range(len(counts)):
        kept[score] = round((n_before + counts[score]) * share) - round(n_before * share)
        n_before += counts[score]
    return kept


@kernel
def _exact_tail(own: np.ndarray, other: np.ndarray) -> float:
    n_own, n_seen, observed = own.sum(), 0, 0
    ways = np.zeros((n_own + 1, n_own * (len(own) - 1) + 1))  # to pick so many molecules with such a sum
    ways[0, 0] = 1
    for score in range(len(own)):
        observed += score * own[score]
        for _ in range(own[score] + other[score]):
            n_seen += 1
            for n in range(min(n_seen, n_own), 0, -1):
                fewer, more = ways[n - 1], ways[n, score:]
                for total in range((n - 1) * score + 1):
                    more[total] += fewer[total]
    return ways[n_own, observed:].sum() / ways[n_own].sum()


@kernel
def _normal_tail(table: np.ndarray, sizes: np.ndarray) -> float:
    means, squares = np.zeros((2, 2))
    for side in range(2):
        for score in range(table.shape[1]):
            means[side] += score * table[side, score] / sizes[side]
            squares[side] += score * score * table[side, score] / sizes[side]
    # With unequal sides and skewed scores the tail is longer than normal. Weighing the sides alike makes up for it.
    variance = 1e-9
    for share in (0.5, sizes[0] / sizes.sum()):
        mean = share * means[0] + (1 - share) * means[1]
        variance = max(variance, share * squares[0] + (1 - share) * squares[1] - mean * mean)
    return 0.5 * math.erfc((means[0] - means[1]) / math.sqrt(2 * variance * (1 / sizes[0] + 1 / sizes[1])))
