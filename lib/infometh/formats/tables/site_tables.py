"""Reading calls and model tables side by side. They have a row for every CpG, so their rows line up."""

from collections.abc import Iterator, Sequence

import numpy as np

from infometh.core.codes import COUNT_COLUMNS
from infometh.core.columns import Columns, concatenate, n_rows, take
from infometh.core.errors import InputError
from infometh.core.intervals import position_keys
from infometh.formats.tables.header import KINDS, require_same_genome
from infometh.formats.tables.table import Table

SITE_COLUMNS = ("chrom", "start", "density")
CALL_COLUMNS = (*SITE_COLUMNS, *COUNT_COLUMNS)
BLOCK_SITES = 1 << 16


def aligned_blocks(
    tables: Sequence[Table], region_size: int, columns: Sequence[str] = CALL_COLUMNS
) -> Iterator[list[Columns]]:
    """Stream the same rows of every table. Blocks end on the region grid, at places that only the sites decide."""
    require_same_genome([table.path for table in tables], [table.header for table in tables])
    for table in tables:
        if table.n_rows != tables[0].n_rows:
            raise _different_sites(table, tables[0])
    for blocks in zip(*(_blocks(table, region_size, columns) for table in tables), strict=True):
        for table, block in zip(tables[1:], blocks[1:], strict=True):
            if not all(np.array_equal(block[name], blocks[0][name]) for name in ("chrom", "start")):
                raise _different_sites(table, tables[0])
        yield list(blocks)


def _different_sites(table: Table, first: Table) -> InputError:
    return InputError(
        f"{table.path} and {first.path} list different CpGs. Make both with the same --genome and --cpg-index."
    )


def _blocks(table: Table, region_size: int, columns: Sequence[str]) -> Iterator[Columns]:
    # No cell of the grid has more sites than bases, so one of this many rows begins a new cell.
    reach = BLOCK_SITES + region_size
    rest: Columns = {}
    for chunk in table.chunks(columns):
        rest = concatenate([rest, chunk]) if rest else chunk
        require_intact(table, rest, CALL_COLUMNS)
        while n_rows(rest) > reach:
            chrom, cell = rest["chrom"][BLOCK_SITES - 1 : reach], rest["start"][BLOCK_SITES - 1 : reach] // region_size
            cut = BLOCK_SITES + int(np.argmax((chrom[1:] != chrom[0]) | (cell[1:] != cell[0])))
            yield take(rest, slice(cut))
            rest = take(rest, slice(cut, None))
    if n_rows(rest):
        yield rest


def require_intact(table: Table, rows: Columns, filled: Sequence[str] = ()) -> None:
    """Refuse rows that are out of genome order, or have an empty cell in a `filled` column."""
    if any(rows[name].dtype.kind == "f" and np.isnan(rows[name].sum()) for name in filled if name in rows):
        cause = "has empty cells"
    elif (np.diff(position_keys(rows["chrom"], rows["start"])) <= 0).any():
        cause = "is not in genome order"
    else:
        return
    made_by = KINDS[table.header.kind].made_by
    raise InputError(f"{table.path} {cause}: it was edited or is damaged. Make it again with {made_by}.")
