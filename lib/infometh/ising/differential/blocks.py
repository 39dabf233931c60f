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
from infometh.ising.landscape import Landscape
from infometh.ising.published.excess import excess_of_neighbours
from infometh.ising.settings import FitSettings
from infometh.ising.sites import sum_between
from infometh.ising.units import distances

# Of a normal variable's size.
_MEAN_OVER_ROOT_MEAN_SQUARE = 0.8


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
    landscapes: Sequence[Landscape],
    counts: Sequence[read_scores.Counts],
    sides: Sides,
    pairs: Sequence[tuple[int, int]],
    settings: FitSettings,
    sensitivity: bool,
    pairs_in_full: bool,
) -> Compared:
    """`pairs` starts with the test pairs. Each gets its JSD or, if `pairs_in_full`, every differential statistic.

    The samples' `counts` have no distant pairs unless all have molecules.
    """
    samples, edges = [each.sites for each in landscapes], landscapes[0].edges
    both = sides.treatment, sides.control
    test, reference = (samples[0]._replace(counts=reduce(np.add, (samples[i].counts for i in side))) for side in both)
    profiles = [comparison.profile(each, settings, sensitivity) for each in landscapes]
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
        groups["jsd_noise"] = _sampling_distances(landscapes, profiles, both)
    for name in ("mml", "nme"):
        groups[f"{name}_test"], groups[f"{name}_reference"] = first.statistics[name], second.statistics[name]
    for name, sites in (("test", test), ("reference", reference)):
        with np.errstate(invalid="ignore"):
            groups[f"observed_{name}"] = sum_between(sites.methylated_calls(), edges) / sum_between(
                sites.calls(), edges
            )

    pooled = read_scores.pool(*(read_scores.summed([counts[i] for i in side]) for side in both))
    if settings.is_published:
        groups["dnme_excess"] = excess_of_neighbours(test.counts, reference.counts, pooled.level, edges)
    else:
        groups["dnme_excess"] = excess_entropy(first.pmfs, second.pmfs, edges)
    groups |= read_scores.unit_scales(pooled, edges)
    by_sample = [
        {name: each.statistics[name] for name in ("mml", "nme")} | read_scores.sample_scores(own, pooled, edges)
        for own, each in zip(counts, profiles, strict=True)
    ]
    n_calls = sum_between(test.calls() + reference.calls(), edges).astype(np.int64)
    return Compared(edges, n_calls, groups, by_sample, by_pair)


def _sampling_distances(
    landscapes: Sequence[Landscape], profiles: Sequence[comparison.Profile], groups: Sequence[Sequence[int]]
) -> np.ndarray:
    """The JSD that sampling alone would give. Its square adds up over samples as the variance of a mean does."""
    divergence = np.zeros(len(landscapes[0].edges) - 1)
    for group in groups:
        is_reported = np.array([np.isfinite(profiles[i].statistics["mml"]) for i in group])
        own = np.where(is_reported, [landscapes[i].by_unit["jsd_noise"] for i in group], 0.0)
        divergence += (own**2).sum(axis=0) / np.maximum(is_reported.sum(axis=0), 1) ** 2
    return np.minimum(_MEAN_OVER_ROOT_MEAN_SQUARE * np.sqrt(divergence), 1.0)
