"""The default gene test: a quasi-Poisson F test whose variances are shrunk across genes.

The shrinking is that of Smyth (2004, Stat Appl Genet Mol Biol 3:3). As in Phipson and others (2016, Ann Appl Stat
10:946), the prior follows the mean count, and a gene whose replicates disagree far more than it allows keeps its
own variance. Otherwise an epiallele in one sample would make a significant gene.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from infometh.methylit import negative_binomial as nb

# These constants were tuned on simulations: see docs/validation-methyl-it.md.
# With fewer genes, each stands on its own variance, and one that is small by chance is drawn towards a large one.
MIN_GENES = 10
_UNPOOLED_VARIANCE = 6.0

_MOST_PRIOR_DF = 20.0
_OUTLIER_DF = 1.0
_GENES_FOR_TREND = 50
# The lower quantiles of the variances are spoilt by tied counts, and the top ones by outliers.
_FITTED_QUANTILES = np.linspace(0.4, 0.95, 12)
# For counts that agree exactly in most genes, such as those of saturated short features.
_LEAST_VARIANCE = 0.05


class Moderated(NamedTuple):
    p_value: np.ndarray
    # The typical variance over the mean.
    dispersion: float
    prior_df: float


def moderated_test(counts: np.ndarray, sizes: np.ndarray, treated: np.ndarray, leave_one_out: bool) -> Moderated:
    """Test every gene. Counts may be weighted; each gene must have one that is not 0.

    With `leave_one_out`, controls were measured against each other. A change can then only add DIMPs to the
    treatments, so the test is one-sided.
    """
    means = nb.fit_group_means(counts, sizes, treated, 0.0)
    variances, df = nb.pearson(counts, means, 0.0), len(sizes) - 2
    if leave_one_out:
        n_control, n_treatment = int((~treated).sum()), int(treated.sum())
        variances *= design_effect(n_control, n_treatment)
        # Two controls are each other's reference and have the same DIMPs.
        df -= n_control == 2
    if len(counts) >= MIN_GENES:
        # The size factors used up one gene's worth of the residuals.
        variances *= len(counts) / (len(counts) - 1)
        trend = _trend(np.log(counts.mean(axis=1)), variances)
        prior_df, scale = _fit_prior(variances / trend, df)
        prior = np.maximum(scale * trend, _LEAST_VARIANCE)
        gene_df = _trust_in_prior(variances / prior, df, prior_df)
    else:
        prior_df, prior, gene_df = _OUTLIER_DF, np.maximum(variances, _UNPOOLED_VARIANCE), np.array(_OUTLIER_DF)
    shrunk = (gene_df * prior + df * variances) / (gene_df + df)
    p_value = special.fdtrc(1, gene_df + df, nb.deviance_drop(counts, sizes, means, 0.0) / shrunk)
    if leave_one_out:
        rates = means / sizes
        p_value = np.where(rates[:, treated][:, 0] > rates[:, ~treated][:, 0], p_value / 2, 1 - p_value / 2)
    return Moderated(p_value, float(np.median(prior)), prior_df)


def design_effect(n_control: int, n_treatment: int) -> float:
    """How much the residuals understate the variance of the group difference under a leave-one-out reference.

    Samples that share reads have correlated counts. A divergence is about a squared difference of levels, so the
    correlation of two is the square of that of the differences.
    """
    a, b = n_control, n_treatment
    controls = 1 / (a - 1) ** 2
    # At one site in a, two samples have the same reference; elsewhere their references overlap.
    same = 1 / a**2
    treatments = same / a + (1 - 1 / a) * ((a - 2) / (a * (a - 1))) ** 2
    across = same / a + (1 - 1 / a) / (a * (a - 1)) ** 2
    true = (1 + (a - 1) * controls) / a + (1 + (b - 1) * treatments) / b - 2 * across
    residual = ((a - 1) * (1 - controls) + (b - 1) * (1 - treatments)) / (a + b - 2)
    return true / (residual * (1 / a + 1 / b))


def _trend(log_means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Variance as a power of the mean count, up to a factor: a gamma regression with the top tenth cut back."""
    trend = np.ones(len(variances))
    if len(variances) < _GENES_FOR_TREND:
        return trend
    position = np.clip(log_means, *np.quantile(log_means, [0.02, 0.98]))
    position -= position.mean()
    for _ in range(10):
        ratios = variances / trend
        ratios = np.minimum(ratios, np.quantile(ratios, 0.9)) + 1e-12
        trend *= np.exp(position * (position @ (ratios / ratios.mean() - 1)) / max(position @ position, 1e-6))
    return trend


def _fit_prior(variances: np.ndarray, df: int) -> tuple[float, float]:
    """The degrees of freedom and the scale of the F distribution whose quantiles best match the variances'."""
    # A handful of genes cannot show that all genes vary alike.
    candidates = np.geomspace(2, np.clip(len(variances) * df / 10, 2, _MOST_PRIOR_DF), 30)
    observed = np.maximum(np.quantile(variances, _FITTED_QUANTILES), _LEAST_VARIANCE)
    residuals = np.log(observed / special.fdtri(df, candidates[:, None], _FITTED_QUANTILES))
    best = residuals.var(axis=1).argmin()
    return float(candidates[best]), float(np.exp(residuals[best].mean()))


def _trust_in_prior(ratios: np.ndarray, df: int, prior_df: float) -> np.ndarray:
    """Each gene's prior degrees of freedom, lowered as far as variances like its own are commoner than expected."""
    expected = special.fdtrc(df, prior_df, ratios)
    observed = (np.searchsorted(np.sort(expected), expected, "right") - 0.5) / len(ratios)
    return _OUTLIER_DF + (prior_df - _OUTLIER_DF) * np.minimum(expected / observed, 1)
