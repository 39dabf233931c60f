"""Make the test data of the wrappers and workflows afresh: python galaxy/make_test_data.py"""

import shutil
import tempfile
from pathlib import Path

import pysam

import infometh

TEST_DATA = Path(__file__).parent / "tools/infometh/test-data"
CONTROLS, TREATMENTS = ("control1", "control2"), ("treatment1", "treatment2")
SIMULATED = [
    "genome.fa", "genes.gff3", "network.tsv", "sets.gmt", "reference1.CX_report.txt.gz",
    *(f"{name}.{ending}" for name in CONTROLS + TREATMENTS for ending in ("bam", "CX_report.txt.gz")),
]  # fmt: skip
DERIVED = [
    "control1.calls.parquet", "control1.model.parquet", "treatment1.model.parquet", "diff.parquet", "genes.tsv",
    "signal.parquet", "dimps.tsv.gz", "treatment1.calls.parquet", "phased.calls.parquet",
]  # fmt: skip


def simulate(folder: Path) -> None:
    """The smallest genome that methyl-sim makes, with changes large enough to be found at a low depth."""
    infometh.methyl_sim(
        folder, organism="plant", genome_size=20_000, contigs=1, controls=2, treatments=2, references=1, depth=8,
        changes=["mean"], change_widths=[3000], change_spacing=7000, effect=0.5,
    )  # fmt: skip


def derive(study: Path, folder: Path) -> None:
    """The outputs of early tools, which the tests of later ones start from."""
    for name in CONTROLS + TREATMENTS:
        calls = folder / f"{name}.calls.parquet"
        infometh.call_methylation(study / f"{name}.bam", calls, genome=study / "genome.fa", sample=name)
        infometh.ising_fit(calls, folder / f"{name}.model.parquet")
    models = [[folder / f"{name}.model.parquet" for name in group] for group in (TREATMENTS, CONTROLS)]
    infometh.jsd_diff(*models, folder / "diff.parquet", tracks=folder)
    infometh.gene_rank(folder / "diff.parquet", folder / "genes.tsv", genes=study / "genes.gff3")
    counts = [[study / f"{name}.CX_report.txt.gz" for name in group] for group in (CONTROLS, TREATMENTS)]
    infometh.hellinger_weibull(*counts, folder / "signal.parquet", reference=[study / "reference1.CX_report.txt.gz"])
    infometh.dimp_roc(folder / "signal.parquet", folder / "dimps.tsv.gz")
    call_as_haplotypes(study, folder / "phased.calls.parquet")


def call_as_haplotypes(study: Path, calls: Path) -> None:
    """A control and a treatment as the two haplotypes of one sample."""
    lanes = [calls.with_name(f"haplotype{number}.bam") for number in (1, 2)]
    for haplotype, (name, lane) in enumerate(zip((CONTROLS[0], TREATMENTS[0]), lanes, strict=True), 1):
        with pysam.AlignmentFile(study / f"{name}.bam") as reads, pysam.AlignmentFile(lane, "wb", reads) as tagged:
            for read in reads:
                read.set_tag("HP", haplotype)
                tagged.write(read)
    infometh.call_methylation(lanes, calls, genome=study / "genome.fa", sample="phased")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        simulate(scratch)
        derive(scratch, scratch)
        for file in SIMULATED + DERIVED:
            shutil.copyfile(scratch / file, TEST_DATA / file)
        shutil.copyfile(min(scratch.glob("JSD-*.bed")), TEST_DATA / "jsd.bedgraph")
        (TEST_DATA / "mask.bed").write_text("chr1\t4000\t9000\n")
