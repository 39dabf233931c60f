"""Calls of cytosines as counted events, which add up in any order. That is why the order of the reads never matters.

An event is a place and a state. Events are stored by bin of the genome, as 32 bits: place within the bin, state, count.
"""

import numpy as np

from infometh.calling.byte_access import wide
from infometh.calling.layout import PLACE_SHIFT
from infometh.core.kernel import kernel

BIN_BITS = 20
BIN_SIZE = 1 << BIN_BITS
_COUNT_BITS = 11
_LARGEST_COUNT = (1 << _COUNT_BITS) - 1
_CACHE_SIZE = 1 << 15


def count_events(cytosines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The bins and stored forms of the events of some calls."""
    events = np.empty_like(cytosines)
    events = events[: _combine(cytosines, np.zeros(_CACHE_SIZE, np.int64), events)]
    return (events >> (BIN_BITS + 1 + _COUNT_BITS)).astype(np.uint32), events.astype(np.uint32)


@kernel
def _combine(cytosines: np.ndarray, cache: np.ndarray, events: np.ndarray) -> int:
    """Give events a count. Equal ones that come close together, as in a sorted file, become one."""
    n = 0
    for call in cytosines:
        event = ((call >> PLACE_SHIFT) << 1) | (call & 1)
        slot = np.uint64(event & (_CACHE_SIZE - 1))
        held = cache[slot]
        is_new = ((held >> _COUNT_BITS) != event) | ((held & _LARGEST_COUNT) == _LARGEST_COUNT)
        events[np.uint64(n)] = held
        n += is_new & (held != 0)
        cache[slot] = (event << _COUNT_BITS if is_new else held) + 1
    for held in cache:
        if held:
            events[n] = held
            n += 1
    return n


def summed_events(stored: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places in one bin that have events, and their counts by state. For few places; else use add_events."""
    stored = np.sort(stored)
    places = stored >> (1 + _COUNT_BITS)
    is_new = np.diff(places, prepend=BIN_SIZE) != 0
    cells = 2 * (np.cumsum(is_new) - 1) + ((stored >> _COUNT_BITS) & 1)
    counts = np.bincount(cells, stored & _LARGEST_COUNT, 2 * np.count_nonzero(is_new))
    return places[is_new].astype(np.int64), counts.reshape(-1, 2)


@kernel
def add_events(stored: np.ndarray, counts: np.ndarray) -> None:
    """Add up the events of one bin. counts is (BIN_SIZE, 2)."""
    for word in stored:
        event = wide(word)
        counts[event >> (1 + _COUNT_BITS), (event >> _COUNT_BITS) & 1] += event & _LARGEST_COUNT
