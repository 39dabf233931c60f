"""The codes and array layouts that the calling kernels share."""

from typing import NamedTuple

import numpy as np

BASE_A, BASE_C, BASE_G, BASE_T, BASE_N = 1, 2, 4, 8, 15  # "=", the base of the genome, is 0
BISULFITE, TAPS, LONG_READ = 0, 1, 2
FROM_FLAGS, FROM_OPPOSITE_FLAGS, FROM_BASES = 0, 1, 2  # a tag, where there is one, goes before the flags
METHYL, HYDROXYMETHYL = 1, 2
CERTAIN = 512  # the unit of probabilities: an ML value of N stands for 2N + 1

# The group of a contig. Controls are numbered from 1.
SAMPLE, EXCLUDED, NOT_IN_GENOME = 0, -1, -2
CONTIG = np.dtype([("offset", np.int64), ("length", np.int64), ("group", np.int64)])


class Rules(NamedTuple):
    """What decides the calls of one file. All are integers, so that the kernels have one signature."""

    min_mapq: int
    min_base_quality: int
    min_confidence: int  # in 512ths
    trim_start: tuple[int, int]  # by mate
    trim_end: tuple[int, int]
    modifications: int  # METHYL | HYDROXYMETHYL
    haplotype: int  # 0 for any
    all_contexts: int  # whether every read is called outside CpGs, or only the sampled ones
    sample_one_in: int  # a power of two
    swap_mates: int = 0
    chemistry: int = BISULFITE
    strand_rule: int = FROM_FLAGS


DROP_REASONS = (
    "unmapped", "secondary", "supplementary", "qc_fail", "duplicate", "low_mapq", "unknown_contig", "excluded_contig",
    "no_sequence", "other_haplotype", "unknown_strand", "no_mm_tag", "no_5mc_in_mm_tag", "mm_tag_does_not_fit",
)  # fmt: skip
(
    UNMAPPED, SECONDARY, SUPPLEMENTARY, QC_FAIL, DUPLICATE, LOW_MAPQ, UNKNOWN_CONTIG, EXCLUDED_CONTIG,
    NO_SEQUENCE, OTHER_HAPLOTYPE, NO_STRAND, NO_MM_TAG, NO_WANTED_CODE, MM_DOES_NOT_FIT, USED,
) = range(len(DROP_REASONS) + 1)  # fmt: skip

LOSS_REASONS = ("trimmed", "low_base_quality", "other_base", "low_confidence", "mate_overlap", "variant_beside")
TRIMMED, LOW_QUALITY, OTHER_BASE, LOW_CONFIDENCE, OVERLAP, VARIANT_BESIDE = range(len(LOSS_REASONS))

# A record that passed the filters. Fields from `cigar` to `ml` are offsets into the data; mm is 0 without the tag.
READ = np.dtype(
    [(name, np.int64) for name in ("key", "start", "contig_end")]
    + [(name, np.int32) for name in ("cigar", "sequence", "quality", "mm", "ml")]
    + [(name, np.int32) for name in ("n_cigar", "length", "n_ml", "mm_length", "group")]
    + [
        (name, np.int8)
        for name in ("strand", "is_tagged", "is_reverse", "is_backward", "mate", "has_mate", "is_pacbio")
    ],
    align=True,
)

# Called reads lie one after another in an int64 array: a key that mates share, a description, then the calls in
# genome order.
HEAD_SIZE = 2
HAS_MATE, IS_SECOND, GROUP_SHIFT, GROUP_MASK, SIZE_SHIFT = 1, 2, 2, 0xFFFFFF, 32
# A call: bit 0 is the state, bits 1 and 2 the context.
# A third base is no call, but it is kept until the mates are joined, since it may outvote the other mate.
ON_BOTTOM, HAS_VARIANT, IS_THIRD_BASE, QUALITY_SHIFT, PLACE_SHIFT = 8, 16, 32, 8, 16

M_BIAS_LENGTH = 300

# What sampled reads say about strand and genome; one row for untagged reads and one for tagged ones.
EXAMINED, AGREEING, CONTRADICTING, CHANGES_ON_STRAND, CHANGES_OFF_STRAND, COMPARED, FOREIGN = range(7)


class Figures(NamedTuple):
    """Counters that add up over batches and lanes."""

    reads: np.ndarray  # by drop reason, then those used
    losses: np.ndarray  # CpG calls, by loss reason
    evidence: np.ndarray  # (is tagged, kind)
    m_bias: np.ndarray  # (mate, position, context, state)
    levels: np.ndarray  # (group, context, state)
    doubts: np.ndarray  # long-read CpG calls by (1 - confidence in 512ths, differs from the call before it)
    sums: np.ndarray

    @classmethod
    def zeros(cls, n_groups: int) -> "Figures":
        shapes = USED + 1, len(LOSS_REASONS), (2, FOREIGN + 1), (2, M_BIAS_LENGTH + 1, 3, 2), (n_groups, 3, 2)
        return cls(*(np.zeros(shape, np.int64) for shape in (*shapes, (CERTAIN + 1, 2), N_SUMS)))

    def add(self, other: "Figures") -> None:
        for mine, theirs in zip(self, other, strict=True):
            mine += theirs


PAIRS, ORPHANS, TAGGED, WITH_MM, BASES, ALIGNED_BASES, N_SUMS = range(7)
