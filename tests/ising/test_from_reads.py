"""From BAM files to GU statistics."""

import fit_held_out
import numpy as np
import pytest

from ising.data import read_track


@pytest.mark.parametrize("sample", ["normal", "cancer"])
def test_the_toy_reads_give_the_authors_tracks(shared, run_tool, tmp_path, sample):
    toy = shared / "reference/informme/toy"
    rules = "--genome", toy / "input/toy_genome.fa", "--min-mapq", 30, "--trim", 10, "--sample", f"toy_{sample}"
    run_tool("call-methylation", toy / f"input/toy_{sample}_pe.bam", "-o", tmp_path / "calls.parquet", *rules)
    run_tool("ising-fit", tmp_path / "calls.parquet", "-o", tmp_path / "model.parquet", "--method", "published")
    run_tool("gu-stats", tmp_path / "model.parquet", "-o", tmp_path / "gu.tsv", "--tracks", tmp_path)
    for name in (f"MML-toy_{sample}.bed", f"NME-toy_{sample}.bed"):
        both = read_track(toy / "tracks" / name).merge(read_track(tmp_path / name), "left", ["chrom", "start"])
        assert np.mean(np.abs(both.value_x - both.value_y) <= 0.02) >= 0.95


def test_the_default_follows_a_real_locus_that_one_region_cannot(shared):
    folder = shared / "real" / fit_held_out.WGBS
    sample = fit_held_out.read_molecules([folder / "Sigmoid_Colon_STL003.small.bam"], folder / "hg19_chr3.fa.gz")
    splits = [fit_held_out.scores(*sample, seed, with_rival=False) for seed in range(10)]
    assert np.sqrt(sum(own["default error"] for own in splits) / sum(own["units"] for own in splits)) < 0.07
