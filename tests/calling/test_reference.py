"""The original program's results on its toy data and on hand-made records."""

import csv
import gzip
from collections import Counter

import numpy as np
import pytest

from calling import made
from infometh import call_methylation, cpg_scan
from infometh.formats.tables.table import Table


@pytest.fixture
def informme(shared):
    return shared / "reference" / "informme"


def rows_of(path):
    with gzip.open(path, "rt") as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


def patterns_of(path, n_sites):
    rows = [line.split() for line in path.read_text().splitlines()]
    states = str.maketrans("CT", "10")
    return [
        ("." * (int(n) - 1) + p.translate(states)).ljust(n_sites, ".") for _, n, p, k in rows for _ in range(int(k))
    ]


def test_toy_index_is_exact(informme, tmp_path):
    cpg_scan(informme / "toy/input/toy_genome.fa", tmp_path / "i.parquet", exclude=["chr4", "chr5"])
    ours, theirs = Table(tmp_path / "i.parquet").read(), rows_of(informme / "toy/cpg_index.tsv.gz")
    assert [f"chr{code + 1}" for code in ours["chrom"]] == [row["chrom"] for row in theirs]
    assert (ours["start"] + 1).tolist() == [int(row["pos"]) for row in theirs]
    assert ours["density"].tolist() == [round(1000 * float(row["density"])) for row in theirs]


@pytest.mark.parametrize("sample", ["normal", "cancer"])
def test_toy_calls_hold_every_call_of_the_original_and_a_few_more(informme, tmp_path, sample):
    """The original also wants a good base beside the called one, so it has fewer calls, but none that differs."""
    positions = {}
    for row in rows_of(informme / "toy/cpg_index.tsv.gz"):
        positions.setdefault(row["chrom"], []).append(int(row["pos"]) - 1)
    theirs = made.six_counts(
        (
            row["chrom"],
            positions[row["chrom"]][positions[row["chrom"]].index(int(row["first_pos"]) - 1) :],
            row["pattern"],
        )
        for row in rows_of(informme / "toy/reads.tsv.gz")
        if row["sample"] == sample
    )
    toy = informme / "toy/input"
    result = made.call(tmp_path, toy / f"toy_{sample}_pe.bam", toy / "toy_genome.fa", min_mapq=30, trim=10, raw=True)
    by_state = [np.array([six[key] for key in theirs]).reshape(-1, 3, 2).sum(axis=1) for six in (result.sites, theirs)]
    assert result.summary["chemistry"] == "bisulfite"
    assert (by_state[0] >= by_state[1]).all()
    assert 1 < by_state[0].sum() / by_state[1].sum() < 1.04


# Where we depart from the original: its patterns, then ours, for the records named.
DEPARTURES = {
    "soft_clip, hard_clip, insertion, deletion": ([], ["111........."] * 4),
    "improper": ([], ["101........."]),
    "qc_fail": (["101........."], []),
    "snp_ca_on_top_strand, snp_tg_on_bottom_strand": ([".011........"] * 2, ["..11........"] * 2),
    "base_quality": (["...1........"], ["..11........"]),
}
UNTRIMMED = {
    "unpaired_fwd, unpaired_rev": ([], ["101........."] * 2),
    "mates_disagree": (["..0111......"], ["..0..1......"]),
    "ends_on_c, starts_on_g": ([".....11....."] * 2, [".....111...."] * 2),
}
# The original also drops a call if the base beside it is trimmed.
TRIMMED = {
    "unpaired_fwd, unpaired_rev": ([], ["101........."] * 2),
    "mates_disagree": (["..011......."], ["..0..1......"]),
    "ends_on_c": ([".....11....."], [".....111...."]),
    "trim2_fwd_out, trim2_rev_in": (["........11..", ".........11."], [".......111..", ".........111"]),
}


@pytest.mark.parametrize(("mode", "trim", "more"), [("paired", "0", UNTRIMMED), ("paired_trim5_8", "5,8", TRIMMED)])
def test_edge_records_follow_the_original_apart_from_its_faults(informme, tmp_path, mode, trim, more):
    edge = informme / "edge"
    settings = {"genome": edge / "edge.fa", "patterns": tmp_path / "p.pat", "min_mapq": 30, "trim": trim}
    call_methylation(edge / "edge.sam", tmp_path / "c.parquet", raw=True, **settings)
    wanted = Counter(p for m, p in map(str.split, (edge / "expected.tsv").read_text().splitlines()) if m == mode)
    for theirs, ours in (DEPARTURES | more).values():
        wanted.subtract(theirs)
        wanted.update(ours)
    assert Counter(patterns_of(tmp_path / "p.pat", 12)) == wanted
