import csv
import re
from collections import Counter

import numpy as np
import pandas as pd
import pysam
import pytest

from infometh import methyl_sim
from infometh.core.errors import SettingError
from infometh.formats.tables.table import Table

SMALL = {"genome_size": 60_000, "controls": 1, "treatments": 0, "depth": 4, "write": ["reads", "counts", "calls"]}
REPORT_COLUMNS = ["chrom", "position", "strand", "methylated", "unmethylated", "context", "trinucleotide"]


def read_report(folder):
    return pd.read_csv(folder / "control1.CX_report.txt.gz", sep="\t", names=REPORT_COLUMNS)


def read_genome(folder):
    with pysam.FastaFile(str(folder / "genome.fa")) as fasta:
        return {name: fasta.fetch(name) for name in fasta.references}


def calls_of(read, sequence, read_kind):
    """{position of the cytosine: is methylated} for a read's CpGs, by pysam."""
    if read_kind == "nanopore":
        calls = [call for calls in read.modified_bases.values() for call in calls]
        return {read.reference_start + i: likelihood >= 128 for i, likelihood in calls}
    is_bottom = read.get_tag("YD") == "r" if read_kind == "bwa-meth" else read.get_tag("XG") == "GA"
    states = {"G": True, "A": False} if is_bottom else {"C": True, "T": False}
    places = enumerate(read.query_sequence, read.reference_start)
    return {p: states[base] for p, base in places if sequence[p - is_bottom :][:2] == "CG" and base in states}


@pytest.mark.parametrize("read_kind", ["bismark", "bwa-meth", "single", "nanopore"])
def test_reads_counts_and_calls_tell_of_the_same_molecules(tmp_path, read_kind):
    methyl_sim(tmp_path, read_kind=read_kind, **SMALL)
    genome, molecules = read_genome(tmp_path), {}
    with pysam.AlignmentFile(tmp_path / "control1.bam") as bam:
        for read in bam.fetch():
            calls = calls_of(read, genome[read.reference_name], read_kind)
            molecules.setdefault((read.reference_name, read.query_name), {}).update(calls)
    seen = Counter((chrom, p + 1, state) for (chrom, _), calls in molecules.items() for p, state in calls.items())
    report, expected = read_report(tmp_path), Counter()
    for row in report.itertuples():
        expected.update({(row.chrom, row.position, True): row.methylated})
        expected.update({(row.chrom, row.position, False): row.unmethylated})
    sequencing_errors = 0 if read_kind == "nanopore" else 0.006 * expected.total()
    assert ((seen - expected) + (expected - seen)).total() <= sequencing_errors

    calls = Table(tmp_path / "control1.calls.parquet", "calls").read()
    methylated = report.methylated.to_numpy().reshape(-1, 2).sum(axis=1)
    assert np.array_equal(calls["start1"] + calls["pair01"] + calls["pair11"], methylated)
    assert calls["start"].tolist() == [found.start() for text in genome.values() for found in re.finditer("CG", text)]


def test_bismark_tags_and_mates_agree_with_the_genome(tmp_path):
    methyl_sim(tmp_path, organism="plant", **SMALL)
    genome, mates = read_genome(tmp_path), {}
    contexts = {(row.chrom, row.position - 1): row.context for row in read_report(tmp_path).itertuples()}
    with pysam.AlignmentFile(tmp_path / "control1.bam") as bam:
        for read in bam:
            reference = genome[read.reference_name][read.reference_start : read.reference_end]
            assert read.get_reference_sequence().upper() == reference
            assert read.get_tag("NM") == sum(map(str.__ne__, reference, read.query_sequence))
            for i, letter in enumerate(read.get_tag("XM")):
                if letter != ".":
                    context = {"z": "CG", "x": "CHG", "h": "CHH"}[letter.lower()]
                    assert contexts[read.reference_name, read.reference_start + i] == context
                    assert letter.isupper() == (read.query_sequence[i] == reference[i])
            mates.setdefault(read.query_name, []).append(read)
    for left, right in mates.values():
        assert (left.flag, right.flag) in ((99, 147), (163, 83), (147, 99), (83, 163))
        assert (left.next_reference_start, left.template_length) == (right.reference_start, -right.template_length)


def test_a_plant_report_lists_every_cytosine_with_its_context(tmp_path):
    methyl_sim(tmp_path, organism="plant", **SMALL)
    genome, report = read_genome(tmp_path), read_report(tmp_path)
    assert len(report) == sum(text.count("C") + text.count("G") for text in genome.values())
    for row in report.itertuples():
        text, p = genome[row.chrom], row.position - 1
        bases = (
            text[p : p + 3] if row.strand == "+" else text[p - 2 : p + 1][::-1].translate(str.maketrans("ACGT", "TGCA"))
        )
        assert (row.trinucleotide, row.context) == (
            bases,
            "CG" if bases[1] == "G" else "CHG" if bases[2] == "G" else "CHH",
        )
    sums = report.groupby("context")[["methylated", "unmethylated"]].sum()
    level = sums.methylated / sums.sum(axis=1)
    assert level["CG"] > level["CHG"] > level["CHH"] > 0.01


def test_lanes_split_the_reads_and_the_sheet_names_them(tmp_path):
    settings = SMALL | {"treatments": 1, "paired": True}
    methyl_sim(tmp_path / "whole", **settings)
    methyl_sim(tmp_path / "lanes", lanes=2, **settings)
    rows = list(csv.DictReader((tmp_path / "lanes/samples.csv").read_text().splitlines()))
    assert [(row["sample"], row["pair"]) for row in rows] == [("control1", "pair1")] * 2 + [("treatment1", "pair1")] * 2
    lanes = [line for row in rows[:2] for line in pysam.view(str(tmp_path / "lanes" / row["file"])).splitlines()]
    assert sorted(lanes) == sorted(pysam.view(str(tmp_path / "whole/control1.bam")).splitlines())


def test_the_seed_alone_decides_the_bytes(tmp_path):
    def files(name, **settings):
        methyl_sim(tmp_path / name, **SMALL, **settings)
        return {path.name: path.read_bytes() for path in (tmp_path / name).iterdir()}

    first = files("first")
    assert files("threads", threads=2) == first
    assert files("seed", seed=1)["control1.bam"] != first["control1.bam"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--paired --controls 2", "as many"),
        ("--contigs 1000", "Contigs would be"),
        ("--read-bias 5", "four numbers"),
        ("--read-kind nanopore --escaped 0.1", "not converted"),
        ("--changes none mean", "none cannot"),
        ("--controls 0 --treatments 0", "no samples"),
    ],
)
def test_senseless_designs_are_refused(tmp_path, refusal, words, cause):
    assert cause in refusal("methyl-sim", "-o", tmp_path / "study", *words.split())


def test_only_an_earlier_simulation_is_overwritten(tmp_path, refusal):
    for _ in range(2):
        methyl_sim(tmp_path / "again", **SMALL)
    (tmp_path / "genome.fa").write_text(">real")
    assert "did not make" in refusal("methyl-sim", "-o", tmp_path)
    assert (tmp_path / "genome.fa").read_text() == ">real"


def test_python_callers_get_the_ranges_checked(tmp_path):
    with pytest.raises(SettingError, match="--effect"):
        methyl_sim(tmp_path, effect=0.9)
