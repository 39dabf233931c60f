"""Arithmetic on values of which some are missing."""

from collections.abc import Sequence

import numpy as np


def mean_of_known(arrays: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """The mean at each position of the values that are not NaN; NaN if there is none."""
    if len(arrays) == 1:
        return arrays[0]
    total, count = np.zeros((2, len(arrays[0])))
    for values in arrays:
        is_known = values == values
        np.add(total, values, out=total, where=is_known)
        count += is_known
    with np.errstate(invalid="ignore"):
        return total / count
