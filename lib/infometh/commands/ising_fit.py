from collections.abc import Sequence
from dataclasses import KW_ONLY

from infometh.commands.base import shared
from infometh.commands.base.command import Command
from infometh.commands.base.option import NON_NEGATIVE, POSITIVE, ByMethod, option
from infometh.commands.base.shared import ADVANCED
from infometh.core.arguments import PathLike, Paths
from infometh.core.errors import SettingError, require_range

PARAMETERS = ("alpha", "beta", "gamma", "alpha_first", "alpha_last")
BOUNDS = ByMethod((10.0, 100.0, 100.0, 3.0, 3.0), published=(10.0, 100.0, 20.0, 3.0, 3.0))
# Beyond these, the odds of a state could overflow a double.
LARGEST_BOUNDS = (50.0, 200.0, 100.0, 50.0, 50.0)
_MOST_GUS_PER_REGION = 1000


class IsingFit(Command):
    """Fit the Ising model of methylation to one sample, region by region.

    The model gives the probability of every methylation pattern. By default it is a mixture: where the molecules
    fall into classes, as alleles and cell types do, each class gets a chain of its own. Give the model to gu-stats
    or jsd-diff.
    """

    purpose = "fit the Ising model to one sample"
    example = "ising-fit liver.calls.parquet -o liver.model.parquet"
    place = shared.ISING, 1

    calls: Paths = option(
        "Calls", "tables from call-methylation; several are pooled", "CALLS", reads="calls", is_positional=True
    )
    output: PathLike = option("Model", "the model table (.parquet, .tsv or .tsv.gz)", writes="model.parquet")
    _: KW_ONLY
    sample: str | None = shared.sample_option("the name in the calls")
    method: str = shared.method_option("one chain, no prior, and fixed regions of 10 CpGs or more at 2.5× or more")
    min_calls: int = option(
        "Least calls in a region", "fewest calls, over all its CpGs, that a region needs under the default method",
        default=5, limits=POSITIVE, matters_with=("method", "default"),
    )
    # A level distribution costs the square of its number of CpGs, and a region is split in the cube of its GUs.
    region_size: int = option(
        "Region size, in bases", "length of a region before any split", "BP",
        default=3000, limits=(1, 100_000), section=ADVANCED,
    )
    gu_size: int = option(
        "Size of a genomic unit, in bases",
        "length of a genomic unit (GU), the window that gu-stats and jsd-diff report; must divide the region size",
        "BP", default=150, limits=(1, 10_000), section=ADVANCED,
    )
    bounds: Sequence[float] = option(
        "Bounds of the parameters",
        "five numbers: the largest magnitudes of alpha, beta, gamma and the fields of the first and last CpG",
        "MAX", default=BOUNDS, limits=NON_NEGATIVE, section=ADVANCED,
    )
    model_check: PathLike | None = option(
        "Check of the model",
        "also write a table that compares each fixed region's model, by AIC, with one that is free at every CpG",
        default=None, writes="model_check.tsv",
    )
    threads: int = shared.threads_option()

    def check(self) -> None:
        if self.region_size % self.gu_size:
            raise SettingError(
                f"--gu-size {self.gu_size} does not divide --region-size {self.region_size}. "
                "Choose a region size that is a whole number of GUs."
            )
        if self.region_size > self.gu_size * _MOST_GUS_PER_REGION:
            raise SettingError(
                f"A region can hold at most {_MOST_GUS_PER_REGION} GUs. Lower --region-size or raise --gu-size."
            )
        if self.bounds is not BOUNDS:
            require_bounds(self.bounds)


def require_bounds(bounds: Sequence[float]) -> None:
    if len(bounds) != len(PARAMETERS):
        raise SettingError(f"--bounds takes five numbers, for {', '.join(PARAMETERS)}.")
    for name, bound, largest in zip(PARAMETERS, bounds, LARGEST_BOUNDS, strict=True):
        require_range(f"--bounds for {name}", bound, 0, largest)
