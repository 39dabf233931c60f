import itertools
import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from counts.tables import Row, make_genome, make_rows, write
from infometh import site_test
from infometh.formats.counts import reader
from infometh.inference.multiple_testing import adjust
from infometh.methylit import site_tests
from infometh.methylit.dispersion import Spread


def table(path):
    return pd.read_csv(path, sep="\t", comment="#")


def simulate(folder, seed, groups=(3, 3), changed_share=0.0, n_sites=6000, depth=30):
    """Beta-binomial samples whose correlation differs between sites. Returns both groups' files and the truth."""
    rng = np.random.default_rng(seed)
    base, changed = rng.uniform(0.05, 0.95, n_sites), rng.random(n_sites) < changed_share
    size = 1 / (0.04 * rng.lognormal(0, 0.5, n_sites)) - 1
    paths = []
    for index in range(sum(groups)):
        level = base + (index >= groups[0]) * changed * np.where(base > 0.5, -0.45, 0.45)
        n = rng.poisson(depth, n_sites)
        m = rng.binomial(n, rng.beta(level * size, (1 - level) * size))
        paths.append(folder / f"s{index}.txt")
        paths[-1].write_text("chr pos N X\n" + "".join(f"1 {50 * i + 1} {n[i]} {m[i]}\n" for i in range(n_sites)))
    return paths[: groups[0]], paths[groups[0] :], changed


def test_fisher_equals_scipy():
    rng = np.random.default_rng(0)
    small = [cells for cells in itertools.product(range(5), repeat=4) if sum(cells[:2]) and sum(cells[2:])]
    large = rng.integers(1, 10 ** rng.integers(1, 4, (200, 1)), (200, 4))
    tables = np.array([*small, *large, (50_000, 49_000, 49_500, 50_100), (30, 70, 70, 30)])
    expected = [max(stats.fisher_exact(cells.reshape(2, 2)).pvalue, 1e-300) for cells in tables]
    assert site_tests.fisher(tables.T) == pytest.approx(expected, rel=1e-8, abs=0)


def test_fisher_reference(shared):
    expected = table(shared / "reference/methyl-it/simulated/expected/fisher.tsv.gz")
    p = site_tests.fisher(expected[["ref_m", "ref_u", "m", "u"]].to_numpy().T)
    assert p == pytest.approx(expected.pvalue, rel=1e-8, abs=0)
    assert adjust(p) == pytest.approx(expected.adj_pval, rel=1e-8, abs=0)


@pytest.mark.parametrize(("test", "column"), [("fisher", "fisher_p"), ("rmst", "rmst_boot_p"), ("hct", "hct_boot_p")])
def test_small_reference_tables(shared, tmp_path, run_tool, test, column):
    expected = table(shared / "reference/methyl-it/small/site_tests.tsv")
    for side in "12":
        cells = zip(expected[f"m{side}"], expected[f"u{side}"], strict=True)
        write(tmp_path / side, [Row("1", 50 * i + 1, "+", m, u, "CG", "CGA") for i, (m, u) in enumerate(cells)])
    run_tool(
        "site-test", "--control", tmp_path / "1", "--treatment", tmp_path / "2", "--test", test, "-o", tmp_path / "o"
    )
    found, p = table(tmp_path / "o"), expected[column]
    assert found.tv.to_numpy() == pytest.approx(expected.tv, abs=1e-4)
    allowed = 1e-8 if test == "fisher" else 4 * np.sqrt(p * (1 - p) / 3000) + 0.001
    # The original leaves out ties, which are all that separate its p from 1 where the levels are equal.
    assert ((abs(found.p_value - p) <= allowed) | (found.tv == 0) & (found.p_value == 1)).all()


def statistic_by_definition(cells, test):
    observed, n = np.reshape(cells, (2, 2)), sum(cells)
    expected = np.outer(observed.sum(1), observed.sum(0)) / n
    if test == "rmst":
        return ((observed - expected) ** 2).sum() / 4
    shift = int(0 in observed or 0 in expected)
    return (n + 1) * (
        (np.sqrt((observed + shift) / (n + 2 * shift)) - np.sqrt((expected + shift) / (n + 2 * shift))) ** 2
    ).sum()


@pytest.mark.parametrize("test", ["rmst", "hct"])
@pytest.mark.parametrize("cells", [(1, 6, 5, 2), (0, 5, 4, 4), (2, 1, 3, 9)])
def test_bootstrap_equals_the_sum_over_all_tables(test, cells):
    n, observed = sum(cells), np.reshape(cells, (2, 2))
    shares = np.outer(observed.sum(1), observed.sum(0)).ravel() / n**2
    own = statistic_by_definition(cells, test)
    every = [(*part, n - sum(part)) for part in itertools.product(range(n + 1), repeat=3) if sum(part) <= n]
    reached = [other for other in every if statistic_by_definition(other, test) >= own - 1e-9]
    exact = stats.multinomial.pmf(reached, n, shares).sum()
    statistic, p = site_tests.bootstrap(np.array(cells)[:, None], test, 200_000, 200_000, 0)
    assert statistic[0] == pytest.approx(own)
    assert p[0] == pytest.approx(exact, abs=4 * np.sqrt(exact / 200_000))


@pytest.mark.parametrize("test", ["fisher", "rmst", "hct"])
def test_null_without_replicates(test):
    rng = np.random.default_rng(1)
    n = rng.poisson(30, (2, 5000)) + 1
    m = rng.binomial(n, rng.uniform(0.1, 0.9, 5000))
    tables = np.array([m[0], n[0] - m[0], m[1], n[1] - m[1]])
    p = site_tests.fisher(tables) if test == "fisher" else site_tests.bootstrap(tables, test, 3000, 10, 0)[1]
    assert 0.02 < (p < 0.05).mean() < 0.06 and (p < 0.005).mean() < 0.008


def test_spread_is_an_analysis_of_variance():
    m, n = np.array([[2], [9], [0], [4], [7]]), np.array([[10], [12], [0], [20], [8]])
    spread = Spread.of(m, n, 3)
    reads = [np.arange(total) < count for count, total in zip(m[:, 0], n[:, 0], strict=True) if total]
    within = sum(each.var() * len(each) for each in reads)
    in_groups = sum(each.var() * len(each) for each in (np.concatenate(reads[:2]), np.concatenate(reads[2:])))
    assert (spread.between[0], spread.within[0], spread.df[0]) == pytest.approx((in_groups - within, within / 46, 2))


@pytest.mark.parametrize(("groups", "test"), [((3, 3), "fisher"), ((2, 2), "rmst"), ((4, 1), "hct")])
def test_null_with_variation_between_individuals(tmp_path, groups, test):
    control, treatment, _ = simulate(tmp_path, 1, groups)
    site_test(control, treatment, tmp_path / "o", test=test, draws=300)
    found = table(tmp_path / "o")
    assert 0.015 < (found.p_value < 0.05).mean() < 0.06 and not found.significant.any()
    assert (found.p_pooled < 0.05).mean() > 0.1


def test_power_false_share_and_sign(tmp_path):
    control, treatment, changed = simulate(tmp_path, 2, changed_share=0.1)
    summary = site_test(control, treatment, tmp_path / "o")
    found = table(tmp_path / "o")
    called = found.significant == 1
    assert called[changed].mean() > 0.7 and (~changed[called]).mean() < 0.05
    assert found.q_value.to_numpy() == pytest.approx(stats.false_discovery_control(found.p_value), rel=1e-9)
    assert found.tv.to_numpy() == pytest.approx(found.level_treatment - found.level_control, abs=2e-4)
    assert summary["contexts"]["CG"]["n_hypo"] == (called & (found.tv < 0)).sum()
    site_test(control, treatment, tmp_path / "large", min_tv=0.5, significant_only=True)
    assert table(tmp_path / "large").equals(found[called & (found.tv.abs() >= 0.5)].reset_index(drop=True))
    site_test(control, treatment, tmp_path / "published", method="published", min_tv=0.5)
    published = table(tmp_path / "published")
    assert published.p_value.tolist() == found.p_pooled[found.tv.abs() >= 0.5].tolist()


def test_bytes_do_not_depend_on_threads_or_chunks(tmp_path, monkeypatch):
    paths = [write(tmp_path / f"s{i}", make_rows(make_genome(), i, ("CG", "CHG", "CHH"))) for i in range(4)]
    site_test(paths[:2], paths[2:], tmp_path / "one", test="hct", draws=50)
    monkeypatch.setattr(reader, "CHUNK_CELLS", 500)
    site_test(paths[:2], paths[2:], tmp_path / "two", test="hct", draws=50, threads=2)
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()


def test_design_filters_and_empty_results(tmp_path, run_tool, refusal):
    genome = make_genome()
    paths = [write(tmp_path / f"s{i}", make_rows(genome, i, covered=0.5)) for i in range(4)]
    groups = ["--control", *paths[:2], "--treatment", *paths[2:], "-o", tmp_path / "o"]
    assert "fewer than --min-samples 3" in refusal("site-test", *groups, "--min-samples", 3)
    assert "Lower --min-coverage" in refusal("site-test", *groups, "--min-coverage", 500)
    run_tool("site-test", *groups, "--min-samples", 2, "--min-coverage", 1)
    everywhere = set.intersection(*({(r.chrom, r.pos) for r in make_rows(genome, i, covered=0.5)} for i in range(4)))
    found = table(tmp_path / "o")
    assert set(zip(found.chrom, found.end, strict=True)) == everywhere
    run_tool("site-test", *groups, "--significant-only", "--summary", tmp_path / "summary")
    assert table(tmp_path / "o").empty and "0 of" in json.loads((tmp_path / "summary").read_text())["notes"][-2]
    assert "one sample in each group" in site_test(paths[0], paths[1], tmp_path / "o")["warnings"][0]


def test_met1_loses_cg_methylation(shared, tmp_path):
    wild_type, mutant = sorted(shared.glob("real/counts/arabidopsis_wt_vs_met1/*.gz"))
    found = site_test(wild_type, mutant, tmp_path / "o.parquet", context="CG")["contexts"]["CG"]
    assert found["n_hypo"] > 3000 > 30 * found["n_hyper"]


def test_shuffled_real_samples_give_nothing(shared, tmp_path):
    paths = list(np.random.default_rng(0).permutation(sorted(shared.glob("real/counts/rrbs_16_samples/s*.gz"))))
    calls = [
        site_test(paths[:8], paths[8:], tmp_path / "o", method=method)["contexts"]["CG"]["n_significant"]
        for method in ("default", "published")
    ]
    assert calls[0] == 0 and calls[1] > 20
