"""dmr-call: differentially methylated regions."""

from collections.abc import Sequence

from infometh.core.arguments import PathLike, as_list
from infometh.core.columns import n_rows
from infometh.core.errors import SettingError, require_choice, require_range
from infometh.core.intervals import Intervals
from infometh.core.outcome import Summary
from infometh.core.progress import Progress, no_progress
from infometh.defaults import common, differential, ising, published
from infometh.formats.genome.annotations import read_genes
from infometh.formats.genome.gene_columns import gene_columns
from infometh.formats.outputs import Outputs
from infometh.formats.tables.comparisons import diff_table, read_comparisons
from infometh.formats.tables.header import Header, history
from infometh.formats.tables.table import Table, TableWriter
from infometh.steps.dmr_call.default_method import SearchSettings, default_dmrs
from infometh.steps.dmr_call.published_method import DmrSettings, TrackOutput, published_dmrs
from infometh.steps.shared.diff_blocks import TRACKS_NOTE


def dmr_call(
    diff: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    null: Sequence[PathLike] | None = None,
    genes: PathLike | None = None,
    method: str = common.METHOD,
    bandwidth: Sequence[int] | None = None,
    fdr: float | None = None,
    min_difference: float = differential.MIN_DIFFERENCE,
    correction: str = published.CORRECTION,
    min_covered: float = published.MIN_COVERED,
    tracks: PathLike | None = None,
    track_format: str = ising.TRACK_FORMAT,
    threads: int = common.THREADS,
    progress: Progress = no_progress,
) -> Summary:
    """Find the regions where the test samples differ from the reference samples.

    `diff` is the table from jsd-diff, or JSD tracks of test against reference with those of reference pairs in `null`.
    With `genes`, each region gets the genes it overlaps and the nearest ones. The default method looks for changes of
    the sizes in `bandwidth` and of at least `min_difference`. `correction` and `min_covered` belong to the published
    method, which is also the only one for tracks.
    """
    require_choice("--method", method, common.METHODS)
    require_choice("--correction", correction, published.CORRECTIONS)
    for width in bandwidth or ():
        require_range("--bandwidth", width, 1, published.MAX_BANDWIDTH)
    require_range("--fdr", fdr or 0, 0, 1)
    require_range("--min-covered", min_covered, 0)
    require_range("--min-difference", min_difference, 0, 1)
    require_range("The number of bandwidths", len(bandwidth or ()), 0, differential.MOST_BANDWIDTHS)
    inputs, null = as_list(diff), as_list(null)
    table = diff_table(inputs, null)
    is_default = method == "default" and table is not None
    if is_default and (correction, min_covered) != (published.CORRECTION, published.MIN_COVERED):
        raise SettingError("--correction and --min-covered belong to the paper's method. Add --method published.")
    if not is_default and min_difference != differential.MIN_DIFFERENCE:
        raise SettingError("--min-difference needs the default method and the table from jsd-diff. Leave it out.")
    header = Header("dmrs")
    with Outputs([*inputs, *null, genes]) as outputs, TableWriter(outputs, output, header) as writer:
        data = table if table and is_default else read_comparisons(inputs, null)
        source = data.header
        annotation = read_genes(genes, source.contigs) if genes else None
        track_output = TrackOutput(outputs, tracks, track_format) if tracks else None
        settings: SearchSettings | DmrSettings
        if isinstance(data, Table):
            widths = sorted(set(bandwidth or differential.BANDWIDTHS))
            settings = SearchSettings(widths, common.FDR if fdr is None else fdr, min_difference)
            columns, labels, details, notes, warnings = default_dmrs(data, settings, track_output, threads, progress)
        else:
            widths = sorted(set(bandwidth or [published.BANDWIDTH]))
            settings = DmrSettings(widths, published.FDR if fdr is None else fdr, correction, min_covered)
            columns, labels, details, notes, warnings = published_dmrs(data, settings, track_output, threads, progress)
            notes += data.notes + [TRACKS_NOTE] * (method == "default")
            method = "published"

        if annotation:
            columns |= gene_columns(Intervals(columns["chrom"], columns["start"], columns["end"]), annotation)
            notes, warnings = notes + annotation.notes, warnings + annotation.warnings
        groups: Summary = {group: source.details[group] for group in ("test", "reference") if group in source.details}
        header.samples, header.contigs, header.labels = source.samples, source.contigs, labels
        header.steps = history("dmr-call", {"method": method, **vars(settings)}, [source])
        header.details = {"method": method, "fdr": settings.fdr, **groups, **details, "warnings": warnings}
        writer.write(columns)
    n_dmrs = n_rows(columns)
    result = f"{n_dmrs:,} DMR{'s' * (n_dmrs != 1)}" if n_dmrs else "No DMR"
    return {
        "units": data.n_rows if isinstance(data, Table) else len(data.units.start),
        "dmrs": n_dmrs,
        **({"annotation": annotation.counts} if annotation else {}),
        **header.details,
        "notes": [f"{result} at a false discovery rate of {settings.fdr:g}, by the {method} method.", *notes],
    }
