"""The pieces of the default tests, each against its definition typed out."""

import itertools

import numpy as np
import pytest
from scipy import stats

from infometh.core.design import Design
from infometh.core.scores import Means
from infometh.inference.calibration import Calibration
from infometh.inference.edges import find_edges
from infometh.inference.variation import Variation, fit_variation
from infometh.ising.differential import read_scores
from infometh.ising.differential.excess import excess_entropy
from ising.data import add_pattern

LABELS = np.array([1.0, 1, 1, -1, -1, -1])


def counts_of(patterns):
    counts = np.zeros((len(patterns[0]), 6))
    for pattern in patterns:
        add_pattern(counts, 0, pattern)
    return counts


@pytest.mark.parametrize("channel", ["level", "linkage"])
def test_scores_are_unbiased_over_every_way_to_deal_out_the_reads(channel):
    reads = ["111", "110", "011", "000", "000", "101", "111", "001", "111", "100"]
    total, values = counts_of(reads), []
    for chosen in itertools.combinations(reads, 3):
        own = counts_of(chosen)
        found = read_scores.sample_scores(own, read_scores.pool(own, total - own), np.array([0, 3]))
        values.append(found[channel][0])
    assert np.mean(values) == pytest.approx(0, abs=1e-12)
    # The weight is for new reads; dealing out 3 of 10 without replacement varies less by a factor of 0.7.
    assert 0.4 < np.var(values) / 0.7 * found[f"{channel}_weight"][0] < 1.2


def test_a_change_of_level_alone_is_no_change_of_comethylation():
    def independent(level):
        cells = [(1 - level) ** 2, level * (1 - level), level * (1 - level), level**2]
        return 1e6 * np.array([[1 - level, level, 0, 0, 0, 0], [0, 0, *cells]])

    low, high = independent(0.2), independent(0.8)
    first, second = (
        read_scores.sample_scores(own, read_scores.pool(low, high), np.array([0, 2])) for own in (low, high)
    )
    assert second["level"] - first["level"] == pytest.approx(0.6 / 0.28, rel=1e-4)
    assert second["linkage"] == pytest.approx(first["linkage"])


def test_excess_entropy_is_that_of_the_level_distributions():
    every_pattern = counts_of(["".join(bits) for bits in itertools.product("01", repeat=4)]) * 1e5
    all_or_none = counts_of(["0000", "1111"]) * 1e5
    found = excess_entropy(all_or_none, every_pattern, np.full(4, 0.5), np.array([0, 4]))
    assert found == pytest.approx((1 - stats.binom(4, 0.5).entropy() / np.log(2)) / np.log2(5), abs=1e-3)


@pytest.mark.parametrize("paired", [False, True])
def test_a_flat_prior_on_the_log_variance_gives_students_test(paired):
    values = np.random.default_rng(1).normal(size=(20, 6)) + LABELS
    grid = np.geomspace(1e-5, 1e5, 400)
    variation = Variation(np.ones(400), grid, np.full(400, 1 / 400))
    found = variation.p_values(Means(values, np.zeros_like(values)), LABELS, paired)
    student = (
        stats.ttest_1samp(values * LABELS, 0, axis=1) if paired else stats.ttest_ind(*np.hsplit(values, 2), axis=1)
    )
    np.testing.assert_allclose(found, student.pvalue, rtol=1e-3)


def test_p_values_are_uniform_under_heavy_tails_and_true_changes_do_not_widen_the_null():
    rng = np.random.default_rng(2)
    sampling = rng.uniform(0.01, 0.2, (20_000, 6))
    deviation = 0.15 * np.sqrt(3 / rng.chisquare(3, (20_000, 1)))
    null = Means(rng.normal(0, np.sqrt(sampling + deviation**2)), sampling)
    changed = Means(null.value + 2 * LABELS * (np.arange(20_000) % 2)[:, None], sampling)
    variation = fit_variation(changed, LABELS, False, 1000)
    np.testing.assert_allclose(variation.chance, fit_variation(null, LABELS, False, 1000).chance, atol=1e-8)
    p_values = variation.p_values(null, LABELS, False)
    assert 0.04 < (p_values < 0.05).mean() < 0.06
    assert 0.0003 < (p_values < 0.001).mean() < 0.0017


@pytest.mark.parametrize(
    ("design", "n_mixed"),
    [
        (Design((0, 1, 2), (3, 4, 5)), 9),
        (Design((0, 1), (2, 3)), 2),
        (Design((0,), (1, 2, 3)), 3),
        (Design((0,), (1,)), 0),
        (Design((0, 1, 2), (3, 4, 5), paired=True), 3),
        (Design(tuple(range(20)), tuple(range(20, 40))), 9),
    ],
)
def test_permutations_are_distinct_and_few(design, n_mixed):
    permutations = design.permutations()
    assert len({tuple(row * row[0]) for row in permutations}) == len(permutations) == n_mixed + 1
    assert (
        list(permutations[0] > 0) == [sample in design.treatment for sample in design.samples][: permutations.shape[1]]
    )


def test_calibration_follows_a_heavy_null_but_not_a_hidden_grouping():
    rng = np.random.default_rng(3)
    as_claimed = [rng.exponential(1, 10_000) for _ in range(9)]
    score = np.array([25.0])
    assert Calibration(10_000, as_claimed).log_expected(score) < np.log(0.001)
    assert Calibration(10_000, [3 * scores for scores in as_claimed]).log_expected(score) > np.log(1)
    assert Calibration(10_000, [3 * as_claimed[0], *as_claimed[1:]]).log_expected(score) < np.log(0.001)


@pytest.mark.parametrize("window", [(390, 410), (420, 424), (200, 900), (580, 700)])
def test_edges_are_those_of_the_change_from_any_window(window):
    difference = np.random.default_rng(4).normal(0, 0.15, 1000)
    difference[400:600] += 1
    difference[480:490] -= 1
    assert find_edges(difference, np.ones(1000), 150 * np.arange(1000), np.zeros(1000, bool), *window, 0.0) == (
        400,
        600,
    )
