"""Whether count tables put their sites in the same places, judged without the genome.

Where two tables of one build both have reads, their sites coincide far more often than they lie a few bases apart.
In tables of two builds they do not.
"""

from typing import NamedTuple

import numpy as np

from infometh.core.kernel import kernel

# All chosen. Distances up to the first may be shifts. Those from there to the second show what chance gives.
_NEAR, _REACH = 2, 16
# A tile is about a read, and stretches of this many tiles with sites are judged one by one.
_TILE_BASES, _STRETCH_TILES = 100, 100
# A stretch can be judged if this many tiles have sites of both sides, or if this many should by the rest of the genome.
_SHARED_TILES, _EXPECTED_TILES = 40, 20
# Sites of one build coincide more than this many times as often as by chance. All cytosines at 70% GC give 1.4.
_BEYOND_CHANCE, _OVERALL_BEYOND_CHANCE = 1.25, 1.15
# So with more sites than this in a tile, single stretches are judged only if the better ones reach this ratio.
_SPARSE_SITES, _CLEAR_RATIO = 15, 2.2
# This share of the stretches must not fit. Two builds often agree on some chromosomes, or up to their first change.
_MISFIT_SHARE = 0.1
_FEWEST_SITES = 30


class Fit(NamedTuple):
    """How the sites of one side lie among those of another."""

    shift: int  # if they fit better this many bases to the right
    agrees: bool  # beyond chance, on the whole
    first_misfit: int | None  # the key of a stretch that does not, if there are many


class Sites:
    """The sorted keys of all tables' sites. A side is a mask of them."""

    def __init__(self, keys: np.ndarray) -> None:
        self._keys = keys
        self._tiles = np.flatnonzero(np.diff(keys // _TILE_BASES, prepend=-1))
        self._stretches = np.append(self._tiles[::_STRETCH_TILES], len(keys))

    def fit(self, own: np.ndarray, other: np.ndarray) -> Fit:
        at_distance = np.zeros((len(self._stretches) - 1, 2 * _REACH + 1), np.int64)
        _count_distances(self._keys, own, other, self._stretches, at_distance)
        n_same, total = at_distance[:, _REACH], at_distance.sum(axis=0)
        by_chance = np.delete(at_distance, range(_REACH - _NEAR, _REACH + _NEAR + 1), axis=1).mean(axis=1)
        n_possible = np.minimum(*(np.add.reduceat(side, self._stretches[:-1], dtype=np.int64) for side in (own, other)))
        tiles = [np.logical_or.reduceat(side, self._tiles) for side in (own, other)]
        firsts = np.arange(0, len(self._tiles), _STRETCH_TILES)
        *n_tiles, n_shared = (np.add.reduceat(each, firsts, dtype=np.int64) for each in (*tiles, tiles[0] & tiles[1]))

        matched_share = n_same.sum() / max(n_possible.sum(), 1)
        is_judged = (n_shared >= _SHARED_TILES) | (np.minimum(*n_tiles) * matched_share >= _EXPECTED_TILES)
        is_clear = np.quantile(n_same / (by_chance + 1), 0.75) >= _CLEAR_RATIO
        is_judged &= is_clear | (np.diff(self._stretches) < _SPARSE_SITES * np.diff(firsts, append=len(self._tiles)))
        least = _BEYOND_CHANCE * (by_chance + 0.03 * matched_share * n_possible)
        is_misfit = is_judged & ~_agree(n_same, least, n_possible)
        has_misfits = is_misfit.sum() >= max(_MISFIT_SHARE * is_judged.sum(), 2)
        best, chance = _REACH - _NEAR + int(total[_REACH - _NEAR : _REACH + _NEAR + 1].argmax()), by_chance.sum()
        is_shifted = total[best] > _BEYOND_CHANCE * max(total[_REACH], chance) + 5 * np.sqrt(total[best])
        return Fit(
            shift=best - _REACH if is_shifted else 0,
            agrees=bool(_agree(n_same.sum(), _OVERALL_BEYOND_CHANCE * chance + 3 * np.sqrt(chance), n_possible.sum())),
            first_misfit=int(self._keys[self._stretches[is_misfit.argmax()]]) if has_misfits else None,
        )

    def has_one_row_per_cpg(self, covered: np.ndarray) -> np.ndarray:
        """Which rows of `covered` always have the same one of two neighbouring sites, where other rows have both."""
        is_step = np.diff(self._keys, prepend=-2, append=-2) == 1
        pairs = np.flatnonzero(is_step[1:-1] & ~is_step[:-2] & ~is_step[2:])  # without a third beside them
        pairs = pairs[(covered[:, pairs] & covered[:, pairs + 1]).any(axis=0)]
        fewer, more = np.sort([covered[:, pairs + step].sum(axis=1) for step in (0, 1)], axis=0)
        return (more >= _FEWEST_SITES) & (fewer < 0.02 * more)


def _agree(n_same: np.ndarray, least: np.ndarray, n_possible: np.ndarray) -> np.ndarray:
    """Where nearly every base is a site, nothing can be far beyond chance."""
    return n_same > np.minimum(least, 0.75 * n_possible)


@kernel
def _count_distances(
    keys: np.ndarray, own: np.ndarray, other: np.ndarray, stretches: np.ndarray, found: np.ndarray
) -> None:
    behind = 0
    for stretch in range(len(found)):
        for i in range(stretches[stretch], stretches[stretch + 1]):
            while keys[behind] < keys[i] - _REACH:
                behind += 1
            j = behind
            while own[i] and j < len(keys) and keys[j] <= keys[i] + _REACH:
                found[stretch, keys[j] - keys[i] + _REACH] += other[j]
                j += 1
