"""The pass along the genome that adds up the lanes and writes the calls, the counts and the patterns."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from infometh.calling import call_error, layout
from infometh.calling.events import BIN_SIZE, add_events
from infometh.calling.molecules import from_records
from infometh.core.arguments import as_list
from infometh.core.codes import COUNT_COLUMNS
from infometh.core.columns import Columns
from infometh.core.molecules import six_counts
from infometh.core.parallel import ordered_map
from infometh.formats.counts.cytosine_report import CytosineReport
from infometh.formats.genome.controls import control_kind
from infometh.formats.outputs import GrowingFile
from infometh.formats.tables.molecules import MOLECULES, to_cells
from infometh.formats.tables.table import TableWriter
from infometh.steps.call_methylation.lane import Lane, Setup

_DEEPEST_BAR = 100  # of the histogram, which also counts all deeper sites
_LETTERS_IN_MEMORY = 1 << 23  # deep samples get smaller row groups, for the sake of their readers too


class _Bin(NamedTuple):
    places: np.ndarray
    rows: Columns
    cells: np.ndarray
    n_letters: int
    site_counts: np.ndarray
    report_lines: bytes | memoryview


def write_calls(
    setup: Setup, lanes: Sequence[Lane], writer: TableWriter, error: float, counts: GrowingFile | None
) -> dict[str, Any]:
    """Write the calls table, with its six counts corrected for a share `error` of wrong calls, and any counts.

    Returns the depth: calls per CpG, both strands together.
    """
    genome, settings, names = setup.genome, setup.settings, list(setup.genome.contigs)
    has_pat = any(lane.rules is None for lane in lanes)
    report = CytosineReport(genome, as_list(settings.context)) if counts and not has_pat else None
    # Count readers know a control by its name. One that they would take for the sample stays out of the report.
    is_hidden = np.array([name in setup.groups.controls and not control_kind(name) for name in genome.contigs])

    def add_up(part: int) -> _Bin:
        start = part * BIN_SIZE
        places, rows = genome.site_rows(start, start + BIN_SIZE)
        row_of = np.empty(BIN_SIZE, np.int32)
        row_of[places - start] = np.arange(len(places))
        molecules = from_records((words for lane in lanes for words in lane.molecules.pieces(part)), row_of)
        text: bytes | memoryview = b""
        if report and counts:
            cytosine_counts = np.zeros((BIN_SIZE, 2), np.uint32)
            for lane in lanes:
                for stored in lane.events.pieces(part):
                    add_events(stored, cytosine_counts)
            covered = np.flatnonzero(cytosine_counts.view(np.uint64) != 0)
            if is_hidden.any():
                covered = covered[~is_hidden[genome.locate(start + covered)[0]]]
            text = counts.pack(report.lines(start + covered, cytosine_counts.take(covered, axis=0)))
        cells = to_cells(molecules, len(places))
        return _Bin(places, rows, cells, len(molecules.states), six_counts(molecules, len(places)), text)

    def finish(each: _Bin) -> _Bin:
        if counts and has_pat:
            each = each._replace(report_lines=counts.pack(_coverage_lines(each, names)))
        if error:
            each = each._replace(site_counts=call_error.corrected(each.site_counts, each.places, error))
        return each

    histogram, n_calls, n_parts = np.zeros(_DEEPEST_BAR + 1, np.int64), 0, len(genome.stretches(BIN_SIZE))
    n_waiting = 0
    bins = _passing_on_counts(ordered_map(add_up, range(n_parts), settings.threads))
    for part, (_, rows, cells, n_letters, site_counts, text) in enumerate(map(finish, bins)):
        writer.write(rows | dict(zip(COUNT_COLUMNS, site_counts, strict=True)) | {MOLECULES: cells})
        n_waiting += n_letters
        if n_waiting > _LETTERS_IN_MEMORY:
            writer.flush()
            n_waiting = 0
        depths = site_counts.sum(axis=0, dtype=np.int64)[setup.groups.of_contig[rows["chrom"]] == layout.SAMPLE]
        histogram += np.bincount(np.minimum(depths, _DEEPEST_BAR), minlength=len(histogram))
        n_calls += int(depths.sum())
        if counts:
            counts.append([text])
        genome.release()
        settings.progress("writing", (part + 1) / n_parts)
    if counts:
        counts.finish()
    n_sites = int(histogram.sum())
    return {
        "sites": n_sites,
        "calls": n_calls,
        "mean": round(n_calls / max(n_sites, 1), 3),
        "covered_share": round((n_sites - int(histogram[0])) / max(n_sites, 1), 5),
        "histogram": histogram.tolist(),
    }


def _passing_on_counts(bins: Iterable[_Bin]) -> Iterator[_Bin]:
    """Move what a bin's molecules add to the sites beyond it into the bins that have those sites."""
    beyond = np.zeros((len(COUNT_COLUMNS), 0), np.uint32)
    for each in bins:
        narrow, wide = sorted((beyond, each.site_counts), key=np.size)
        wide[:, : narrow.shape[1]] += narrow
        own, beyond = np.hsplit(wide, [len(each.places)])
        yield each._replace(site_counts=own)


def _coverage_lines(each: _Bin, contigs: Sequence[str]) -> bytes:
    """Both strands of each covered CpG, as BED: contig, start, end, percent, methylated, unmethylated."""
    unmethylated, methylated = (each.site_counts[state::2].sum(axis=0) for state in (0, 1))
    covered = np.flatnonzero(unmethylated + methylated)
    columns = (
        values[covered].tolist() for values in (each.rows["chrom"], each.rows["start"], methylated, unmethylated)
    )
    return "".join(
        f"{contigs[chrom]}\t{start}\t{start + 2}\t{100 * m / (m + u):.4g}\t{m}\t{u}\n"
        for chrom, start, m, u in zip(*columns, strict=True)
    ).encode()


def write_patterns(setup: Setup, lanes: Sequence[Lane], patterns: GrowingFile) -> None:
    numbers = setup.cpg_numbers

    def lines(part: int) -> bytes | memoryview:
        return patterns.pack(numbers.lines(part, (words for lane in lanes for words in lane.patterns.pieces(part))))

    for part, text in enumerate(ordered_map(lines, range(numbers.n_parts), setup.settings.threads)):
        patterns.append([text])
        setup.settings.progress("writing patterns", (part + 1) / numbers.n_parts)
    patterns.finish()
