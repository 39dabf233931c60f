"""The kind of library, from its first calls: reads that start at fixed places, and the GpC methylation of NOMe-seq."""

from typing import NamedTuple

import numpy as np

from infometh.calling import layout
from infometh.calling.first_calls import FirstCalls
from infometh.core.codes import CHH

_FEWEST_CALLS, _FEWEST_SITES = 100, 20
# MspI and TaqI cut beside a CpG, so one of the first cycles has many times the usual number of CpG calls.
_CUT_EXCESS, _CUT_CYCLES = 5, 10
_STACKED, _AMPLIFIED = 3, 30  # reads with one start
_COPIES_DIFFER = 0.04  # PCR copies differ at fewer of their CpGs than this, and molecules mostly at more


class Starts(NamedTuple):
    are_fixed: bool  # by an enzyme or by primers, so that a position in the read stands for certain sites
    duplicates_are_molecules: bool


def read_starts(cpgs: FirstCalls) -> Starts:
    """Calls at one cytosine in one cycle are a stack: their reads start at the same place."""
    calls = cpgs.where((cpgs.mate == 0) & (cpgs.cycle < layout.M_BIAS_LENGTH))
    if len(calls.site) < _FEWEST_CALLS:
        return Starts(False, False)
    by_cycle = np.bincount(calls.cycle)
    is_cut = by_cycle[:_CUT_CYCLES].max() > _CUT_EXCESS * np.median(by_cycle[: 3 * _CUT_CYCLES]) + _FEWEST_CALLS / 2
    cytosine = 2 * calls.site + calls.has(layout.ON_BOTTOM)
    _, stack, size = np.unique(cytosine * layout.M_BIAS_LENGTH + calls.cycle, return_inverse=True, return_counts=True)
    methylated, unmarked = (np.bincount(stack, values) for values in (calls.state, ~calls.is_duplicate))
    usual_size = np.median(size[stack])
    differing = (2 * methylated * (size - methylated) / np.maximum(size - 1, 1)).sum() / max(size[size > 1].sum(), 1)
    are_molecules = is_cut or usual_size >= _AMPLIFIED or (usual_size >= _STACKED and differing > _COPIES_DIFFER)
    # Marking by position leaves one read of a stack. Marking by UMI leaves every molecule, and is right.
    is_by_position = np.median(unmarked[stack]) < 2
    return Starts(bool(is_cut or usual_size >= _STACKED), bool(are_molecules and is_by_position))


def has_gpc_methylation(others: FirstCalls) -> bool:
    """Whether CHH is far more methylated after a G than elsewhere, at more than a few sites."""
    calls = others.where(others.context == CHH)
    in_gpc, state = calls.has(layout.AFTER_G), calls.state
    if in_gpc.all() or len(np.unique(calls.site[in_gpc & (state == 1)])) < _FEWEST_SITES:
        return False
    level, elsewhere = state[in_gpc].mean(), state[~in_gpc].mean()
    chance = np.sqrt(level / in_gpc.sum())
    return bool(level - elsewhere > max(0.02, 0.5 * elsewhere, 5 * chance))
