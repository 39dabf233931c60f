"""Biased ends of reads are found and trimmed, and nothing else is."""

import numpy as np
import pytest

from calling import libraries, made
from calling.libraries import digested, level_in, levels, sequence, sheared
from infometh import methyl_sim
from infometh.formats.reads import alignments as alignment_files

BASES, LONG = libraries.genome_of(), libraries.genome_of(150_000)
FRAGMENTS = sheared(BASES, 4000)
NONE = {"start": [0, 0], "end": [0, 0], "short_end": [0, 0]}


def is_just(trimmed, wanted):
    """Chance may add the next base to an end that is trimmed."""
    found, wanted = (np.array([*each.values()]) for each in (trimmed, NONE | wanted))
    return ((wanted <= found) & (found <= wanted + (wanted > 0))).all()


@pytest.mark.parametrize(
    ("biased", "trimmed"),
    [
        (None, {}),
        ((0, slice(6), True), {"start": [6, 0]}),
        ((1, slice(1), False), {"start": [0, 1]}),
        ((1, slice(20), False), {"start": [0, 20]}),
        ((1, slice(24), False), {"start": [0, 24]}),
        ((0, slice(-8, None), False), {"end": [8, 0]}),
        ((1, slice(-3, None), True), {"end": [0, 3]}),
    ],
)
def test_just_the_biased_end_is_trimmed(call_library, biased, trimmed):
    lines = sequence(
        BASES, levels(BASES, np.where(np.arange(len(BASES)) % 900 < 300, 0.1, 0.8)), FRAGMENTS, biased=biased
    )
    result = call_library(BASES, lines)
    by_hand = result.summary["trimmed"]
    assert is_just(by_hand, trimmed)
    assert ("Trimmed for read bias" in "".join(result.summary["notes"])) == bool(trimmed)
    assert result[:2] == call_library(BASES, lines, raw=True, trim=by_hand["start"], trim_3prime=by_hand["end"])[:2]


@pytest.mark.parametrize(("bias", "effect"), [([0, 30, 0, 30], 0.8), ([60, 0, 60, 0], -0.5), ([40, 40, 40, 40], -0.6)])
def test_a_wide_bias_in_both_mates_is_not_taken_for_one_of_the_other_bases(tmp_path, bias, effect):
    study = {"genome_size": 300_000, "controls": 1, "treatments": 1, "read_bias": bias, "bias_effect": effect}
    methyl_sim(tmp_path, write="reads", **study)
    summary = made.call(tmp_path, tmp_path / "treatment1.bam", tmp_path / "genome.fa").summary
    assert is_just(summary["trimmed"], {"start": bias[::2], "end": bias[1::2]})


def test_biased_last_cycles_are_trimmed_from_just_the_reads_that_reach_them(call_library):
    lengths, truth, lines = range(36, 51), levels(BASES), []
    for n in lengths:
        lines += sequence(
            BASES, truth, sheared(BASES, 1200, seed=n), length=n, biased=(0, slice(44, None), False), seed=n
        )
    result = call_library(BASES, lines)
    assert is_just(result.summary["trimmed"], {"end": [6, 0]})
    assert level_in(result) == pytest.approx(0.7, abs=0.006)


def test_options_win_over_the_bias_that_is_found(call_library):
    lines = sequence(BASES, levels(BASES), FRAGMENTS, biased=(1, slice(4), False))
    assert call_library(BASES, lines, trim=0).summary["trimmed"] == NONE
    assert call_library(BASES, lines, raw=True).summary["trimmed"] == NONE
    assert call_library(BASES, lines, trim_3prime=2).summary["trimmed"] == NONE | {"start": [0, 4], "end": [2, 2]}


def test_bias_is_found_where_reads_seldom_overlap(call_library):
    bases = libraries.genome_of(1_000_000)
    lines = sequence(bases, levels(bases), sheared(bases, 3000), biased=(1, slice(5), False))
    assert is_just(call_library(bases, lines).summary["trimmed"], {"start": [0, 5]})


@pytest.mark.parametrize(
    ("paired", "filled", "trimmed"),
    [
        (True, 2, {"start": [0, 2], "short_end": [2, 0]}),
        (False, 2, {"short_end": [2, 0]}),
        (True, 0, {}),
        (False, 0, {}),
    ],
)
def test_rrbs_loses_its_filled_in_base_and_keeps_its_first(call_library, paired, filled, trimmed):
    at_cut = np.array(
        [LONG[max(at - 1, 0) : at + 3] == "CCGG" or LONG[at - 2 : at + 2] == "CCGG" for at in range(len(LONG))]
    )
    truth = levels(LONG, np.where(at_cut, 0.7, 0.3))  # so the first base differs from the rest, and rightly
    fragments = digested(LONG, 12)
    fragments = fragments[np.diff(fragments)[:, 0] // 2 != 50]  # these end in the last cycles, like longer ones
    result = call_library(LONG, sequence(LONG, truth, fragments, length=100, paired=paired, filled=filled))
    assert result.summary["trimmed"] == NONE | trimmed
    assert level_in(result, where=at_cut.__getitem__) == pytest.approx(0.7, abs=0.025)


def test_the_end_of_a_fragment_is_found_before_a_clipped_adapter(call_library):
    def with_adapter(row):
        n_clipped, step = 100 - len(row[9]), -1 if int(row[1]) & 16 else 1
        cigar, bases = [row[5], f"{n_clipped}S" if n_clipped else ""], [row[9], "A" * n_clipped]
        return "\t".join([*row[:5], "".join(cigar[::step]), *row[6:9], "".join(bases[::step]), *row[10:]])

    lines = sequence(LONG, levels(LONG), digested(LONG, 12, sizes=(30, 95)), length=100, paired=False, filled=2)
    result = call_library(LONG, [with_adapter(line.split("\t")) for line in lines])
    assert result.summary["trimmed"] == NONE | {"short_end": [2, 0]}
    assert level_in(result) == pytest.approx(0.7, abs=0.02)


def test_amplicons_of_different_levels_are_not_trimmed(call_library):
    amplicons = np.arange(0, 29_000, 300)[:, None] + [0, 200]
    truth = levels(BASES, np.random.default_rng(0).choice([0.02, 0.95], len(BASES)))
    assert call_library(BASES, sequence(BASES, truth, amplicons.repeat(30, axis=0))).summary["trimmed"] == NONE


def test_the_look_passes_over_the_mitochondrion(call_library, monkeypatch):
    monkeypatch.setattr(alignment_files, "_BATCH_SIZE", 1 << 17)
    small, biased = libraries.genome_of(2000, seed=1), (1, slice(4), False)
    lines = sequence(small, levels(small, 0), sheared(small, 4000), biased=biased, chrom="chrM")
    lines += sequence(BASES, levels(BASES), FRAGMENTS, biased=biased)
    results = [call_library({"chrM": small, "chr1": BASES}, lines, threads=threads) for threads in (1, 3)]
    assert results[0].summary["trimmed"] == NONE | {"start": [0, 4]}
    assert results[0] == results[1]


@pytest.mark.parametrize("sample", ["AT31", "AT33", "AT35", "AT37"])
def test_end_repair_is_found_in_arabidopsis(alignments, tmp_path, sample):
    folder = alignments / "arabidopsis"
    trimmed = made.call(tmp_path, folder / f"{sample}.bsseeker2_pe.bam", folder / "tair10.fa.gz").summary["trimmed"]
    assert trimmed in (NONE | {"start": [0, 2]}, NONE | {"start": [0, 3]})
