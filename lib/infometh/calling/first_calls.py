"""The calls of a file's first reads, each with its position in the read: what the corrections are chosen from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from infometh.calling import layout
from infometh.core.codes import CG

_DUPLICATE_FLAG = 0x400


class FirstCalls(NamedTuple):
    """Columns, one row for each call."""

    site: np.ndarray  # the place of the cytosine; of the C on the top strand for both halves of a CpG
    flags: np.ndarray  # as in a called read
    fragment: np.ndarray  # a key that mates share
    mate: np.ndarray
    cycle: np.ndarray  # how many bases were sequenced before this one
    n_cycles: np.ndarray  # of the read
    aligned_end: np.ndarray  # the cycle after the read's last aligned base
    is_duplicate: np.ndarray

    @classmethod
    def of_batch(cls, reads: np.ndarray, called: np.ndarray, origins: np.ndarray) -> "FirstCalls":
        rows = np.flatnonzero((origins >= 0) & (called & layout.IS_THIRD_BASE == 0))
        read, flags = origins[rows] >> layout.READ_SHIFT, called[rows].astype(np.uint8)
        is_second_half = (flags & layout.ON_BOTTOM != 0) & (flags >> layout.CONTEXT_SHIFT & 3 == CG)
        return cls(
            (called[rows] >> layout.PLACE_SHIFT) - is_second_half,
            flags,
            reads["key"][read],
            reads["mate"][read].astype(np.int8),
            origins[rows].astype(np.int32),
            reads["n_cycles"][read],
            reads["aligned_end"][read],
            reads["flag"][read] & _DUPLICATE_FLAG != 0,
        )

    @classmethod
    def by_site(cls, parts: Sequence["FirstCalls"]) -> tuple["FirstCalls", "FirstCalls"]:
        """The calls in CpGs and the others, each in order of site."""
        calls = cls(*map(np.concatenate, zip(*parts, strict=True)))
        order = np.argsort(calls.site, kind="stable")
        in_cpg = calls.context[order] == CG
        return calls.take(order[in_cpg]), calls.take(order[~in_cpg])

    @property
    def state(self) -> np.ndarray:
        return self.flags & 1

    @property
    def context(self) -> np.ndarray:
        return self.flags >> layout.CONTEXT_SHIFT & 3

    def has(self, flag: int) -> np.ndarray:
        return self.flags & flag != 0

    def take(self, rows: np.ndarray) -> "FirstCalls":
        return FirstCalls(*(column[rows] for column in self))

    def where(self, is_kept: np.ndarray) -> "FirstCalls":
        return self if is_kept.all() else self.take(np.flatnonzero(is_kept))
