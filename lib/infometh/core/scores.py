"""What stands between measuring and testing: a score per sample for each unit of the genome."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from infometh.core.codes import CG
from infometh.core.design import Design
from infometh.core.kernel import kernel

LEVEL, COMETHYLATION = "level", "comethylation"
# Summed over units: weights, weighted values, the variances of those, and weighted skews.
N_SUMS = 4

_NONE_SKIPPED = np.zeros(0, bool)
# Tuned. A unit's own variation, which depth does not remove. It keeps one deep unit from outweighing a window.
_UNIT_VARIANCE = 0.1


class Channel(NamedTuple):
    """One measure, shaped (units, samples). A weight is 1 / sampling variance; it and the value are 0 without data.

    skew, which may be a single column, is the third moment of a value over its squared variance, or a bound on that.
    """

    value: np.ndarray
    weight: np.ndarray
    skew: np.ndarray


class Means(NamedTuple):
    """Shape (intervals, samples or pairs): the mean score and its sampling variance, infinite without data."""

    value: np.ndarray
    variance: np.ndarray

    @classmethod
    def from_sums(cls, sums: np.ndarray) -> Self:
        means = cls(*np.empty((2, len(sums), sums.shape[1] // N_SUMS)))
        _divide(sums, means.value, means.variance)
        return means

    def take(self, rows: np.ndarray | slice) -> "Means":
        return Means(self.value[rows], self.variance[rows])


@dataclass(frozen=True)
class UnitScores:
    """A block of units in genome order. spread is the change of methylation for a change of 1 in the level channel."""

    chrom: np.ndarray
    start: np.ndarray
    end: np.ndarray
    n_sites: np.ndarray
    spread: np.ndarray
    channels: Mapping[str, Channel]
    context: int = CG

    def __len__(self) -> int:
        return len(self.start)

    def arranged(self, design: Design) -> Self:
        """With a column per sample of the design or, if it is paired, per difference within a pair."""
        return replace(self, channels={name: _arranged(channel, design) for name, channel in self.channels.items()})

    def sum_over(
        self, channel: str, first: np.ndarray, last: np.ndarray, skipped: np.ndarray = _NONE_SKIPPED
    ) -> np.ndarray:
        """The sums for Means.from_sums over the rows first[i]:last[i]. Those of an interval's pieces add up."""
        sums = np.zeros((len(first), self.terms[channel].shape[1]))
        _add_up(self.terms[channel], first, last, skipped, sums)
        return sums

    def means(self, channel: str, first: np.ndarray, last: np.ndarray, skipped: np.ndarray = _NONE_SKIPPED) -> Means:
        return Means.from_sums(self.sum_over(channel, first, last, skipped))

    @cached_property
    def terms(self) -> dict[str, np.ndarray]:
        """What each unit adds to the sums, shaped (units, N_SUMS × samples)."""
        return {name: _terms(channel) for name, channel in self.channels.items()}

    @cached_property
    def sites_before(self) -> np.ndarray:
        return np.concatenate([[0], np.cumsum(self.n_sites)])


def _arranged(channel: Channel, design: Design) -> Channel:
    value, weight, skew = channel
    if not design.paired:
        return Channel(value[:, design.samples], weight[:, design.samples], skew)
    treatment, control = weight[:, design.treatment], weight[:, design.control]
    total = np.maximum(treatment + control, 1e-9)
    difference = value[:, design.treatment] - value[:, design.control]
    return Channel(difference, treatment * control / total, skew * np.maximum(treatment, control) / total)


def _terms(channel: Channel) -> np.ndarray:
    damping = 1 / (1 + channel.weight * _UNIT_VARIANCE)
    weight = (channel.weight * damping).astype(np.float32)
    terms = [weight, weight * channel.value, weight * damping, weight * channel.skew]
    return np.ascontiguousarray(np.hstack(terms, dtype=np.float32))


@kernel
def _add_up(terms: np.ndarray, first: np.ndarray, last: np.ndarray, skipped: np.ndarray, sums: np.ndarray) -> None:
    for interval in range(len(first)):
        for row in range(first[interval], last[interval]):
            if len(skipped) == 0 or not skipped[row]:
                for i in range(terms.shape[1]):
                    sums[interval, i] += terms[row, i]


@kernel
def _divide(sums: np.ndarray, value: np.ndarray, variance: np.ndarray) -> None:
    n = value.shape[1]
    for interval in range(len(sums)):
        for i in range(n):
            mass = sums[interval, i]
            if mass > 0.0:
                value[interval, i] = sums[interval, n + i] / mass
                # As in Bernstein's inequality: a few reads give far values more often than a normal law would.
                widening = 1.0 + abs(value[interval, i]) * sums[interval, 3 * n + i] / (3.0 * mass)
                variance[interval, i] = widening * sums[interval, 2 * n + i] / mass**2
            else:
                value[interval, i], variance[interval, i] = 0.0, np.inf
