"""One pass over a PAT file."""

import numpy as np

from infometh.calling.layout import EXCLUDED, EXCLUDED_CONTIG, SAMPLE, SITE_SHIFT, STARTS_FRAGMENT, USED
from infometh.calling.molecules import to_records
from infometh.core.arguments import PathLike
from infometh.core.codes import CG
from infometh.core.errors import InputError
from infometh.formats.genome.contigs import contig_finder
from infometh.formats.reads.pat import calls_of, read_pat
from infometh.steps.call_methylation.lane import Lane, Setup


def read_patterns(path: PathLike, setup: Setup) -> Lane:
    """Count the patterns of a PAT file, whose CpGs are numbered in the FASTA's order or in that of wgbs_tools."""
    for firsts in (setup.cpg_numbers.firsts, setup.cpg_numbers.firsts_by_name()):
        lane = setup.new_lane()
        if not (cause := _fill(lane, path, setup, firsts)):
            return lane.finish()
        lane.close()
    raise InputError(
        f"{path} was made for another genome than {setup.genome.path}: {cause}. Give the FASTA it was made for."
    )


def _fill(lane: Lane, path: PathLike, setup: Setup, firsts: np.ndarray) -> str | None:
    """Stops at a row whose CpGs are not on its contig, and returns what is wrong with it."""
    find, numbers = contig_finder(setup.genome.contigs), setup.cpg_numbers
    for rows in read_pat(path):
        chrom = np.array([find(name) for name in rows.names])[rows.contig]
        within = rows.number - 1 - firsts[chrom]
        is_lost = (chrom < 0) | (within < 0) | (within > numbers.sizes[chrom] - rows.size)
        if is_lost.any():
            lost = np.argmax(is_lost)
            name = rows.names[rows.contig[lost]]
            return f"the FASTA lacks {name}" if chrom[lost] < 0 else f"CpG {rows.number[lost]} is not on {name}"
        groups = setup.groups.of_contig[chrom]
        row, places, states = calls_of(rows, numbers.firsts[chrom] + within, numbers)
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
