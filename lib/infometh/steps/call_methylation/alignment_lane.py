"""One pass over a BAM, CRAM or SAM."""

import os
from contextlib import ExitStack, closing
from typing import NamedTuple

import numpy as np

from infometh.calling import layout
from infometh.calling.batch import Reference, call_batch
from infometh.calling.events import count_events
from infometh.calling.evidence import UnusableReadsError, revise
from infometh.calling.fragments import join_mates
from infometh.calling.layout import Figures, Rules
from infometh.core.arguments import PathLike
from infometh.core.errors import InputError, some_of
from infometh.core.parallel import ordered_map
from infometh.formats.genome.contigs import match_contigs
from infometh.formats.genome.sequence import Genome
from infometh.formats.reads.alignments import Alignments, open_alignments
from infometh.formats.reads.spill import Spill
from infometh.steps.call_methylation.job import Job, Lane

_BYTES_PER_WAITING_PART = 1 << 23
_RELEASE_EVERY = 16  # batches
# By the length of chromosome 1, so that a user who has only the BAM learns which genome to fetch.
_ASSEMBLIES = {
    248_956_422: "GRCh38/hg38", 249_250_621: "GRCh37/hg19", 247_249_719: "hg18", 248_387_328: "T2T-CHM13",
    195_471_971: "GRCm38/mm10", 195_154_279: "GRCm39/mm39", 30_427_671: "TAIR10",
}  # fmt: skip

Words = tuple[np.ndarray, np.ndarray]  # for a Spill: parts and words


class _Piece(NamedTuple):
    figures: Figures
    events: Words
    patterns: Words | None
    waiting: Words
    is_sorted: bool = False


def read_alignments(path: PathLike, job: Job, most_batches: int | None = None) -> Lane:
    """Call a file, or its first batches. Starts again, mostly after one batch, if the reads ask for other rules."""
    rules = job.rules
    while True:
        with ExitStack() as on_failure:
            lane = on_failure.enter_context(closing(Lane.empty(job)))
            try:
                with open_alignments(path, job.cram_reference, job.threads) as file:
                    rules = _Pass(path, file, job, rules, lane).run(most_batches)
            except UnusableReadsError as error:
                raise InputError(f"{path} {error}") from None
            if rules == lane.rules:
                lane.finish()
                on_failure.pop_all()
                return lane


class _Pass:
    def __init__(self, path: PathLike, file: Alignments, job: Job, rules: Rules, lane: Lane) -> None:
        self.path, self.file, self.job, self.lane = path, file, job, lane
        # With --pbat, Bismark gives the mate that was sequenced first the flag of the second.
        is_pbat = any("bismark" in line and "--pbat" in line for line in file.header_values("PG", "CL"))
        self.rules = lane.rules = rules._replace(swap_mates=int(is_pbat))
        lane.samples = file.header_values("RG", "SM")
        genome = job.genome
        self.reference = Reference(self._contigs(), genome.bases["C"].bits, genome.bases["G"].bits, genome.sites.bits)
        self.n_waiting_parts = os.path.getsize(path) // _BYTES_PER_WAITING_PART + 1

    def _contigs(self) -> np.ndarray:
        genome = self.job.genome
        if not self.file.contigs:
            raise InputError(f"{self.path} is not aligned: its header lists no contigs. Align the reads first.")
        names, lengths = zip(*self.file.contigs, strict=True)
        try:
            match = match_contigs(self.path, names, genome.contigs, str(genome.path))
        except InputError:
            raise _other_genome(self.path, self.file, genome, 0, -1) from None
        self.codes, self.lane.notes = match.codes, match.notes
        contigs = np.empty(len(names), layout.CONTIG)
        contigs["offset"], contigs["length"] = genome.offsets[self.codes], genome.lengths[self.codes]
        fits = (self.codes >= 0) & (contigs["length"] == lengths)
        contigs["group"] = np.where(fits, self.job.groups.of_contig[self.codes], layout.NOT_IN_GENOME)
        if not fits.any():
            first = int(np.argmax(self.codes >= 0))
            raise _other_genome(self.path, self.file, genome, first, self.codes[first])
        return contigs

    def run(self, most_batches: int | None) -> Rules:
        """Fill the lane. Returns the rules that the evidence asks for, and stops early if they are new ones."""
        job, figures = self.job, self.lane.figures
        task = f"calling {os.path.basename(self.path)}"
        with closing(Spill(self.n_waiting_parts, job.scratch)) as waiting:
            with closing(self.file.map_batches(self._call, job.threads)) as pieces:
                for n_batches, piece in enumerate(pieces, start=1):
                    self._keep(piece)
                    waiting.add(*piece.waiting)
                    if (rules := revise(self.rules, figures, job.may_choose_chemistry, is_final=False)) != self.rules:
                        return rules
                    if n_batches == most_batches:
                        break
                    if piece.is_sorted and n_batches % _RELEASE_EVERY == 0:  # such reads never come back
                        job.genome.release()
                    job.progress(task, self.file.share_read())
            waiting.finish()
            parts = (waiting.read(part).view(np.int64) for part in range(self.n_waiting_parts))
            for piece in ordered_map(lambda called: self._join(called, job.new_figures(), True), parts, job.threads):
                self._keep(piece)
        job.genome.release()
        if most_batches and n_batches == most_batches:
            return self.rules
        return revise(self.rules, figures, job.may_choose_chemistry, is_final=True)

    def _call(self, data: np.ndarray, offsets: np.ndarray) -> _Piece:
        figures = self.job.new_figures()
        called, stray, is_sorted = call_batch(data, offsets, self.reference, self.rules, figures)
        if stray >= 0 and not self.job.skip_unknown_contigs:
            raise _other_genome(self.path, self.file, self.job.genome, stray, self.codes[stray], may_skip=True)
        return self._join(called, figures, is_last_chance=False)._replace(is_sorted=is_sorted)

    def _join(self, called: np.ndarray, figures: Figures, is_last_chance: bool) -> _Piece:
        fragments = join_mates(called, figures, is_last_chance)
        cytosines = fragments.cytosines if self.job.wants_counts else fragments.cytosines[:0]
        numbers = self.job.pattern_numbers
        parts = ((fragments.waiting_keys >> 44 & 0xFFFFF) % self.n_waiting_parts).astype(np.uint32)
        return _Piece(
            figures,
            count_events(fragments.sites, self.reference.site_bits, cytosines),
            numbers.patterns(fragments.sites) if numbers else None,
            (np.repeat(parts, 2), fragments.waiting.view(np.uint32).copy()),
        )

    def _keep(self, piece: _Piece) -> None:
        self.lane.figures.add(piece.figures)
        self.lane.events.add(*piece.events)
        if piece.patterns:
            self.lane.patterns.add(*piece.patterns)


def _other_genome(
    path: PathLike, file: Alignments, genome: Genome, contig: int, code: int, may_skip: bool = False
) -> InputError:
    """The refusal for a contig of the header, with what the header tells about the right genome."""
    name, length = file.contigs[contig]
    if code >= 0:
        cause = f"{name} has {length:,} bases there and {genome.lengths[code]:,} in the FASTA"
    elif may_skip:
        cause = f"it has reads on {name}, which the FASTA lacks"
    else:
        theirs = some_of(f"{name} ({length:,} bases)" for name, length in file.contigs)
        cause = f"it has {theirs}, and the FASTA has {some_of(genome.contigs)}"
    clues = [_ASSEMBLIES[length] for _, length in file.contigs if length in _ASSEMBLIES]
    clues = clues or file.header_values("SQ", "AS") or [os.path.basename(url) for url in file.header_values("SQ", "UR")]
    return InputError(
        f"{path} was aligned to another genome than {genome.path}: {cause}. Give the FASTA that the aligner used"
        + (f" (the header points to {some_of(clues)})" if clues else "")
        + (", or leave such reads out with --skip-unknown-contigs." if may_skip else ".")
    )
