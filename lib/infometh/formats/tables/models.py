"""The columns of a model table. Each region's fit stands on the row of its first CpG; the other rows leave it empty."""

from collections.abc import Mapping

import numpy as np

from infometh.commands.ising_fit import PARAMETERS
from infometh.core.columns import Columns
from infometh.formats.tables.site_tables import CALL_COLUMNS

MODEL_COLUMNS = (*CALL_COLUMNS, "status", *PARAMETERS, "misfit")


def fit_columns(edges: np.ndarray, status: np.ndarray, theta: np.ndarray, misfit: np.ndarray) -> Columns:
    """Spread the regions' values over the rows of their sites."""

    def spread(values: np.ndarray, empty: float) -> np.ndarray:
        column = np.full(edges[-1], empty, values.dtype)
        column[edges[:-1]] = values
        return column

    parameters = {name: spread(theta[:, i], np.nan) for i, name in enumerate(PARAMETERS)}
    return {"status": spread(status, -1), **parameters, "misfit": spread(misfit.astype(np.float32).round(3), np.nan)}


def stored_fits(columns: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The inverse of fit_columns."""
    first = np.flatnonzero(columns["status"] >= 0)
    theta = np.stack([columns[name][first] for name in PARAMETERS], axis=1)
    return np.append(first, len(columns["status"])), columns["status"][first], theta, columns["misfit"][first]
