"""Scores and ranks of promoters, gene bodies and regions (Jenkinson 2018 and 2019). NaN is no score and no rank."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaincc, gammaln

from infometh.core.intervals import Intervals, Located, expand_ranges, merge, overlap_ranges, overlap_sums
from infometh.core.missing import mean_of_known
from infometh.ising.published.nulls import empirical_log_p, logit, pooled
from infometh.ising.published.skew_t import SkewT, fit_skew_t

MIN_NULL_FEATURES = 30
_EPSILON = 2.0**-52


class Coverage:
    """Sums over features of values per GU, each weighted by the share of the GU that lies inside."""

    def __init__(self, units: Intervals, unit_size: int, features: Located) -> None:
        rows = expand_ranges(*overlap_ranges(units, merge(features)))[1]
        self.rows = rows[np.diff(rows, prepend=-1) > 0]
        self._units = Intervals(*(column[self.rows] for column in units))
        self._unit_size, self._features = unit_size, features

    def sums(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The (fractional) number of GUs with a value, and the sum of those values. `values` is for self.rows."""
        sums = overlap_sums(self._units, np.stack([~np.isnan(values), values]).T, self._features) / self._unit_size
        return sums[:, 0], np.maximum(sums[:, 1], 0)

    def means(self, values: np.ndarray, min_units: int) -> np.ndarray:
        n_units, total = self.sums(np.abs(values[self.rows]))
        return total / np.where(np.ceil(n_units) >= min_units, n_units, np.nan)

    def fisher_scores(self, jsd: np.ndarray, null: np.ndarray, min_units: int) -> np.ndarray:
        """-ln of Fisher's combination of the GUs' p-values. GUs are correlated, so it is no valid p-value."""
        n_units, total = self.sums(-empirical_log_p(null, jsd[self.rows]))
        return -log_gamma_tail(np.where(np.ceil(n_units) >= min_units, np.ceil(n_units), np.nan), total)

    def root_mean_squares(self, jsd: np.ndarray, min_units: int) -> tuple[np.ndarray, np.ndarray]:
        """The number of GUs, and the statistic T of the 2019 tests."""
        n_units, total = self.sums(jsd[self.rows].astype(np.float64) ** 2)
        n_units = np.where(n_units >= min_units, n_units, np.nan)
        return n_units, np.sqrt(total / n_units)


def log_gamma_tail(k: np.ndarray, x: np.ndarray) -> np.ndarray:
    """ln P(χ² with 2k degrees of freedom > 2x) for whole k, also where that underflows."""
    tail = gammaincc(k, x)
    log_tail = np.log(np.maximum(tail, 1e-300))
    far = tail < 1e-300
    k, x = k[far], x[far]
    term, series = np.ones(len(k)), np.ones(len(k))
    for j in range(1, int(k.max(initial=0))):
        term = term * np.maximum(k - j, 0) / x
        series += term
    log_tail[far] = (k - 1) * np.log(x) - x - gammaln(k) + np.log(series)
    return log_tail


def best_per_gene(scores: np.ndarray, gene_of: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's highest score, and its rank. Ties go by the order of the promoters."""
    order = np.argsort(-scores, kind="stable")
    best = order[np.unique(gene_of[order], return_index=True)[1]]
    return scores[best], number_in_order(np.lexsort((best, -scores[best])), np.isnan(scores[best]))


def number_in_order(order: np.ndarray, unscored: np.ndarray) -> np.ndarray:
    ranks = np.full(len(order), np.nan)
    ranks[order[~unscored[order]]] = np.arange(1, (~unscored).sum() + 1)
    return ranks


def rank_product(ranks: np.ndarray, names: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The geometric mean of each gene's ranks, shape (tracks, genes), and its rank. Ties go by name."""
    mean_log = np.round(mean_of_known(np.log(ranks)), 12)
    return np.exp(mean_log), number_in_order(np.lexsort((names.astype(str), mean_log)), np.isnan(mean_log))


def fit_feature_null(n_units: np.ndarray, statistic: np.ndarray) -> SkewT | None:
    """The null of T from the reference pairs; None if they are too few or all alike."""
    known = ~np.isnan(statistic)
    y = _to_logit(statistic[known])
    return fit_skew_t(np.log2(n_units[known]), y) if len(y) >= MIN_NULL_FEATURES and y.std() > 1e-6 else None


def feature_log_p(null: SkewT | None, n_units: np.ndarray, statistic: np.ndarray) -> np.ndarray:
    log_p = np.full(statistic.shape, np.nan)
    if null is not None:
        known = ~np.isnan(statistic)
        log_p[known] = null.log_p(np.log2(n_units[known]), _to_logit(statistic[known]))
    return log_p


def _to_logit(statistic: np.ndarray) -> np.ndarray:
    return logit(np.clip(statistic, _EPSILON, 1 - _EPSILON))


def joint_log_p(promoter: np.ndarray, body: np.ndarray, null_promoter: np.ndarray, null_body: np.ndarray) -> np.ndarray:
    """Fisher's sum of both parts against the same sum in the reference pairs; one part alone if the other is NaN."""
    null = pooled(-(null_promoter + null_body))
    both = empirical_log_p(null, -(promoter + body))
    return np.where(np.isnan(both), np.fmin(promoter, body), both)


class Totals(NamedTuple):
    log_p: np.ndarray
    rank: np.ndarray


def across_tracks(log_p: np.ndarray, last_resort: np.ndarray | None = None) -> Totals:
    """Fisher's combination of log_p, shape (tracks, features), and ranks from 1.

    Ties go by the product of the ranks in each track, then by `last_resort`; features still tied share the lower rank.
    """
    n_known = (~np.isnan(log_p)).sum(axis=0)
    total = log_gamma_tail(np.where(n_known, n_known, np.nan), -np.nansum(np.sort(log_p, axis=0), axis=0))
    product = np.zeros(len(total))
    for track in log_p:
        ascending = np.sort(track)
        product += np.log((np.searchsorted(ascending, track) + np.searchsorted(ascending, track, "right") + 1) / 2)
    keys = np.stack([np.zeros(len(total)) if last_resort is None else last_resort, np.round(product, 10), total])
    order = np.lexsort(keys)
    differs = np.diff(keys[:, order], prepend=np.nan).any(axis=0)
    rank = np.empty(len(total))
    rank[order] = np.maximum.accumulate(np.where(differs, np.arange(1, len(total) + 1), 0))
    return Totals(total, np.where(n_known, rank, np.nan))
