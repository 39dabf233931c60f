"""Information-theoretic analysis of DNA methylation: the informME and Methyl-IT methods.

Each tool is a function of the same name, with the tool's options as keyword arguments. The read_* functions give
files as DataFrames, and IsingModel is the model on plain arrays. Only the names in __all__ are the public API.
"""

import functools
import importlib
from typing import TYPE_CHECKING, Any

from infometh.core.errors import InfomethError, InputError, OutputError, SettingError
from infometh.version import __version__

if TYPE_CHECKING:
    from infometh.formats.frames import read_counts, read_patterns, read_table, read_track
    from infometh.ising.model import IsingModel
    from infometh.pipeline import methyl_run
    from infometh.steps.call_methylation import call_methylation
    from infometh.steps.cpg_scan import cpg_scan
    from infometh.steps.dimp_profile import dimp_profile
    from infometh.steps.dimp_roc import dimp_roc
    from infometh.steps.dmg_glm import dmg_glm
    from infometh.steps.dmr_call import dmr_call
    from infometh.steps.gene_rank import gene_rank
    from infometh.steps.gu_stats import gu_stats
    from infometh.steps.hellinger_weibull import hellinger_weibull
    from infometh.steps.ising_fit import ising_fit
    from infometh.steps.jsd_diff import jsd_diff
    from infometh.steps.methyl_report import methyl_report
    from infometh.steps.methyl_sim import methyl_sim
    from infometh.steps.net_enrich import net_enrich
    from infometh.steps.site_test import site_test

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
    if name == "IsingModel":
        return importlib.import_module("infometh.ising.model").IsingModel
    if name.startswith("read_"):
        return getattr(importlib.import_module("infometh.formats.frames"), name)
    step = importlib.import_module("infometh.steps").step_of(name)

    @functools.wraps(step)
    def with_one_blas_thread(*arguments: Any, **settings: Any) -> Any:
        # Our matrices are small: idle BLAS threads only spin, and made a classifier twenty times dearer.
        from threadpoolctl import threadpool_limits

        from infometh.api_arguments import as_declared

        with threadpool_limits(1):
            return step(**as_declared(step, arguments, settings))

    with_one_blas_thread.__module__, with_one_blas_thread.__qualname__ = __name__, name  # so that it can be pickled
    globals()[name] = with_one_blas_thread
    return with_one_blas_thread


def __dir__() -> list[str]:
    return __all__
