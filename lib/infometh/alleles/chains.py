"""One Markov chain along the molecules against a mixture of two, in a window. Their parameters are moments."""

import math

import numpy as np

from infometh.alleles.windows import Calls
from infometh.core.kernel import kernel

# Neighbouring CpGs have one correlation for each of these ranges of distance, in bases.
_DISTANCES = np.array([5, 10, 20, 50])
# The most that one chain is granted: what an Ising coupling of 1.2 gives, or one of 14 / distance. Without a limit,
# a chain that never changes state would explain two pure alleles.
_MOST_CORRELATION = np.array([0.995, 0.95, 0.84, 0.84, 0.84])
LEAST_NOISE = 0.002


@kernel
def mixture_gain(
    calls: Calls, place: np.ndarray, counts: np.ndarray, share: float, low: float, high: float, error: float
) -> float:
    """The log likelihood ratio of two classes, `share` of the molecules at level `high`, over one.

    counts are the calls by site and state, and `error` is the share of wrong calls.
    """
    level, mean = _shrunken_levels(counts)
    apart = np.searchsorted(_DISTANCES, np.append(0, place[1:] - place[:-1]))
    covariance, variance = _neighbour_moments(calls, level, apart)
    error = max(error, LEAST_NOISE)
    noise, between = error * (1 - error), share * (1 - share) * (high - low) ** 2
    overall = np.minimum(np.maximum(covariance / np.maximum(variance - noise, 1e-6), 0.0), _MOST_CORRELATION)
    within = (covariance - between) / np.maximum(variance - between - noise, 0.02)
    within = np.minimum(np.maximum(within, 0.0), overall)
    odds = level / (1 - level) * (1 - mean) / mean
    one = log_likelihoods(calls, level, overall[apart], error)
    if_low = log_likelihoods(calls, low * odds / (low * odds + 1 - low), within[apart], error)
    if_high = log_likelihoods(calls, high * odds / (high * odds + 1 - high), within[apart], error)
    return (calls.count * (np.logaddexp(math.log(1 - share) + if_low, math.log(share) + if_high) - one)).sum()


@kernel
def _shrunken_levels(counts: np.ndarray) -> tuple[np.ndarray, float]:
    """Each site's level, drawn towards their mean as far as chance explains their spread; and that mean."""
    n_calls = counts[:, 0] + counts[:, 1]
    mean, level = counts[:, 1].sum() / n_calls.sum(), counts[:, 1] / n_calls
    by_chance = mean * (1 - mean) / n_calls
    real = max(((level - mean) ** 2 - by_chance).sum() / len(level), 0.0)
    return mean + (level - mean) * real / (real + by_chance), mean


@kernel
def _neighbour_moments(calls: Calls, level: np.ndarray, apart: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By range of distance: the covariance of the calls at neighbouring sites of a molecule, and their variance."""
    offsets, site, state, count, _ = calls
    products, squares, n_pairs = np.zeros((3, len(_MOST_CORRELATION)))
    for m in range(len(count)):
        for i in range(offsets[m] + 1, offsets[m + 1]):
            if site[i] == site[i - 1] + 1:
                left, right, own = state[i - 1] - level[site[i - 1]], state[i] - level[site[i]], apart[site[i]]
                products[own] += count[m] * left * right
                squares[own] += count[m] * (left * left + right * right) / 2
                n_pairs[own] += count[m]
    # A range without pairs takes after the others.
    n_all = max(n_pairs.sum(), 1.0)
    return (products + products.sum() / n_all) / (n_pairs + 1), (squares + squares.sum() / n_all) / (n_pairs + 1)


@kernel
def log_likelihoods(calls: Calls, level: np.ndarray, kept: np.ndarray, error: float) -> np.ndarray:
    """Each entry's, if a molecule keeps its state at a site with the chance `kept`, or else draws it anew.

    The draws give the calls, of which a share `error` is wrong, each site's `level` as nearly as they can.
    """
    offsets, site, state, count, _ = calls
    true_level, gained = np.empty((2, len(level)))
    for row in range(len(level)):
        true_level[row] = min(max((level[row] - error) / (1 - 2 * error), LEAST_NOISE), 1 - LEAST_NOISE)
        gained[row] = min(max(true_level[row] - kept[row] * true_level[max(row - 1, 0)], 0.0), 1 - kept[row])
    result = np.zeros(len(count))
    for m in range(len(count)):
        likelihood, at = 1.0, np.int64(site[offsets[m]])
        is_methylated = true_level[at]
        for i in range(offsets[m], offsets[m + 1]):
            while at < site[i]:
                at += 1
                is_methylated = kept[at] * is_methylated + gained[at]
            if_methylated = 1 - error if state[i] else error
            chance = is_methylated * if_methylated + (1 - is_methylated) * (1 - if_methylated)
            likelihood, is_methylated = likelihood * chance, is_methylated * if_methylated / chance
        result[m] = math.log(max(likelihood, 1e-300))
    return result
