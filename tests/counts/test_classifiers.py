import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from infometh.commands.dimp_roc import CLASSIFIERS, SVM_KERNELS
from infometh.core.errors import SettingError
from infometh.methylit import classifiers
from infometh.methylit.classifiers import Classifier, Points, Recipe

NAMES = ["c1", "c2", "c3", "t1", "t2", "t3"]


def make_points(seed=0, n=1800, shift=0.0):
    """Every sample has its own noise scale, so HD and the tail probability together give the sample away."""
    rng = np.random.default_rng(seed)
    sample = np.arange(n) % 6
    hd = 3 + rng.exponential(1, n) + shift * (sample >= 3)
    tail = np.exp(-hd / np.array([0.5, 0.52, 0.54, 0.8, 0.83, 0.86])[sample])
    return Points(
        hd, rng.normal(0, 0.5, n), tail, np.arange(n) * 3 // n, rng.integers(0, 10**6, n), sample, sample >= 3
    )


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_reference_confusion_matrices(shared, name):
    folder = shared / "reference/methyl-it/simulated/expected"
    rows, expected = pd.read_table(folder / "classifier_split.tsv.gz"), pd.read_table(folder / "classifiers.tsv")
    expected = expected[(expected.classifier == name) & (expected.features == "hd,tv,logp")].iloc[0]
    features = np.column_stack([rows.hd, rows.tv, np.log10(rows.p)])
    truth, training = rows["sample"].str.startswith("T").to_numpy(bool), (rows.set == "train").to_numpy()
    fitted = Classifier(Recipe(name, n_components=2), features[training], truth[training])
    found = classifiers.measures(truth[~training], fitted.posterior(features[~training]) > 0.5)["confusion"]
    assert found == pytest.approx({cell: expected[cell] for cell in found}, abs=0.02 * 409 if name == "svm" else 1)


@pytest.mark.parametrize("name", ["lda", "qda"])
def test_discriminants_follow_their_definition(name):
    rng = np.random.default_rng(0)
    truth = np.arange(500) < 200
    features = rng.normal(size=(500, 3)) * (1 + truth[:, None]) + truth[:, None]
    groups = [features[truth == label] for label in (False, True)]
    pooled = sum(np.cov(group.T) * (len(group) - 1) for group in groups) / 498
    weights = [
        len(group)
        * stats.multivariate_normal(group.mean(0), pooled if name == "lda" else np.cov(group.T)).pdf(features)
        for group in groups
    ]
    found = Classifier(Recipe(name), features, truth).posterior(features)
    assert found == pytest.approx(weights[1] / sum(weights), abs=5e-3)  # some scikit-learn versions divide by N


def test_measures_equal_other_libraries():
    rng = np.random.default_rng(0)
    truth = rng.random(300) < 0.4
    called = truth ^ (rng.random(300) < 0.25)
    found, interval = classifiers.measures(truth, called), stats.binomtest((truth == called).sum(), 300).proportion_ci()
    expected = {
        "accuracy_low": interval.low,
        "accuracy_high": interval.high,
        "kappa": metrics.cohen_kappa_score(truth, called),
        "sensitivity": metrics.recall_score(truth, called),
        "specificity": metrics.recall_score(~truth, ~called),
        "negative_predictive_value": metrics.precision_score(~truth, ~called),
        "f1": metrics.f1_score(truth, called),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, called),
        "fdr": 1 - metrics.precision_score(truth, called),
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-4)
    assert classifiers.measures(truth, called & False)["fdr"] is None


@pytest.mark.parametrize("name", ["logistic", "lda", "qda", "svm"])
def test_in_pure_noise_only_the_published_accuracy_is_high(name):
    found = classifiers.evaluate(make_points(), Recipe(name), NAMES, n_splits=5)
    assert found["monte_carlo"]["accuracy"]["min"] > 0.95
    assert found["without_tail"]["accuracy"] == pytest.approx(0.5, abs=0.06)
    assert found["held_out"]["accuracy"] == pytest.approx(0.5, abs=0.04)
    assert "held-out samples" in classifiers.describe(found)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_real_difference_carries_over_to_other_samples(name):
    found = classifiers.evaluate(make_points(shift=4), Recipe(name, 3), NAMES, n_splits=1)
    assert found["held_out"]["accuracy"] > 0.9 and found["held_out"]["samples"]["t2"] > 0.9
    external = make_points(seed=1, shift=4)
    called = classifiers.Model(make_points(shift=4), Recipe(name, 4)).posterior(external) > 0.5
    assert (called == external.is_treatment).mean() > 0.9


@pytest.mark.parametrize("svm_kernel", SVM_KERNELS)
def test_svm_kernels(svm_kernel):
    points = make_points(shift=4)
    model = classifiers.Model(points, Recipe("svm", svm_kernel=svm_kernel, features=("hd", "tv", "hd:tv")))
    assert ((model.posterior(points) > 0.5) == points.is_treatment).mean() > 0.8


def test_cutpoint_is_the_least_hd_called_treatment():
    points, recipe = make_points(shift=2), Recipe("lda", features=("hd", "tv"))
    least = points.hd[classifiers.Model(points, recipe).posterior(points) > 0.5].min()
    assert classifiers.cutpoint(points, recipe) == least
    # Above 6 the groups are alike again, and from 30 no DIMP is left.
    assert classifiers.cutpoint(points, recipe, candidates=[3.0, 6.0, 30.0], best_by="kappa") == 3.0


def test_cost_is_bounded_and_thin_designs_are_named():
    found = classifiers.evaluate(make_points(n=600_000), Recipe("lda"), NAMES, n_splits=2)
    assert (found["n_points"], found["n_used"]) == (600_000, classifiers.MAX_POINTS)
    points = make_points()
    assert classifiers.evaluate(points.take(points.sample < 4), Recipe("lda"), NAMES, n_splits=1)["held_out"] is None
    with pytest.raises(classifiers.TooFewPoints, match="treatment 0"):
        classifiers.Model(points.take(points.sample < 3), Recipe("lda"))
    with pytest.raises(SettingError, match="principal components"):
        Recipe("pca-lda", n_components=5)
