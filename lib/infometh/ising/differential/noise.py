"""The JSD that sampling alone would give: every sample is redrawn from the pooled fit at its own depth and refitted."""

from collections.abc import Sequence

import numpy as np

from infometh.core.missing import mean_of_known
from infometh.core.samples import Sides
from infometh.ising.levels import unit_levels
from infometh.ising.regions import Regions, refit_regions
from infometh.ising.settings import FitSettings
from infometh.ising.sites import Sites
from infometh.ising.units import distances, unit_pmfs


def sampling_distances(
    samples: Sequence[Sites],
    is_reported: Sequence[np.ndarray],
    sides: Sides,
    pooled: Regions,
    settings: FitSettings,
    edges: np.ndarray,
) -> np.ndarray:
    """Per unit, the JSD between the redrawn groups. is_reported has a unit mask per sample.

    One draw is enough: the figure enters no test, and is read as a mean over many units.
    """
    rng = np.random.default_rng([samples[0].chrom[0], samples[0].position[0]])
    chain = np.nan_to_num(unit_levels(samples[0], pooled.edges, pooled.theta, edges).chain).clip(0, 1)

    def redrawn_pmfs(sample: int) -> np.ndarray:
        sites = samples[sample]._replace(counts=redraw(rng, samples[sample].counts, chain))
        pmfs = unit_pmfs(sites, refit_regions(sites, pooled, settings), edges)
        return np.where(np.repeat(is_reported[sample], np.diff(edges) + 1), pmfs, np.nan)

    test, reference = (
        mean_of_known([redrawn_pmfs(sample) for sample in group]) for group in (sides.treatment, sides.control)
    )
    return distances(test, reference, edges)


def redraw(rng: np.random.Generator, counts: np.ndarray, chain: np.ndarray) -> np.ndarray:
    """Counts from the chain, with as many starts and pairs at each site as `counts` has."""
    starts = (counts[:, 0] + counts[:, 1]).astype(np.int64)
    pairs = (counts[:, 2] + counts[:, 3] + counts[:, 4] + counts[:, 5]).astype(np.int64)
    after_1 = rng.binomial(pairs, np.roll(chain[:, 1], 1))
    drawn = np.empty_like(counts)
    for column, tosses in ((1, starts), (3, pairs - after_1), (5, after_1)):
        drawn[:, column] = rng.binomial(tosses, chain[:, column])
        drawn[:, column - 1] = tosses - drawn[:, column]
    return drawn
