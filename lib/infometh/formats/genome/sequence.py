"""A genome for random access: bitmaps in temporary files, made in one pass over the FASTA.

All contigs lie on one axis, a few empty positions apart, so that no code needs a loop over contigs. A *place* is a
position on that axis.
"""

import mmap

import numpy as np

from infometh.core.arguments import PathLike
from infometh.core.codes import BOTTOM, CG, CHG, CHH, TOP, UNKNOWN_CONTEXT, UNKNOWN_STRAND
from infometh.core.errors import InputError
from infometh.formats.genome.fasta import read_fasta
from infometh.formats.outputs import scratch_file

DENSITY_REACH = 500
# Kernels read a bitmap eight bytes at a time, from just before a place.
_GAP, _MARGIN = b"NN", b"N" * 128
_PIECE_SIZE = 1 << 21


class Bitmap:
    """One bit per place, in a scratch file."""

    def __init__(self, scratch: PathLike | None) -> None:
        self._file = scratch_file(scratch)

    def append(self, flags: np.ndarray) -> None:
        self._file.write(np.packbits(flags, bitorder="little").data)

    def finish(self) -> None:
        with self._file:
            self._file.flush()
            self._map = mmap.mmap(self._file.fileno(), 0)
        self.bits = np.frombuffer(self._map, np.uint8)

    def at(self, places: np.ndarray) -> np.ndarray:
        return ((self.bits[places >> 3] >> (places & 7).astype(np.uint8)) & 1).view(bool)

    def between(self, start: int, end: int) -> np.ndarray:
        """The flags of a range of places; False beyond the ends of the axis."""
        first = max(start, 0)
        packed = self.bits[first >> 3 : (end + 7) >> 3]
        flags = np.zeros(end - start, bool)
        known = np.unpackbits(packed, bitorder="little")[first & 7 :][: end - first]
        flags[first - start :][: len(known)] = known.view(bool)
        return flags

    def clear(self) -> None:
        for start in range(0, len(self.bits), _PIECE_SIZE):
            self.bits[start : start + _PIECE_SIZE] = 0
            self.release()

    def mark(self, places: np.ndarray) -> None:
        np.bitwise_or.at(self.bits, places >> 3, (1 << (places & 7)).astype(np.uint8))

    def release(self) -> None:
        self._map.madvise(mmap.MADV_DONTNEED)


class Genome:
    """The contigs of a FASTA, and where their bases are.

    `letters` names the bases to keep; C and G are enough for contexts. `sites` marks the C of each CpG in use: all of
    them until a mask clears some.
    """

    def __init__(self, path: PathLike, scratch: PathLike | None = None, letters: str = "CG") -> None:
        self.path = path
        self.contigs: dict[str, int] = {}
        self.bases = {letter: Bitmap(scratch) for letter in letters}
        self.sites = Bitmap(scratch)
        self._bitmaps = [*self.bases.values(), self.sites]
        self.n_cpgs = 0
        pending = bytearray(_MARGIN)
        for name, piece in read_fasta(path):
            if name not in self.contigs:
                self.contigs[name] = 0
                pending += _GAP
            self.contigs[name] += len(piece)
            pending += piece
            if len(pending) > _PIECE_SIZE:
                pending = self._append(pending)
        self._append(pending + _MARGIN)
        for bitmap in self._bitmaps:
            bitmap.finish()
        self.lengths = np.fromiter(self.contigs.values(), np.int64, len(self.contigs))
        if not self.lengths.any():
            raise InputError(f"{path} has names but no bases. Give the genome's FASTA.")
        self.offsets = np.cumsum(self.lengths + len(_GAP)) - self.lengths + len(_MARGIN)
        self.n_places = int(self.offsets[-1] + self.lengths[-1])

    def _append(self, sequence: bytearray) -> bytearray:
        """Store whole bytes of flags and return the rest. The last base waits, as it may be the C of a CpG."""
        size = (len(sequence) - 1) // 8 * 8
        values = np.frombuffer(sequence, np.uint8)
        flags = {letter: values == ord(letter) for letter in self.bases}
        for letter, bitmap in self.bases.items():
            bitmap.append(flags[letter][:size])
        is_cpg = flags["C"][:size] & flags["G"][1 : size + 1]
        self.sites.append(is_cpg)
        self.n_cpgs += int(np.count_nonzero(is_cpg))
        return sequence[size:]

    def release(self) -> None:
        """Give back the memory of what has been looked at. Call it now and then in a pass along the genome."""
        for bitmap in self._bitmaps:
            bitmap.release()

    def locate(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The contig codes and 0-based positions of places."""
        chrom = (np.searchsorted(self.offsets, places, "right") - 1).astype(np.int32)
        return chrom, places - self.offsets[chrom]

    def cytosines(self, chrom: np.ndarray, position: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Strand and context, both int8, at 0-based positions of the contigs with the given codes.

        Both are unknown at other bases than C and G, and outside the contig. N and the end of a contig count as H.
        """
        inside = (position >= 0) & (position < self.lengths[chrom])
        places = np.where(inside, self.offsets[chrom] + position, len(_GAP))
        c, g = self.bases["C"], self.bases["G"]
        top, bottom = c.at(places), g.at(places)
        context = np.where(top | bottom, np.int8(CHH), np.int8(UNKNOWN_CONTEXT))
        context[(top & g.at(places + 2)) | (bottom & c.at(places - 2))] = CHG
        context[(top & g.at(places + 1)) | (bottom & c.at(places - 1))] = CG
        self.release()
        return np.array([UNKNOWN_STRAND, TOP, BOTTOM], np.int8).take(top + 2 * bottom.view(np.int8)), context

    def stretches(self, size: int = _PIECE_SIZE) -> list[tuple[int, int]]:
        """The axis in ranges of `size` places, for a pass along the genome."""
        return [(start, start + size) for start in range(0, self.n_places, size)]

    def cpgs(self, start: int, end: int) -> np.ndarray:
        """The places of the C of every CpG in a range, masked or not."""
        return np.flatnonzero(self.bases["C"].between(start, end) & self.bases["G"].between(start + 1, end + 1)) + start

    def site_rows(self, start: int, end: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The places of the sites in a range, and their rows of the CpG index. Masked CpGs count towards density."""
        around = self.cpgs(start - DENSITY_REACH, end + DENSITY_REACH)
        chrom, position = self.locate(around)
        apart = around + chrom.astype(np.int64) * DENSITY_REACH  # so that no window reaches into another contig
        first, last = np.searchsorted(around, [start, end])
        rows = first + np.flatnonzero(self.sites.at(around[first:last]))
        beyond = np.searchsorted(apart, apart + DENSITY_REACH, "right")
        before = np.cumsum(np.bincount(beyond, minlength=len(apart)))  # CpGs whose window ends before each one
        density = (beyond[rows] - before[rows]).astype(np.uint16)
        return around[rows], {"chrom": chrom[rows], "start": position[rows], "density": density}
