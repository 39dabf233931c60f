from collections.abc import Sequence
from dataclasses import KW_ONLY

from infometh.commands.base import shared
from infometh.commands.base.option import POSITIVE, option
from infometh.commands.base.shared import ADVANCED
from infometh.commands.ising_fit import IsingFit
from infometh.core.arguments import PathLike, Paths
from infometh.core.errors import SettingError

MEASURES = {
    "level": "Methylation level", "n_calls": "Number of calls", "nme": "Normalised entropy (NME)",
    "pdr": "Proportion of discordant reads (PDR)", "mhl": "Methylation haplotype load (MHL)",
    "epipolymorphism": "Epipolymorphism",
}


class RegionStats(shared.CountReading):
    """Measure each sample in your own regions: the methylation level and, from reads, how its molecules differ.

    Count tables give the level in each context. Calls from call-methylation give the level in CG, the normalised
    entropy (NME), the proportion of discordant reads (PDR), the methylation haplotype load (MHL) and epipolymorphism.
    Every region is kept, in the order given, with NA where there are too few reads.
    """

    purpose = "level, entropy, PDR, MHL and epipolymorphism of given regions in each sample"
    example = "region-stats --samples samples.csv --regions enhancers.bed --matrix level -o levels.tsv"
    place = shared.ISING, 5

    regions: Paths = option(
        "Regions", "the regions to measure, which may overlap; of a GTF or GFF3 file, its genes", "BED",
        reads="annotation",
    )
    output: PathLike = option("Measures of the regions", "table of the regions", writes="regions.tsv", known_as="table")
    _: KW_ONLY
    samples: PathLike | None = option(
        "Sample sheet",
        "a sheet with the columns sample and file that lists count tables or calls. Beside a sample's calls, its "
        "count tables add CHG and CHH",
        "SHEET", default=None, reads="sheet",
    )
    files: Paths | None = option(
        "Files of the samples", "the samples' files, in place of the sheet or of its file column", "FILE",
        default=None, reads="counts",
    )
    names: Sequence[str] | None = shared.file_names_option()
    matrix: str | None = option(
        "Matrix of one measure", "write just this measure, with a column for each sample",
        default=None, choices=MEASURES,
    )
    min_reads: int = option(
        "Least reads for PDR and epipolymorphism", "reads that a CpG needs for PDR, and four CpGs for epipolymorphism",
        default=10, limits=POSITIVE, section=ADVANCED,
    )
    min_spanning: int = option(
        "Least reads for NME", "reads with a call at every CpG of a genomic unit that its NME needs",
        default=5, limits=(2, 1_000_000), section=ADVANCED,
    )
    gu_size: int = option(
        "Size of a genomic unit, in bases", "length of the genomic units whose NME is averaged", "BP",
        default=IsingFit.gu_size, limits=(1, 10_000), section=ADVANCED,
    )
    bed: PathLike | None = option(
        "Regions as BED", "also write the regions of all files as one BED file", default=None, writes="all_regions.bed"
    )

    def check(self) -> None:
        if not (self.samples or self.files):
            raise SettingError("There is no sample to measure. Give a sheet with --samples, or the files with --files.")
