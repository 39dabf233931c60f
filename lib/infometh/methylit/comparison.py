"""Setting each sample against its reference, site by site."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from infometh.methylit.matching import Matched, match_coverage
from infometh.methylit.reference import pool, pool_others

GROUPS = ("control", "treatment", "external")
CONTROL, TREATMENT, EXTERNAL = range(3)
SEPARATE, LEAVE_ONE_OUT, SINGLE_CONTROL = "separate", "leave-one-out", "control"


@dataclass(frozen=True)
class Design:
    """The samples and how they are compared. Rows of counts hold controls, treatments, externals, then references."""

    n_control: int
    n_treatment: int
    n_external: int
    n_reference: int
    published: bool
    pool: str
    bayesian: bool
    model: str
    min_coverage: int
    alpha: float
    min_tv: float
    seed: int

    @property
    def reference(self) -> str:
        return SEPARATE if self.n_reference else LEAVE_ONE_OUT if self.n_control > 1 else SINGLE_CONTROL

    @property
    def groups(self) -> np.ndarray:
        """The group of each sample that is not a reference, as an index into GROUPS."""
        return np.repeat(np.arange(3, dtype=np.int8), [self.n_control, self.n_treatment, self.n_external])


class Counts(NamedTuple):
    """Sites of one context. The counts have a row per sample."""

    chrom: np.ndarray
    start: np.ndarray
    methylated: np.ndarray
    unmethylated: np.ndarray


class Pairs(NamedTuple):
    """Each sample's counts beside its reference's. A reference that all samples share has a single row."""

    methylated: np.ndarray
    coverage: np.ndarray
    ref_methylated: np.ndarray
    ref_coverage: np.ndarray
    # Both sides have enough reads.
    compared: np.ndarray
    paired: np.ndarray


def pair_with_reference(counts: Counts, design: Design) -> Pairs:
    n_compared = len(design.groups)
    methylated = counts.methylated[:n_compared]
    coverage = methylated + counts.unmethylated[:n_compared]
    # A single control is the reference itself, so there is no group whose divergences need the same coverage.
    if design.published or design.reference == SINGLE_CONTROL:
        own = _unmatched(methylated, coverage, design)
    else:
        own = match_coverage(
            methylated, coverage, design.n_control, design.n_treatment, counts.chrom, counts.start, design.seed
        )
    ref_methylated = _reference(counts.methylated, own.mate, design)
    ref_coverage = ref_methylated + _reference(counts.unmethylated, own.mate, design)
    compared = (own.coverage >= design.min_coverage) & (ref_coverage >= design.min_coverage)
    if design.reference == SINGLE_CONTROL:
        compared[0] = False
    return Pairs(own.methylated, own.coverage, ref_methylated, ref_coverage, compared, own.paired)


def _unmatched(methylated: np.ndarray, coverage: np.ndarray, design: Design) -> Matched:
    groups = design.groups
    rank_in_group = (np.arange(len(groups)) - np.searchsorted(groups, groups))[:, None]
    return Matched(
        methylated,
        coverage,
        np.broadcast_to(rank_in_group % design.n_control, coverage.shape),
        np.zeros(coverage.shape, np.bool_),
    )


def _reference(counts: np.ndarray, mate: np.ndarray, design: Design) -> np.ndarray:
    if design.reference == SEPARATE:
        return pool(counts[-design.n_reference :], design.pool)[None]
    if design.reference == SINGLE_CONTROL:
        return counts[:1]
    # A treatment takes the reference of the control whose coverage it shares, so both sides match in depth.
    return np.take_along_axis(pool_others(counts[: design.n_control], design.pool), mate, axis=0)
