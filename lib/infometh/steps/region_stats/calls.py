"""One sample's measures from its calls tables."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from infometh.commands.region_stats import RegionStats
from infometh.core.codes import COUNT_COLUMNS
from infometh.core.columns import Columns, n_rows
from infometh.core.details import SampleDetails
from infometh.core.intervals import expand_ranges
from infometh.core.molecules import Molecules, distinct, joined
from infometh.formats.genome.annotations import Features
from infometh.formats.tables.molecules import has_molecules, molecule_blocks
from infometh.formats.tables.site_tables import aligned_blocks
from infometh.formats.tables.table import Table
from infometh.ising.sites import Sites
from infometh.steps.region_stats.sums import MoleculeSums, RegionIndex, level_measures


def measure_calls(
    lanes: Sequence[Table], regions: Features, settings: RegionStats, report: Callable[[float], None]
) -> Columns:
    index, counts = RegionIndex(regions), np.zeros((len(regions), 2), np.int64)
    sums = MoleculeSums(len(regions), settings, call_error(lanes))
    are_molecules_kept = all(map(has_molecules, lanes))
    blocks: Iterator[tuple[Sequence[Columns], Molecules | None]]
    if are_molecules_kept and settings.matrix not in ("level", "n_calls"):
        blocks = _with_molecules(lanes, settings.gu_size)
    else:
        blocks = ((parts, None) for parts in aligned_blocks(lanes, settings.gu_size))
    n_done = 0
    for parts, molecules in blocks:
        met = index.meeting(parts[0]["chrom"], parts[0]["start"])
        if len(met.regions):
            pooled = {name: np.sum([part[name] for part in parts], axis=0) for name in COUNT_COLUMNS}
            sites = Sites.from_columns(parts[0] | pooled)
            counts[met.regions] += met.sums(np.column_stack([sites.methylated_calls(), sites.calls()])).astype(np.int64)
            if molecules is not None:
                sums.add(sites, molecules, met)
        n_done += n_rows(parts[0])
        report(n_done / lanes[0].n_rows)
    return level_measures(*counts.T) | (sums.measures() if are_molecules_kept else {})


def call_error(lanes: Sequence[Table]) -> float:
    """The share of wrong calls that call-methylation found in long reads, over all lanes."""
    qualities = [own for table in lanes if (own := table.header.details_as(SampleDetails).get("quality"))]
    wrong = sum((own.get("call_error") or 0) * own["depth"]["calls"] for own in qualities)
    return wrong / max(sum(own["depth"]["calls"] for own in qualities), 1)


def _with_molecules(lanes: Sequence[Table], gu_size: int) -> Iterator[tuple[Sequence[Columns], Molecules]]:
    """Each block of the lanes, with every molecule that meets it."""
    for _ in aligned_blocks(lanes, gu_size, ("chrom", "start")) if len(lanes) > 1 else ():
        pass  # refuses lanes with different CpGs
    held: list[Molecules] = []
    for blocks in zip(*(molecule_blocks(table, gu_size) for table in lanes), strict=True):
        parts, own = zip(*blocks, strict=True)
        molecules = joined([*held, distinct(joined(own)) if len(own) > 1 else own[0]])
        yield parts, molecules
        held = [_reaching_past(molecules, n_rows(parts[0]))]


def _reaching_past(molecules: Molecules, n_sites: int) -> Molecules:
    """The molecules that go on in the next block, in its rows."""
    first, offsets, states, count, haplotype, phase_set = molecules
    kept = np.flatnonzero(molecules.ends > n_sites)
    own_offsets = np.concatenate([[0], np.cumsum(np.diff(offsets)[kept])])
    own_states = states[expand_ranges(offsets[kept], offsets[kept + 1])[1]]
    return Molecules(first[kept] - n_sites, own_offsets, own_states, count[kept], haplotype[kept], phase_set[kept])
