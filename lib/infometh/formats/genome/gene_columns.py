"""The columns that say which genes a region lies in or near."""

import numpy as np

from infometh.commands.base.shared import PROMOTER_FLANK
from infometh.core.columns import Columns
from infometh.core.intervals import Intervals, Located, nearest, neighbours, overlap_pairs
from infometh.formats.genome.annotations import Genes
from infometh.formats.tables.arrow import MISSING_TEXT


def gene_columns(regions: Located, annotation: Genes) -> Columns:
    """The genes and promoters that each region overlaps, the nearest gene and transcription start, and the next
    one on each side.

    A distance counts the bases in between; it is negative for a gene on the left.
    """
    genes, transcripts = annotation.genes, annotation.transcripts
    region, promoter = overlap_pairs(regions, transcripts.promoters(PROMOTER_FLANK, PROMOTER_FLANK))
    promoter_pairs = np.unique(np.stack([region, annotation.gene_of[promoter]]), axis=1)
    starts = Intervals(transcripts.chrom, transcripts.tss, transcripts.tss + 1)
    columns = {
        "genes": _listed(len(regions.start), *overlap_pairs(regions, genes), genes.name),
        "promoters": _listed(len(regions.start), promoter_pairs[0], promoter_pairs[1], genes.name),
    }
    kinds: dict[str, tuple[Located, np.ndarray]] = {
        "gene": (genes, genes.name),
        "tss": (starts, genes.name[annotation.gene_of]),
    }
    for kind, (features, names) in kinds.items():
        columns[f"nearest_{kind}"], columns[f"{kind}_distance"] = nearest_named(regions, features, names)
    for kind, (features, names) in kinds.items():
        left, right = neighbours(regions, features)
        gaps = features.end[left] - regions.start, features.start[right] - regions.end
        for side, index, gap in zip(("left", "right"), (left, right), gaps, strict=True):
            columns[f"{side}_{kind}"], columns[f"{side}_{kind}_distance"] = _named(index, gap, names)
    return columns


def nearest_named(regions: Located, features: Located, names: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return _named(*nearest(regions, features), names)


def _named(index: np.ndarray, distance: np.ndarray, names: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.where(index >= 0, names[index], MISSING_TEXT), np.where(index >= 0, distance, np.nan)


def _listed(n_regions: int, region: np.ndarray, gene: np.ndarray, names: np.ndarray) -> np.ndarray:
    edges, listed = np.searchsorted(region, np.arange(n_regions + 1)).tolist(), names[gene].tolist()
    return np.array([",".join(listed[edges[i] : edges[i + 1]]) or MISSING_TEXT for i in range(n_regions)], object)
