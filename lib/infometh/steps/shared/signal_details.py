"""What hellinger-weibull records about its fits and samples, and what it tells the user."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from infometh.core.errors import some_of
from infometh.formats import counts as count_tables
from infometh.formats.tables.header import plain
from infometh.methylit import noise, sample_checks
from infometh.methylit.comparison import EXTERNAL, GROUPS, LEAVE_ONE_OUT, SINGLE_CONTROL, Counts, Design
from infometh.methylit.potential import ContextModel

Details = dict[str, Any]

# A sample whose threshold is further above the median keeps its own, and does not raise the cutpoint for all.
_USUAL_SPREAD = 1.3
_FEWEST_SHARED_SITES = 200


def rounded(value: Any) -> Any:
    """JSON values with six significant digits, which keeps headers short."""
    return json.loads(json.dumps(plain(value)), parse_float=lambda text: float(f"{float(text):.6g}"))


def describe_context(
    context: str,
    samples: Sequence[count_tables.Sample],
    counts: count_tables.Counts,
    model: ContextModel,
    spaced: Counts,
    totals: np.ndarray,
) -> Details:
    names = [sample.name for sample in samples]
    by_sample = {}
    for index, name in enumerate(names):
        read = counts.summary["samples"][name]["contexts"][context]
        by_sample[name] = {"n_covered": read["sites"], "mean_depth": read["depth"], "level": read["level"]}
        if len(model.fits) > index >= (model.design.reference == SINGLE_CONTROL):
            by_sample[name] |= _describe_fit(model, index, *totals[:, index])
    squared, errors = sample_checks.squared_distances(spaced, model.design.min_coverage)
    suspects = sample_checks.suspects(squared, errors, [sample.group for sample in samples])
    too_few = (
        f"no sample has {noise.MIN_VALUES} sites with varied counts and {model.design.min_coverage} reads on both "
        "sides, which a noise model needs"
    )
    check = model.replicates
    return rounded(
        {
            "n_sites": counts.n_sites[context],
            "reason": None if any(model.fits) else too_few,
            "samples": by_sample,
            "shared_sites": _shared_sites(names, spaced),
            "distances": {"samples": names, "matrix": np.sqrt(squared)},
            "suspects": [_describe_suspect(samples[index], like) for index, like in suspects],
            "replicate_check": check and {"hd": sample_checks.HD_GRID, **vars(check)},
        }
    )


def _shared_sites(names: Sequence[str], spaced: Counts) -> Details | None:
    """Mean levels over the sites that every sample covers, and those sites' share of the best-covered sample's."""
    coverage = spaced.methylated + spaced.unmethylated
    shared = (coverage > 0).all(axis=0)
    if shared.sum() < _FEWEST_SHARED_SITES:
        return None
    levels = (spaced.methylated[:, shared] / coverage[:, shared]).mean(axis=1)
    return {"share": shared.sum() / (coverage > 0).sum(axis=1).max(), "levels": dict(zip(names, levels, strict=True))}


def _describe_fit(model: ContextModel, index: int, n_compared: int, n_hyper: int, n_hypo: int) -> Details:
    fit = model.fits[index]
    return {
        "n_compared": n_compared,
        "n_potential": n_hyper + n_hypo,
        "n_hyper": n_hyper,
        "n_hypo": n_hypo,
        "threshold": model.thresholds[index],
        "fitted_threshold": model.fitted_thresholds[index],
        "prior": model.priors[index],
        "reference_prior": model.ref_priors[index],
        "fit": fit and fit.describe(),
        "candidates": {each.law.model: each.aic for each in model.candidates[index]},
        "best_cross_validated": max(
            ((each.cross_validation_r, each.law.model) for each in model.candidates[index]), default=(0, None)
        )[1],
    }


def _describe_suspect(sample: count_tables.Sample, like: str | None) -> Details:
    if like:
        message = f"{sample.name} is given as {sample.group} but resembles the {like} samples. Check for a swap."
    else:
        message = f"{sample.name} stands apart from the other {sample.group} samples. Check its quality and label."
    return {"sample": sample.name, "kind": "swapped" if like else "outlier", "message": message}


def warnings(design: Design, contexts: Mapping[str, Details]) -> list[str]:
    found = []
    if design.reference == SINGLE_CONTROL:
        found.append(
            "With one control and no reference samples, nothing shows how untreated samples vary. Divergences and "
            "potential signal are given, but no site or gene can be given an error rate."
        )
    for context, details in contexts.items():
        compared = {name: sample for name, sample in details["samples"].items() if "fit" in sample}
        unfitted = [name for name, sample in compared.items() if not sample["fit"]]
        if details["reason"]:
            found.append(f"{context} has no potential signal: {details['reason']}.")
        elif unfitted:
            found.append(
                f"{context}: too few covered sites for a noise model of {some_of(unfitted)}, which is left out."
            )
        disputed = [
            name
            for name, sample in compared.items()
            if design.model == "best" and sample["fit"] and sample["fit"]["model"] != sample["best_cross_validated"]
        ]
        if disputed:
            found.append(f"{context}: cross-validation prefers another model than AIC does for {some_of(disputed)}.")
        found += [suspect["message"] for suspect in details["suspects"] if suspect["message"] not in found]
    return found


def notes(design: Design, details: Details) -> list[str]:
    found = []
    if design.reference == LEAVE_ONE_OUT:
        found.append("Without reference samples, each control was measured against the other controls.")
    for context, result in details["contexts"].items():
        if not result["reason"]:
            per_sample = {
                name: sample["n_potential"] for name, sample in result["samples"].items() if sample.get("fit")
            }
            means = group_means(per_sample, details["groups"])
            found.append(f"{context}: {result['n_sites']:,} sites; potential signals per sample: {means}.")
    return found


def common_threshold(context: Details, groups: Mapping[str, str]) -> float:
    """The least divergence in the noise tail of every control and treatment, apart from outlying samples."""
    fitted = {name: sample["threshold"] for name, sample in context["samples"].items() if sample.get("threshold")}
    by_group = [[value for name, value in fitted.items() if groups[name] == group] for group in GROUPS[:EXTERNAL]]
    usual = max((np.median(values) for values in by_group if values), default=0.0)
    return max((value for values in by_group for value in values if value <= _USUAL_SPREAD * usual), default=0.0)


def group_means(per_sample: Mapping[str, int], groups: Mapping[str, str]) -> str:
    """The mean of each group, as words: '120 in control, 450 in treatment'."""
    present = dict.fromkeys(groups[name] for name in per_sample)
    means = {group: np.mean([n for name, n in per_sample.items() if groups[name] == group]) for group in present}
    return ", ".join(f"{mean:,.0f} in {group}" for group, mean in means.items())
