"""What a fit says of each site and GU of a block. A model table stores it, so no later step fits again."""

from typing import NamedTuple

import numpy as np

from infometh.core.molecules import Misreading, Molecules
from infometh.ising.levels import region_chains, unit_pmfs
from infometh.ising.mixture.block import fit_mixture
from infometh.ising.mixture.spanning import follow_spanning_molecules
from infometh.ising.regions import Regions, fit_regions
from infometh.ising.settings import FitSettings
from infometh.ising.sites import Sites, grid_edges

FAULTLESS = Misreading()
# jsd_noise is the JSD by which other reads of the sample would move the fit. mixture is the weight on several classes.
UNIT_FIGURES = ("mml_se", "nme_se", "jsd_noise", "mixture")


class Landscape(NamedTuple):
    """NaN where there is no fit. edges and pmfs are as in unit_pmfs. by_unit has UNIT_FIGURES, unless published."""

    sites: Sites
    regions: Regions
    edges: np.ndarray
    level: np.ndarray
    pmfs: np.ndarray
    by_unit: dict[str, np.ndarray]


def fit_landscape(
    sites: Sites, settings: FitSettings, molecules: Molecules | None = None, misreading: Misreading = FAULTLESS
) -> Landscape:
    """The counts of `sites` are those of the true states, and the molecules are as they were read."""
    return landscape_of(sites, fit_regions(sites, settings), settings, molecules, misreading)


def landscape_of(
    sites: Sites,
    regions: Regions,
    settings: FitSettings,
    molecules: Molecules | None = None,
    misreading: Misreading = FAULTLESS,
) -> Landscape:
    """The paper's chain under the published method, and else the mixture that is built on it."""
    edges = grid_edges(sites, settings.gu_size)
    if settings.is_published:
        chain = region_chains(sites, regions.edges, regions.theta)
        return Landscape(sites, regions, edges, chain[:, 1], unit_pmfs(chain, edges), {})
    cell_edges = grid_edges(sites, settings.region_size)
    estimates, weights = fit_mixture(sites, regions, cell_edges, edges, molecules, misreading)
    if molecules is not None:
        follow_spanning_molecules(estimates, weights, molecules, edges, misreading)
    mml_se, bits_se, jsd_noise = np.sqrt(estimates.variances.T)
    nme_se = bits_se / np.log2(np.diff(edges) + 1)
    by_unit = dict(zip(UNIT_FIGURES, (mml_se, nme_se, jsd_noise, weights), strict=True))
    return Landscape(sites, regions, edges, estimates.level, estimates.pmfs, by_unit)
