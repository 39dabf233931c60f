"""site-test: compare two groups at each cytosine."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np

from infometh.core.arguments import PathLike
from infometh.core.columns import Columns
from infometh.core.errors import InputError, SettingError, require_choice, require_range
from infometh.core.outcome import Summary
from infometh.core.parallel import ordered_map
from infometh.core.progress import Progress, no_progress
from infometh.defaults import common
from infometh.defaults import counts as defaults
from infometh.formats.counts import CONTEXTS, STRANDS, Counts, Sites, group_samples, open_counts
from infometh.formats.outputs import Outputs, scratch_file
from infometh.formats.tables.header import Header, history
from infometh.formats.tables.table import TableWriter
from infometh.inference.multiple_testing import QCurve, q_curve
from infometh.steps.site_test.tester import Tester, pooled_levels

# Small inputs get every draw. Large ones stop at a site once this many draws have reached its statistic.
_LEAST_ENOUGH, _ENOUGH_IN_ALL = 10, 3_000_000


def site_test(
    control: PathLike | Sequence[PathLike],
    treatment: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    control_names: Sequence[str] | None = None,
    treatment_names: Sequence[str] | None = None,
    genome: PathLike | None = None,
    context: str | Sequence[str] | None = None,
    merge_strands: bool = False,
    format: str | None = None,
    columns: str | None = None,
    test: str = defaults.SITE_TEST,
    method: str = common.METHOD,
    min_coverage: int = defaults.MIN_COVERAGE,
    min_samples: int = defaults.MIN_SAMPLES,
    min_tv: float = defaults.MIN_TV,
    draws: int = defaults.DRAWS,
    fdr: float = common.FDR,
    significant_only: bool = False,
    seed: int = common.SEED,
    threads: int = common.THREADS,
    progress: Progress = no_progress,
) -> Summary:
    """Test each cytosine for a difference in methylation between control and treatment count tables.

    `test` is "fisher", "rmst" or "hct", applied to each group's pooled reads. With replicates, the default method
    then allows for variation between individuals; method="published" does not. Contexts are corrected apart.
    """
    require_choice("--test", test, defaults.SITE_TESTS)
    require_choice("--method", method, common.METHODS)
    for option, count in (("--min-coverage", min_coverage), ("--min-samples", min_samples), ("--draws", draws)):
        require_range(option, count, 1)
    require_range("--min-tv", min_tv, 0, 1)
    require_range("--fdr", fdr, 0, 1)
    require_range("--seed", seed, 0)
    samples = group_samples({"control": (control, control_names), "treatment": (treatment, treatment_names)})
    n_control = sum(sample.group == "control" for sample in samples)
    if min_samples > (smaller := min(n_control, len(samples) - n_control)):
        raise SettingError(f"A group has {smaller} sample(s), fewer than --min-samples {min_samples}.")
    settings = {
        "context": context, "merge_strands": merge_strands, "test": test, "method": method,
        "min_coverage": min_coverage, "min_samples": min_samples, "min_tv": min_tv, "draws": draws, "fdr": fdr,
        "significant_only": significant_only, "seed": seed,
    }  # fmt: skip
    header = Header(
        "site-tests",
        [sample.name for sample in samples],
        steps=history("site-test", settings),
        labels={"strand": list(STRANDS), "context": list(CONTEXTS)},
    )
    with (
        Outputs([genome, *(path for sample in samples for path in sample.paths)]) as outputs,
        TableWriter(outputs, output, header, threads) as writer,
        open_counts(
            samples, genome=genome, context=context, merge_strands=merge_strands, format=format, columns=columns,
            threads=threads, progress=progress,
        ) as counts,
        scratch_file() as scratch,
    ):  # fmt: skip
        header.contigs = counts.contigs
        enough = max(_LEAST_ENOUGH, _ENOUGH_IN_ALL // sum(counts.n_sites.values()))
        tester = Tester(n_control, test, method == "published", min_coverage, min_samples, min_tv, draws, enough, seed)
        if len(samples) > 2 and method != "published":
            tester.dispersions = {CONTEXTS.index(name): tester.fit(counts, name) for name in counts.contexts}
        curves = _test_all(counts, tester, scratch, threads, progress)
        results = {name: _Result() for name in counts.contexts}
        for rows in _rows(counts, tester, scratch, curves, fdr, threads, progress):
            for name, result in results.items():
                result.add(rows, rows["context"] == CONTEXTS.index(name))
            wanted = np.flatnonzero(rows["significant"]) if significant_only else slice(None)
            writer.write({name: values[wanted] for name, values in rows.items()})
        contexts = {name: _details(counts, tester, name, result) for name, result in results.items()}
        warnings = counts.warnings + _design_warnings(len(samples), method)
        groups = {sample.name: sample.group for sample in samples}
        header.details = {"groups": groups, "counts": counts.summary, "contexts": contexts, "warnings": warnings}
    notes = [
        f"{name}: {each['n_significant']:,} of {each['n_tested']:,} tested sites differ at FDR {fdr:g} "
        f"({each['n_hyper']:,} higher and {each['n_hypo']:,} lower in treatment)."
        for name, each in contexts.items()
    ]
    if tester.dispersions and not any(each["n_significant"] for each in contexts.values()):
        notes.append("A single site needs many reads or replicates to stand out; dmg-glm tests whole genes instead.")
    return header.details | {"notes": counts.notes + notes}


def _test_all(
    counts: Counts, tester: Tester, scratch: IO[bytes], threads: int, progress: Progress
) -> dict[int, QCurve]:
    """Put each chunk's results in `scratch`, and return each context's q as a function of -ln p."""
    evidence = {CONTEXTS.index(name): np.empty(n_sites) for name, n_sites in counts.n_sites.items()}
    n_tested = dict.fromkeys(evidence, 0)
    for context, results in ordered_map(tester.run, _with_progress(counts, "testing sites", progress), threads):
        np.save(scratch, results)
        for code, values in evidence.items():
            p = results[0, context == code]
            values[n_tested[code] :][: len(p)] = -np.log(p)
            n_tested[code] += len(p)
    if not any(n_tested.values()) and not (tester.published and tester.min_tv):
        raise InputError(
            f"No site has {tester.min_coverage} reads from {tester.min_samples} sample(s) in both groups. "
            "Lower --min-coverage or --min-samples, or check the tables."
        )
    for code, values in evidence.items():
        values[: n_tested[code]].sort()
    return {code: q_curve(values[: n_tested[code]], np.negative, "BH") for code, values in evidence.items()}


def _with_progress(counts: Counts, task: str, progress: Progress) -> Iterator[Sites]:
    n_seen = 0
    for sites in counts.chunks():
        yield sites
        n_seen += len(sites)
        progress(task, n_seen / sum(counts.n_sites.values()))


def _rows(
    counts: Counts,
    tester: Tester,
    scratch: IO[bytes],
    curves: dict[int, QCurve],
    fdr: float,
    threads: int,
    progress: Progress,
) -> Iterator[Columns]:
    def columns_of(chunk: tuple[Sites, np.ndarray]) -> Columns:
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
            **({} if tester.test == "fisher" else {"statistic": _short(statistic)}),
            "design_effect": _short(effect),
            "p_pooled": pooled_p,
            "p_value": p,
            "q_value": np.maximum(q, p),
            "significant": (q < fdr) & tester.is_large(tables),
        }

    scratch.seek(0)
    chunks = ((sites, np.load(scratch)) for sites in _with_progress(counts, "writing", progress))
    return ordered_map(columns_of, chunks, threads)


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


def _details(counts: Counts, tester: Tester, context: str, result: _Result) -> dict[str, Any]:
    dispersion = tester.dispersions.get(CONTEXTS.index(context))
    return {
        "n_sites": counts.n_sites[context],
        "n_tested": int(result.p_histogram.sum()),
        "n_significant": result.n_hyper + result.n_hypo,
        "n_hyper": result.n_hyper,
        "n_hypo": result.n_hypo,
        "p_histogram": result.p_histogram.tolist(),
        "correlation": dispersion and round(float(np.median(dispersion.correlation)), 4),
        "prior_df": dispersion and round(float(np.median(dispersion.prior_df)), 1),
    }


def _design_warnings(n_samples: int, method: str) -> list[str]:
    if n_samples == 2:
        return [
            "With one sample in each group, the p-values say where these two samples differ. They cannot tell the "
            "treatment's effect from variation between individuals."
        ]
    if method == "published":
        return ["Pooling replicates ignores variation between individuals, so the p-values are too small."]
    return []
