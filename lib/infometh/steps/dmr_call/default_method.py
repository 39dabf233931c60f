"""The default method of dmr-call: one table for the whole comparison, with a q-value per region."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from infometh.commands.dmr_call import DmrCall
from infometh.core.columns import Columns, concatenate, n_rows
from infometh.core.design import UNREPLICATED_NOTE, Design
from infometh.core.details import DmrDetails, SelfCheck
from infometh.core.outcome import Alert, Outcome
from infometh.core.parallel import ordered_map
from infometh.core.scores import UnitScores
from infometh.formats.outputs import Outputs
from infometh.formats.tables.diff import COLUMN_OF, diff_blocks, unit_scores
from infometh.formats.tables.table import Table
from infometh.formats.tracks import TrackWriter
from infometh.inference.search import N_PASSES, Search, SearchSettings, search_regions
from infometh.ising.differential.description import AVERAGED, describe
from infometh.ising.differential.read_scores import CHANNEL_SHARES


def default_dmrs(table: Table, settings: DmrCall, outputs: Outputs) -> tuple[Columns, Outcome]:
    design = Design.of(table.header.sheet)
    searches, (dmrs, *checks) = _search(table, [each for each in (design, design.self_check()) if each], settings)
    if settings.tracks:
        with TrackWriter(
            outputs, settings.tracks, "score", table.header.contigs, ["DMR"], settings.track_format
        ) as writer:
            writer.write(dmrs | {"dmr": dmrs["score"]})

    check = _self_check(table, searches[1].design, checks[0]) if checks else None
    facts: DmrDetails = {
        "variation_measured": design.has_replicates,
        "bases": _bases(dmrs),
        "self_check": check,
        "variation": _variation(searches[0]),
    }
    found = Outcome(facts, [] if design.has_replicates else [UNREPLICATED_NOTE], list(table.header.warnings))
    if check:
        found.notes.append(f"Self-check: {check['n_dmrs']:,} DMRs within one group ({check['comparison']}).")
        # One sample against one also shows what is private to an individual.
        allowed_share = settings.fdr if searches[1].design.has_replicates else 1
        if check["n_dmrs"] > max(2, allowed_share * n_rows(dmrs)):
            text = (
                f"Samples of one group differ in {check['n_dmrs']:,} regions ({check['comparison']}). Check them for "
                "a wrong label, or for a difference in sex, genotype or batch that may also separate the groups."
            )
            found.warnings.append(Alert("self-check", text))
    return dmrs, found


def _search(table: Table, designs: list[Design], settings: DmrCall) -> tuple[list[Search], list[Columns]]:
    """Each design's search and table of DMRs."""
    n_done = 0

    def blocks(more: Sequence[str] = ()) -> Iterator[tuple[Columns, UnitScores]]:
        nonlocal n_done
        for columns in diff_blocks(table, more):
            yield columns, unit_scores(columns, len(table.header.samples))
            n_done += n_rows(columns)
            settings.progress("Calling DMRs", n_done / ((N_PASSES + 1) * table.n_rows))

    how = SearchSettings(CHANNEL_SHARES, settings.bandwidth, settings.fdr, settings.min_difference)
    searches = search_regions(lambda: (units for _, units in blocks()), table.n_rows, designs, how, settings.threads)

    def rows_of(numbered: tuple[int, tuple[Columns, UnitScores]]) -> list[Columns]:
        block, (columns, units) = numbered
        return [describe(columns, units, block, search, settings.min_difference) for search in searches]

    by_block = ordered_map(rows_of, enumerate(blocks(AVERAGED)), settings.threads)
    return searches, [concatenate(pieces) for pieces in zip(*by_block, strict=True)]


def _bases(dmrs: Columns) -> int:
    return int((dmrs["end"] - dmrs["start"]).sum())


def _self_check(table: Table, design: Design, dmrs: Columns) -> SelfCheck:
    first, second = (",".join(table.header.samples[i] for i in side) for side in (design.treatment, design.control))
    return {"comparison": f"{first}-VS-{second}", "n_dmrs": n_rows(dmrs), "bases": _bases(dmrs)}


def _variation(search: Search) -> list[dict[str, Any]]:
    return [
        {
            "channel": COLUMN_OF[test.channel],
            "bandwidth": test.width,
            "windows": int(n_windows),
            "typical_sd": round(float(np.sqrt(test.variation.typical()[1])), 3),
        }
        for test, n_windows in zip(search.tests, search.n_tests, strict=True)
    ]
