from dataclasses import KW_ONLY

from infometh.commands.base import shared
from infometh.commands.base.option import FRACTION, POSITIVE, option
from infometh.commands.base.shared import ADVANCED
from infometh.core.arguments import PathLike


class SiteTest(shared.CountComparison):
    """Test each cytosine for a difference in methylation between two groups of count tables.

    The reads of each group are pooled into a 2x2 table. With replicates, the p-value then allows for the variation
    between individuals. CG, CHG and CHH are corrected for multiple testing apart. tv is treatment minus control.
    """

    purpose = "test each cytosine for a difference"
    example = "site-test --control c1.cov.gz c2.cov.gz --treatment t1.cov.gz t2.cov.gz --test fisher -o sites.tsv"
    place = shared.METHYL_IT, 4

    output: PathLike = option("Site tests", "a row per tested site", writes="sites.tsv")
    _: KW_ONLY
    test: str = option(
        "Test", "Fisher's exact test, or a slower bootstrap test: root-mean-square or Hellinger chi-square",
        default="fisher",
        choices={"fisher": "Fisher's exact test", "rmst": "Root-mean-square test", "hct": "Hellinger chi-square test"},
    )
    method: str = shared.method_option("pooled reads alone, with --min-tv applied before the correction")
    min_coverage: int = option(
        "Least coverage", "test sites with at least this many reads in each group",
        default=4, limits=POSITIVE, section=ADVANCED,
    )
    min_samples: int = option(
        "Least samples", "test sites that at least this many samples of each group cover",
        default=1, limits=POSITIVE, section=ADVANCED,
    )
    min_tv: float = option(
        "Least difference in level", "call a site only if the groups' levels differ by at least this much",
        default=0.0, limits=FRACTION, section=ADVANCED,
    )
    draws: int = option(
        "Bootstrap draws", "most tables to draw per site in a bootstrap test",
        default=3000, limits=(1, 10_000_000), section=ADVANCED,
    )
    fdr: float = shared.fdr_option("sites")
    significant_only: bool = option(
        "Keep only significant sites", "write only the sites that are called, not every tested one", default=False
    )
    seed: int = shared.seed_option()
