"""The normalised entropy (NME) of a genomic unit's level, from the reads that have a call at all its CpGs."""

import math

import numpy as np

from infometh.core.kernel import kernel
from infometh.core.molecules import UNSEEN, Molecules

# The search for the levels behind faulty calls stops when no level's share moves by more than this.
_TOLERANCE, _MOST_ROUNDS = 1e-4, 300


def unit_nme(
    molecules: Molecules, edges: np.ndarray, is_wanted: np.ndarray, min_reads: int, call_error: float
) -> np.ndarray:
    """`edges` are the units' first rows, and then the number of rows. NaN where too few reads span a unit.

    The correction for few reads can lift a value above 1. Cutting it off before any averaging would bias the mean.
    """
    unit_of = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
    reads = np.zeros(edges[-1] + len(edges) - 1)
    _count_levels(molecules, edges, unit_of, reads)
    return _entropies(reads, edges, is_wanted, min_reads, call_error) / np.log(np.diff(edges) + 1)


@kernel
def _count_levels(molecules: Molecules, edges: np.ndarray, unit_of: np.ndarray, reads: np.ndarray) -> None:
    """reads[edges[u] + u + k] counts the reads that have k of the CpGs of unit u methylated."""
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
def _entropies(reads: np.ndarray, edges: np.ndarray, is_wanted: np.ndarray, min_reads: int, error: float) -> np.ndarray:
    """The jackknife: the entropy of a few reads is too low, and leaving out one more shows by how much."""
    found = np.full(len(edges) - 1, np.nan)
    for unit in range(len(found)):
        own = reads[edges[unit] + unit : edges[unit + 1] + unit + 1]
        n = own.sum()
        if n < min_reads or not is_wanted[unit]:
            continue
        misreading = _misreading(len(own) - 1 if error else -1, error)
        found[unit] = n * _entropy(own, misreading)
        for level in range(len(own)):
            if own[level]:
                own[level] -= 1
                found[unit] -= (n - 1) * (own[level] + 1) / n * _entropy(own, misreading)
                own[level] += 1
    return found


@kernel
def _misreading(n_cpgs: int, error: float) -> np.ndarray:
    """The chance that a molecule with j methylated CpGs is read with k, at [j, k]."""
    chances = np.zeros((n_cpgs + 1, n_cpgs + 1))
    for true in range(n_cpgs + 1):
        chances[true, 0] = 1.0
        for site in range(n_cpgs):
            up = 1 - error if site < true else error
            for k in range(site, -1, -1):
                chances[true, k + 1] += chances[true, k] * up
                chances[true, k] *= 1 - up
    return chances


@kernel
def _entropy(reads: np.ndarray, misreading: np.ndarray) -> float:
    """In nats. If calls can be wrong, it is that of the most likely true levels."""
    shares = _true_levels(reads, misreading) if len(misreading) else reads
    total, nats = shares.sum(), 0.0
    for share in shares:
        if share > 0:
            nats -= share / total * math.log(share / total)
    return nats


@kernel
def _true_levels(reads: np.ndarray, misreading: np.ndarray) -> np.ndarray:
    """By expectation-maximisation."""
    size, n = len(reads), reads.sum()
    shares, gain = np.full(size, 1 / size), np.empty(size)
    for _ in range(_MOST_ROUNDS):
        gain[:] = 0.0
        for level in range(size):
            if reads[level]:
                expected = 0.0
                for true in range(size):
                    expected += shares[true] * misreading[true, level]
                for true in range(size):
                    gain[true] += misreading[true, level] * reads[level] / (n * expected)
        largest_step = 0.0
        for true in range(size):
            largest_step = max(largest_step, shares[true] * abs(gain[true] - 1))
            shares[true] *= gain[true]
        if largest_step < _TOLERANCE:
            break
    return shares
