"""PAT, the read patterns of wgbs_tools: chrom, number of the first CpG, pattern, count.

CpGs are numbered from 1 through the whole genome, with the contigs in the order 1, 2, ..., X, Y, M and then the rest.
In a pattern, C is methylated, T is not, and '.' is unknown. H, for 5hmC, is read as C, as after bisulfite.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from infometh.core.arguments import PathLike
from infometh.core.errors import InputError
from infometh.core.molecules import LONGEST_GAP
from infometh.formats.genome.sequence import Genome
from infometh.formats.text import TextTable

_BLOCK_SIZE = 1 << 20
_ROW = re.compile(r"\S+ \d+ [CHTcht.]+ \d+.*")
_LARGEST_COUNT = 10_000_000
_PART_BITS = 14
_C, _T, _DOT, _SPACE = b"CT. "


class Rows(NamedTuple):
    names: list[str]  # the distinct contigs
    contig: np.ndarray  # index into names
    number: np.ndarray
    size: np.ndarray
    weight: np.ndarray  # the count column
    letters: np.ndarray  # all patterns, joined


class CpgNumbers:
    """The numbering of a genome's CpGs, masked ones included.

    `firsts` counts the CpGs before each contig in the FASTA's order, and `firsts_by_name` in that of wgbs_tools.
    """

    def __init__(self, genome: Genome) -> None:
        self.genome, self._names = genome, [name.encode() for name in genome.contigs]
        self.places, n_found = np.empty(genome.n_cpgs, np.int64), 0
        for stretch in genome.stretches():
            found = genome.cpgs(*stretch)
            self.places[n_found : n_found + len(found)] = found
            n_found += len(found)
            genome.release()
        self.firsts = np.searchsorted(self.places, genome.offsets)
        self.sizes = np.diff(self.firsts, append=len(self.places))
        self.n_parts = (len(self.places) >> _PART_BITS) + 1
        plain = [name.removeprefix("chr") for name in genome.contigs]
        last = {"X": 1, "Y": 2, "M": 3, "MT": 3}
        order = np.lexsort(np.array([(int(n), 0) if n.isdecimal() else (0, last.get(n, 4)) for n in plain], float).T)
        self._order, self._ends = order, np.cumsum(self.sizes[order])
        self.firsts_by_name = np.empty_like(self.firsts)
        self.firsts_by_name[order] = self._ends - self.sizes[order]

    def patterns(self, sites: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The fragments as words for a Spill, with their parts.

        Each pattern becomes a space, its number within the part as three sortable letters, and its states.
        """
        chrom, _ = self.genome.locate(sites >> 2)
        numbers = np.searchsorted(self.places, sites >> 2) - self.firsts[chrom] + self.firsts_by_name[chrom]
        is_first = ((sites & 2) != 0) | (np.diff(numbers, prepend=0) > LONGEST_GAP)
        row, first = np.cumsum(is_first) - 1, numbers[is_first]
        n_words = 2 + (numbers[np.roll(is_first, -1)] - first) // 4
        starts = 4 * (np.cumsum(n_words) - n_words)
        text = np.full(4 * n_words.sum(), _DOT, np.uint8)
        text[starts] = _SPACE
        for k in range(3):
            text[starts + 3 - k] = 64 + (((first % (1 << _PART_BITS)) >> (5 * k)) & 31)
        text[(starts + 4 - first)[row] + numbers] = np.where(sites & 1, _C, _T)
        return np.repeat(first >> _PART_BITS, n_words).astype(np.uint32), text.view(np.uint32)

    def lines(self, part: int, pieces: Iterable[np.ndarray]) -> bytes:
        """The sorted rows of one part, equal patterns counted together."""
        counted = sorted(Counter(chain.from_iterable(words.tobytes().split() for words in pieces)).items())
        digits = np.frombuffer(b"".join([key[:3] for key, _ in counted]), np.uint8).reshape(-1, 3) & 31
        numbers = (part << _PART_BITS) + digits @ np.array([1024, 32, 1])
        chrom = self._order[np.searchsorted(self._ends, numbers, "right")]
        return b"".join(
            [
                b"%b\t%d\t%b\t%d\n" % (self._names[code], number + 1, key[3:].rstrip(b"."), count)
                for code, number, (key, count) in zip(chrom.tolist(), numbers.tolist(), counted, strict=True)
            ]
        )


def read_pat(path: PathLike) -> Iterator[Rows]:
    table = TextTable(path)
    if not table.first_row:
        raise _bad_row(table)
    for block in table.blocks(_BLOCK_SIZE, n_columns=4):
        try:
            yield _rows(block.split(), len(" ".join(table.first_row).split()))
        except (ValueError, OverflowError):
            raise _bad_row(table) from None


def _rows(cells: list[bytes], n_columns: int) -> Rows:
    names, numbers, patterns, counts = (cells[column::n_columns] for column in range(4))
    codes = {name: code for code, name in enumerate(dict.fromkeys(names))}
    letters = b"".join(patterns).upper().replace(b"H", b"C")
    count = np.fromiter(map(int, counts), np.int64)
    if len(cells) % n_columns or letters.translate(None, b"CT.") or count.min() < 0 or count.max() > _LARGEST_COUNT:
        raise ValueError
    return Rows(
        [name.decode() for name in codes],
        np.fromiter(map(codes.__getitem__, names), np.int64),
        np.fromiter(map(int, numbers), np.int64),
        np.fromiter(map(len, patterns), np.int64),
        count,
        np.frombuffer(letters, np.uint8),
    )


def _bad_row(table: TextTable) -> InputError:
    rows = (" ".join(cells) for _, cells in table.rows(len(table.titles) if table.first_row else 0))
    row = next((row for row in rows if not _ROW.fullmatch(row)), None)
    cause = f"the row {row[:60]!r}" if row else "no rows, rows of different widths or a huge count"
    return InputError(
        f"{table.path} has {cause}. Each PAT row needs a contig, a CpG number, a pattern of C, T and '.', "
        f"and a count of at most {_LARGEST_COUNT:,}."
    )


def calls_of(rows: Rows, first: np.ndarray, numbers: CpgNumbers) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, place and state of each call. `first` is each row's first CpG, as an index into numbers.places."""
    known = np.flatnonzero(rows.letters != _DOT)
    row = np.repeat(np.arange(len(first)), rows.size)[known]
    places = numbers.places[(first - np.cumsum(rows.size) + rows.size)[row] + known]
    return row, places, (rows.letters[known] == _C).astype(np.int64)
