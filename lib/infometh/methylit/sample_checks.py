"""Checks on the samples themselves: how replicates differ, and whether one sits in the wrong group or apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from infometh.core.counts import CountBlock
from infometh.methylit.comparison import CONTROL, TREATMENT, Comparison, Pairs
from infometh.methylit.divergence import coverage_weight, hellinger, level

HD_GRID = 2.0 ** np.arange(-1, 9.5, 0.5)

_PSEUDO_READS = 0.5
_NOISE_QUANTILE = 0.99
_MIN_SHARED_SITES = 200
# In squared distance. A suspect must stand out by this factor, and by this many standard errors.
_SWAP_FACTOR, _OUTLIER_FACTOR, _STANDARD_ERRORS = 1.15, 2.0, 6.0


@dataclass(frozen=True)
class ReplicateCheck:
    """The share of sites that would pass for DIMPs at each cutpoint of HD_GRID, between two single samples.

    `control` and `treatment` are within a group, and None without replicates. `treatment_noise` is how much wider
    the differences among treatments are than among controls, or 1 if that is not known.
    """

    control: np.ndarray | None
    treatment: np.ndarray | None
    between: np.ndarray | None
    treatment_noise: float


def check_replicates(pairs: Pairs, comparison: Comparison) -> ReplicateCheck | None:
    controls, treatments = (np.flatnonzero(comparison.groups == group) for group in (CONTROL, TREATMENT))
    if max(len(controls), len(treatments)) < 2:
        return None
    n_between = max(len(controls), len(treatments))
    among_controls, among_treatments, between = (
        _tail_shares(pairs, first, second, comparison)
        for first, second in (
            _ring(controls),
            _ring(treatments),
            (np.resize(controls, n_between), np.resize(treatments, n_between)),
        )
    )
    both_known = among_controls[1] > 0 and among_treatments[1] > 0
    excess = np.sqrt(among_treatments[1] / among_controls[1]) if both_known else 1.0
    return ReplicateCheck(among_controls[0], among_treatments[0], between[0], float(excess))


def _ring(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sample with the next, and no pair twice."""
    n_pairs = len(samples) if len(samples) > 2 else len(samples) - 1
    return samples[:n_pairs], np.roll(samples, -1)[:n_pairs]


def _tail_shares(
    pairs: Pairs, first: np.ndarray, second: np.ndarray, comparison: Comparison
) -> tuple[np.ndarray | None, float]:
    """The shares above HD_GRID, and a high quantile of the divergence."""
    kept = (pairs.coverage[first] >= comparison.settings.min_coverage) & (
        pairs.coverage[second] >= comparison.settings.min_coverage
    )
    if not kept.any():
        return None, 0.0
    one, other = ((pairs.methylated[rows][kept], pairs.coverage[rows][kept]) for rows in (first, second))
    hd = hellinger(level(*one, _PSEUDO_READS, _PSEUDO_READS), level(*other, _PSEUDO_READS, _PSEUDO_READS))
    hd *= coverage_weight(one[1], other[1])
    large = np.sort(hd[np.abs(level(*one) - level(*other)) > comparison.settings.min_tv])
    shares = (len(large) - np.searchsorted(large, HD_GRID, "right")) / len(hd)
    return shares, float(np.quantile(hd, _NOISE_QUANTILE))


def squared_distances(counts: CountBlock, min_coverage: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean squared difference in level between samples, less its sampling noise, and a standard error for it.

    Without the noise, samples do not cluster by depth. NaN where two samples share too few covered sites.
    """
    coverage = counts.methylated + counts.unmethylated
    covered = (coverage >= max(min_coverage, 2)).astype(np.float64)
    levels = level(counts.methylated, coverage) * covered
    # An unbiased estimate of the square of the true level.
    squares = levels * (counts.methylated - 1) / np.maximum(coverage - 1, 1)
    n_shared = covered @ covered.T
    n_shared[n_shared < _MIN_SHARED_SITES] = np.nan

    def mean_difference(own_squares: np.ndarray) -> np.ndarray:
        own = own_squares @ covered.T
        return (own + own.T - 2 * levels @ levels.T) / n_shared

    squared = np.maximum(mean_difference(squares), 0)
    np.fill_diagonal(squared, 0)
    # Squared differences of levels have a standard deviation of about twice their mean.
    return squared, 2 * np.abs(mean_difference(levels**2)) / np.sqrt(n_shared)


def suspects(squared: np.ndarray, errors: np.ndarray, groups: Sequence[str]) -> list[tuple[int, str | None]]:
    """Samples that resemble the opposite group (given with it) or stand apart from their own (given with None)."""
    labels = np.array(groups)
    found: list[tuple[int, str | None]] = []
    for sample, group in enumerate(groups):
        distances = squared[sample]
        others = np.flatnonzero(np.isfinite(distances) & (np.arange(len(groups)) != sample))
        mates = others[labels[others] == group]
        if group == "external" or not len(mates):
            continue
        margin = _STANDARD_ERRORS * errors[sample, mates].mean()
        opposite = "control" if group == "treatment" else "treatment"
        strangers = others[labels[others] == opposite]
        if len(strangers):
            like = strangers[np.argmax(distances[strangers] == _lower_median(distances[strangers]))]
            far = max(_SWAP_FACTOR * distances[like], distances[like] + margin)
            # Every sample of a noisy group is nearer to a quiet group than to its own. A swapped one is so alone.
            if min(_lower_median(distances[mates]), _lower_median(squared[like, mates])) > far:
                found.append((sample, opposite))
                continue
        among_mates = squared[np.ix_(mates, mates)][np.triu_indices(len(mates), 1)]
        if len(among_mates) and distances[mates].min() > _OUTLIER_FACTOR * np.median(among_mates) + margin:
            found.append((sample, None))
    return found


def _lower_median(distances: np.ndarray) -> float:
    """Of two distances the smaller, since the other may be to a swapped or outlying sample."""
    return float(np.sort(distances)[(len(distances) - 1) // 2])
