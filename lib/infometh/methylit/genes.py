"""From DIMP counts per gene to tested genes. Counts have a row per gene and a column per sample."""

from dataclasses import dataclass

import numpy as np

from infometh.methylit import moderated, published_glm
from infometh.methylit.size_factors import size_factors

DIRECTIONS = ("hyper", "hypo", "mixed", "none")

# Chosen, to keep the fold change finite when a group has no DIMPs.
_PRIOR_COUNT = 0.125
# Tuned with the gene test: the most that a DIMP may weigh, and that the treatments' size factors may be raised.
_MOST_WEIGHT = 4.0
_MOST_SKEW = 1.25


@dataclass
class GeneTests:
    """The result for every gene. p is NaN, and the index of the published model -1, for those not tested."""

    sizes: np.ndarray
    log2_fold_change: np.ndarray
    p_value: np.ndarray
    model: np.ndarray
    prior: tuple[float, float] | None = None  # the default test's dispersion and degrees of freedom


def dimp_weights(hd: np.ndarray, cutpoint: np.ndarray) -> np.ndarray:
    """What each DIMP adds in the default test. Noise crowds just above the cutpoint; real changes reach further."""
    return np.minimum(hd / cutpoint, _MOST_WEIGHT)


def untested(counts: np.ndarray, treated: np.ndarray, sizes: np.ndarray) -> GeneTests:
    """Fold changes without p-values."""
    result = GeneTests(sizes, np.full(len(counts), np.nan), np.full(len(counts), np.nan), np.full(len(counts), -1))
    if treated.any() and not treated.all():
        control, treatment = (counts[:, group].sum(axis=1) / sizes[group].sum() for group in (~treated, treated))
        result.log2_fold_change = np.log2((treatment + _PRIOR_COUNT) / (control + _PRIOR_COUNT))
    return result


def default_tests(
    counts: np.ndarray,
    weighted: np.ndarray,
    treated: np.ndarray,
    tested: np.ndarray,
    ratio_limits: tuple[float, float],
    leave_one_out: bool,
) -> GeneTests:
    sizes = size_factors(weighted[tested], treated, ratio_limits)
    if leave_one_out:
        # The controls' correlated counts are skewed, which can pull the treatments' factors somewhat too low.
        sizes[treated] *= np.clip(sizes[~treated].mean() / sizes[treated].mean(), 1, _MOST_SKEW)
    result = untested(counts, treated, sizes / sizes.mean())
    test = moderated.moderated_test(weighted[tested], result.sizes, treated, leave_one_out)
    result.p_value[tested] = test.p_value
    result.prior = test.dispersion, test.prior_df
    return result


def published_tests(
    counts: np.ndarray, treated: np.ndarray, tested: np.ndarray, ratio_limits: tuple[float, float], test: str
) -> GeneTests:
    # Above a pairwise cutpoint, the genes that pass the filter are mostly changed ones, and would skew the factors.
    result = untested(counts, treated, size_factors(counts[counts.any(axis=1)], treated, ratio_limits))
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
    return np.select([total == 0, net >= total / 2, net <= -total / 2], [3, 0, 1], 2).astype(np.int8)
