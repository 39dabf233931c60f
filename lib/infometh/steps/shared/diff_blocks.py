"""Reading a diff table for the default methods of dmr-call and gene-rank."""

from collections.abc import Iterator, Sequence

import numpy as np

from infometh.core.columns import Columns, concatenate, n_rows, take
from infometh.core.errors import InputError
from infometh.core.intervals import position_keys
from infometh.formats.tables.table import Table
from infometh.ising.differential.design import Design
from infometh.ising.differential.windows import evidence_columns

TRACKS_NOTE = (
    "JSD tracks hold no read counts, so the published method was used, which takes all samples to be equally deep."
)
_BLOCK_UNITS = 1 << 16


def stored_design(table: Table) -> Design:
    """A single pair is one sample against another, so it counts as unpaired."""
    n_test, n_samples = len(table.header.details["test"]), len(table.header.samples)
    return Design(tuple(range(n_test)), tuple(range(n_test, n_samples)), table.header.details["paired"] and n_test > 1)


def design_details(table: Table) -> tuple[dict[str, object], list[str]]:
    """What a result's header says of the design, and the sentence that a user without replicates must see."""
    measured = stored_design(table).has_replicates
    details = {key: table.header.details[key] for key in ("test", "reference", "paired")}
    note = (
        "With one sample in each group, variation between individuals was not measured: the results say where these "
        "two samples differ, not where their groups do."
    )
    return details | {"variation_measured": measured}, [] if measured else [note]


def diff_blocks(table: Table, columns: Sequence[str]) -> Iterator[Columns]:
    """Blocks of bounded size. Each ends at the widest gap within reach, so the rows alone decide where."""
    required = evidence_columns(stored_design(table).samples)
    rest: Columns = {}
    for chunk in table.chunks(name for name in columns if name in required or name in table.column_names):
        if not n_rows(chunk) or any(np.isnan(chunk[name].sum()) for name in required):
            raise InputError(f"{table.path} has empty cells: it was edited or is damaged. Make it again with jsd-diff.")
        rest = concatenate([rest, chunk]) if rest else chunk
        gaps = np.diff(position_keys(rest["chrom"], rest["start"]))
        if (gaps <= 0).any():
            raise InputError(f"{table.path} is not in genome order: it was edited. Make it again with jsd-diff.")
        while len(gaps) >= 2 * _BLOCK_UNITS:
            cut = _BLOCK_UNITS + int(np.argmax(gaps[_BLOCK_UNITS : 2 * _BLOCK_UNITS])) + 1
            yield take(rest, slice(cut))
            rest, gaps = take(rest, slice(cut, None)), gaps[cut:]
    yield rest
