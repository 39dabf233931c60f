"""Standard errors of MML and entropy: the uncertainty of θ, plus what five parameters cannot follow."""

import math

import numpy as np

from infometh.core.kernel import kernel
from infometh.ising.chain import N_PARAMETERS
from infometh.ising.fit import SCRATCH_COLUMNS, back_substitute, factorise, score, weak_prior
from infometh.ising.levels import UnitLevels, unit_levels
from infometh.ising.regions import Regions
from infometh.ising.sites import Sites, sites_between

# Splitting has already taken up the largest residuals, so those that remain understate the scatter. This factor comes
# from simulated cell-type mixtures.
_SELECTION_FACTOR = 2.5
# Keeps a few very deep GUs from deciding the estimate.
_TYPICAL_SCATTER = 0.04


def standard_errors(sites: Sites, regions: Regions, edges: np.ndarray, levels: UnitLevels) -> np.ndarray:
    """Of each GU's MML and of its entropy in bits, shape (2, GUs).

    θ is moved by one standard deviation each way along five axes. Unlike a derivative, that still sees the
    uncertainty of an entropy at its maximum.
    """
    moves = np.zeros((N_PARAMETERS, *regions.theta.shape))
    _fill_moves(sites, regions.edges, regions.theta, moves)
    variances = np.zeros((2, len(levels.mml)))
    for move in (*moves, *-moves):
        moved = unit_levels(sites, regions.edges, regions.theta + move, edges)
        variances[0] += (moved.mml - levels.mml) ** 2 / 2
        variances[1] += (moved.bits - levels.bits) ** 2 / 2
    widening = 1 + _misfit_variance(sites, edges, levels, variances[0]) / (variances[0] + 1e-300)
    return np.sqrt(variances * widening)


def _misfit_variance(sites: Sites, edges: np.ndarray, levels: UnitLevels, fit_variance: np.ndarray) -> np.ndarray:
    """The variance of each GU's true level about the model, from one figure for the whole block.

    The reads' level in a GU differs from the model's by sampling noise, less the share that the fit has followed.
    Squared residuals beyond that estimate the model's own squared error (Stein 1981).
    """
    residual, noise = np.empty((2, len(fit_variance)))
    _fill_residuals(levels.chain, sites.counts, edges, residual, noise)
    known = np.flatnonzero(noise > 1e-12)
    residual, noise, mml = residual[known], noise[known], levels.mml[known]
    unfollowed = np.maximum(1 - fit_variance[known] / noise, 0)
    shape = np.maximum(mml * (1 - mml), 0) ** 1.5 * unfollowed
    weight = shape / (noise + _TYPICAL_SCATTER * shape) ** 2
    scatter = np.sum(weight * (residual**2 - noise * unfollowed)) / (np.sum(weight * shape) + 1e-300)
    variance = np.zeros(len(fit_variance))
    variance[known] = _SELECTION_FACTOR * max(scatter, 0) * shape
    return variance


@kernel
def _fill_residuals(
    chain: np.ndarray, counts: np.ndarray, edges: np.ndarray, residual: np.ndarray, noise: np.ndarray
) -> None:
    """Each GU's observed level less the expected one, and its variance, given that calls on one read are correlated."""
    for unit in range(len(residual)):
        excess = variance = shared = calls_before = n_calls = 0.0
        for i in range(edges[unit], edges[unit + 1]):
            pairs = counts[i, 2] + counts[i, 3] + counts[i, 4] + counts[i, 5]
            calls = pairs + counts[i, 0] + counts[i, 1]
            own = calls * chain[i, 0] * chain[i, 1]
            shared *= pairs / max(calls_before, 1.0) * (chain[i, 5] - chain[i, 3])
            excess += counts[i, 1] + counts[i, 3] + counts[i, 5] - calls * chain[i, 1]
            variance += own + 2.0 * shared
            shared, calls_before, n_calls = shared + own, calls, n_calls + calls
        residual[unit], noise[unit] = excess / n_calls, variance / n_calls**2


@kernel
def _fill_moves(sites: Sites, region_edges: np.ndarray, theta: np.ndarray, moves: np.ndarray) -> None:
    """Five moves of each region's θ whose outer products add up to its covariance. moves starts as zeros."""
    prior, system = np.empty((N_PARAMETERS + 1, N_PARAMETERS)), np.empty((N_PARAMETERS + 1, N_PARAMETERS))
    for region in range(len(theta)):
        if math.isnan(theta[region, 0]):
            continue
        own = sites_between(sites, region_edges[region], region_edges[region + 1])
        scratch = np.empty((2 * len(own.position), SCRATCH_COLUMNS))
        weak_prior(own.density, prior)
        score(theta[region], own, prior, scratch, system)
        factorise(system)
        for j in range(N_PARAMETERS):
            moves[j, region, j] = 1.0
            back_substitute(system, moves[j, region])
