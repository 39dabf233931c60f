"""Sequenced molecules: where they lie, the state of each CpG on them, and the counts they add up to."""

from typing import NamedTuple

import numpy as np

from infometh.commands.methyl_sim import UNCONVERTED
from infometh.core import molecules as core
from infometh.core.codes import COUNT_COLUMNS
from infometh.core.kernel import kernel
from infometh.core.molecules import UNSEEN, Molecules
from infometh.simulate.methylome import Methylome

READ_LENGTH = 150

_LONGEST_READ = 60_000
_INSERT_MEAN, _INSERT_SD = 280, 55


class Drawn(NamedTuple):
    """Molecules in order of their start. Molecule m has states[offsets[m]:offsets[m + 1]] from site first[m] on.

    doubts go with states: the chance, in 256ths, that a long-read call is wrong.
    """

    start: np.ndarray
    end: np.ndarray
    is_bottom: np.ndarray
    first: np.ndarray
    offsets: np.ndarray
    states: np.ndarray
    doubts: np.ndarray
    n_sites: int


def is_paired(read_kind: str) -> bool:
    return read_kind in ("bismark", "bwa-meth")


def draw_molecules(
    rng: np.random.Generator,
    cpgs: np.ndarray,
    length: int,
    methylome: Methylome,
    depth: float,
    read_kind: str,
    call_error: float,
    unconverted: float = UNCONVERTED,
) -> Drawn:
    """`depth` counts sequenced bases, so overlapping mates give fewer calls per CpG than that."""
    if read_kind == "nanopore":
        sizes = rng.lognormal(8.8, 0.6, 4096).clip(500, min(_LONGEST_READ, length // 2))
        errors = 0.0, float(call_error)
    else:
        inserts = rng.normal(_INSERT_MEAN, _INSERT_SD, 4096).clip(READ_LENGTH)
        sizes, errors = inserts if is_paired(read_kind) else np.full(1, READ_LENGTH), (float(unconverted), 0.0)
    n = int(depth * length / (2 * READ_LENGTH if is_paired(read_kind) else sizes.mean()))
    size = sizes.astype(np.int32)[rng.integers(0, len(sizes), n, np.uint16)]
    start = np.sort(rng.integers(0, length, n, np.int32))
    fits = start + size <= length
    start, end = start[fits], (start + size)[fits]
    is_bottom = rng.integers(0, 2, len(start), np.uint8)
    first, offsets = _locate(cpgs, start, end, is_bottom)
    states, doubts = np.zeros((2, offsets[-1]), np.uint8)
    molecules = Drawn(start, end, is_bottom, first, offsets, states, doubts, len(cpgs))
    reach = READ_LENGTH if is_paired(read_kind) else _LONGEST_READ
    _draw_states(molecules, cpgs, methylome, reach, *errors, int(rng.integers(1 << 62)))
    return molecules


def six_counts(molecules: Drawn) -> dict[str, np.ndarray]:
    """The columns of a calls table: runs that start at each site, and pairs of states that end there."""
    whole = Molecules.unphased(molecules.first, molecules.offsets, molecules.states)
    return dict(zip(COUNT_COLUMNS, core.six_counts(whole, molecules.n_sites), strict=True))


def as_called(molecules: Drawn, sites: range) -> Molecules:
    """Those whose first call is at one of `sites`, as a calls table has them: trimmed to their calls, and counted."""
    first, offsets = molecules.first, molecules.offsets
    # The order by start is that by first site, but for one site between the strands. No molecule has more than a
    # CpG for every two bases.
    low, high = np.searchsorted(first, [sites.start - _LONGEST_READ // 2 - 2, sites.stop + 2])
    room = Molecules.unphased(*Molecules.room(high - low, offsets[high] - offsets[low])[:3])
    return core.distinct(room.head(_trim(molecules, low, high, sites.start, sites.stop, room)))


def cpg_counts(molecules: Drawn) -> np.ndarray:
    """Calls by site, strand (top, bottom) and state (unmethylated, methylated)."""
    return _count_by_strand(molecules)


@kernel
def uniform(key: int) -> float:
    """A random number in [0, 1) that depends on `key` alone (SplitMix64)."""
    bits = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits >> np.uint64(11)) * 2.0**-53


@kernel
def _locate(
    cpgs: np.ndarray, start: np.ndarray, end: np.ndarray, is_bottom: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    first, offsets = np.empty(len(start), np.int64), np.empty(len(start) + 1, np.int64)
    offsets[0] = site = 0
    for m in range(len(start)):
        while site < len(cpgs) and cpgs[site] + 1 < start[m]:
            site += 1
        # A bottom-strand molecule shows the cytosine opposite the G.
        first[m] = last = site + (site < len(cpgs) and cpgs[site] + is_bottom[m] < start[m])
        while last < len(cpgs) and cpgs[last] + is_bottom[m] < end[m]:
            last += 1
        offsets[m + 1] = offsets[m] + last - first[m]
    return first, offsets


@kernel
def _draw_states(
    molecules: Drawn, cpgs: np.ndarray, law: Methylome, reach: int, unconverted: float, call_error: float, key: int
) -> None:
    cumulative_shares, level, both = np.cumsum(law.shares), law.level, law.both
    start, end, is_bottom, first, offsets, states, doubts, _ = molecules
    for m in range(len(start)):
        cell_type, pick, state = 0, uniform(key - 1 - m), False
        while cell_type < len(level) - 1 and pick > cumulative_shares[cell_type]:
            cell_type += 1
        for i in range(offsets[m], offsets[m + 1]):
            site = first[m] + i - offsets[m]
            chance = level[cell_type, site]
            if i > offsets[m]:
                previous, joint = level[cell_type, site - 1], both[cell_type, site]
                chance = joint / previous if state else (chance - joint) / (1 - previous)
            state = uniform(key + 2 * i) < chance
            doubt = 0.0 if state else unconverted
            if call_error > 0:  # most calls are sure, a few are guesses, and the mean doubt is call_error
                doubt = 0.5 * uniform(key + (1 << 50) + i) ** (0.5 / call_error - 1)
                doubts[i] = min(int(256 * doubt), 127)
            is_wrong = uniform(key + 2 * i + 1) < doubt
            is_seen = not start[m] + reach <= cpgs[site] + is_bottom[m] < end[m] - reach
            states[i] = int(state != is_wrong) if is_seen else UNSEEN


@kernel
def _trim(molecules: Drawn, low: int, high: int, first_site: int, end_site: int, out: Molecules) -> int:
    _, _, _, first, offsets, states, _, _ = molecules
    out_first, out_offsets, out_states = out.first, out.offsets, out.states
    n = at = 0
    for m in range(low, high):
        start, end = offsets[m], offsets[m + 1]
        while start < end and states[start] == UNSEEN:
            start += 1
        while start < end and states[end - 1] == UNSEEN:
            end -= 1
        site = first[m] + start - offsets[m]
        if start < end and first_site <= site < end_site:
            for i in range(start, end):
                out_states[at], at = states[i], at + 1
            out_first[n], out_offsets[n + 1], n = site - first_site, at, n + 1
    return n


@kernel
def _count_by_strand(molecules: Drawn) -> np.ndarray:
    _, _, is_bottom, first, offsets, states, _, n_sites = molecules
    counts = np.zeros((n_sites, 2, 2), np.uint32)
    for m in range(len(first)):
        for i in range(offsets[m], offsets[m + 1]):
            if states[i] != UNSEEN:
                counts[first[m] + i - offsets[m], is_bottom[m], states[i]] += 1
    return counts
