"""The normalised entropy (NME) of a genomic unit's level, from the reads that have a call at all its CpGs."""

import math

import numpy as np

from infometh.core.kernel import kernel
from infometh.core.molecules import Misreading, Molecules
from infometh.heterogeneity.levels import count_levels, misreading_matrix

# The search for the levels behind faulty calls stops when no level's share moves by more than this.
_TOLERANCE, _MOST_ROUNDS = 1e-4, 300


def unit_nme(
    molecules: Molecules, edges: np.ndarray, is_wanted: np.ndarray, min_reads: int, misreading: Misreading
) -> np.ndarray:
    """`edges` are the units' first rows, and then the number of rows. NaN where too few reads span a unit.

    The correction for few reads can lift a value above 1. Cutting it off before any averaging would bias the mean.
    """
    return _entropies(count_levels(molecules, edges), edges, is_wanted, min_reads, misreading) / np.log(
        np.diff(edges) + 1
    )


@kernel
def _entropies(
    reads: np.ndarray, edges: np.ndarray, is_wanted: np.ndarray, min_reads: int, misreading: Misreading
) -> np.ndarray:
    """The jackknife: the entropy of a few reads is too low, and leaving out one more shows by how much."""
    found = np.full(len(edges) - 1, np.nan)
    for unit in range(len(found)):
        own = reads[edges[unit] + unit : edges[unit + 1] + unit + 1]
        n = own.sum()
        if n < min_reads or not is_wanted[unit]:
            continue
        chances = misreading_matrix(len(own) - 1 if misreading.rise + misreading.fall else -1, misreading)
        found[unit] = n * _entropy(own, chances)
        for level in range(len(own)):
            if own[level]:
                own[level] -= 1
                found[unit] -= (n - 1) * (own[level] + 1) / n * _entropy(own, chances)
                own[level] += 1
    return found


@kernel
def _entropy(reads: np.ndarray, chances: np.ndarray) -> float:
    """In nats. If calls can be wrong, it is that of the most likely true levels."""
    shares = _true_levels(reads, chances) if len(chances) else reads
    total, nats = shares.sum(), 0.0
    for share in shares:
        if share > 0:
            nats -= share / total * math.log(share / total)
    return nats


@kernel
def _true_levels(reads: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """By expectation-maximisation."""
    size, n = len(reads), reads.sum()
    shares, gain = np.full(size, 1 / size), np.empty(size)
    for _ in range(_MOST_ROUNDS):
        gain[:] = 0.0
        for level in range(size):
            if reads[level]:
                expected = 0.0
                for true in range(size):
                    expected += shares[true] * chances[true, level]
                for true in range(size):
                    gain[true] += chances[true, level] * reads[level] / (n * expected)
        largest_step = 0.0
        for true in range(size):
            largest_step = max(largest_step, shares[true] * abs(gain[true] - 1))
            shares[true] *= gain[true]
        if largest_step < _TOLERANCE:
            break
    return shares
