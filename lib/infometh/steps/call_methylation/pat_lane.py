"""One pass over a PAT file."""

from contextlib import ExitStack, closing

import numpy as np

from infometh.calling import layout
from infometh.calling.events import weigh_events
from infometh.core.arguments import PathLike
from infometh.core.errors import InputError
from infometh.formats.genome.contigs import contig_finder
from infometh.formats.reads.pat import CpgNumbers, Rows, calls_of, read_pat
from infometh.steps.call_methylation.job import Job, Lane


class _NumberingError(Exception):
    """A row's CpGs are not on its contig."""


def read_patterns(path: PathLike, job: Job, numbers: CpgNumbers) -> Lane:
    """Count the patterns of a PAT file, whose CpGs are numbered in the FASTA's order or in that of wgbs_tools."""
    for firsts in (numbers.firsts, numbers.firsts_by_name()):
        with ExitStack() as on_failure:
            lane = on_failure.enter_context(closing(Lane.empty(job)))
            try:
                _fill(lane, path, job, numbers, firsts)
            except _NumberingError as error:
                cause = str(error)
                continue
            lane.finish()
            on_failure.pop_all()
            return lane
    raise InputError(
        f"{path} was made for another genome than {job.genome.path}: {cause}. Give the FASTA it was made for."
    )


def _fill(lane: Lane, path: PathLike, job: Job, numbers: CpgNumbers, firsts: np.ndarray) -> None:
    find = contig_finder(job.genome.contigs)
    for rows in read_pat(path):
        chrom = np.array([find(name) for name in rows.names])[rows.contig]
        within = rows.number - 1 - firsts[chrom]
        is_lost = (chrom < 0) | (within < 0) | (within > numbers.sizes[chrom] - rows.size)
        if is_lost.any():
            row = np.argmax(is_lost)
            name = rows.names[rows.contig[row]]
            raise _NumberingError(
                f"the FASTA lacks {name}" if chrom[row] < 0 else f"CpG {rows.number[row]} is not on {name}"
            )
        _count(lane, job, rows, job.groups.of_contig[chrom], *calls_of(rows, numbers.firsts[chrom] + within, numbers))
        job.genome.release()


def _count(
    lane: Lane, job: Job, rows: Rows, groups: np.ndarray, row: np.ndarray, places: np.ndarray, states: np.ndarray
) -> None:
    lane.figures.reads[layout.EXCLUDED_CONTIG] += rows.weight[groups == layout.EXCLUDED].sum()
    lane.figures.reads[layout.USED] += rows.weight[groups != layout.EXCLUDED].sum()
    is_site = (groups[row] == layout.SAMPLE) & job.genome.sites.at(places)
    counted = is_site | (groups[row] > layout.SAMPLE)
    np.add.at(lane.figures.levels, (groups[row[counted]], 0, states[counted]), rows.weight[row[counted]])
    row = row[is_site]
    sites = places[is_site] << 2 | (np.diff(row, prepend=-1) != 0) << 1 | states[is_site]
    lane.events.add(*weigh_events(sites, job.genome.sites.bits, rows.weight[row]))
