"""gu-stats: from a model table to the statistics of its genomic units."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from itertools import pairwise

import numpy as np

from infometh.commands.gu_stats import GuStats
from infometh.core.arguments import PathLike
from infometh.core.columns import Columns, concatenate, take
from infometh.core.details import SampleDetails
from infometh.core.errors import InputError, some_of
from infometh.core.outcome import Outcome
from infometh.core.parallel import ordered_map
from infometh.formats.outputs import Outputs
from infometh.formats.tables.header import Header, history
from infometh.formats.tables.site_tables import MODEL_COLUMNS, aligned_blocks, stored_fits
from infometh.formats.tables.table import Table, TableWriter
from infometh.formats.tracks import TrackWriter
from infometh.ising.classes import CLASS_NAMES
from infometh.ising.regions import NO_READS, OK, STATUSES, Regions, count_statuses, explain_rest
from infometh.ising.settings import FitSettings
from infometh.ising.sites import Sites, grid_edges
from infometh.ising.units import SENSITIVITY_COLUMNS, unit_pmfs, unit_statistics

_N_BINS = 20
_ROUGH_COLUMNS = ("observed", "mml_se", "nme_se")


def run(settings: GuStats) -> Outcome:
    table, sensitivity = Table(settings.model, "model"), settings.sensitivity
    source, fitted = table.header, table.header.details_as(SampleDetails)
    fit = FitSettings(**fitted["fit"])
    steps = history("gu-stats", settings.recorded(), [source])
    header = Header("gu-stats", source.samples, source.contigs, steps, {"status": list(STATUSES)})
    header.warnings = source.warnings
    work = partial(
        _describe, settings=fit, lengths=source.contig_lengths, sensitivity=sensitivity, errors=not fit.is_published
    )
    blocks = (_with_regions(rows, table, fit) for (rows,) in aligned_blocks([table], fit.region_size, MODEL_COLUMNS))
    tally = _Tally()
    with Outputs(settings.inputs) as outputs, ExitStack() as files:
        writers: list[TableWriter | TrackWriter] = []
        writers.append(files.enter_context(TableWriter(outputs, settings.output, header, settings.threads)))
        if settings.tracks is not None:
            measures = ["mml", "nme", *CLASS_NAMES, *(SENSITIVITY_COLUMNS if sensitivity else ())]
            names, label = [name.upper() for name in measures], source.samples[0]
            tracks = TrackWriter(outputs, settings.tracks, label, source.contigs, names, settings.track_format)
            writers.append(files.enter_context(tracks))
        for units, is_listed in ordered_map(work, blocks, settings.threads):
            listed = units if is_listed.all() else take(units, is_listed)
            for writer in writers:
                writer.write(listed)
            tally.add(units)
            settings.progress("Describing GUs", tally.n_sites / table.n_rows)
        facts = tally.facts()
        inherited = SampleDetails(fit=fitted["fit"], regions=fitted["regions"])
        if "quality" in fitted:
            inherited["quality"] = fitted["quality"]
        header.details = inherited | facts
    means = facts["means"]
    note = f"{tally.units['ok']:,} of {tally.units.total():,} GUs have a value"
    note += f", with mean MML {means['mml']:.3f} and mean NME {means['nme']:.3f}." if means else "."
    return Outcome({"sample": source.samples[0], **facts}, [note + explain_rest(tally.units)], outputs.warnings)


def model_windows(model: PathLike, windows: Sequence[tuple[str, int, int]]) -> list[tuple[Columns, list[np.ndarray]]]:
    """For each (chrom, start, end), the GUs that overlap it and their level distributions.

    The columns are those of gu-stats, without standard errors. A distribution is P(k of the GU's CpGs are methylated).
    """
    table = Table(model, "model")
    settings, lengths = FitSettings(**table.header.details_as(SampleDetails)["fit"]), table.header.contig_lengths
    codes, size = {name: code for code, name in enumerate(table.header.contigs)}, settings.region_size
    if unknown := [chrom for chrom, _, _ in windows if chrom not in codes]:
        raise InputError(f"{model} has no contig {some_of(unknown)}. Use the names of its genome.")
    reaches = [(codes[chrom], start // size * size, -(-end // size) * size) for chrom, start, end in windows]

    def rows_in(chunk: Columns, code: int, start: int, end: int) -> slice:
        first, last = np.searchsorted(chunk["chrom"], (code, code + 1))
        return slice(*(first + np.searchsorted(chunk["start"][first:last], (start, end))))

    needed = {
        number
        for number, chunk in enumerate(table.chunks(("chrom", "start")))
        if any(len(chunk["start"][rows_in(chunk, *reach)]) for reach in reaches)
    }
    pieces: list[list[Columns]] = [[] for _ in windows]
    for chunk in table.chunks(MODEL_COLUMNS, only=needed):
        for found, reach in zip(pieces, reaches, strict=True):
            found.append({name: values.copy() for name, values in take(chunk, rows_in(chunk, *reach)).items()})

    results = []
    for found, (_, start, end) in zip(pieces, windows, strict=True):
        sites, regions = _with_regions(concatenate(found), table, settings)
        units, _ = _describe((sites, regions), settings, lengths, sensitivity=False, errors=False)
        edges = grid_edges(sites, settings.gu_size)
        pmfs = unit_pmfs(sites, regions, edges)
        inside = np.flatnonzero((units["end"] > start) & (units["start"] < end))
        results.append(
            (take(units, inside), [pmfs[edges[unit] + unit : edges[unit + 1] + unit + 1] for unit in inside])
        )
    return results


def _with_regions(columns: Columns, table: Table, settings: FitSettings) -> tuple[Sites, Regions]:
    sites = Sites.from_columns(columns)
    edges, status, theta, misfit = stored_fits(columns)
    partitions = grid_edges(sites, settings.region_size), edges, grid_edges(sites, settings.gu_size)
    is_nested = all(np.isin(coarse, fine, kind="table").all() for coarse, fine in pairwise(partitions))
    if not is_nested or np.isnan(theta[status == OK]).any():
        raise table.fault("has broken regions: it was edited or is damaged")
    return sites, Regions(edges, status, theta, np.full(len(status), np.nan), misfit)


def _describe(
    block: tuple[Sites, Regions], settings: FitSettings, lengths: np.ndarray, sensitivity: bool, errors: bool
) -> tuple[Columns, np.ndarray]:
    """The rows of a block's GUs, and which of them lie in a region with reads."""
    sites, regions = block
    edges = grid_edges(sites, settings.gu_size)
    units = sites.cells(edges[:-1], settings.gu_size, lengths)
    for name, values in unit_statistics(sites, regions, settings, sensitivity, errors).items():
        if values.dtype == np.float64:
            values = values.round(4 if name in _ROUGH_COLUMNS else 6).astype(np.float32)
        units[name] = values
    return units, np.repeat(regions.status != NO_READS, np.diff(np.searchsorted(edges, regions.edges)))


class _Tally:
    def __init__(self) -> None:
        self.n_sites = 0
        self.units: Counter[str] = Counter()
        self._sums = {"mml": 0.0, "nme": 0.0}
        self._histograms = {name: np.zeros(_N_BINS, np.int64) for name in self._sums}
        self._classes: dict[str, Counter[str]] = {name: Counter() for name in CLASS_NAMES}

    def add(self, units: Columns) -> None:
        self.n_sites += int(units["n_cpgs"].sum())
        self.units.update(count_statuses(units["status"]))
        has_value = units["status"] == OK
        for name, histogram in self._histograms.items():
            values = units[name][has_value]
            self._sums[name] += float(values.sum(dtype=np.float64))
            histogram += np.bincount(np.minimum(values * _N_BINS, _N_BINS - 1).astype(np.intp), minlength=_N_BINS)
        for name, counter in self._classes.items():
            counter.update({label: np.count_nonzero(units[name] == code) for code, label in CLASS_NAMES[name].items()})
        self._classes["var"]["unclassified"] += int(np.sum((units["meth"] == 0) & np.isnan(units["var"])))

    def facts(self) -> SampleDetails:
        n_values = self.units["ok"]
        histograms = {name: counts.tolist() for name, counts in self._histograms.items()}
        return {
            "units": dict(sorted(self.units.items())),
            "means": {name: round(total / n_values, 6) for name, total in self._sums.items() if n_values},
            "histograms": {"edges": [i / _N_BINS for i in range(_N_BINS + 1)], **histograms},
            "classes": {name: {label: int(n) for label, n in counts.items()} for name, counts in self._classes.items()},
        }
