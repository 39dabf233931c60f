"""Masks: the regions of a BED file or the variants of a VCF, whose CpGs are left out."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from infometh.core.arguments import PathLike
from infometh.core.errors import InputError
from infometh.core.intervals import MAX_POSITION
from infometh.core.kernel import kernel
from infometh.formats.genome.contigs import ContigMatch, contig_finder, match_contigs
from infometh.formats.genome.sequence import Genome
from infometh.formats.text import TextTable, is_whole_number, line_fault, require_whole_positions, whole_number

_CHUNK_ROWS = 1 << 17
_NO_VARIANT = {".", "<NON_REF>", "<*>"}


def apply_mask(path: PathLike, genome: Genome) -> ContigMatch:
    """Take out of the genome's sites every CpG whose C or G is masked. Returns how the contigs were matched."""
    find = contig_finder(genome.contigs)
    codes: dict[str, int] = {}
    rows = masked_intervals(path)
    while chunk := list(islice(rows, _CHUNK_ROWS)):
        names, starts, ends = zip(*chunk, strict=True)
        codes |= {name: find(name) for name in dict.fromkeys(names)}
        chrom = np.fromiter(map(codes.__getitem__, names), np.int64, len(names))
        known = chrom >= 0
        start, end, chrom = np.array(starts)[known], np.array(ends)[known], chrom[known]
        if (beyond := start >= genome.lengths[chrom]).any():
            raise InputError(
                f"{path} has positions beyond the end of {list(genome.contigs)[chrom[beyond][0]]} in {genome.path}, "
                "so it is for another genome. Use a mask made for this assembly."
            )
        offsets = genome.offsets[chrom]
        _clear(genome.sites.bits, offsets + start - 1, offsets + np.minimum(end, genome.lengths[chrom]))
        genome.release()
    return match_contigs(path, codes, genome.contigs, "the genome")


def masked_intervals(path: PathLike) -> Iterator[tuple[str, int, int]]:
    table = TextTable(path, has_notes=True)
    require_whole_positions(table)
    if table.head and not table.first_row:
        raise InputError(f"{path} has no BED region or VCF variant. Give a BED (chrom, start, end) or a VCF.")
    is_vcf = table.search_titles("##fileformat=VCF") or _looks_like_vcf(table.first_row)
    for number, cells in table.rows(len(table.titles), max_splits=7):
        try:
            contig, start, end = _variant(cells) if is_vcf else _region(cells)
            if not -1 <= start <= end <= MAX_POSITION:
                raise ValueError
        except ValueError:
            raise line_fault(path, number, f"is no BED region or VCF variant: {' '.join(cells)[:60]!r}") from None
        if start < end:
            yield contig, start, end


def _looks_like_vcf(cells: list[str]) -> bool:
    return len(cells) >= 8 and not cells[2].isdigit() and not cells[3].strip("ACGTNacgtn")


def _region(cells: list[str]) -> tuple[str, int, int]:
    if len(cells) < 3 or not (is_whole_number(cells[1]) and is_whole_number(cells[2])):
        cells = " ".join(cells).split(" ")  # typed by hand, tabs and spaces get mixed
    contig, first, last = [cell for cell in cells if cell][:3]
    start, end = whole_number(first), whole_number(last)
    # Equal numbers are how people write a single 1-based position.
    return contig, start - (start == end), end


def _variant(cells: list[str]) -> tuple[str, int, int]:
    """The bases of the reference allele, or none if there is no variant or it failed a filter."""
    contig, position, _, reference, other, _, verdict = cells[:7]
    start = whole_number(position) - 1
    is_real = other.upper() not in _NO_VARIANT and verdict.upper() in ("PASS", ".")
    return contig, start, start + len(reference) if is_real else start


@kernel
def _clear(bits: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> None:
    for k in range(len(starts)):
        for byte in range(starts[k] >> 3, (ends[k] + 7) >> 3):
            low, high = max(starts[k] - 8 * byte, 0), min(ends[k] - 8 * byte, 8)
            bits[byte] &= ~((1 << high) - (1 << low))
