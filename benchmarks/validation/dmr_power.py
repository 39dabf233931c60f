"""Planted changes at 3 v 3 and 10×: the default method, the published method and DSS on the same 10 Mb.

python benchmarks/validation/dmr_power.py FOLDER     needs Rscript with DSS; its runs are kept in FOLDER
python benchmarks/validation/dmr_power.py            the default method alone, on other designs and data
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from dmr_studies import Case, read_dmrs, run_dss, score, write_dss_counts

from infometh.core.columns import Columns, take
from infometh.simulate.study import Study

STUDY = Study(genome_size=10_000_000, depth=10, change_widths=(1000, 3000) * 3 + (60_000,), change_spacing=25_000)
ORDER = replace(STUDY, change_kinds=("entropy",))
CASES = {
    "smooth individuals, change of 0.25": Case(replace(STUDY, seed=101, effect=0.25)),
    "rough individuals, change of 0.4": Case(replace(STUDY, seed=102), rough=True),
}
OTHER_DESIGNS = {
    "3 v 3": Case(STUDY, True),
    "3 v 3, 6× v 15×": Case(replace(STUDY, treatment_depth=6, depth=15), True),
    "3 pairs": Case(replace(STUDY, paired=True), True),
    "2 v 2": Case(replace(STUDY, treatments=2, controls=2), True),
    "1 v 3": Case(replace(STUDY, treatments=1), True),
    "1 v 1": Case(replace(STUDY, treatments=1, controls=1), True),
    "1 v 1, smooth": Case(replace(STUDY, treatments=1, controls=1)),
    "3 v 3, half the genome changed": Case(replace(STUDY, change_spacing=10_000), True),
    "1 v 1, smooth, half changed": Case(replace(STUDY, treatments=1, controls=1, change_spacing=10_000)),
    "3 v 3, Ising model": Case(replace(STUDY, model="ising")),
    "3 v 3, RRBS at 30×": Case(replace(STUDY, depth=30), True, "rrbs"),
    "3 v 3, a third of each sample missing": Case(STUDY, True, "patchy"),
    "3 v 3, nanopore": Case(replace(STUDY, read_kind="nanopore"), True),
    "3 v 3, plant": Case(replace(STUDY, organism="plant", genome_size=4_000_000), True),
    "3 v 3, order beyond neighbours, 30×": Case(replace(ORDER, depth=30), is_allelic=True),
    "the same in a plant": Case(replace(ORDER, depth=30, organism="plant", genome_size=4_000_000), is_allelic=True),
    "the same by nanopore, 15×": Case(replace(ORDER, depth=15, read_kind="nanopore"), is_allelic=True),
}
TITLES = [f"{kind}: {what}" for kind in ("mean", "entropy") for what in ("1 kb", "3 kb", "block", "precision")]
HEAD = f"| | DMRs | false | false % | {' | '.join(TITLES)} |\n{'|---' * 12}|"


def figures(dmrs: Columns, truth: Columns) -> list[float]:
    found, width = score(dmrs, truth), truth["end"] - truth["start"]
    n_false, is_found = found["is_false"].sum(), found["recalled"] > 0
    row = [len(dmrs["start"]), n_false, 100 * n_false / max(len(dmrs["start"]), 1)]
    for kind in ("mean", "entropy"):
        focal, wide, block = ((truth["kind"] == kind) & (width == size) for size in (1000, 3000, 60_000))
        if not block.any():
            row += [np.nan] * 4
            continue
        recalled = found["recalled"][block].sum()
        shares = is_found[focal].mean(), is_found[wide].mean(), recalled / width[block].sum()
        row += [100 * share for share in (*shares, recalled / max(found["called"][block].sum(), 1))]
    return row


def show(method: str, row: list[float]) -> None:
    cells = ("" if np.isnan(value) else f"{value:.{int(i == 2)}f}" for i, value in enumerate(row))
    print(f"| {method} | {' | '.join(cells)} |", flush=True)


def compare_methods(root: Path) -> None:
    for number, (name, case) in enumerate(CASES.items()):
        folder, truth = root / f"case{number}", case.truth()
        folder.mkdir(parents=True, exist_ok=True)
        print(f"\n{name}: {len(truth['start'])} changes\n")
        print(HEAD)
        diff = case.diff(folder)
        for fdr in (0.01, 0.05, 0.1, 0.2):
            show(f"default, q < {fdr}", figures(read_dmrs(diff, fdr=fdr), truth))
        write_dss_counts(folder, case.calls)
        run_dss([folder])
        for p, rows in (
            pd.read_csv(folder / "dss_dmrs.tsv", sep="\t")
            .assign(chrom=0)
            .astype({"start": int, "end": int})
            .groupby("p")
        ):
            show(f"DSS, p < {p:g}", figures({name: rows[name].to_numpy() for name in rows}, truth))
        diff = case.diff(folder, "published")
        for bandwidth in (50_000, 1000):
            dmrs = read_dmrs(diff, method="published", bandwidth=[bandwidth])
            rows = [figures(take(dmrs, dmrs["comparison"] == pair), truth) for pair in range(9)]
            show(f"published, bandwidth {bandwidth}", np.mean(rows, axis=0))


def compare_designs() -> None:
    print(HEAD)
    for name, case in OTHER_DESIGNS.items():
        cases = (replace(case, study=replace(case.study, seed=seed)) for seed in (201, 202, 203))
        show(name, np.mean([figures(each.dmrs(), each.truth()) for each in cases], axis=0))


if __name__ == "__main__":
    if sys.argv[1:]:
        compare_methods(Path(sys.argv[1]))
    else:
        compare_designs()
