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
from infometh.commands.call_methylation import CHEMISTRIES, LARGEST_CALL_ERROR, CallMethylation, per_mate
from infometh.core.arguments import PathLike, as_list
from infometh.core.details import CpgIndexDetails
from infometh.core.errors import InputError, SettingError
from infometh.core.outcome import Alert, Outcome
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


def run(settings: CallMethylation) -> Outcome:
    paths, contexts, genome = as_list(settings.reads), as_list(settings.context), settings.genome
    counts, patterns, haplotype = settings.counts, settings.patterns, settings.haplotype
    formats = _check_reads(paths, wants_more=bool(counts or patterns or haplotype))
    first_bytes(genome)
    index = Table(settings.cpg_index, "cpg-index") if settings.cpg_index else None
    rules = _rules(settings, counts is not None and set(contexts) != {"CG"}, _sample_one_in(paths))
    header = Header("calls", steps=history("call-methylation", settings.recorded(), [index.header] if index else []))
    with Outputs(settings.inputs) as outputs, ExitStack() as stack:
        writer = stack.enter_context(TableWriter(outputs, settings.output, header, settings.threads))
        counts_output, patterns_output = (_stage(outputs, path) for path in (counts, patterns))
        scratch = scratch_folder(settings.output)
        settings.progress("reading the genome", 0.0)
        reference = Genome(genome, scratch, "ACGT" if counts else "CG")
        if not reference.n_cpgs:
            raise InputError(f"{genome} has no CpG. Give the genome itself, not an aligner's converted copy.")
        if index:
            use_index(index, reference)
        numbers = CpgNumbers(reference) if patterns or PAT in formats else None
        job = Job(
            reference,
            Groups(
                reference,
                as_list(settings.controls),
                index.header.details_as(CpgIndexDetails).get("excluded", []) if index else [],
            ),
            rules,
            stack.enter_context(closing(CramReference(genome, scratch))),
            may_choose_chemistry=settings.chemistry == "auto",
            skip_unknown_contigs=settings.skip_unknown_contigs,
            wants_counts=counts is not None,
            pattern_numbers=numbers if patterns else None,
            scratch=scratch,
            threads=settings.threads,
            progress=settings.progress,
        )

        lanes, figures = [], job.new_figures()
        for path, kind in zip(paths, formats, strict=True):
            lane = read_patterns(path, job, numbers) if numbers and kind == PAT else read_alignments(path, job)
            lanes.append(stack.enter_context(closing(lane)))
            figures.add(lane.figures)
        findings.require_calls(paths, figures, job)

        header.contigs = reference.contigs
        header.samples = [settings.sample or _sample_name(paths, lanes) + (f".hap{haplotype}" if haplotype else "")]
        error = _call_error(lanes, figures) if settings.call_error is None else settings.call_error
        depth = write_calls(job, lanes, writer, error, counts_output, contexts)
        if numbers and patterns_output:
            write_patterns(job, lanes, numbers, patterns_output)
        quality = findings.quality_figures(job, lanes, figures, depth) | {"call_error": error}
        header.details, header.warnings = {"quality": quality}, findings.warnings(job, lanes, quality)
    notes = [*dict.fromkeys(note for lane in lanes for note in lane.notes), *findings.result_notes(quality)]
    outcome = Outcome({"sample": header.samples[0], **quality}, notes, header.warnings)
    if settings.sample is None and len(paths) > 1 and len({name for lane in lanes for name in lane.samples}) != 1:
        text = (
            f"{len(paths)} files were merged as lanes of one sample, {header.samples[0]}. If they are different "
            "samples, run call-methylation on each."
        )
        outcome.warnings.append(Alert("files-pooled", text))
    return outcome


def _rules(settings: CallMethylation, all_contexts: bool, sample_one_in: int) -> Rules:
    return Rules(
        min_mapq=settings.min_mapq,
        min_base_quality=settings.min_base_quality,
        min_confidence=math.ceil(settings.min_confidence * CERTAIN),
        trim_start=per_mate("--trim", settings.trim),
        trim_end=per_mate("--trim-3prime", settings.trim_3prime),
        modifications=_MODIFICATIONS[settings.modification],
        haplotype=settings.haplotype or 0,
        all_contexts=int(all_contexts),
        sample_one_in=sample_one_in,
        chemistry=max(list(CHEMISTRIES).index(settings.chemistry) - 1, layout.BISULFITE),
    )


class Survey(NamedTuple):
    is_long_read: bool
    levels: dict[str, float | None]  # by context, without the controls; None where there is no call


def survey(paths: Sequence[PathLike], genome: Genome, scratch: PathLike | None = None) -> list[Survey]:
    """Look at the first reads of each file.

    Raises what call_methylation would for a truncated BAM, a file of another kind, or another genome.
    """
    formats = [require_reads(path) for path in paths]
    rules = _rules(CallMethylation(paths, os.devnull, genome=genome.path), all_contexts=True, sample_one_in=1)
    surveys = []
    with closing(CramReference(genome.path, scratch)) as cram_reference:
        job = Job(genome, Groups(genome), rules, cram_reference, scratch=scratch)
        for path, kind in zip(paths, formats, strict=True):
            with closing(Lane.empty(job) if kind == PAT else read_alignments(path, job, most_batches=8)) as lane:
                found = {name: value["level"] for name, value in levels(lane.figures.levels[layout.SAMPLE]).items()}
                surveys.append(Survey(lane.rules is not None and lane.rules.chemistry == layout.LONG_READ, found))
    return surveys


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
    return min(round(float(error), 5), LARGEST_CALL_ERROR)


def _stage(outputs: Outputs, path: PathLike | None) -> TextOutput | None:
    return None if path is None else TextOutput(outputs.stage(path), os.fspath(path).lower().endswith(".gz"))


def _sample_name(paths: list[PathLike], lanes: list[Lane]) -> str:
    names = {name for lane in lanes for name in lane.samples}
    if len(names) == 1:
        return names.pop()
    return re.sub(r"(\.(bam|cram|sam|pat|gz|dat))+$", "", os.path.basename(paths[0]), flags=re.IGNORECASE)
