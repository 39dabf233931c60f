"""A table in memory: a dict of numpy columns of one length."""

from collections.abc import Mapping, Sequence

import numpy as np

Columns = dict[str, np.ndarray]


def n_rows(columns: Mapping[str, np.ndarray]) -> int:
    return len(next(iter(columns.values())))


def take(columns: Mapping[str, np.ndarray], rows: slice | np.ndarray) -> Columns:
    return {name: values[rows] for name, values in columns.items()}


def concatenate(chunks: Sequence[Mapping[str, np.ndarray]]) -> Columns:
    if len(chunks) == 1:
        return dict(chunks[0])
    return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}
