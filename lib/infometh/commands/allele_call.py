from dataclasses import KW_ONLY

from infometh.commands.base import shared
from infometh.commands.base.command import Command
from infometh.commands.base.option import FRACTION, option
from infometh.commands.base.shared import ADVANCED
from infometh.core.arguments import PathLike, Paths


class AlleleCall(Command):
    """Find the regions of one sample in which the haplotypes differ in methylation, or the molecules are bimodal.

    Reads with HP tags are compared by haplotype, within each phase set. Where reads have none, it finds regions whose
    molecules fall into a methylated and an unmethylated class. Those may be two alleles, but also two types of cell.
    """

    purpose = "find allele-specific and bimodal regions in one sample"
    example = "allele-call liver.calls.parquet --genes genes.gtf -o liver.alleles.tsv"
    place = shared.ISING, 7

    calls: Paths = option(
        "Calls", "tables from call-methylation; several are pooled as lanes, and must share one phasing", "CALLS",
        reads="calls", is_positional=True,
    )
    output: PathLike = option("Allele-specific and bimodal regions", "table of the regions", writes="alleles.tsv")
    _: KW_ONLY
    sample: str | None = shared.sample_option("the name in the calls")
    genes: PathLike | None = shared.genes_option("name the genes in and near each region")
    fdr: float = shared.fdr_option("regions of each kind")
    min_difference: float = option(
        "Least difference between haplotypes", "ignore smaller differences of level between two haplotypes", "D",
        default=0.2, limits=FRACTION, section=ADVANCED,
    )
    min_separation: float = option(
        "Least difference between classes", "the levels of a bimodal region's two classes differ by at least this", "D",
        default=0.5, limits=(0.1, 1), section=ADVANCED,
    )
    min_share: float = option(
        "Least share of a class", "each class of a bimodal region has at least this share of the molecules", "SHARE",
        default=0.2, limits=(0.1, 0.5), section=ADVANCED,
    )
    bed: PathLike | None = option(
        "Regions as BED", "also write the regions as BED, for genome browsers", default=None, writes="alleles.bed"
    )
    threads: int = shared.threads_option()
