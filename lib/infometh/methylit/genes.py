"""From DIMP counts per gene to tested genes. Counts have a row per gene and a column per sample."""

from dataclasses import dataclass

import numpy as np

from infometh.core.missing import mean_of_known
from infometh.methylit import published_glm
from infometh.methylit.size_factors import size_factors

DIRECTIONS = ("hyper", "hypo", "mixed", "none")
HYPER, HYPO, MIXED, NONE = range(4)

# Chosen, to keep the fold change finite when a group has no DIMPs.
_PRIOR_COUNT = 0.125
# Tuned with the gene test: the least and the most that a DIMP weighs.
_LEAST_WEIGHT, _MOST_WEIGHT = 0.5, 3.5


@dataclass
class GeneTests:
    """The result for every gene. p is NaN, and the index of the published model -1, for those not tested."""

    sizes: np.ndarray
    log2_fold_change: np.ndarray
    p_value: np.ndarray
    model: np.ndarray


def dimp_weights(hd: np.ndarray, cutpoint: np.ndarray) -> np.ndarray:
    """What each DIMP adds in the default test. Noise crowds just above the cutpoint; real changes reach further."""
    return np.minimum(_LEAST_WEIGHT + hd / cutpoint - 1, _MOST_WEIGHT)


def group_means(counts: np.ndarray, control: np.ndarray, treatment: np.ndarray) -> np.ndarray:
    """A row for each of two sets of columns; NaN where one has no known count."""
    absent = np.full(len(counts), np.nan)
    return np.array([mean_of_known(counts[:, side].T) if len(side) else absent for side in (control, treatment)])


def untested(counts: np.ndarray, sizes: np.ndarray, control: np.ndarray, treatment: np.ndarray) -> GeneTests:
    """Fold changes between two sets of columns, without p-values."""
    result = GeneTests(sizes, np.full(len(counts), np.nan), np.full(len(counts), np.nan), np.full(len(counts), -1))
    if len(control) and len(treatment):
        before, after = group_means(counts, control, treatment) / group_means(sizes + 0 * counts, control, treatment)
        result.log2_fold_change = np.log2((after + _PRIOR_COUNT) / (before + _PRIOR_COUNT))
    return result


def published_tests(
    counts: np.ndarray, treated: np.ndarray, tested: np.ndarray, ratio_limits: tuple[float, float], test: str
) -> GeneTests:
    # Above a pairwise cutpoint, the genes that pass the filter are mostly changed ones, and would skew the factors.
    sizes = size_factors(counts[counts.any(axis=1)], treated, ratio_limits)
    result = untested(counts, sizes, np.flatnonzero(~treated), np.flatnonzero(treated))
    result.model[tested], fit = published_glm.published_test(counts[tested], result.sizes, treated, test)
    result.p_value[tested], result.log2_fold_change[tested] = fit.p_value, fit.log_fold_change / np.log(2)
    return result


def directions(hyper: np.ndarray, hypo: np.ndarray) -> np.ndarray:
    """Which way methylation moved, as an index into DIRECTIONS, from mean counts with rows for control and treatment.

    More hypermethylated DIMPs in treatment are a gain, and so are fewer hypomethylated ones. A gene is mixed unless
    three quarters of the change points one way.
    """
    up, down = (np.nan_to_num(means[1]) - np.nan_to_num(means[0]) for means in (hyper, hypo))
    net, total = up - down, np.abs(up) + np.abs(down)
    return np.select([total == 0, net >= total / 2, net <= -total / 2], [NONE, HYPER, HYPO], MIXED).astype(np.int8)


def following_level(by_dimps: np.ndarray, change: np.ndarray, least: float) -> np.ndarray:
    """The direction of the change in level. A slight one counts only if the DIMPs point the same way."""
    by_level = np.where(change > 0, HYPER, HYPO)
    is_plain = (np.abs(change) >= least) | (by_level == by_dimps)
    kept = np.isnan(change) | (by_dimps == NONE)
    return np.select([is_plain & (np.abs(change) > 0), kept], [by_level, by_dimps], MIXED).astype(np.int8)
