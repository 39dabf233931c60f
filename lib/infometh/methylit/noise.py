"""The noise model of one sample: a distribution fitted to the ECDF of its divergences by least squares."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from scipy import optimize, special

from infometh.core.details import NoiseModel

# Chosen: the fewest divergences to fit.
MIN_VALUES = 21

# With z = (x - location)/scale, the Weibull and gamma laws are P(psi, z^shape) with some parameters fixed.
PARAMETERS = {
    "weibull2p": ("shape", "scale"),
    "weibull3p": ("shape", "scale", "location"),
    "gamma2p": ("shape", "scale"),
    "gamma3p": ("shape", "scale", "location"),
    "ggamma3p": ("shape", "scale", "psi"),
    "ggamma4p": ("shape", "scale", "psi", "location"),
    "lognormal": ("shape", "scale"),
}
CANDIDATES = {"weibull": ("weibull2p", "weibull3p"), "best": ("weibull2p", "weibull3p", "gamma2p", "gamma3p")}

# Beyond this many values, evenly spaced order statistics give the same fit.
_MOST_POINTS, _SPACED_POINTS = 10_000, 2_000
# Methyl-IT refuses a fit with a smaller scale.
_LEAST_SCALE = 1e-7
# Only for the report's Q-Q plot: even steps, then closer ones in the tail.
_QQ_PROBABILITIES = np.concatenate([np.arange(2, 90, 4) / 100, 1 - np.geomspace(0.1, 1e-4, 28)])


@dataclass(frozen=True)
class Law:
    """A distribution of divergences. For the log-normal, shape is the SD of the logarithm and scale the median."""

    model: str
    shape: float
    scale: float
    psi: float = 1.0
    location: float = 0.0

    def survival(self, values: np.ndarray) -> np.ndarray:
        z = np.maximum(np.asarray(values, np.float64) - self.location, 0) / self.scale
        with np.errstate(divide="ignore", over="ignore"):
            if self.model == "lognormal":
                return special.ndtr(-np.log(z) / self.shape)
            if self.model.startswith("weibull"):
                return np.exp(-(z**self.shape))
            psi, power = self._gamma_form
            return special.gammaincc(psi, z**power)

    def inverse_survival(self, tail: float | np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            if self.model == "lognormal":
                return self.scale * np.exp(-self.shape * special.ndtri(tail))
            psi, power = self._gamma_form
            return self.location + self.scale * special.gammainccinv(psi, tail) ** (1 / power)

    @property
    def _gamma_form(self) -> tuple[float, float]:
        return (self.shape, 1.0) if self.model.startswith("gamma") else (self.psi, self.shape)


@dataclass(frozen=True)
class NoiseFit:
    law: Law
    standard_errors: dict[str, float]
    n: int
    squared_error: float
    adjusted_r2: float
    stein_r2: float
    cross_validation_r: float
    aic: float
    bic: float
    qq: dict[str, np.ndarray]

    def describe(self) -> NoiseModel:
        measures = {name: value for name, value in vars(self).items() if name != "law"}
        parameters = {name: getattr(self.law, name) for name in PARAMETERS[self.law.model]}
        return cast(NoiseModel, {"model": self.law.model, "parameters": parameters, **measures})


def fit_candidates(values: np.ndarray, model: str) -> list[NoiseFit]:
    """Fit a model, or each of a set in CANDIDATES, to the positive values. Empty if too few of them differ."""
    ordered = np.sort(values[values > 0]).astype(np.float64)
    if len(ordered) < MIN_VALUES or len(np.unique(ordered[:: max(1, len(ordered) // 1000)])) < 5:
        return []
    fits = [_fit(ordered, name) for name in CANDIDATES.get(model, (model,))]
    return [fit for fit in fits if fit is not None]


def choose(fits: list[NoiseFit]) -> NoiseFit | None:
    """The fit of lowest AIC; the first on a tie."""
    return min(fits, key=lambda fit: fit.aic, default=None)


def _fit(ordered: np.ndarray, model: str) -> NoiseFit | None:
    n, names = len(ordered), PARAMETERS[model]
    k = len(names)
    points = ordered
    if n > _MOST_POINTS:
        points = ordered[((np.arange(_SPACED_POINTS) + 0.5) * n / _SPACED_POINTS).astype(np.int64)]
    ecdf, weight = np.searchsorted(ordered, points, side="right") / n, n / len(points)
    law, result = _least_squares(_first_guess(points, ecdf, model), points, ecdf)
    squared_error = max(2 * result.cost * weight, 1e-300)
    # The optimiser works on the logarithms of all parameters but the location.
    stretch = np.array([1.0 if name == "location" else getattr(law, name) for name in names])
    variances = np.diag(np.linalg.pinv(weight * result.jac.T @ result.jac)) * squared_error / (n - k)
    errors = stretch * np.sqrt(np.abs(variances))
    significant = np.array([getattr(law, name) for name in names]) >= special.stdtrit(n - k, 0.975) * errors
    if law.scale < _LEAST_SCALE or not significant.any():
        return None
    adjusted_r2 = max(0.0, 1 - squared_error / ((n - k) * np.var(ecdf, ddof=1)))
    stein_factor = (n - 1) / (n - k - 1) * (n - 2) / (n - k - 2) * (n + 1) / n
    deviance = n * (1 + np.log(2 * np.pi * squared_error / n))
    shown = _QQ_PROBABILITIES[1 - 1 / n >= _QQ_PROBABILITIES]
    observed, fitted = ordered[(shown * n).astype(np.int64)], law.inverse_survival(1 - shown)
    return NoiseFit(
        law=law,
        standard_errors=dict(zip(names, errors.tolist(), strict=True)),
        n=n,
        squared_error=squared_error,
        adjusted_r2=adjusted_r2,
        stein_r2=max(0.0, 1 - stein_factor * (1 - adjusted_r2)),
        cross_validation_r=_cross_validate(law, points, ecdf),
        aic=deviance + 2 * (k + 1),
        bic=deviance + np.log(n) * (k + 1),
        qq={"probability": shown, "observed": observed, "fitted": fitted},
    )


def _first_guess(points: np.ndarray, ecdf: np.ndarray, model: str) -> Law:
    mean, variance = points.mean(), points.var(ddof=1)
    if model == "lognormal":
        return Law(model, np.log(points).std(), np.median(points))
    if model == "gamma2p":
        return Law(model, mean**2 / variance, variance / mean)
    if model == "weibull2p":
        low, high = np.quantile(points, [0.31, 0.63])
        return Law(model, np.log(-np.log(0.69)) / np.log(low / high) if low < high else 1.0, high)
    simpler = "gamma2p" if model == "gamma3p" else "weibull2p"
    law = _least_squares(_first_guess(points, ecdf, simpler), points, ecdf)[0]
    return Law(model, law.shape, law.scale, location=points[0] if "location" in PARAMETERS[model] else 0.0)


def _least_squares(guess: Law, points: np.ndarray, ecdf: np.ndarray) -> tuple[Law, Any]:
    names = PARAMETERS[guess.model]
    is_location = np.array([name == "location" for name in names])

    def law_at(free: np.ndarray) -> Law:
        values = np.where(is_location, free, np.exp(np.clip(free, -30, 30)))
        return Law(guess.model, **dict(zip(names, values.tolist(), strict=True)))

    result = optimize.least_squares(
        lambda free: 1 - law_at(free).survival(points) - ecdf,
        [guess.location if name == "location" else np.log(getattr(guess, name)) for name in names],
        bounds=(np.where(is_location, 0, -np.inf), np.inf),
        method="trf" if is_location.any() else "lm",
        ftol=1e-10,
    )
    return law_at(result.x), result


def _cross_validate(law: Law, points: np.ndarray, ecdf: np.ndarray) -> float:
    """Refit on each random half, and average the correlations of its predictions with the other half's ECDF."""
    halves = np.array_split(np.random.default_rng(0).permutation(len(points))[:_SPACED_POINTS], 2)
    correlations = []
    for train, test in (halves, halves[::-1]):
        predicted = 1 - _least_squares(law, points[train], ecdf[train])[0].survival(points[test])
        with np.errstate(invalid="ignore", divide="ignore"):
            correlations.append(np.corrcoef(predicted, ecdf[test])[0, 1])
    return float(np.mean(correlations))
