"""Checks on the samples themselves: how replicates differ, and whether one sits in the wrong group or apart."""

from collections.abc import Sequence

import numpy as np

from infometh.core.counts import CountBlock
from infometh.core.details import ReplicateCheck
from infometh.core.missing import mean_squared_difference
from infometh.methylit.comparison import CONTROL, TREATMENT, Comparison, Pairs
from infometh.methylit.divergence import coverage_weight, hellinger, level

# Stored shares are interpolated on this grid, so it belongs to the file format.
HD_GRID = 2.0 ** np.arange(-1, 9.5, 0.5)

# The Jeffreys prior.
_PSEUDO_READS = 0.5
# Chosen: where the groups' noise is compared, and the fewest sites for a distance.
_NOISE_QUANTILE = 0.99
MIN_SHARED_SITES = 200
# Chosen, in squared distance. A suspect must stand out by this factor, and by this many standard errors.
_SWAP_FACTOR, _OUTLIER_FACTOR, _STANDARD_ERRORS = 1.15, 2.0, 6.0


def check_replicates(pairs: Pairs, comparison: Comparison) -> ReplicateCheck | None:
    controls, treatments = (np.flatnonzero(comparison.groups == group) for group in (CONTROL, TREATMENT))
    if max(len(controls), len(treatments)) < 2:
        return None
    n_between = max(len(controls), len(treatments))
    control, control_tail = _tail_shares(pairs, *_ring(controls), comparison)
    treatment, treatment_tail = _tail_shares(pairs, *_ring(treatments), comparison)
    between, _ = _tail_shares(pairs, np.resize(controls, n_between), np.resize(treatments, n_between), comparison)
    excess = float(np.sqrt(treatment_tail / control_tail)) if control_tail > 0 and treatment_tail > 0 else 1.0
    return ReplicateCheck(hd=HD_GRID, control=control, treatment=treatment, between=between, treatment_noise=excess)


def _ring(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sample with the next, and no pair twice."""
    n_pairs = len(samples) if len(samples) > 2 else len(samples) - 1
    return samples[:n_pairs], np.roll(samples, -1)[:n_pairs]


def _tail_shares(
    pairs: Pairs, first: np.ndarray, second: np.ndarray, comparison: Comparison
) -> tuple[np.ndarray | None, float]:
    """The shares above HD_GRID, and a high quantile of the divergence."""
    kept = np.minimum(pairs.coverage[first], pairs.coverage[second]) >= comparison.settings.min_coverage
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
    n_shared[n_shared < MIN_SHARED_SITES] = np.nan

    squared = np.maximum(mean_squared_difference(levels, squares, covered, n_shared), 0)
    np.fill_diagonal(squared, 0)
    # Squared differences of levels have a standard deviation of about twice their mean.
    return squared, 2 * np.abs(mean_squared_difference(levels, levels**2, covered, n_shared)) / np.sqrt(n_shared)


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
