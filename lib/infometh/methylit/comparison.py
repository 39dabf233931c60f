"""Setting each sample against its reference, site by site."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from infometh.commands.hellinger_weibull import HellingerWeibull
from infometh.core.counts import CountBlock
from infometh.core.details import LEAVE_ONE_OUT, SEPARATE, SINGLE_CONTROL
from infometh.core.samples import Samples
from infometh.methylit.matching import Matched, match_coverage
from infometh.methylit.reference import pool, pool_others

GROUPS = ("control", "treatment", "external")
CONTROL, TREATMENT, EXTERNAL = range(3)


@dataclass(frozen=True)
class Comparison:
    """The samples and how they are compared. Rows of counts hold controls, treatments, externals, then references."""

    samples: Samples
    settings: HellingerWeibull

    @property
    def is_published(self) -> bool:
        return self.settings.method == "published"

    @cached_property
    def groups(self) -> np.ndarray:
        """The group of each sample that is not a reference, as an index into GROUPS."""
        return np.array([GROUPS.index(sample.role) for sample in self.samples.having(*GROUPS)], np.int8)

    def size(self, group: int) -> int:
        return int(np.count_nonzero(self.groups == group))

    @property
    def reference(self) -> str:
        if len(self.samples) > len(self.groups):
            return SEPARATE
        return LEAVE_ONE_OUT if self.size(CONTROL) > 1 else SINGLE_CONTROL


class Pairs(NamedTuple):
    """Each sample's counts beside its reference's. A reference that all samples share has a single row."""

    methylated: np.ndarray
    coverage: np.ndarray
    ref_methylated: np.ndarray
    ref_coverage: np.ndarray
    # Both sides have enough reads.
    compared: np.ndarray
    paired: np.ndarray


def pair_with_reference(counts: CountBlock, comparison: Comparison) -> Pairs:
    n_compared = len(comparison.groups)
    methylated = counts.methylated[:n_compared]
    coverage = methylated + counts.unmethylated[:n_compared]
    # A single control is the reference itself, so there is no group whose divergences need the same coverage.
    if comparison.is_published or comparison.reference == SINGLE_CONTROL:
        own = _unmatched(methylated, coverage, comparison)
    else:
        n_control, n_treatment = comparison.size(CONTROL), comparison.size(TREATMENT)
        own = match_coverage(
            methylated,
            coverage,
            n_control,
            n_treatment,
            chrom=counts.chrom,
            start=counts.start,
            seed=comparison.settings.seed,
        )
    ref_methylated = _reference(counts.methylated, own.mate, comparison)
    ref_coverage = ref_methylated + _reference(counts.unmethylated, own.mate, comparison)
    compared = (own.coverage >= comparison.settings.min_coverage) & (ref_coverage >= comparison.settings.min_coverage)
    if comparison.reference == SINGLE_CONTROL:
        compared[0] = False
    return Pairs(own.methylated, own.coverage, ref_methylated, ref_coverage, compared=compared, paired=own.paired)


def _unmatched(methylated: np.ndarray, coverage: np.ndarray, comparison: Comparison) -> Matched:
    groups = comparison.groups
    rank_in_group = (np.arange(len(groups)) - np.searchsorted(groups, groups))[:, None]
    mate = np.broadcast_to(rank_in_group % comparison.size(CONTROL), coverage.shape)
    return Matched(methylated, coverage, mate, paired=np.zeros(coverage.shape, np.bool_))


def _reference(counts: np.ndarray, mate: np.ndarray, comparison: Comparison) -> np.ndarray:
    if comparison.reference == SEPARATE:
        return pool(counts[len(comparison.groups) :], comparison.settings.pool)[None]
    if comparison.reference == SINGLE_CONTROL:
        return counts[:1]
    # A treatment takes the reference of the control whose coverage it shares, so both sides match in depth.
    return np.take_along_axis(pool_others(counts[: comparison.size(CONTROL)], comparison.settings.pool), mate, axis=0)
