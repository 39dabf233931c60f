"""MM and ML tags: public files against modkit, the specification's cases, and what call error does to entropy."""

import csv
import re
from collections import defaultdict

import numpy as np
import pysam
import pytest

from calling import made
from calling.rebuilt import rebuild_genome
from infometh import call_methylation, gu_stats, ising_fit
from infometh.calling.call_error import corrected
from infometh.formats.tables.table import Table

EVERY_CALL = {"min_mapq": 0, "min_confidence": 0, "call_error": 0}
LADDER = "long_reads/CGI_ladder_3.6kb_ref.fa"
COMPLEMENT = str.maketrans("ACGT", "TGCA")


def pileup(path, codes="mhC"):
    """modkit's counts as (modified, other) by (chrom, position, strand)."""
    modified, total = defaultdict(int), {}
    for row in map(str.split, path.read_text().splitlines()):
        key = row[0], int(row[1]), row[5]
        modified[key] += int(row[11]) * (row[3] in codes)
        total[key] = int(row[9])
    return {key: (modified[key], n - modified[key]) for key, n in total.items()}


def stranded(counts, shift=None):
    return {(chrom, at + (shift[chrom] if shift else 0), row[2]): row[:2] for (chrom, at), row in counts.items()}


def at_cpgs(counts, fasta, shift=None):
    genome = {entry.name: entry.sequence.upper() for entry in pysam.FastxFile(str(fasta))}
    starts = {key: key[1] - (shift[key[0]] if shift else 0) - (key[2] == "-") for key in counts}
    return {key: counts[key] for key, start in starts.items() if genome[key[0]][start : start + 2] == "CG"}


@pytest.mark.parametrize("kind", ["bam", "cram"])
@pytest.mark.parametrize(("modification", "codes"), [("5mC+5hmC", "mh"), ("5mC", "m"), ("5hmC", "h")])
def test_ont_equals_modkit(alignments, tmp_path, kind, modification, codes):
    reads, answers = alignments / f"long_reads/ont_5mC_5hmC.{kind}", alignments / "long_reads/expected"
    result = made.call(tmp_path, reads, alignments / LADDER, modification=modification, **EVERY_CALL)
    assert stranded(result.counts) == pileup(answers / "ont_5mC_5hmC.cpg.bed", codes)
    assert stranded(result.counts) == at_cpgs(pileup(answers / "ont_5mC_5hmC.pileup.bed", codes), alignments / LADDER)
    by_site = {(*key, "."): (sum(six[1::2]), sum(six[::2])) for key, six in result.sites.items()}
    assert by_site == pileup(answers / "ont_5mC_5hmC.cpg_combine_strands.bed", codes)


@pytest.mark.parametrize("name", ["ont_duplex", "pacbio_hg002"])
def test_duplex_and_pacbio_equal_modkit_on_a_rebuilt_genome(alignments, tmp_path, name):
    bam, fasta, shift = rebuild_genome(alignments / f"long_reads/{name}.bam", tmp_path)
    result = made.call(tmp_path, bam, fasta, **EVERY_CALL)
    theirs = at_cpgs(pileup(alignments / f"long_reads/expected/{name}.pileup.bed"), fasta, shift)
    assert len(theirs) > 1000
    assert stranded(result.counts, shift) == theirs
    if name == "ont_duplex":  # two molecules, though four strands
        assert max(map(sum, result.sites.values())) == 2


@pytest.mark.parametrize("name", ["ont_implicit", "ont_non_primary"])
def test_implicit_mode_equals_modkits_calls_per_read(alignments, tmp_path, name):
    bam, fasta, shift = rebuild_genome(alignments / f"long_reads/{name}.bam", tmp_path, as_primary=True)
    ours = stranded(made.call(tmp_path, bam, fasta, modification="5mC", **EVERY_CALL).counts, shift)
    chances = defaultdict(dict)
    with open(alignments / f"long_reads/expected/{name}.per_read.tsv") as stream:
        for row in csv.DictReader(stream, delimiter="\t"):
            if row["canonical_base"] == "C" and row["ref_position"] != "-1":
                key = row["chrom"], int(row["ref_position"]), row["ref_mod_strand"]
                chances[key][row["mod_code"]] = float(row["mod_qual"])
    theirs = {key: (1, 0) if p["m"] > max(p.get("h", 0), 1 - sum(p.values())) else (0, 1) for key, p in chances.items()}
    assert ours.items() <= theirs.items()
    assert len(ours) > 0.93 * len(theirs)  # the rest lie on mismatches


def test_secondary_and_supplementary_records_are_skipped(alignments, tmp_path):
    bam, fasta, _ = rebuild_genome(alignments / "long_reads/ont_non_primary.bam", tmp_path)
    assert made.call(tmp_path, bam, fasta).summary["dropped"] == {"secondary": 1, "supplementary": 1}


def test_reads_that_lost_their_tags_are_refused_with_the_way_to_keep_them(alignments, refused):
    line = refused(alignments / "long_reads/ont_tags_lost.bam", alignments / LADDER)
    assert "no record has an MM tag" in line
    assert "samtools fastq -T" in line


def test_tags_without_5mc_are_refused(alignments, refused, tmp_path):
    assert "no_5mc_in_mm_tag" in refused(alignments / "long_reads/ont_unknown_codes.bam", alignments / LADDER)
    bam, fasta, _ = rebuild_genome(alignments / "long_reads/pacbio_empty_tags.bam", tmp_path)
    assert "MM tags are empty" in refused(bam, fasta)


def test_reads_whose_tags_do_not_fit_are_dropped_and_counted(tmp_path):
    genome = {"c": "TACGTTCGATCAT"}
    good = {"MM": "C+m?,0,0;", "ML": [250, 5]}
    cases = [
        ("13M", good), ("4H13M", good | {"MN": 13}), ("13M", {"Mm": "C+m,0", "Ml": [250]}),
        ("4H13M", good), ("13M", good | {"MN": 17}), ("13M", {"MM": "C+m?,0,2;", "ML": [250, 5]}),
        ("13M", good | {"ML": [250]}), ("13M", {"MM": "C+m?,0,x;", "ML": [250, 5]}), ("13M", {}),
    ]  # fmt: skip
    lines = [made.record(f"r{i}", "c", 0, genome["c"], cigar=cigar, **tags) for i, (cigar, tags) in enumerate(cases)]
    result = made.call(
        tmp_path, made.write_reads(tmp_path / "r.bam", genome, lines), made.write_fasta(tmp_path / "g.fa", genome)
    )
    assert result.summary["dropped"] == {"mm_tag_does_not_fit": 5, "no_mm_tag": 1}
    assert stranded(result.counts) == {("c", 2, "+"): (3, 0), ("c", 6, "+"): (0, 3)}


@pytest.mark.parametrize("name", ["chebi", "double", "explicit", "multi", "orient"])
def test_the_examples_of_the_specification_decode_as_it_says(alignments, refused, tmp_path, name):
    sam = alignments / f"mm_spec/MM-{name}.sam"
    assert "is not aligned" in refused(sam, alignments / LADDER)
    records = [line.split("\t") for line in sam.read_text().splitlines() if line[0] != "@"]
    genome = {f"c{i}": fields[9] for i, fields in enumerate(records)}
    lines = ["\t".join([f[0], f[1], f"c{i}", "1", "60", f"{len(f[9])}M", *f[6:]]) for i, f in enumerate(records)]
    bam = made.write_reads(tmp_path / "r.bam", genome, lines)
    counts = made.call(
        tmp_path, bam, made.write_fasta(tmp_path / "g.fa", genome), modification="5mC", **EVERY_CALL
    ).counts
    methylated, listed = set(), set()
    for i, answer in enumerate(sam.with_suffix(".txt").read_text().strip().split("\n\n")):
        for k, line in enumerate(answer.splitlines()):
            key = f"c{i}", len(records[i][9]) - 1 - k if int(records[i][1]) & 16 else k
            chances = {code: int(p) + 0.5 for code, p in re.findall(r"(m|h|\(76792\))(\d+)", line)}
            listed |= {key} if "m" in chances else set()
            if chances.get("m", 0) > max(100 - sum(chances.values()), chances.get("h", 0), chances.get("(76792)", 0)):
                methylated.add(key)
    assert {key for key, row in counts.items() if row[0]} == methylated
    assert listed <= counts.keys()
    if name == "explicit":  # unlisted cytosines are unmodified without '?', and unknown with it
        assert [sum(chrom == f"c{i}" for chrom, _ in counts) for i in range(3)] == [9, 5, 9]


def long_reads(genome, n, size, level, ml, seed=0):
    """Reads of both strands whose CpGs are methylated independently. ml(states, rng) gives their ML values."""
    rng, bases, lines = np.random.default_rng(seed), genome["c"], []
    for i in range(n):
        start, is_reverse = int(rng.integers(len(bases) - size + 1)), i % 2
        letters = bases[start : start + size]
        sequenced = np.frombuffer((letters[::-1].translate(COMPLEMENT) if is_reverse else letters).encode(), np.uint8)
        cs = np.flatnonzero(sequenced == ord("C"))
        ranks = np.flatnonzero(np.append(sequenced, 0)[cs + 1] == ord("G"))
        at = start + (size - 2 - cs[ranks] if is_reverse else cs[ranks])
        values = ml(np.random.default_rng([seed, i]).random(len(at)) < level(at), np.random.default_rng([seed, i, 1]))
        mm = "C+m?" + "".join(f",{skip}" for skip in np.diff(ranks, prepend=-1) - 1) + ";"
        lines.append(
            made.record(f"r{i}x", "c", start, letters, 16 * is_reverse, MM=mm, ML=values.tolist(), HP=1 + i % 3)
        )
    return lines


def faultless(states, rng):
    return 255 * states


def calibrated(states, rng):
    """A caller that is wrong in 5% of its calls and knows how sure it is."""
    odds = np.exp(2 * 1.645 * (1.645 * (2 * states - 1) + rng.normal(size=len(states))))
    return np.minimum(256 * odds / (1 + odds), 255).astype(int)


def only_unsure_calls_are_wrong(states, rng):
    is_wrong = rng.random(len(states)) < 0.05
    doubt = np.where(is_wrong, rng.integers(26, 128, len(states)), rng.integers(0, 26, len(states)))
    return np.where(states ^ is_wrong, 255 - doubt, doubt)


def modest(states, rng):
    """Never wrong, though it says so."""
    doubt = rng.integers(0, 50, len(states))
    return np.where(states, 255 - doubt, doubt)


def test_call_error_of_5_percent_inflates_nme_by_less_than_003(tmp_path):
    genome = made.random_genome(c=48_000)
    fasta = made.write_fasta(tmp_path / "g.fa", genome)

    def mean_nme(ml, **settings):
        lines = long_reads(genome, 200, 6000, lambda at: np.array([0.9, 0.8, 0.03, 0.95])[at // 3000 % 4], ml)
        summary = call_methylation(
            made.write_reads(tmp_path / "r.bam", genome, lines), tmp_path / "c.parquet", genome=fasta, **settings
        )
        ising_fit([tmp_path / "c.parquet"], tmp_path / "m.parquet")
        gu_stats(tmp_path / "m.parquet", tmp_path / "g.parquet")
        return np.nanmean(Table(tmp_path / "g.parquet").read(["nme"])["nme"]), summary["call_error"]

    truth, error = mean_nme(faultless)
    assert error == 0
    assert mean_nme(calibrated, **EVERY_CALL)[0] - truth > 0.08
    assert mean_nme(calibrated, min_confidence=0)[1] == pytest.approx(0.05, abs=0.01)
    for caller in (calibrated, only_unsure_calls_are_wrong, modest):
        assert abs(mean_nme(caller)[0] - truth) < 0.03


def test_the_correction_keeps_depths_and_undoes_the_error():
    rng = np.random.default_rng(0)
    wrong = np.array([[0.95, 0.05], [0.05, 0.95]])
    starts, pairs = np.array([0.9, 0.1]), np.array([0.85, 0.03, 0.02, 0.1])
    seen = np.hstack(
        [rng.multinomial(3, wrong @ starts, 9000), rng.multinomial(9, np.kron(wrong, wrong) @ pairs, 9000)]
    )
    result = corrected(seen.T.astype(np.uint32, order="C"), 50 * np.arange(9000), 0.05)
    assert (result[:2].sum(axis=0) == 3).all()
    assert (result[2:].sum(axis=0) == 9).all()
    assert result.mean(axis=1) / [3, 3, 9, 9, 9, 9] == pytest.approx([*starts, *pairs], abs=0.007)


def test_haplotypes_split_the_reads(tmp_path, refused):
    genome = made.random_genome(c=2000)
    fasta = made.write_fasta(tmp_path / "g.fa", genome)
    lines = long_reads(genome, 30, 1500, lambda at: 0.5, faultless)
    bam = made.write_reads(tmp_path / "r.bam", genome, lines)
    second = made.call(tmp_path, bam, fasta, haplotype=2)
    assert second.sites == made.call(tmp_path, made.write_reads(tmp_path / "2.bam", genome, lines[1::3]), fasta).sites
    assert (second.summary["sample"], second.summary["dropped"]) == ("r.hap2", {"other_haplotype": 20})
    assert "HP tags" in refused(bam, fasta, "--haplotype", 4)


def test_a_cigar_too_long_for_its_record_is_read_from_the_cg_tag(tmp_path):
    genome = {"c": "TACGTTAGCA" * 100_000}
    line = made.record(
        "r",
        "c",
        0,
        "TACGTTAGC" * 100_000,
        cigar="9M1D" * 99_999 + "9M",
        MM="C+m?,0" + ",1" * 99_999 + ";",
        ML=[255] * 100_000,
    )
    bam = made.write_reads(tmp_path / "r.bam", genome, [line])
    summary = call_methylation(bam, tmp_path / "c.parquet", genome=made.write_fasta(tmp_path / "g.fa", genome))
    assert summary["levels"]["CG"] == {"methylated": 100_000, "calls": 100_000, "level": 1}
    assert Table(tmp_path / "c.parquet").read()["pair11"].sum() == 99_999
