"""The search for regions that differ: windows of every width in every channel, with a q-value per region.

A window's E-value is the number of regions as convincing that the whole search would find by chance. A region's q-value
is its E-value over the number of separate regions so far, as in Benjamini and Hochberg's procedure.

The genome goes by in blocks three times: to learn the variation, to scan, and to grow regions.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from infometh.core.design import Design
from infometh.core.parallel import ordered_map
from infometh.core.scores import Means, UnitScores
from infometh.inference.calibration import MOST_OVERCOUNT, Calibration, NullRegions
from infometh.inference.regions import Regions, Windows, disjoint_regions, grow_regions
from infometh.inference.windows import Scan, WindowTest, example_windows, stretches

Result = TypeVar("Result")
N_PASSES = 3


class SearchSettings(NamedTuple):
    """channel_shares says which channels to search, and how the allowance for false regions is shared among them."""

    channel_shares: Mapping[str, float]
    widths: Sequence[int]
    fdr: float
    min_difference: float


class _EValues:
    """What the scans of all blocks say of chance."""

    def __init__(self, tests: Sequence[WindowTest], scans: Sequence[list[Scan]], settings: SearchSettings) -> None:
        self._scans = scans
        permuted, blocks = range(1, len(tests[0].permutations)), range(len(scans))
        by_test = list(zip(*scans, strict=True))
        self.n_tests = np.array([sum(scan.n_tests for scan in own) for own in by_test])
        self._calibrations = [
            Calibration(n_tests, [np.concatenate([scan.peaks[i].scores for scan in own]) for i in permuted])
            for n_tests, own in zip(self.n_tests, by_test, strict=True)
        ]
        # Between equal shares per window, which would starve blocks, and equal shares per width.
        shares = np.sqrt(self.n_tests + 1) * [settings.channel_shares[test.channel] for test in tests]
        self._log_shares = np.log(shares / shares.sum())
        # There can be no more regions than windows, which bounds the E-value of any that will be reported.
        ascending = np.sort(np.concatenate([self.windows(block, 0, math.inf).log_expected for block in blocks]))
        passing = np.exp(ascending) <= MOST_OVERCOUNT * settings.fdr * np.arange(1, len(ascending) + 1)
        self.limit = ascending[passing].max(initial=-math.inf)
        by_chance = [_best_of_clusters(self.windows(block, i, self.limit)) for block in blocks for i in permuted]
        self.null_regions = NullRegions(np.concatenate([np.empty(0), *by_chance]), len(permuted))

    def log_expected(self, test: int, scores: np.ndarray) -> np.ndarray:
        return self._calibrations[test].log_expected(scores) - self._log_shares[test]

    def windows(self, block: int, permutation: int, limit: float) -> Windows:
        """The peaks whose ln E is within the limit."""
        found = []
        for test, scan in enumerate(self._scans[block]):
            first, last, scores = scan.peaks[permutation]
            expected = self.log_expected(test, scores)
            rows = np.flatnonzero(expected <= limit)
            found.append((expected[rows], np.full(len(rows), test), first[rows], last[rows]))
        return Windows(*(np.concatenate(column) for column in zip(*found, strict=True)))


class Search:
    """A finished search of one design."""

    def __init__(
        self, design: Design, tests: list[WindowTest], e_values: _EValues, regions: list[Regions], fdr: float
    ) -> None:
        self.design, self.tests, self.n_tests = design, tests, e_values.n_tests
        log_expected = np.concatenate([own.log_expected for own in regions])
        order = np.argsort(log_expected, kind="stable")
        self._ascending = log_expected[order]
        n_separate = np.cumsum(np.concatenate([own.is_new for own in regions])[order]).clip(1)
        false_shares = e_values.null_regions.expected(self._ascending) / n_separate
        self._q_values = np.minimum.accumulate(false_shares[::-1])[::-1].clip(max=1)
        self._accepted = [own.take(self.q_values(own.log_expected) <= fdr) for own in regions]

    def q_values(self, log_expected: np.ndarray) -> np.ndarray:
        return self._q_values[np.searchsorted(self._ascending, log_expected)]

    def regions(self, block: int, arranged: UnitScores) -> Regions:
        """The accepted regions of a block, disjoint and in order."""
        return disjoint_regions(arranged, self.tests, self._accepted[block])


def search_regions(
    blocks: Callable[[], Iterable[UnitScores]],
    n_units: int,
    designs: Sequence[Design],
    settings: SearchSettings,
    threads: int = 1,
) -> list[Search]:
    """Search each design. They share each pass over the blocks."""
    kinds = list(itertools.product(settings.channel_shares, settings.widths))

    def one_pass(work: Callable[[int, int, UnitScores], Result]) -> list[list[Result]]:
        """work(design's number, block's number, units), by design and then by block."""

        def run(numbered: tuple[int, UnitScores]) -> list[Result]:
            block, units = numbered
            return [work(i, block, units.arranged(design)) for i, design in enumerate(designs)]

        return [list(results) for results in zip(*ordered_map(run, enumerate(blocks()), threads), strict=True)]

    def sample(i: int, block: int, units: UnitScores) -> list[Means]:
        stretch = stretches(units)
        return [example_windows(units, stretch, channel, width, n_units) for channel, width in kinds]

    tests = [
        [
            WindowTest.learnt(channel, width, design, own)
            for (channel, width), *own in zip(kinds, *examples, strict=True)
        ]
        for design, examples in zip(designs, one_pass(sample), strict=True)
    ]

    def scan(i: int, block: int, units: UnitScores) -> list[Scan]:
        stretch = stretches(units)
        return [test.scan(units, stretch) for test in tests[i]]

    e_values = [_EValues(own, scans, settings) for own, scans in zip(tests, one_pass(scan), strict=True)]

    def grow(i: int, block: int, units: UnitScores) -> Regions:
        own = e_values[i]
        candidates = own.windows(block, 0, own.limit)
        return grow_regions(units, tests[i], candidates, own.log_expected, own.limit, settings.min_difference)

    return [Search(*parts, fdr=settings.fdr) for parts in zip(designs, tests, e_values, one_pass(grow), strict=True)]


def _best_of_clusters(found: Windows) -> np.ndarray:
    """The least ln E of each set of windows that overlap."""
    order = np.argsort(found.first, kind="stable")
    opens = found.first[order] >= np.append(0, np.maximum.accumulate(found.last[order]))[:-1]
    return np.minimum.reduceat(found.log_expected[order], np.flatnonzero(opens))
