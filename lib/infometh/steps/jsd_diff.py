"""jsd-diff: from the model tables of two groups to their differences in each genomic unit."""

import zlib
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from infometh.core.arguments import PathLike, as_list
from infometh.core.columns import Columns, n_rows, take
from infometh.core.errors import InputError, SettingError, require_choice, some_of
from infometh.core.outcome import Summary
from infometh.core.parallel import ordered_map
from infometh.core.progress import Progress, no_progress
from infometh.defaults import common
from infometh.defaults import ising as defaults
from infometh.formats.files import same_file_twice
from infometh.formats.outputs import Outputs
from infometh.formats.tables.header import Header, history
from infometh.formats.tables.site_tables import aligned_blocks
from infometh.formats.tables.table import Table, TableWriter
from infometh.formats.tracks import TrackWriter
from infometh.ising.differential.blocks import compare_block
from infometh.ising.differential.comparison import SENSITIVITY
from infometh.ising.differential.design import Design
from infometh.ising.settings import FitSettings
from infometh.ising.sites import Sites
from infometh.steps.shared.model_tables import stored_settings

_TRACKS = ("JSD", "dMML", "dNME", "DMU", "DEU")
_GROUP_LABEL = "test_group-VS-reference_group"
# Most systems let a process hold 1,024 files open.
_MOST_TRACK_FILES = 900
# Columns that need fewer than the six decimals of the paper's tracks, by the start of their name.
_ROUGH = ("level", "linkage", "spread", "observed", "jsd_noise", "dnme_excess", "mml_", "nme_")
_AVERAGED = ("jsd", "jsd_noise", "dmml", "dnme", "mml_test", "mml_reference", "nme_test", "nme_reference")


def jsd_diff(
    test: PathLike | Sequence[PathLike],
    reference: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    paired: bool = False,
    method: str = common.METHOD,
    sensitivity: bool = False,
    tracks: PathLike | None = None,
    track_format: str = defaults.TRACK_FORMAT,
    threads: int = common.THREADS,
    progress: Progress = no_progress,
) -> Summary:
    """Compare the test and the reference models of ising-fit in each GU, and write the table for dmr-call.

    Differences are test minus reference. The default method fits all samples on one set of regions and reports the
    JSD that sampling alone would give. "published" fits each on the fixed grid and compares every pair. With `paired`,
    test[i] and reference[i] come from one individual. `sensitivity` adds dESI, dMSI, dCAP and dRDE. `tracks` is a
    folder for genome-browser tracks, as "bedgraph", "bigwig" or "both".
    """
    require_choice("--method", method, common.METHODS)
    require_choice("--track-format", track_format, defaults.TRACK_FORMATS)
    tables, design = _open_models(test, reference, paired)
    settings = _common_settings(tables, method)
    parents = [table.header for table in tables]
    names = _unique([parent.samples[0] for parent in parents])
    test_pairs, null_pairs = design.test_pairs(settings.is_published), design.null_pairs(settings.is_published)
    pairs = test_pairs + null_pairs
    labels = [_GROUP_LABEL] * design.has_replicates
    if settings.is_published or not design.has_replicates:
        labels += [f"{names[first]}-VS-{names[second]}" for first, second in pairs]
    details = {
        "method": method,
        "gu_size": settings.gu_size,
        "paired": paired,
        "test": [names[i] for i in design.test],
        "reference": [names[i] for i in design.reference],
        "comparisons": [
            {"column": f"jsd_{i + 1}", "first": names[first], "second": names[second], "null": i >= len(test_pairs)}
            for i, (first, second) in enumerate(pairs)
        ],
    }
    steps = history("jsd-diff", {"method": method, "paired": paired, "sensitivity": sensitivity}, parents)
    header = Header("diff", names, parents[0].contigs, steps, details=details)
    lengths = np.array(list(header.contigs.values()))
    job = _Job(design, pairs, settings, sensitivity, lengths, n_tracked=len(labels) if tracks is not None else 0)

    totals: Counter[str] = Counter()
    with Outputs(table.path for table in tables) as outputs, ExitStack() as files:
        writer = files.enter_context(TableWriter(outputs, output, header, threads))
        track_writers = []
        if tracks is not None:
            track_names = [*_TRACKS, *(f"d{name.upper()}" for name in SENSITIVITY * sensitivity)]
            _require_few_tracks(len(labels) * len(track_names) * (1 + (track_format == "both")))
            track_writers = [
                files.enter_context(TrackWriter(outputs, tracks, label, header.contigs, track_names, track_format))
                for label in labels
            ]
        for block in ordered_map(job.run, aligned_blocks(tables, settings.region_size), threads):
            writer.write(block.table)
            for track_writer, columns in zip(track_writers, block.tracks, strict=True):
                track_writer.write(columns)
            totals.update(block.totals)
            progress("Comparing", totals["sites"] / tables[0].n_rows)
        if not totals["compared"]:
            way_out = "Use the default --method, or check" if settings.is_published else "Check"
            raise InputError(
                f"No GU has a value in both a test and a reference sample, such as {tables[0].path} and "
                f"{tables[-1].path}. {way_out} that they cover the same part of the genome."
            )
        figures = _figures(totals, names)
        details |= figures
    return {key: details[key] for key in ("method", "paired", "test", "reference")} | figures | _notes(details)


def _open_models(
    test: PathLike | Sequence[PathLike], reference: PathLike | Sequence[PathLike], paired: bool
) -> tuple[list[Table], Design]:
    first, second = as_list(test), as_list(reference)
    if not first or not second:
        raise SettingError("A comparison needs two groups. Give at least one model to --test and one to --reference.")
    if paired and len(first) != len(second):
        raise SettingError(
            f"--paired needs as many --test models as --reference models, but there are {len(first)} and "
            f"{len(second)}. List the two samples of each individual in the same order."
        )
    tables = [Table(path, "model") for path in first + second]
    if twice := same_file_twice(first + second):
        raise SettingError(f"{twice[1]} is given twice, but a sample is no replicate of itself. Give it once.")
    return tables, Design(tuple(range(len(first))), tuple(range(len(first), len(tables))), paired)


def _common_settings(tables: Sequence[Table], method: str) -> FitSettings:
    """The models' settings under this method. Bounds are kept only if the user chose them."""
    settings = [
        replace(own, method=method, bounds=() if own.bounds == defaults.BOUNDS[own.method] else own.bounds)
        for own in (stored_settings(table.header) for table in tables)
    ]
    for table, own in zip(tables, settings, strict=True):
        if odd := [
            f"--{name.replace('_', '-')}" for name, value in vars(own).items() if value != vars(settings[0])[name]
        ]:
            raise InputError(
                f"{table.path} and {tables[0].path} were fitted with different {' and '.join(odd)}. "
                "Run ising-fit with the same options on every sample."
            )
    return settings[0]


def _unique(names: Sequence[str]) -> list[str]:
    found: list[str] = []
    for name in names:
        candidate, copy = name, 1
        while candidate in found:
            copy += 1
            candidate = f"{name}_{copy}"
        found.append(candidate)
    return found


def _require_few_tracks(n_files: int) -> None:
    if n_files > _MOST_TRACK_FILES:
        raise SettingError(
            f"--tracks would write {n_files:,} files, for every pair of samples; the limit is {_MOST_TRACK_FILES}. "
            "Use --paired or the default --method, or leave --tracks out: the table has the JSD of every pair."
        )


class _Block(NamedTuple):
    table: Columns
    tracks: list[Columns]
    totals: dict[str, float]


@dataclass(frozen=True)
class _Job:
    design: Design
    pairs: list[tuple[int, int]]
    settings: FitSettings
    sensitivity: bool
    contig_lengths: np.ndarray
    n_tracked: int

    def run(self, parts: list[Columns]) -> _Block:
        samples = [Sites.from_columns(part) for part in parts]
        pairs_in_full = self.n_tracked > 1
        found = compare_block(samples, self.design, self.pairs, self.settings, self.sensitivity, pairs_in_full)
        places = samples[0].cells(found.edges[:-1], self.settings.gu_size, self.contig_lengths)
        figures = {name: found.groups[name] for name in ("jsd", "dmml", "dnme", "dmu", "deu")} | found.groups
        for name in found.samples[0]:
            figures |= {f"{name}_{i + 1}": columns[name] for i, columns in enumerate(found.samples)}
        figures |= {f"jsd_{i + 1}": columns["jsd"] for i, columns in enumerate(found.pairs)}

        kept = np.flatnonzero(np.isfinite(found.groups["dmml"]))
        table = take(places | {"n_cpgs": np.diff(found.edges), "n_calls": found.n_calls}, kept)
        for name, values in figures.items():
            table[name] = values[kept].round(3 if name.startswith(_ROUGH) else 6).astype(np.float32) + np.float32(0)
        tracks = [places | columns for columns in [found.groups, *found.pairs][: self.n_tracked]]

        totals = {"sites": n_rows(parts[0]), "units": n_rows(places), "compared": len(kept)}
        sums = {name: np.nansum(table[name], dtype=np.float64) for name in _AVERAGED if name in table}
        calls = {f"calls_{i}": sites.counts.sum() for i, sites in enumerate(samples)}
        checksums = {f"checksum_{i}": zlib.crc32(sites.counts.data) for i, sites in enumerate(samples)}
        return _Block(table, tracks, totals | sums | calls | checksums)


def _figures(totals: Counter[str], names: Sequence[str]) -> Summary:
    calls = [int(totals[f"calls_{i}"]) for i in range(len(names))]
    checksums = [totals[f"checksum_{i}"] for i in range(len(names))]
    twins = [name for name, checksum in zip(names, checksums, strict=True) if checksums.count(checksum) > 1]
    return {
        "units": {"compared": totals["compared"], "without_a_value_in_a_group": totals["units"] - totals["compared"]},
        "means": {name: round(totals[name] / totals["compared"], 4) for name in _AVERAGED if name in totals},
        "calls": dict(zip(names, calls, strict=True)),
        "warnings": [f"Some samples are copies of one another: {some_of(twins)}. Check the files."] if twins else [],
    }


def _notes(details: Summary) -> Summary:
    means = details["means"]
    noise = f" (sampling alone would give {means['jsd_noise']:.3f})" if "jsd_noise" in means else ""
    return {
        "notes": [
            f"Compared {len(details['test'])} test with {len(details['reference'])} reference samples in "
            f"{details['units']['compared']:,} GUs: mean JSD {means['jsd']:.3f}{noise}, mean dMML {means['dmml']:+.3f}."
        ]
    }
