"""One pass over a PAT file."""

import numpy as np

from infometh.calling.layout import EXCLUDED, EXCLUDED_CONTIG, SAMPLE, SITE_SHIFT, STARTS_FRAGMENT, USED
from infometh.calling.molecules import to_records
from infometh.core.arguments import PathLike
from infometh.core.codes import CG
from infometh.core.errors import InputError
from infometh.formats.genome.contigs import contig_finder
from infometh.formats.reads.pat import calls_of, read_pat
from infometh.formats.reads.pat_fit import Fit
from infometh.steps.call_methylation.lane import Lane, Setup

_BLOCKS_JUDGED = 16  # the first of a file, and then one in this many


def read_patterns(path: PathLike, setup: Setup) -> Lane:
    """Count the patterns of a PAT file, whose CpGs are numbered in the order of wgbs_tools or in the FASTA's."""
    numbers, fitting, causes = setup.cpg_numbers, [], []
    is_sorted = np.array_equal(numbers.firsts_by_name, numbers.firsts)
    for firsts in (numbers.firsts_by_name, numbers.firsts)[: 2 - is_sorted]:
        lane, fit = setup.new_lane(), Fit(numbers.places)
        if cause := _fill(lane, path, setup, firsts, fit) or _misplaced(fit, setup):
            causes.append(cause)
            lane.close()
        else:
            fitting.append((fit.score, lane))
    if not fitting:
        raise InputError(
            f"{path} was made for another genome than {setup.genome.path}: {causes[0]}. "
            "Give the FASTA it was made for, with the same bases masked as N."
        )
    return max(fitting, key=lambda each: each[0])[1].finish()


def _misplaced(fit: Fit, setup: Setup) -> str | None:
    if not (found := fit.misplaced()):
        return None
    cpg, shift = found
    (chrom,), (position,) = setup.genome.locate(setup.cpg_numbers.places[[cpg]])
    place, side = f"{list(setup.genome.contigs)[chrom]}:{position + 1:,}", "later" if shift > 0 else "earlier"
    return f"its reads near {place} do not fit the CpGs there, but those about {abs(shift):,} {side}"


def _fill(lane: Lane, path: PathLike, setup: Setup, firsts: np.ndarray, fit: Fit) -> str | None:
    """Stops at a row whose CpGs are not on its contig, and returns what is wrong with it."""
    find, numbers = contig_finder(setup.genome.contigs), setup.cpg_numbers
    for block, rows in enumerate(read_pat(path)):
        chrom = np.array([find(name) for name in rows.names])[rows.contig]
        within = rows.number - 1 - firsts[chrom]
        is_lost = (chrom < 0) | (within < 0) | (within > numbers.sizes[chrom] - rows.size)
        if is_lost.any():
            lost = np.argmax(is_lost)
            name = rows.names[rows.contig[lost]]
            return f"the FASTA lacks {name}" if chrom[lost] < 0 else f"CpG {rows.number[lost]} is not on {name}"
        first = numbers.firsts[chrom] + within
        if block < _BLOCKS_JUDGED or block % _BLOCKS_JUDGED == 0:
            fit.add(rows, first, numbers.firsts)
        groups = setup.groups.of_contig[chrom]
        row, places, states = calls_of(rows, first, numbers)
        lane.tally.reads[EXCLUDED_CONTIG] += rows.weight[groups == EXCLUDED].sum()
        lane.tally.reads[USED] += rows.weight[groups != EXCLUDED].sum()
        is_site = (groups[row] == SAMPLE) & setup.genome.sites.at(places)
        counted = is_site | (groups[row] > SAMPLE)
        np.add.at(lane.tally.levels, (groups[row[counted]], CG, states[counted]), rows.weight[row[counted]])
        is_site &= rows.weight[row] > 0
        row = row[is_site]
        starts = np.where(np.diff(row, prepend=-1), STARTS_FRAGMENT, 0)
        sites = (places[is_site] << SITE_SHIFT) | starts | states[is_site]
        counts = rows.weight[row[starts != 0]]
        lane.molecules.add(*to_records(sites, setup.genome.sites.bits, np.zeros_like(counts), counts))
        setup.genome.release()
    return None
