"""From aligned reads to the six counts of each CpG, and on request to cytosine counts and read patterns."""

import filecmp
import math
import os
import re
from collections.abc import Sequence
from contextlib import ExitStack, closing
from itertools import combinations
from typing import NamedTuple

from infometh.calling import layout
from infometh.calling.call_error import estimate
from infometh.calling.layout import CERTAIN, Figures, Rules
from infometh.calling.quality import levels
from infometh.core.arguments import PathLike, as_list
from infometh.core.errors import InputError, SettingError, require_choice, require_range
from infometh.core.outcome import Summary
from infometh.core.progress import Progress, no_progress
from infometh.defaults import calling as defaults
from infometh.defaults import common
from infometh.formats.files import first_bytes
from infometh.formats.genome.cpg_index import use_index
from infometh.formats.genome.sequence import Genome
from infometh.formats.outputs import Outputs, scratch_folder
from infometh.formats.reads.alignments import PAT, require_reads
from infometh.formats.reads.htslib import CramReference
from infometh.formats.reads.pat import CpgNumbers
from infometh.formats.tables.header import Header, history
from infometh.formats.tables.table import Table, TableWriter
from infometh.steps.call_methylation import findings
from infometh.steps.call_methylation.alignment_lane import read_alignments
from infometh.steps.call_methylation.job import Groups, Job, Lane
from infometh.steps.call_methylation.outputs import TextOutput, write_calls, write_patterns
from infometh.steps.call_methylation.pat_lane import read_patterns

# Quality figures outside CpGs come from about this much of the input, and from at least one read in 32.
_SAMPLED_BYTES, _SPARSEST_SAMPLE = 1 << 23, 32
_MODIFICATIONS = {"5mC+5hmC": layout.METHYL | layout.HYDROXYMETHYL, "5mC": layout.METHYL, "5hmC": layout.HYDROXYMETHYL}

Trim = int | str | Sequence[int]


def call_methylation(
    reads: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    genome: PathLike,
    cpg_index: PathLike | None = None,
    counts: PathLike | None = None,
    context: str | Sequence[str] = common.CONTEXTS,
    patterns: PathLike | None = None,
    sample: str | None = None,
    min_mapq: int = defaults.MIN_MAPQ,
    min_base_quality: int = defaults.MIN_BASE_QUALITY,
    trim: Trim = defaults.TRIM,
    trim_3prime: Trim = defaults.TRIM,
    chemistry: str = defaults.CHEMISTRY,
    controls: str | Sequence[str] | None = None,
    skip_unknown_contigs: bool = False,
    modification: str = defaults.MODIFICATION,
    min_confidence: float = defaults.MIN_CONFIDENCE,
    call_error: float | None = None,
    haplotype: int | None = None,
    threads: int = common.THREADS,
    progress: Progress = no_progress,
) -> Summary:
    """Call the methylation of one sample from its reads: BAM, CRAM, SAM or PAT, in any order. Several files are lanes.

    output: the calls table for ising_fit, with a row for every CpG.
    cpg_index: an index from cpg_scan; needed only for its masks.
    counts: also write a Bismark cytosine report of the covered cytosines in `context`.
    patterns: also write each fragment's pattern as PAT.
    trim, trim_3prime: bases to ignore at each end of a read as sequenced; one number, or one per mate.
    controls: unmethylated control contigs beyond those known by name, or "none" to treat every contig as sample.
    modification, min_confidence: for long reads with MM and ML tags.
    call_error: the share of wrong calls to correct the calls table for; by default estimated from the ML tags.
    haplotype: use only the reads with this HP tag.
    """
    paths, contexts = as_list(reads), as_list(context)
    _check_settings(paths, contexts, chemistry, modification)
    for option, value, highest in (
        ("--min-mapq", min_mapq, 255), ("--min-base-quality", min_base_quality, 93),
        ("--min-confidence", min_confidence, 1), ("--haplotype", haplotype or 0, 255),
        ("--call-error", call_error or 0, defaults.LARGEST_CALL_ERROR),
    ):  # fmt: skip
        require_range(option, value, 0, highest)
    trim_start, trim_end = _trims("--trim", trim), _trims("--trim-3prime", trim_3prime)
    formats = _check_reads(paths, wants_more=bool(counts or patterns or haplotype))
    first_bytes(genome)
    index = Table(cpg_index, "cpg-index") if cpg_index else None
    rules = Rules(
        int(min_mapq),
        int(min_base_quality),
        math.ceil(min_confidence * CERTAIN),
        trim_start,
        trim_end,
        _MODIFICATIONS[modification],
        int(haplotype or 0),
        all_contexts=int(counts is not None and set(contexts) != {"CG"}),
        sample_one_in=_sample_one_in(paths),
        chemistry=max(defaults.CHEMISTRIES.index(chemistry) - 1, layout.BISULFITE),
    )
    header = Header("calls")
    with Outputs([*paths, genome, cpg_index]) as outputs, ExitStack() as stack:
        writer = stack.enter_context(TableWriter(outputs, output, header, threads))
        counts_output, patterns_output = (_stage(outputs, path) for path in (counts, patterns))
        scratch = scratch_folder(output)
        progress("reading the genome", 0.0)
        reference = Genome(genome, scratch, "ACGT" if counts else "CG")
        if not reference.n_cpgs:
            raise InputError(f"{genome} has no CpG. Give the genome itself, not an aligner's converted copy.")
        if index:
            use_index(index, reference)
        numbers = CpgNumbers(reference) if patterns or PAT in formats else None
        job = Job(
            reference,
            Groups(reference, as_list(controls), index.header.details.get("excluded", []) if index else []),
            rules,
            stack.enter_context(closing(CramReference(genome, scratch))),
            may_choose_chemistry=chemistry == "auto",
            skip_unknown_contigs=skip_unknown_contigs,
            wants_counts=counts is not None,
            pattern_numbers=numbers if patterns else None,
            scratch=scratch,
            threads=threads,
            progress=progress,
        )

        lanes, figures = [], job.new_figures()
        for path, kind in zip(paths, formats, strict=True):
            lane = read_patterns(path, job, numbers) if numbers and kind == PAT else read_alignments(path, job)
            lanes.append(stack.enter_context(closing(lane)))
            figures.add(lane.figures)
        findings.require_calls(paths, figures, job)

        header.contigs = reference.contigs
        header.samples = [sample or _sample_name(paths, lanes) + (f".hap{haplotype}" if haplotype else "")]
        error = _call_error(lanes, figures) if call_error is None else call_error
        depth = write_calls(job, lanes, writer, error, counts_output, contexts)
        if numbers and patterns_output:
            write_patterns(job, lanes, numbers, patterns_output)
        quality = findings.quality_figures(job, lanes, figures, depth) | {"call_error": error}
        warnings = findings.warnings(job, lanes, quality)
        settings = {"min_mapq": min_mapq, "min_base_quality": min_base_quality, "trim": trim_start}
        settings |= {"trim_3prime": trim_end, "chemistry": chemistry, "modification": modification}
        settings |= {"min_confidence": min_confidence, "call_error": call_error, "haplotype": haplotype}
        header.steps = history("call-methylation", settings, [index.header] if index else [])
        header.details = {"quality": quality, "warnings": warnings}
    notes = [*dict.fromkeys(note for lane in lanes for note in lane.notes), *findings.result_notes(quality)]
    if sample is None and len(paths) > 1 and len({name for lane in lanes for name in lane.samples}) != 1:
        warnings.append(
            f"{len(paths)} files were merged as lanes of one sample, {header.samples[0]}. If they are different "
            "samples, run call-methylation on each."
        )
    return {"sample": header.samples[0], **quality, "notes": notes, "warnings": warnings}


class Survey(NamedTuple):
    is_long_read: bool
    levels: dict[str, float | None]  # by context, without the controls; None where there is no call


def survey(paths: Sequence[PathLike], genome: Genome, scratch: PathLike | None = None) -> list[Survey]:
    """Look at the first reads of each file.

    Raises what call_methylation would for a truncated BAM, a file of another kind, or another genome.
    """
    formats = [require_reads(path) for path in paths]
    rules = Rules(
        defaults.MIN_MAPQ, defaults.MIN_BASE_QUALITY, math.ceil(defaults.MIN_CONFIDENCE * CERTAIN), (0, 0), (0, 0),
        _MODIFICATIONS[defaults.MODIFICATION], haplotype=0, all_contexts=1, sample_one_in=1,
    )  # fmt: skip
    surveys = []
    with closing(CramReference(genome.path, scratch)) as cram_reference:
        job = Job(genome, Groups(genome), rules, cram_reference, scratch=scratch)
        for path, kind in zip(paths, formats, strict=True):
            with closing(Lane.empty(job) if kind == PAT else read_alignments(path, job, most_batches=8)) as lane:
                found = {name: value["level"] for name, value in levels(lane.figures.levels[layout.SAMPLE]).items()}
                surveys.append(Survey(lane.rules is not None and lane.rules.chemistry == layout.LONG_READ, found))
    return surveys


def _check_settings(paths: list[PathLike], contexts: list[str], chemistry: str, modification: str) -> None:
    if not paths or not contexts:
        raise SettingError("Give at least one file of reads and one --context.")
    for context in contexts:
        require_choice("--context", context, common.CONTEXTS)
    require_choice("--chemistry", chemistry, defaults.CHEMISTRIES)
    require_choice("--modification", modification, defaults.MODIFICATIONS)


def _trims(option: str, value: Trim) -> tuple[int, int]:
    """One number for both mates, or one for each."""
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    if not (match := re.fullmatch(r"\s*([0-9]{1,9})\s*(?:,\s*([0-9]{1,9})\s*)?", text)):
        raise SettingError(f"{option} cannot be {text!r}. Give a number of bases, or one per mate as in 5,10.")
    return int(match[1]), int(match[2] or match[1])


def _check_reads(paths: list[PathLike], wants_more: bool) -> list[str]:
    formats = [require_reads(path) for path in paths]
    if PAT in formats and wants_more:
        raise SettingError(
            f"{paths[formats.index(PAT)]} is a PAT file, which has no strands, other contexts or haplotypes. "
            "Leave out --counts, --patterns and --haplotype."
        )
    for first, second in combinations(paths, 2):
        if os.path.samefile(first, second) or filecmp.cmp(first, second, shallow=False):
            raise InputError(
                f"{second} is the same file as {first}, so its reads would count twice. Give each lane once."
            )
    return formats


def _sample_one_in(paths: list[PathLike]) -> int:
    n_parts = sum(map(os.path.getsize, paths)) // _SAMPLED_BYTES
    return min(1 << max(n_parts.bit_length() - 1, 0), _SPARSEST_SAMPLE)


def _call_error(lanes: list[Lane], figures: Figures) -> float:
    """The estimate for the long reads, thinned by the calls of any other lanes."""
    long_read_calls = sum(lane.figures.levels[layout.SAMPLE, 0].sum() for lane in lanes if lane.figures.doubts.any())
    error = estimate(figures.doubts) * long_read_calls / max(figures.levels[layout.SAMPLE, 0].sum(), 1)
    return min(round(float(error), 5), defaults.LARGEST_CALL_ERROR)


def _stage(outputs: Outputs, path: PathLike | None) -> TextOutput | None:
    return None if path is None else TextOutput(outputs.stage(path), os.fspath(path).lower().endswith(".gz"))


def _sample_name(paths: list[PathLike], lanes: list[Lane]) -> str:
    names = {name for lane in lanes for name in lane.samples}
    if len(names) == 1:
        return names.pop()
    return re.sub(r"(\.(bam|cram|sam|pat|gz|dat))+$", "", os.path.basename(paths[0]), flags=re.IGNORECASE)
