"""How well the reads fix θ, for the standard errors of what is built on the chain."""

import math

import numpy as np

from infometh.core.kernel import kernel
from infometh.ising.chain import GAMMA, N_PARAMETERS, fill_chain
from infometh.ising.fit import SCRATCH_COLUMNS, back_substitute, factorise, score, weak_prior
from infometh.ising.regions import Regions
from infometh.ising.sites import Sites, sites_between

# In standard deviations. The variances are those of a linear model.
_STEP = 1e-3


def chain_variances(
    sites: Sites, regions: Regions, edges: np.ndarray, chain: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Of each GU's mean log odds, and of each region's γ. They are 0 where there is no fit."""
    of_log_odds, of_gamma = np.zeros(len(edges) - 1), np.zeros(len(regions.theta))
    _add_variances(sites, regions.edges, regions.theta, edges, chain, of_log_odds, of_gamma)
    return of_log_odds, of_gamma


@kernel
def _add_variances(
    sites: Sites,
    region_edges: np.ndarray,
    theta: np.ndarray,
    edges: np.ndarray,
    chain: np.ndarray,
    of_log_odds: np.ndarray,
    of_gamma: np.ndarray,
) -> None:
    """θ is moved along five axes whose outer products add up to its covariance."""
    prior, system = np.empty((N_PARAMETERS + 1, N_PARAMETERS)), np.empty((N_PARAMETERS + 1, N_PARAMETERS))
    move, moved_theta = np.empty(N_PARAMETERS), np.empty(N_PARAMETERS)
    for region in range(len(theta)):
        if math.isnan(theta[region, 0]):
            continue
        first, last = region_edges[region], region_edges[region + 1]
        own, scratch = sites_between(sites, first, last), np.empty((2 * (last - first), SCRATCH_COLUMNS))
        weak_prior(own.density, prior)
        score(theta[region], own, prior, scratch, system)
        factorise(system)
        units = range(np.searchsorted(edges, first), np.searchsorted(edges, last))
        for axis in range(N_PARAMETERS):
            move.fill(0.0)
            move[axis] = 1.0
            back_substitute(system, move)
            of_gamma[region] += move[GAMMA] ** 2
            for j in range(N_PARAMETERS):
                moved_theta[j] = theta[region, j] + _STEP * move[j]
            fill_chain(moved_theta, own.position, own.density, scratch[: last - first])
            for unit in units:
                shift = spread = 0.0
                for i in range(edges[unit], edges[unit + 1]):
                    shift += scratch[i - first, 1] * chain[i, 0] - scratch[i - first, 0] * chain[i, 1]
                    spread += chain[i, 0] * chain[i, 1]
                of_log_odds[unit] += (shift / (_STEP * spread + 1e-300)) ** 2
