from collections.abc import Sequence
from dataclasses import KW_ONLY

from infometh.commands.base import shared
from infometh.commands.base.command import Command
from infometh.commands.base.option import option
from infometh.core.arguments import PathLike, Paths, as_list
from infometh.core.errors import SettingError
from infometh.core.samples import Samples


class JsdDiff(Command):
    """Compare test with reference samples in every genomic unit (GU), for dmr-call and gene-rank.

    Each GU gets the Jensen-Shannon distance (JSD) between the two groups' distributions of methylation, the
    differences in mean level (dMML) and entropy (dNME), test minus reference, and the classes DMU and DEU.
    By default the JSD that sampling alone would give at their depths is reported too. Give every replicate in one run.
    """

    purpose = "compare two groups in every genomic unit"
    example = "jsd-diff --test tumour*.model.parquet --reference normal*.model.parquet -o diff.parquet"
    place = shared.ISING, 3

    test: Paths = option(
        "Models of the treatment samples", "tables from ising-fit for the treated or diseased samples", "MODEL",
        reads="model",
    )
    reference: Paths = option(
        "Models of the control samples", "tables from ising-fit for the control samples", "MODEL", reads="model"
    )
    output: PathLike = option(
        "Differences", "the table of differences (.parquet, .tsv or .tsv.gz)", writes="diff.parquet"
    )
    _: KW_ONLY
    paired: bool = option(
        "The samples are paired", "the first test and the first reference sample come from one individual, and so on",
        default=False,
    )
    samples: PathLike | Samples | None = shared.samples_option()
    names: Sequence[str] | None = option(
        "Sample names", "a name for each model in place of its own, test samples first", "NAME",
        default=None, section=shared.ADVANCED, is_recorded=False,
    )
    method: str = shared.method_option("fixed regions, and the JSD of every pair of samples")
    sensitivity: bool = option(
        "Add differences in sensitivity and channel measures",
        "add the differences in ESI, MSI, CAP and RDE (see gu-stats)", default=False,
    )
    tracks: PathLike | None = shared.tracks_option()
    track_format: str = shared.track_format_option()
    threads: int = shared.threads_option()

    def check(self) -> None:
        n_test, n_reference = len(as_list(self.test)), len(as_list(self.reference))
        if self.names and len(self.names) != n_test + n_reference:
            raise SettingError(f"--names has {len(self.names)} names for {n_test + n_reference} models. Give one each.")
        if self.paired and n_test != n_reference:
            raise SettingError(
                f"--paired needs as many --test models as --reference models, but there are {n_test} and "
                f"{n_reference}. List the two samples of each individual in the same order."
            )
