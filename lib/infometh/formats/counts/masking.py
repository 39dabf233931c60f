"""Leaving the sites under a mask out of count tables."""

from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np

from infometh.core.arguments import PathLike
from infometh.core.errors import InputError
from infometh.core.intervals import Intervals, merge, position_keys
from infometh.formats.counts.tags import BOTTOM_BIT, CG_BIT, STRAND_BITS, TOP_BIT
from infometh.formats.genome.contigs import contig_finder, match_contigs
from infometh.formats.genome.masks import masked_intervals

_CHUNK_ROWS = 1 << 17


def mask_edges(paths: Sequence[PathLike], contigs: Mapping[str, int]) -> np.ndarray:
    """The keys at which masked stretches start and end, in turn."""
    find, lengths = contig_finder(contigs), np.array([*contigs.values(), 0])
    pieces = [np.empty((3, 0), np.int64)]
    for path in paths:
        codes: dict[str, int] = {}
        rows = masked_intervals(path)
        while chunk := list(islice(rows, _CHUNK_ROWS)):
            names, starts, ends = zip(*chunk, strict=True)
            codes |= {name: find(name) for name in dict.fromkeys(names)}
            piece = np.array([[codes[name] for name in names], starts, ends]).clip(min=[[-1], [0], [0]])
            if ((lengths[piece[0]] > 0) & (piece[1] >= lengths[piece[0]])).any():
                raise InputError(f"{path} has positions beyond the ends of the genome. Use a mask of this assembly.")
            pieces.append(piece[:, piece[0] >= 0])
        match_contigs(path, codes, contigs, "the count tables")
    masked = merge(Intervals(*np.concatenate(pieces, axis=1)))
    return np.column_stack([position_keys(masked.chrom, edge) for edge in (masked.start, masked.end)]).ravel()


def is_masked(edges: np.ndarray, keys: np.ndarray, tags: np.ndarray, merged: bool) -> np.ndarray:
    """As in reads, a CpG goes if its C or its G is masked. Without a row's strand, both neighbours count."""
    before, at, after = (np.searchsorted(edges, keys + step, "right") % 2 == 1 for step in (-1, 0, 1))
    strand, is_cpg = tags & STRAND_BITS, tags & CG_BIT != 0
    is_top, is_bottom = (strand == TOP_BIT) | merged, strand == BOTTOM_BIT
    # Rows of CpGs that follow each other go top, bottom, top, bottom.
    first = np.flatnonzero(np.diff(keys, prepend=-2) != 1)
    sizes = np.diff(first, append=len(keys))
    is_paired = np.repeat(sizes % 2 == 0, sizes) & (strand == 0)
    is_second = (np.arange(len(keys)) - np.repeat(first, sizes)) % 2 == 1
    is_top, is_bottom = is_top | (is_paired & ~is_second), is_bottom | (is_paired & is_second)
    return at | (is_cpg & ((after & ~is_bottom) | (before & ~is_top)))
