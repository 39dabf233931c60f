"""methyl-report: one HTML page, and figures and files for other programs, from whichever results exist."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from infometh.core.arguments import PathLike, as_list
from infometh.core.errors import SettingError, require_choice, require_range, some_of
from infometh.core.outcome import Summary
from infometh.core.progress import Progress, no_progress
from infometh.defaults import report as defaults
from infometh.formats.files import first_bytes
from infometh.formats.outputs import Outputs
from infometh.formats.results import ResultFiles, find_results
from infometh.formats.tables.header import Header, history
from infometh.formats.tables.table import write_table
from infometh.report import exports, style
from infometh.report.content import Figure
from infometh.report.page import build_sections, render_page
from infometh.report.results import Results
from infometh.report.similarity import swap_worries
from infometh.steps.methyl_report.inputs import load_results


def methyl_report(
    results: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    genes: PathLike | None = None,
    title: str = defaults.TITLE,
    control_label: str = "control",
    treatment_label: str = "treatment",
    paired: bool = False,
    loci: Sequence[str] = (),
    top_loci: int = defaults.TOP_LOCI,
    figures: PathLike | None = None,
    figure_format: str = defaults.FIGURE_FORMAT,
    gsea: PathLike | None = None,
    igv: PathLike | None = None,
    genome: PathLike | None = None,
    multiqc: PathLike | None = None,
    progress: Progress = no_progress,
) -> Summary:
    """Write a self-contained page from result files of any kind, or folders that hold them.

    `loci` are genes of `genes`, or regions such as "chr1:1,000-5,000", to draw besides the `top_loci` strongest hits.
    The labels are the page's words for the two groups. `paired` says so where no table from jsd_diff does.
    `figures` is a folder for every figure and its data. `gsea`, `igv` and `multiqc` name files for those programs;
    `genome` is the FASTA that the IGV session loads. The summary has the page's "findings" and "worries".
    """
    require_choice("--figure-format", figure_format, defaults.FIGURE_FORMATS)
    require_range("--top-loci", top_loci, 0, defaults.MOST_LOCI)
    loci = as_list(loci)
    if not (control_label.strip() and treatment_label.strip()) or control_label == treatment_label:
        raise SettingError("--control-label and --treatment-label must be two different words.")
    if len(loci) > defaults.MOST_LOCI:
        raise SettingError(f"--loci takes at most {defaults.MOST_LOCI} loci. Make several reports.")
    files = find_results(as_list(results))
    _require_sources(files, gsea, igv, genome)
    with Outputs([*files.paths, genes, genome]) as outputs, style.house_style():
        page = outputs.stage(output)
        ranks, session, table = (None if path is None else outputs.stage(path) for path in (gsea, igv, multiqc))
        loaded = load_results(files, genes, loci, top_loci, progress)
        loaded.group_labels = {"control": control_label, "treatment": treatment_label}
        loaded.paired = paired or bool(loaded.details("diff", "dmrs").get("paired"))
        progress("Drawing figures", 0.0)
        sections = build_sections(loaded)
        findings = [finding for section in sections for finding in section.findings]
        worries = [worry for section in sections for worry in section.worries] + _recorded_warnings(files, loaded)
        page.write_text(render_page(loaded, title, sections, findings, worries), "utf-8", "replace")
        drawn = [item for section in sections for item in section.items if isinstance(item, Figure)]
        for done, figure in enumerate(drawn if figures is not None else ()):
            progress("Drawing figures", (done + len(drawn)) / (2 * len(drawn)))
            _write_figure(outputs, Path(figures or ""), figure, figure_format)
        if ranks:
            ranks.write_bytes(exports.ranked_list(loaded))
        if session and igv is not None:
            session.write_bytes(_igv_session(files, loaded, Path(igv).parent, genome))
        if table:
            table.write_bytes(exports.multiqc_table(loaded, findings))
    to_check = f" It opens with {len(worries)} point{'s' * (len(worries) > 1)} to check." if worries else ""
    return {
        "tables": [table.header.kind for table in files.all_tables()],
        "samples": loaded.groups,
        "figures": [figure.name for figure in drawn],
        "findings": findings,
        "worries": worries,
        "notes": [f"Wrote {output}, with {len(drawn)} figures from {len(files.all_tables())} tables.{to_check}"],
        "warnings": files.warnings,
    }


def _require_sources(files: ResultFiles, gsea: PathLike | None, igv: PathLike | None, genome: PathLike | None) -> None:
    if gsea is not None and files.tables.keys().isdisjoint(["gene-ranks", "dmgs"]):
        raise SettingError("--gsea needs genes to rank. Add the table from gene-rank or dmg-glm to the results.")
    if igv is not None and not (files.bigwigs or files.bedgraphs):
        raise SettingError(
            "--igv needs tracks. Run gu-stats or jsd-diff with --tracks, and add that folder to the results."
        )
    if genome is not None:
        if igv is None:
            raise SettingError("--genome serves only the IGV session. Add --igv, or leave it out.")
        first_bytes(genome)


def _recorded_warnings(files: ResultFiles, results: Results) -> list[str]:
    """What the tools warned of, each once, with the samples it was about."""
    about: dict[str, dict[str, None]] = {warning: {} for warning in files.warnings}
    for table in files.all_tables():
        for warning in table.header.details.get("warnings", ()):
            samples = table.header.samples if table.header.kind in files.by_sample else ()
            about.setdefault(warning, {}).update(dict.fromkeys(samples))
    swaps = [each for own in results.contexts().values() for each in own["suspects"] if each["kind"] == "swapped"]
    for suspect in swaps:
        about.pop(suspect["message"], None)
    recorded = [f"{some_of(samples, 6)}: {warning}" if samples else warning for warning, samples in about.items()]
    return swap_worries(results, list(dict.fromkeys(suspect["sample"] for suspect in swaps))) + recorded


def _write_figure(outputs: Outputs, folder: Path, figure: Figure, figure_format: str) -> None:
    outputs.stage(folder / f"{figure.name}.{figure_format}").write_bytes(style.saved(figure, figure_format))
    header = Header(
        "figure-data", steps=history("methyl-report", {}), details={"title": figure.title, "caption": figure.caption}
    )
    rounded = {
        name: np.round(values.astype(float), 8) if values.dtype.kind == "f" else values
        for name, values in figure.data.items()
    }
    write_table(outputs, folder / f"{figure.name}.tsv", header, rounded)


def _igv_session(files: ResultFiles, results: Results, folder: Path, genome: PathLike | None) -> bytes:
    def relative(path: PathLike) -> str:
        return Path(os.path.relpath(path, folder)).as_posix()

    # A bigWig loads only what is on the screen, so it replaces a bedGraph of the same track.
    tracks = {path.with_suffix(""): (relative(path), "bedgraph") for path in files.bedgraphs}
    tracks |= {path.with_suffix(""): (relative(path), "bw") for path in files.bigwigs}
    places = [f"{list(results.contigs)[locus.chrom]}:{locus.window[0] + 1}-{locus.window[1]}" for locus in results.loci]
    return exports.igv_session(
        sorted(tracks.values()), None if genome is None else relative(genome), next(iter(places), None)
    )
