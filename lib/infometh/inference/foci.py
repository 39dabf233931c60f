"""Focal changes that go beyond the block that they lie in.

Each sample's shift over the whole block is taken off its scores, and what is left is searched as any genome is.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from infometh.core.design import Design
from infometh.core.intervals import expand_ranges
from infometh.core.scores import LEVEL, SPREAD_FLOOR, Channel, UnitScores
from infometh.inference.effects import effect
from infometh.inference.regions import Regions
from infometh.inference.search import Blocks, Search, SearchSettings, search_regions

# Chosen. A DMR of level is a block from this many bases and sites on.
_BLOCK_BASES, _BLOCK_SITES = 5000, 64
# Chosen. A focus is at most half as long as its block and changes by half as much again, in level and in log odds.
_LONGEST_SHARE, _LEAST_RATIO = 0.5, 1.5
_WIDEST_BASES, _WIDEST_UNITS = 5000, 128
# Chosen. A unit that lies this many standard errors from the shift counts less in it, so that foci do not.
_OUTLYING_Z = 1.5
# Chosen. It keeps one deep sample from deciding the size of a change.
_LEAST_VARIANCE = 0.01


def are_blocks(units: UnitScores, dmrs: Regions) -> np.ndarray:
    is_long = units.end[dmrs.last - 1] - units.start[dmrs.first] >= _BLOCK_BASES
    is_level = dmrs.channel == list(units.channels).index(LEVEL)
    return is_level & is_long & (units.sites_before[dmrs.last] - units.sites_before[dmrs.first] >= _BLOCK_SITES)


class _Inside(NamedTuple):
    """The units inside blocks without their shifts, each block as a contig; their rows, and the shifts."""

    residual: UnitScores
    rows: np.ndarray
    shift: np.ndarray


def _inside(units: UnitScores, blocks: Regions, n_units: int) -> _Inside:
    owner, rows = expand_ranges(blocks.first, blocks.last)
    taken = units.take(rows)
    value, weight, skew = taken.channels[LEVEL]
    # A shift of log odds moves a site less as its spread nears the floor.
    response = (1 - SPREAD_FLOOR / taken.spread).clip(0)[:, None]
    starts, trust, shift = np.searchsorted(owner, np.arange(len(blocks.first))), weight, np.zeros_like(value)
    for _ in range(3 if len(rows) else 0):
        moment, mass = (np.add.reduceat(trust * response * each, starts) for each in (value, response))
        shift = ((moment / np.maximum(mass, 1e-9))[owner] * response * (weight > 0)).astype(np.float32)
        trust = weight / np.maximum((value - shift) ** 2 * weight / _OUTLYING_Z**2, 1)
    channels = {LEVEL: Channel(value - shift, weight, skew)}
    return _Inside(replace(taken, chrom=owner, channels=channels, share=len(rows) / n_units), rows, shift)


class Foci:
    """`blocks` has the DMRs that are blocks, for each piece of the genome that `pieces` gives."""

    def __init__(self, pieces: Blocks, blocks: Sequence[Regions], design: Design, settings: SearchSettings) -> None:
        self._blocks, self._design, self._least = blocks, design, settings.min_difference
        self._n_units = sum(int((own.last - own.first).sum()) for own in blocks)
        self._numbers = [piece for piece, own in enumerate(blocks) if len(own.first)]

        def insides() -> Iterator[Callable[[], UnitScores]]:
            for piece, units in enumerate(pieces()):
                if piece in self._numbers:
                    yield partial(self._both, piece, units)

        widths = [each for each in settings.widths if each.size <= (_WIDEST_UNITS if each.in_units else _WIDEST_BASES)]
        narrow = settings._replace(channel_shares={LEVEL: 1.0}, widths=widths or settings.widths[:1])
        self.search: Search = search_regions(insides, [design], narrow, self._go_beyond)[0]

    def _both(self, piece: int, units: Callable[[], UnitScores]) -> UnitScores:
        """The residual scores, with the shifts as a second channel that is not searched."""
        residual, _, shift = _inside(units(), self._blocks[piece], self._n_units)
        level = residual.channels[LEVEL]
        return replace(residual, channels={LEVEL: level, "shift": level._replace(value=shift)})

    def _go_beyond(self, _: int, units: UnitScores, found: Regions) -> np.ndarray:
        block = units.chrom[found.first]
        whole = np.searchsorted(units.chrom, block), np.searchsorted(units.chrom, block, "right")

        def change(channel: str, first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            means = units.totals(channel, self._design).means(first, last)
            return means.value, 1 / (means.variance + _LEAST_VARIANCE), means.spread

        excess, weight, spread = change(LEVEL, found.first, found.last)
        shift = change("shift", found.first, found.last)[0]
        block_shift, block_weight, block_spread = change("shift", *whole)
        here, expected = effect(shift + excess, weight, self._design), effect(shift, weight, self._design)
        around = effect(block_shift, block_weight, self._design) * block_spread
        sign = np.sign(around)
        least = np.maximum(_LEAST_RATIO * sign * around, sign * around + self._least)
        is_short = found.last - found.first <= _LONGEST_SHARE * (whole[1] - whole[0])
        return is_short & (sign * here >= _LEAST_RATIO * sign * expected) & (sign * here * spread >= least)

    def of_piece(self, piece: int, units: UnitScores) -> tuple[Regions, np.ndarray]:
        """The foci as ranges of the piece's rows, and the number of each one's block."""
        if piece not in self._numbers:
            return Regions.of(), np.zeros(0, np.int64)
        residual, rows, _ = _inside(units, self._blocks[piece], self._n_units)
        found = self.search.regions(self._numbers.index(piece), residual)
        block = residual.chrom[found.first]
        in_piece = found._replace(first=rows[found.first], last=rows[found.last - 1] + 1)
        return in_piece._replace(channel=self._blocks[piece].channel[block]), block
