"""Checks on stretches spread over the genome that count tables are of one build, and that none is a copy."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from infometh.core.codes import CG, CONTEXT_LABELS
from infometh.core.copies import Source, require_distinct_reads, sites_to_compare
from infometh.core.errors import InputError, counted, some_of
from infometh.core.intervals import POSITION_BITS, POSITION_MASK
from infometh.core.outcome import Alert
from infometh.core.samples import Sample
from infometh.formats.counts.join import Join
from infometh.formats.counts.positions import Fit, Sites
from infometh.formats.counts.tags import CONTEXT_OF_TAG

# Chosen. Rows of each file in a stretch, and the fewest sites of which some should be shared.
_STRETCH_ROWS, _FEWEST_STRETCHES, _FEWEST_SITES = 1500, 8, 200
_ONE_BUILD = "Align all samples to one genome build; --genome shows which tables fit it."


class Probe:
    """The joined sites of the stretches, with a row of counts for each file."""

    def __init__(self, plan: Join) -> None:
        self._plan, self._owners = plan, np.array(plan.sample_of_spill)
        self._paths = [str(spill.layout.path) for spill in plan.spills]
        by_file = replace(plan, sample_of_spill=range(len(self._paths)))
        n_stretches = max(sites_to_compare(len(self._paths)) // _STRETCH_ROWS, _FEWEST_STRETCHES)
        parts = [by_file.sites(bounds) for bounds in plan.spread(n_stretches, _STRETCH_ROWS * len(self._paths))]
        self._keys, tags, self._counts = (np.concatenate([part[i] for part in parts], axis=-1) for i in range(3))
        self._contexts, self._covered = CONTEXT_OF_TAG[tags], self._counts.max(axis=0) > 0

    def are_merged(self) -> np.ndarray:
        """Which tables have one row for each CpG where others have two, though their format does not say so."""
        is_cpg = self._contexts == CG
        return Sites(self._keys[is_cpg]).has_one_row_per_cpg(self._covered[:, is_cpg])

    def require_one_study(self, samples: Sequence[Sample], contexts: Sequence[str]) -> list[Alert]:
        is_wanted = np.isin(CONTEXT_LABELS, contexts)[self._contexts]
        if len(samples) > 1 and is_wanted.any():
            self._require_one_build(Sites(self._keys[is_wanted]), self._covered[:, is_wanted], len(samples))
        owners = [samples[owner] for owner in self._owners]
        sources = [Source(path, own.name, own.role) for path, own in zip(self._paths, owners, strict=True)]
        rows = np.flatnonzero(self._covered.sum(axis=0) > 1)
        step = len(rows) // sites_to_compare(len(sources)) + 1
        rows = np.union1d(rows[::step], np.flatnonzero(self._covered.sum(axis=0) == 1)[::step])
        return require_distinct_reads(sources, self._keys[rows], *self._counts[:, :, rows])

    def _require_one_build(self, sites: Sites, covered: np.ndarray, n_samples: int) -> None:
        """Samples join those that they agree with, since patchy ones may share sites only through a third."""
        of_sample = np.array([covered[self._owners == sample].any(axis=0) for sample in range(n_samples)])
        waiting = [sample for sample in range(n_samples) if of_sample[sample].sum() >= _FEWEST_SITES]
        if not waiting:
            waiting = list(range(n_samples))
        joined, n_before = [waiting.pop(0)], 0
        known = of_sample[joined[0]].copy()
        while len(joined) > n_before:
            n_before = len(joined)
            for sample in list(waiting):
                fit = sites.fit(of_sample[sample], known)
                self._refuse_misfit(fit, self._owners == sample, np.isin(self._owners, joined))
                if fit.agrees:
                    waiting.remove(sample)
                    joined.append(sample)
                    known |= of_sample[sample]
        if waiting and known.sum() >= _FEWEST_SITES:
            these, those = (self._named(np.isin(self._owners, each)) for each in (waiting, joined))
            raise InputError(f"The sites of {these} meet those of {those} no more than by chance. {_ONE_BUILD}")
        n_having = of_sample.sum(axis=0)
        for lane in np.flatnonzero(np.bincount(self._owners)[self._owners] > 1):
            owner = self._owners[lane]
            fit = sites.fit(covered[lane], n_having > of_sample[owner])
            self._refuse_misfit(fit, np.arange(len(covered)) == lane, self._owners != owner)

    def _refuse_misfit(self, fit: Fit, own: np.ndarray, others: np.ndarray) -> None:
        if fit.shift:
            how = (
                "give CpGs by their G, add --merge-strands" if self._plan.genome else "are wrong, --genome shows which"
            )
            raise InputError(
                f"The sites of {self._named(own)} lie {counted(abs(fit.shift), 'base')} "
                f"{'before' if fit.shift > 0 else 'after'} those of {self._named(others)}. Make all tables count "
                f"positions from the same base, 0 or 1. If some {how}."
            )
        if fit.first_misfit is not None:
            contig = self._plan.contig_names[fit.first_misfit >> POSITION_BITS]
            raise InputError(
                f"The sites of {self._named(own)} meet those of {self._named(others)} no more than by chance, as from "
                f"{contig}:{(fit.first_misfit & POSITION_MASK) + 1:,} on. {_ONE_BUILD}"
            )

    def _named(self, files: np.ndarray) -> str:
        return some_of(self._paths[i] for i in np.flatnonzero(files))
