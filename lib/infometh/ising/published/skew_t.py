"""The null of the 2019 feature tests: a skew Student t whose parameters may vary smoothly with a feature's size.

The form is that of Fernández and Steel 1998, scaled to a given mean and standard deviation. Parameters are held as
rows of (mean, ln sd, ln ν, ln(τ - 2)), with ν the skewness and τ the degrees of freedom.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betaln, stdtr

_MIN_PAIRS_FOR_SPLINES = 1000
_N_INTERVALS, _N_GRID_POINTS = 20, 1001
_MAX_CYCLES, _STEPS_PER_CYCLE, _MAX_STEPS = 30, 3, 500
_LOWEST, _HIGHEST = np.array([-50.0, -20, -3, -4]), np.array([50.0, 5, 3, 12])
# Data that look normal send τ to infinity; this pulls it back without moving a p-value.
_RIDGE = np.array([0, 0, 1e-3, 1e-3])


class SkewT(NamedTuple):
    """parameters[i] holds at the size sizes[i]; a feature takes those of the nearest size."""

    sizes: np.ndarray
    parameters: np.ndarray

    def log_p(self, size: np.ndarray, y: np.ndarray) -> np.ndarray:
        return log_upper_tail(self.parameters[np.searchsorted((self.sizes[1:] + self.sizes[:-1]) / 2, size)], y)


def _shape(parameters: np.ndarray) -> tuple[np.ndarray, ...]:
    """ν, τ, the line from y to the unscaled variable z, and the log of the Student density's peak."""
    mean, log_sd, log_nu, log_excess = np.clip(parameters, _LOWEST, _HIGHEST).T
    nu, tau = np.exp(log_nu), 2 + np.exp(log_excess)
    log_peak = -betaln(0.5, tau / 2) - np.log(tau) / 2
    centre = 2 * tau * (nu - 1 / nu) / (tau - 1) * np.exp(log_peak)
    slope = np.sqrt(tau / (tau - 2) * (nu**2 + nu**-2 - 1) - centre**2) / np.exp(log_sd)
    return nu, tau, centre - slope * mean, slope, log_peak


def log_density(parameters: np.ndarray, rows: np.ndarray, y: np.ndarray) -> np.ndarray:
    """At each y[i], under parameters[rows[i]]."""
    nu, tau, intercept, slope, log_peak = _shape(parameters)
    constant = np.log(slope * 2 * nu / (1 + nu**2)) + log_peak
    z, nu, tau = intercept[rows] + slope[rows] * y, nu[rows], tau[rows]
    return constant[rows] - (tau + 1) / 2 * np.log1p(np.where(z < 0, z * nu, z / nu) ** 2 / tau)


def log_upper_tail(parameters: np.ndarray, y: np.ndarray) -> np.ndarray:
    nu, tau, intercept, slope, log_peak = _shape(parameters)
    z = intercept + slope * y
    t = np.where(z < 0, -z * nu, z / nu)
    tail = stdtr(tau, -t)
    # Where the tail underflows, Mills' ratio is exact to within 1 / t².
    far = log_peak - (tau - 1) / 2 * np.log1p(t**2 / tau) - np.log(np.maximum(t, 1))
    log_tail = np.where(tail > 1e-300, np.log(np.maximum(tail, 1e-300)), far)
    return np.where(z < 0, np.log1p(-2 * tail / (1 + nu**2)), np.log(2 * nu**2 / (1 + nu**2)) + log_tail)


def fit_skew_t(size: np.ndarray, y: np.ndarray) -> SkewT:
    """Maximum likelihood: constants for few or equal-sized features, else penalised splines in `size`."""
    constant = _Model(np.ones((1, 1)), np.zeros((1, 1)), np.zeros(len(y), np.intp), y)
    start = np.array([[y.mean()], [np.log(y.std())], [0.0], [2.0]])
    coefficients, _ = constant.improve(start, np.zeros(4), _MAX_STEPS)
    if len(y) < _MIN_PAIRS_FOR_SPLINES or np.ptp(size) < 1:
        return SkewT(np.zeros(1), coefficients.T)
    steps = np.round((size - size.min()) / np.ptp(size) * (_N_GRID_POINTS - 1)) / (_N_GRID_POINTS - 1)
    grid, rows = np.unique(steps, return_inverse=True)
    basis = _cubic_b_splines(grid)
    differences = np.diff(np.eye(basis.shape[1]), 2, axis=0)
    model = _Model(basis, differences.T @ differences, rows, y)
    coefficients, weights = np.repeat(coefficients, basis.shape[1], axis=1), np.full(4, 1e3)
    for _ in range(_MAX_CYCLES):
        coefficients, curvature = model.improve(coefficients, weights, _STEPS_PER_CYCLE)
        previous, weights = weights, model.likeliest_weights(coefficients, weights, curvature)
        if np.abs(np.log(weights / previous)).max() < 0.01:
            break
    return SkewT(size.min() + grid * np.ptp(size), basis @ coefficients.T)


def _cubic_b_splines(position: np.ndarray) -> np.ndarray:
    """The basis on equal intervals of [0, 1], a row per position."""
    distance = np.abs(position[:, None] * _N_INTERVALS - np.arange(-1, _N_INTERVALS + 2))
    return (np.maximum(2 - distance, 0) ** 3 - 4 * np.maximum(1 - distance, 0) ** 3) / 6


class _Model(NamedTuple):
    """y[i] has the parameters basis[rows[i]] @ coefficients.T; each parameter's roughness has a weight."""

    basis: np.ndarray
    roughness: np.ndarray
    rows: np.ndarray
    y: np.ndarray

    def improve(self, coefficients: np.ndarray, weights: np.ndarray, n_steps: int) -> tuple[np.ndarray, np.ndarray]:
        """Newton steps on the penalised likelihood. Also gives the curvature at the last of them."""
        penalty = np.kron(np.diag(weights), self.roughness) + np.kron(np.diag(_RIDGE), np.eye(len(self.roughness)))

        def objective(trial: np.ndarray) -> float:
            fit = log_density(self.basis @ trial.T, self.rows, self.y).sum()
            return float(fit - trial.ravel() @ penalty @ trial.ravel() / 2)

        best = objective(coefficients)
        for _ in range(n_steps):
            gradient, information = self._derivatives(coefficients)
            curvature = information + penalty + 1e-6 * np.eye(len(penalty))
            step = np.linalg.solve(curvature, gradient - penalty @ coefficients.ravel()).reshape(4, -1)
            step /= max(1.0, np.abs(step).max())
            while (reached := objective(coefficients + step)) < best and np.abs(step).max() > 1e-8:
                step /= 2
            coefficients, gain, best = coefficients + step, reached - best, reached
            if gain < 1e-7:
                break
        return coefficients, curvature

    def _derivatives(self, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gradient, and the information as the sum of squared scores."""
        parameters, basis, rows, delta = self.basis @ coefficients.T, self.basis, self.rows, 1e-5
        scores = [
            (log_density(parameters + shift, rows, self.y) - log_density(parameters - shift, rows, self.y)) / 2 / delta
            for shift in delta * np.eye(4)
        ]
        gradient = np.concatenate([np.bincount(rows, score) @ basis for score in scores])
        return gradient, np.block([[basis.T * np.bincount(rows, a * b) @ basis for b in scores] for a in scores])

    def likeliest_weights(self, coefficients: np.ndarray, weights: np.ndarray, curvature: np.ndarray) -> np.ndarray:
        """Local maximum likelihood (Schall 1991): degrees of freedom beyond a line, over the roughness they make."""
        n = len(self.roughness)
        covariances = np.einsum("aiaj->aij", np.linalg.inv(curvature).reshape(4, n, 4, n))
        freedom = n - 2 - weights * np.einsum("aij,ij->a", covariances, self.roughness)
        roughness = np.einsum("ai,ij,aj->a", coefficients, self.roughness, coefficients)
        return np.clip(freedom / np.maximum(roughness, 1e-12), 1e-2, 1e7)
