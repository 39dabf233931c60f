"""A made-up contig: genes, islands or transposons, CpG sites, and a sequence that holds exactly those sites."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from infometh.core.codes import CG, CHG, CHH, UNKNOWN_CONTEXT

A, C, G, T = b"ACGT"

_MOST_GENES = 25_000
_GENE_SPACING = {"human": 30_000, "plant": 5000}
_MEAN_CPG_GAP = {"human": 122, "plant": 43}
_ISLAND_CPG_GAP = 11
_DENSITY_REACH = 500


class Gene(NamedTuple):
    name: str
    start: int
    end: int
    strand: str

    @property
    def tss(self) -> int:
        return self.start if self.strand == "+" else self.end - 1


def draw_genes(rng: np.random.Generator, organism: str, number: int, length: int, genome_size: int) -> list[Gene]:
    """One gene in each stretch of equal length on contig `number`."""
    spacing = min(max(_GENE_SPACING[organism], genome_size // _MOST_GENES), length)
    slots = np.arange(length // spacing) * spacing
    starts = slots + (rng.uniform(0.1, 0.3, len(slots)) * spacing).astype(int)
    ends = starts + (rng.uniform(0.15, 0.5, len(slots)) * spacing).astype(int)
    strands = rng.choice(["+", "-"], len(slots))
    rows = zip(starts.tolist(), ends.tolist(), strands.tolist(), strict=True)
    return [Gene(f"SIM{number}G{i + 1:04d}", *row) for i, row in enumerate(rows)]


def draw_domains(rng: np.random.Generator, organism: str, genes: list[Gene]) -> np.ndarray:
    """Sorted (start, end) rows: CpG islands at most human promoters, or transposons between plant genes."""
    if organism == "human":
        centres = np.array([gene.tss for gene in genes])
        half_widths, share = rng.integers(300, 800, len(genes)), 0.65
    else:
        gaps = np.array([(left.end, right.start) for left, right in pairwise(genes)]).reshape(-1, 2)
        centres, half_widths, share = gaps.sum(axis=1) // 2, (gaps[:, 1] - gaps[:, 0]) * 2 // 5, 0.45
    return np.column_stack([centres - half_widths, centres + half_widths])[rng.random(len(centres)) < share]


def inside(positions: np.ndarray, intervals: np.ndarray) -> np.ndarray:
    """Which positions lie in one of the sorted, disjoint (start, end) rows."""
    return np.searchsorted(intervals.ravel(), positions, side="right") % 2 == 1


def draw_cpgs(rng: np.random.Generator, organism: str, length: int, domains: np.ndarray) -> np.ndarray:
    """Sorted positions of the C of each CpG."""
    mean_gap = _MEAN_CPG_GAP[organism]
    # A shape below 1 clusters the sites, as repeats do in a real genome.
    gaps = 2 + np.rint(rng.gamma(0.8, (mean_gap - 2) / 0.8, int(1.2 * length / mean_gap) + 100)).astype(np.int64)
    parts = [np.cumsum(gaps)]
    if organism == "human":
        parts += [rng.integers(start, end, (end - start) // _ISLAND_CPG_GAP) for start, end in domains]
    sites = np.sort(np.concatenate(parts))
    return sites[(np.diff(sites, prepend=0) >= 2) & (sites < length - 3)]


def cpg_density(cpgs: np.ndarray) -> np.ndarray:
    above = np.searchsorted(cpgs, cpgs + _DENSITY_REACH, side="right")
    return (above - np.searchsorted(cpgs, cpgs - _DENSITY_REACH)).astype(np.uint16)


def draw_sequence(rng: np.random.Generator, length: int, cpgs: np.ndarray) -> np.ndarray:
    """ASCII bases with a CpG at each of `cpgs` and nowhere else."""
    letters = b"A" * 72 + b"C" * 59 + b"G" * 59 + b"T" * 66
    sequence = np.frombuffer(rng.bytes(length).translate(letters), np.uint8).copy()
    np.putmask(sequence[1:], (sequence[:-1] == C) & (sequence[1:] == G), A)
    sequence[cpgs], sequence[cpgs + 1] = C, G
    sequence[:2] = sequence[-2:] = A  # so that every cytosine has a whole context
    return sequence


def contexts_of(sequence: np.ndarray) -> np.ndarray:
    """The context of the cytosine at each base, on whichever strand has one; UNKNOWN_CONTEXT at A and T."""
    is_c, is_g = sequence == C, sequence == G
    contexts = np.where(is_c | is_g, np.uint8(CHH), np.uint8(UNKNOWN_CONTEXT))
    for distance, context in ((2, CHG), (1, CG)):
        paired = is_c[:-distance] & is_g[distance:]
        contexts[:-distance][paired] = contexts[distance:][paired] = context
    return contexts
