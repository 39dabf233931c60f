"""Public short-read files against the answers of independent programs, at the agreement that their README states."""

import gzip
from collections import Counter, defaultdict

import numpy as np
import pysam
import pytest

from calling import made
from calling.rebuilt import rebuild_genome

MOUSE = "mouse_capture/ref.fa.gz"


def expected(alignments, name, kind):
    folder, file = name.split("/")
    stem = file.rpartition(".")[0].removesuffix(".sorted").removesuffix(".notags")
    return alignments / folder / "expected" / f"{stem}.{kind}"


def rows_of(path):
    with gzip.open(path, "rt") as stream:
        return [line.split() for line in stream]


@pytest.mark.parametrize(
    ("name", "genome", "with_methyldackel", "with_bismark"),
    [
        ("human_wgbs/Lung_STL002.small.bam", "human_wgbs/hg19_chr3.fa.gz", 1, None),
        ("human_wgbs/Pancreas_STL002.small.bam", "human_wgbs/hg19_chr3.fa.gz", 1, None),
        ("human_wgbs/Sigmoid_Colon_STL003.small.bam", "human_wgbs/hg19_chr3.fa.gz", 1, None),
        ("human_wgbs/Left_Ventricle_STL001.IGF2.bam", "human_wgbs/hg19_chr11.fa.gz", 1, None),
        ("arabidopsis/AT31.bismark_pe.bam", "arabidopsis/tair10_first100kb.fa.gz", 1, 0.994),
        ("mouse_capture/bismark_pe.bam", MOUSE, 1, 0.994),
        ("mouse_capture/bismark_pe.sorted.bam", MOUSE, 1, 0.994),
        ("mouse_capture/bismark_pe.notags.bam", MOUSE, 1, 0.994),
        ("mouse_capture/bismark_pbat_pe.bam", MOUSE, 1, 0.994),
        ("mouse_capture/bismark_nondir_pe.bam", MOUSE, 1, 0.994),
        ("mouse_capture/bismark_nondir_se.bam", MOUSE, 1, 0.994),
        ("mouse_capture/bismark_local_pe.bam", MOUSE, 1, 0.994),
        ("mouse_capture/bwameth_pe.markdup.bam", MOUSE, 1, None),
        ("mouse_capture/bwameth_pe.markdup.cram", MOUSE, 1, None),
        ("mouse_capture/biscuit_pe.bam", MOUSE, 0.9885, None),
        ("mouse_capture/bsmap_pe.bam", MOUSE, 1, None),
        ("emseq_spikein/bwameth_pe.bam", "emseq_spikein/ref.fa.gz", 0.9975, None),
        ("mouse_bismark_se/mapped_reads.bam", "mouse_bismark_se/ref.plain-gzip.fa.gz", 1, 0.994),
        ("mouse_bismark_se/mapped_reads_pbat.bam", "mouse_bismark_se/ref.plain-gzip.fa.gz", None, 1),
    ],
)
def test_counts_agree_with_methyldackel_and_bismark(
    alignments, tmp_path, name, genome, with_methyldackel, with_bismark
):
    result = made.call(tmp_path, alignments / name, alignments / genome, **made.UNFILTERED)
    for kind, least in (("md_all", with_methyldackel), ("bismark", with_bismark)):
        if least:
            theirs = made.read_report(expected(alignments, name, f"{kind}.CX.txt.gz"))
            assert made.agreement(result.counts, theirs) >= least
    if with_methyldackel == 1:
        assert result.counts == made.read_report(expected(alignments, name, "md_all.CX.txt.gz"))
    if "Lung" in name or "Colon" in name:
        rows = [row[:2] for (_, at), row in result.counts.items() if row[3] == "CG" and 119_528_383 <= at < 119_528_783]
        methylated, unmethylated = np.sum(rows, axis=0)
        assert methylated / (methylated + unmethylated) == pytest.approx(0.11 if "Lung" in name else 0.79, abs=0.01)


@pytest.mark.parametrize("name", ["mouse_capture/biscuit_pe.bam", "mouse_capture/biscuit_nondir_pe.bam"])
def test_counts_agree_with_biscuit_on_the_sites_it_keeps(alignments, tmp_path, name):
    ours = made.call(tmp_path, alignments / name, alignments / MOUSE, **made.UNFILTERED).counts
    rows = rows_of(expected(alignments, name, "biscuit_all.bed.gz"))
    theirs = {(row[0], int(row[1])): (int(row[-2]), int(row[-1])) for row in rows}
    assert made.agreement({key: ours[key] for key in theirs if key in ours}, theirs) >= 0.986


@pytest.mark.parametrize("sample", ["AT31", "AT33", "AT35", "AT37"])
def test_bs_seeker2_agrees_with_cgmaptools_once_mates_count_twice_as_there(alignments, tmp_path, sample):
    name = f"arabidopsis/{sample}.bsseeker2_pe.bam"
    with pysam.AlignmentFile(alignments / name) as file, pysam.AlignmentFile(tmp_path / "r.bam", "wb0", file) as apart:
        for i, read in enumerate(file):
            read.query_name = f"read{i}x"
            apart.write(read)
    ours = made.call(tmp_path, tmp_path / "r.bam", alignments / "arabidopsis/tair10.fa.gz", raw=True).counts
    rows = rows_of(expected(alignments, name, "CGmap.gz"))
    theirs = {(row[0], int(row[2]) - 1): (int(row[6]), int(row[7]) - int(row[6])) for row in rows}
    assert made.agreement(ours, theirs) >= 0.9975


def test_bs_seeker2_mates_are_joined(alignments, tmp_path):
    folder = alignments / "arabidopsis"
    names = Counter(read.query_name for read in pysam.AlignmentFile(folder / "AT31.bsseeker2_pe.bam"))
    summary = made.call(tmp_path, folder / "AT31.bsseeker2_pe.bam", folder / "tair10.fa.gz", raw=True).summary
    assert (summary["fragments"], summary["orphans"]) == (len(names), list(names.values()).count(1))


def test_trimming_agrees_with_bismark(alignments, tmp_path):
    name = "mouse_capture/bismark_pe.bam"
    ours = made.call(tmp_path, alignments / name, alignments / MOUSE, trim="5,10", trim_3prime="2,3", **made.UNFILTERED)
    assert (
        made.agreement(ours.counts, made.read_report(expected(alignments, name, "bismark_trimmed.CX.txt.gz"))) >= 0.994
    )


@pytest.mark.parametrize(
    ("name", "genome"),
    [
        ("mouse_capture/bismark_pe.bam", MOUSE),
        ("mouse_capture/bismark_nondir_pe.bam", MOUSE),
        ("arabidopsis/AT31.bismark_pe.bam", "arabidopsis/tair10_first100kb.fa.gz"),
    ],
)
def test_six_counts_agree_with_bismarks_calls_per_read(alignments, tmp_path, name, genome):
    bases = {entry.name: entry.sequence.upper() for entry in pysam.FastxFile(str(alignments / genome))}
    sites = {chrom: np.array(made.cpgs(letters)) for chrom, letters in bases.items()}
    calls = [row for row in rows_of(expected(alignments, name, "bismark.per_read_CpG.txt.gz")) if row[1] in ("+", "-")]
    mismatches = {
        (read.query_name, at)
        for read in pysam.AlignmentFile(alignments / name)
        for i, at, base in read.get_aligned_pairs(matches_only=True, with_seq=True)
        if base.islower() and read.query_sequence[i] != "N"
    }
    fragments = defaultdict(dict)
    for read, sign, chrom, position, _ in calls:
        at = int(position) - 1
        is_bottom = bases[chrom][at] == "G"
        if (read, at + 1 - 2 * is_bottom) not in mismatches:  # Bismark keeps a call beside a variant
            fragments[read, chrom][at - is_bottom] = "1" if sign == "+" else "0"
    patterns = []
    for (_, chrom), states in fragments.items():
        span = sites[chrom][slice(*np.searchsorted(sites[chrom], [min(states), max(states) + 1]))].tolist()
        patterns.append((chrom, span, "".join(states.get(site, ".") for site in span)))
    theirs = made.six_counts(patterns)
    ours = made.call(tmp_path, alignments / name, alignments / genome, **made.UNFILTERED).sites
    assert sum(ours.get(key) == six for key, six in theirs.items()) / len(ours.keys() | theirs.keys()) >= 0.98


def test_m_bias_agrees_with_bismark(alignments, tmp_path):
    folder = alignments / "mouse_bismark_se"
    summary = made.call(
        tmp_path, folder / "mapped_reads.bam", folder / "ref.plain-gzip.fa.gz", **made.UNFILTERED
    ).summary
    table = (folder / "expected/mapped_reads.M-bias.txt").read_text().split("CHG context")[0]
    theirs = np.array([line.split("\t")[1:3] for line in table.splitlines() if line[:1].isdigit()], int)
    curve = summary["m_bias"]["read1"]["CG"]
    assert np.abs(curve["methylated"] - theirs[:, 0]).sum() + np.abs(curve["calls"] - theirs.sum(axis=1)).sum() <= 2


def test_counts_equal_bismarks_on_a_genome_rebuilt_from_md_tags(alignments, tmp_path):
    name = "no_reference/test.bismark_single_end.sorted.bam"
    bam, fasta, shift = rebuild_genome(alignments / name, tmp_path)
    ours = {
        at + shift[chrom]: row[:2]
        for (chrom, at), row in made.call(tmp_path, bam, fasta, **made.UNFILTERED).counts.items()
        if row[3] == "CG"
    }
    theirs = {
        int(row[1]) - 1: (int(row[4]), int(row[5]))
        for row in rows_of(alignments / "no_reference/expected/test.bismark_single_end.sorted.bismark.cov.gz")
    }
    assert ours == theirs


def test_mates_are_joined_though_names_repeat_and_both_end_in_slash_1(alignments, tmp_path):
    bam, fasta, _ = rebuild_genome(alignments / "no_reference/ctrl.bismark_paired_end.sorted.bam", tmp_path)
    summary = made.call(tmp_path, bam, fasta, min_mapq=0).summary
    assert (summary["reads_used"], summary["fragments"], summary["orphans"]) == (10, 6, 2)


@pytest.mark.parametrize(
    ("name", "genome", "cause"),
    [
        ("emseq_spikein/unaligned.bam", "emseq_spikein/ref.fa.gz", "is not aligned"),
        ("mouse_bismark_se/mapped_reads_mate.bam", "mouse_bismark_se/ref.plain-gzip.fa.gz", "has no reads"),
        ("no_reference/test.fastq_bismark.unsorted_chr.min.sam", MOUSE, "does not start with a header"),
        ("no_reference/test.bismark_single_end.sorted.bam", MOUSE, "GK000010.2 (104,305,016 bases)"),
        ("long_reads/pacbio_hg002.bam", MOUSE, "points to GRCh38"),
        ("arabidopsis/AT31.bsseeker2_pe.bam", "arabidopsis/tair10_first100kb.fa.gz", "30,427,671 bases there"),
    ],
)
def test_unusable_real_files_are_refused_with_their_cause(alignments, refused, name, genome, cause):
    assert cause in refused(alignments / name, alignments / genome)
