"""dimp-roc's use of a classifier: for a cutpoint, for its own evaluation, and to predict external samples."""

from typing import Any

import numpy as np

from infometh.commands.dimp_roc import DimpRoc
from infometh.core.columns import Columns, concatenate, take
from infometh.core.outcome import Alert
from infometh.formats.tables.header import Details, rounded
from infometh.formats.tables.table import Table
from infometh.methylit.comparison import EXTERNAL, TREATMENT

_FEATURES = ("hd", "tv", "tv_bayes", "p_value", "chrom", "start", "sample", "group")


class ClassifierRun:
    """One kind of classifier on one signal table, trained apart in each context.

    scikit-learn takes a second to import, so the classifiers are loaded only when a method needs them.
    """

    def __init__(self, table: Table, settings: DimpRoc) -> None:
        self.notes: list[str] = []
        self.warnings: list[Alert] = []
        self._table, self._settings = table, settings
        self._recipe: dict[str, Any] = {
            "name": settings.classifier or "logistic",
            "n_components": settings.components,
            "features": settings.features,
            "svm_kernel": settings.svm_kernel,
            "seed": settings.seed,
        }
        self._contexts = table.header.labels["context"]
        self._models: dict[str, Any] = {}
        # By context and sample: external DIMPs called control, and called treatment.
        self._calls = np.zeros((len(self._contexts), len(table.header.samples), 2), np.int64)

    def cutpoint(self, context: str) -> float | None:
        from infometh.methylit import classifiers

        try:
            candidates, figure = self._settings.candidates or (), self._settings.best_by
            return classifiers.cutpoint(
                self._points(context, 0.0), candidates=candidates, figure=figure, **self._recipe
            )
        except classifiers.TooFewPoints as error:
            text = f"{context}: the pooled cutpoint was used, not the classifier's. {error}"
            self.warnings.append(Alert("no-classifier", text))
            return None

    def evaluate(self, context: str, cutpoint: float) -> Details | None:
        """Evaluate on the DIMPs, and train for external samples if there are any."""
        from infometh.methylit import classifiers

        points, header = self._points(context, cutpoint), self._table.header
        try:
            evaluation = classifiers.evaluate(
                points, sample_names=header.samples, n_splits=self._settings.splits, **self._recipe
            )
            if header.sheet.having("external"):
                self._models[context] = classifiers.train(points, **self._recipe)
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

    def record_predictions(self, contexts: dict[str, Details]) -> None:
        """Add the share of each external sample's DIMPs that were called treatment."""
        for context in self._models:
            calls = zip(self._table.header.samples, self._calls[self._contexts.index(context)], strict=True)
            shares = rounded({name: counts[1] / counts.sum() for name, counts in calls if counts.any()})
            contexts[context]["classifier"]["external"] = shares
            self.notes += [
                f"{context}: {share:.0%} of the DIMPs of {name} were called treatment."
                for name, share in shares.items()
            ]

    def _points(self, context: str, cutpoint: float) -> Any:
        pieces = []
        for rows in self._table.chunks([*_FEATURES, "context", "potential"]):
            kept = (rows.pop("context") == self._contexts.index(context)) & (rows.pop("potential") != 0)
            pieces.append(take(rows, kept & (rows["group"] != EXTERNAL) & (rows["hd"] > cutpoint)))
        return _as_points(concatenate(pieces))


def _as_points(rows: Columns) -> Any:
    from infometh.methylit.classifiers import Points

    shared = {name: rows[name] for name in ("hd", "tv", "tv_bayes", "chrom", "start", "sample")}
    return Points(**shared, tail=rows["p_value"], is_treatment=rows["group"] == TREATMENT)
