"""Formats in and out, threads, and what is left after a failure."""

import gzip
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pysam
import pytest

from calling import made
from infometh import call_methylation
from infometh.formats import bgzf
from infometh.formats.genome.sequence import Genome
from infometh.formats.tables.table import Table
from infometh.steps.call_methylation import survey

TOOL = [Path(sys.executable).with_name("call-methylation")]


def as_cram(folder, study):
    """A CRAM whose header points to a FASTA that is gone."""
    fasta = made.write_fasta(folder / "gone.fa", study.genome)
    pysam.view("-C", "-T", str(fasta), "-o", str(folder / "s.cram"), str(study.bam), catch_stdout=False)
    for path in folder.glob("gone.*"):
        path.unlink()
    return folder / "s.cram"


def test_cram_is_decoded_against_a_plain_gzip_fasta_with_other_contig_names(tmp_path, study):
    (tmp_path / "g.fa.gz").write_bytes(gzip.compress(study.fasta.read_bytes().replace(b">chr", b">")))
    result = made.call(tmp_path, as_cram(tmp_path, study), tmp_path / "g.fa.gz", threads=2)
    assert list(result.sites.values()) == list(study.result.sites.values())
    assert {path.name for path in tmp_path.iterdir()} == {"g.fa.gz", "s.cram", "calls.parquet", "counts.txt.gz"}


def test_cram_looks_nowhere_but_in_the_given_fasta(tmp_path, study, refused, monkeypatch):
    """The missing contig is on offer both where the header and where REF_PATH points."""
    cram = as_cram(tmp_path, study)
    made.write_fasta(tmp_path / "gone.fa", study.genome)
    (tmp_path / pysam.AlignmentFile(cram).header["SQ"][1]["M5"]).write_text(study.genome["chr2"])
    monkeypatch.setenv("REF_PATH", f"{tmp_path}/%s")
    fasta = made.write_fasta(tmp_path / "g.fa", {"chr1": study.genome["chr1"]})
    assert "lacks chr2" in refused(cram, fasta, "--skip-unknown-contigs")
    made.write_fasta(fasta, made.random_genome(1, chr1=3000, chr2=2000))
    assert "another genome" in refused(cram, fasta)


def test_a_gzipped_sam_with_windows_line_ends_gives_the_same_calls(tmp_path, study):
    text = made.write_reads(tmp_path / "r.sam", study.genome, study.lines, "w").read_bytes()
    (tmp_path / "s.dat").write_bytes(gzip.compress(text.replace(b"\n", b"\r\n")))
    assert made.call(tmp_path, tmp_path / "s.dat", study.fasta) == study.result


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"@r\nACGT\n+\nIIII\n", "FASTQ"),
        (b">c\nACGT\n", "is a FASTA"),
        (b"c\t1\t1\t50\t1\t1\n", "count tables"),
    ],
)
def test_other_kinds_of_file_are_named_and_refused(tmp_path, study, refused, content, cause):
    (tmp_path / "r.bam").write_bytes(content)
    assert cause in refused(tmp_path / "r.bam", study.fasta)


def test_a_damaged_block_is_caught_by_its_checksum(tmp_path, study, refused):
    stored = bytearray(bgzf.compress(gzip.decompress(study.bam.read_bytes()), level=0) + bgzf.END_OF_FILE)
    stored[stored.rindex(b"\xff" * 60)] = 30  # a base quality: nothing else can tell
    (tmp_path / "r.bam").write_bytes(stored)
    for threads in (1, 2):
        assert "checksum" in refused(tmp_path / "r.bam", study.fasta, "--threads", threads)


def test_threads_do_not_change_a_byte(tmp_path, study, monkeypatch):
    monkeypatch.setattr("infometh.formats.reads.alignments._BATCH_SIZE", 1)
    text = gzip.decompress(study.bam.read_bytes())
    blocks = [bgzf.compress(text[at : at + 5000]) for at in range(0, len(text), 5000)]  # these cut records
    (tmp_path / "s.bam").write_bytes(b"".join(blocks) + bgzf.END_OF_FILE)
    results = []
    for threads in (1, 3):
        paths = [tmp_path / f"{threads}.{ending}" for ending in ("parquet", "txt.gz", "pat.gz")]
        call_methylation(
            tmp_path / "s.bam", paths[0], genome=study.fasta, counts=paths[1], patterns=paths[2], threads=threads
        )
        results.append([path.read_bytes() for path in paths])
    assert results[0] == results[1]
    assert made.read_sites(paths[0]) == study.result.sites


def test_counts_hold_only_the_chosen_contexts(tmp_path, study):
    for contexts in (["CG"], ["CHG", "CHH"]):
        result = made.call(tmp_path, study.bam, study.fasta, context=contexts)
        assert result.counts == {key: row for key, row in study.result.counts.items() if row[3] in contexts}


@pytest.fixture
def pat(tmp_path, study):
    call_methylation(study.bam, tmp_path / "first.parquet", genome=study.fasta, patterns=tmp_path / "s.pat")
    return tmp_path / "s.pat"


def sites_from(reads, fasta):
    call_methylation(reads, reads.with_name("again.parquet"), genome=fasta)
    return made.read_sites(reads.with_name("again.parquet"))


def test_patterns_are_sorted_counted_and_numbered_through_the_genome(pat, study):
    rows = [line.split("\t") for line in pat.read_text().splitlines()]
    keys = [(int(number), pattern) for _, number, pattern, _ in rows]
    assert keys == sorted(set(keys))
    positions = [at for bases in study.genome.values() for at in made.cpgs(bases)]
    states = str.maketrans("CT", "10")
    patterns = [(chrom, positions[int(n) - 1 :], p.translate(states)) for chrom, n, p, k in rows for _ in range(int(k))]
    assert made.six_counts(patterns) == study.result.sites


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: "chr,index,pattern,n\r\n" + text.lower().replace("\t", ",").replace("\n", "\r\n\r\n"),
    ],
)
def test_patterns_read_back_to_the_same_calls(pat, study, save):
    pat.write_text(save(pat.read_text()))
    assert sites_from(pat, study.fasta) == study.result.sites


def test_patterns_may_have_the_numbering_of_wgbs_tools_and_large_counts(tmp_path):
    fasta = made.write_fasta(tmp_path / "g.fa", {"chrM": "CG", "chr10": "CGCGCG", "chr2": "ACGCG"})
    (tmp_path / "s.pat").write_text("chr2\t1\tCT\t100000\tmore\nchr10\t3\tT.C\t2\tmore\n")
    assert sites_from(tmp_path / "s.pat", fasta) == {
        ("chr10", 0): (2, 0, 0, 0, 0, 0), ("chr10", 4): (0, 2, 0, 0, 0, 0),
        ("chr2", 1): (0, 100_000, 0, 0, 0, 0), ("chr2", 3): (0, 0, 0, 0, 100_000, 0),
    }  # fmt: skip


def test_hydroxymethylation_in_patterns_counts_as_methylation(tmp_path):
    fasta = made.write_fasta(tmp_path / "g.fa", {"chr1": "CGCG"})
    (tmp_path / "s.pat").write_text("chr1\t1\tHT\t3\n")
    assert sites_from(tmp_path / "s.pat", fasta) == {("chr1", 0): (0, 3, 0, 0, 0, 0), ("chr1", 2): (0, 0, 0, 0, 3, 0)}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("chr2\t1\tC\t1", "CpG 1 is not on chr2"),
        ("chr9\t1\tC\t1", "lacks chr9"),
        ("chr1\t5\tCX\t1", "CX"),
        ("chr1\t5", "chr1"),
    ],
)
def test_a_bad_pattern_row_is_refused_with_its_cause(tmp_path, study, refused, row, cause):
    (tmp_path / "s.pat").write_text(f"chr1\t1\tC\t1\n{row}\n")
    assert cause in refused(tmp_path / "s.pat", study.fasta)


def test_the_table_has_every_site_and_the_quality_figures(tmp_path, study, run_tool):
    run_tool("call-methylation", study.bam, "--genome", study.fasta, "-o", tmp_path / "c.tsv", "--sample", "lung")
    table = Table(tmp_path / "c.tsv", "calls")
    assert table.column_names == ["chrom", "start", "density", *made.SIX, "molecules"]
    assert table.n_rows == sum(bases.count("CG") for bases in study.genome.values())
    assert (table.header.samples, table.header.details["quality"]["conversion"]["rate"]) == (["lung"], 1)


def test_a_survey_finds_the_levels(study):
    (found,) = survey([study.bam], Genome(study.fasta))
    assert found == {"CG": study.result.summary["levels"]["CG"]["level"], "CHG": 0, "CHH": 0}


@pytest.mark.parametrize("limit", [100, 10_000])
def test_a_full_disk_leaves_nothing(tmp_path, study, limit):
    command = [*TOOL, study.bam, "--genome", study.fasta, "-o", tmp_path / "c.parquet", "--counts", tmp_path / "c.txt"]
    fill = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))  # noqa: E731
    done = subprocess.run(command, preexec_fn=fill, capture_output=True, text=True)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1), done.stderr
    assert "Free some space" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_kill_leaves_nothing_that_looks_whole(tmp_path, study, stop):
    data = gzip.decompress(study.bam.read_bytes())
    records = data[data.index(b"chr1-0-0x") - 36 :]
    (tmp_path / "r.bam").write_bytes(bgzf.compress(data) + bgzf.compress(records) * 2000 + bgzf.END_OF_FILE)
    folder = tmp_path / "out"
    command = [
        *TOOL,
        tmp_path / "r.bam",
        "--genome",
        study.fasta,
        "-o",
        folder / "c.parquet",
        "--counts",
        folder / "c.txt",
        "--threads",
        "2",
    ]
    with subprocess.Popen(
        command, stderr=subprocess.DEVNULL, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        while process.poll() is None and not (folder.exists() and len(os.listdir(folder)) >= 2):
            time.sleep(0.01)
        process.send_signal(stop)
    left = [path.name for path in folder.glob("*")]
    assert process.returncode != 0
    assert all(name.endswith(".partial") for name in left) if stop == signal.SIGKILL else not left
