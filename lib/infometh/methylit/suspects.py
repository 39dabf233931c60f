"""Samples that sit in the wrong group, or stand apart from all others.

A noisy or shallow sample is far from every other, so a distance is taken as one term for each of its two samples, plus
one for being in different groups. A swap is reported only if other labels explain the distances far better.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from infometh.core.counts import CountBlock
from infometh.core.samples import CONTROL, EXTERNAL, REFERENCE, TREATMENT, Samples

# All tuned on the cohorts of benchmarks/validation/swaps.py.
# A tile is this many cytosines, and needs this many calls in a sample. No site counts for more than the last number.
TILE_SITES, _TILE_CALLS, _MOST_DEPTH = 16, 10, 7
# Only the part of a difference beyond this counts, so that a few clear DMRs outweigh the noise of all other tiles.
_SLIGHT_DIFFERENCE = 0.1
_FEWEST_TILES = 50
# These only bound time and memory.
_MOST_COMPARISONS, _TILE_LIMITS = 2_000_000, (2_000, 20_000)
# The distance between the corrected groups, in units of: that within them, what stays unexplained, and its error.
_TIMES_WITHIN, _TIMES_UNEXPLAINED, _TIMES_ERROR = 1.2, 3.0, 2.2
# From this many samples on, less than _TIMES_WITHIN will do.
_SMALL_STUDY = 7
# The samples of each group that are tried in the other.
_N_TRIED = 3
# An outlier's own term is this many times the usual one, and this many standard errors more.
_OUTLIER_FACTOR, _STANDARD_ERRORS = 5.0, 8.0
# Between technical replicates the usual term is 0.
_LEAST_USUAL = 0.001


class Measured(NamedTuple):
    """Squared distances between samples, and their standard errors."""

    squared: np.ndarray
    errors: np.ndarray

    def among(self, rows: np.ndarray) -> "Measured":
        return Measured(*(values[np.ix_(rows, rows)] for values in self))


def tile_levels(levels: np.ndarray, weights: np.ndarray, size: int, least_weight: float) -> np.ndarray:
    """Each sample's mean deviation from the pool in runs of `size` columns; NaN where it has too little data."""
    first = np.arange(0, levels.shape[1], size)
    pooled = (levels * weights).sum(axis=0) / weights.sum(axis=0).clip(1e-9)
    total, weight = (np.add.reduceat(each, first, axis=1) for each in ((levels - pooled) * weights, weights))
    return total / np.where(weight >= least_weight, weight, np.nan)


def tiles_to_compare(n_samples: int) -> int:
    return int(np.clip(_MOST_COMPARISONS // n_samples**2, *_TILE_LIMITS))


def tiles_of_counts(counts: CountBlock) -> np.ndarray:
    calls = (counts.methylated + counts.unmethylated).astype(np.float32)
    levels = counts.methylated.astype(np.float32) / calls.clip(1)
    return tile_levels(levels, calls / (1 + calls / _MOST_DEPTH), TILE_SITES, _TILE_CALLS)


def regional_distances(tiles: np.ndarray) -> Measured:
    found = Measured(*np.zeros((2, len(tiles), len(tiles))))
    for sample, own in enumerate(tiles):
        squares = (np.abs(tiles[:sample] - own) - _SLIGHT_DIFFERENCE).clip(0) ** 2
        n = np.isfinite(squares).sum(axis=1)
        n = np.where(n < _FEWEST_TILES, np.nan, n)
        mean = found.squared[sample, :sample] = np.nansum(squares, axis=1) / n
        found.errors[sample, :sample] = np.sqrt((np.nansum(squares**2, axis=1) / n - mean**2).clip(0) / n)
    return Measured(*(lower + lower.T for lower in found))


def suspects(
    regional: Measured, by_site: Measured, samples: Samples, groups: Sequence[str]
) -> list[tuple[int, str | None]]:
    """Samples that belong with another group (given with it) or stand apart (given with None).

    What a column of the sheet can explain, such as a batch or a pair, is held against no sample.
    """
    labels, roles = np.array(groups), np.array([sample.role for sample in samples])
    cells = np.array([[each.cell(title).casefold() for each in samples] for title in samples.titles], str)
    # Any two groups but the controls and the reference, which should be alike.
    kinds = {group: role for group, role in zip(groups, roles.tolist(), strict=True) if role != EXTERNAL}
    moves: dict[int, tuple[float, str]] = {}
    for one, other in combinations(kinds, 2):
        if REFERENCE in (kinds[one], kinds[other]) and {kinds[one], kinds[other]} != {REFERENCE, TREATMENT}:
            continue
        rows = _comparable(regional.squared, np.flatnonzero((labels == one) | (labels == other)))
        moved, clarity = _mislabelled(regional.among(rows), labels[rows] == other, cells[:, rows])
        for sample in rows[moved].tolist():
            like = one if labels[sample] == other else other
            moves[sample] = max(moves.get(sample, (0.0, "")), (clarity, like))
    found: dict[int, str | None] = {sample: like for sample, (_, like) in moves.items()}
    rows = _comparable(by_site.squared, np.flatnonzero(np.isin(roles, [CONTROL, TREATMENT, REFERENCE])))
    return sorted((dict.fromkeys(rows[_outlying(by_site.among(rows), labels[rows])].tolist()) | found).items())


def _comparable(squared: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Without the samples that share too little with the others."""
    while (n_unknown := np.isnan(squared[np.ix_(rows, rows)]).sum(axis=1)).any():
        rows = np.delete(rows, n_unknown.argmax())
    return rows


def _between(distances: np.ndarray) -> np.ndarray:
    """What is left beside a term for each sample: the U-centring of Székely and Rizzo (2014, Ann Stat 42:2382)."""
    n, sums = len(distances), distances.sum(axis=1)
    left = distances - (sums[:, None] + sums) / (n - 2) + sums.sum() / ((n - 1) * (n - 2))
    return left[np.triu_indices(n, 1)]


def _differ(values: np.ndarray) -> np.ndarray:
    return (values[:, None] != values).astype(float)


def _mislabelled(measured: Measured, side: np.ndarray, cells: np.ndarray) -> tuple[list[int], float]:
    """The fewest samples whose move to the other side leaves two clear groups, and how clear those are."""
    n = len(side)
    if n < 4:
        return [], 0.0
    columns = [_between(_differ(own)) * (not np.array_equal(_differ(own), _differ(side))) for own in cells]
    vectors, sizes, _ = np.linalg.svd(np.transpose(columns), full_matrices=False)
    known = vectors[:, sizes > 1e-8]

    def unexplained(distances: np.ndarray) -> np.ndarray:
        values = _between(distances)
        return values - known @ (known.T @ values)

    observed = unexplained(measured.squared)

    def fit(moved: Sequence[int]) -> tuple[float, float]:
        """The distance between the sides, and the sum of squares that it explains."""
        expected = unexplained(_differ(side ^ np.isin(range(n), moved)))
        size, product = expected @ expected, max(expected @ observed, 0)
        return (product / size, product**2 / size) if size > 1e-6 else (0.0, 0.0)

    pull = np.zeros((n, n))
    pull[np.triu_indices(n, 1)] = observed
    pull = (pull + pull.T) @ (2 * side - 1) * (2 * side - 1)
    tried = [i for own in (side, ~side) for i in np.flatnonzero(own)[np.argsort(-pull[own])[:_N_TRIED]].tolist()]
    choices = [moved for size in range(max(2, n // 3) + 1) for moved in combinations(sorted(tried), size)]
    gains = [fit(moved)[1] for moved in choices]
    moved = next(own for own, gain in zip(choices, gains, strict=True) if gain >= 0.999 * max(gains))
    (gap, explained), is_across = fit(moved), _differ(side ^ np.isin(range(n), moved)) > 0
    scatter = np.sqrt(max(observed @ observed - explained, 0) / max(n * (n - 3) / 2 - 1 - known.shape[1], 1))
    if not moved or not gap:
        return [], 0.0
    within = measured.squared[~is_across & ~np.eye(n, dtype=bool)].mean()
    least = max(
        _TIMES_WITHIN * min(_SMALL_STUDY / n, 1) * within,
        _TIMES_UNEXPLAINED * scatter,
        _TIMES_ERROR * measured.errors[is_across].mean(),
    )
    # In two against two, either exchange gives the same groups.
    return (list(range(n) if 2 * len(moved) == n else moved), gap / max(least, 1e-12)) if gap > least else ([], 0.0)


def _outlying(measured: Measured, labels: np.ndarray) -> np.ndarray:
    """By each sample's own term: how far it lies from where its nearest neighbour and the others branch off."""
    squared, n = measured.squared, len(labels)
    if n < 3:
        return np.zeros(n, bool)
    nearest = (squared + np.diag(np.full(n, np.inf))).argmin(axis=1)
    by_third = (squared + squared[np.arange(n), nearest, None] - squared[nearest]) / 2
    # The lower of two: seen from the other group, a sample's term takes in the difference between the groups.
    terms = np.array([np.sort(np.delete(by_third[i], [i, j]))[(n - 3) // 2] for i, j in enumerate(nearest)])
    found = np.zeros(n, bool)
    for sample, is_other in enumerate(~np.eye(n, dtype=bool)):
        if (is_mate := is_other & (labels == labels[sample])).any():
            usual = max(np.median(terms[is_mate]), np.median(terms[is_other]), _LEAST_USUAL)
            margin = _STANDARD_ERRORS * measured.errors[sample, nearest[sample]]
            found[sample] = terms[sample] > _OUTLIER_FACTOR * usual + margin
    return found
