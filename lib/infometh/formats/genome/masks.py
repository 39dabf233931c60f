"""Masks: the regions of a BED file or the variants of a VCF, whose CpGs are left out."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from infometh.core.arguments import PathLike
from infometh.core.errors import InputError
from infometh.core.kernel import kernel
from infometh.formats.files import open_text
from infometh.formats.genome.contigs import ContigMatch, contig_finder, match_contigs
from infometh.formats.genome.sequence import Genome

_CHUNK_ROWS = 1 << 17
_SEPARATORS = str.maketrans(',;"', "   ")
_NO_VARIANT = {".", "<NON_REF>", "<*>"}
_MOST_TITLE_LINES = 3
_NUMBER_IN_CELL = re.compile(r'[\t,;][ "]*\d+[ "]*([\t,;]|$)|^\S+ +\d+ +\d')  # so a damaged first row is no title


def apply_mask(path: PathLike, genome: Genome) -> ContigMatch:
    """Take out of the genome's sites every CpG whose C or G is masked. Returns how the contigs were matched."""
    find = contig_finder(genome.contigs)
    codes: dict[str, int] = {}
    rows = _intervals(path)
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


def _intervals(path: PathLike) -> Iterator[tuple[str, int, int]]:
    n_titles, has_rows, is_vcf = 0, False, False
    with open_text(path) as stream:
        for number, line in enumerate(stream, start=1):
            fields = line.split("\t", 7) if is_vcf and "\t" in line else line.translate(_SEPARATORS).split()
            if not fields or not fields[0].strip():
                continue
            if fields[0].startswith("#") or fields[0].lower() in ("track", "browser"):
                is_vcf |= line.lstrip('" ').lower().startswith("##fileformat=vcf")
                continue
            try:
                interval = _variant(fields) if is_vcf or _looks_like_vcf(fields) else _region(fields)
            except (ValueError, IndexError):
                n_titles += 1
                if has_rows or n_titles > _MOST_TITLE_LINES or _NUMBER_IN_CELL.search(line):
                    raise InputError(
                        f"{path}, line {number}, is not a BED region or a VCF variant: {line.strip()[:60]!r}. "
                        "Give a BED (chrom, start, end) or a VCF."
                    ) from None
                continue
            has_rows = True
            if interval:
                yield interval
    if n_titles and not has_rows:
        raise InputError(f"{path} has no BED region or VCF variant. Give a BED (chrom, start, end) or a VCF.")


def _looks_like_vcf(fields: list[str]) -> bool:
    return len(fields) >= 8 and not fields[2].isdigit() and not fields[3].strip("ACGTNacgtn")


def _region(fields: list[str]) -> tuple[str, int, int]:
    start, end = float(fields[1]), float(fields[2])  # R writes 100000 as 1e+05
    if not 0 <= start <= end < 1 << 40 or start % 1 or end % 1:
        raise ValueError
    # Equal numbers are how people write a single 1-based position.
    return fields[0], int(start) - (start == end), int(end)


def _variant(fields: list[str]) -> tuple[str, int, int] | None:
    name, position, _, reference, other, _, verdict = (field.strip('" \n') for field in fields[:7])
    start = int(position) - 1
    if not -1 <= start < 1 << 40:
        raise ValueError
    is_real = other.upper() not in _NO_VARIANT and verdict.upper() in ("PASS", ".")
    return (name, start, start + len(reference)) if is_real else None


@kernel
def _clear(bits: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> None:
    for k in range(len(starts)):
        for byte in range(starts[k] >> 3, (ends[k] + 7) >> 3):
            low, high = max(starts[k] - 8 * byte, 0), min(ends[k] - 8 * byte, 8)
            bits[byte] &= ~((1 << high) - (1 << low))
