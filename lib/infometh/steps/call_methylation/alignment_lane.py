"""One pass over a BAM, CRAM or SAM."""

import os
from contextlib import closing
from typing import NamedTuple

import numpy as np

from infometh.calling import layout
from infometh.calling.detection import UnusableReadsError, revise
from infometh.calling.events import count_events
from infometh.calling.fragments import join_mates
from infometh.calling.layout import Bitmaps, Rules, Tally
from infometh.calling.molecules import to_records
from infometh.calling.reads import call_reads
from infometh.calling.records import select_reads
from infometh.core.arguments import PathLike
from infometh.core.errors import InputError, some_of
from infometh.core.parallel import ordered_map
from infometh.formats.genome.contigs import match_contigs
from infometh.formats.reads.alignments import Alignments, open_alignments
from infometh.formats.reads.spill import Spill
from infometh.steps.call_methylation.lane import Lane, Setup

_BYTES_PER_WAITING_PART = 1 << 23
_RELEASE_EVERY = 16  # batches
# By the length of chromosome 1, so that a user who has only the BAM learns which genome to fetch.
_ASSEMBLIES = {
    248_956_422: "GRCh38/hg38", 249_250_621: "GRCh37/hg19", 247_249_719: "hg18", 248_387_328: "T2T-CHM13",
    195_471_971: "GRCm38/mm10", 195_154_279: "GRCm39/mm39", 30_427_671: "TAIR10",
}  # fmt: skip

Words = tuple[np.ndarray, np.ndarray]  # for a Spill: parts and words


class _Piece(NamedTuple):
    tally: Tally
    molecules: Words
    events: Words | None
    patterns: Words | None
    waiting: Words
    is_sorted: bool = False


def read_alignments(path: PathLike, setup: Setup, most_batches: int | None = None) -> Lane:
    """Call a file, or its first batches. Starts again, mostly after one batch, if the reads ask for other rules."""
    rules = setup.rules
    while True:
        lane = setup.new_lane()
        try:
            with open_alignments(path, setup.cram_reference, setup.settings.threads) as file:
                rules = _Pass(path, file, setup, rules, lane).run(most_batches)
        except UnusableReadsError as error:
            raise InputError(f"{path} {error}") from None
        if rules == lane.rules:
            return lane.finish()
        lane.close()


class _Pass:
    def __init__(self, path: PathLike, file: Alignments, setup: Setup, rules: Rules, lane: Lane) -> None:
        self.path, self.file, self.setup, self.lane = path, file, setup, lane
        # With --pbat, Bismark gives the mate that was sequenced first the flag of the second.
        is_pbat = any("bismark" in line and "--pbat" in line for line in file.header_values("PG", "CL"))
        self.rules = lane.rules = rules._replace(swap_mates=int(is_pbat))
        lane.samples = file.header_values("RG", "SM")
        genome = setup.genome
        self.contigs = self._contigs()
        self.bitmaps = Bitmaps(genome.bases["C"].bits, genome.bases["G"].bits, genome.sites.bits)
        self.n_waiting_parts = os.path.getsize(path) // _BYTES_PER_WAITING_PART + 1

    def _contigs(self) -> np.ndarray:
        genome = self.setup.genome
        if not self.file.contigs:
            raise InputError(f"{self.path} is not aligned: its header lists no contigs. Align the reads first.")
        names, lengths = zip(*self.file.contigs, strict=True)
        try:
            match = match_contigs(self.path, names, genome.contigs, str(genome.path))
        except InputError:
            raise self._other_genome(0, -1) from None
        self.codes, self.lane.notes = match.codes, match.notes
        contigs = np.empty(len(names), layout.CONTIG)
        contigs["offset"], contigs["length"] = genome.offsets[self.codes], genome.lengths[self.codes]
        fits = (self.codes >= 0) & (contigs["length"] == lengths)
        contigs["group"] = np.where(fits, self.setup.groups.of_contig[self.codes], layout.NOT_IN_GENOME)
        if not fits.any():
            first = int(np.argmax(self.codes >= 0))
            raise self._other_genome(first, self.codes[first])
        return contigs

    def run(self, most_batches: int | None) -> Rules:
        """Fill the lane. Returns the rules that the reads ask for, and stops early if they are new ones."""
        setup, settings, tally = self.setup, self.setup.settings, self.lane.tally
        task, may_choose_chemistry = f"calling {os.path.basename(self.path)}", settings.chemistry == "auto"
        with closing(Spill(self.n_waiting_parts, setup.scratch)) as waiting:
            with closing(self.file.map_batches(self._call, settings.threads)) as pieces:
                for n_batches, piece in enumerate(pieces, start=1):
                    self._keep(piece)
                    waiting.add(*piece.waiting)
                    if (rules := revise(self.rules, tally, may_choose_chemistry, is_final=False)) != self.rules:
                        return rules
                    if n_batches == most_batches:
                        break
                    if piece.is_sorted and n_batches % _RELEASE_EVERY == 0:  # such reads never come back
                        setup.genome.release()
                    settings.progress(task, self.file.share_read())
            waiting.finish()
            parts = (waiting.read(part).view(np.int64) for part in range(self.n_waiting_parts))
            for piece in ordered_map(lambda called: self._join(called, setup.new_tally()), parts, settings.threads):
                self._keep(piece)
        setup.genome.release()
        if n_batches == most_batches:
            return self.rules
        return revise(self.rules, tally, may_choose_chemistry, is_final=True)

    def _call(self, data: np.ndarray, offsets: np.ndarray) -> _Piece:
        tally = self.setup.new_tally()
        reads, stray = select_reads(data, offsets, self.contigs, self.rules, tally.reads)
        called = call_reads(data, reads, self.bitmaps, self.rules, tally)
        if stray >= 0 and not self.setup.settings.skip_unknown_contigs:
            raise self._other_genome(stray, self.codes[stray], may_skip=True)
        starts = reads["start"][::16]
        is_sorted = bool(np.count_nonzero(starts[1:] < starts[:-1]) < len(starts) / 4)
        return self._join(called, tally, is_last_chance=False)._replace(is_sorted=is_sorted)

    def _join(self, called: np.ndarray, tally: Tally, is_last_chance: bool = True) -> _Piece:
        fragments = join_mates(called, tally, is_last_chance)
        parts = (((fragments.waiting_keys >> 44) & 0xFFFFF) % self.n_waiting_parts).astype(np.uint32)
        return _Piece(
            tally,
            to_records(fragments.sites, self.bitmaps.sites, fragments.phases, np.ones_like(fragments.phases)),
            count_events(fragments.cytosines) if self.setup.settings.counts else None,
            self.setup.cpg_numbers.patterns(fragments.sites) if self.setup.settings.patterns else None,
            (np.repeat(parts, 2), fragments.waiting.view(np.uint32).copy()),
        )

    def _keep(self, piece: _Piece) -> None:
        self.lane.tally.add(piece.tally)
        self.lane.molecules.add(*piece.molecules)
        if piece.events:
            self.lane.events.add(*piece.events)
        if piece.patterns:
            self.lane.patterns.add(*piece.patterns)

    def _other_genome(self, contig: int, code: int, may_skip: bool = False) -> InputError:
        """The refusal for a contig of the header, with what the header tells about the right genome."""
        contigs, values, genome = self.file.contigs, self.file.header_values, self.setup.genome
        name, length = contigs[contig]
        if code >= 0:
            cause = f"{name} has {length:,} bases there and {genome.lengths[code]:,} in the FASTA"
        elif may_skip:
            cause = f"it has reads on {name}, which the FASTA lacks"
        else:
            theirs = some_of(f"{name} ({length:,} bases)" for name, length in contigs)
            cause = f"it has {theirs}, and the FASTA has {some_of(genome.contigs)}"
        clues = [_ASSEMBLIES[length] for _, length in contigs if length in _ASSEMBLIES]
        clues = clues or values("SQ", "AS") or [os.path.basename(url) for url in values("SQ", "UR")]
        return InputError(
            f"{self.path} was aligned to another genome than {genome.path}: {cause}. "
            "Give the FASTA that the aligner used"
            + (f" (the header points to {some_of(clues)})" if clues else "")
            + (", or leave such reads out with --skip-unknown-contigs." if may_skip else ".")
        )
