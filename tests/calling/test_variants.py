"""CpGs that a sample has lost are left out of everything that call-methylation writes."""

import numpy as np
import pytest

import infometh
from calling import libraries, made
from calling.libraries import levels, sequence, sheared
from infometh.calling.events import BIN_SIZE
from infometh.calling.variants import has_variant

BASES = libraries.genome_of(8000)


def allele(bases, changes):
    return "".join(changes.get(at, base) for at, base in enumerate(bases))


def strain(bases, first, second, n=1500, **fragments):
    alleles = allele(bases, first), allele(bases, second)
    return [
        line
        for seed, own in enumerate(alleles)
        for line in sequence(own, levels(own), sheared(own, n, seed=seed, **fragments), seed=seed)
    ]


@pytest.mark.parametrize(("step", "base"), [(0, "T"), (1, "A"), (0, "A"), (1, "C")])
def test_variants_leave_what_a_mask_of_them_would(tmp_path, call_library, step, base):
    sites = [at for at in made.cpgs(BASES)[30:-30:9] if "CG" not in BASES[at - 2 : at] + "-" + BASES[at + 2 : at + 4]]
    changes = {at + step: base for at in sites}
    lines = strain(BASES, changes, dict(list(changes.items())[::2]))  # every other one is heterozygous
    found = call_library(BASES, lines, patterns=tmp_path / "found.pat", context="CG")
    (tmp_path / "mask.bed").write_text("".join(f"chr1\t{at}\t{at + 2}\n" for at in sites))
    infometh.cpg_scan(tmp_path / "library.fa", tmp_path / "i.parquet", mask=tmp_path / "mask.bed")
    settings = {"cpg_index": tmp_path / "i.parquet", "patterns": tmp_path / "masked.pat", "context": "CG"}
    masked = call_library(BASES, lines, raw=True, **settings)
    assert found.summary["variant_cpgs"] == len(sites)
    assert (found.counts, found.summary["levels"]["CG"]) == (masked.counts, masked.summary["levels"]["CG"])
    assert {key: sum(six) for key, six in found.sites.items()} == {key: sum(six) for key, six in masked.sites.items()}
    assert (tmp_path / "found.pat").read_text() == (tmp_path / "masked.pat").read_text()
    assert all(("chr1", at) in call_library(BASES, lines, raw=True).sites for at in sites[1:2])


def test_molecules_that_lose_all_their_calls_in_a_bin_move_to_the_next(tmp_path):
    stretch, before = libraries.genome_of(700, seed=3), BIN_SIZE - 130 - 350  # the first contig starts at place 130
    stretch = stretch[:340] + "ACGTCGTAACGTTCGA" + stretch[356:]  # the third CpG has one half in each bin
    lines = strain(stretch, *[{341: "T", 345: "A", 349: "T", 353: "T"}] * 2, n=200)
    tables = []
    for shift in (0, before):
        genome, rows = {"chr1": "A" * shift + stretch}, [line.split("\t") for line in lines]
        moved = ["\t".join([*row[:3], str(int(row[3]) + shift), *row[4:]]) for row in rows]
        bam, fasta = made.write_reads(tmp_path / "r.bam", genome, moved), made.write_fasta(tmp_path / "g.fa", genome)
        result = made.call(tmp_path, bam, fasta, threads=2)
        table = infometh.read_table(tmp_path / "calls.parquet").drop(columns="start")
        tables.append((table.values.tolist(), [*result.counts.values()][1:], result.summary["variant_cpgs"]))
    assert tables[0] == tables[1]
    assert tables[0][2] == 4


@pytest.mark.parametrize(("depth", "error"), [(3, 0.001), (8, 0.001), (8, 0.01), (2000, 0.02)])
def test_wrong_bases_are_not_taken_for_variants(depth, error):
    rng = np.random.default_rng(0)
    calls = rng.poisson(depth, 20_000) + 1
    wrong = rng.binomial(calls, error)
    assert has_variant(np.column_stack([calls - wrong, wrong])).mean() < 0.002
    wrong[:500] = rng.binomial(calls[:500], 0.5)
    assert has_variant(np.column_stack([calls - wrong, wrong]))[:500].mean() > 0.8


def test_variants_outside_cpgs_are_left_out_of_the_counts(call_library):
    sites = [at for at in range(300, 7700) if BASES[at - 1 : at + 3] in ("ACAG", "TCAT", "TGAT", "TGAA")][::2]
    changes = {at: "T" if BASES[at] == "C" else "A" for at in sites}
    lines = strain(BASES, changes, dict(list(changes.items())[::2]))
    found, raw = call_library(BASES, lines).counts, call_library(BASES, lines, raw=True).counts
    halves = {at + 2 for at in changes if BASES[at] == "C" and BASES[at + 2] == "G"}
    halves |= {at - 2 for at in changes if BASES[at] == "G" and BASES[at - 2] == "C"}
    assert len(changes) > 30
    assert {at for _, at in raw.keys() - found.keys()} == changes.keys() | halves
    assert found.items() <= raw.items()


@pytest.mark.parametrize(
    ("motif", "changed", "cytosine"), [("ACATA", 2, 1), ("ACATA", 3, 1), ("TATGT", 2, 3), ("TATGT", 1, 3)]
)
def test_a_cytosine_goes_if_a_variant_gives_it_another_context(call_library, motif, changed, cytosine):
    starts = [at for at in range(300, 7700) if BASES.startswith(motif, at) and BASES[at - 1] + BASES[at + 5] != "CG"]
    changes = {at + changed: "G" if motif[cytosine] == "C" else "C" for at in starts}
    lines = strain(BASES, changes, changes)
    found, raw = call_library(BASES, lines).counts, call_library(BASES, lines, raw=True).counts
    assert len(starts) > 3
    assert {at for _, at in raw.keys() - found.keys()} == {at + cytosine for at in starts}


def test_a_library_of_one_strand_is_told_that_it_hides_variants(call_library):
    lines = strain(BASES, {}, {})
    assert not call_library(BASES, lines).summary["warnings"]
    assert call_library(BASES, [line for line in lines if line.endswith("f")]).summary["warning_codes"] == [
        "one-strand"
    ]
