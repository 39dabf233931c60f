"""Variation between the individuals of a group, which a test of pooled reads takes for a difference between groups.

Each site's pooled p-value is turned into a normal deviate and divided by the root of its design effect (Rao and Scott
1992). That effect is the site's own spread between replicates, shrunk towards that of sites of like level and depth
(Smyth 2004), so the deviate is referred to a t distribution.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr

from infometh.methylit.site_tests import LEAST_P

# Chosen: the size and number of strata.
_MIN_SITES = 50
_SITES_PER_STRATUM = 2000
_MAX_LEVELS, _MAX_DEPTHS = 6, 3
# The shrinkage was tuned on the 3 v 3 simulations of benchmarks/validation/site_test_error_rates.py.
_MAX_PRIOR_DF = 30.0
_LEAST_RELATIVE = 0.75


class Spread(NamedTuple):
    """An analysis of variance of the reads at each site."""

    between: np.ndarray  # sum of squares between the samples of a group
    within: np.ndarray  # mean square between the reads of a sample
    df: np.ndarray  # of `between`
    size: np.ndarray  # the usual reads per sample, for unequal depths
    pooled_size: np.ndarray  # the same, as it weighs in the difference between the pooled levels
    variance: np.ndarray  # p (1 - p) of all reads

    @classmethod
    def of(cls, methylated: np.ndarray, coverage: np.ndarray, n_control: int) -> "Spread":
        """From counts with a row per sample, controls first. Both groups must have reads at every site."""
        between, within, size, pooled_size = np.zeros((4, coverage.shape[1]))
        total = coverage.sum(axis=0)
        for rows in (slice(n_control), slice(n_control, None)):
            m, n = methylated[rows].astype(float), coverage[rows].astype(float)
            group_m, group_n = m.sum(axis=0), n.sum(axis=0)
            squares, weighted_size = (m * m / np.maximum(n, 1)).sum(axis=0), (n * n).sum(axis=0) / group_n
            between += squares - group_m**2 / group_n
            within += group_m - squares
            size += group_n - weighted_size
            pooled_size += weighted_size * (1 - group_n / total)
        n_samples, level = np.count_nonzero(coverage, axis=0), methylated.sum(axis=0) / total
        within /= np.maximum(total - n_samples, 1)
        df = n_samples - 2
        return cls(between.clip(0), within, df, size / np.maximum(df, 1), pooled_size, level * (1 - level))

    def take(self, rows: np.ndarray) -> "Spread":
        return Spread(*(values[rows] for values in self))

    def relative(self, correlation: np.ndarray | float) -> np.ndarray:
        """The mean square between samples over what a correlation between one sample's reads would give."""
        expected = self.df * self.variance * (1 + correlation * (self.size - 1))
        return np.divide(self.between, expected, out=np.zeros(len(expected)), where=expected > 0)


@dataclass
class Dispersion:
    """For each stratum of level and depth, the correlation of a sample's reads and how firmly it holds."""

    variance_edges: np.ndarray
    size_edges: np.ndarray
    correlation: np.ndarray
    prior_df: np.ndarray

    @classmethod
    def fit(cls, spread: Spread) -> "Dispersion":
        spread = spread.take((spread.df > 0) & (spread.variance > 0) & (spread.size > 1))
        n_sites = len(spread.df)
        if n_sites < _MIN_SITES:  # each site then stands on its own replicates
            return cls(np.empty(0), np.empty(0), np.zeros(1), np.zeros(1))
        n_levels = int(np.clip(n_sites // _SITES_PER_STRATUM, 1, _MAX_LEVELS))
        n_depths = int(np.clip(n_sites // (_SITES_PER_STRATUM * n_levels), 1, _MAX_DEPTHS))
        edges = [
            np.quantile(values, np.arange(1, n) / n)
            for values, n in ((spread.variance, n_levels), (spread.pooled_size, n_depths))
        ]
        model = cls(edges[0], edges[1], np.empty(n_levels * n_depths), np.empty(n_levels * n_depths))
        strata = model._strata(spread)
        for stratum in range(n_levels * n_depths):
            rows = strata == stratum
            part = spread.take(rows) if rows.sum() >= _MIN_SITES else spread
            model.correlation[stratum], model.prior_df[stratum] = _moments(part)
        return model

    def _strata(self, spread: Spread) -> np.ndarray:
        level = np.searchsorted(self.variance_edges, spread.variance)
        return level * (len(self.size_edges) + 1) + np.searchsorted(self.size_edges, spread.pooled_size)

    def correct(self, pooled_p: np.ndarray, spread: Spread) -> tuple[np.ndarray, np.ndarray]:
        """The p-values that allow for variation between individuals, and the design effects."""
        strata = self._strata(spread)
        correlation, prior_df = self.correlation[strata], self.prior_df[strata]
        df = prior_df + spread.df
        # The prior is scaled so that its mean, not its mode, is the stratum's spread.
        shrunk = ((prior_df - 2).clip(0) + spread.df * spread.relative(correlation)) / np.maximum(df, 1)
        # Replicates that agree by chance make most false calls, so no site counts as much quieter than its stratum.
        effect = np.maximum(shrunk, _LEAST_RELATIVE) * (1 + correlation * (spread.pooled_size - 1))
        p = np.ones(len(pooled_p))
        rows = np.flatnonzero((pooled_p < 1) & (df > 0))
        # With no prior, replicates that agree by chance must not make the reads count for more than they are.
        effect = np.where(prior_df > 0, effect, np.maximum(effect, 1))
        p[rows] = 2 * stdtr(df[rows], ndtri(pooled_p[rows] / 2) / np.sqrt(effect[rows]))
        return np.maximum(p, pooled_p).clip(LEAST_P, 1), np.maximum(effect, 1)


def _moments(spread: Spread) -> tuple[float, float]:
    """The intraclass correlation, and the degrees of freedom at which an F distribution is as wide as the sites."""
    between = spread.between / spread.df
    total = (between + (spread.size - 1) * spread.within) / spread.size
    correlation = max(0.0, ((between - spread.within) / spread.size).sum() / total.sum()) if total.any() else 0.0
    relative = spread.relative(correlation)
    width = (relative**2 / (1 + 2 / spread.df)).mean() / relative.mean() ** 2 if relative.any() else 1.0
    # Matching that width gives 4 + 2 / (width - 1). Levels are bounded, which hides part of the tail; hence the half.
    return correlation, min(_MAX_PRIOR_DF, 4 + 1 / (width - 1)) if width > 1 else _MAX_PRIOR_DF
