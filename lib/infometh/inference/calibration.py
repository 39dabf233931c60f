"""A guard on the far tail: how many scores as high turn up when the labels are permuted."""

import math
from collections.abc import Sequence

import numpy as np

# Tuned. The tail is fitted to this many of the best scores. The few show rare outliers, and the many are steadier.
_TAIL_SIZES = (8, 30)
# Chosen. The permutations may lower an E-value by this factor at most.
_MOST_OVERCOUNT = 30


class Calibration:
    """Turns a score, -ln p, into the number of windows expected to reach it by chance.

    That is the number that the p-value implies, or the number seen in the permutations if it is greater. Beyond the
    best of those, their tail is carried on as an exponential one.
    """

    def __init__(self, n_tests: int, null_scores: Sequence[np.ndarray]) -> None:
        self._log_tests = math.log(max(n_tests, 1))
        kept = _without_hidden_groups(null_scores, self._log_tests)
        self._null = np.sort(np.concatenate([np.empty(0), *kept]))
        self._n_permutations = max(len(kept), 1)
        tails = [self._null[-size:] for size in _TAIL_SIZES if len(self._null) >= size]
        self._tails = [(len(tail), tail[0], max(np.mean(tail[1:] - tail[0]), 1e-3)) for tail in tails]

    def log_expected(self, scores: np.ndarray) -> np.ndarray:
        seen = len(self._null) - np.searchsorted(self._null, scores)
        for size, start, scale in self._tails:
            seen = np.maximum(seen, size * np.exp(np.minimum(start - scores, 0) / scale))
        by_permuting = np.log(seen / self._n_permutations + 1e-300)
        return np.maximum(self._log_tests - scores, by_permuting)


class NullRegions:
    """E-values count one chance region once for each window that covers it. The permutations show by how much."""

    def __init__(self, by_permutation: Sequence[np.ndarray]) -> None:
        self._ascending = [np.sort(own) for own in by_permutation]

    def expected(self, log_expected: np.ndarray) -> np.ndarray:
        """The number of regions per permutation, with one more in all, but no more than the E-value.

        A permutation far above the median has hit on a real grouping, such as sex, and counts only up to a cap.
        """
        bound = np.exp(log_expected)
        if not self._ascending:
            return bound
        counts = np.sort([np.searchsorted(own, log_expected, "right") for own in self._ascending], axis=0)
        median = counts[(len(counts) - 1) // 2]
        seen = np.minimum(counts, median + 1 + np.sqrt(median)).sum(axis=0)
        return np.clip((seen + 1) / len(counts), bound / _MOST_OVERCOUNT, bound)


def _without_hidden_groups(null_scores: Sequence[np.ndarray], log_tests: float) -> list[np.ndarray]:
    """Leave out a permutation that stands far above the others: it has hit on a real grouping, such as sex."""
    if len(null_scores) < 2:
        return list(null_scores)
    strong = np.array([np.count_nonzero(scores > log_tests) for scores in null_scores])
    limit = 10 + 5 * np.median(np.sort(strong)[:-1])
    return [scores for scores, count in zip(null_scores, strong, strict=True) if count <= limit]
