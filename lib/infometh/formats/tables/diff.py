"""Reading a diff table in blocks, as the scores that the default tests take."""

from collections.abc import Iterator, Sequence

import numpy as np

from infometh.core.columns import Columns, cut_at_gaps, n_rows
from infometh.core.errors import InputError
from infometh.core.scores import COMETHYLATION, LEVEL, Channel, UnitScores
from infometh.formats.tables.site_tables import require_intact
from infometh.formats.tables.table import Table

COLUMN_OF = {LEVEL: "level", COMETHYLATION: "linkage"}
_BLOCK_UNITS = 1 << 16


def diff_blocks(table: Table, more: Sequence[str] = ()) -> Iterator[Columns]:
    """The columns for unit_scores, and those of `more` that the table has."""
    numbers = range(1, len(table.header.samples) + 1)
    required = ["chrom", "start", "end", "n_cpgs", "n_calls", "spread"]
    for name in COLUMN_OF.values():
        required += [f"{name}_skew", *(f"{name}{part}_{i}" for part in ("", "_weight") for i in numbers)]

    def chunks() -> Iterator[Columns]:
        for chunk in table.chunks([*required, *(name for name in more if name in table.column_names)]):
            if not n_rows(chunk):
                raise InputError(f"{table.path} has no rows. Make it again with jsd-diff.")
            yield chunk

    for block in cut_at_gaps(chunks(), _BLOCK_UNITS):
        require_intact(table, block, required)
        yield block


def unit_scores(columns: Columns, n_samples: int, share: float = 1.0) -> UnitScores:
    def by_sample(name: str) -> np.ndarray:
        return np.array([columns[f"{name}_{i + 1}"] for i in range(n_samples)], np.float32)

    channels = {
        channel: Channel(by_sample(name), by_sample(f"{name}_weight"), columns[f"{name}_skew"].astype(np.float64))
        for channel, name in COLUMN_OF.items()
    }
    start, spread = columns["start"].astype(np.int64), columns["spread"].astype(np.float64)
    return UnitScores(columns["chrom"], start, columns["end"], columns["n_cpgs"], spread, channels, share)
