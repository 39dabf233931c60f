from collections.abc import Sequence
from dataclasses import KW_ONLY

from infometh.commands.base import shared
from infometh.commands.base.option import FRACTION, NON_NEGATIVE, ByMethod, option
from infometh.commands.base.shared import ADVANCED
from infometh.core.arguments import PathLike
from infometh.core.errors import require_range

BANDWIDTHS = ByMethod((300, 600, 1200, 2400, 5000, 10_000, 20_000, 50_000, 150_000), published=(50_000,))


class DmrCall(shared.DiffReading):
    """Find differentially methylated regions (DMRs): changes of mean level, of entropy or of both.

    The default method makes one table for the whole comparison. It finds focal changes and large blocks, puts
    their edges where the change ends, and gives each a q-value that allows for sequencing depth and for the
    variation between replicates. With replicates it also reports what control against control yields.
    """

    purpose = "find differentially methylated regions"
    example = "dmr-call diff.parquet --genes genes.gtf -o dmrs.tsv"
    place = shared.ISING, 4

    output: PathLike = option("DMRs", "table of DMRs", writes="dmrs.tsv")
    _: KW_ONLY
    genes: PathLike | None = shared.genes_option("name the genes in and near each DMR")
    method: str = shared.method_option(
        "smoothed JSD of each pair of samples, against reference pairs or a fitted mixture"
    )
    bandwidth: Sequence[int] = option(
        "Sizes of change to look for", "sizes of change to look for, in bases", "BP",
        default=BANDWIDTHS, limits=(1, 10_000_000), section=ADVANCED,
    )
    fdr: float = shared.fdr_option("DMRs", ByMethod(shared.FDR, published=0.01))
    min_difference: float = option(
        "Least difference",
        "ignore changes of methylation level smaller than this, and equally small changes of entropy",
        "D", default=0.05, limits=FRACTION, method="default",
    )
    correction: str = option(
        "Correction for multiple testing", "Benjamini-Yekutieli, or the less strict Benjamini-Hochberg",
        default="BY", choices={"BY": "Benjamini-Yekutieli", "BH": "Benjamini-Hochberg"}, method="published",
    )
    min_covered: float = option(
        "Least covered share", "drop a DMR whose GUs with data cover less than this share of the bandwidth", "SHARE",
        default=0.5, limits=NON_NEGATIVE, method="published",
    )
    tracks: PathLike | None = shared.tracks_option()
    track_format: str = shared.track_format_option()
    threads: int = shared.threads_option()

    def check(self) -> None:
        if self.bandwidth is not BANDWIDTHS:
            self.bandwidth = sorted(set(self.bandwidth))
            require_range("The number of bandwidths", len(self.bandwidth), 1, 50)
