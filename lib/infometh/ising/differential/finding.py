"""Taking the blocks of a diff table through the stages of a search and of its self-check."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from infometh.core.parallel import ordered_map
from infometh.core.progress import Progress, no_progress
from infometh.ising.differential.description import AVERAGED, describe
from infometh.ising.differential.search import Search
from infometh.ising.differential.windows import Evidence, evidence_columns

Block = Mapping[str, np.ndarray]
Result = TypeVar("Result")

_N_STAGES = 4


def find_dmrs(
    blocks: Callable[[Sequence[str]], Iterable[Block]],
    n_units: int,
    searches: Sequence[Search],
    threads: int = 1,
    progress: Progress = no_progress,
) -> list[list[dict[str, np.ndarray]]]:
    """For each search, the DMR table of each block. `blocks` yields the table's rows with the columns it is given."""
    n_done = 0

    def stage(work: Callable[[Search, Evidence, int, Block], Result], more: Sequence[str] = ()) -> list[list[Result]]:
        def run(numbered: tuple[int, Block]) -> tuple[int, list[Result]]:
            results = [work(each, Evidence.from_columns(numbered[1], each.design), *numbered) for each in searches]
            return len(numbered[1]["start"]), results

        nonlocal n_done
        by_block = []
        columns = [*evidence_columns(searches[0].design.samples), *more]
        for n_rows, results in ordered_map(run, enumerate(blocks(columns)), threads):
            by_block.append(results)
            n_done += n_rows
            progress("Calling DMRs", n_done / (_N_STAGES * n_units))
        return [list(results) for results in zip(*by_block, strict=True)]

    examples = stage(lambda search, evidence, *_: search.examples(evidence, n_units))
    for search, search_examples in zip(searches, examples, strict=True):
        search.learn(search_examples)
    for search, scans in zip(searches, stage(lambda search, evidence, *_: search.scan(evidence)), strict=True):
        search.calibrate(scans)
    for search, regions in zip(searches, stage(lambda search, ev, i, _: search.grow(ev, i)), strict=True):
        search.accept(regions)
    return stage(lambda search, ev, i, block: describe(block, ev, search, search.dmrs(ev, i)), AVERAGED)
