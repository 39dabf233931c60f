"""The overlapping windows of CpGs that are tested, and what the molecules show of one."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from infometh.core.kernel import kernel
from infometh.core.molecules import UNSEEN, Molecules, joined

SIZES = (8, 16, 32, 64, 128)  # in CpGs; windows of one size overlap by half
LARGEST_GAP = 2000  # bases between two CpGs of a window
FEWEST_CPGS = 5
# A window with a larger p-value is counted, but is no part of any region.
KEPT_P = 0.02


class Stretch(NamedTuple):
    """Consecutive CpGs, the molecules that meet them in order of `first`, and windows in order of `last`."""

    place: np.ndarray  # position keys
    molecules: Molecules
    first: np.ndarray
    last: np.ndarray  # the row after the window


class Calls(NamedTuple):
    """Entry m stands for count[m] molecules, whose calls are those from offsets[m] to offsets[m + 1].

    `site` numbers the window's used CpGs, and `entry` is the place among the Molecules.
    """

    offsets: np.ndarray
    site: np.ndarray
    state: np.ndarray
    count: np.ndarray  # type: ignore[assignment]
    entry: np.ndarray


def stretches(blocks: Iterable[tuple[np.ndarray, Molecules]], n_sites: int) -> Iterator[Stretch]:
    """From the places of each block's CpGs, and the molecules that meet it.

    Each stretch repeats the end of the one before, so the windows do not depend on where the blocks end.
    """
    place, held, n_done, n_before = np.empty(0, np.int64), Molecules.room(0, 0), 0, 0
    for new_places, molecules in blocks:
        n_held, n_done = len(place), n_done + len(new_places)
        place = np.concatenate([place, new_places])
        molecules = joined([held, _shifted(molecules, molecules.first >= 0, n_held)])
        # A run of CpGs ends at a gap. Whether the last row ends one shows only in the next block.
        rows, ends_run = np.arange(len(place)), np.append(np.diff(place) > LARGEST_GAP, n_done == n_sites)
        run_start = np.maximum.accumulate(np.append(-n_before, np.where(ends_run[:-1], rows[1:], -n_before)))
        n_in_run = rows + 1 - run_start
        is_new = (rows >= n_held - 1) & (rows < len(place) - (n_done < n_sites))
        half = np.array(SIZES) // 2
        closes = (ends_run[:, None] | (n_in_run[:, None] % half == 0)) & (n_in_run[:, None] > half)
        row, size = np.nonzero(closes & is_new[:, None])
        yield Stretch(place, molecules, np.maximum(row + 1 - 2 * half[size], run_start[row]), row + 1)
        n_dropped = max(len(place) - SIZES[-1], 0)
        place, n_before = place[n_dropped:], n_in_run[n_dropped] - 1
        held = _shifted(molecules, molecules.ends > n_dropped, -n_dropped)


def _shifted(molecules: Molecules, is_kept: np.ndarray, by: int) -> Molecules:
    kept = molecules if is_kept.all() else molecules.take(np.flatnonzero(is_kept))
    return kept._replace(first=kept.first + by)


def entry_ranges(molecules: Molecules, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """For each window, its first and last row, and the range of entries that holds all that meet it."""
    reach = np.maximum.accumulate(molecules.ends)
    return np.column_stack(
        [first, last, np.searchsorted(reach, first, "right"), np.searchsorted(molecules.first, last)]
    )


@kernel
def site_counts(molecules: Molecules, side: np.ndarray, n_sites: int) -> np.ndarray:
    """Calls by site, side (0 or 1, given for each entry) and state."""
    first, offsets, states, count, _, _ = molecules
    counts = np.zeros((n_sites, 2, 2))
    for m in range(len(first)):
        shift = offsets[m] - first[m]
        for site in range(max(first[m], 0), min(offsets[m + 1] - shift, n_sites)):
            if states[site + shift] != UNSEEN:
                counts[site, side[m], states[site + shift]] += count[m]
    return counts


@kernel
def calls_in(molecules: Molecules, window: np.ndarray, is_used: np.ndarray) -> Calls:
    """The calls at the used CpGs of a row of entry_ranges."""
    first, offsets, states, count, _, _ = molecules
    start, end, low, high = window
    room = min(offsets[high] - offsets[low], (high - low) * (end - start)) + 1
    own_offsets, own_count, entry = np.zeros((3, high - low + 1), np.int64)
    site, state = np.empty((2, room), np.uint8)
    number, n, at = np.cumsum(is_used) - 1, 0, 0
    for m in range(low, high):
        shift = offsets[m] - first[m]
        for row in range(max(first[m], start), min(offsets[m + 1] - shift, end)):
            site[at], state[at] = number[row - start], states[row + shift]
            at += is_used[row - start] & (states[row + shift] != UNSEEN)
        own_offsets[n + 1], own_count[n], entry[n] = at, count[m], m
        n += at > own_offsets[n]
    return Calls(own_offsets[: n + 1], site, state, own_count[:n], entry[:n])


@kernel
def contrasts(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From site_counts: each site's level on side 0 less that on side 1, and the weight that this deserves."""
    difference, weight = np.zeros((2, len(counts)))
    for site in range(len(counts)):
        n_0, n_1 = counts[site, 0, 0] + counts[site, 0, 1], counts[site, 1, 0] + counts[site, 1, 1]
        if n_0 > 0 and n_1 > 0:
            difference[site] = counts[site, 0, 1] / n_0 - counts[site, 1, 1] / n_1
            weight[site] = n_0 * n_1 / (n_0 + n_1)
    return difference, weight


@kernel
def best_part(gain: np.ndarray) -> tuple[int, int]:
    """The shortest range of sites with the largest sum of gains."""
    best, total, start, part = 0.0, 0.0, 0, (0, len(gain))
    for site in range(len(gain)):
        if total <= 0:
            total, start = 0.0, site
        total += gain[site]
        if total > best:
            best, part = total, (start, site + 1)
    return part
