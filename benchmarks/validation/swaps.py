"""The swap and outlier warnings on real cohorts: python benchmarks/validation/swaps.py ../shared/real [SEED]

Null studies are random splits within one group, without the sheet's other columns. Swaps are made in random subsets
of two groups. Damage flips the calls at an eighth of one sample's sites in two against two.
"""

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from dmr_real import samples_of, sheet_of

from infometh.core.counts import CountBlock
from infometh.core.samples import CONTROL, TREATMENT, Sample, Samples
from infometh.formats.counts.reader import open_counts
from infometh.methylit.sample_checks import squared_distances
from infometh.methylit.suspects import Measured, regional_distances, suspects, tiles_of_counts

N_DRAWS, MIN_COVERAGE = 10, 4


def blamed(counts: CountBlock, rows: np.ndarray, damaged: bool = False) -> dict[int, str | None]:
    """The first half of the rows are the controls."""
    m, u = counts.methylated[rows], counts.unmethylated[rows]
    if damaged:
        m[0, ::8], u[0, ::8] = u[0, ::8].copy(), m[0, ::8].copy()
    own = replace(counts, methylated=m, unmethylated=u)
    own = own.take((m + u).any(axis=0))
    roles = [CONTROL if i < len(rows) // 2 else TREATMENT for i in range(len(rows))]
    regional, by_site = regional_distances(tiles_of_counts(own)), Measured(*squared_distances(own, MIN_COVERAGE))
    return dict(suspects(regional, by_site, Samples(map(Sample, map(str, rows), roles)), roles))


def tally(folder: Path, rng: np.random.Generator) -> Counter[str]:
    sheet, found = sheet_of(folder), Counter[str]()
    listed = sheet.drop_duplicates("sample")
    with open_counts(samples_of(sheet, [], list(listed["sample"])), context="CG") as joined:
        counts = CountBlock.joined(list(joined.chunks()))
    groups = [np.flatnonzero(listed.group == name) for name in listed.group.unique()]
    for size in (2, 3, 4, 5):
        for group in (own for own in groups if len(own) >= 2 * size):
            draws = (rng.permutation(group)[: 2 * size].reshape(2, size) for _ in range(N_DRAWS))
            for split in {tuple(sorted(tuple(sorted(side)) for side in draw.tolist())) for draw in draws}:
                kinds = set(blamed(counts, np.ravel(split)).values())
                found.update({"null": 1, "null, swap": bool(kinds - {None}), "null, outlier": None in kinds})
        for _ in range(N_DRAWS if len(groups) == 2 and min(map(len, groups)) >= size else 0):
            rows = np.concatenate([rng.permutation(group)[:size] for group in groups])
            found.update({"true": 1, "true, swap": any(blamed(counts, rows).values())})
            if size == 2:
                named = blamed(counts, rows, damaged=True)
                found.update({"damaged": 1, "damaged, named": 0 in named, "damaged, other": bool(named.keys() - {0})})
                continue
            rows[[0, size]] = rows[[size, 0]]
            named = {sample: like for sample, like in blamed(counts, rows).items() if like}
            found.update({"swapped": 1, "swapped, named": named.keys() == {0, size}})
            found["swapped, other"] += bool(named.keys() - {0, size})
    return found


if __name__ == "__main__":
    real, rng = Path(sys.argv[1]), np.random.default_rng(int(sys.argv[2]) if len(sys.argv) > 2 else 0)
    total = Counter[str]()
    for sheet in [*sorted(real.glob("cohorts/*/samples.csv")), *real.glob("counts/rrbs_16_samples/samples.tsv")]:
        own = tally(sheet.parent, rng)
        print(sheet.parent.name, dict(+own), flush=True)
        total += own
    print("all", dict(sorted(total.items())))
