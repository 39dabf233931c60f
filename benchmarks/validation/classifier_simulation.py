"""The simulation in the Methyl-IT paper (its Table 2).

    python benchmarks/validation/classifier_simulation.py [SITES]

Levels are clipped to [0, 1], HD is unweighted, the noise model is Weibull2P and the cutpoint is the pairwise one.
"""

import sys
from itertools import product

import numpy as np

from infometh.commands.dimp_roc import CLASSIFIERS
from infometh.methylit import classifiers
from infometh.methylit.cutpoints import Roc
from infometh.methylit.divergence import hellinger
from infometh.methylit.noise import choose, fit_candidates

NAMES = ["S11", "S12", "S13", "S21", "S22", "S23"]
EXTERNAL = 5
CONTROL_MEANS = [0.297, 0.297, 0.295]
DEVIATIONS = [0.31, 0.32, 0.34, 0.30, 0.33, 0.34]
TREATMENT_MEANS = {"1": [0.44, 0.45, 0.43], "2": [0.54, 0.55, 0.53]}


def potential_signal(rng, means, n_sites):
    """The potential signals of all six samples, their noise fits, and the groups' difference in mean level."""
    reference = rng.beta(1.54, 2, n_sites)
    levels = (reference + rng.normal(means, DEVIATIONS, (n_sites, 6)).T).clip(0, 1)
    hd = np.array([hellinger(level, reference) for level in levels])
    fits = [choose(fit_candidates(values, "weibull2p")) for values in hd]
    tail = np.array([fit.law.survival(values) for fit, values in zip(fits, hd, strict=True)])
    sample, site = np.nonzero(tail < 0.05)
    tv = levels[sample, site] - reference[site]
    points = classifiers.Points(hd[sample, site], tv, tail[sample, site], site * 0, site, sample, sample >= 3)
    return points, fits, levels[3:].mean() - levels[:3].mean()


def main(n_sites="200000"):
    for experiment, means in TREATMENT_MEANS.items():
        points, fits, difference = potential_signal(np.random.default_rng(1), CONTROL_MEANS + means, int(n_sites))
        hd = [points.hd[points.sample == sample] for sample in range(EXTERNAL)]
        cutpoint = max(Roc(control, treatment).youden().cutpoint for control, treatment in product(hd[:3], hd[3:]))
        dimps = points.take(points.hd > cutpoint)
        known, external = dimps.take(dimps.sample != EXTERNAL), dimps.take(dimps.sample == EXTERNAL)
        laws = "; ".join(f"{NAMES[i]} {fits[i].law.shape:.2f}, {fits[i].law.scale:.2f}" for i in (0, 3))
        print(f"\nExperiment {experiment}: level difference {difference:.3f}, Weibull {laws}, cutpoint {cutpoint:.2f}")
        print(
            "| Classifier | As published | Without the tail | Held-out samples | Larger group | S23 called treatment |"
        )
        print("|---" * 6 + "|")
        for name in CLASSIFIERS:
            found = classifiers.evaluate(known, classifiers.Recipe(name), NAMES, n_splits=10)
            accuracies = [found[key]["accuracy"] for key in ("by_site", "without_tail", "held_out")]
            called = (classifiers.Model(known, classifiers.Recipe(name)).posterior(external) > 0.5).mean()
            print(f"| {name} |", " | ".join(f"{x:.2f}" for x in [*accuracies, found["majority_share"], called]), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
