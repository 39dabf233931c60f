"""Regions that follow the data, and GUs without a value."""

import numpy as np
import pytest

from infometh.ising.landscape import fit_landscape
from infometh.ising.regions import FEW_CALLS, NO_READS, OK, fit_regions
from infometh.ising.settings import FitSettings
from infometh.ising.sites import Sites
from infometh.ising.units import unit_statistics
from ising.data import sites_with_levels

DEFAULT, PUBLISHED = FitSettings(), FitSettings("published")
POSITIONS = np.arange(10, 3000, 50)


def test_a_dip_inside_a_region_is_cut_out_at_its_edges():
    level = np.where((POSITIONS >= 1200) & (POSITIONS < 1650), 0.1, 0.85)
    sites = sites_with_levels(POSITIONS, level, 30)
    regions, fixed = fit_regions(sites, DEFAULT), fit_regions(sites, PUBLISHED)
    assert list(POSITIONS[regions.edges[1:-1]]) == [1210, 1660]
    assert np.abs(unit_statistics(fit_landscape(sites, DEFAULT), DEFAULT)["mml"] - level[::3]).max() < 0.1
    assert regions.misfit.max() < 3 < fixed.misfit[0]


def test_a_change_of_correlation_alone_is_found():
    sites = sites_with_levels(np.arange(0, 3000, 10), 0.5, 30)
    sites.counts[151:, 2:] = 14, 1, 1, 14
    assert 1500 in sites.position[fit_regions(sites, DEFAULT).edges[:-1]]


def test_reads_that_keep_their_state_over_long_distances_are_bistable():
    sites = sites_with_levels(np.arange(10, 3000, 70), 0.5, 20)
    sites.counts[:] = [[10, 10, 0, 0, 0, 0]] + [[0, 0, 19, 1, 1, 19]] * 42
    default, published = (unit_statistics(fit_landscape(sites, s), s) for s in (DEFAULT, PUBLISHED))
    assert (default["var"] == 3).all() and not (published["var"] == 3).all()


def test_sparse_stretches_get_a_value_or_a_reason():
    sites = sites_with_levels([100, 130, 2000, 3100, 6100], 0.9, 12)
    sites.counts[2:] = [[0] * 6, [0, 2, 0, 0, 0, 0], [0] * 6]
    units = unit_statistics(fit_landscape(sites, DEFAULT), DEFAULT)
    assert list(units["status"]) == [OK, NO_READS, FEW_CALLS, NO_READS]
    for name in ("mml", "nme", "mml_se", "nme_se", "meth", "entr"):
        assert list(np.isnan(units[name])) == [False, True, True, True]
    assert units["mml"][0] == pytest.approx(units["observed"][0], abs=0.05)


def test_pairs_that_enter_a_region_count_as_starts():
    sites = sites_with_levels(np.arange(10, 6000, 100), 0.6, 20)
    alone = Sites(*(values[30:].copy() for values in sites))
    alone.counts[0] = [*alone.counts[0].reshape(3, 2).sum(axis=0), 0, 0, 0, 0]
    np.testing.assert_allclose(
        fit_regions(sites, PUBLISHED).theta[1], fit_regions(alone, PUBLISHED).theta[0], atol=1e-6
    )
