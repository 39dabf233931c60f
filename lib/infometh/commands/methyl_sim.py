from collections.abc import Sequence
from dataclasses import KW_ONLY

from infometh.commands.base import shared
from infometh.commands.base.command import Command
from infometh.commands.base.option import option
from infometh.core.arguments import PathLike
from infometh.core.errors import SettingError

SHORTEST_CONTIG = 20_000
CHANGE_KINDS = ("mean", "entropy")
GROUPS = ("control", "treatment", "reference")
UNCONVERTED = 0.004
_ARTEFACTS = "Artefacts"
_GROUP_SIZES, _DEPTHS = (0, 200), (0.01, 1000)


class MethylSim(Command):
    """Simulate a methylation study with known truth, to try the tools or to plan an experiment.

    Writes a genome, genes, reads or counts for every sample, sample sheets for methyl-run, and truth.tsv, which lists
    the planted differences between treatment and control. The same seed gives the same files.
    """

    purpose = "simulate a study with known truth"
    example = "methyl-sim -o study --organism plant --depth 20 --write counts"
    place = shared.STUDIES, 2

    output: PathLike = option("Study", "folder for the study", writes="study/")
    _: KW_ONLY
    write: Sequence[str] = option(
        "Files to write",
        "reads: BAM files; counts: cytosine reports; calls: tables for ising-fit, with no BAM; genome: the FASTA, "
        "which reads and counts include",
        default=("reads", "counts"), choices=("reads", "counts", "calls", "genome"), is_recorded=False,
    )
    organism: str = option(
        "Organism", "human has CpG islands; plant has transposons with CHG and CHH methylation",
        default="human", choices=("human", "plant"),
    )
    genome_size: int | None = option(
        "Genome size", "bases in the genome (default: 3,000,000 for human, 600,000 for plant)", "BP",
        default=None, limits=(SHORTEST_CONTIG, 20_000_000_000),
    )
    contigs: int | None = option(
        "Chromosomes", "chromosomes (default: one per 130 Mb, and at least 2)", default=None, limits=(1, 100_000)
    )
    controls: int = option("Controls", "control samples", default=3, limits=_GROUP_SIZES)
    treatments: int = option("Treatments", "treatment samples", default=3, limits=_GROUP_SIZES)
    references: int = option(
        "References", "further unchanged samples, in the group 'reference'", default=0, limits=_GROUP_SIZES
    )
    paired: bool = option("Paired", "each individual gives a control and a treatment sample", default=False)
    depth: float = option(
        "Depth", "sequenced bases per base of the genome, in each sample", default=15.0, limits=_DEPTHS
    )
    treatment_depth: float | None = option(
        "Depth of the treatments", "depth of the treatment samples, if it differs", default=None, limits=_DEPTHS
    )
    reference_depth: float | None = option(
        "Depth of the references", "depth of the reference samples, if it differs", default=None, limits=_DEPTHS
    )
    lanes: int = option("Lanes", "BAM files per sample", default=1, limits=(1, 16), is_recorded=False)
    variation: float = option(
        "Variation", "how much individuals differ, in log odds of methylation", "SD", default=0.25, limits=(0, 3)
    )
    changes: Sequence[str] = option(
        "Changes", "what to plant: changes of the mean level, of entropy alone, or none",
        default=CHANGE_KINDS, choices=(*CHANGE_KINDS, "none"),
    )
    change_widths: Sequence[int] | None = option(
        "Widths of the changes", "widths of the changes (default: 1000 3000 60000; plant: 10000 last)", "BP",
        default=None, limits=(100, 100_000_000),
    )
    change_spacing: int | None = option(
        "Spacing of the changes", "rough distance between changes (default: 100,000; plant: 30,000)", "BP",
        default=None, limits=(1000, 1_000_000_000),
    )
    effect: float = option("Effect", "size of a change of the mean level", "D", default=0.4, limits=(0.01, 0.5))
    model: str = option(
        "Model", "draw from a mixture of cell types, or from the Ising model that ising-fit assumes",
        default="mixture", choices=("mixture", "ising"),
    )
    read_kind: str = option(
        "Kind of reads",
        "paired reads as Bismark or bwa-meth align them, single-end Bismark reads, or long reads with MM/ML tags",
        default="bismark", choices=("bismark", "bwa-meth", "single", "nanopore"),
    )
    call_error: float = option(
        "Share of wrong calls", "share of wrong calls in nanopore reads", "P", default=0.03, limits=(0, 0.5)
    )
    affected: Sequence[str] = option(
        "Affected groups", "the groups that get the variants, poor conversion and read bias",
        default=("treatment",), choices=GROUPS, section=_ARTEFACTS,
    )
    variants: float = option(
        "Variants", "share of CpGs with a C>T or G>A; half are heterozygous", "P",
        default=0.0, limits=(0, 0.5), section=_ARTEFACTS,
    )
    unconverted: float = option(
        "Unconverted cytosines", "share of unmethylated cytosines that are not converted, in any molecule", "P",
        default=UNCONVERTED, limits=(0, 0.5), section=_ARTEFACTS,
    )
    escaped: float = option(
        "Escaped molecules", "share of molecules in which no cytosine is converted", "P",
        default=0.0, limits=(0, 0.5), section=_ARTEFACTS,
    )
    read_bias: Sequence[int] = option(
        "Read bias", "four numbers: the biased bases at the start and the end of read 1, then of read 2", "BP",
        default=(0, 0, 0, 0), limits=(0, 75), section=_ARTEFACTS,
    )
    bias_effect: float = option(
        "Effect of the read bias",
        "share of cytosines in biased bases that read as methylated, whatever their state; if negative, as "
        "unmethylated",
        "P", default=-0.5, limits=(-1, 1), section=_ARTEFACTS,
    )
    batches: int = option(
        "Batches", "batches that the samples of each group are dealt into", default=1, limits=(1, 200),
        section=_ARTEFACTS,
    )
    batch_effect: float = option(
        "Effect of the batches", "how much batches differ, in log odds of methylation", "SD",
        default=0.5, limits=(0, 3), section=_ARTEFACTS,
    )
    seed: int = shared.seed_option(section="")
    threads: int = shared.threads_option()

    def check(self) -> None:
        if "none" in self.changes and set(self.changes) != {"none"}:
            raise SettingError("--changes none cannot go with another kind. Give one or the other.")
        if not self.controls + self.treatments + self.references:
            raise SettingError("There are no samples to simulate. Raise --controls or --treatments.")
        if self.paired and self.controls != self.treatments:
            raise SettingError("--paired needs as many --treatments as --controls.")
        if len(self.read_bias) != 4:
            raise SettingError("--read-bias takes four numbers: the start and the end of read 1, then of read 2.")
        if self.read_kind == "nanopore" and (self.unconverted != UNCONVERTED or self.escaped or any(self.read_bias)):
            raise SettingError(
                "Nanopore reads are not converted. Leave out --unconverted, --escaped and --read-bias, "
                "or choose another --read-kind."
            )
