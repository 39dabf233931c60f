"""The change of entropy beyond what the change of mean implies, from neighbouring CpGs alone.

Each group gets a Markov chain at the unit's level in both groups together and its own correlation between neighbouring
sites. The chains come from the counts, since a coupling of γ / distance cannot follow every correlation.
"""

import math

import numpy as np

from infometh.core.kernel import kernel
from infometh.ising.differential.read_scores import independent_discord
from infometh.ising.levels import entropy, level_pmf
from infometh.ising.sites import sum_between

# Tuned. A correlation is taken over this many pairs of sites: the entropy of a noisier one would depend on the depth.
_PAIRS_AVERAGED = 7


def excess_of_neighbours(test: np.ndarray, reference: np.ndarray, level: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Per unit, NME of the test chain minus NME of the reference chain. The counts have shape (sites, 6)."""
    calls = (test + reference) @ np.ones(6)
    is_inner = np.ones(len(level))
    is_inner[edges[:-1]] = 0
    level = (sum_between(level * calls, edges) + 0.1) / (sum_between(calls, edges) + 0.2)
    entropies = np.empty((2, len(edges) - 1))
    for counts, nme in zip((test, reference), entropies, strict=True):
        n00, n01, n10, n11 = np.ascontiguousarray(counts.T[2:])
        informative = is_inner * (n00 + n01 + n10 + n11 > 1)
        seen = _nearby((n01 + n10) * informative)
        independent = _nearby(independent_discord(n00, n01, n10, n11) * is_inner)
        _fill_entropies(level, (seen + 0.5) / (independent + 0.5), edges, nme)
    return entropies[0] - entropies[1]


def _nearby(values: np.ndarray) -> np.ndarray:
    return np.convolve(values, np.ones(_PAIRS_AVERAGED))[_PAIRS_AVERAGED // 2 :][: len(values)]


@kernel
def _fill_entropies(level: np.ndarray, discord_ratio: np.ndarray, edges: np.ndarray, nme: np.ndarray) -> None:
    chain, pmf = np.empty((edges[-1], 6)), np.empty(2 * edges[-1] + 2)
    for unit in range(len(nme)):
        first, last, p = edges[unit], edges[unit + 1], level[unit]
        for i in range(first, last):
            ratio = min(discord_ratio[i], 1.0 / max(p, 1.0 - p))
            for coin, chance in enumerate((p, ratio * p, 1.0 - ratio * (1.0 - p))):
                chain[i, 2 * coin], chain[i, 2 * coin + 1] = 1.0 - chance, chance
        level_pmf(chain[first:last], pmf)
        nme[unit] = entropy(pmf[: last - first + 1]) / math.log2(last - first + 1)
