"""A plain rival for the held-out check: three classes of independent CpGs over three neighbouring GUs, fitted by EM.

A class has one level, and each site has a shrunken effect that the classes share.
"""

import numpy as np
from scipy.special import expit, softmax

from infometh.core.molecules import Molecules

CLASS_SD, SITE_SD, ROUNDS = 4.0, 0.7, 40


def level_pmf(molecules: Molecules, edges: np.ndarray, cells: np.ndarray, unit: int) -> np.ndarray:
    """`cells` numbers the GUs along the grid, so that neighbours differ by 1."""
    near = np.flatnonzero(np.abs(cells - cells[unit]) <= 1)
    first, last = edges[near[0]], edges[near[-1] + 1]
    met = molecules.take(np.flatnonzero((molecules.first < last) & (molecules.ends > first)))
    entry = np.repeat(np.arange(len(met.first)), np.diff(met.offsets))
    site = np.arange(len(entry)) - met.offsets[entry] + met.first[entry] - first
    inside = (site >= 0) & (site < last - first)
    calls = np.zeros((3, len(met.first), last - first))
    calls[met.states[inside], entry[inside], site[inside]] = 1
    copies = met.count * calls[:2].any(axis=(0, 2))

    shares, classes, sites = np.full(3, 1 / 3), np.array([-3.0, 0.0, 3.0]), np.zeros(last - first)
    for _ in range(ROUNDS):
        level = expit(classes[:, None] + sites)
        belongs = softmax(np.log(shares) + calls[0] @ np.log1p(-level).T + calls[1] @ np.log(level).T, axis=1)
        zeros, ones = (belongs.T * copies) @ calls[:2]
        shares = (copies @ belongs + 0.3) / (copies.sum() + 0.9)
        for values, axis, sd in ((classes, 1, CLASS_SD), (sites, 0, SITE_SD)):
            level = expit(classes[:, None] + sites)
            gradient = (ones - (zeros + ones) * level).sum(axis) - values / sd**2
            values += (gradient / (((zeros + ones) * level * (1 - level)).sum(axis) + sd**-2)).clip(-1, 1)

    pmf = shares[:, None]
    for level in expit(classes + sites[edges[unit] - first : edges[unit + 1] - first, None])[:, :, None]:
        pmf = np.pad(pmf * (1 - level), ((0, 0), (0, 1))) + np.pad(pmf * level, ((0, 0), (1, 0)))
    return pmf.sum(axis=0)
