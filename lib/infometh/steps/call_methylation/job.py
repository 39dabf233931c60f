"""What all lanes of one sample share, and what reading each of them leaves behind."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from infometh.calling import layout
from infometh.calling.events import BIN_SIZE
from infometh.calling.layout import Figures, Rules
from infometh.core.arguments import PathLike
from infometh.core.progress import Progress, no_progress
from infometh.formats.genome.contigs import find_contigs
from infometh.formats.genome.controls import METHYLATED, UNMETHYLATED, control_kind
from infometh.formats.genome.sequence import Genome
from infometh.formats.reads.htslib import CramReference
from infometh.formats.reads.pat import CpgNumbers
from infometh.formats.reads.spill import Spill


class Groups:
    """Which contigs are the sample, which are controls, and which are excluded."""

    def __init__(self, genome: Genome, controls: Sequence[str] = (), excluded: Sequence[str] = ()) -> None:
        kinds = {name: control_kind(name, length) for name, length in genome.contigs.items()}
        names = list(kinds)
        if [name.lower() for name in controls] == ["none"] or (not controls and all(kinds.values())):
            kinds = {}
        else:
            for code in find_contigs("--controls", controls, genome.path, genome.contigs):
                kinds[names[code]] = kinds[names[code]] or UNMETHYLATED
        self.controls = {name: kind for name, kind in kinds.items() if kind}
        self.numbers = {name: number for number, name in enumerate(self.controls, start=1)}
        by_name = dict.fromkeys(excluded, layout.EXCLUDED) | self.numbers
        self.of_contig = np.array([by_name.get(name, layout.SAMPLE) for name in names], np.int64)
        self.unmethylated, self.methylated = (
            {name: self.numbers[name] for name in self.controls if self.controls[name] == kind}
            for kind in (UNMETHYLATED, METHYLATED)
        )


@dataclass
class Job:
    genome: Genome
    groups: Groups
    rules: Rules
    cram_reference: CramReference
    may_choose_chemistry: bool = True
    skip_unknown_contigs: bool = False
    wants_counts: bool = False
    pattern_numbers: CpgNumbers | None = None  # set if patterns are to be written
    scratch: PathLike | None = None
    threads: int = 1
    progress: Progress = no_progress

    def new_figures(self) -> Figures:
        return Figures.zeros(1 + len(self.groups.controls))


@dataclass
class Lane:
    """The calls of one input, waiting on disk by bin of the genome."""

    figures: Figures
    events: Spill
    patterns: Spill
    rules: Rules | None = None  # None for PAT, which was called elsewhere
    samples: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def empty(cls, job: Job) -> "Lane":
        n_pattern_parts = job.pattern_numbers.n_parts if job.pattern_numbers else 0
        n_bins = job.genome.n_places // BIN_SIZE + 1
        return cls(job.new_figures(), Spill(n_bins, job.scratch), Spill(n_pattern_parts, job.scratch))

    def finish(self) -> None:
        self.events.finish()
        self.patterns.finish()

    def close(self) -> None:
        self.events.close()
        self.patterns.close()
