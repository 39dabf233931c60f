"""From DIMPs to differentially methylated genes."""

from dataclasses import replace
from typing import Any

import numpy as np

from infometh.commands.dmg_glm import DmgGlm
from infometh.core.codes import BOTTOM, TOP, UNKNOWN_STRAND
from infometh.core.columns import Columns, concatenate, take
from infometh.core.details import ContextSignal, SignalDetails, TestedGenes
from infometh.core.intervals import expand_ranges, position_keys, site_ranges
from infometh.core.outcome import Alert, Outcome
from infometh.formats.genome.annotations import Features, read_genes
from infometh.formats.outputs import Outputs
from infometh.formats.tables.header import Header, history, rounded
from infometh.formats.tables.table import Table, TableWriter
from infometh.inference.multiple_testing import adjust
from infometh.methylit import genes as gene_tests
from infometh.methylit import published_glm
from infometh.methylit.comparison import LEAVE_ONE_OUT, SINGLE_CONTROL
from infometh.methylit.cutpoints import common_threshold
from infometh.methylit.moderated import MIN_GENES
from infometh.methylit.size_factors import ratio_limits


def run(settings: DmgGlm) -> Outcome:
    settings = settings.under(settings.method)
    table = Table(settings.dimps, "dimps")
    header = _header(table.header, settings.recorded())
    with Outputs(settings.inputs) as outputs, TableWriter(outputs, settings.output, header) as writer:
        annotation = read_genes(settings.genes, header.contigs, settings.feature_type)
        features = annotation.genes.flanked(settings.upstream, settings.downstream)
        counts, weights = _count_dimps(table, features)
        places = {"chrom": features.chrom, "start": features.start, "end": features.end}
        places["strand"] = np.select([features.strand > 0, features.strand < 0], [TOP, BOTTOM], UNKNOWN_STRAND)
        parts, contexts = [], header.details_as(SignalDetails)["contexts"]
        for context, details in contexts.items():
            code = header.labels["context"].index(context)
            columns, details["genes"] = _test_context(counts[code], weights[code], features, header, details, settings)
            names = {"gene": features.name, "gene_id": annotation.gene_ids, "context": np.full(len(features), code)}
            parts.append(names | places | columns)
        rows = concatenate(parts)
        spread = np.abs(np.nan_to_num(rows["mean_treatment"]) - np.nan_to_num(rows["mean_control"]))
        writer.write(take(rows, np.lexsort((-spread, rows["p_value"]))))
        results = {context: details["genes"] for context, details in contexts.items()}
        warnings = annotation.warnings + _warnings(results, settings.method)
        header.warnings = header.warnings + warnings
    notes = [_note(context, result, settings.fdr) for context, result in results.items() if result["n_tested"]]
    facts = {"dimps": table.n_rows, "annotation": annotation.counts, "contexts": results}
    return Outcome(facts, annotation.notes + notes, warnings)


def _header(dimps: Header, settings: dict[str, Any]) -> Header:
    labels = {name: dimps.labels[name] for name in ("strand", "context")}
    labels |= {"direction": list(gene_tests.DIRECTIONS), "model": list(published_glm.MODELS)}
    details = dimps.details_as(SignalDetails) | {"fdr": settings["fdr"]}
    return replace(dimps, kind="dmgs", steps=history("dmg-glm", settings, [dimps]), labels=labels, details=details)


def _count_dimps(table: Table, features: Features) -> tuple[np.ndarray, np.ndarray]:
    """DIMPs, and their summed weights, by context, direction (hyper, hypo), feature and sample.

    A DIMP counts for every feature that holds it.
    """
    labels, contexts = table.header.labels["context"], table.header.details_as(SignalDetails)["contexts"]
    cutpoints = np.array([(name in contexts and contexts[name]["cutpoint"]) or 1.0 for name in labels])
    shape = (len(labels), 2, len(features), len(table.header.samples))
    counts, weights = np.zeros(shape, np.int32), np.zeros(shape)
    for rows in table.chunks(["chrom", "start", "context", "sample", "tv", "hd"]):
        rows = take(rows, np.argsort(position_keys(rows["chrom"], rows["start"]), kind="stable"))
        feature, row = expand_ranges(*site_ranges(rows["chrom"], rows["start"], features))
        cells = np.ravel_multi_index((rows["context"][row], rows["tv"][row] < 0, feature, rows["sample"][row]), shape)
        np.add.at(counts.reshape(-1), cells, np.int32(1))
        np.add.at(weights.reshape(-1), cells, gene_tests.dimp_weights(rows["hd"], cutpoints[rows["context"]])[row])
    return counts, weights


def _test_context(
    both: np.ndarray, weights: np.ndarray, features: Features, header: Header, details: ContextSignal, settings: DmgGlm
) -> tuple[Columns, TestedGenes]:
    reference = header.details_as(SignalDetails)["reference"]
    groups = np.array([header.sheet.roles[name] for name in header.samples])
    is_fitted = np.array([bool(details["samples"][name].get("fit")) for name in header.samples])
    used = is_fitted & (groups != "external")
    treated = groups[used] == "treatment"
    sides = {"both": [0, 1], "hyper": [0], "hypo": [1]}[settings.direction]
    chosen = both[sides].sum(axis=0)
    counts, kilobases = chosen[:, used].astype(np.float64), np.maximum(features.end - features.start, 1) / 1000
    reason = details["reason"] or _design_fault(treated, reference)
    tested = np.zeros(len(features), bool) if reason else _testable(counts, treated, kilobases, settings)
    if not reason and not tested.any():
        reason = f"no gene passes the filters, such as {settings.min_count:g} DIMPs per sample (--min-count)"
    limits = _ratio_limits(header, details)
    if reason:
        result = gene_tests.untested(counts, treated, np.ones(len(treated)))
    elif settings.method == "published":
        result = gene_tests.published_tests(counts, treated, tested, limits, settings.test)
    else:
        weighted = weights[sides].sum(axis=0)[:, used]
        result = gene_tests.default_tests(
            counts, weighted, treated, tested, limits, leave_one_out=reference == LEAVE_ONE_OUT
        )
    q_value = adjust(result.p_value)
    significant = (q_value < settings.fdr) & (np.abs(result.log2_fold_change) >= settings.min_log2_fold_change)
    means, hyper, hypo = (_group_means(values[:, used], treated) for values in (chosen, *both))
    direction = gene_tests.directions(hyper * (0 in sides), hypo * (1 in sides))
    first = int(reference == SINGLE_CONTROL)
    columns = _by_group("mean", means) | {
        "log2_fold_change": np.round(result.log2_fold_change, 4),
        "p_value": result.p_value,
        "q_value": q_value,
        "significant": significant,
        "direction": direction,
        **_by_group("hyper", hyper),
        **_by_group("hypo", hypo),
        **_by_group("per_kb", means / kilobases),
        "per_kb_difference": np.round((means[1] - means[0]) / kilobases, 4),
        **({"model": result.model} if settings.method == "published" else {}),
        **{f"dimps_{name}": chosen[:, index] for index, name in enumerate(header.samples) if index >= first},
    }
    n_hyper, n_hypo, n_mixed, _ = np.bincount(direction[significant], minlength=len(gene_tests.DIRECTIONS))
    summary: TestedGenes = {
        "n": len(features),
        "n_tested": np.isfinite(result.p_value).sum(),
        "n_significant": significant.sum(),
        "n_hyper": n_hyper,
        "n_hypo": n_hypo,
        "n_mixed": n_mixed,
        "size_factors": dict(zip(np.array(header.samples)[used], result.sizes, strict=True)),
        "p_histogram": np.histogram(result.p_value[np.isfinite(result.p_value)], 20, (0, 1))[0],
        "reason": reason,
    }
    if result.prior:
        summary["dispersion"], summary["prior_df"] = result.prior
    return columns, rounded(summary)


def _ratio_limits(header: Header, details: ContextSignal) -> tuple[float, float]:
    is_matched = header.steps[0]["settings"]["method"] != "published"
    is_complete = all(sample.get("fit", True) for sample in details["samples"].values())
    one_threshold = (details["cutpoint"] or 0) >= common_threshold(details, header.sheet.roles)
    return ratio_limits(details["replicate_check"], details["cutpoint"], is_matched and is_complete and one_threshold)


def _design_fault(treated: np.ndarray, reference: str) -> str | None:
    """Why these samples cannot give a p-value, if they cannot."""
    if reference == SINGLE_CONTROL:
        return "one control cannot show how untreated samples vary; that takes two, or reference samples"
    if (~treated).sum() < 1 + (reference == LEAVE_ONE_OUT) or not treated.any():
        return "a group has too few samples with a noise model"
    # Two controls that are each other's reference have the same DIMPs, and so show no variation.
    if len(treated) < 3 + (reference == LEAVE_ONE_OUT):
        return f"{len(treated)} samples cannot show how replicates vary; that takes two of each group"
    return None


def _testable(counts: np.ndarray, treated: np.ndarray, kilobases: np.ndarray, settings: DmgGlm) -> np.ndarray:
    if settings.method != "published":
        return counts.mean(axis=1) >= max(settings.min_count, 1e-9)
    kept = published_glm.keep_genes(counts, treated, settings.min_count)
    kept &= _group_means(counts, treated).max(axis=0) / kilobases >= settings.min_per_kb
    return kept if settings.max_cv is None else kept & (published_glm.variation(counts, treated) <= settings.max_cv)


def _group_means(counts: np.ndarray, treated: np.ndarray) -> np.ndarray:
    """A row for control and one for treatment; NaN for a group without samples."""
    absent = np.full(len(counts), np.nan)
    return np.array([counts[:, group].mean(axis=1) if group.any() else absent for group in (~treated, treated)])


def _by_group(name: str, means: np.ndarray) -> Columns:
    return {f"{name}_control": np.round(means[0], 4), f"{name}_treatment": np.round(means[1], 4)}


def _warnings(results: dict[str, TestedGenes], method: str) -> list[Alert]:
    found = []
    for reason in dict.fromkeys(result["reason"] for result in results.values() if result["reason"]):
        contexts = ", ".join(name for name, result in results.items() if result["reason"] == reason)
        text = f"No gene was tested in {contexts}: {reason}. The table has DIMP counts without p-values."
        found.append(Alert("no-gene-tested", text))
    few = [name for name, result in results.items() if 0 < result["n_tested"] < MIN_GENES and method != "published"]
    if few:
        text = (
            f"Fewer than {MIN_GENES} genes have enough DIMPs in {', '.join(few)}, so each was tested on its own "
            "replicates alone, which finds only large changes."
        )
        found.append(Alert("few-features", text))
    return found


def _note(context: str, result: TestedGenes, fdr: float) -> str:
    found = f"{context}: {result['n_significant']:,} of {result['n_tested']:,} tested genes differ at FDR {fdr:g}"
    kinds = f" ({result['n_hyper']:,} gain methylation, {result['n_hypo']:,} lose it, {result['n_mixed']:,} do both)"
    return f"{found}{kinds}." if result["n_significant"] else f"{found}."
