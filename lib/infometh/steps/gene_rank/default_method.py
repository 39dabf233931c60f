"""The default method of gene-rank: one test per promoter or region."""

import numpy as np

from infometh.core.columns import Columns, n_rows, take
from infometh.core.design import UNREPLICATED_NOTE, Design
from infometh.core.intervals import Located, overlap_ranges
from infometh.core.outcome import Outcome
from infometh.core.progress import Progress
from infometh.core.scores import N_SUMS, Means
from infometh.formats.genome.annotations import Features, Genes
from infometh.formats.tables.diff import diff_blocks, unit_scores
from infometh.formats.tables.table import Table
from infometh.inference.multiple_testing import adjust
from infometh.inference.region_tests import parts_of, score_features
from infometh.ising.differential.description import AVERAGED, N_AVERAGE_SUMS, average_sums, averages_from
from infometh.ising.differential.read_scores import CHANNEL_SHARES


def default_ranks(table: Table, annotation: Genes, features: Features, progress: Progress) -> tuple[Columns, Outcome]:
    """A row per gene, best first. `features` has the interval to test for each."""
    design, genes, parts = Design.of(table.header.sheet), annotation.genes, parts_of(features)
    n_members = design.permutations().shape[1]
    # A feature may lie in several blocks, so its sums are gathered first.
    score_sums = {channel: np.zeros((len(parts.start), N_SUMS * n_members)) for channel in CHANNEL_SHARES}
    sums = np.zeros((len(genes), N_AVERAGE_SUMS))
    n_done = 0
    for block in diff_blocks(table, AVERAGED):
        units = unit_scores(block, len(table.header.samples)).arranged(design)
        rows, first, last = _met(units, parts)
        for channel, own in score_sums.items():
            own[rows] += units.sum_over(channel, first, last)
        rows, first, last = _met(units, features)
        sums[rows] += average_sums(block, first, last)
        n_done += n_rows(block)
        progress("Ranking genes", n_done / table.n_rows)

    means = averages_from(sums)
    traits = np.column_stack(
        [means["n_calls"] / means["n_cpgs"].clip(1), means["n_cpgs"], features.end - features.start]
    )
    channels = ((Means.from_sums(score_sums[channel]), share) for channel, share in CHANNEL_SHARES.items())
    p_values, scores = score_features(parts, channels, traits, design)
    order = np.argsort(-scores, kind="stable")
    rank = np.where(np.isnan(scores), np.nan, np.argsort(order) + 1)
    columns: Columns = {"gene": genes.name, "rank": rank, "score": np.round(scores / np.log(10), 4) + 0.0}
    if design.has_replicates:
        columns |= {"p_value": p_values, "q_value": adjust(p_values)}
    columns |= {"gene_id": annotation.gene_ids, "chrom": genes.chrom, "start": genes.start, "end": genes.end}
    columns |= {"strand": np.array([".", "+", "-"], object)[genes.strand], **means}
    notes = [] if design.has_replicates else [UNREPLICATED_NOTE]
    return take(columns, order), Outcome({"variation_measured": design.has_replicates}, notes, table.header.warnings)


def _met(units: Located, features: Located) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The features that overlap any of the units, and their ranges of rows."""
    first, last = overlap_ranges(units, features)
    rows = np.flatnonzero(last > first)
    return rows, first[rows], last[rows]
