"""The evidence of a stretch of genomic units, summed over windows."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from infometh.core.intervals import position_keys
from infometh.core.kernel import kernel
from infometh.ising.differential.design import Design
from infometh.ising.differential.evidence import CHANNELS

# No window or DMR crosses a gap in the data that is longer than this.
LONGEST_GAP = 20_000
# Fewer CpGs than this may differ because of one genetic variant.
FEWEST_CPGS = 3
STEPS_PER_WINDOW = 4
N_TERMS = 4

_NONE = np.zeros(0, bool)
# A unit's own variation, which depth does not remove. It keeps one deep unit from outweighing a window.
_UNIT_VARIANCE = 0.1


class Means(NamedTuple):
    """Shape (windows, samples or pairs): the mean evidence and its sampling variance, infinite without data."""

    value: np.ndarray
    variance: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "Means":
        return Means(self.value[rows], self.variance[rows])

    def has_both_groups(self, labels: np.ndarray, paired: bool) -> np.ndarray:
        has_data = np.isfinite(self.variance)
        return has_data[:, labels > 0].any(axis=1) & (paired | has_data[:, labels < 0].any(axis=1))


def means_from(sums: np.ndarray) -> Means:
    means = Means(*np.empty((2, len(sums), sums.shape[1] // N_TERMS)))
    _divide(sums, *means)
    return means


def evidence_columns(samples: tuple[int, ...]) -> list[str]:
    names = [f"{channel}{part}_{i + 1}" for channel in CHANNELS for part in ("", "_weight") for i in samples]
    return [
        "chrom",
        "start",
        "end",
        "n_cpgs",
        "n_calls",
        "spread",
        *(f"{channel}_skew" for channel in CHANNELS),
        *names,
    ]


class Evidence(NamedTuple):
    """A block of units, for one design. A stretch is a run of them without a long gap.

    axis holds the units' position keys. terms has an array per channel, of shape (units, 4 ×
    samples or pairs): weights, weighted values, the variances of those, and weighted skews.
    """

    stretch: np.ndarray
    start: np.ndarray
    axis: np.ndarray
    cpgs_before: np.ndarray
    spread: np.ndarray
    terms: list[np.ndarray]

    @classmethod
    def from_columns(cls, columns: Mapping[str, np.ndarray], design: Design) -> Self:
        """From rows of a diff table."""
        start = columns["start"].astype(np.int64)
        axis = position_keys(columns["chrom"], start)
        stretch = np.cumsum(np.diff(axis, prepend=axis[0]) > LONGEST_GAP)
        terms = [_terms(columns, channel, design) for channel in CHANNELS]
        cpgs_before = np.concatenate([[0], np.cumsum(columns["n_cpgs"])])
        return cls(stretch, start, axis, cpgs_before, columns["spread"].astype(np.float64), terms)

    def windows(self, width: int, steps: int = STEPS_PER_WINDOW) -> tuple[np.ndarray, np.ndarray]:
        """The distinct ranges of rows under windows that move along in `steps` steps per width."""
        cell = position_keys(self.stretch, self.start // max(width // steps, 1))
        edges = np.flatnonzero(np.diff(cell, prepend=-1, append=-1))
        cells = cell[edges[:-1]]
        first, last = edges[:-1], edges[np.searchsorted(cells, cells + steps)]
        is_kept = self.cpgs_before[last] - self.cpgs_before[first] >= FEWEST_CPGS
        return first[is_kept], last[is_kept]

    def sums(self, channel: int, first: np.ndarray, last: np.ndarray, skipped: np.ndarray = _NONE) -> np.ndarray:
        """Of the terms in the rows first[i]:last[i], without those that `skipped` marks."""
        sums = np.zeros((len(first), self.terms[channel].shape[1]))
        _add_up(self.terms[channel], first, last, skipped, sums)
        return sums

    def means(self, channel: int, first: np.ndarray, last: np.ndarray, skipped: np.ndarray = _NONE) -> Means:
        return means_from(self.sums(channel, first, last, skipped))

    def contrast(self, channel: int, labels: np.ndarray, paired: bool) -> tuple[np.ndarray, np.ndarray]:
        """Test minus reference in each unit, and its weight."""
        mass, moment = (self.terms[channel][:, i * len(labels) : (i + 1) * len(labels)] for i in range(2))
        difference, weight, _ = group_contrast(mass, moment, labels[None].astype(np.float32), paired)
        return difference[:, 0].astype(np.float64), weight[:, 0].astype(np.float64)


def group_contrast(
    mass: np.ndarray, moment: np.ndarray, labellings: np.ndarray, paired: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From weights and weighted values, (rows, samples or pairs), and for each labelling: the difference, its weight
    (0 if a group has no data), and the weighted sum of squares that the groups' means explain."""
    tiny = 1e-12
    if paired:
        weight = np.repeat(mass.sum(axis=1, keepdims=True), len(labellings), axis=1)
        difference = moment @ labellings.T / (weight + tiny)
        return difference, weight, weight * difference**2
    members = [(labellings.T * side > 0).astype(mass.dtype) for side in (1, -1)]
    test_mass, reference_mass = (mass @ each for each in members)
    test, reference = moment @ members[0] / (test_mass + tiny), moment @ members[1] / (reference_mass + tiny)
    weight = test_mass * reference_mass / (test_mass + reference_mass + tiny)
    return test - reference, weight, test_mass * test**2 + reference_mass * reference**2


def _terms(columns: Mapping[str, np.ndarray], channel: str, design: Design) -> np.ndarray:
    def of(sample: int) -> tuple[np.ndarray, np.ndarray]:
        return columns[f"{channel}_{sample + 1}"], columns[f"{channel}_weight_{sample + 1}"]

    members = design.test if design.paired else design.samples
    terms = np.empty((N_TERMS, len(members), len(columns["start"])), np.float32)
    for i, sample in enumerate(members):
        (value, weight), skew = of(sample), columns[f"{channel}_skew"]
        if design.paired:
            other_value, other_weight = of(design.reference[i])
            total = np.maximum(weight + other_weight, 1e-9)
            skew = skew * np.maximum(weight, other_weight) / total
            value, weight = value - other_value, weight * other_weight / total
        damping = 1 / (1 + weight * _UNIT_VARIANCE)
        terms[0, i] = weight * damping
        terms[1, i], terms[2, i], terms[3, i] = terms[0, i] * value, terms[0, i] * damping, terms[0, i] * skew
    return np.ascontiguousarray(terms.reshape(N_TERMS * len(members), -1).T)


@kernel
def _add_up(terms: np.ndarray, first: np.ndarray, last: np.ndarray, skipped: np.ndarray, sums: np.ndarray) -> None:
    for window in range(len(first)):
        for row in range(first[window], last[window]):
            if len(skipped) == 0 or not skipped[row]:
                for i in range(terms.shape[1]):
                    sums[window, i] += terms[row, i]


@kernel
def _divide(sums: np.ndarray, value: np.ndarray, variance: np.ndarray) -> None:
    n = value.shape[1]
    for window in range(len(sums)):
        for i in range(n):
            mass = sums[window, i]
            if mass > 0.0:
                value[window, i] = sums[window, n + i] / mass
                # As in Bernstein's inequality: a few reads give far values more often than a normal law would.
                widening = 1.0 + abs(value[window, i]) * sums[window, 3 * n + i] / (3.0 * mass)
                variance[window, i] = widening * sums[window, 2 * n + i] / mass**2
            else:
                value[window, i], variance[window, i] = 0.0, np.inf
