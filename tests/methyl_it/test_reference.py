"""The library against the original R package's results, on the quantities that its faults do not touch."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

from infometh import read_table
from infometh.core.design import Design
from infometh.core.intervals import Intervals, site_ranges
from infometh.core.samples import Sides
from infometh.inference.multiple_testing import adjust
from infometh.methylit import negative_binomial as nb
from infometh.methylit import published_glm
from infometh.methylit.cutpoints import Roc
from infometh.methylit.divergence import coverage_weight, fit_prior, hellinger, j_divergence, level
from infometh.methylit.moderated import moderated_test
from infometh.methylit.noise import Law, choose, fit_candidates
from infometh.methylit.reference import pool
from infometh.methylit.size_factors import size_factors

TREATED = np.arange(6) >= 3


@pytest.fixture(scope="module")
def read(shared):
    def read_file(name, **options):
        return pd.read_csv(shared / "reference/methyl-it" / name, sep="\t", keep_default_na=True, **options)

    return read_file


@pytest.fixture(scope="module", params=["simulated", "real-rrbs"])
def case(request):
    return request.param


def gene_counts(read, kind):
    return read(f"gene-tests/{kind}_counts.tsv", index_col=0).iloc[:, :6]


def test_pools(read, case):
    sheet = read(f"{case}/input/samples.tsv")
    expected = read(f"{case}/expected/pooled_reference.tsv.gz", index_col=[0, 1])
    tables = [
        read(f"{case}/input/{name}", header=None, index_col=[0, 1]) for name in sheet.file[sheet.group == "reference"]
    ]
    for column, side in ((4, "m"), (5, "u")):
        counts = np.array([table[column].reindex(expected.index, fill_value=0) for table in tables])
        for how in ("sum", "mean", "median"):
            assert np.array_equal(pool(counts, how), expected[f"{how}_{side}"])


def test_plain_divergences(read, case):
    rows = read(f"{case}/expected/divergence_plain.tsv.gz")
    n, ref_n = (rows.m + rows.u).to_numpy(), (rows.ref_m + rows.ref_u).to_numpy()
    own, reference = level(rows.m.to_numpy(), n), level(rows.ref_m.to_numpy(), ref_n)
    close = {"rtol": 1e-8, "atol": 1e-8}
    np.testing.assert_allclose(own - reference, rows.tv, **close)
    np.testing.assert_allclose(hellinger(own, reference), rows.hd_unweighted, **close)
    np.testing.assert_allclose(hellinger(own, reference) * coverage_weight(n, ref_n), rows.hd, **close)
    inside = (np.minimum(own, reference) > 0) & (np.maximum(own, reference) < 1)
    np.testing.assert_allclose(j_divergence(own[inside], reference[inside]), rows.jd[inside], **close)


def test_priors_and_bayesian_divergences(read, case):
    priors = read(f"{case}/expected/beta_priors.tsv", index_col=[0, 1])
    for sample, rows in read(f"{case}/expected/divergence_bayes.tsv.gz").groupby("sample"):
        n, ref_n = (rows.m + rows.u).to_numpy(), (rows.ref_m + rows.ref_u).to_numpy()
        prior, ref_prior = fit_prior(rows.m.to_numpy(), n), fit_prior(rows.ref_m.to_numpy(), ref_n)
        np.testing.assert_allclose(prior, priors.loc[(sample, "sample"), ["a", "b"]], rtol=1e-3)
        np.testing.assert_allclose(ref_prior, priors.loc[(sample, "reference"), ["a", "b"]], rtol=1e-3)
        covered = (n > 0) & (ref_n > 0)
        own, reference = level(rows.m, n, *prior)[covered], level(rows.ref_m, ref_n, *ref_prior)[covered]
        np.testing.assert_allclose(own, rows.level[covered], atol=1e-4)
        hd = hellinger(own, reference) * coverage_weight(n, ref_n)[covered]
        np.testing.assert_allclose(hd, rows.hd[covered], rtol=1e-3, atol=1e-3)


def test_weibull_fits_and_potential_signal(read, case):
    fits = read(f"{case}/expected/fits.tsv", index_col=[0, 1])
    potential = read(f"{case}/expected/potential_signal.tsv.gz")
    for sample, rows in read(f"{case}/expected/divergence_bayes.tsv.gz").groupby("sample"):
        fit, expected = choose(fit_candidates(rows.hd.to_numpy(), "weibull2p")), fits.loc[sample, "Weibull2P"]
        found = [fit.law.shape, fit.law.scale, *fit.standard_errors.values(), fit.squared_error]
        np.testing.assert_allclose(
            found, expected[["shape", "scale", "se_shape", "se_scale", "objective"]].astype(float), rtol=2e-3
        )
        np.testing.assert_allclose(found[:2], expected[["shape", "scale"]].astype(float), rtol=1e-3)
        np.testing.assert_allclose([fit.aic, fit.bic], [expected.aic, expected.bic], atol=5)
        np.testing.assert_allclose([fit.adjusted_r2, fit.stein_r2], [expected.adj_r2, expected.stein_r2], atol=1e-5)
        assert fit.cross_validation_r == pytest.approx(expected.cv_r, abs=2e-3)
        tv = level(rows.m, rows.m + rows.u) - level(rows.ref_m, rows.ref_m + rows.ref_u)
        called = rows[(fit.law.survival(rows.hd) < 0.05) & (tv.abs() > 0.25)]
        listed = potential[potential["sample"] == sample]
        assert (
            len(set(zip(called.chrom, called.pos, strict=True)) ^ set(zip(listed.chrom, listed.pos, strict=True))) <= 2
        )


def test_gamma_families(read, case):
    """The original minimises fourth powers. Its laws must give its objective, and ours a smaller sum of squares."""
    divergences = read(f"{case}/expected/divergence_bayes.tsv.gz")
    fits = read(f"{case}/expected/fits.tsv").dropna(subset="model").fillna({"psi": 1, "location": 0})
    for row in fits[fits.model.str.contains("Gamma") & (fits["sample"] == "T1")].itertuples():
        values = np.sort(divergences.hd[(divergences["sample"] == row.sample) & (divergences.hd > 0)])
        theirs = Law(row.model.lower(), row.shape, row.scale, row.psi, row.location)
        errors = np.searchsorted(values, values, "right") / len(values) - 1 + theirs.survival(values)
        assert (errors**4).sum() == pytest.approx(row.objective, rel=0.02)
        ours = choose(fit_candidates(values, row.model.lower()))
        assert ours.law.location >= 0
        assert ours.squared_error < (errors**2).sum() or row.location < 0
        assert ours.law.inverse_survival(0.05) == pytest.approx(theirs.inverse_survival(0.05), rel=0.15)


def test_three_parameter_weibull(read):
    values = read("small/weibull3p_values.tsv.gz").hd.to_numpy()
    for row in read("small/weibull3p_fits.tsv").fillna(0).itertuples():
        fit = choose(fit_candidates(values, row.requested.lower()))
        assert fit.law.model == row.model.lower()
        np.testing.assert_allclose(
            [fit.law.shape, fit.law.scale, fit.law.location], [row.shape, row.scale, row.location], rtol=1e-5
        )
        assert fit.aic == pytest.approx(row.aic, abs=0.01)


def test_cutpoints(read, case):
    """The original's index is off by one step, so its cutpoint is the next value, unless the maximum is a near tie."""
    potential = read(f"{case}/expected/potential_signal.tsv.gz")
    expected = read(f"{case}/expected/cutpoints.tsv")
    for row in expected[expected.rule.isin(["pairwise", "pooled"])].itertuples():
        control, treatment = (
            potential.hd[potential["sample"].str.startswith(name.replace("all", letter))].to_numpy()
            for name, letter in ((row.control, "C"), (row.treatment, "T"))
        )
        ours = Roc(control, treatment).youden()
        assert ours.auc == pytest.approx(row.auc, abs=1e-4)
        index = (treatment > row.cutpoint).mean() + (control <= row.cutpoint).mean()
        assert -1e-12 <= ours.sensitivity + ours.specificity - index <= 2 / min(len(control), len(treatment))


def test_gene_counts(read, case):
    genes, dimps = read(f"{case}/input/genes.tsv"), read(f"{case}/expected/dimps.tsv.gz")
    expected = read(f"{case}/expected/gene_counts.tsv", index_col=0).reindex(genes.gene_id, fill_value=0)
    codes = {name: code for code, name in enumerate(genes.chrom.unique())}
    features = Intervals(genes.chrom.map(codes).to_numpy(), genes.start.to_numpy() - 1, genes.end.to_numpy())
    for sample, rows in dimps.groupby("sample"):
        first, last = site_ranges(rows.chrom.map(codes).to_numpy(), rows.pos.to_numpy() - 1, features)
        assert np.array_equal(last - first, expected[sample])


@pytest.mark.parametrize(("kind", "test"), [("null", "wald"), ("signal", "wald"), ("signal", "lrt")])
def test_published_glms(read, kind, test):
    counts = gene_counts(read, kind)
    counts = counts[published_glm.keep_genes(counts.to_numpy(), TREATED, 3)]
    values = counts.to_numpy(float)
    fits = published_glm.fit_models(values, np.ones(6), TREATED, published_glm.group_weights(values, TREATED), test)
    expected = read(f"gene-tests/{kind}_glm_{test}.tsv")
    rows = counts.index.get_indexer(expected.gene_id)
    assert (rows >= 0).all()
    np.testing.assert_allclose(fits[0].log_fold_change[rows], expected.ln_fc, atol=1e-8)
    model = expected.model.map({"Poisson": 0, "QuasiPoisson": 1, "Neg.Binomial": 2, "Neg.Binomial.W": 3})
    p_values, finite = np.array([fit.p_value for fit in fits]), expected.finite_theta == 1
    np.testing.assert_allclose(p_values[model, rows][finite], expected.pvalue[finite], rtol=0.01)
    # The original takes the best of the significant models.
    aics = np.where(p_values < 0.05, [fit.aic for fit in fits], np.inf)
    assert (aics.argmin(axis=0)[rows] == model)[finite].all()


@pytest.mark.parametrize("test", ["wald", "lrt"])
def test_published_glms_at_the_poisson_limit(read, test):
    """The original's p-values are erratic here, so only the genes that its selection rule keeps are compared."""
    counts = read("simulated/expected/gene_counts.tsv", index_col=0)
    counts = counts[published_glm.keep_genes(counts.to_numpy(), TREATED, 3)]
    values = counts.to_numpy(float)
    fits = published_glm.fit_models(values, np.ones(6), TREATED, published_glm.group_weights(values, TREATED), test)
    ours = set(
        counts.index[(np.min([fit.p_value for fit in fits], axis=0) < 0.05) & (abs(fits[0].log_fold_change) > 0.5)]
    )
    theirs = set(read(f"simulated/expected/glm_{test}.tsv").query("adj_pval < 0.05").gene_id)
    assert len(ours & theirs) >= 0.9 * len(ours | theirs)


@pytest.mark.parametrize("kind", ["null", "signal"])
def test_building_blocks_give_the_negative_binomial_prototype(read, kind):
    """A common dispersion and one variance prior, put together from the size factors and fits that our test uses."""
    counts = gene_counts(read, kind)
    expected = read(f"gene-tests/{kind}_recommended.tsv", index_col=0).dropna()
    values = counts.loc[expected.index].to_numpy(float)
    sizes = size_factors(values, TREATED, (0, np.inf))
    poisson = nb.fit_group_means(values, sizes, TREATED, 0.0)
    dispersion = optimize.brentq(lambda kappa: nb.pearson(values, poisson, kappa).mean() - 1, 1e-6, 10)
    means = nb.fit_group_means(values, sizes, TREATED, dispersion)
    variances = nb.pearson(values, means, dispersion)
    logs = np.log(np.maximum(variances, 0.01 * np.median(variances))) - special.digamma(2) + np.log(2)
    excess = max(logs.var(ddof=1) - special.polygamma(1, 2), special.polygamma(1, 25) + 1e-12)
    half = optimize.brentq(lambda half: special.polygamma(1, half) - excess, 0.1, 25)
    shrunk = (half * np.exp(logs.mean() + special.digamma(half) - np.log(half)) + 2 * variances) / (half + 2)
    p_value = stats.f.sf(nb.deviance_drop(values, sizes, means, dispersion) / shrunk, 1, 2 * half + 4)
    np.testing.assert_allclose(p_value, expected.pvalue, rtol=0.01)


def test_default_gene_test_on_the_reference_counts(read):
    found = {}
    for kind in ("null", "signal"):
        table = read(f"gene-tests/{kind}_counts.tsv", index_col=0)
        values = table.iloc[:, :6].to_numpy(float)
        tested, p_value = values.mean(axis=1) >= 2, np.full(len(values), np.nan)
        sizes, design = (
            size_factors(values[tested], TREATED, (0, np.inf)),
            Design.of_sides(Sides((3, 4, 5), (0, 1, 2)), 6),
        )
        p_value[tested] = moderated_test(values[tested], sizes, design, None)
        assert (p_value[table.true_dmg == 0] < 0.05).mean() < 0.07
        found[kind] = table.true_dmg[adjust(p_value) < 0.05]
    assert len(found["null"]) == 0
    # DESeq2 finds 50 true genes here, and edgeR 61.
    assert found["signal"].sum() >= 61
    assert found["signal"].mean() >= 0.92


def test_published_method_gives_the_originals_divergences(read, shared, run_tool, tmp_path):
    folder = shared / "reference/methyl-it/simulated/input"
    groups = [
        word
        for group in ("control", "treatment", "reference")
        for word in (f"--{group}", *sorted(folder.glob(f"{group[0].upper()}?.cov.gz")))
    ]
    options = ["--method", "published", "--pool", "mean", "--levels", "plain", "--all-sites"]
    run_tool("hellinger-weibull", *groups, *options, "-o", tmp_path / "signal.parquet")
    ours = read_table(tmp_path / "signal.parquet")
    expected = read("simulated/expected/divergence_plain.tsv.gz").query("m + u >= 4 and ref_m + ref_u >= 4")
    both = expected.merge(ours.assign(pos=ours.start + 1), on=["sample", "chrom", "pos"], suffixes=("", "_ours"))
    assert len(both) == len(expected) > 10_000
    np.testing.assert_allclose(both.hd_ours, both.hd, rtol=1e-6, atol=1e-7)
    np.testing.assert_allclose(both.tv_ours, both.tv, atol=1e-7)
