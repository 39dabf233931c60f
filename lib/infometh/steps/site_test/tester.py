"""Choosing the sites of a chunk and giving each its p-value."""

from dataclasses import dataclass, field

import numpy as np

from infometh.commands.site_test import SiteTest
from infometh.core.counts import CountBlock
from infometh.formats.counts.reader import JoinedCounts
from infometh.methylit import site_tests
from infometh.methylit.dispersion import Dispersion, Spread

_FITTED_CELLS = 3_000_000
_TABLE_BITS = 15
_MOST_KNOWN_TABLES = 3_000_000


@dataclass
class Tester:
    n_control: int
    settings: SiteTest
    enough: int  # draws that reach a site's statistic, after which its bootstrap stops
    dispersions: dict[int, Dispersion] = field(default_factory=dict)
    # Tables that were bootstrapped before, sorted, and their statistics and p-values. Most sites repeat one.
    known: tuple[np.ndarray, np.ndarray] = (np.array([np.iinfo(np.int64).max]), np.zeros((2, 1)))

    @property
    def published(self) -> bool:
        return self.settings.method == "published"

    def select(self, sites: CountBlock) -> tuple[CountBlock, np.ndarray]:
        groups = (slice(self.n_control), slice(self.n_control, None))
        both = (sites.methylated, sites.unmethylated)
        tables = np.array([counts[group].sum(axis=0, dtype=np.int64) for group in groups for counts in both])
        keep = np.minimum(tables[0] + tables[1], tables[2] + tables[3]) >= self.settings.min_coverage
        for group in groups if self.settings.min_samples > 1 else ():
            keep &= (
                np.count_nonzero(sites.methylated[group] | sites.unmethylated[group], axis=0)
                >= self.settings.min_samples
            )
        if self.published:
            keep[keep] = self.is_large(tables[:, keep])
        return (sites, tables) if keep.all() else (sites.take(keep), tables.compress(keep, axis=1))

    def is_large(self, tables: np.ndarray) -> np.ndarray:
        control, treatment = pooled_levels(tables)
        return np.abs(treatment - control) >= self.settings.min_tv - 1e-12

    def spread(self, sites: CountBlock) -> Spread:
        return Spread.of(sites.methylated, sites.methylated + sites.unmethylated, self.n_control)

    def fit(self, counts: JoinedCounts, context: str) -> Dispersion:
        step = counts.n_sites[context] * len(counts.samples) // _FITTED_CELLS + 1
        parts, n_seen = [], 0
        for sites in counts.chunks(context):
            parts.append(self.spread(self.select(sites.take(np.arange(-n_seen % step, len(sites), step)))[0]))
            n_seen += len(sites)
        return Dispersion.fit(Spread(*map(np.concatenate, zip(*parts, strict=True))))

    def run(self, sites: CountBlock) -> tuple[np.ndarray, np.ndarray]:
        """The contexts of the tested sites; and their p, pooled p, design effect and statistic, a row each."""
        sites, tables = self.select(sites)
        results = np.ones((4, len(sites)))
        if self.settings.test == "fisher":
            results[1] = site_tests.fisher(tables)
        else:
            results[3], results[1] = self._bootstrap(tables)
            if not self.published:  # beyond the reach of the draws, which would hide every site from the correction
                beyond = np.flatnonzero(results[1] <= 1 / (self.settings.draws + 1))
                results[1, beyond] = np.minimum(results[1, beyond], site_tests.fisher(tables[:, beyond]))
        results[0] = results[1]
        if self.dispersions:
            spread = self.spread(sites)
            for code, dispersion in self.dispersions.items():
                rows = np.flatnonzero(sites.context == code)
                results[0, rows], results[2, rows] = dispersion.correct(results[1, rows], spread.take(rows))
        return sites.context, results

    def _bootstrap(self, tables: np.ndarray) -> np.ndarray:
        keys = (tables << (_TABLE_BITS * np.arange(4))[:, None]).sum(axis=0)
        is_huge = (tables >> _TABLE_BITS).any(axis=0)
        keys[is_huge] = -1 - np.flatnonzero(is_huge)
        distinct, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        known_keys, known_results = self.known
        at = np.searchsorted(known_keys, distinct)
        results, new = known_results[:, at], np.flatnonzero(known_keys[at] != distinct)
        results[:, new] = site_tests.bootstrap(
            tables[:, first[new]], self.settings.test, self.settings.draws, self.enough, self.settings.seed
        )
        if len(known_keys) < _MOST_KNOWN_TABLES:  # another thread may overwrite this, which only costs time
            new = new[distinct[new] >= 0]
            self.known = (
                np.insert(known_keys, at[new], distinct[new]),
                np.insert(known_results, at[new], results[:, new], 1),
            )
        return results[:, inverse]


def pooled_levels(tables: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return tables[0] / (tables[0] + tables[1]), tables[2] / (tables[2] + tables[3])
