"""How many DIMPs each sample has in genes that did not change, relative to the other samples."""

import numpy as np

from infometh.core.design import Design
from infometh.core.details import ReplicateCheck
from infometh.inference.effects import effects
from infometh.methylit.moderated import MIN_GENES
from infometh.methylit.sample_checks import HD_GRID

# Chosen: three times, the factors are taken again from the quietest 80% of genes.
_ROUNDS, _QUIET_SHARE = 3, 0.8
# Chosen: room for chance in the ratio of the factors, and for differences in depth and thresholds if any are left.
_SLACK, _UNLIKE_SLACK = 1.05, 3.0
# Chosen: below this share of sites, too few were seen to compare the noise of the groups.
_RAREST_SHARE = 2e-4


def size_factors(counts: np.ndarray, treated: np.ndarray, ratio_limits: tuple[float, float]) -> np.ndarray:
    """Sample totals over the genes that differ least between the groups, scaled to average 1.

    The treatments' average factor over the controls' is kept within `ratio_limits`. When most genes truly change, as in
    a methyltransferase mutant, the factors would otherwise take the change for noise and cancel it.
    """
    sizes = counts.sum(axis=0) + 1.0
    treatment, total = counts[:, treated].sum(axis=1), counts.sum(axis=1)
    for _ in range(_ROUNDS):
        share = sizes[treated].sum() / sizes.sum()
        distance = np.abs(treatment - total * share) / np.sqrt(np.maximum(total, 1))
        sizes = counts[distance <= np.quantile(distance, _QUIET_SHARE)].sum(axis=0) + 1.0
    if len(counts) < MIN_GENES:
        # Factors from so few genes would soak up the very differences between replicates that the test needs.
        sizes = np.where(treated, sizes[treated].mean(), sizes[~treated].mean())
    # One shallow sample moves the ratio of medians, and one outlying sample that of means. Either may excuse the other.
    ratios = np.array([average(sizes[treated]) / average(sizes[~treated]) for average in (np.mean, np.median)])
    sizes[treated] *= min(np.clip(ratios, *ratio_limits) / ratios, key=lambda factor: abs(np.log(factor)))
    return sizes / sizes.mean()


def factors_under(
    design: Design, counts: np.ndarray, used: np.ndarray, ratio_limits: tuple[float, float]
) -> np.ndarray:
    """The same for any design; 0 for a sample that is not `used`.

    Genes that follow a batch or an individual are as unfit as changed ones, so the half is taken in which all samples
    differ least. What is limited is each tested effect on the factors, beside the covariates.
    """
    own, sizes = counts[:, used], np.zeros(counts.shape[1])
    sizes[used] = 1.0
    if len(counts) < MIN_GENES:
        return sizes
    for _ in range(2 * _ROUNDS):
        expected = np.outer(own.sum(axis=1), sizes[used] / sizes.sum())
        distance = ((own - expected) ** 2 / expected).sum(axis=1)
        sizes[used] = own[distance <= np.median(distance)].sum(axis=0) + 1.0
    n_used = design.of_members(sizes > 0)[:, None] * 1.0
    logs = design.of_members(np.log(np.where(sizes > 0, sizes, 1)))[:, None] / n_used.clip(1)
    found = np.nan_to_num(effects(logs, n_used, design)[:, 0])
    sizes *= np.exp(design.tested @ (found.clip(*np.log(ratio_limits)) - found))[design.member_of]
    return sizes / sizes[used].mean()


def ratio_limits(replicates: ReplicateCheck | None, cutpoint: float | None, alike: bool) -> tuple[float, float]:
    """The least and greatest ratio of treatment to control DIMPs that noise can explain.

    Noise differs between replicates and a real change does not, so the bound comes from how often treatments pass the
    cutpoint against each other, and controls. `alike` says that the groups have one coverage and one threshold.
    """
    if not replicates or cutpoint is None or replicates["control"] is None or replicates["treatment"] is None:
        return 1 / _UNLIKE_SLACK, _UNLIKE_SLACK
    control, treatment = np.log(np.array([replicates["control"], replicates["treatment"]]) + _RAREST_SHARE)
    noise = float(np.exp(np.interp(cutpoint, HD_GRID, treatment - control)))
    slack = _SLACK if alike else _UNLIKE_SLACK
    return min(noise, 1) / slack, max(noise, 1) * slack
