"""From windows that stand out to regions with edges, and from regions that overlap to disjoint ones."""

import heapq
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from infometh.core.intervals import position_keys
from infometh.core.scores import UnitScores
from infometh.inference.edges import find_edges
from infometh.inference.windows import FEWEST_SITES, WindowTest, group_contrast, stretches

RISE, FALL = range(2)
# Chosen. What is left of a region beside another must stand on its own, though not against the whole genome.
_REMAINDER_SCORE = -math.log(1e-3)


class Windows(NamedTuple):
    """Ranges of a block's rows, with the test that found each and the ln of its E-value."""

    log_expected: np.ndarray
    test: np.ndarray
    first: np.ndarray
    last: np.ndarray


class Regions(NamedTuple):
    """Ranges of a block's rows. channel counts the block's channels; is_new marks those that touch no better one."""

    first: np.ndarray
    last: np.ndarray
    channel: np.ndarray
    direction: np.ndarray
    log_expected: np.ndarray
    is_new: np.ndarray

    def take(self, rows: np.ndarray) -> "Regions":
        return Regions(*(values[rows] for values in self))


def grow_regions(
    units: UnitScores,
    tests: Sequence[WindowTest],
    candidates: Windows,
    log_expected_of: Callable[[int, np.ndarray], np.ndarray],
    limit: float,
    min_difference: float,
) -> Regions:
    """Take the windows best first. Test each again without the units that better ones have taken, and find its edges.

    log_expected_of turns a test's scores into ln E, which must stay within `limit`.
    """
    queue = list(zip(*(column.tolist() for column in candidates), strict=True))
    heapq.heapify(queue)
    channels, axis = list(units.channels), position_keys(units.chrom, units.start)
    contrasts = [_unit_contrast(units, name, tests[0]) for name in channels]
    signed = [(difference, -difference) for difference, _ in contrasts]
    all_taken = np.zeros((len(channels), 2, len(units)), bool)
    least_variances = [test.least_variance() for test in tests]
    found = []
    while queue:
        log_expected, test, first, last = heapq.heappop(queue)
        channel, rows = channels.index(tests[test].channel), slice(first, last)
        weight = contrasts[channel][1]
        direction = FALL if weight[rows] @ signed[channel][RISE][rows] < 0 else RISE
        change, taken = signed[channel][direction], all_taken[channel, direction]
        if taken[rows].all():
            continue
        if taken[rows].any():
            means = units.means(channels[channel], np.array([first]), np.array([last]), taken)
            now = float(log_expected_of(test, tests[test].scores(means))[0])
            if now > log_expected:
                if now <= limit:
                    heapq.heappush(queue, (now, test, first, last))
                continue
        free_weight = weight[rows] * ~taken[rows]
        if not free_weight @ (change[rows] * units.spread[rows]) > min_difference * free_weight.sum():
            continue
        start, end = find_edges(change, weight, axis, taken, first, last, least_variances[test])
        if units.sites_before[end] - units.sites_before[start] >= FEWEST_SITES:
            is_new = not all_taken[..., max(start - 1, 0) : end + 1].any()
            found.append((start, end, channel, direction, log_expected, is_new))
            if not taken[max(start, first) : min(end, last)].all():  # the window may hold a second change
                heapq.heappush(queue, (log_expected, test, first, last))
            taken[start:end] = True
    columns = np.array(found).reshape(-1, len(Regions._fields)).T
    starts, ends, in_channel, directions = columns[:4].astype(np.int64)
    return Regions(starts, ends, in_channel, directions, columns[4], columns[5] > 0)


def _unit_contrast(units: UnitScores, channel: str, test: WindowTest) -> tuple[np.ndarray, np.ndarray]:
    """Treatment minus control in each unit, and its weight."""
    mass, moment, *_ = np.hsplit(units.terms[channel], 4)
    difference, weight, _ = group_contrast(mass, moment, test.permutations[:1].astype(np.float32), test.paired)
    return difference[:, 0].astype(np.float64), weight[:, 0].astype(np.float64)


def disjoint_regions(units: UnitScores, tests: Sequence[WindowTest], regions: Regions) -> Regions:
    """The regions in order, without overlaps.

    Those of one channel and direction that touch are joined. Of others that overlap, the earlier channel wins and then
    the shorter region, so that an island that gains methylation inside a block that loses it is a DMR of its own.
    """
    stretch = stretches(units)
    best = np.full((len(units.channels), 2, len(units)), np.inf)
    for first, last, channel, direction, log_expected, _ in zip(*regions, strict=True):
        own = best[channel, direction, first:last]
        np.minimum(own, log_expected, out=own)
    joined = [
        (first, last, channel, direction)
        for channel, direction in np.ndindex(best.shape[:2])
        for first, last in zip(*_runs(np.isfinite(best[channel, direction]), stretch), strict=True)
    ]
    first, last, channel, direction = np.array(joined, np.int64).reshape(-1, 4).T
    owner = np.zeros(len(units), np.int64)
    longest_first, later_channel_first = first - last, -channel
    for i in np.lexsort((longest_first, later_channel_first)):  # each is painted over those before it
        owner[first[i] : last[i]] = i + 1

    start, end = _runs(owner, stretch)
    source = owner[start] - 1
    channel, direction = channel[source], direction[source]
    least = np.array([best[c, d, a:b].min() for c, d, a, b in zip(channel, direction, start, end, strict=True)])
    scores = region_scores(units, tests, start, end)[channel, np.arange(len(start))]
    is_whole = (start == first[source]) & (end == last[source])
    has_sites = units.sites_before[end] - units.sites_before[start] >= FEWEST_SITES
    pieces = Regions(start, end, channel, direction, least, np.ones(len(start), bool))
    return pieces.take(is_whole | (has_sites & (scores > _REMAINDER_SCORE)))


def region_scores(units: UnitScores, tests: Sequence[WindowTest], first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """-ln p of any ranges of rows, (channels, ranges), with the variation learnt at the nearest width."""
    widths = np.unique([test.width for test in tests])
    lengths = units.start[last - 1] - units.start[first] + 1
    nearest = widths[np.abs(np.log(lengths[:, None] / widths)).argmin(axis=1)]
    scores = np.empty((len(units.channels), len(first)))
    for test in tests:
        rows = nearest == test.width
        channel = list(units.channels).index(test.channel)
        scores[channel, rows] = test.scores(units.means(test.channel, first[rows], last[rows]))
    return scores


def _runs(values: np.ndarray, stretch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The runs of one value other than 0 within a stretch."""
    changes = (values[1:] != values[:-1]) | (stretch[1:] != stretch[:-1])
    edges = np.flatnonzero(np.concatenate([[True], changes, [True]]))
    is_kept = values[edges[:-1]] != 0
    return edges[:-1][is_kept], edges[1:][is_kept]
