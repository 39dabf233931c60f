"""site-test: compare two groups at each cytosine."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO

import numpy as np

from infometh.commands.site_test import SiteTest
from infometh.core.codes import CONTEXT_LABELS, STRAND_LABELS
from infometh.core.columns import Columns
from infometh.core.counts import CountBlock
from infometh.core.details import SiteTestDetails, TestedSites
from infometh.core.errors import InputError, SettingError
from infometh.core.outcome import Alert, Outcome
from infometh.core.parallel import ordered_map
from infometh.core.progress import Progress
from infometh.core.samples import CONTROL, TREATMENT
from infometh.formats.counts.reader import JoinedCounts, open_compared
from infometh.formats.counts.samples import group_samples
from infometh.formats.outputs import Outputs, scratch_file
from infometh.formats.sample_sheet import with_columns
from infometh.formats.tables.header import Header, history
from infometh.formats.tables.table import TableWriter
from infometh.inference.multiple_testing import QCurve, q_curve
from infometh.steps.site_test.tester import Tester, pooled_levels

# Small inputs get every draw. Large ones stop at a site once this many draws have reached its statistic.
_LEAST_ENOUGH, _ENOUGH_IN_ALL = 10, 3_000_000


def run(settings: SiteTest) -> Outcome:
    files = {
        CONTROL: (settings.control, settings.control_names),
        TREATMENT: (settings.treatment, settings.treatment_names),
    }
    samples = with_columns(group_samples(files), settings.samples)
    n_control, fdr = len(samples.having(CONTROL)), settings.fdr
    if settings.min_samples > (smaller := min(n_control, len(samples) - n_control)):
        raise SettingError(f"A group has {smaller} sample(s), fewer than --min-samples {settings.min_samples}.")
    labels = {"strand": list(STRAND_LABELS), "context": list(CONTEXT_LABELS)}
    steps = history("site-test", settings.recorded())
    header = Header("site-tests", samples.names, steps=steps, labels=labels, sheet=samples)
    with (
        Outputs(settings.inputs) as outputs,
        TableWriter(outputs, settings.output, header, settings.threads) as writer,
        open_compared(samples, settings) as counts,
        scratch_file() as scratch,
    ):
        header.contigs = counts.contigs
        tester = Tester(n_control, settings, enough=max(_LEAST_ENOUGH, _ENOUGH_IN_ALL // sum(counts.n_sites.values())))
        if len(samples) > 2 and not tester.published:
            tester.dispersions = {CONTEXT_LABELS.index(name): tester.fit(counts, name) for name in counts.contexts}
        curves = _test_all(counts, tester, scratch)
        results = {name: _Result() for name in counts.contexts}
        for rows in _rows(counts, tester, scratch, curves):
            for name, result in results.items():
                result.add(rows, rows["context"] == CONTEXT_LABELS.index(name))
            wanted = np.flatnonzero(rows["significant"]) if settings.significant_only else slice(None)
            writer.write({name: values[wanted] for name, values in rows.items()})
        contexts = {name: _details(counts, tester, name, result) for name, result in results.items()}
        header.details = SiteTestDetails(counts=counts.summary, contexts=contexts)
        header.warnings = counts.warnings + _design_warnings(len(samples), settings.method)
    notes = [
        f"{name}: {each['n_significant']:,} of {each['n_tested']:,} tested sites differ at FDR {fdr:g} "
        f"({each['n_hyper']:,} higher and {each['n_hypo']:,} lower in treatment)."
        for name, each in contexts.items()
    ]
    if tester.dispersions and not any(each["n_significant"] for each in contexts.values()):
        notes.append("A single site needs many reads or replicates to stand out; dmg-glm tests whole genes instead.")
    return Outcome({"groups": samples.roles, **header.details}, counts.notes + notes, header.warnings)


def _test_all(counts: JoinedCounts, tester: Tester, scratch: IO[bytes]) -> dict[int, QCurve]:
    """Put each chunk's results in `scratch`, and return each context's q as a function of -ln p."""
    minus_log_p = {CONTEXT_LABELS.index(name): np.empty(n_sites) for name, n_sites in counts.n_sites.items()}
    n_tested = dict.fromkeys(minus_log_p, 0)
    chunks = _with_progress(counts, "testing sites", tester.settings.progress)
    for context, results in ordered_map(tester.run, chunks, tester.settings.threads):
        np.save(scratch, results)
        for code, values in minus_log_p.items():
            p = results[0, context == code]
            values[n_tested[code] :][: len(p)] = -np.log(p)
            n_tested[code] += len(p)
    if not any(n_tested.values()) and not (tester.published and tester.settings.min_tv):
        raise InputError(
            f"No site has {tester.settings.min_coverage} reads from {tester.settings.min_samples} sample(s) in both "
            "groups. Lower --min-coverage or --min-samples, or check the tables."
        )
    for code, values in minus_log_p.items():
        values[: n_tested[code]].sort()
    return {code: q_curve(values[: n_tested[code]], np.negative, "BH") for code, values in minus_log_p.items()}


def _with_progress(counts: JoinedCounts, task: str, progress: Progress) -> Iterator[CountBlock]:
    n_seen = 0
    for sites in counts.chunks():
        yield sites
        n_seen += len(sites)
        progress(task, n_seen / sum(counts.n_sites.values()))


def _rows(counts: JoinedCounts, tester: Tester, scratch: IO[bytes], curves: dict[int, QCurve]) -> Iterator[Columns]:
    def columns_of(chunk: tuple[CountBlock, np.ndarray]) -> Columns:
        (sites, tables), (p, pooled_p, effect, statistic) = tester.select(chunk[0]), chunk[1]
        q = np.empty(len(p))
        for code, curve in curves.items():
            rows = sites.context == code
            q[rows] = np.exp(curve(-np.log(p[rows])))
        control, treatment = pooled_levels(tables)
        return {
            "chrom": sites.chrom,
            "start": sites.start,
            "end": sites.end,
            "strand": sites.strand,
            "context": sites.context,
            "methylated_control": tables[0],
            "coverage_control": tables[0] + tables[1],
            "methylated_treatment": tables[2],
            "coverage_treatment": tables[2] + tables[3],
            "level_control": _short(control),
            "level_treatment": _short(treatment),
            "tv": _short(treatment - control),
            **({} if tester.settings.test == "fisher" else {"statistic": _short(statistic)}),
            "design_effect": _short(effect),
            "p_pooled": pooled_p,
            "p_value": p,
            "q_value": np.maximum(q, p),
            "significant": (q < tester.settings.fdr) & tester.is_large(tables),
        }

    scratch.seek(0)
    chunks = ((sites, np.load(scratch)) for sites in _with_progress(counts, "writing", tester.settings.progress))
    return ordered_map(columns_of, chunks, tester.settings.threads)


def _short(values: np.ndarray) -> np.ndarray:
    return (values.round(4) + 0.0).astype(np.float32)


@dataclass
class _Result:
    n_hyper: int = 0
    n_hypo: int = 0
    p_histogram: np.ndarray = field(default_factory=lambda: np.zeros(20, np.int64))

    def add(self, rows: Columns, mask: np.ndarray) -> None:
        tv = rows["tv"][mask & rows["significant"]]
        self.n_hyper += int((tv >= 0).sum())
        self.n_hypo += int((tv < 0).sum())
        self.p_histogram += np.bincount((rows["p_value"][mask] * 20).astype(np.int64).clip(0, 19), minlength=20)


def _details(counts: JoinedCounts, tester: Tester, context: str, result: _Result) -> TestedSites:
    dispersion = tester.dispersions.get(CONTEXT_LABELS.index(context))
    return {
        "n_sites": counts.n_sites[context],
        "n_tested": int(result.p_histogram.sum()),
        "n_significant": result.n_hyper + result.n_hypo,
        "n_hyper": result.n_hyper,
        "n_hypo": result.n_hypo,
        "p_histogram": result.p_histogram.tolist(),
        "correlation": round(float(np.median(dispersion.correlation)), 4) if dispersion else None,
        "prior_df": round(float(np.median(dispersion.prior_df)), 1) if dispersion else None,
    }


def _design_warnings(n_samples: int, method: str) -> list[Alert]:
    if n_samples == 2:
        text = (
            "With one sample in each group, the p-values say where these two samples differ. They cannot tell the "
            "treatment's effect from variation between individuals."
        )
        return [Alert("no-replicates", text)]
    text = "Pooling replicates ignores variation between individuals, so the p-values are too small."
    return [Alert("replicates-pooled", text)] if method == "published" else []
