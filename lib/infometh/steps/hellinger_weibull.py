"""From count tables to each sample's divergences from a reference, its noise model and its potential signal."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from infometh.core.arguments import PathLike
from infometh.core.columns import Columns, concatenate, take
from infometh.core.errors import SettingError, require_choice, require_range
from infometh.core.outcome import Summary
from infometh.core.parallel import ordered_map
from infometh.core.progress import Progress, no_progress
from infometh.defaults import common
from infometh.defaults import signal as defaults
from infometh.formats import counts as count_tables
from infometh.formats.counts import CONTEXTS, STRANDS, Sample, Sites
from infometh.formats.outputs import Outputs
from infometh.formats.tables.header import Header, history
from infometh.formats.tables.table import TableWriter
from infometh.methylit.comparison import GROUPS, Counts, Design
from infometh.methylit.potential import ContextModel, fit_context
from infometh.steps.shared import signal_details

# Priors and noise models are fitted to evenly spaced sites, at most this many of each context.
_FITTED_SITES = 120_000
# Arrays of this many counts stay in the processor's cache.
_BLOCK_CELLS = 1 << 17

Files = PathLike | Sequence[PathLike]
Names = Sequence[str] | None


def hellinger_weibull(
    control: Files,
    treatment: Files,
    output: PathLike,
    *,
    reference: Files | None = None,
    external: Files | None = None,
    control_names: Names = None,
    treatment_names: Names = None,
    reference_names: Names = None,
    external_names: Names = None,
    genome: PathLike | None = None,
    context: str | Sequence[str] | None = None,
    merge_strands: bool = False,
    format: str | None = None,
    columns: str | Sequence[str] | None = None,
    method: str = common.METHOD,
    pool: str = defaults.POOL,
    levels: str = defaults.LEVELS,
    model: str | None = None,
    min_coverage: int = defaults.MIN_COVERAGE,
    alpha: float = defaults.ALPHA,
    min_tv: float | None = None,
    all_sites: bool = False,
    seed: int = common.SEED,
    threads: int = common.THREADS,
    progress: Progress = no_progress,
) -> Summary:
    """Measure every sample against a reference, model its divergences as noise, and write the sites in the tail.

    Without `reference` samples, each control is measured against the other controls, and the treatments against the
    same pools. `external` samples are measured too but belong to neither group. `model` and `min_tv` default to what
    the `method` uses.
    """
    require_choice("--method", method, common.METHODS)
    model = model or defaults.MODEL[method]
    min_tv = defaults.MIN_TV[method] if min_tv is None else min_tv
    require_choice("--pool", pool, defaults.POOLS)
    require_choice("--levels", levels, defaults.LEVEL_KINDS)
    require_choice("--model", model, defaults.MODELS)
    require_range("--min-coverage", min_coverage, 1)
    require_range("--alpha", alpha, 0, 1)
    require_range("--min-tv", min_tv, 0, 1)
    require_range("--seed", seed, 0)
    samples = count_tables.group_samples(
        {
            "control": (control, control_names),
            "treatment": (treatment, treatment_names),
            "external": (external, external_names),
            "reference": (reference, reference_names),
        }
    )
    n_control, n_treatment, n_external, n_reference = (
        sum(sample.group == group for sample in samples) for group in (*GROUPS, "reference")
    )
    if not (n_control and n_treatment):
        raise SettingError("--control and --treatment each need at least one count table.")
    design = Design(
        n_control, n_treatment, n_external, n_reference, method == "published", pool, levels == "bayesian", model,
        min_coverage, alpha, min_tv, seed,
    )  # fmt: skip
    settings = {"method": method, "pool": pool, "levels": levels, "model": model, "min_coverage": min_coverage}
    settings |= {"alpha": alpha, "min_tv": min_tv, "all_sites": all_sites, "merge_strands": merge_strands, "seed": seed}
    header = _header(samples, design, settings)
    reading: dict[str, Any] = {"context": context, "merge_strands": merge_strands, "format": format, "columns": columns}
    with (
        Outputs([genome, *(path for sample in samples for path in sample.paths)]) as outputs,
        TableWriter(outputs, output, header, threads) as writer,
        count_tables.open_counts(samples, genome=genome, threads=threads, progress=progress, **reading) as counts,
    ):
        header.contigs = counts.contigs
        progress("fitting noise models", 0)
        spaced = _spaced_sites(counts)
        models = dict(
            zip(spaced, ordered_map(partial(fit_context, design=design), spaced.values(), threads), strict=True)
        )
        totals = _write_signal(writer, counts, models, all_sites, threads, progress)
        for name, fitted in models.items():
            header.details["contexts"][name] = signal_details.describe_context(
                name, samples, counts, fitted, spaced[name], totals[name]
            )
        header.details["counts"] = counts.summary
        header.details["warnings"] = counts.warnings + signal_details.warnings(design, header.details["contexts"])
    notes = counts.notes + signal_details.notes(design, header.details)
    return header.details | {"rows": writer.n_rows, "notes": notes}


def _header(samples: Sequence[Sample], design: Design, settings: dict[str, Any]) -> Header:
    names = [sample.name for sample in samples[: len(design.groups)]]
    groups = {sample.name: sample.group for sample in samples}
    return Header(
        "signal",
        samples=names,
        steps=history("hellinger-weibull", settings),
        labels={"strand": list(STRANDS), "context": list(CONTEXTS), "sample": names, "group": list(GROUPS)},
        details={"groups": groups, "reference": design.reference, "contexts": {}},
    )


def _counts_at(sites: Sites, rows: np.ndarray) -> Counts:
    return Counts(*(getattr(sites, name).take(rows, axis=-1) for name in Counts._fields))


def _spaced_sites(counts: count_tables.Counts) -> dict[str, Counts]:
    pieces: dict[str, list[Counts]] = {name: [] for name in counts.contexts}
    seen = dict.fromkeys(counts.contexts, 0)
    for sites in counts.chunks():
        for name in counts.contexts:
            # An odd step, because the two strands of a CpG alternate.
            step = -(-counts.n_sites[name] // _FITTED_SITES) | 1
            rows = np.flatnonzero(sites.context == CONTEXTS.index(name))
            pieces[name].append(_counts_at(sites, rows[-seen[name] % step :: step]))
            seen[name] += len(rows)
    return {
        name: Counts(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))
        for name, parts in pieces.items()
    }


def _write_signal(
    writer: TableWriter,
    counts: count_tables.Counts,
    models: dict[str, ContextModel],
    all_sites: bool,
    threads: int,
    progress: Progress,
) -> dict[str, np.ndarray]:
    """Returns, for each context, the sites compared and the hyper- and hypomethylated potential signals per sample."""
    totals = {name: np.zeros((3, len(writer.header.samples)), np.int64) for name in models}
    n_sites, n_done = sum(counts.n_sites.values()), 0
    for rows, tallies, n in ordered_map(partial(_signal_of, models, all_sites), counts.chunks(), threads):
        writer.write(rows)
        for name, tally in tallies:
            totals[name] += tally
        n_done += n
        progress("finding potential signal", n_done / n_sites)
    return totals


def _signal_of(
    models: dict[str, ContextModel], all_sites: bool, sites: Sites
) -> tuple[Columns, list[tuple[str, np.ndarray]], int]:
    parts, tallies = [], []
    for name, rows in _blocks(sites, list(models)):
        site, columns, n_compared = models[name].find(_counts_at(sites, rows), all_sites)
        parts.append({"site": rows[site], **columns})
        signals = [
            np.bincount(columns["sample"][columns["potential"] & side], minlength=len(n_compared))
            for side in (columns["tv"] > 0, columns["tv"] < 0)
        ]
        tallies.append((name, np.array([n_compared, *signals])))
    found = concatenate(parts)
    if len(models) > 1:
        found = take(found, np.argsort(found["site"], kind="stable"))
    site = found.pop("site")
    places = {name: getattr(sites, name)[site] for name in ("chrom", "start", "end", "strand", "context")}
    return places | found, tallies, len(sites)


def _blocks(sites: Sites, contexts: list[str]) -> Iterator[tuple[str, np.ndarray]]:
    size = max(_BLOCK_CELLS // len(sites.methylated), 1024)
    for name in contexts:
        rows = np.flatnonzero(sites.context == CONTEXTS.index(name))
        for first in range(0, len(rows), size):
            yield name, rows[first : first + size]
