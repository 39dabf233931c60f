"""Classifiers that tell treatment DIMPs from control DIMPs (Sanchez et al., Methyl-IT), and how well they do.

The paper splits sites at random and uses the tail probability as a feature. That probability is a different function
of HD in each sample, so the pair identifies the sample and accuracy is high even in pure noise. `evaluate` therefore
always adds the accuracy without that feature, and on samples that the classifier has not seen.
"""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from infometh.commands.dimp_roc import MEASURES, DimpRoc
from infometh.core.errors import InputError, SettingError

# The paper's split. The least number of points per group is chosen.
TRAINING_SHARE = 0.6
MIN_POINTS = 10
# With at most a dozen coefficients, more points than this change a fit by less than another split does.
MAX_POINTS = 20_000
MAX_KERNEL_POINTS = 1_000
_BLOCK = 1 << 16
_SKLEARN_KERNELS = {"polynomial": "poly", "radial": "rbf", "sigmoid": "sigmoid"}


class TooFewPoints(InputError):
    """A group has too few DIMPs for a classifier."""


@dataclass(frozen=True)
class Points:
    """One entry per DIMP. `tail` is its probability under its own sample's noise model."""

    hd: np.ndarray
    tv: np.ndarray
    tail: np.ndarray
    chrom: np.ndarray
    start: np.ndarray
    sample: np.ndarray
    is_treatment: np.ndarray
    tv_bayes: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.hd)

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(self, **{name: values[rows] for name, values in vars(self).items() if values is not None})


@dataclass(frozen=True)
class Recipe:
    """What to fit. A feature such as 'hd:tv' is the product of two."""

    name: str
    n_components: int = DimpRoc.components
    features: Sequence[str] = DimpRoc.features
    svm_kernel: str = DimpRoc.svm_kernel

    def __post_init__(self) -> None:
        if not self.without_tail():
            raise SettingError("The classifier needs a feature other than tail. Add hd or tv.")
        if not 1 <= self.n_components <= len(self.features):
            raise SettingError(f"{len(self.features)} features have 1 to {len(self.features)} principal components.")

    def without_tail(self) -> list[int]:
        return [i for i, feature in enumerate(self.features) if "tail" not in feature.split(":")]


class Classifier:
    """A recipe fitted to a matrix of features, which it centres and scales first."""

    def __init__(self, recipe: Recipe, features: np.ndarray, is_treatment: np.ndarray) -> None:
        from sklearn.decomposition import PCA

        self._mean, spread = features.mean(axis=0), features.std(axis=0, ddof=1)
        varies = spread > 1e-9 * np.abs(self._mean)
        if not varies.any():
            raise TooFewPoints("All DIMPs have the same features, so no classifier can be fitted.")
        self._projection = np.eye(len(spread))[:, varies] / spread[varies]
        if recipe.name.startswith("pca-"):
            pca = PCA(min(recipe.n_components, int(varies.sum())), svd_solver="covariance_eigh")
            self._projection = self._projection @ pca.fit(self._project(features)).components_.T
        projected = self._project(features)
        self._estimator = _estimator(recipe)
        # Platt's sigmoid, which turns an SVM's margin into log odds. The others give log odds themselves.
        self._slope, self._intercept = 1.0, 0.0
        with warnings.catch_warnings():  # under perfect separation the coefficients grow until the solver stops
            warnings.simplefilter("ignore")
            if recipe.name != "svm":
                self._estimator.fit(projected, is_treatment)
                return
            step = 1 if recipe.svm_kernel == "linear" else -(-len(projected) // MAX_KERNEL_POINTS)
            rows = np.concatenate([np.flatnonzero(is_treatment == label)[::step] for label in (False, True)])
            margins = self._estimator.fit(projected[rows], is_treatment[rows]).decision_function(projected)
            platt = _estimator(Recipe("logistic")).fit(margins[:, None] / (margins.std() or 1), is_treatment)
            self._slope, self._intercept = platt.coef_[0, 0] / (margins.std() or 1), platt.intercept_[0]

    def _project(self, features: np.ndarray) -> np.ndarray:
        return (features - self._mean) @ self._projection

    def posterior(self, features: np.ndarray) -> np.ndarray:
        from scipy.special import expit

        return expit(self._slope * self._estimator.decision_function(self._project(features)) + self._intercept)


def _estimator(recipe: Recipe) -> Any:
    from sklearn import discriminant_analysis, linear_model, svm

    kind = recipe.name.removeprefix("pca-")
    if kind == "logistic":
        return linear_model.LogisticRegression(C=np.inf, tol=1e-7, max_iter=200)
    if kind == "lda":
        return discriminant_analysis.LinearDiscriminantAnalysis(tol=1e-9)
    if kind == "qda":  # one sample's tail probability can be an exact function of HD
        return discriminant_analysis.QuadraticDiscriminantAnalysis(reg_param=1e-10, tol=0)
    if recipe.svm_kernel == "linear":
        return svm.LinearSVC(loss="hinge", tol=0.1, max_iter=1000, random_state=0)
    return svm.SVC(kernel=_SKLEARN_KERNELS[recipe.svm_kernel], gamma="auto")


class _Features:
    """Turns points into a matrix. Position is scaled by one range per chromosome, that of the first points."""

    def __init__(self, recipe: Recipe, points: Points) -> None:
        self._names = recipe.features
        size = int(points.chrom.max()) + 2
        self._first, last = np.full(size, np.iinfo(np.int64).max), np.zeros(size, np.int64)
        np.minimum.at(self._first, points.chrom, points.start.astype(np.int64))
        np.maximum.at(last, points.chrom, points.start.astype(np.int64))
        self._span = np.where(last >= self._first, np.maximum(last - self._first, 1), 0)

    def __call__(self, points: Points) -> np.ndarray:
        chrom = np.minimum(points.chrom, len(self._span) - 1)
        span = self._span[chrom]
        position = np.clip((points.start - self._first[chrom]) / np.maximum(span, 1), 0, 1)
        values = {
            "hd": points.hd,
            "tv": points.tv,
            "tv_bayes": points.tv if points.tv_bayes is None else points.tv_bayes,
            "tail": np.log10(points.tail + np.finfo(float).tiny),
            "position": np.where(span > 0, position, 0.5),
        }
        columns = [np.prod([values[factor] for factor in name.split(":")], 0, float) for name in self._names]
        return np.column_stack(columns)


class Model:
    """A classifier trained on a random 60% of each group's points, for the DIMPs of further samples."""

    def __init__(self, points: Points, recipe: Recipe, seed: int = 0) -> None:
        rng = np.random.default_rng(seed)
        rows = _subsample(points, rng)
        rows = rows[_split(points.is_treatment[rows], rng)]
        self._features = _Features(recipe, points)
        self._classifier = Classifier(recipe, self._features(points.take(rows)), points.is_treatment[rows])

    def posterior(self, points: Points) -> np.ndarray:
        """The probability of treatment at each point."""
        blocks = (points.take(slice(first, first + _BLOCK)) for first in range(0, len(points), _BLOCK))
        return np.concatenate([np.empty(0), *(self._classifier.posterior(self._features(block)) for block in blocks)])


def evaluate(
    points: Points, recipe: Recipe, sample_names: Sequence[str], n_splits: int, seed: int = 0
) -> dict[str, Any]:
    """The paper's measures, beside those without the tail feature and those on held-out samples."""
    rng = np.random.default_rng(seed)
    used = points.take(_subsample(points, rng))
    features, truth = _Features(recipe, points)(used), used.is_treatment
    without_tail = features[:, recipe.without_tail()]
    first_split = _split(truth, rng)
    repeats = [_test(recipe, features, truth, first_split)]
    repeats += [_test(recipe, features, truth, _split(truth, rng)) for _ in range(n_splits - 1)]
    return {
        "name": recipe.name,
        "features": list(recipe.features),
        "n_points": len(points),
        "n_used": len(used),
        "majority_share": _rounded(max(truth.mean(), 1 - truth.mean())),
        "by_site": repeats[0],
        "monte_carlo": {
            key: _spread([each[key] for each in repeats]) for key in repeats[0] if key in (*MEASURES, "fdr")
        },
        "without_tail": _test(recipe, without_tail, truth, first_split),
        "held_out": _held_out(recipe, without_tail, used, sample_names),
    }


def describe(evaluation: dict[str, Any]) -> str:
    held_out = evaluation["held_out"]
    unseen = f"{held_out['accuracy']:.1%} on held-out samples" if held_out else "too few samples to hold any out"
    return (
        f"Classifier {evaluation['name']}: {unseen}; {evaluation['without_tail']['accuracy']:.1%} on held-out sites "
        f"without the tail probability; {evaluation['by_site']['accuracy']:.1%} as published, which is no validation. "
        f"Always guessing the larger group gives {evaluation['majority_share']:.1%}."
    )


def cutpoint(
    points: Points, recipe: Recipe, seed: int = 0, candidates: Sequence[float] = (), best_by: str = DimpRoc.best_by
) -> float:
    """The least HD that a classifier of the potential signals calls treatment.

    With `candidates`, the one among them and that value above which a second classifier is best on `best_by`.
    """
    model = Model(points, recipe, seed)
    called = (block.hd[model.posterior(block) > 0.5] for block in _by_rising_hd(points))
    least = next((float(hd.min()) for hd in called if len(hd)), None)
    if least is None:
        raise TooFewPoints(
            f"The {recipe.name} classifier calls no potential signal treatment. Use another cutpoint rule."
        )
    best, best_score = least, -np.inf
    for cut in sorted({least, *candidates}) if len(candidates) else ():
        try:
            evaluation = evaluate(points.take(points.hd > cut), recipe, sample_names=(), n_splits=1, seed=seed)
        except TooFewPoints:
            break
        score = evaluation["by_site"][best_by] or 0.0
        if score > best_score:
            best, best_score = cut, score
        if score == 1:
            break
    return best


def measures(truth: np.ndarray, called: np.ndarray) -> dict[str, Any]:
    """The confusion matrix and what follows from it. Treatment is the positive class; 0/0 is None."""
    from scipy.special import betaincinv

    tn, fp, fn, tp = np.bincount(2 * truth + called, minlength=4).astype(np.float64)
    n, right = tn + fp + fn + tp, tn + tp
    chance = ((tp + fp) * (tp + fn) + (tn + fn) * (tn + fp)) / n**2
    with np.errstate(invalid="ignore"):
        values = {
            "accuracy": right / n,
            "accuracy_low": betaincinv(right, n - right + 1, 0.025) if right else 0.0,
            "accuracy_high": betaincinv(right + 1, n - right, 0.975) if right < n else 1.0,
            "kappa": (right / n - chance) / (1 - chance),
            "sensitivity": tp / (tp + fn),
            "specificity": tn / (tn + fp),
            "positive_predictive_value": tp / (tp + fp),
            "negative_predictive_value": tn / (tn + fn),
            "f1": 2 * tp / (2 * tp + fp + fn),
            "balanced_accuracy": (tp / (tp + fn) + tn / (tn + fp)) / 2,
            "fdr": fp / (fp + tp),
        }
    confusion = {"tn": int(tn), "fp": int(fp), "fn": int(fn), "tp": int(tp)}
    return {"confusion": confusion, **{key: _rounded(value) for key, value in values.items()}}


def _rounded(value: float) -> float | None:
    return round(float(value), 4) if np.isfinite(value) else None


def _subsample(points: Points, rng: np.random.Generator) -> np.ndarray:
    """At most about MAX_POINTS rows, with the groups in proportion."""
    groups = [np.flatnonzero(points.is_treatment == label) for label in (False, True)]
    if min(map(len, groups)) < MIN_POINTS:
        raise TooFewPoints(
            f"A classifier needs {MIN_POINTS} DIMPs in each group, but control has {len(groups[0]):,} and treatment "
            f"{len(groups[1]):,}. Leave out --classifier."
        )
    share = min(1.0, MAX_POINTS / len(points))
    chosen = [rng.choice(rows, max(MIN_POINTS, round(share * len(rows))), replace=False) for rows in groups]
    return np.sort(np.concatenate(chosen))


def _split(is_treatment: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Marks the training points."""
    training = np.zeros(len(is_treatment), bool)
    for label in (False, True):
        rows = np.flatnonzero(is_treatment == label)
        training[rng.choice(rows, int(TRAINING_SHARE * len(rows)), replace=False)] = True
    return training


def _test(recipe: Recipe, features: np.ndarray, truth: np.ndarray, training: np.ndarray) -> dict[str, Any]:
    posterior = Classifier(recipe, features[training], truth[training]).posterior(features[~training])
    return measures(truth[~training], posterior > 0.5)


def _held_out(recipe: Recipe, features: np.ndarray, points: Points, names: Sequence[str]) -> dict[str, Any] | None:
    """Each sample is predicted by a classifier that has not seen it.

    Samples of both groups are held out together. Leaving out one alone would tilt the priors against it.
    """
    truth = points.is_treatment
    groups = [np.unique(points.sample[truth == label]) for label in (False, True)]
    n_folds = min(map(len, groups))
    if n_folds < 2 or not len(names):
        return None
    called = np.zeros(len(truth), bool)
    for fold in range(n_folds):
        unseen = np.isin(points.sample, np.concatenate([samples[fold::n_folds] for samples in groups]))
        if np.bincount(truth[~unseen], minlength=2).min() < TRAINING_SHARE * MIN_POINTS:
            return None
        called[unseen] = Classifier(recipe, features[~unseen], truth[~unseen]).posterior(features[unseen]) > 0.5
    shares = {names[code]: _rounded(called[points.sample == code].mean()) for code in np.concatenate(groups)}
    return measures(truth, called) | {"samples": shares}


def _spread(values: list[float | None]) -> dict[str, float | None]:
    known = np.array([value for value in values if value is not None] or [np.nan])
    low, q1, median, q3, high = np.quantile(known, [0, 0.25, 0.5, 0.75, 1])
    spread = {"min": low, "q1": q1, "median": median, "mean": known.mean(), "q3": q3, "max": high}
    return {key: _rounded(value) for key, value in spread.items()}


def _by_rising_hd(points: Points) -> Iterator[Points]:
    order = np.argsort(points.hd)
    return (points.take(order[first : first + _BLOCK]) for first in range(0, len(points), _BLOCK))
