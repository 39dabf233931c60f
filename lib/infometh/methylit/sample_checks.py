"""Checks on the samples themselves: how replicates differ, and whether one sits in the wrong group or apart."""

from collections.abc import Sequence

import numpy as np

from infometh.core.counts import CountBlock
from infometh.core.details import ReplicateCheck
from infometh.core.missing import mean_squared_difference
from infometh.core.samples import CONTROL, EXTERNAL, GROUP, REFERENCE, TREATMENT, Samples
from infometh.methylit.comparison import GROUPS, Comparison, Pairs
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
    controls, treatments = (np.flatnonzero(comparison.groups == GROUPS.index(role)) for role in (CONTROL, TREATMENT))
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


def groups_of(samples: Samples) -> list[str]:
    """The roles, unless the sheet divides the treatment samples into several groups."""
    controls, others = ({own.cell(GROUP).casefold() for own in samples.having(role)} for role in (CONTROL, TREATMENT))
    is_divided = len(controls) == 1 < len(others) and not controls & others
    names = {own.cell(GROUP).casefold(): own.cell(GROUP) for own in samples}
    return [
        names[own.cell(GROUP).casefold()] if is_divided and own.role in (CONTROL, TREATMENT) else own.role
        for own in samples
    ]


def suspects(
    squared: np.ndarray, errors: np.ndarray, samples: Samples, groups: Sequence[str]
) -> list[tuple[int, str | None]]:
    """Samples that resemble another group (given with it) or stand apart from their own (given with None).

    What a column of the sheet can explain, such as a batch or a pair, is held against no sample.
    """
    labels, roles = np.array(groups), np.array([sample.role for sample in samples])
    cells = np.array([[sample.cell(title).casefold() for title in samples.titles] for sample in samples], str)
    agree = (cells[:, None] == cells) & (cells != "")
    found: list[tuple[int, str | None]] = []
    for sample, role in enumerate(roles):
        distances = squared[sample]
        is_other = np.isfinite(distances) & (np.arange(len(groups)) != sample)
        is_mate = is_other & (labels == labels[sample])
        if role == EXTERNAL or not len(mates := np.flatnonzero(is_mate)):
            continue
        margin = _STANDARD_ERRORS * errors[sample, mates].mean()
        # It is fair to set its nearest mate against samples that share no more with it than that one does.
        shared = agree[sample, mates[distances[mates].argmin()]]
        shares_no_more = ~(agree & ~shared).any(axis=2)
        is_matched = is_mate & agree[sample][:, shared].all(axis=1)
        is_stranger = is_other & ~is_mate & np.isin(roles, [TREATMENT] if role == REFERENCE else [CONTROL, TREATMENT])
        alike = [
            (_lower_median(distances[strangers]), group)
            for group in dict.fromkeys(labels[is_stranger].tolist())
            if _resembles(squared, sample, is_mate, strangers := is_stranger & (labels == group), margin)
            and _resembles(squared, sample, is_matched, strangers & shares_no_more[sample], margin)
        ]
        among_mates = squared[np.triu(np.outer(is_mate, is_mate) & shares_no_more, 1)]
        if alike:
            found.append((sample, min(alike)[1]))
        elif len(among_mates) and distances[mates].min() > _OUTLIER_FACTOR * np.median(among_mates) + margin:
            found.append((sample, None))
    return found


def _resembles(squared: np.ndarray, sample: int, is_mate: np.ndarray, is_stranger: np.ndarray, margin: float) -> bool:
    distances, strangers = squared[sample], np.flatnonzero(is_stranger)
    if not len(strangers):
        return False
    like = strangers[np.argmax(distances[strangers] == _lower_median(distances[strangers]))]
    far = max(_SWAP_FACTOR * distances[like], distances[like] + margin)
    # Every sample of a noisy group is nearer to a quiet group than to its own. A swapped one is so alone.
    return bool(min(_lower_median(distances[is_mate]), _lower_median(squared[like, is_mate])) > far)


def _lower_median(distances: np.ndarray) -> float:
    """Of two distances the smaller, since the other may be to a swapped or outlying sample."""
    return float(np.sort(distances)[(len(distances) - 1) // 2])
