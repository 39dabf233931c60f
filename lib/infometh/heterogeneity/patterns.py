"""PDR (Landau et al. 2014), epipolymorphism (Landan et al. 2012) and MHL (Guo et al. 2017)."""

import numpy as np

from infometh.core.kernel import kernel
from infometh.core.molecules import UNSEEN, Molecules

# Both as published: the CpGs that a read needs for PDR, and those of an epiallele.
LEAST_CPGS, WINDOW = 4, 4


def site_pdr(molecules: Molecules, n_sites: int, min_reads: int) -> np.ndarray:
    """The share of each CpG's reads that have both states anywhere; NaN with too few reads."""
    reads = np.zeros((n_sites, 2), np.int64)
    _count_discordant(molecules, reads)
    total = reads.sum(axis=1)
    return np.where(total >= min_reads, reads[:, 1] / total.clip(1), np.nan)


@kernel
def _count_discordant(molecules: Molecules, reads: np.ndarray) -> None:
    first, offsets, states, count, _, _ = molecules
    for m in range(len(first)):
        n_seen = n_methylated = 0
        for i in range(offsets[m], offsets[m + 1]):
            n_seen += states[i] != UNSEEN
            n_methylated += states[i] == 1
        if n_seen < LEAST_CPGS:
            continue
        is_discordant = int(0 < n_methylated < n_seen)
        for i in range(offsets[m], offsets[m + 1]):
            site = first[m] + i - offsets[m]
            if states[i] != UNSEEN and 0 <= site < len(reads):
                reads[site, is_discordant] += count[m]


def window_epipolymorphism(molecules: Molecules, n_sites: int, min_reads: int) -> np.ndarray:
    """1 - Σ p² over the 16 epialleles of each CpG and the three before it; NaN with too few reads."""
    reads = np.zeros((n_sites, 1 << WINDOW))
    _count_epialleles(molecules, reads)
    total = reads.sum(axis=1)
    return np.where(total >= min_reads, 1 - np.einsum("ij,ij->i", reads, reads) / total.clip(1) ** 2, np.nan)


@kernel
def _count_epialleles(molecules: Molecules, reads: np.ndarray) -> None:
    first, offsets, states, count, _, _ = molecules
    for m in range(len(first)):
        n_in_a_row = epiallele = 0
        for i in range(offsets[m], offsets[m + 1]):
            site = first[m] + i - offsets[m]
            n_in_a_row = 0 if states[i] == UNSEEN else n_in_a_row + 1
            epiallele = (2 * epiallele + (states[i] == 1)) % (1 << WINDOW)
            if n_in_a_row >= WINDOW and 0 <= site < len(reads):
                reads[site, epiallele] += count[m]


class Substrings:
    """The reads of a block, cut to ranges of CpGs. A range that began in an earlier block has a negative first row.

    Row n of a tally counts the block's calls that are the nth in a row on their read, and the methylated calls that
    are the nth methylated one in a row. The tallies of a range's blocks add up.
    """

    def __init__(self, molecules: Molecules, first: np.ndarray, last: np.ndarray) -> None:
        """The molecules are in the order of their first CpGs."""
        reach = np.maximum.accumulate(molecules.ends)
        meeting = np.searchsorted(reach, first, "right"), np.searchsorted(molecules.first, last)
        self._molecules, self._ranges = molecules, np.column_stack([first, last, *meeting])
        self._sizes = np.minimum(last - first, np.diff(molecules.offsets).max(initial=0)) + 1

    def loads(self) -> np.ndarray:
        """The MHL of each range, as far as this block goes."""
        return _loads(self._molecules, self._ranges, self._sizes)

    def tally(self, index: int, earlier: np.ndarray | None = None) -> np.ndarray:
        tally = np.zeros((max(self._sizes[index], 0 if earlier is None else len(earlier)), 2), np.int64)
        if earlier is not None:
            tally[: len(earlier)] = earlier
        _add_to_tally(self._molecules, self._ranges[index], tally)
        return tally


@kernel
def _loads(molecules: Molecules, ranges: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    loads = np.empty(len(ranges))
    for index in range(len(ranges)):
        tally = np.zeros((sizes[index], 2), np.int64)
        _add_to_tally(molecules, ranges[index], tally)
        loads[index] = haplotype_load(tally)
    return loads


@kernel
def _add_to_tally(molecules: Molecules, within: np.ndarray, tally: np.ndarray) -> None:
    first, offsets, states, count, _, _ = molecules
    first_site, last_site, first_molecule, last_molecule = within
    for m in range(first_molecule, last_molecule):
        n_seen = n_methylated = 0
        for site in range(max(first[m], first_site), min(first[m] + offsets[m + 1] - offsets[m], last_site)):
            state = states[offsets[m] + site - first[m]]
            n_seen = n_seen + 1 if state != UNSEEN else 0
            n_methylated = n_methylated + 1 if state == 1 else 0
            if site >= 0:
                tally[n_seen, 0] += count[m]
                tally[n_methylated, 1] += count[m]


@kernel
def haplotype_load(tally: np.ndarray) -> float:
    """The wholly methylated share of the substrings of each length, averaged with the length as weight."""
    substrings = methylated = load = weight = 0.0
    for length in range(len(tally) - 1, 0, -1):
        substrings += tally[length, 0]  # the nth call in a row ends one substring of each length up to n
        methylated += tally[length, 1]
        if substrings:
            load += length * methylated / substrings
            weight += length
    return load / weight if weight else np.nan
