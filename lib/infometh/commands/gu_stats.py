from dataclasses import KW_ONLY

from infometh.commands.base import shared
from infometh.commands.base.command import Command
from infometh.commands.base.option import option
from infometh.core.arguments import PathLike


class GuStats(Command):
    """Report the methylation level and entropy of every genomic unit (GU, 150 bases) of one sample.

    Each GU gets its mean methylation level (MML), its normalised methylation entropy (NME), their standard errors
    and the classes METH, VAR and ENTR, or else the reason why it has no value. The method and the GU size are
    those that ising-fit was run with.
    """

    purpose = "report one sample's level and entropy along the genome"
    example = "gu-stats liver.model.parquet -o liver.gu.tsv --tracks tracks"
    place = shared.ISING, 2

    model: PathLike = option("Model", "a table from ising-fit", "MODEL", reads="model", is_positional=True)
    output: PathLike = option(
        "Genomic units", "the table of GUs (.tsv, .tsv.gz or .parquet)", writes="gu.tsv.gz", known_as="units"
    )
    _: KW_ONLY
    sensitivity: bool = option(
        "Add sensitivity and channel measures",
        "add the sensitivity indices ESI and MSI, the turnover ratio TURN, the channel capacity CAP and the relative "
        "dissipated energy RDE",
        default=False,
    )
    tracks: PathLike | None = shared.tracks_option()
    track_format: str = shared.track_format_option()
    threads: int = shared.threads_option()
