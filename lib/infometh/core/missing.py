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


def mean_squared_difference(levels: np.ndarray, squares: np.ndarray, known: np.ndarray, n: np.ndarray) -> np.ndarray:
    """Between each two rows, over the `n` columns that both have. Levels and squares are 0 where not known."""
    own = squares @ known.T
    return (own + own.T - 2 * levels @ levels.T) / n
