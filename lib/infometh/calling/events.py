"""Calls as counted events, which add up in any order. That is why the order of the reads never matters.

An event is a place and a kind. Kinds 0 to 5 are a CpG's COUNT_COLUMNS, and 6 and 7 are an unmethylated and a
methylated cytosine. Events are stored by bin of the genome, as 32 bits: place within the bin, kind, count.
"""

import numpy as np

from infometh.calling.byte_access import trailing_zeros, wide, window
from infometh.calling.layout import PLACE_SHIFT, SITE_SHIFT, STARTS_FRAGMENT
from infometh.core.kernel import kernel

BIN_BITS = 20
BIN_SIZE = 1 << BIN_BITS
_KIND_BITS, _COUNT_BITS = 3, 9
_LARGEST_COUNT = (1 << _COUNT_BITS) - 1
_FIRST_PAIR, _FIRST_CYTOSINE = 2, 6
_CACHE_SIZE = 1 << 15


def count_events(sites: np.ndarray, site_bits: np.ndarray, cytosines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The bins and stored forms of the events of some fragments."""
    events = np.empty(len(sites) + len(cytosines), np.int64)
    _name_events(sites, site_bits, cytosines, events)
    return _stored(events[: _combine(events, np.zeros(_CACHE_SIZE, np.int64))])


def weigh_events(sites: np.ndarray, site_bits: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Like count_events, where each call stands for `weights` molecules."""
    events = np.empty_like(sites)
    _name_events(sites, site_bits, sites[:0], events)
    n_full, rest = np.divmod(weights, _LARGEST_COUNT)
    full = (np.repeat(events, n_full) << _COUNT_BITS) | _LARGEST_COUNT
    return _stored(np.concatenate([full, (events << _COUNT_BITS) | rest]))


def _stored(events: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (events >> (BIN_BITS + _KIND_BITS + _COUNT_BITS)).astype(np.uint32), events.astype(np.uint32)


@kernel
def _name_events(sites: np.ndarray, site_bits: np.ndarray, cytosines: np.ndarray, events: np.ndarray) -> None:
    """A call continues a run if its fragment also called the site just before."""
    for k in range(len(sites)):
        place, kind = sites[k] >> SITE_SHIFT, sites[k] & 1
        if not sites[k] & STARTS_FRAGMENT:
            at = (sites[k - 1] >> SITE_SHIFT) + 1
            while at < place and not window(site_bits, at):
                at += 56
            if at <= place and at + trailing_zeros(window(site_bits, at)) == place:
                kind += _FIRST_PAIR + 2 * (sites[k - 1] & 1)
        events[k] = (place << _KIND_BITS) | kind
    for k in range(len(cytosines)):
        events[len(sites) + k] = ((cytosines[k] >> PLACE_SHIFT) << _KIND_BITS) | _FIRST_CYTOSINE | (cytosines[k] & 1)


@kernel
def _combine(events: np.ndarray, cache: np.ndarray) -> int:
    """Give events a count, in place. Equal ones that come close together, as in a sorted file, become one."""
    n = 0
    for k in range(len(events)):
        event = events[k]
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


@kernel
def add_events(stored: np.ndarray, row_of: np.ndarray, site_counts: np.ndarray, cytosine_counts: np.ndarray) -> None:
    """Add up the events of one bin. site_counts is (6, sites), with row_of giving a place's site; cytosine_counts is
    (BIN_SIZE, 2)."""
    for word in stored:
        event = wide(word)
        place, kind, count = event >> (_KIND_BITS + _COUNT_BITS), (event >> _COUNT_BITS) & 7, event & _LARGEST_COUNT
        if kind < _FIRST_CYTOSINE:
            site_counts[kind, row_of[place]] += count
        else:
            cytosine_counts[place, kind - _FIRST_CYTOSINE] += count
