"""The test of a design at single sites, which allows for the variation between individuals.

A member's level, less the site's and over the root of p (1 - p), has about the variance 1/n + τ² if it has n reads.
τ² is the correlation between one individual's reads. Its distribution is fitted as for the windows of DMRs, among
sites of like level. Genotypes and epialleles make replicates agree more often than any such law allows, so
permutations of the design check the far tail.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import chdtrc, erfc

from infometh.core.design import Design
from infometh.core.scores import Means
from infometh.inference.calibration import Calibration
from infometh.inference.effects import effect, effects
from infometh.inference.least_squares import Fit, least_squares
from infometh.inference.variation import Inflation, Variation, fit_variation
from infometh.methylit.site_tests import LEAST_P

# At one site, no two calls share a read.
_OF_SITES = Inflation((1.0,), (1.0,), unreplicated=(1.0,))
_READS_ALONE = Variation(np.ones(1), np.full(1, 1e-12), np.ones(1))
# Chosen: the strata of level, and the sites that each is fitted to.
_LEVEL_EDGES = (0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97)
_LEAST_SITES, _MOST_SITES = 200, 4000
# Chosen. In a site's level, no member counts for more than this many reads.
_MOST_READS = 10
# A rough p-value, which takes the usual variation as this many residuals, says which sites are worth the exact one.
_ROUGH_PRIOR_DF, _ROUGH_LIMIT, _PERMUTED_LIMIT = 4, 0.05, 0.005
_CELLS_AT_ONCE = 1 << 16


class SiteScores(NamedTuple):
    """`value` and `reads` are shaped (members, sites). `scale` is the root of p (1 - p), the unit of `value`."""

    value: np.ndarray
    reads: np.ndarray
    level: np.ndarray
    scale: np.ndarray

    @classmethod
    def of(cls, methylated: np.ndarray, coverage: np.ndarray) -> Self:
        """Unlike an arcsine or a logit, a plain share has the same mean at any depth. Each site must have reads."""
        reads = coverage.astype(float)
        damping = 1 / (reads + _MOST_READS)
        level = (methylated * damping).sum(axis=0) / (reads * damping).sum(axis=0)
        scale = np.sqrt(level * (1 - level)).clip(1e-6)
        return cls((methylated / reads.clip(1) - level) / scale, reads, level, scale)

    def take(self, sites: np.ndarray) -> "SiteScores":
        return SiteScores(*(values.take(sites, axis=-1) for values in self))

    def means(self, widening: np.ndarray | float = 1.0) -> Means:
        with np.errstate(divide="ignore"):
            return Means(self.value, widening / self.reads, self.scale)

    @property
    def varying(self) -> np.ndarray:
        return np.flatnonzero((self.level > 0) & (self.level < 1))


@dataclass
class Dispersion:
    """The variation between individuals in each stratum of level."""

    edges: np.ndarray
    strata: list[Variation]

    @classmethod
    def fit(cls, scores: SiteScores, design: Design) -> Self:
        if not design.has_replicates:
            return cls(np.empty(0), [_READS_ALONE])
        scores = scores.take(scores.varying)
        edges = _edges(scores.level)
        stratum, strata = _stratum(scores.level, edges), []
        for number in range(len(edges) + 1):
            sites = np.flatnonzero(stratum == number)
            means = scores.take(sites[:: len(sites) // _MOST_SITES + 1]).means()
            strata.append(fit_variation(means, design, length=1, allowed=_OF_SITES))
        return cls(edges, strata)

    @cached_property
    def correlations(self) -> np.ndarray:
        """The typical τ² of each stratum."""
        return np.array([each.typical()[1] for each in self.strata])

    def weights(self, scores: SiteScores) -> np.ndarray:
        return scores.reads / (1 + scores.reads * self.correlations[_stratum(scores.level, self.edges)])

    def p_values(self, scores: SiteScores, design: Design) -> np.ndarray:
        means = scores.means(_widening(scores, self.weights(scores), design))
        stratum, p = _stratum(scores.level, self.edges), np.empty(len(scores.level))
        for number, variation in enumerate(self.strata):
            p[stratum == number] = variation.p_values(means.take(stratum == number), design)
        return p


def _stratum(level: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """With so few edges, this is several times as fast as a search."""
    return (level > edges[:, None]).sum(axis=0, dtype=np.int8)


def _edges(level: np.ndarray) -> np.ndarray:
    """Those that leave enough sites on both sides."""
    kept, n_before = [], 0
    for edge in _LEVEL_EDGES:
        n_below = int(np.count_nonzero(level <= edge))
        if min(n_below - n_before, len(level) - n_below) >= _LEAST_SITES:
            kept.append(edge)
            n_before = n_below
    return np.array(kept)


def _widening(scores: SiteScores, weight: np.ndarray, design: Design) -> np.ndarray:
    """A read's variance a third of the way to its member's fitted level, over that at the site's level.

    With it χ² matches the binomial deviance to the third order, so a few reads of the rare kind are not overrated.
    """
    fitted = design.adjusted(design.tested) @ np.nan_to_num(effects(scores.value, weight, design))
    fitted -= (fitted * weight).sum(axis=0) / weight.sum(axis=0)
    level = scores.level + fitted * scores.scale / 3
    return np.maximum(level * (1 - level) / scores.scale**2, 0.5)


def _rough(fit: Fit, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each permutation: p-values, and each site's variance as a multiple of the usual one."""
    explained, df = fit.explained(), fit.tested_df()
    residual_df = np.count_nonzero(weight, axis=0) - np.count_nonzero(fit.null_information, axis=0) - df
    relative = (fit.null_squares - explained + _ROUGH_PRIOR_DF) / (residual_df + _ROUGH_PRIOR_DF)
    chi_squared = explained / relative
    return erfc(np.sqrt(chi_squared / 2)) if fit.effect.shape[1] == 1 else chdtrc(df.clip(1), chi_squared), relative


class SiteModel:
    """One design's test in one context. `sample` holds sites from all over the genome."""

    def __init__(self, dispersion: Dispersion, design: Design, sample: SiteScores) -> None:
        sample, permuted, null_scores = sample.take(sample.varying), design.permutations[1:], []
        self.dispersion, self._design, self._n_sampled = dispersion, design, max(len(sample.level), 1)
        if design.has_replicates and len(permuted):
            weight = dispersion.weights(sample)
            rough = _rough(least_squares(sample.value, weight, design, permuted), weight)[0]
            for tested, p in zip(permuted, rough, strict=True):
                promising = sample.take(np.flatnonzero(p < _PERMUTED_LIMIT))
                null_scores.append(-np.log(dispersion.p_values(promising, design.testing(tested))))
        self._calibration = Calibration(self._n_sampled, null_scores)

    def test(self, methylated: np.ndarray, coverage: np.ndarray) -> np.ndarray:
        """From the members' counts, the rows p, design effect and change in level; that is NaN if reads cannot tell."""
        found, step = np.empty((3, coverage.shape[1])), _CELLS_AT_ONCE // len(coverage) + 1
        for first in range(0, coverage.shape[1], step):
            part = slice(first, first + step)
            scores = SiteScores.of(methylated[:, part], coverage[:, part])
            weight = self.dispersion.weights(scores)
            fit = least_squares(scores.value, weight, self._design)
            found[:2, part] = np.concatenate(_rough(fit, weight))
            found[1, part] *= scores.reads.sum(axis=0) / weight.sum(axis=0)
            if self._design.n_tested == 1:  # the same as below, without a second fit
                found[2, part] = np.where(fit.information[0, 0] > 0, fit.effect[0, 0], np.nan) * scores.scale
            else:
                found[2, part] = effect(scores.value, weight, self._design) * scores.scale
        sites = np.flatnonzero(found[0] < _ROUGH_LIMIT)
        p = self.dispersion.p_values(SiteScores.of(methylated[:, sites], coverage[:, sites]), self._design)
        score = -np.log(p).round(5)  # the last bits of a matrix product depend on the chunk
        found[0, sites] = (np.exp(self._calibration.log_expected(score)) / self._n_sampled).clip(LEAST_P, 1)
        found[1] = found[1].clip(1)
        return found
