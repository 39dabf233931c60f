"""Failed conversion is taken out, and real methylation outside CpGs is not."""

import numpy as np
import pytest

from calling import libraries, made
from calling.libraries import beside, level_in, levels, sequence, sheared
from infometh.calling.conversion import corrected_six, remove_unconverted
from infometh.core.errors import InputError
from infometh.core.molecules import Molecules, six_counts
from infometh.core.quality import require_comparable_conversion

BASES, SPIKE = libraries.genome_of(), libraries.genome_of(3000, seed=1)
FRAGMENTS = sheared(BASES, 3000)
IS_ISLAND = np.arange(len(BASES)) % 6000 < 2000
ANIMAL = levels(BASES, cg=np.where(IS_ISLAND, 0, 0.8))
PLANT = np.where(IS_ISLAND, 0, levels(BASES, cg=0.9, chg=0.7, chh=0.3))


def in_island(position):
    return IS_ISLAND[position]


def lambda_lines(failure):
    return sequence(SPIKE, np.zeros(len(SPIKE)), sheared(SPIKE, 400), failure=failure, chrom="lambda")


def n_escaped(result):
    return result.summary["dropped"].get("escaped_conversion", 0)


@pytest.mark.parametrize(("truth", "unconverted"), [(ANIMAL, 1), (ANIMAL, 0.6), (PLANT, 1)])
def test_escaped_molecules_are_dropped_though_the_spike_in_is_clean(tmp_path, call_library, truth, unconverted):
    genome, has_escaped = {"chr1": BASES, "lambda": SPIKE}, np.arange(len(FRAGMENTS)) >= 2700
    lines = sequence(BASES, truth, FRAGMENTS, failure=has_escaped * unconverted) + lambda_lines(0)
    result = call_library(genome, lines, patterns=tmp_path / "p.pat")
    assert 570 <= n_escaped(result) <= 600
    assert result.summary["reads_used"] + n_escaped(result) == len(lines)
    assert level_in(result, where=in_island) < 0.004
    patterns = [line.split() for line in (tmp_path / "p.pat").read_text().splitlines()]
    n_calls = sum((len(row[2]) - row[2].count(".")) * int(row[3]) for row in patterns)
    assert n_calls == result.summary["depth"]["calls"]
    assert level_in(call_library(genome, lines, raw=True), where=in_island) > 0.05


@pytest.mark.parametrize("failure", [0.02, 0.1, 0.3])
@pytest.mark.parametrize("truth", [ANIMAL, PLANT])
def test_the_rate_is_measured_without_a_control_and_corrected_for(call_library, truth, failure):
    clean, poor = (call_library(BASES, sequence(BASES, truth, FRAGMENTS, failure=each)) for each in (0, failure))
    error = 0.008 + 0.05 * failure
    assert poor.summary["unconverted_rate"] == pytest.approx(failure, abs=error)
    assert n_escaped(poor) < (20 if failure < 0.3 else 120)
    for context in ("CG", "CHG", "CHH"):
        assert level_in(poor, context) == pytest.approx(level_in(clean, context), abs=error)
        assert poor.summary["levels"][context]["level"] == pytest.approx(level_in(clean, context), abs=error)
    assert level_in(poor, where=in_island) < 0.15 * failure + 0.003
    six = np.array([counts for (_, at), counts in poor.sites.items() if in_island(at)])
    assert six[:, 1::2].sum() / six.sum() < 0.2 * failure + 0.005
    assert ("low-conversion" in poor.summary["warning_codes"]) or failure == 0.02


@pytest.mark.parametrize(
    "truth",
    [
        ANIMAL + ~IS_ISLAND * 0.15 * beside(BASES, 1, "A"),  # a neuron
        ANIMAL + ~IS_ISLAND * np.where(beside(BASES, 1, "A"), 0.15, levels(BASES, 0, 0.02, 0.02)),
        ANIMAL + ~IS_ISLAND * levels(BASES, 0, 0.06, 0.06),
        PLANT,
        np.where(np.arange(len(BASES)) % 6000 > 5400, levels(BASES, 0.9, 0.6, 0.6), 0),  # islands of CHH
        np.where(np.arange(len(BASES)) % 6000 > 4500, levels(BASES, 0.95, 0.9, 0.85), 0),  # an embryo
        levels(BASES, 0.8, 0.5, 0.1),
    ],
)
def test_real_methylation_outside_cpgs_is_left_alone(call_library, truth):
    lines = sequence(BASES, truth, FRAGMENTS)
    result, raw = call_library(BASES, lines), call_library(BASES, lines, raw=True)
    assert n_escaped(result) <= 6
    for context in ("CG", "CHG", "CHH"):
        assert level_in(result, context) == pytest.approx(level_in(raw, context), rel=0.05)


def test_a_well_converted_sample_keeps_its_counts(call_library):
    lines = sequence(BASES, ANIMAL, FRAGMENTS, failure=0.003)
    result = call_library(BASES, lines)
    assert result[:2] == call_library(BASES, lines, raw=True)[:2]
    assert result.summary["conversion"]["rate"] == pytest.approx(0.997, abs=0.001)


def test_a_plant_without_unmethylated_molecules_has_an_unknown_rate(call_library):
    summary = call_library(BASES, sequence(BASES, levels(BASES, 0.8, 0.5, 0.1), FRAGMENTS)).summary
    assert (summary["conversion"], summary["unconverted_rate"]) == (None, 0)
    assert "Conversion is unknown" in "".join(summary["notes"])


def test_a_spike_in_gives_the_rate_and_options_win(call_library):
    genome, lines = {"chr1": BASES, "lambda": SPIKE}, sequence(BASES, ANIMAL, FRAGMENTS, failure=0.05)
    result = call_library(genome, lines + lambda_lines(0.05))
    assert result.summary["conversion"]["source"] == "lambda"
    assert result.summary["unconverted_rate"] == pytest.approx(0.05, abs=0.007)
    on_lambda = np.sum([row[:2] for (chrom, _), row in result.counts.items() if chrom == "lambda"], axis=0)
    assert on_lambda[0] < 0.005 * on_lambda[1]  # or a reader of the counts would correct them again
    assert level_in(call_library(genome, lines, unconverted_rate=0), where=in_island) > 0.04
    assert level_in(call_library(genome, lines, raw=True, unconverted_rate=0.05), where=in_island) < 0.01


def test_a_study_stops_if_a_clean_spike_in_hides_poor_conversion_in_one_group(call_library):
    genome = {"chr1": BASES, "lambda": SPIKE}
    good, poor, failed = (
        call_library(genome, sequence(BASES, ANIMAL, FRAGMENTS, failure=own) + lambda_lines(control)).summary
        for own, control in ((0.003, 0.003), (0.06, 0.003), (0.7, 0.7))
    )
    assert "conversion-unknown" in poor["warning_codes"]
    groups = {"a": "control", "b": "control", "c": "treatment", "d": "treatment"}
    require_comparable_conversion({"a": good, "b": poor, "c": good, "d": poor, "e": None}, groups)
    with pytest.raises(InputError, match=r"further [56]\.\d% of cytosines in treatment.*--unconverted-rate"):
        require_comparable_conversion({"a": good, "b": good, "c": poor, "d": poor}, groups)
    with pytest.raises(InputError, match="too many cytosines to correct in a "):
        require_comparable_conversion({"a": failed, "c": good}, groups)


@pytest.mark.parametrize(("other", "cg", "is_control"), [("Chr1", 0, True), ("Chr1", 0.7, False), ("ChrB", 0, False)])
def test_a_nuclear_chromosome_named_chrc_is_no_control(call_library, other, cg, is_control):
    lines = sequence(BASES, ANIMAL, FRAGMENTS[:500], chrom=other)
    lines += sequence(SPIKE, levels(SPIKE, cg), sheared(SPIKE, 200), chrom="ChrC")
    result = call_library({other: BASES, "ChrC": SPIKE}, lines)
    assert ("ChrC" in result.summary["controls"]) == is_control
    assert any(chrom == "ChrC" for chrom, _ in result.sites) != is_control
    assert result.summary["conversion"]["rate"] == 1


def test_the_chloroplasts_place_is_taken_by_unmethylated_molecules_in_arabidopsis(alignments, tmp_path):
    folder = alignments / "arabidopsis"
    summary = made.call(tmp_path, folder / "AT31.bsseeker2_pe.bam", folder / "tair10.fa.gz").summary
    assert 0.995 < summary["conversion"]["rate"] < 0.999
    assert summary["levels"]["CHH"]["level"] == pytest.approx(0.044, abs=0.002)


@pytest.mark.parametrize(("depth", "spacing"), [(1, 20), (10, 20), (300, 20), (10, 5000)])
def test_corrected_counts_keep_their_depth_and_have_the_true_level(depth, spacing):
    rng = np.random.default_rng(0)
    methylated = rng.binomial(depth, 0.4 + 0.6 * 0.05, 20_000)
    counts = np.column_stack([depth - methylated, methylated]).astype(np.uint32)
    remove_unconverted(counts, spacing * np.arange(1, 20_001), np.zeros(20_000, np.int8), 0.05)
    assert (counts.sum(axis=1) == depth).all()
    assert counts[:, 1].mean() / depth == pytest.approx(0.4, abs=0.007)


def test_corrected_pairs_are_those_of_converted_molecules():
    rng, n, size = np.random.default_rng(0), 20_000, 5
    first, states = np.sort(rng.integers(4000, size=n)), (rng.random(n) < 0.4).repeat(size)
    true, seen = (
        six_counts(Molecules.unphased(first, size * np.arange(n + 1), each.astype(np.uint8)))
        for each in (states, states | (rng.random(n * size) < 0.1))
    )
    corrected = corrected_six(seen, 20 * np.arange(seen.shape[1]), 0.1)
    assert (corrected.sum(axis=0) == seen.sum(axis=0)).all()
    assert np.abs(corrected.sum(axis=1, dtype=int) - true.sum(axis=1, dtype=int)).max() < 0.01 * n * size


def test_partly_converted_molecules_of_a_plant_stop_a_study_and_a_mutant_does_not(call_library):
    is_transposon = np.arange(len(BASES)) % 6000 > 4500
    wild, mutant = (is_transposon * levels(BASES, 0.9, chg, 0.15) for chg in (0.7, 0.05))
    partly = np.where(np.arange(len(FRAGMENTS)) % 10, 0.003, 0.6)
    a, b, c = (
        call_library(BASES, sequence(BASES, truth, FRAGMENTS, failure=failure)).summary
        for truth, failure in ((wild, 0.003), (mutant, 0.003), (wild, partly))
    )
    groups = {"a": "control", "b": "treatment"}
    require_comparable_conversion({"a": a, "b": b}, groups)
    with pytest.raises(InputError, match="cannot be measured well enough"):
        require_comparable_conversion({"a": a, "b": c}, groups)


@pytest.mark.parametrize(("true", "measured"), [(0.04, 0.04), (0.003, 0.008)])
def test_methylated_sites_do_not_pay_for_the_unmethylated_stretch_before_them(true, measured):
    rng, level = np.random.default_rng(0), np.tile(np.repeat([0, 0.15], 150), 400)
    methylated = rng.binomial(6, level + (1 - level) * true)
    counts = np.column_stack([6 - methylated, methylated]).astype(np.uint32)
    remove_unconverted(counts, 10 * np.arange(len(level)), np.zeros(len(level), np.int8), measured)
    by_site = counts[:, 1].reshape(400, 300).mean(axis=0) / 6
    assert by_site[150:160].mean() == pytest.approx(0.15, abs=0.02)
    assert by_site[:150].mean() < 0.15 * true
