"""What call-methylation tells its user: why nothing is left, the quality figures, and what looks wrong in them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from infometh.calling import layout, quality
from infometh.calling.evidence import looks_like_taps
from infometh.calling.layout import Figures
from infometh.commands.call_methylation import CHEMISTRIES
from infometh.core.arguments import PathLike
from infometh.core.errors import InputError, some_of
from infometh.core.outcome import Alert
from infometh.steps.call_methylation.job import Job, Lane

_LOW_CONVERSION = 0.98
_M_BIAS_GAP, _M_BIAS_CALLS = 0.1, 500
_WAYS_OUT = {
    "unmapped": "Align the reads first.",
    "duplicate": "Do not mark duplicates in RRBS or amplicon data.",
    "low_mapq": "Lower --min-mapq.",
    "unknown_contig": "Give the FASTA that the aligner used.",
    "excluded_contig": "Exclude fewer contigs in cpg-scan.",
    "other_haplotype": "--haplotype needs the HP tags of a program such as whatshap haplotag.",
    "no_mm_tag": "MM tags get lost on the way through FASTQ: use samtools fastq -T MM,ML,MN and minimap2 -y.",
    "no_5mc_in_mm_tag": "The MM tags are empty or lack the code of --modification (C+m, C+h). Use a 5mC model.",
    "mm_tag_does_not_fit": "ML is missing, or reads were clipped or trimmed after basecalling. Keep the tags MM, ML "
    "and MN, and align with soft clips (minimap2 -Y).",
    "trimmed": "Lower --trim or --trim-3prime.",
    "low_base_quality": "Lower --min-base-quality.",
    "low_confidence": "Lower --min-confidence.",
}
_STRAND_SOURCES = "flags", "flags, as for PBAT", "bases"


def require_calls(paths: Sequence[PathLike], figures: Figures, job: Job) -> None:
    """Refuse a result without calls, naming the filter that took most."""
    name = some_of(paths)
    if not figures.reads.any():
        raise InputError(f"{name} has no reads. Check the step that made it.")
    if not figures.reads[layout.USED]:
        cause, way_out = _losses(layout.DROP_REASONS, figures.reads)
        raise InputError(f"{name}: none of the {figures.reads.sum():,} reads is usable ({cause}). {way_out}")
    if figures.levels[layout.SAMPLE, : 3 if job.wants_counts else 1].any():
        return
    if figures.levels[1:].any():
        controls = [control for control, number in job.groups.numbers.items() if figures.levels[number].any()]
        raise InputError(
            f"{name} has calls only on the controls ({some_of(controls)}). To study them, use --controls none."
        )
    if figures.losses.any():
        cause, way_out = _losses(layout.LOSS_REASONS, figures.losses)
        raise InputError(f"{name}: every CpG call was filtered out ({cause}). {way_out}")
    raise InputError(
        f"{name} has no call at a CpG of {job.genome.path}. Check the genome, the mask and the reads' tags."
    )


def _losses(reasons: Sequence[str], counts: np.ndarray) -> tuple[str, str]:
    ranked = sorted(((n, reason) for reason, n in zip(reasons, counts.tolist(), strict=False) if n), reverse=True)
    return ", ".join(f"{reason} {n:,}" for n, reason in ranked), _WAYS_OUT.get(ranked[0][1], "Check the alignment.")


def quality_figures(job: Job, lanes: Sequence[Lane], figures: Figures, depth: dict[str, Any]) -> dict[str, Any]:
    groups = job.groups
    chemistries = list(
        dict.fromkeys(list(CHEMISTRIES)[lane.rules.chemistry + 1] if lane.rules else "pat" for lane in lanes)
    )
    sample_bases = job.genome.lengths[groups.of_contig == layout.SAMPLE].sum()
    result = quality.read_figures(figures) | {
        "chemistry": ", ".join(chemistries),
        "strand_from": ", ".join(dict.fromkeys(_strand_source(lane) for lane in lanes)),
        "depth": depth,
        "read_depth": round(float(figures.sums[layout.ALIGNED_BASES] / max(sample_bases, 1)), 3),
        "non_cg_from_one_read_in": 1 if job.rules.all_contexts else job.rules.sample_one_in,
        "conversion": None,
        "controls": {
            name: {"kind": groups.controls[name], **quality.levels(figures.levels[number])}
            for name, number in groups.numbers.items()
        },
    }
    if chemistries in (["bisulfite"], ["taps"]):
        is_taps = chemistries == ["taps"]
        result["conversion"] = quality.conversion(figures.levels, groups.unmethylated, groups.methylated, is_taps)
    return result


def _strand_source(lane: Lane) -> str:
    if lane.rules is None:
        return "none"
    if lane.rules.chemistry == layout.LONG_READ:
        return "MM tags"
    is_tagged = 2 * lane.figures.sums[layout.TAGGED] > lane.figures.reads[layout.USED]
    return (
        "tags" if is_tagged and lane.rules.strand_rule != layout.FROM_BASES else _STRAND_SOURCES[lane.rules.strand_rule]
    )


def result_notes(figures: dict[str, Any]) -> list[str]:
    depth, conversion = figures["depth"], figures["conversion"]
    levels = ", ".join(f"{name} {value['level']:.1%}" for name, value in figures["levels"].items() if value["calls"])
    notes = [
        f"Used {figures['reads_used']:,} of {figures['records']:,} reads: {depth['mean']:.3g} calls per CpG, "
        f"{100 * depth['covered_share']:.3g}% of CpGs covered. Methylation: {levels}."
    ]
    if conversion and conversion["source"] != "CHH":
        notes.append(f"Conversion is {conversion['rate']:.1%}, measured on {conversion['source']}.")
    if figures["call_error"]:
        notes.append(f"The calls table is corrected for {figures['call_error']:.1%} wrong calls.")
    if figures["controls"]:
        notes.append(f"Controls, kept out of the calls and the levels: {some_of(figures['controls'])}.")
    return notes


def warnings(job: Job, lanes: Sequence[Lane], figures: dict[str, Any]) -> list[Alert]:
    found = [alert for lane in lanes for alert in _lane_warnings(job, lane)]
    dropped = figures["dropped"]
    n_primary = figures["records"] - sum(
        dropped.get(reason, 0) for reason in ("unmapped", "secondary", "supplementary")
    )
    for reason, n in dropped.items():
        limit = 0.5 if reason in ("low_mapq", "duplicate") else 0.05
        is_unwanted = reason in _WAYS_OUT and reason not in ("unmapped", "excluded_contig", "other_haplotype")
        if is_unwanted and n > limit * n_primary:
            text = f"{n / n_primary:.0%} of the reads were dropped as {reason}. {_WAYS_OUT[reason]}"
            found.append(Alert("reads-dropped", text))
    if (conversion := figures["conversion"]) and (rate := conversion["rate"]) < _LOW_CONVERSION:
        text = (
            f"{1 - rate:.1%} of CHH calls are methylated. Outside plants, brain and stem cells, conversion is poor."
            if conversion["source"] == "CHH"
            else f"Conversion is only {rate:.1%} on {conversion['source']}, which biases every level."
        )
        found.append(Alert("low-conversion", text))
    return found + _m_bias_warnings(job, figures["m_bias"])


def _lane_warnings(job: Job, lane: Lane) -> list[Alert]:
    rules, doubt = lane.rules, None
    if rules is None or rules.chemistry == layout.LONG_READ:
        return []
    if rules.chemistry == layout.TAPS and job.may_choose_chemistry:
        doubt = (
            "The reads look inverted, with CpGs converted and other cytosines not, so they were read as TAPS or "
            "5-base (T is methylated). If that is wrong, use --chemistry bisulfite."
        )
    elif rules.chemistry == layout.BISULFITE and looks_like_taps(lane.figures, rules):
        doubt = "The reads look inverted, as from TAPS or 5-base, but were read as bisulfite. Check --chemistry."
    elif rules.chemistry == layout.TAPS and lane.figures.levels[0, 2, 1] > lane.figures.levels[0, 2, 0]:
        doubt = "Most CHH cytosines are converted, as by bisulfite, but were read as TAPS. Check --chemistry."
    found = [Alert("chemistry", doubt)] if doubt else []
    if rules.strand_rule == layout.FROM_BASES:
        text = "Tags and flags do not give the converted strand, so it was taken from each read's bases."
        found.append(Alert("strand-from-bases", text))
    return found


def _m_bias_warnings(job: Job, m_bias: dict[str, Any]) -> list[Alert]:
    """Point out first bases whose CpG level is far from the rest of the read, by much more than chance."""
    trims = list(job.rules.trim_start)
    for mate, name in enumerate(("read1", "read2")):
        if name in m_bias:
            methylated, calls = (np.array(m_bias[name]["CG"][key]) for key in ("methylated", "calls"))
            gaps = np.abs(methylated / np.maximum(calls, 1) - methylated.sum() / max(calls.sum(), 1))
            # Where reads start at fixed sites, as in RRBS, a position stands for other CpGs and not for a bias.
            is_typical = (calls >= _M_BIAS_CALLS) & (calls < 2 * np.median(calls))
            biased = np.flatnonzero(((gaps > _M_BIAS_GAP) & is_typical)[:20])
            trims[mate] = max(trims[mate], int(biased.max(initial=-1)) + 1)
    if tuple(trims) == job.rules.trim_start:
        return []
    text = f"The CpG level at the start of reads differs from the rest (M-bias). Consider --trim {trims[0]},{trims[1]}."
    return [Alert("m-bias", text)]
