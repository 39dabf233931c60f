from typing import NamedTuple

import pytest

from calling import made


class Study(NamedTuple):
    genome: dict
    fasta: object
    lines: list
    bam: object
    result: made.Result


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """A clean bisulfite sample on two contigs, and its calls."""
    folder = tmp_path_factory.mktemp("study")
    genome = made.random_genome(chr1=3000, chr2=2000)
    lines = made.pairs(genome, 300)
    fasta, bam = made.write_fasta(folder / "genome.fa", genome), made.write_reads(folder / "s.bam", genome, lines)
    return Study(genome, fasta, lines, bam, made.call(folder, bam, fasta))


@pytest.fixture
def refused(refusal, tmp_path):
    """The one line with which call-methylation refuses."""

    def run(reads, genome, *options):
        reads = reads if isinstance(reads, list) else [reads]
        return refusal("call-methylation", *reads, "--genome", genome, "-o", tmp_path / "refused.parquet", *options)

    return run


@pytest.fixture(scope="session")
def alignments(shared):
    return shared / "real" / "alignments"


@pytest.fixture
def call_library(tmp_path):
    """Call some records on a genome, or on the bases of its one contig."""

    def run(genome, lines, **settings):
        genome = genome if isinstance(genome, dict) else {"chr1": genome}
        bam = made.write_reads(tmp_path / "library.bam", genome, lines)
        return made.call(tmp_path, bam, made.write_fasta(tmp_path / "library.fa", genome), **settings)

    return run
