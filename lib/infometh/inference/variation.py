"""How much individuals differ in windows of one size, and the p-values that follow.

In a window, sample i has the variance φ vᵢ + τ². vᵢ is its sampling variance, φ corrects that for what the counts do
not show of a read, and τ is the variation between individuals. φ and τ differ from window to window. Their
distribution is fitted on a grid to the differences within groups, so it may be as heavy-tailed as the data are, and no
true difference can inflate it. A p-value is the mean over the grid of the normal one, weighted by how well each point
explains the window's own replicates.
"""

import math
from typing import NamedTuple

import numpy as np

from infometh.core.kernel import kernel
from infometh.core.scores import Means

# The grid spans technical replicates to tumours. Its ends and the chances assumed for φ were tuned on simulations.
_DEVIATIONS = np.geomspace(0.02, 2.5, 11)
_FINE_DEVIATIONS = np.geomspace(0.02, 2.5, 25)
_INFLATIONS = np.array([0.55, 0.9, 1.5, 3.0])
_INFLATION_CHANCES = np.array([0.1, 0.6, 0.25, 0.05])
# Tuned. The assumed distribution counts as this many windows. It decides for one locus and keeps the tail open.
_ASSUMED_WINDOWS = 2.0
_EM_STEPS = 60
# Chosen: a permutation that shares over half of its variance with the true contrast is no null.
_CLOSEST_CORRELATION = 0.7
# Tuned. Standard deviations of ln τ across windows.
_ASSUMED_SPREAD, _UNREPLICATED_SPREAD = 0.6, 0.22
_CHANGED_SHARES = (1e-4, 0.003, 0.01, 0.03, 0.07, 0.15, 0.3, 0.5, 0.7, 0.9)


class Variation(NamedTuple):
    """Points (φ, τ²) and their chances."""

    inflation: np.ndarray
    variance: np.ndarray
    chance: np.ndarray

    def typical(self) -> tuple[float, float]:
        """The geometric means of φ and τ²."""
        return math.exp(self.chance @ np.log(self.inflation)), math.exp(self.chance @ np.log(self.variance))

    def typical_weights(self, means: Means) -> np.ndarray:
        inflation, variance = self.typical()
        return 1 / (inflation * means.variance + variance)

    def is_mixed(self, means: Means, true: np.ndarray, labels: np.ndarray, paired: bool) -> np.ndarray:
        """Whether a permuted contrast is far enough from the true one, among the samples with data, to be a null."""
        mass = self.typical_weights(means)
        first, second = (
            each / np.maximum(1.0 if paired else mass @ np.equal.outer(each, each), 1e-12) for each in (true, labels)
        )
        covariance, *variances = (
            (mass * a * b).sum(axis=1) for a, b in ((first, second), (first, first), (second, second))
        )
        return covariance**2 < _CLOSEST_CORRELATION**2 * variances[0] * variances[1]

    def p_values(self, means: Means, labels: np.ndarray, paired: bool) -> np.ndarray:
        """Two-sided; 1 where a group has no data."""
        likelihood, tails = np.empty((2, len(means.value), len(self.chance)))
        _weigh(*means, labels, paired, self.inflation, self.variance, likelihood, tails)
        return np.maximum((likelihood * tails) @ self.chance / (likelihood @ self.chance), 1e-300)


def usual_deviation(width: float) -> float:
    """τ as assumed for healthy individuals: about ±0.03 at a level of 0.85 over 1 kb, and less over longer windows."""
    return 0.21 * min((1000 / width) ** 0.25, 1.0)


def fit_variation(means: Means, labels: np.ndarray, paired: bool, width: float) -> Variation:
    if len(labels) == 2 and not paired:
        return _fit_unreplicated(means, width)
    inflation, deviation = (grid.ravel() for grid in np.meshgrid(_INFLATIONS, _DEVIATIONS))
    by_deviation = 0.98 * _log_normal(_DEVIATIONS, usual_deviation(width), _ASSUMED_SPREAD) + 0.02 / len(_DEVIATIONS)
    assumed = np.outer(by_deviation, _INFLATION_CHANCES).ravel()
    likelihood = _likelihood(means, labels, paired, inflation, deviation**2)
    chance = assumed
    for _ in range(_EM_STEPS):
        seen = chance * (1 / (likelihood @ chance) @ likelihood)
        chance = (seen + _ASSUMED_WINDOWS * assumed) / (len(likelihood) + _ASSUMED_WINDOWS)
    return Variation(inflation, deviation**2, chance)


def _fit_unreplicated(means: Means, width: float) -> Variation:
    """With one sample a side, variation shows only in their difference, mixed with true changes.

    τ is fitted to the bulk of the windows, beside any share of large differences. It is capped at the usual, so that
    a tumour that differs everywhere does not become its own null, and φ is 1.
    """
    inflation, variance = np.ones(len(_FINE_DEVIATIONS)), _FINE_DEVIATIONS**2
    likelihood = _likelihood(means, np.ones(2), False, inflation, variance)
    centres = np.geomspace(usual_deviation(width), _DEVIATIONS[0], 12)
    chances = np.array([_log_normal(_FINE_DEVIATIONS, centre, _UNREPLICATED_SPREAD) for centre in centres])
    same, changed = likelihood @ chances.T, likelihood @ _log_normal(_FINE_DEVIATIONS, 1.2, 0.5)[:, None]
    fits = np.max([np.log((1 - share) * same + share * changed).sum(axis=0) for share in _CHANGED_SHARES], axis=0)
    # The largest τ that the data allow: few windows cannot show that it is small.
    return Variation(inflation, variance, chances[np.argmax(fits >= fits.max() - 1)])


def _log_normal(grid: np.ndarray, centre: float, spread: float) -> np.ndarray:
    density = np.exp(-0.5 * (np.log(grid / centre) / spread) ** 2) + 1e-30
    return density / density.sum()


def _likelihood(
    means: Means, labels: np.ndarray, paired: bool, inflation: np.ndarray, variance: np.ndarray
) -> np.ndarray:
    likelihood = np.empty((len(means.value), len(variance)))
    _weigh(*means, labels, paired, inflation, variance, likelihood, np.empty((0, 0)))
    return likelihood


@kernel
def _weigh(
    value: np.ndarray,
    sampling: np.ndarray,
    labels: np.ndarray,
    paired: bool,
    inflation: np.ndarray,
    variance: np.ndarray,
    likelihood: np.ndarray,
    tails: np.ndarray,
) -> None:
    """For each window and grid point: the likelihood of the differences within groups, as a share of the window's
    largest, and, unless `tails` is empty, the normal p-value of the difference between groups."""
    for window in range(len(value)):
        best = -math.inf
        for point in range(len(variance)):
            test_mass = test_sum = control_mass = control_sum = squares = log_product = 0.0
            product = 1.0
            for i in range(len(labels)):
                if sampling[window, i] < math.inf:
                    weight = 1.0 / (inflation[point] * sampling[window, i] + variance[point])
                    squares += weight * value[window, i] ** 2
                    product *= weight
                    if not 1e-200 < product < 1e200:
                        log_product, product = log_product + math.log(product), 1.0
                    if paired or labels[i] > 0.0:
                        test_mass, test_sum = test_mass + weight, test_sum + weight * value[window, i] * labels[i]
                    else:
                        control_mass, control_sum = control_mass + weight, control_sum + weight * value[window, i]
            if test_mass > 0.0:
                squares, product = squares - test_sum**2 / test_mass, product / test_mass
            if control_mass > 0.0:
                squares, product = squares - control_sum**2 / control_mass, product / control_mass
            likelihood[window, point] = 0.5 * (log_product + math.log(product) - squares)
            best = max(best, likelihood[window, point])
            if len(tails):
                difference, error = test_sum / test_mass, 1.0 / test_mass
                if not paired:
                    difference, error = difference - control_sum / control_mass, error + 1.0 / control_mass
                tails[window, point] = math.erfc(abs(difference) / math.sqrt(2.0 * error)) if error < math.inf else 1.0
        for point in range(len(variance)):
            likelihood[window, point] = math.exp(likelihood[window, point] - best)
