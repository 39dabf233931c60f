"""The levels of the molecules that have a call at all the CpGs of a genomic unit."""

import numpy as np

from infometh.core.kernel import kernel
from infometh.core.molecules import UNSEEN, Misreading, Molecules


def count_levels(molecules: Molecules, edges: np.ndarray) -> np.ndarray:
    """At edges[u] + u + k, the molecules that have k of the CpGs of unit u methylated."""
    unit_of = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
    reads = np.zeros(edges[-1] + len(edges) - 1)
    _count_levels(molecules, edges, unit_of, reads)
    return reads


@kernel
def _count_levels(molecules: Molecules, edges: np.ndarray, unit_of: np.ndarray, reads: np.ndarray) -> None:
    first, offsets, states, count, _, _ = molecules
    for m in range(len(first)):
        n_seen = n_methylated = 0
        for site in range(max(first[m], 0), min(first[m] + offsets[m + 1] - offsets[m], len(unit_of))):
            unit, state = unit_of[site], states[offsets[m] + site - first[m]]
            if site == edges[unit]:
                n_seen = n_methylated = 0
            n_seen += state != UNSEEN
            n_methylated += state == 1
            if n_seen == edges[unit + 1] - edges[unit]:
                reads[edges[unit] + unit + n_methylated] += count[m]


@kernel
def misreading_matrix(n_cpgs: int, misreading: Misreading) -> np.ndarray:
    """The chance that a molecule with j methylated CpGs is read with k, at [j, k]."""
    chances = np.zeros((n_cpgs + 1, n_cpgs + 1))
    for true in range(n_cpgs + 1):
        chances[true, 0] = 1.0
        for site in range(n_cpgs):
            up = 1 - misreading.fall if site < true else misreading.rise
            for k in range(site, -1, -1):
                chances[true, k + 1] += chances[true, k] * up
                chances[true, k] *= 1 - up
    return chances
