"""What the reads themselves say about their genome, strand and chemistry.

A wrong guess does not crash: unconverted bases just look methylated. So each guess is checked all along the file.
"""

import numpy as np

from infometh.calling import layout
from infometh.calling.layout import FROM_BASES, FROM_OPPOSITE_FLAGS, SAMPLE, TAPS, Rules, Tally
from infometh.core.codes import CG, CHH

_LONG_READ_LENGTH = 1000
_MOST_SCRAMBLED = 0.02  # a share of the reads


class UnusableReadsError(Exception):
    """No way of reading fits. The message continues a sentence that starts with the file's name."""


def revise(rules: Rules, tally: Tally, may_choose_chemistry: bool, is_final: bool) -> Rules:
    """The rules that the reads so far ask for. Before the end of the file, it takes many reads to change them."""
    enough = 20 if is_final else 1000
    sums = {name: int(tally.base_changes[name].sum()) for name in layout.BASE_CHANGES.names or ()}
    if not rules.as_sequenced and _only_reverse_reads_are_scrambled(sums):
        return rules._replace(as_sequenced=1, strand_rule=layout.FROM_FLAGS)
    _require_matching_reads(sums, enough)
    if rules.chemistry == layout.LONG_READ:
        return rules
    if may_choose_chemistry and tally.sums[layout.WITH_MM]:
        return rules._replace(chemistry=layout.LONG_READ, strand_rule=layout.FROM_FLAGS)
    strand_rule = _strand_rule(tally.base_changes, rules, enough)
    if rules.chemistry == TAPS and FROM_BASES in (strand_rule, rules.strand_rule):
        # Only its methylated reads would show their strand.
        raise UnusableReadsError(
            "is TAPS or 5-base, but its flags and tags do not give the converted strand of each read. "
            "Align it with a program that writes a strand tag (XG or YD)."
        )
    if strand_rule > rules.strand_rule:
        return rules._replace(strand_rule=strand_rule)
    if may_choose_chemistry and rules.chemistry == layout.BISULFITE:
        if looks_like_taps(tally, rules, enough):
            return rules._replace(chemistry=TAPS)
        mean_length = tally.sums[layout.BASES] / max(tally.reads[layout.USED], 1)
        if is_final or mean_length > _LONG_READ_LENGTH or tally.levels[SAMPLE, CG].sum() > 2e7:
            _require_conversion(tally, rules)
    return rules


def _only_reverse_reads_are_scrambled(sums: dict[str, int]) -> bool:
    """So it looks if they are stored as in the FASTQ, as by abismal, WALT and dnmtools format."""
    scrambled_forward = sums["scrambled"] - sums["scrambled_reverse"]
    return sums["scrambled_reverse"] > max(0.5 * sums["reverse"], 10 * scrambled_forward)


def _require_matching_reads(sums: dict[str, int], enough: int) -> None:
    if sums["compared"] >= 10 * enough and sums["foreign"] > 0.3 * sums["compared"]:
        raise UnusableReadsError(
            f"was aligned to another genome: its reads have an unrelated base at "
            f"{sums['foreign'] / sums['compared']:.0%} of the FASTA's Cs and Gs. Give the FASTA that the aligner used."
        )
    if sums["scrambled"] > max(_MOST_SCRAMBLED * sums["reads"], enough / 10):
        raise UnusableReadsError(
            f"has scrambled reads: {sums['scrambled'] / sums['reads']:.0%} of those checked do not match the genome "
            "where they lie. Give the FASTA that the aligner used, and keep the reads of different aligners in "
            "files of their own."
        )


def looks_like_taps(tally: Tally, rules: Rules, enough: int = 20) -> bool:
    """Whether CpGs are converted while other cytosines are not: the opposite of what bisulfite does."""
    (in_cg, _, in_chh), n = _converted(tally, rules)
    return n[CG] >= 2 * enough and n[CHH] >= 10 * enough and in_chh < 0.2 and in_cg > 2 * in_chh + 0.03


def _converted(tally: Tally, rules: Rules) -> tuple[np.ndarray, np.ndarray]:
    """The converted share and the number of calls, by context."""
    levels = tally.levels[SAMPLE] if tally.levels[SAMPLE].any() else tally.levels.sum(axis=0)
    n = levels.sum(axis=1)
    return levels[:, int(rules.chemistry == TAPS)] / np.maximum(n, 1), n


def _require_conversion(tally: Tally, rules: Rules) -> None:
    (in_cg, _, in_chh), n = _converted(tally, rules)
    if n[CHH] >= 20 and in_chh < 0.05 and in_cg < 0.2:
        raise UnusableReadsError(
            f"has no methylation signal: no record has an MM tag, and only {in_chh:.1%} of CHH is converted. "
            "Long reads lose their tags on the way through FASTQ: align with dorado aligner or pbmm2, or use "
            "samtools fastq -T MM,ML,MN and minimap2 -y. If the reads are converted after all, set --chemistry."
        )


def _strand_rule(base_changes: np.ndarray, rules: Rules, enough: int) -> int:
    rule = layout.FROM_FLAGS
    for is_tagged, row in enumerate(base_changes):
        telling = row["agreeing"] + row["contradicting"]
        on_strand, off_strand = row["on_strand"], row["off_strand"]
        if telling >= 0.5 * row["reads"] > 0:  # bisulfite: nearly every read shows its strand
            wrong = row["contradicting"] / telling
            if is_tagged:
                rule = FROM_BASES if wrong > 0.1 and telling >= enough else rule
            elif wrong > 0.02 and (telling >= enough or enough < 1000):
                rule = FROM_OPPOSITE_FLAGS if wrong > 0.98 else FROM_BASES
        elif off_strand >= 5 * enough:  # TAPS: only the sum over many reads does
            if off_strand > 3 * on_strand and not is_tagged:
                rule = FROM_OPPOSITE_FLAGS
            elif rules.chemistry == TAPS and off_strand > max(0.5 * on_strand, 0.002 * row["compared"]):
                rule = FROM_BASES
    return rule
