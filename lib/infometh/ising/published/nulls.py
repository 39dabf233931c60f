"""What smoothed JSD looks like without a difference: as in reference pairs, or as the low part of a mixture."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

MAX_ITERATIONS = 1000
# A component with less weight is the low tail of the data, not the unchanged part of the genome.
_MIN_NULL_WEIGHT = 0.2
_MIN_SD = 1e-3
# The mixture is fitted to the means of narrow bins: this changes a variance by 5e-9 and frees the fit from the size.
_BIN_WIDTH = 2.5e-4


def pooled(tracks: Iterable[np.ndarray]) -> np.ndarray:
    """All values of the tracks in ascending order, without NaN."""
    values = np.concatenate(list(tracks))
    values.sort()
    return values[: np.searchsorted(values, values.dtype.type(np.nan))]


def empirical_log_p(null: np.ndarray, values: np.ndarray, left_out: np.ndarray | None = None) -> np.ndarray:
    """ln of (1 + null values at least as large) / (1 + null values). `null` is sorted, as is its part `left_out`."""
    size, below = len(null), np.searchsorted(null, values)
    if left_out is not None:
        size, below = size - len(left_out), below - np.searchsorted(left_out, values)
    return np.where(np.isnan(values), np.nan, np.log((1 + size - below) / (1 + size)))


def logit(values: np.ndarray) -> np.ndarray:
    values = values.astype(np.float64)
    return np.log(values / (1 - values))


class Mixture(NamedTuple):
    """Two normal components of logit sJSD, lower mean first, and the normal that serves as the null."""

    weights: np.ndarray
    means: np.ndarray
    sds: np.ndarray
    iterations: int
    null_mean: float
    null_sd: float
    n_components: int
    largest: float

    def log_p(self, smoothed: np.ndarray) -> np.ndarray:
        from scipy.special import log_ndtr

        inside = np.clip(smoothed, np.finfo(np.float32).tiny, self.largest)
        return np.where(smoothed > 0, log_ndtr((self.null_mean - logit(inside)) / self.null_sd), 0.0)


def fit_mixture(ascending: np.ndarray, n_independent: float) -> Mixture:
    """The paper's fit, to sorted sJSD values that hold as much as `n_independent` independent ones.

    The null is the lower component, unless that is slight or BIC prefers one component: then it is all the data.
    """
    inside = ascending[(ascending > 0) & (ascending < 1)]
    if not len(inside):  # identical samples, for one: nothing can stand out
        inside = np.array([0.5])
    y = logit(inside)
    edges = np.unique(np.searchsorted(y, np.arange(y[0], y[-1] + _BIN_WIDTH / 2, _BIN_WIDTH)))
    edges = edges[edges < len(y)]
    counts = np.diff(edges, append=len(y))
    points = np.add.reduceat(y, edges) / counts
    weights, means, sds, log_likelihood, iterations = _maximise(points, counts)
    mean, sd = float(y.mean()), max(float(y.std()), _MIN_SD)
    gain = log_likelihood - _memberships(points, counts, np.ones(1), np.array([mean]), np.array([sd]))[1]
    is_better = gain / len(y) * n_independent > 1.5 * math.log(max(n_independent, 2))
    order = np.argsort(means)
    weights, means, sds = weights[order], means[order], sds[order]
    if is_better and weights[0] >= _MIN_NULL_WEIGHT and sds[0] > _MIN_SD:
        return Mixture(weights, means, sds, iterations, means[0], sds[0], 2, inside[-1])
    return Mixture(weights, means, sds, iterations, mean, sd, 1, inside[-1])


def _maximise(points: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, float, int]:
    """Means and standard deviations are updated in separate half-steps; plain EM can end at another optimum."""
    weights, means, sds = np.array([0.5443, 0.4557]), np.array([-2.0, 0.0]), np.array([0.5, 0.5])
    shares, log_likelihood = _memberships(points, counts, weights, means, sds)
    iterations, gain = 0, np.inf
    while gain > 1e-8 and iterations < MAX_ITERATIONS:
        sizes = shares.sum(axis=1)
        weights, means = sizes / sizes.sum(), shares @ points / sizes
        shares, _ = _memberships(points, counts, weights, means, sds)
        sizes = shares.sum(axis=1)
        variances = (shares * (points - means[:, None]) ** 2).sum(axis=1) / sizes
        weights, sds = sizes / sizes.sum(), np.maximum(np.sqrt(variances), _MIN_SD)
        shares, improved = _memberships(points, counts, weights, means, sds)
        iterations, gain, log_likelihood = iterations + 1, improved - log_likelihood, improved
    return weights, means, sds, log_likelihood, iterations


def _memberships(
    points: np.ndarray, counts: np.ndarray, weights: np.ndarray, means: np.ndarray, sds: np.ndarray
) -> tuple[np.ndarray, float]:
    """The counts shared out among the components, and the log-likelihood up to a constant."""
    log_joint = np.log(weights / sds)[:, None] - 0.5 * ((points - means[:, None]) / sds[:, None]) ** 2
    peak = log_joint.max(axis=0)
    joint = np.exp(np.maximum(log_joint - peak, -200))  # no component may end up with nothing
    total = joint.sum(axis=0)
    return joint * (counts / total), float(counts @ (peak + np.log(total)))
