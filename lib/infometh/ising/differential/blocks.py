"""Everything that jsd-diff works out for one block of sites."""

import itertools
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from infometh.core.columns import Columns
from infometh.core.missing import mean_of_known
from infometh.core.samples import Sides
from infometh.ising.differential import comparison, read_scores
from infometh.ising.differential.excess import excess_entropy
from infometh.ising.differential.noise import sampling_distances
from infometh.ising.regions import fit_regions, refit_regions
from infometh.ising.settings import FitSettings
from infometh.ising.sites import Sites, grid_edges, sum_between
from infometh.ising.units import distances


class Compared(NamedTuple):
    """Columns with a row per unit: the groups', each sample's and each pair's."""

    edges: np.ndarray
    n_calls: np.ndarray
    groups: Columns
    samples: list[Columns]
    pairs: list[Columns]


def test_pairs(sides: Sides, every: bool) -> list[tuple[int, int]]:
    """Treatment against control: every pair, or just enough pairs to use each sample."""
    if every and not sides.paired:
        return list(itertools.product(sides.treatment, sides.control))
    in_turn = zip(itertools.cycle(sides.treatment), itertools.cycle(sides.control))
    return list(itertools.islice(in_turn, max(len(sides.treatment), len(sides.control))))


def null_pairs(sides: Sides, every: bool) -> list[tuple[int, int]]:
    """Control against control: every pair, or each with the next."""
    return list(itertools.combinations(sides.control, 2) if every else itertools.pairwise(sides.control))


def compare_block(
    samples: Sequence[Sites],
    sides: Sides,
    pairs: Sequence[tuple[int, int]],
    settings: FitSettings,
    sensitivity: bool,
    pairs_in_full: bool,
) -> Compared:
    """`pairs` starts with the test pairs. Each gets its JSD or, if `pairs_in_full`, every differential statistic."""
    edges = grid_edges(samples[0], settings.gu_size)
    both = sides.treatment, sides.control
    test, reference = (samples[0]._replace(counts=reduce(np.add, (samples[i].counts for i in side))) for side in both)
    if settings.is_published:
        fits = [fit_regions(sites, settings) for sites in samples]
    else:
        shared = fit_regions(test._replace(counts=test.counts + reference.counts), settings)
        fits = [refit_regions(sites, shared, settings) for sites in samples]
    profiles = [
        comparison.profile(sites, regions, settings, edges, sensitivity)
        for sites, regions in zip(samples, fits, strict=True)
    ]
    by_pair = [
        comparison.differences(profiles[first], profiles[second], edges)
        if pairs_in_full
        else {"jsd": distances(profiles[first].pmfs, profiles[second].pmfs, edges)}
        for first, second in pairs
    ]

    first, second = (comparison.mean_profile([profiles[i] for i in side]) for side in both)
    groups = comparison.differences(first, second, edges)
    if settings.is_published:
        n_test_pairs = len(test_pairs(sides, every=True))
        groups["jsd"] = mean_of_known([columns["jsd"] for columns in by_pair[:n_test_pairs]])
    else:
        is_reported = [np.isfinite(each.statistics["mml"]) for each in profiles]
        groups["jsd_noise"] = sampling_distances(samples, is_reported, sides, shared, settings, edges)
    for name in ("mml", "nme"):
        groups[f"{name}_test"], groups[f"{name}_reference"] = first.statistics[name], second.statistics[name]
    for name, sites in (("test", test), ("reference", reference)):
        with np.errstate(invalid="ignore"):
            groups[f"observed_{name}"] = sum_between(sites.methylated_calls(), edges) / sum_between(
                sites.calls(), edges
            )

    pooled = read_scores.pool(test.counts, reference.counts)
    groups["dnme_excess"] = excess_entropy(test.counts, reference.counts, pooled.level, edges)
    groups |= read_scores.unit_scales(pooled, edges)
    by_sample = [
        {name: each.statistics[name] for name in ("mml", "nme")}
        | read_scores.sample_scores(sites.counts, pooled, edges)
        for sites, each in zip(samples, profiles, strict=True)
    ]
    n_calls = sum_between(test.calls() + reference.calls(), edges).astype(np.int64)
    return Compared(edges, n_calls, groups, by_sample, by_pair)
