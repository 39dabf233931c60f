"""Joining mates into one observation of one molecule."""

from typing import NamedTuple

import numpy as np

from infometh.calling import layout
from infometh.calling.layout import HEAD_SIZE, PLACE_SHIFT, QUALITY_SHIFT, SIZE_SHIFT, Figures
from infometh.core.kernel import kernel

_NONE = -1
_READING, _CONTEXT = 1 | layout.IS_THIRD_BASE, 6


class Fragments(NamedTuple):
    cytosines: np.ndarray  # the calls of all fragments, controls included
    sites: np.ndarray  # place of the CpG's C << 2 | is first of its fragment << 1 | state; without controls
    waiting: np.ndarray  # called reads whose mate was not among these
    waiting_keys: np.ndarray  # the key of each word in `waiting`


def join_mates(called: np.ndarray, figures: Figures, is_last_chance: bool) -> Fragments:
    """Join the mates among called reads. At the last chance, a read without its mate is a fragment of its own."""
    heads = np.empty(len(called) // HEAD_SIZE, np.int64)
    heads = heads[: _find_heads(called, heads)]
    partners = np.full(len(heads), _NONE)
    _pair(called, heads, np.full(1 << (2 * len(heads)).bit_length(), _NONE), np.empty_like(heads), partners)
    room = Fragments(*(np.empty_like(called) for _ in Fragments._fields))
    n_cytosines, n_sites, n_waiting = _merge(called, heads, partners, is_last_chance, figures, room)
    sizes = n_cytosines, n_sites, n_waiting, n_waiting
    return Fragments(*(values[:size] for values, size in zip(room, sizes, strict=True)))


@kernel
def _find_heads(called: np.ndarray, heads: np.ndarray) -> int:
    n = at = 0
    while at < len(called):
        heads[n] = at
        n, at = n + 1, at + (called[at + 1] >> SIZE_SHIFT)
    return n


@kernel
def _pair(called: np.ndarray, heads: np.ndarray, slots: np.ndarray, below: np.ndarray, partners: np.ndarray) -> None:
    """Find each read's mate through a hash table. Where a name repeats, its slot holds a stack of waiting reads."""
    mask = len(slots) - 1
    for read in range(len(heads)):
        key, description = called[heads[read]], called[heads[read] + 1]
        if not description & layout.HAS_MATE:
            continue
        slot = key & mask
        while slots[slot] != _NONE and called[heads[slots[slot]]] != key:
            slot = slot + 1 & mask
        top = slots[slot]
        is_free = top != _NONE and partners[top] == _NONE
        if is_free and (called[heads[top] + 1] ^ description) & layout.IS_SECOND:
            partners[top], partners[read] = read, top
            slots[slot] = top if below[top] == _NONE else below[top]
        else:
            below[read], slots[slot] = top if is_free else _NONE, read


@kernel
def _merge(
    called: np.ndarray, heads: np.ndarray, partners: np.ndarray, is_last_chance: bool, figures: Figures, out: Fragments
) -> tuple[int, int, int]:
    cytosines, sites, levels, losses = out.cytosines, out.sites, figures.levels, figures.losses
    n_cytosines = n_sites = n_waiting = 0
    for read in range(len(heads)):
        head, partner = heads[read], partners[read]
        description = called[head + 1]
        i, i_end, j, j_end = head + HEAD_SIZE, head + (description >> SIZE_SHIFT), 0, 0
        if partner > read:
            j, j_end = heads[partner] + HEAD_SIZE, heads[partner] + (called[heads[partner] + 1] >> SIZE_SHIFT)
            figures.sums[layout.PAIRS] += 1
        elif partner != _NONE:
            continue
        elif description & layout.HAS_MATE:
            if not is_last_chance:
                for at in range(head, i_end):
                    out.waiting[n_waiting], out.waiting_keys[n_waiting] = called[at], called[head]
                    n_waiting += 1
                continue
            figures.sums[layout.ORPHANS] += 1

        group, first_site, last_call = description >> layout.GROUP_SHIFT & layout.GROUP_MASK, n_sites, 0
        while i < i_end or j < j_end:
            if j == j_end or (i < i_end and called[i] >> PLACE_SHIFT < called[j] >> PLACE_SHIFT):
                call, i = called[i], i + 1
            elif i == i_end or called[j] >> PLACE_SHIFT < called[i] >> PLACE_SHIFT:
                call, j = called[j], j + 1
            else:  # the better base decides; a tie between different states gives no call
                call = max(called[i], called[j])
                is_tie = (called[i] ^ called[j]) >> QUALITY_SHIFT == 0 and (called[i] ^ called[j]) & _READING != 0
                if call & _CONTEXT == 0 and group == layout.SAMPLE:
                    losses[layout.OVERLAP] += 1 + is_tie
                i, j = i + 1, j + 1
                if is_tie:
                    continue
            if call & layout.IS_THIRD_BASE:
                losses[layout.OTHER_BASE] += call & _CONTEXT == 0 and group == layout.SAMPLE
                continue
            cytosines[n_cytosines] = call
            n_cytosines += 1
            levels[group, call >> 1 & 3, call & 1] += 1
            if call & _CONTEXT or group != layout.SAMPLE:
                continue
            if call & layout.HAS_VARIANT:
                losses[layout.VARIANT_BESIDE] += 1
                continue
            site = (call >> PLACE_SHIFT) - (call & layout.ON_BOTTOM != 0)
            if n_sites > first_site and sites[n_sites - 1] >> 2 == site:
                # The two strands of a duplex read are one molecule: the surer one speaks for it.
                losses[layout.OVERLAP] += 1
                if call >> QUALITY_SHIFT & 0xFF <= last_call >> QUALITY_SHIFT & 0xFF:
                    continue
                n_sites -= 1
            sites[n_sites] = site << 2 | (n_sites == first_site) << 1 | call & 1
            n_sites, last_call = n_sites + 1, call
    return n_cytosines, n_sites, n_waiting
