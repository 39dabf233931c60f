"""The default method of dmr-call: one table for the whole comparison, with a q-value per region."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from infometh.core.columns import Columns, concatenate, n_rows
from infometh.core.progress import Progress
from infometh.formats.tables.table import Table
from infometh.formats.tracks import TrackWriter
from infometh.ising.differential.description import DIRECTIONS, KINDS
from infometh.ising.differential.design import Design
from infometh.ising.differential.evidence import CHANNELS
from infometh.ising.differential.finding import find_dmrs
from infometh.ising.differential.search import Search
from infometh.steps.dmr_call.published_method import TrackOutput
from infometh.steps.shared.diff_blocks import design_details, diff_blocks, stored_design
from infometh.steps.shared.findings import Findings


@dataclass(frozen=True)
class SearchSettings:
    bandwidth: Sequence[int]
    fdr: float
    min_difference: float


def default_dmrs(
    table: Table, settings: SearchSettings, tracks: TrackOutput | None, threads: int, progress: Progress
) -> Findings:
    design = stored_design(table)
    designs = [each for each in (design, design.self_check()) if each is not None]
    searches = [Search(each, settings.bandwidth, settings.fdr, settings.min_difference) for each in designs]
    dmrs, *checks = map(concatenate, find_dmrs(partial(diff_blocks, table), table.n_rows, searches, threads, progress))
    if tracks:
        contigs = table.header.contigs
        with TrackWriter(tracks.outputs, tracks.folder, "score", contigs, ["DMR"], tracks.track_format) as writer:
            writer.write(dmrs | {"dmr": dmrs["score"]})

    details, notes = design_details(table)
    check = _self_check(table, designs[1], checks[0]) if checks else None
    details |= {
        "counts": {kind: int((dmrs["kind"] == code).sum()) for code, kind in enumerate(KINDS)},
        "bases": _bases(dmrs),
        "self_check": check,
        "variation": _variation(searches[0]),
    }
    warnings = list(table.header.details["warnings"])
    if check:
        notes.append(f"Self-check: {check['n_dmrs']:,} DMRs within one group ({check['comparison']}).")
        # One sample against one also shows what is private to an individual.
        allowed_share = settings.fdr if designs[1].has_replicates else 1
        if check["n_dmrs"] > max(2, allowed_share * n_rows(dmrs)):
            warnings.append(
                f"Samples of one group differ in {check['n_dmrs']:,} regions ({check['comparison']}). Check them for "
                "a wrong label, or for a difference in sex, genotype or batch that may also separate the groups."
            )
    return Findings(dmrs, {"kind": list(KINDS), "direction": list(DIRECTIONS)}, details, notes, warnings)


def _bases(dmrs: Columns) -> int:
    return int((dmrs["end"] - dmrs["start"]).sum())


def _self_check(table: Table, design: Design, dmrs: Columns) -> dict[str, Any]:
    first, second = (",".join(table.header.samples[i] for i in group) for group in (design.test, design.reference))
    return {"comparison": f"{first}-VS-{second}", "n_dmrs": n_rows(dmrs), "bases": _bases(dmrs)}


def _variation(search: Search) -> list[dict[str, Any]]:
    return [
        {
            "channel": CHANNELS[test.channel],
            "bandwidth": test.width,
            "windows": int(n_windows),
            "typical_sd": round(float(np.sqrt(test.variation.typical()[1])), 3),
        }
        for test, n_windows in zip(search.tests, search.n_tests, strict=True)
    ]
