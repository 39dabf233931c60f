"""The default method of gene-rank: one test per promoter or region."""

import numpy as np

from infometh.core.columns import Columns, n_rows, take
from infometh.core.intervals import Intervals, Located, overlap_ranges
from infometh.core.progress import Progress
from infometh.formats.genome.annotations import Features, Genes
from infometh.formats.tables.table import Table
from infometh.inference.multiple_testing import adjust
from infometh.ising.differential.description import AVERAGED, N_SUMS, average_sums, averages_from
from infometh.ising.differential.evidence import CHANNELS
from infometh.ising.differential.features import parts_of, score_features
from infometh.ising.differential.windows import N_TERMS, Evidence, evidence_columns, means_from
from infometh.steps.shared.diff_blocks import design_details, diff_blocks, stored_design
from infometh.steps.shared.findings import Findings


def default_ranks(table: Table, annotation: Genes, features: Features, progress: Progress) -> Findings:
    """A row per gene, best first. `features` has the interval to test for each."""
    design, genes, parts = stored_design(table), annotation.genes, parts_of(features)
    n_members = len(design.test if design.paired else design.samples)
    # A feature may lie in several blocks, so its sums are gathered first.
    evidence_sums = np.zeros((len(CHANNELS), len(parts.start), N_TERMS * n_members))
    sums = np.zeros((len(genes), N_SUMS))
    n_done = 0
    for block in diff_blocks(table, [*evidence_columns(design.samples), *AVERAGED]):
        evidence, units = Evidence.from_columns(block, design), Intervals(block["chrom"], block["start"], block["end"])
        rows, first, last = _met(units, parts)
        for channel in range(len(CHANNELS)):
            evidence_sums[channel, rows] += evidence.sums(channel, first, last)
        rows, first, last = _met(units, features)
        sums[rows] += average_sums(block, first, last)
        n_done += n_rows(block)
        progress("Ranking genes", n_done / table.n_rows)

    means = averages_from(sums)
    traits = np.column_stack(
        [means["n_calls"] / means["n_cpgs"].clip(1), means["n_cpgs"], features.end - features.start]
    )
    p_values, scores = score_features(parts, map(means_from, evidence_sums), traits, design)
    order = np.argsort(-scores, kind="stable")
    rank = np.where(np.isnan(scores), np.nan, np.argsort(order) + 1)
    columns: Columns = {"gene": genes.name, "rank": rank, "score": np.round(scores / np.log(10), 4) + 0.0}
    details, notes = design_details(table)
    if design.has_replicates:
        columns |= {"p_value": p_values, "q_value": adjust(p_values)}
    columns |= {"gene_id": annotation.gene_ids, "chrom": genes.chrom, "start": genes.start, "end": genes.end}
    columns |= {"strand": np.array([".", "+", "-"], object)[genes.strand], **means}
    return Findings(take(columns, order), {}, details, notes, list(table.header.details["warnings"]))


def _met(units: Intervals, features: Located) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The features that overlap any of the units, and their ranges of rows."""
    first, last = overlap_ranges(units, features)
    rows = np.flatnonzero(last > first)
    return rows, first[rows], last[rows]
