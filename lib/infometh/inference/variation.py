"""How much individuals differ in windows of one size, and the p-values that follow.

In a window, member i has the variance φ vᵢ + τ². vᵢ is its sampling variance, φ corrects that for what the counts do
not show of a read, and τ is the variation between individuals. φ and τ differ from window to window. Their
distribution is fitted on a grid to the residuals of the design, so it may be as heavy-tailed as the data are, and no
true difference can inflate it. A p-value is the mean over the grid of the normal one, weighted by how well each point
explains the window's own residuals.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from infometh.core.design import Design
from infometh.core.kernel import kernel
from infometh.core.scores import Means
from infometh.inference.least_squares import least_squares


class Inflation(NamedTuple):
    """The values that φ may take and the chances assumed for them, and where they may centre without replicates."""

    values: tuple[float, ...]
    chances: tuple[float, ...]
    unreplicated: tuple[float, ...]


# Tuned on simulations. Reads show most of what their calls share, and counts nothing.
OF_READS = Inflation((0.55, 0.9, 1.5, 3.0), (0.1, 0.6, 0.25, 0.05), unreplicated=(1.0,))
OF_COUNTS = Inflation((0.25, 0.5, 0.9, 1.6, 3.2), (0.1, 0.3, 0.35, 0.2, 0.05), unreplicated=(2.0, 1.4, 1.0, 0.7, 0.5))
# The grid spans technical replicates to tumours.
_DEVIATIONS = np.geomspace(0.02, 2.5, 11)
_FINE_DEVIATIONS = np.geomspace(0.02, 2.5, 25)
# Tuned. The assumed distribution counts as this many windows. It decides for one locus and keeps the tail open.
_ASSUMED_WINDOWS = 2.0
_EM_STEPS = 60
# Tuned. Standard deviations of ln τ across windows.
_ASSUMED_SPREAD, _UNREPLICATED_SPREAD = 0.6, 0.22
_CHANGED_SHARES = (1e-4, 0.003, 0.01, 0.03, 0.07, 0.15, 0.3, 0.5, 0.7, 0.9)
_VALUES_AT_ONCE = 1 << 16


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

    def p_values(self, means: Means, design: Design) -> np.ndarray:
        """Two-sided; 1 where the data cannot tell."""
        found = np.empty(len(means.spread))
        for rows, likelihood, chi_squared, df in _grid_fits(means, design, self.inflation, self.variance):
            tails = np.empty_like(chi_squared)
            _chi_squared_tails(chi_squared.ravel(), df.ravel(), tails.ravel())
            found[rows] = self.chance @ (likelihood * tails) / (self.chance @ likelihood)
        return np.maximum(found, 1e-300)


def usual_deviation(length: float) -> float:
    """τ as assumed for healthy individuals: about ±0.03 at a level of 0.85 over 1 kb, and less over longer windows."""
    return 0.21 * min((1000 / length) ** 0.25, 1.0)


def fit_variation(means: Means, design: Design, length: float, allowed: Inflation) -> Variation:
    """From windows of about this length in bases."""
    if not design.has_replicates:
        return _fit_unreplicated(means, design, length, allowed)
    inflation, deviation = (grid.ravel() for grid in np.meshgrid(allowed.values, _DEVIATIONS))
    by_deviation = 0.98 * _log_normal(_DEVIATIONS, usual_deviation(length), _ASSUMED_SPREAD) + 0.02 / len(_DEVIATIONS)
    chance = assumed = np.outer(by_deviation, allowed.chances).ravel()
    likelihood = _likelihood(means, design, inflation, deviation**2)
    for _ in range(_EM_STEPS):
        seen = chance * (1 / (likelihood @ chance) @ likelihood)
        chance = (seen + _ASSUMED_WINDOWS * assumed) / (len(likelihood) + _ASSUMED_WINDOWS)
    return Variation(inflation, deviation**2, chance)


def _fit_unreplicated(means: Means, design: Design, length: float, allowed: Inflation) -> Variation:
    """Without replicates, variation shows only in the tested differences, mixed with true changes.

    φ and τ are fitted to the bulk of the windows, beside any share of large differences. Both are capped, so that a
    tumour that differs everywhere does not become its own null.
    """
    inflation, deviation = (grid.ravel() for grid in np.meshgrid(allowed.unreplicated, _FINE_DEVIATIONS))
    likelihood = _likelihood(means, design.testing(np.zeros((design.n_members, 1))), inflation, deviation**2)
    candidates = np.array(
        [
            _log_normal(deviation, typical_deviation, _UNREPLICATED_SPREAD) * _log_normal(inflation, typical, 0.3)
            for typical in allowed.unreplicated
            for typical_deviation in np.geomspace(usual_deviation(length), _DEVIATIONS[0], 12)
        ]
    )
    candidates /= candidates.sum(axis=1, keepdims=True)
    same, changed = likelihood @ candidates.T, likelihood @ _log_normal(deviation, 1.2, 0.5)[:, None]
    fits = np.max([np.log((1 - share) * same + share * changed).sum(axis=0) for share in _CHANGED_SHARES], axis=0)
    # The most variation that the data allow: few windows cannot show that it is small.
    return Variation(inflation, deviation**2, candidates[np.argmax(fits >= fits.max() - 1)])


def _log_normal(grid: np.ndarray, centre: float, spread: float) -> np.ndarray:
    density = np.exp(-0.5 * (np.log(grid / centre) / spread) ** 2) + 1e-30
    return density / density.sum()


def _likelihood(means: Means, design: Design, inflation: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Shaped (windows, points)."""
    found = np.empty((len(means.spread), len(variance)))
    for rows, likelihood, *_ in _grid_fits(means, design, inflation, variance):
        found[rows] = likelihood.T
    return found


def _grid_fits(
    means: Means, design: Design, inflation: np.ndarray, variance: np.ndarray
) -> Iterator[tuple[slice, np.ndarray, np.ndarray, np.ndarray]]:
    """For some windows at a time, shaped (points, windows): the restricted likelihood as a share of the window's
    largest, and χ² of the tested columns with its degrees of freedom."""
    n, step = design.n_members, _VALUES_AT_ONCE // (design.n_members * len(variance)) + 1
    for first in range(0, len(means.spread), step):
        rows = slice(first, first + step)
        weight = (1 / (inflation[:, None] * means.variance[:, None, rows] + variance[:, None])).reshape(n, -1)
        fit = least_squares(np.tile(means.value[:, rows], len(variance)), weight, design)
        chi_squared = fit.explained()[0]
        determinant = _log_product(weight) - _log_product(np.vstack([fit.null_information, fit.information[0]]))
        log_likelihood = (determinant - fit.null_squares + chi_squared).reshape(len(variance), -1) / 2
        likelihood = np.exp(log_likelihood - log_likelihood.max(axis=0))
        yield rows, likelihood, chi_squared.reshape(likelihood.shape), fit.tested_df()[0].reshape(likelihood.shape)


def _log_product(values: np.ndarray) -> np.ndarray:
    """Of each column, without its zeros. Twenty factors at a time cannot overflow, and save as many logarithms."""
    factors = values + (values == 0)
    products = [factors[first : first + 20].prod(axis=0) for first in range(0, len(factors), 20)]
    return np.log(products).sum(axis=0)


@kernel
def _chi_squared_tails(chi_squared: np.ndarray, df: np.ndarray, tails: np.ndarray) -> None:
    """By the recurrence in the degrees of freedom. scipy.special takes longer to import than a small study to run."""
    for i in range(len(tails)):
        half = chi_squared[i] / 2.0
        is_odd = df[i] % 2
        tails[i] = math.erfc(math.sqrt(half)) if is_odd or df[i] == 0 else 0.0
        if df[i] > 1:
            term = math.exp(-half) * (2.0 * math.sqrt(half / math.pi) if is_odd else 1.0)
            for k in range(2 + is_odd, df[i] + 1, 2):
                tails[i] += term
                term *= half / (k / 2.0)
