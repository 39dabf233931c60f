"""Information-theoretic analysis of DNA methylation: the informME and Methyl-IT methods.

Each tool is a function of the same name, with the tool's options as keyword arguments. The read_* functions give
files as DataFrames, and IsingModel is the model on plain arrays. Only the names in __all__ are the public API.
"""

import importlib
from typing import TYPE_CHECKING, Any

from infometh.core.errors import InfomethError, InputError, OutputError, SettingError
from infometh.version import __version__

if TYPE_CHECKING:
    from infometh.commands.call_methylation import call_methylation
    from infometh.commands.cpg_scan import cpg_scan
    from infometh.commands.dimp_profile import dimp_profile
    from infometh.commands.dimp_roc import dimp_roc
    from infometh.commands.dmg_glm import dmg_glm
    from infometh.commands.dmr_call import dmr_call
    from infometh.commands.gene_rank import gene_rank
    from infometh.commands.gu_stats import gu_stats
    from infometh.commands.hellinger_weibull import hellinger_weibull
    from infometh.commands.ising_fit import ising_fit
    from infometh.commands.jsd_diff import jsd_diff
    from infometh.commands.methyl_report import methyl_report
    from infometh.commands.methyl_run import methyl_run
    from infometh.commands.methyl_sim import methyl_sim
    from infometh.commands.net_enrich import net_enrich
    from infometh.commands.site_test import site_test
    from infometh.formats.frames import read_counts, read_patterns, read_table, read_track
    from infometh.ising.model import IsingModel

__all__ = [
    "InfomethError",
    "InputError",
    "IsingModel",
    "OutputError",
    "SettingError",
    "__version__",
    "call_methylation",
    "cpg_scan",
    "dimp_profile",
    "dimp_roc",
    "dmg_glm",
    "dmr_call",
    "gene_rank",
    "gu_stats",
    "hellinger_weibull",
    "ising_fit",
    "jsd_diff",
    "methyl_report",
    "methyl_run",
    "methyl_sim",
    "net_enrich",
    "read_counts",
    "read_patterns",
    "read_table",
    "read_track",
    "site_test",
]


def __getattr__(name: str) -> Any:
    """Import on first use: the executables import this package, and --help must not wait for numba."""
    if name not in __all__:
        raise AttributeError(f"module 'infometh' has no attribute {name!r}")
    home = (
        "ising.model" if name == "IsingModel" else "formats.frames" if name.startswith("read_") else f"commands.{name}"
    )
    return getattr(importlib.import_module(f"infometh.{home}"), name)


def __dir__() -> list[str]:
    return __all__
