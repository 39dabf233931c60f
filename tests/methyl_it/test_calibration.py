"""Quick seeded cases of benchmarks/validation/methyl_it_simulated.py, and the real data sets."""

import numpy as np
import pandas as pd
import pytest

from infometh import read_table
from methyl_it.pipeline import analyse, analyse_study
from methyl_it.simulators import simulate

NULL_STUDIES = [
    ("correlated", {"treatment_depth": 2.5}),
    ("correlated", {"controls": 4, "treatment_depth": 2.5}),
    ("correlated", {"controls": 4, "references": 0, "treatment_depth": 0.4}),
    ("correlated", {"controls": 2, "treatments": 2, "references": 0}),
    ("correlated", {"controls": 2, "treatments": 2}),
    ("correlated", {"treatment_noise": 1.5}),
    ("epialleles", {"references": 0}),
    ("epialleles", {}),
    ("independent", {"references": 0, "treatment_depth": 2.5}),
    ("independent", {"controls": 8, "treatments": 8, "n_genes": 400}),
]


def test_at_most_one_null_study_in_ten_has_a_gene(tmp_path):
    n_called = []
    for kind, design in NULL_STUDIES:
        result = analyse_study(simulate(kind, 1, **design), tmp_path)
        p_values = result.genes.p_value.dropna()
        assert len(p_values) > 200
        assert 0.005 < (p_values < 0.05).mean() < 0.08, (kind, design)
        assert result.confirmed is None or result.confirmed.empty, (kind, design)
        assert not result.genes.attrs["details"]["contexts"]["CG"]["suspects"], (kind, design)
        n_called.append(len(result.called))
    assert np.count_nonzero(n_called) <= 1, n_called


@pytest.mark.parametrize(("sample", "kept", "references"), [(4, 0.2, 0), (0, 0.2, 3), (4, 0.01, 3)])
def test_one_shallow_sample_makes_no_genes(tmp_path, sample, kept, references):
    study, rng = simulate("correlated", 2, n_genes=600, references=references), np.random.default_rng(0)
    for reads in (study.methylated, study.unmethylated):
        reads[sample] = rng.binomial(reads[sample], kept)
    result = analyse_study(study, tmp_path)
    assert (result.genes.p_value.dropna() < 0.05).mean() < 0.08
    assert result.called.empty


def test_scattered_changes_are_found(tmp_path):
    result = analyse_study(simulate("independent", 1, changed=0.1, treatment_depth=2.5), tmp_path)
    assert result.called.changed.sum() >= 0.8 * result.genes.changed.sum()
    assert result.called.changed.mean() >= 0.9
    true = result.confirmed[result.confirmed["shift"] != 0]
    assert len(true) >= max(200, 0.93 * len(result.confirmed))
    assert (np.sign(true.tv) == np.sign(true["shift"])).mean() > 0.99


@pytest.mark.parametrize(
    "study",
    [
        {"change": "block", "changed": 0.1, "n_genes": 400},
        {"change": "loss", "changed": 1.0, "n_genes": 200, "references": 0},
        {"change": "loss", "changed": 0.5, "n_genes": 200, "controls": 2, "treatments": 2},
        {"change": "loss", "changed": 0.01, "n_genes": 400, "references": 0},
        {"change": "loss", "changed": 0.2, "n_genes": 25},
    ],
    ids=["blocks", "whole genome", "half the genome", "a few genes", "a tiny genome"],
)
def test_changed_genes_are_found_with_their_direction(tmp_path, study):
    result = analyse_study(simulate("correlated", 5, **study), tmp_path)
    true = result.called[result.called.changed]
    assert len(true) >= 0.85 * result.genes.changed.sum() > 0
    assert len(result.called) - len(true) <= 1 + 0.08 * len(true)
    assert (true.direction == np.where(true["shift"] > 0, "hyper", "hypo")).mean() >= 0.95


def test_a_change_in_the_control_keeps_its_direction(tmp_path):
    """The reference resembles the treatment here, so the DIMPs are the controls'."""
    files, genes = simulate("correlated", 2, change="loss", changed=0.3, n_genes=200).write(tmp_path)
    called = analyse(files | {"control": files["treatment"], "treatment": files["control"]}, genes, tmp_path).called
    assert ((called.direction == "hyper") & (called.log2_fold_change < 0)).sum() >= max(50, 0.93 * len(called))


def test_met1_loses_cg_methylation(shared, tmp_path):
    folder = shared / "real/counts/arabidopsis_wt_vs_met1"
    files = {"control": folder / "WT.CX_report.txt.gz", "treatment": folder / "met1-3.CX_report.txt.gz"}
    genes = analyse(files, shared / "real/annotations/tair10_genes_only.gtf", tmp_path).genes
    contexts = genes.attrs["details"]["contexts"]
    assert list(contexts) == ["CG", "CHG", "CHH"]
    dimps = contexts["CG"]["dimps"]["met1-3"]
    assert dimps["hypo"] > 5000 > 100 * dimps["hyper"]
    assert genes.p_value.isna().all()
    assert "one control" in contexts["CG"]["genes"]["reason"]
    assert genes.iloc[0][["context", "direction"]].tolist() == ["CG", "hypo"]


def test_imr90_signal_lies_in_the_dmrseq_regions(shared, tmp_path):
    folder = shared / "real/counts/human_imr90_vs_h1"
    files = {"control": sorted(folder.glob("h1_*")), "treatment": sorted(folder.glob("imr90_*"))}
    result = analyse(files, shared / "real/annotations/refseq_hg18_chr21.bed6", tmp_path)
    dimps = read_table(tmp_path / "dimps.parquet").query("group == 'treatment'")
    regions = pd.read_csv(folder / "expected_dmrseq_regions.tsv", sep="\t").query("qval < 0.05")
    inside = (dimps.end.to_numpy()[:, None] >= regions.start.to_numpy()) & (
        dimps.end.to_numpy()[:, None] <= regions.end.to_numpy()
    )
    assert inside.any(axis=1).mean() > 0.4
    assert inside.any(axis=0).mean() > 0.7
    site, region = np.nonzero(inside)
    assert (np.sign(dimps.tv.to_numpy()[site]) == np.sign(regions.beta.to_numpy()[region])).mean() > 0.98
    assert (result.called.direction == "hypo").sum() >= 10


def test_shuffled_rrbs_labels_give_nothing_beyond_the_error_rate(shared, tmp_path):
    paths = sorted((shared / "real/counts/rrbs_16_samples").glob("s*.gz"))
    windows = pd.read_csv(shared / "reference/methyl-it/real-rrbs/input/genes.tsv", sep="\t")
    windows.iloc[:, :3].to_csv(tmp_path / "windows.bed", sep="\t", header=False, index=False)
    results = []
    for seed in range(8):
        order = list(np.random.default_rng(seed).permutation(paths))
        files = {"control": order[:4], "treatment": order[4:8], "reference": order[8:12]}
        results.append(analyse(files, tmp_path / "windows.bed", tmp_path))
    assert sum(result.genes.p_value.notna().sum() for result in results) > 50
    assert sum(len(result.called) > 0 for result in results) <= 1
    assert sum(len(result.confirmed) > 0 for result in results) <= 1
