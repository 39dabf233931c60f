from collections import Counter

import numpy as np
import pandas as pd
import pysam
import pytest

from infometh import methyl_sim
from simulate.test_methyl_sim import REPORT_COLUMNS, read_genome

SMALL = {"genome_size": 60_000, "contigs": 1, "controls": 1, "treatments": 1, "depth": 12, "changes": ["none"]}


def reads_of(folder, sample):
    with pysam.AlignmentFile(folder / f"{sample}.bam") as bam:
        return list(bam)


def report_of(folder, sample):
    return pd.read_csv(folder / f"{sample}.CX_report.txt.gz", sep="\t", names=REPORT_COLUMNS)


def test_variants_show_on_the_other_strand_as_the_vcf_says(tmp_path):
    methyl_sim(tmp_path, variants=0.2, **SMALL)
    with pysam.VariantFile(tmp_path / "variants.vcf") as vcf:
        variants = {row.start: (row.ref, row.alts[0], sum(row.samples[0]["GT"])) for row in vcf}
    sequence = read_genome(tmp_path)["chr1"]
    assert all(sequence[at - (ref == "G") :][:2] == "CG" for at, (ref, _, _) in variants.items())
    assert len(variants) / sequence.count("CG") == pytest.approx(0.2, abs=0.08)
    for sample, expected in (("control1", [0, 0]), ("treatment1", [0.5, 1])):
        has_allele = {1: [], 2: []}
        for read in reads_of(tmp_path, sample):
            for at, base in enumerate(read.query_sequence, read.reference_start):
                if at in variants and variants[at][0] != read.get_tag("XG")[0]:
                    has_allele[variants[at][2]].append(base == variants[at][1])
        assert [np.mean(has_allele[copies]) for copies in (1, 2)] == pytest.approx(expected, abs=0.08)
    report = report_of(tmp_path, "treatment1")
    lost = report[report.position.isin([at + 1 for at, (_, _, copies) in variants.items() if copies == 2])]
    assert lost.methylated.sum() == 0 < lost.unmethylated.sum()


def test_long_reads_have_no_call_at_a_lost_cpg(tmp_path):
    methyl_sim(tmp_path, variants=0.2, read_kind="nanopore", **SMALL)
    n_calls = 0
    for read in reads_of(tmp_path, "treatment1"):
        called = {i - read.is_reverse for calls in read.modified_bases.values() for i, _ in calls}
        sequence = read.query_sequence
        assert called - {-1, len(sequence) - 1} == {i for i in range(len(sequence)) if sequence[i : i + 2] == "CG"}
        n_calls += len(called)
    assert n_calls == pytest.approx(report_of(tmp_path, "treatment1").iloc[:, 3:5].sum().sum(), abs=3)


def test_conversion_fails_in_single_cytosines_and_in_whole_molecules(tmp_path):
    methyl_sim(tmp_path, unconverted=0.05, escaped=0.1, **SMALL)
    for sample, rate, escaped in (("control1", 0.004, 0), ("treatment1", 0.05, 0.1)):
        letters = [Counter(read.get_tag("XM")) for read in reads_of(tmp_path, sample)]
        assert np.mean([each["H"] > each["h"] for each in letters]) == pytest.approx(escaped, abs=0.02)
        rest = sum((each for each in letters if each["H"] <= each["h"]), Counter())
        assert rest["H"] / (rest["H"] + rest["h"]) == pytest.approx(rate, abs=0.003)
    truth = pd.read_csv(tmp_path / "artefacts.tsv", sep="\t")
    assert truth[["unconverted", "escaped"]].to_numpy().tolist() == [[0.004, 0], [0.05, 0.1]]


def test_counts_show_poor_conversion_in_every_context(tmp_path):
    methyl_sim(tmp_path, organism="plant", write=["counts"], variation=0, unconverted=0.05, escaped=0.1, **SMALL)
    sums = [report_of(tmp_path, name).groupby("context").sum(numeric_only=True) for name in ("control1", "treatment1")]
    clean, poor = (each.unmethylated / (each.methylated + each.unmethylated) for each in sums)
    assert (poor / clean).tolist() == pytest.approx([0.95 * 0.9 / 0.996] * 3, abs=0.03)


def test_read_bias_lies_at_the_ends_as_sequenced(tmp_path):
    methyl_sim(tmp_path, read_bias=[3, 0, 7, 12], bias_effect=0.6, **SMALL)
    for is_second, biased in ((False, [*range(3)]), (True, [*range(7), *range(138, 150)])):
        reads = [read for read in reads_of(tmp_path, "treatment1") if read.is_read2 == is_second]
        letters = np.array([list(read.get_tag("XM")[:: -1 if read.is_reverse else 1]) for read in reads])
        level = (letters == "H").sum(axis=0) / np.isin(letters, ["H", "h"]).sum(axis=0)
        assert np.flatnonzero(level > 0.1).tolist() == biased
        assert level[biased].mean() == pytest.approx(0.6, abs=0.05)


def test_samples_of_a_batch_are_alike(tmp_path):
    methyl_sim(tmp_path, write=["counts"], batches=2, batch_effect=2, **SMALL | {"controls": 2, "treatments": 2})
    sheet = pd.read_csv(tmp_path / "counts.csv")
    assert sheet.batch.tolist() == ["batch1", "batch2"] * 2
    reports = [report_of(tmp_path, name) for name in sheet["sample"]]
    alike = pd.concat([each.methylated / (each.methylated + each.unmethylated) for each in reports], axis=1).corr()
    assert min(alike.iloc[0, 2], alike.iloc[1, 3]) > max(alike.iloc[0, 1], alike.iloc[2, 3]) + 0.2
