"""Error rates and power of site-test on simulated counts, by default and with pooled reads alone.

python benchmarks/validation/site_test_error_rates.py [fisher|rmst|hct] [DATA_SETS]
"""

import sys

import numpy as np
from scipy.special import expit, logit

from infometh.inference.multiple_testing import adjust
from infometh.methylit import site_tests
from infometh.methylit.dispersion import Dispersion, Spread

N_SITES = 20_000
# Variation between individuals, controls, treatments, and the two groups' depths.
CASES = [
    ("none", 3, 3, 15, 15),
    ("beta", 3, 3, 15, 15),
    ("beta, by site", 3, 3, 15, 15),
    ("beta, by site", 2, 2, 15, 15),
    ("beta, by site", 4, 3, 15, 37),
    ("beta, by site", 8, 8, 15, 15),
    ("beta, by site", 3, 1, 15, 15),
    ("beta, by site", 3, 3, 5, 5),
    ("beta, by site", 3, 3, 100, 100),
    ("logit-normal", 3, 3, 30, 30),
    ("genotypes", 3, 3, 30, 30),
]


def individual_levels(rng, means, variation):
    if variation.startswith("beta"):
        correlation = 0.07 * (rng.lognormal(0, 0.7, N_SITES) if "site" in variation else 1)
        size = 1 / np.minimum(correlation, 0.8) - 1
        return rng.beta(means * size, (1 - means) * size)
    if variation == "logit-normal":
        return expit(logit(means) + rng.normal(0, 0.6, means.shape))
    if variation == "genotypes":  # 2% of CpGs are lost on some alleles
        frequency = np.where(rng.random(N_SITES) < 0.02, rng.uniform(0.05, 0.5, N_SITES), 0)
        return expit(logit(means) + rng.normal(0, 0.3, means.shape)) * (1 - rng.binomial(2, frequency, means.shape) / 2)
    return means


def one_data_set(seed, test, changed_share, variation, n_control, n_treatment, *depths):
    """The default p-values, the pooled ones, and which sites truly changed (by 0.4)."""
    rng = np.random.default_rng(seed)
    base = rng.beta(0.6, 0.4, N_SITES).clip(0.01, 0.99)
    changed = rng.random(N_SITES) < changed_share
    moved = base + changed * np.where(base > 0.5, -0.4, 0.4)
    levels = individual_levels(rng, np.repeat([base, moved], [n_control, n_treatment], axis=0), variation)
    coverage = rng.poisson(np.repeat(depths, [n_control, n_treatment])[:, None] * rng.gamma(8, 1 / 8, levels.shape))
    methylated = rng.binomial(coverage, levels)
    groups = (slice(n_control), slice(n_control, None))
    tables = np.array([each[group].sum(axis=0) for group in groups for each in (methylated, coverage - methylated)])
    kept = np.minimum(tables[0] + tables[1], tables[2] + tables[3]) >= 4
    pooled = site_tests.fisher(tables[:, kept])
    if test != "fisher":
        drawn = site_tests.bootstrap(tables[:, kept], test, 3000, 10, seed)[1]
        pooled = np.where(drawn <= 1 / 3001, np.minimum(drawn, pooled), drawn)
    spread = Spread.of(methylated[:, kept], coverage[:, kept], n_control)
    return Dispersion.fit(spread).correct(pooled, spread)[0], pooled, changed[kept]


def main(test="fisher", n_data_sets="40"):
    print(
        "| Variation | Design | Depth | Null p < 0.05 | Null p < 0.001 | Null sets with a call | Power | False share |"
    )
    print("|---" * 8 + "|")
    seeds = range(int(n_data_sets))
    for case in CASES:
        nulls = [one_data_set(seed, test, 0, *case) for seed in seeds]
        signals = [one_data_set(1000 + seed, test, 0.1, *case) for seed in seeds]
        cells = []
        for which in (0, 1):
            null = np.concatenate([each[which] for each in nulls])
            called = np.concatenate([adjust(each[which]) < 0.05 for each in signals])
            changed = np.concatenate([each[2] for each in signals])
            any_call = sum((adjust(each[which]) < 0.05).any() for each in nulls)
            false_share = f"{(~changed[called]).mean():.1%}" if called.sum() >= 20 else "-"
            shares = [f"{(null < 0.05).mean():.1%}", f"{(null < 0.001).mean():.2%}"]
            cells.append([*shares, str(any_call), f"{called[changed].mean():.0%}", false_share])
        figures = " | ".join(f"{default} ({pooled})" for default, pooled in zip(*cells, strict=True))
        print(f"| {case[0]} | {case[1]} v {case[2]} | {case[3]} v {case[4]} | {figures} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
