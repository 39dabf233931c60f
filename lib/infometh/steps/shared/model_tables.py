"""What the steps that write or read a model table say of it."""

from collections import Counter

import numpy as np

from infometh.formats.tables.header import Header
from infometh.ising.regions import REASONS, STATUSES
from infometh.ising.settings import FitSettings


def stored_settings(header: Header) -> FitSettings:
    """The settings that a model table was fitted with."""
    return FitSettings(**header.details["fit"])


def count_statuses(status: np.ndarray, weights: np.ndarray | None = None) -> dict[str, int]:
    totals = np.bincount(status, weights)
    return {STATUSES[code]: int(totals[code]) for code in np.flatnonzero(totals)}


def explain_rest(counts: Counter[str]) -> str:
    """A sentence on the regions or GUs that have no value, with a space before it; empty if there are none."""
    parts = [f"{reason} ({counts[STATUSES[code]]:,})" for code, reason in REASONS.items() if counts[STATUSES[code]]]
    return f" The rest: {'; '.join(parts)}." if parts else ""
