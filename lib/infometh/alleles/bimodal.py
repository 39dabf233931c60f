"""Windows whose molecules fall into a methylated and an unmethylated class.

Two classes must explain the calls better than both their rivals: one chain, whose molecules change state as they go,
and one class with a few stray molecules. The p-value is the larger of those that the two likelihood ratios give.
"""

import math

import numpy as np

from infometh.alleles.chains import LEAST_NOISE, mixture_gain
from infometh.alleles.regions import untested
from infometh.alleles.windows import (
    FEWEST_CPGS,
    KEPT_P,
    Calls,
    Stretch,
    best_part,
    calls_in,
    contrasts,
    entry_ranges,
)
from infometh.core.intervals import range_sums
from infometh.core.kernel import kernel
from infometh.core.molecules import Molecules

STRAY_SHARE = 0.05
_FEWEST_CALLS, _FEWEST_CALLS_IN_WINDOW = 4, 200
_MIXED = 0.15  # a CpG whose level is nearer than this to 0 or 1 cannot tell two classes apart
_EM_STEPS = 25
# Wrong calls make a chain look like two classes. Long reads that state no error, as in a PAT file, may have this many.
_SUSPECTED_ERROR, _LONG_READ = 0.06, 1000


def compare_classes(
    stretch: Stretch, counts: np.ndarray, min_separation: float, min_share: float, error: float
) -> tuple[np.ndarray, np.ndarray]:
    """Given the calls by site and state: the TESTED windows, and the calls by site, class and state.

    A site's classes are those of the best window that holds it.
    """
    place, molecules, first, last = stretch
    n_calls = counts[:, 0] + counts[:, 1]
    level, is_covered = counts[:, 1] / np.maximum(n_calls, 1), n_calls >= _FEWEST_CALLS
    is_mixed = is_covered & (np.abs(level - 0.5) < 0.5 - _MIXED)
    n_covered, n_mixed = range_sums(is_covered, first, last), range_sums(is_mixed, first, last)
    is_testable = (n_covered >= FEWEST_CPGS) & (range_sums(n_calls, first, last) >= _FEWEST_CALLS_IN_WINDOW)
    is_open = is_testable & (n_mixed >= np.maximum(FEWEST_CPGS, n_covered / 2))
    windows = entry_ranges(molecules, first[is_open], last[is_open])
    suspected = error or _SUSPECTED_ERROR * _are_long(stretch)
    results, by_class = untested(len(windows)), np.zeros((len(place), 2, 2))
    _test(molecules, windows, place, counts, is_mixed, min_separation, min_share, error, suspected, results, by_class)
    tested = untested(len(first))
    tested["p"][is_testable], tested[is_open] = 1, results
    return tested, by_class


def _are_long(stretch: Stretch) -> bool:
    """Whether most calls are on molecules that span more than _LONG_READ bases."""
    place, molecules, _, _ = stretch
    spans = place.take(molecules.ends - 1, mode="clip") - place.take(molecules.first, mode="clip")
    return bool((molecules.count * np.diff(molecules.offsets)) @ np.sign(spans - _LONG_READ) > 0)


@kernel
def _test(
    molecules: Molecules,
    windows: np.ndarray,
    place: np.ndarray,
    all_counts: np.ndarray,
    is_mixed: np.ndarray,
    min_separation: float,
    min_share: float,
    error: float,
    suspected: float,
    tested: np.ndarray,
    by_class: np.ndarray,
) -> None:
    levels = all_counts[:, 1] / (all_counts[:, 0] + all_counts[:, 1])
    best_p, least_variance = np.ones(len(place)), min_share * (1 - min_share) * min_separation**2
    for index in range(len(windows)):
        window, result = windows[index], tested[index]
        first, last = window[0], window[1]
        result.p, rows = 1.0, first + np.flatnonzero(is_mixed[first:last])
        calls = calls_in(molecules, window, is_mixed[first:last])
        if _variance_between(calls, levels[rows]) < least_variance:
            continue
        kinds = _kinds_of_molecule(calls, last - first)
        fit, share, low, high = _two_classes(kinds, np.nan)
        if high - low < min_separation or min(share, 1 - share) < min_share:
            continue
        gain = mixture_gain(calls, place[rows], all_counts[rows], share, low, high, error)
        if gain > 0 and suspected > error:
            gain = min(gain, mixture_gain(calls, place[rows], all_counts[rows], share, low, high, suspected))
        # Chi-square with four degrees: a second class adds a share, a level and a correlation, and lifts the limit.
        result.p = (1 + gain) * math.exp(-gain) if gain > 0 else 1.0
        if result.p <= KEPT_P:
            with_strays = _two_classes(kinds, STRAY_SHARE if share < 0.5 else 1 - STRAY_SHARE)[0]
            result.p = max(result.p, math.exp(min(with_strays - fit, 0.0)))
        if result.p > KEPT_P:
            continue
        n_molecules = calls.count.sum()
        result.molecules_1 = round(share * n_molecules)
        result.molecules_2 = n_molecules - result.molecules_1
        counts = _class_counts(molecules, window, calls, share, low, high)
        difference, weight = contrasts(counts)
        explained = weight * difference * np.abs(difference) * is_mixed[first:last]
        n_calls = counts.sum(axis=2).sum(axis=1)
        start, end = best_part(explained - n_calls * share * (1 - share) * (high - low) ** 2 / 2)
        result.first, result.last = first + start, first + end
        for site in range(result.first, result.last):
            if result.p < best_p[site]:
                best_p[site] = result.p
                by_class[site] = counts[site - first]


@kernel
def _variance_between(calls: Calls, level: np.ndarray) -> float:
    """The variance of the molecules' own levels: the mean covariance of two calls on one that are not neighbours."""
    offsets, site, state, count, _ = calls
    products = n_pairs = 0.0
    for m in range(len(count)):
        earlier = 0.0
        for i in range(offsets[m] + 2, offsets[m + 1]):
            earlier += state[i - 2] - level[site[i - 2]]
            products += count[m] * earlier * (state[i] - level[site[i]])
            n_pairs += count[m] * (i - 1 - offsets[m])
    return products / max(n_pairs, 1.0)


@kernel
def _kinds_of_molecule(calls: Calls, n_sites: int) -> np.ndarray:
    """Rows of: methylated calls, unmethylated calls, and the molecules that have so many."""
    offsets, _, state, count, _ = calls
    row_of, kinds, n = np.zeros((n_sites + 1, n_sites + 1), np.int16), np.zeros((len(count) + 1, 3)), 0
    for m in range(len(count)):
        ones = 0
        for i in range(offsets[m], offsets[m + 1]):
            ones += state[i]
        zeros = offsets[m + 1] - offsets[m] - ones
        if not row_of[ones, zeros]:
            n += 1
            row_of[ones, zeros], kinds[n, 0], kinds[n, 1] = n, ones, zeros
        kinds[row_of[ones, zeros], 2] += count[m]
    return kinds[1 : n + 1]


@kernel
def _log_odds_terms(share: float, low: float, high: float) -> tuple[float, float, float]:
    """A molecule's log odds of the methylated class: at first, and for each methylated and unmethylated call."""
    return math.log(share / (1 - share)), math.log(high / low), math.log((1 - high) / (1 - low))


@kernel
def _two_classes(kinds: np.ndarray, fixed_share: float) -> tuple[float, float, float, float]:
    """By EM: the log likelihood, the methylated class's share (unless it is fixed), and the two levels."""
    share, low, high = 0.5 if np.isnan(fixed_share) else fixed_share, 0.15, 0.85
    all_ones, all_zeros = (kinds[:, 0] * kinds[:, 2]).sum(), (kinds[:, 1] * kinds[:, 2]).sum()
    n_molecules = kinds[:, 2].sum()
    for _ in range(_EM_STEPS):
        prior, for_one, for_zero = _log_odds_terms(share, low, high)
        members = ones = zeros = 0.0
        for k in range(len(kinds)):
            own = kinds[k, 2] / (1 + math.exp(-prior - kinds[k, 0] * for_one - kinds[k, 1] * for_zero))
            members, ones, zeros = members + own, ones + own * kinds[k, 0], zeros + own * kinds[k, 1]
        before = low, high
        high = _inside(ones / max(ones + zeros, 1e-9))
        low = _inside((all_ones - ones) / max(all_ones + all_zeros - ones - zeros, 1e-9))
        share = _inside(members / n_molecules) if np.isnan(fixed_share) else fixed_share
        if abs(low - before[0]) + abs(high - before[1]) < 1e-3:
            break
    fit = n_molecules * math.log(1 - share) + all_ones * math.log(low) + all_zeros * math.log(1 - low)
    prior, for_one, for_zero = _log_odds_terms(share, low, high)
    for k in range(len(kinds)):
        fit += kinds[k, 2] * np.logaddexp(0.0, prior + kinds[k, 0] * for_one + kinds[k, 1] * for_zero)
    return fit, share, low, high


@kernel
def _inside(chance: float) -> float:
    return min(max(chance, LEAST_NOISE), 1 - LEAST_NOISE)


@kernel
def _class_counts(
    molecules: Molecules, window: np.ndarray, calls: Calls, share: float, low: float, high: float
) -> np.ndarray:
    """All the window's calls by site, class and state. A molecule is shared between the classes as its `calls` say."""
    prior, for_one, for_zero = _log_odds_terms(share, low, high)
    log_odds = np.full(window[3] - window[2], prior)
    for m in range(len(calls.count)):
        for i in range(calls.offsets[m], calls.offsets[m + 1]):
            log_odds[calls.entry[m] - window[2]] += for_one if calls.state[i] else for_zero
    counts = np.zeros((window[1] - window[0], 2, 2))
    offsets, site, state, count, entry = calls_in(molecules, window, np.ones(len(counts), np.bool_))
    for m in range(len(count)):
        methylated = count[m] / (1 + math.exp(-log_odds[entry[m] - window[2]]))
        for i in range(offsets[m], offsets[m + 1]):
            counts[site[i], 0, state[i]] += methylated
            counts[site[i], 1, state[i]] += count[m] - methylated
    return counts
