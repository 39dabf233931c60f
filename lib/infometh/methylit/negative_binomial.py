"""Negative binomial models of many genes at once. Counts have a row per gene and a column per sample.

A count has mean μ = size × rate and variance μ + κμ². The dispersion κ is a number or a column; 0 is Poisson.
"""

import numpy as np
from scipy import special

Dispersion = float | np.ndarray

_ROUNDS = 100


def fit_means(counts: np.ndarray, sizes: np.ndarray, dispersion: Dispersion, weights: Dispersion = 1.0) -> np.ndarray:
    """The maximum-likelihood means when all samples share one rate."""
    rate = counts.sum(axis=1, keepdims=True) / sizes.sum()
    for _ in range(_ROUNDS):
        precision = weights / (1 + dispersion * rate * sizes)
        previous, rate = rate, ((precision * counts).sum(axis=1) / (precision * sizes).sum(axis=1))[:, None]
        if np.allclose(rate, previous, rtol=1e-10, atol=0):
            break
    return rate * sizes


def fit_group_means(counts: np.ndarray, sizes: np.ndarray, treated: np.ndarray, dispersion: Dispersion) -> np.ndarray:
    """The same with a rate for each group."""
    means = np.empty(counts.shape)
    for group in (~treated, treated):
        means[:, group] = fit_means(counts[:, group], sizes[group], dispersion)
    return means


def log_likelihood(counts: np.ndarray, means: np.ndarray, dispersion: Dispersion) -> np.ndarray:
    """Of each count, less the terms that do not depend on its mean."""
    kappa = np.maximum(dispersion, 1e-300)
    return special.xlogy(counts, means) - (counts + 1 / kappa) * np.log1p(kappa * means)


def deviance_drop(
    counts: np.ndarray, sizes: np.ndarray, group_means: np.ndarray, dispersion: Dispersion, weights: Dispersion = 1.0
) -> np.ndarray:
    """How much better a rate per group fits each gene than a single rate."""
    common = fit_means(counts, sizes, dispersion, weights)
    gain = log_likelihood(counts, group_means, dispersion) - log_likelihood(counts, common, dispersion)
    return np.maximum(2 * (weights * gain).sum(axis=1), 0)


def pearson(counts: np.ndarray, means: np.ndarray, dispersion: Dispersion) -> np.ndarray:
    """Each gene's Pearson statistic per residual degree of freedom of the two-group model. 0/0 counts as 0."""
    variances = np.maximum(means + dispersion * means**2, 1e-300)
    return ((counts - means) ** 2 / variances).sum(axis=1) / (counts.shape[1] - 2)
