"""methyl-run: from a sample sheet to the report, through the same steps as the single tools."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from infometh.core.arguments import PathLike, as_list
from infometh.core.errors import SettingError, require_choice, require_range, some_of
from infometh.core.outcome import Summary
from infometh.core.progress import Progress, no_progress
from infometh.defaults import common
from infometh.defaults import run as defaults
from infometh.formats.outputs import Outputs
from infometh.formats.results import DESIGN
from infometh.formats.sample_sheet import CONTROL, REFERENCE, TREATMENT, Design, read_design
from infometh.pipeline import folder as output_folder
from infometh.pipeline.checks import check_inputs
from infometh.pipeline.jobs import out_of_date, run_jobs
from infometh.pipeline.plan import TOOLS, Plan

ToolSettings = Mapping[str, Mapping[str, Any]] | Iterable[tuple[str, Mapping[str, Any]]]


def methyl_run(
    sheet: PathLike,
    output: PathLike,
    *,
    genome: PathLike | None = None,
    genes: PathLike | None = None,
    control: str = CONTROL,
    treatment: str = TREATMENT,
    branch: str = defaults.BRANCH,
    context: Sequence[str] | None = None,
    method: str = common.METHOD,
    fdr: float | None = None,
    tracks: bool = False,
    settings: ToolSettings | None = None,
    stop_after: str | None = None,
    threads: int | None = None,
    progress: Progress = no_progress,
) -> Summary:
    """Run a whole study into the folder `output`, skipping the steps whose results are up to date.

    `sheet` has the columns sample, group, file and optionally pair. `settings` reaches the steps' own options, as in
    ``{"call-methylation": {"min_mapq": 20}}``; give files there as pathlib.Path. `threads` defaults to all the cores
    that the process may use. The other arguments are the options of the methyl-run command.
    """
    require_choice("--branch", branch, defaults.BRANCHES)
    require_choice("--method", method, common.METHODS)
    require_choice("--stop-after", stop_after, (None, *defaults.STOPS))
    contexts = as_list(context) or None
    for name in contexts or ():
        require_choice("--context", name, common.CONTEXTS)
    require_range("--fdr", fdr or 0, 0, 1)
    by_tool = _by_tool(settings or {})
    folder, genome, genes = Path(output), Path(genome) if genome else None, Path(genes) if genes else None

    design, labels = read_design(sheet, control, treatment), {TREATMENT: treatment, CONTROL: control}
    record: dict[str, Any] = {"paired": design.paired, "samples": [asdict(sample) for sample in design.samples]}
    warnings = [f"Left out, being in other groups: {some_of(design.left_out, 10)}."] if design.left_out else []
    if stop_after == "sheet":
        return _write_design(folder, record) | {"notes": [_describe(design, labels)], "warnings": warnings}

    progress("checking the files", 0.0)
    inputs = check_inputs(Path(sheet), design, genome, genes, branch, contexts, by_tool)
    shared = {"method": method} | ({} if fdr is None else {"fdr": fdr})
    jobs = Plan(design, inputs, folder, genome, genes, tracks, shared, by_tool, labels).jobs
    tools = list(dict.fromkeys(job.tool for job in jobs))
    if unused := [tool for tool in by_tool if tool not in tools]:
        raise SettingError(f"--set names {some_of(unused)}, which this study does not run. Remove that setting.")
    data = [path for sample in design.samples for path in design.paths(sample)]
    output_folder.require_usable(folder, jobs, [path for path in (Path(sheet), genome, genes, *data) if path])
    for sample in record["samples"]:
        sample["kind"] = inputs.kinds[sample["id"]]
    record |= {"contexts": inputs.contexts, "tools": tools}
    notes = [_describe(design, labels), *inputs.notes, *_limits(design, tools, genes, tracks)]
    if stop_after == "checks":
        notes.append(f"The sheet and files are in order. A run would call {', '.join(tools)}.")
        return _write_design(folder, record) | {"notes": notes, "warnings": warnings}

    with output_folder.claimed(folder):
        due = out_of_date(jobs)
        current = [job for job in jobs if job not in due]
        previous = output_folder.set_aside(folder, current)
        run_jobs(due, threads or _available_cores(), progress)
        _write_design(folder, record)
    if current:
        notes.append(f"{len(current)} of {len(jobs)} steps were up to date.")
    if previous:
        notes.append(f"Earlier results were moved to {previous}.")
    report = jobs[-1].summary()
    return record | {
        "ran": [job.label for job in due],
        "up_to_date": [job.label for job in current],
        "warnings": list(dict.fromkeys([*warnings, *report["worries"]])),
        "notes": [*notes, *report["findings"], f"The report is {folder / 'report.html'}"],
    }


def _by_tool(settings: ToolSettings) -> dict[str, dict[str, Any]]:
    merged: dict[str, dict[str, Any]] = {}
    for tool, values in settings.items() if isinstance(settings, Mapping) else settings:
        require_choice("The tool in --set", tool, TOOLS)
        merged.setdefault(tool, {}).update(values)
    return merged


def _describe(design: Design, labels: Mapping[str, str]) -> str:
    groups = [
        f"{len(design.group(group))} {label}" + f" ({group})" * (label != group) for group, label in labels.items()
    ]
    references = f", with {n} reference" if (n := len(design.group(REFERENCE))) else ""
    return f"Design: {' against '.join(groups)}{', paired' if design.paired else ''}{references}."


def _limits(design: Design, tools: Sequence[str], genes: Path | None, tracks: bool) -> list[str]:
    """What the user may expect of this run, and will not get."""
    has_ising = "jsd-diff" in tools
    limits = {
        "There are no gene tables without --genes.": not genes,
        "Nothing is tested for significance. Add --genes for genes, or --set site-test for single sites.": {
            "dmr-call", "dmg-glm", "site-test"
        }.isdisjoint(tools) and not design.group(REFERENCE),
        "Methyl-IT compares the groups without the pairing.": design.paired and not has_ising,
        "There are no tracks, which come from the Ising branch.": tracks and not has_ising,
    }  # fmt: skip
    return [text for text, applies in limits.items() if applies]


def _write_design(folder: Path, record: dict[str, Any]) -> Summary:
    with Outputs() as outputs:
        outputs.stage(folder / DESIGN).write_text(json.dumps(record, indent=2) + "\n")
    return record


def _available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
