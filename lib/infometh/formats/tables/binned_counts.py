"""Every sample's reads along the genome, which signal and DIMP tables carry so that a gene's level can be told.

Their rows hold only the sites that stand out. The reads of all sites are a small Parquet table attached to the header.
A row of it is a bin: one site or, in a large study, a run of neighbouring sites of one context.
"""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from infometh.core.codes import CONTEXT_LABELS
from infometh.core.columns import Columns, concatenate
from infometh.core.counts import CountBlock
from infometh.core.errors import InputError
from infometh.formats.tables import arrow
from infometh.formats.tables.table import Table

# Chosen: bins times samples in a context. It keeps the attachment to about 15 MB a context.
MOST_CELLS = 1 << 23
_PLACE = ("context", "chrom", "start", "end")
_COUNTS = ("methylated", "unmethylated")


class Binner:
    """Takes the sites in genome order, and keeps the counts of the first `n_samples` samples."""

    def __init__(self, n_sites: Mapping[str, int], n_samples: int) -> None:
        self._n_samples = n_samples
        self._sizes = {CONTEXT_LABELS.index(name): n * n_samples // MOST_CELLS + 1 for name, n in n_sites.items()}
        self._seen = dict.fromkeys(self._sizes, 0)
        self._pieces: dict[int, list[Columns]] = {code: [] for code in self._sizes}

    def add(self, sites: CountBlock) -> None:
        for code, size in self._sizes.items():
            is_own = sites.context == code
            own = sites if is_own.all() else sites.take(is_own)
            rows = {name: getattr(own, name) for name in _PLACE}
            rows |= {name: getattr(own, name)[: self._n_samples].T for name in _COUNTS}
            rows["run"] = (self._seen[code] + np.arange(len(own))) // size
            self._seen[code] += len(own)
            if len(own):
                self._pieces[code].append(_joined_runs(rows))

    def packed(self) -> bytes:
        """A row group for each context."""
        tables = [self._as_table(_joined_runs(concatenate(pieces))) for pieces in self._pieces.values() if pieces]
        sink, schema = pa.BufferOutputStream(), tables[0].schema
        with pq.ParquetWriter(
            sink,
            schema,
            compression="zstd",
            use_dictionary=[name for name in schema.names if name != "start"],
            column_encoding={"start": "DELTA_BINARY_PACKED"},
            write_page_checksum=True,
            store_schema=False,
        ) as writer:
            for table in tables:
                writer.write_table(table, row_group_size=len(table))
        return sink.getvalue().to_pybytes()

    def _as_table(self, bins: Columns) -> pa.Table:
        columns = {name: bins[name] for name in ("context", "chrom", "start")} | {"length": bins["end"] - bins["start"]}
        columns |= {f"{name}{i}": bins[name][:, i] for name in _COUNTS for i in range(self._n_samples)}
        return pa.Table.from_arrays([arrow.from_numpy(values) for values in columns.values()], names=list(columns))


def _joined_runs(rows: Columns) -> Columns:
    first = np.flatnonzero((np.diff(rows["run"], prepend=-1) != 0) | (np.diff(rows["chrom"], prepend=-1) != 0))
    bins = {name: rows[name][first] for name in ("context", "chrom", "start", "run")}
    bins["end"] = np.maximum.reduceat(rows["end"], first)
    return bins | {name: np.add.reduceat(rows[name], first, dtype=np.int32) for name in _COUNTS}


def read_bins(table: Table, context: str) -> Columns | None:
    """Places, and counts shaped (bins, samples) for controls and treatment samples. None for a table of version 1."""
    if not table.header.attachment:
        return None
    try:
        file = pq.ParquetFile(pa.BufferReader(table.header.attachment), page_checksum_verification=True)
        contexts = [file.read_row_group(i, ["context"])[0][0].as_py() for i in range(file.num_row_groups)]
        stored = file.read_row_group(contexts.index(CONTEXT_LABELS.index(context)), use_threads=False)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{table.path} has truncated or damaged ## lines. Copy or make it again.") from error
    columns = {name: arrow.to_numpy(stored[name].combine_chunks()) for name in stored.column_names}
    bins = {"chrom": columns["chrom"], "start": columns["start"], "end": columns["start"] + columns["length"]}
    return bins | {kind: np.array([columns[name] for name in columns if name.startswith(kind)]).T for kind in _COUNTS}
