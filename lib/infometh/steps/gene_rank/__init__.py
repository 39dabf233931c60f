"""gene-rank: genes, or any regions, in order of their change in methylation."""

from collections.abc import Sequence

import numpy as np

from infometh.core.arguments import PathLike, as_list
from infometh.core.errors import InputError, SettingError, require_choice, require_range, some_of
from infometh.core.intervals import Intervals
from infometh.core.outcome import Summary
from infometh.core.progress import Progress, no_progress
from infometh.defaults import common, published
from infometh.formats.genome.annotations import Features, read_genes
from infometh.formats.genome.gene_columns import nearest_named
from infometh.formats.outputs import Outputs
from infometh.formats.tables.comparisons import diff_table, read_comparisons
from infometh.formats.tables.header import Header, history
from infometh.formats.tables.table import Table, TableWriter
from infometh.steps.gene_rank.default_method import default_ranks
from infometh.steps.gene_rank.published_method import RankSettings, published_ranks
from infometh.steps.shared.diff_blocks import TRACKS_NOTE


def gene_rank(
    diff: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    genes: PathLike | None = None,
    regions: PathLike | None = None,
    null: Sequence[PathLike] | None = None,
    dmml: Sequence[PathLike] | None = None,
    method: str = common.METHOD,
    ranking: str | None = None,
    promoter_flank: int = published.PROMOTER_FLANK,
    min_units: int | None = None,
    progress: Progress = no_progress,
) -> Summary:
    """Rank genes by how much their methylation differs between the test and the reference samples.

    `diff` is the table from jsd-diff, or JSD tracks of test against reference with those of reference pairs in `null`.
    With `regions`, those are ranked instead, and `genes` only names the nearest gene of each. The default
    method tests `promoter_flank` bases on each side of a gene's start. `ranking`, `min_units` and `dmml` belong to the
    published method, which is also the only one for tracks.
    """
    require_choice("--method", method, common.METHODS)
    if ranking is not None:
        require_choice("--ranking", ranking, published.RANKINGS)
    require_range("--promoter-flank", promoter_flank, 1)
    if min_units is not None:
        require_range("--min-units", min_units, 1)
    if (ranked_file := regions or genes) is None:
        raise SettingError("There is nothing to rank. Give --genes or --regions.")
    inputs, null, dmml = as_list(diff), as_list(null), as_list(dmml)
    table = diff_table(inputs, [*null, *dmml])
    is_default = method == "default" and table is not None
    if is_default and (ranking or min_units):
        raise SettingError("--ranking and --min-units belong to the paper's method. Add --method published.")
    header = Header("gene-ranks")
    with Outputs([*inputs, *null, *dmml, genes, regions]) as outputs, TableWriter(outputs, output, header) as writer:
        data = table if table and is_default else read_comparisons(inputs, null, dmml)
        source = data.header
        annotation = read_genes(ranked_file, source.contigs)
        settings = RankSettings(ranking, promoter_flank, min_units)
        if isinstance(data, Table):
            features = annotation.genes if regions else _promoters(annotation.genes, promoter_flank)
            found = default_ranks(data, annotation, features, progress)
        else:
            found = published_ranks(data, annotation, settings, bool(regions), progress)
            found.notes.extend(data.notes + [TRACKS_NOTE] * (method == "default"))
            method = "published"
        columns, labels, details, notes, warnings = found

        n_ranked = int((~np.isnan(columns["rank"])).sum())
        if not n_ranked:
            raise InputError(
                f"No feature of {ranked_file} has enough data to be ranked. Check that it is of this genome."
            )
        notes, warnings = notes + annotation.notes, warnings + annotation.warnings
        if regions and genes:
            near = read_genes(genes, source.contigs).genes
            places = Intervals(columns["chrom"], columns["start"], columns["end"])
            columns["nearest_gene"], columns["gene_distance"] = nearest_named(places, near, near.name)
        elif not regions and not annotation.genes.strand.any():
            how = (
                "each gene was tested whole, with both flanks" if is_default else "promoters were put at the left ends"
            )
            warnings.append(f"The annotation has no strands, so {how}. For promoters, give GTF, GFF3 or BED6.")
        header.samples, header.contigs, header.labels = source.samples, source.contigs, labels
        header.steps = history("gene-rank", {"method": method, **vars(settings), "regions": bool(regions)}, [source])
        header.details = {"method": method, **details, "warnings": warnings}
        writer.write(columns)
    what = "regions" if regions else "genes"
    result = f"Ranked {n_ranked:,} of {len(annotation.genes):,} {what} by the {method} method"
    return {
        "annotation": annotation.counts,
        "ranked": n_ranked,
        "too_little_data": len(annotation.genes) - n_ranked,
        **header.details,
        "notes": [f"{result}; first come {some_of(columns['gene'][: min(n_ranked, 3)])}.", *notes],
    }


def _promoters(genes: Features, flank: int) -> Features:
    """Without strands either end may be the start, so the interval holds both."""
    return genes.promoters(flank, flank) if genes.strand.any() else genes.flanked(flank, flank)
