"""Testing every window of one width in one channel, under the true labels and under permuted ones."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from infometh.core.design import Design
from infometh.core.intervals import position_keys
from infometh.core.scores import Means, UnitScores
from infometh.inference.variation import Variation, fit_variation

# Chosen. No window or DMR crosses a gap in the data that is longer than this.
LONGEST_GAP = 20_000
# Chosen. Fewer sites than this may differ because of one genetic variant.
FEWEST_SITES = 3
# These only save time. A window gets an exact p-value if its rough z-score is this high and beats its neighbours'.
_STEPS_PER_WINDOW, _LEAST_Z, _ROUGH_PRIOR_DEGREES = 4, 2.7, 4
_LEARNING_WINDOWS, _LEARNING_WINDOWS_PER_UNIT = 5000, 0.003
_VALUES_AT_ONCE = 1 << 17


class Peaks(NamedTuple):
    """Windows that stand out, as ranges of a block's rows. A score is -ln p."""

    first: np.ndarray
    last: np.ndarray
    scores: np.ndarray


class Scan(NamedTuple):
    """The number of windows tested in a block, and the peaks of each permutation, the true labels first."""

    n_tests: int
    peaks: list[Peaks]


def stretches(units: UnitScores) -> np.ndarray:
    """A number for each run of units without a long gap."""
    axis = position_keys(units.chrom, units.start)
    return np.cumsum(np.diff(axis, prepend=axis[0]) > LONGEST_GAP)


def windows(units: UnitScores, stretch: np.ndarray, width: int, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct ranges of rows under windows that move along in `steps` steps per width."""
    cell = position_keys(stretch, units.start // max(width // steps, 1))
    edges = np.flatnonzero(np.diff(cell, prepend=-1, append=-1))
    cells = cell[edges[:-1]]
    first, last = edges[:-1], edges[np.searchsorted(cells, cells + steps)]
    is_kept = units.sites_before[last] - units.sites_before[first] >= FEWEST_SITES
    return first[is_kept], last[is_kept]


def example_windows(units: UnitScores, stretch: np.ndarray, channel: str, width: int, n_units: int) -> Means:
    """Evenly spaced windows to learn from, in one block of a study with n_units in all."""
    first, last = windows(units, stretch, width, steps=1)
    # A larger genome needs smaller p-values, and so more of the tail.
    wanted = math.ceil(len(units) * (_LEARNING_WINDOWS / n_units + _LEARNING_WINDOWS_PER_UNIT))
    rows = np.linspace(0, len(first) - 1, min(len(first), wanted), dtype=np.int64)
    return units.means(channel, first[rows], last[rows])


class WindowTest(NamedTuple):
    channel: str
    width: int
    permutations: np.ndarray
    paired: bool
    variation: Variation

    @classmethod
    def learnt(cls, channel: str, width: int, design: Design, examples: Sequence[Means]) -> Self:
        means, permutations = Means(*map(np.concatenate, zip(*examples, strict=True))), design.permutations()
        variation = fit_variation(means, permutations[0], design.paired, width)
        return cls(channel, width, permutations, design.paired, variation)

    def scores(self, means: Means, permutation: int = 0) -> np.ndarray:
        return -np.log(self.variation.p_values(means, self.permutations[permutation], self.paired))

    def least_variance(self) -> float:
        """That of a difference between the groups at unlimited depth."""
        sizes = np.unique(self.permutations[0], return_counts=True)[1]
        return self.variation.typical()[1] * float((1 / sizes).sum())

    def scan(self, units: UnitScores, stretch: np.ndarray) -> Scan:
        first, last = windows(units, stretch, self.width, _STEPS_PER_WINDOW)
        rough = np.zeros((len(self.permutations), len(first)), np.float32)
        step = _VALUES_AT_ONCE // max(self.permutations.shape) + 1
        for start in range(0, len(first), step):
            rows = slice(start, start + step)
            rough[:, rows] = self._rough_squares(units.means(self.channel, first[rows], last[rows])).T
        peaks = []
        for permutation, squares in enumerate(rough):
            found = _local_maxima(squares, first, last)
            means = units.means(self.channel, first[found], last[found])
            if permutation:
                true, labels = self.permutations[[0, permutation]]
                is_mixed = self.variation.is_mixed(means, true, labels, self.paired)
                found, means = found[is_mixed], means.take(is_mixed)
            peaks.append(Peaks(first[found], last[found], self.scores(means, permutation)))
        return Scan(int(np.count_nonzero(rough[0] >= 0)), peaks)

    def _rough_squares(self, means: Means) -> np.ndarray:
        """A moderated z², (windows, permutations); -1 where a group has no data."""
        mass = self.variation.typical_weights(means)
        moment = mass * means.value
        difference, weight, explained = group_contrast(mass, moment, self.permutations, self.paired)
        ones = np.ones((mass.shape[1], 1))
        residual = np.maximum((moment * means.value) @ ones - explained, 0)
        degrees = np.maximum((mass > 0) @ ones - (1 if self.paired else 2), 0)
        squares = difference**2 * weight * (_ROUGH_PRIOR_DEGREES + degrees) / (_ROUGH_PRIOR_DEGREES + residual)
        return np.where(weight > 0, squares, -1)


def group_contrast(
    mass: np.ndarray, moment: np.ndarray, permutations: np.ndarray, paired: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From weights and weighted values, (rows, samples or pairs), and for each permutation: the difference, its weight
    (0 if a group has no data), and the weighted sum of squares that the groups' means explain."""
    tiny = 1e-12
    if paired:
        weight = np.repeat(mass.sum(axis=1, keepdims=True), len(permutations), axis=1)
        difference = moment @ permutations.T / (weight + tiny)
        return difference, weight, weight * difference**2
    members = [(permutations.T * side > 0).astype(mass.dtype) for side in (1, -1)]
    test_mass, control_mass = (mass @ each for each in members)
    test, control = moment @ members[0] / (test_mass + tiny), moment @ members[1] / (control_mass + tiny)
    weight = test_mass * control_mass / (test_mass + control_mass + tiny)
    return test - control, weight, test_mass * test**2 + control_mass * control**2


def _local_maxima(squares: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """The windows above the threshold that no window within half a width beats."""
    found = np.flatnonzero(squares > _LEAST_Z**2)
    reach = _STEPS_PER_WINDOW // 2
    others = np.clip(found + np.arange(-reach, reach + 1)[:, None], 0, len(squares) - 1)
    overlaps = (first[others] < last[found]) & (first[found] < last[others])
    return found[~(overlaps & (squares[others] > squares[found])).any(axis=0)]
