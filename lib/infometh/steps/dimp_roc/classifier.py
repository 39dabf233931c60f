"""dimp-roc's use of a classifier: for a cutpoint, for its own evaluation, and to predict external samples."""

from functools import cached_property
from typing import Any

import numpy as np

from infometh.commands.dimp_roc import DimpRoc
from infometh.core.columns import Columns, concatenate, take
from infometh.core.details import ContextSignal
from infometh.core.outcome import Alert
from infometh.formats.tables.header import rounded
from infometh.formats.tables.table import Table
from infometh.methylit import classifiers
from infometh.methylit.comparison import EXTERNAL, TREATMENT

_FEATURES = ("hd", "tv", "tv_bayes", "p_value", "chrom", "start", "sample", "group")


class ClassifierRun:
    """One kind of classifier on one signal table, trained apart in each context."""

    def __init__(self, table: Table, settings: DimpRoc) -> None:
        self.notes: list[str] = []
        self.warnings: list[Alert] = []
        self._table, self._settings = table, settings
        self._contexts = table.header.labels["context"]
        self._models: dict[str, classifiers.Model] = {}
        # By context and sample: external DIMPs called control, and called treatment.
        self._calls = np.zeros((len(self._contexts), len(table.header.samples), 2), np.int64)

    @cached_property
    def _recipe(self) -> classifiers.Recipe:
        chosen = self._settings
        return classifiers.Recipe(
            chosen.classifier or "logistic", chosen.components, chosen.features, chosen.svm_kernel
        )

    def cutpoint(self, context: str) -> float | None:
        points, settings = self._points(context, 0.0), self._settings
        try:
            return classifiers.cutpoint(
                points, self._recipe, settings.seed, settings.candidates or (), settings.best_by
            )
        except classifiers.TooFewPoints as error:
            text = f"{context}: the pooled cutpoint was used, not the classifier's. {error}"
            self.warnings.append(Alert("no-classifier", text))
            return None

    def evaluate(self, context: str, cutpoint: float) -> dict[str, Any] | None:
        """Evaluate on the DIMPs, and train for external samples if there are any."""
        points, header, seed = self._points(context, cutpoint), self._table.header, self._settings.seed
        try:
            evaluation = classifiers.evaluate(points, self._recipe, header.samples, self._settings.splits, seed)
            if header.sheet.having("external"):
                self._models[context] = classifiers.Model(points, self._recipe, seed)
        except classifiers.TooFewPoints as error:
            self.warnings.append(Alert("no-classifier", f"{context}: no classifier was trained. {error}"))
            return None
        self.notes.append(f"{context}: {classifiers.describe(evaluation)}")
        return rounded(evaluation)

    def predict(self, dimps: Columns) -> Columns:
        """The class and the posterior probability of treatment for external DIMPs; no columns without a model."""
        if not self._models:
            return {}
        posterior = np.full(len(dimps["hd"]), np.nan, np.float32)
        for context, model in self._models.items():
            code = self._contexts.index(context)
            rows = np.flatnonzero((dimps["context"] == code) & (dimps["group"] == EXTERNAL))
            if len(rows):
                posterior[rows] = model.posterior(_as_points(take(dimps, rows)))
                np.add.at(self._calls[code], (dimps["sample"][rows], (posterior[rows] > 0.5).astype(np.int64)), 1)
        return {"predicted": np.where(np.isnan(posterior), -1, posterior > 0.5), "posterior": posterior}

    def record_predictions(self, contexts: dict[str, ContextSignal]) -> None:
        """Add the share of each external sample's DIMPs that were called treatment."""
        for context in self._models:
            calls = zip(self._table.header.samples, self._calls[self._contexts.index(context)], strict=True)
            shares = rounded({name: counts[1] / counts.sum() for name, counts in calls if counts.any()})
            contexts[context]["classifier"] = {**(contexts[context]["classifier"] or {}), "external": shares}
            self.notes += [
                f"{context}: {share:.0%} of the DIMPs of {name} were called treatment."
                for name, share in shares.items()
            ]

    def _points(self, context: str, cutpoint: float) -> classifiers.Points:
        pieces = []
        for rows in self._table.chunks([*_FEATURES, "context", "potential"]):
            kept = (rows.pop("context") == self._contexts.index(context)) & (rows.pop("potential") != 0)
            pieces.append(take(rows, kept & (rows["group"] != EXTERNAL) & (rows["hd"] > cutpoint)))
        return _as_points(concatenate(pieces))


def _as_points(rows: Columns) -> classifiers.Points:

    shared = {name: rows[name] for name in ("hd", "tv", "tv_bayes", "chrom", "start", "sample")}
    return classifiers.Points(**shared, tail=rows["p_value"], is_treatment=rows["group"] == TREATMENT)
