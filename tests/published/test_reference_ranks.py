"""Against the authors' rankings. Where their scores are wrong, the later stages are given those scores."""

import numpy as np
import pytest

from infometh.formats.genome.annotations import read_genes
from infometh.inference.multiple_testing import adjust
from infometh.ising.published import nulls, ranking, skew_t
from published.helpers import EPSILON, original_p, read


@pytest.mark.parametrize("run", ["rank2018_norep", "rank2018_rep"])
def test_promoter_sums_and_rank_product(reference, data, annotation, run):
    expected = read(reference / run / "promoters.tsv.gz").set_index("transcript").loc[annotation.transcripts.name]
    promoters = annotation.transcripts.promoters(2000, 2000)
    assert (promoters.start.tolist(), promoters.end.tolist()) == (expected.start.tolist(), expected.end.tolist())
    coverage, null = ranking.Coverage(data.units, 150, promoters), nulls.pooled(pair.jsd() for pair in data.nulls)
    theirs = read(reference / run / "ranks.tsv").set_index("SYMBOL").loc[annotation.genes.name]
    for number, test in enumerate(data.tests, 1):
        values = test.jsd()[coverage.rows]
        if run == "rank2018_rep":
            values = np.where(np.isnan(values), np.nan, -2 * np.log(original_p(null, values)))
        n_units, total = coverage.sums(values)
        np.testing.assert_array_equal(np.ceil(n_units), expected[f"n{number}"].fillna(0))
        np.testing.assert_allclose(total, expected[f"sum{number}"].fillna(0), atol=1e-5)
        score = np.where(n_units > 0, total, np.nan)
        if run == "rank2018_rep":
            score = -ranking.log_gamma_tail(np.where(n_units > 0, np.ceil(n_units), np.nan), total / 2)
            np.testing.assert_allclose(np.exp(-score), expected[f"p{number}"], rtol=1e-5, atol=1e-300)
        _, rank = ranking.best_per_gene(score, annotation.gene_of)
        scored = ~np.isnan(rank)
        assert 400 < scored.sum() < 450
        np.testing.assert_array_equal(rank[scored], theirs[f"rank{number}"][scored])
    _, final = ranking.rank_product(theirs[["rank1", "rank2"]].to_numpy().T, annotation.genes.name)
    np.testing.assert_array_equal(final, theirs.rankProd)


def features_of(part, reference, data, annotation):
    if part == "region":
        return "rank2019_regions", read_genes(reference / "input/regions.bed", data.header.contigs).genes
    genes = annotation.genes
    return "rank2019_genes", genes.promoters(2000, 2000) if part == "promoter" else genes.flanked(-2000, 0)


@pytest.mark.parametrize(("part", "tolerance"), [("body", 2e-3), ("region", 2e-3), ("promoter", 0.05)])
def test_statistic_and_fitted_null(reference, data, annotation, part, tolerance):
    run, features = features_of(part, reference, data, annotation)
    stats = read(reference / run / f"{part}_stats.tsv.gz")
    coverage = ranking.Coverage(data.units, 150, features)
    measured = {pair.name: coverage.root_mean_squares(pair.jsd(), 10) for pair in data.tests + data.nulls}
    null = ranking.fit_feature_null(*np.concatenate([measured[pair.name] for pair in data.nulls], axis=1))
    assert (len(null.sizes) > 1) == (part == "promoter")
    places = list(zip(np.array(list(data.header.contigs))[features.chrom], features.start, features.end, strict=True))
    for name, expected in stats.groupby("track"):
        rows = [places.index(place) for place in zip(expected.chrom, expected.start, expected.end, strict=True)]
        n_units, statistic = (values[rows] for values in measured[name])
        np.testing.assert_allclose(statistic, expected["T"].where(expected.n >= 10), atol=1e-7)
        np.testing.assert_allclose(n_units, expected.n.where(expected.n >= 10), atol=1e-6)
        np.testing.assert_allclose(np.exp(ranking.feature_log_p(null, n_units, statistic)), expected.p, atol=tolerance)


@pytest.mark.parametrize("part", ["genes/promoter", "genes/body", "regions/region"])
def test_p_values_from_their_null(reference, part):
    null = read(reference / f"rank2019_{part}_null.tsv.gz").sort_values("x")
    stats = read(reference / f"rank2019_{part}_stats.tsv.gz").query("n >= 10")
    parameters = np.column_stack([null.m, np.log(null.s), np.log(null.nu), np.log(null.tau - 2)])
    theirs = skew_t.SkewT(null.x.to_numpy(), parameters)
    p = np.exp(ranking.feature_log_p(theirs, stats.n.to_numpy(), stats["T"].to_numpy()))
    np.testing.assert_allclose(p, stats.p, atol=1e-6)


@pytest.mark.parametrize(
    ("table", "rank", "suffix"),
    [
        ("genes/gRank-test-VS-ref", "RANK prom.", " prom."),
        ("genes/gRank-test-VS-ref", "Rank_body", " body"),
        ("genes/gRank-test-VS-ref", "RANK comp.", " comp."),
        ("regions/rRank-set-ref-VS-test", "RANK", ""),
    ],
)
def test_totals_across_tracks(reference, table, rank, suffix):
    expected = read(reference / f"rank2019_{table}.tsv")
    per_track = expected[[f"p-value{suffix} TR1", f"p-value{suffix} TR2"]].to_numpy().T
    totals = ranking.across_tracks(np.log(np.maximum(per_track, 1e-300)))
    np.testing.assert_allclose(np.exp(totals.log_p), expected[f"p-value{suffix}"], atol=1e-8)
    np.testing.assert_allclose(adjust(np.exp(totals.log_p)), expected[f"q-value{suffix}"], atol=1e-8)
    above_their_floor = expected[f"p-value{suffix}"] > 2 * EPSILON
    np.testing.assert_allclose(totals.rank[above_their_floor], expected[rank][above_their_floor], atol=1)


def test_promoter_and_body_together(reference, data):
    expected = read(reference / "rank2019_genes/gRank-test-VS-ref.tsv").set_index("Gene")
    promoter, body = (
        np.log(read(reference / f"rank2019_genes/{part}_stats.tsv.gz").pivot(index="track", columns="gene", values="p"))
        .reindex(columns=expected.index)
        .to_numpy()
        for part in ("promoter", "body")
    )
    joint = np.exp(ranking.joint_log_p(promoter[3:], body[3:], promoter[:3], body[:3]))
    added_count = 1 / (~np.isnan(promoter[:3] + body[:3])).sum()
    np.testing.assert_allclose(joint.T, expected[["p-value comp. TR1", "p-value comp. TR2"]], atol=added_count)
    assert np.nanmin(joint) > 0


def test_the_tool_ranks_regions_as_they_do(reference, test_tracks, null_tracks, run_tool, tmp_path):
    features = ["--regions", reference / "input/regions.bed", "--genes", reference / "input/transcripts.tsv"]
    run_tool(
        "gene-rank", *test_tracks, "--null", *null_tracks, "--method", "published", *features, "-o", tmp_path / "r"
    )
    expected = read(reference / "rank2019_regions/rRank-set-ref-VS-test.tsv")
    found = read(tmp_path / "r")
    assert found["rank"].dropna().is_monotonic_increasing
    both = found.merge(expected, left_on=["chrom", "end"], right_on=["chromosome", "end site"])
    assert len(both) == 120
    np.testing.assert_allclose(both.p_value, both["p-value"], atol=2e-3)
    np.testing.assert_array_equal(both.gene_distance.abs(), both.DIST)
    apart = both[both.DIST > 0]
    assert apart.nearest_gene.tolist() == apart["nearest gene"].tolist()


@pytest.mark.parametrize("choice", ["promoter-body", "fisher", "mean-jsd"])
def test_every_ranking_puts_changed_genes_first(reference, test_tracks, null_tracks, run_tool, tmp_path, choice):
    options = ["--method", "published", "--ranking", choice, "--genes", reference / "input/transcripts.tsv"]
    run_tool("gene-rank", *test_tracks, "--null", *null_tracks, *options, "-o", tmp_path / "genes.tsv")
    found, theirs = read(tmp_path / "genes.tsv"), read(reference / "rank2019_genes/gRank-test-VS-ref.tsv")
    assert found.gene[:20].isin(theirs.Gene[theirs["q-value comp."] < 0.05]).sum() >= 18
    assert ("q_value" in found) == (choice == "promoter-body")
    assert found["rank"].isna().equals(found.score.isna())
    assert found["rank"].isna().iloc[-1]
