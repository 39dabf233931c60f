"""The measures as a long table or as a matrix, with the regions in the order given."""

from collections.abc import Iterator, Sequence

import numpy as np

from infometh.core.columns import Columns
from infometh.formats.genome.regions import Regions

# By sample and context, a value of each measure for each region.
Measured = dict[tuple[str, str], Columns]

PLACE_COLUMNS = ("chrom", "start", "end", "name")
_CELLS_AT_ONCE = 1 << 16


def long_rows(
    regions: Regions, measured: Measured, samples: Sequence[str], contexts: Sequence[str], measures: Sequence[str]
) -> Iterator[Columns]:
    keys = [(sample, context) for sample in samples for context in contexts]
    for rows in _pieces(regions, len(keys)):
        sample, context = np.divmod(np.tile(np.arange(len(keys)), len(rows)), len(contexts))
        values = {name: _interleaved(measured, keys, name, rows) for name in measures}
        yield _places(regions, rows.repeat(len(keys))) | {"sample": sample, "context": context} | values


def matrix_rows(
    regions: Regions, measured: Measured, samples: Sequence[str], contexts: Sequence[str], measures: Sequence[str]
) -> Iterator[Columns]:
    for rows in _pieces(regions, len(samples) * len(contexts)):
        places = _places(regions, rows.repeat(len(contexts))) | {
            "context": np.tile(np.arange(len(contexts)), len(rows))
        }
        yield places | {
            sample: _interleaved(measured, [(sample, context) for context in contexts], measures[0], rows)
            for sample in samples
        }


def _pieces(regions: Regions, cells_per_region: int) -> list[np.ndarray]:
    n = len(regions.features)
    return np.array_split(np.arange(n), min(n, n * cells_per_region // _CELLS_AT_ONCE + 1))


def _places(regions: Regions, rows: np.ndarray) -> Columns:
    return {name: getattr(regions.features, name)[rows] for name in PLACE_COLUMNS}


def _interleaved(measured: Measured, keys: Sequence[tuple[str, str]], measure: str, rows: np.ndarray) -> np.ndarray:
    """For each of these regions in turn, its value under each key."""
    values = np.full((len(rows), len(keys)), 0 if measure == "n_calls" else np.nan)
    for column, key in enumerate(keys):
        if measure in measured.get(key, {}):
            values[:, column] = measured[key][measure][rows]
    return values.ravel() if measure == "n_calls" else values.ravel().round(4).astype(np.float32)
