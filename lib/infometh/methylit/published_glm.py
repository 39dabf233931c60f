"""The paper's gene test: four count models, of which the one with the lowest AIC gives the p-value."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from infometh.methylit import negative_binomial as nb

MODELS = ("poisson", "quasi-poisson", "negative-binomial", "weighted-negative-binomial")

# Numerical: 40 halvings of this range fix log θ to 3e-11.
_LOG_THETA_RANGE, _BISECTIONS = (-12.0, 16.0), 40
# As in Methyl-IT, the Poisson model is tried only if the mean reaches this share of the variance.
_POISSON_MEAN_SHARE = 0.98


class Glm(NamedTuple):
    """One model, fitted to every gene. The AIC is infinite where the model does not apply."""

    log_fold_change: np.ndarray
    p_value: np.ndarray
    aic: np.ndarray


def keep_genes(counts: np.ndarray, treated: np.ndarray, min_count: float) -> np.ndarray:
    """Genes whose counts are not all equal and reach `min_count` on average in one group."""
    larger_mean = np.maximum(counts[:, treated].mean(axis=1), counts[:, ~treated].mean(axis=1))
    return (np.ptp(counts, axis=1) > 0) & (larger_mean >= min_count)


def variation(counts: np.ndarray, treated: np.ndarray) -> np.ndarray:
    """The larger of the groups' coefficients of variation. A table with a zero has 1 added first."""
    lifted = counts + (counts == 0).any()
    groups = [lifted[:, group] for group in (~treated, treated) if group.sum() > 1]
    return np.max([values.std(axis=1, ddof=1) / np.maximum(values.mean(axis=1), 1) for values in groups], axis=0)


def group_weights(counts: np.ndarray, treated: np.ndarray) -> np.ndarray:
    """The weight of each count, which falls with the mean and the spread of its group's logarithms."""
    logs = [np.log1p(counts[:, group]) for group in (~treated, treated)]
    means = np.stack([values.mean(axis=1) for values in logs], axis=1)
    variances = np.stack([values.var(axis=1, ddof=min(1, values.shape[1] - 1)) for values in logs], axis=1)
    overall = np.log1p(counts.mean(axis=1, keepdims=True))
    spread = (variances * (overall - means) ** 2).sum(axis=1, keepdims=True) / max(means.var(ddof=1), 1e-12)
    return (1 / np.where(means > 0, means + spread * means**2, 1))[:, treated.astype(np.int64)]


def fit_models(counts: np.ndarray, sizes: np.ndarray, treated: np.ndarray, weights: np.ndarray, test: str) -> list[Glm]:
    """The four MODELS, with a Wald or likelihood-ratio test of the group effect."""
    # The added count follows the size factors, or it would favour the group with the smaller ones.
    lifted = counts + (counts == 0).any(axis=1, keepdims=True) * sizes
    equal, no_dispersion = np.ones(counts.shape), np.zeros((len(counts), 1))
    fit = partial(_fit, lifted, sizes, treated, test=test)
    poisson = fit(equal, no_dispersion, n_parameters=2)
    spread_allows = counts.mean(axis=1) >= _POISSON_MEAN_SHARE * counts.var(axis=1, ddof=1)
    return [
        poisson._replace(aic=np.where(spread_allows, poisson.aic, np.inf)),
        fit(equal, no_dispersion, n_parameters=2, quasi=True),
        *(fit(each, _dispersion(lifted, sizes, treated, each), n_parameters=3) for each in (equal, weights)),
    ]


def published_test(counts: np.ndarray, sizes: np.ndarray, treated: np.ndarray, test: str) -> tuple[np.ndarray, Glm]:
    """Each gene's best model, as an index into MODELS, and its result."""
    weights = group_weights(counts, treated)
    # With weights that average 1, the weighted likelihood counts as many samples as the others and AICs compare.
    fits = np.array(fit_models(counts, sizes, treated, weights / weights.mean(axis=1, keepdims=True), test))
    best = fits[:, 2].argmin(axis=0)
    return best, Glm(*fits[best, :, np.arange(len(counts))].T)


def _dispersion(counts: np.ndarray, sizes: np.ndarray, treated: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """1/θ by maximum likelihood; 0, the Poisson limit, where the counts vary no more than Poisson counts."""
    means = nb.fit_group_means(counts, sizes, treated, 0.0)
    spread = (weights * ((counts - means) ** 2 - counts)).sum(axis=1) > 0
    dispersion = np.zeros((len(counts), 1))
    counts, weights = counts[spread], weights[spread]
    low, high = (np.full((len(counts), 1), bound) for bound in _LOG_THETA_RANGE)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        theta = np.exp(middle)
        means = nb.fit_group_means(counts, sizes, treated, 1 / theta)
        slope = special.digamma(counts + theta) - special.digamma(theta) - np.log1p(means / theta)
        rising = (weights * (slope + (means - counts) / (theta + means))).sum(axis=1, keepdims=True) > 0
        low, high = np.where(rising, middle, low), np.where(rising, high, middle)
    dispersion[spread] = np.exp(-(low + high) / 2)
    return dispersion


def _fit(
    counts: np.ndarray,
    sizes: np.ndarray,
    treated: np.ndarray,
    weights: np.ndarray,
    dispersion: np.ndarray,
    test: str,
    n_parameters: int,
    quasi: bool = False,
) -> Glm:
    means = nb.fit_group_means(counts, sizes, treated, dispersion)
    rates = means / sizes
    effect = np.log(rates[:, treated][:, 0] / rates[:, ~treated][:, 0])
    if test == "wald":
        information = weights * means / (1 + dispersion * means)
        statistic = effect**2 / sum(1 / information[:, group].sum(axis=1) for group in (~treated, treated))
    else:
        statistic = nb.deviance_drop(counts, sizes, means, dispersion, weights)
    if quasi:
        # Replicates that agree by chance would give a scale near 0, and any difference a p-value near 0.
        scale = np.maximum(nb.pearson(counts, means, 0.0), 1)
        p_value = special.fdtrc(1, len(sizes) - 2, statistic / scale)
    else:
        p_value = special.chdtrc(1, statistic)
    theta = 1 / np.where(dispersion > 0, dispersion, 1)
    mixing = special.gammaln(counts + theta) - special.gammaln(theta) - counts * np.log(theta)
    constant = np.where(dispersion > 0, mixing, 0) - special.gammaln(counts + 1)
    log_likelihood = (weights * (nb.log_likelihood(counts, means, dispersion) + constant)).sum(axis=1)
    return Glm(effect, p_value, 2 * n_parameters - 2 * log_likelihood)
