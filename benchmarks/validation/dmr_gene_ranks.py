"""Without any true change: is a rank related to depth, CpG count or length, and are the p-values uniform?

python benchmarks/validation/dmr_gene_ranks.py
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from dmr_studies import Case

from infometh import gene_rank
from infometh.ising.sites import Sites
from infometh.simulate.study import Study

STUDY = Study(seed=7, genome_size=30_000_000, depth=30, change_kinds=())
DESIGNS = {
    "3 v 3": STUDY,
    "3 v 3, test at 0.4 of the depth": replace(STUDY, treatment_depth=12),
    "3 pairs": replace(STUDY, paired=True),
    "2 v 2": replace(STUDY, treatments=2, controls=2),
    "1 v 3": replace(STUDY, treatments=1),
    "1 v 1": replace(STUDY, treatments=1, controls=1),
}


def null_figures(case: Case, folder: Path) -> dict[str, dict[str, float]]:
    """For promoters, and for regions of 0.5 to 10 kb: Spearman's correlations of the score, and shares of small p."""
    diff, cpgs = case.quick_diff(folder), case.contig.cpgs
    calls_before = np.append(0, np.cumsum(sum(Sites.from_columns(calls).calls() for calls in case.calls)))
    true_starts = np.array([gene.tss for gene in case.contig.genes])
    starts = np.sort(np.concatenate([true_starts, (true_starts[:-1] + true_starts[1:]) // 2]))
    ends = starts + np.exp(np.random.default_rng(0).uniform(np.log(500), np.log(10_000), len(starts))).astype(int)
    lines = (f"chr1\t{start}\t{end}\tg{start}\t0\t+\n" for start, end in zip(starts, ends, strict=True))
    (folder / "genes.bed").write_text("".join(lines))
    found = {}
    for option in ("genes", "regions"):
        gene_rank(diff, folder / "ranks.parquet", **{option: folder / "genes.bed"})
        ranks = pd.read_parquet(folder / "ranks.parquet").dropna(subset="rank")
        edges = (ranks.start - 2000, ranks.start + 2000) if option == "genes" else (ranks.start, ranks.end)
        first, last = np.searchsorted(cpgs, edges)
        depth = (calls_before[last] - calls_before[first]) / np.maximum(last - first, 1)
        traits = pd.DataFrame({"depth": depth, "CpGs": last - first, "length": ranks.end - ranks.start})
        found[option] = traits.corrwith(ranks.score, method="spearman").to_dict()
        p_values, q_values = (ranks.get(name, pd.Series()) for name in ("p_value", "q_value"))
        found[option] |= {f"p < {level}": (p_values < level).mean() for level in (0.05, 0.01)}
        found[option]["q < 0.05"] = (q_values < 0.05).mean()
    return found


def main() -> None:
    print(f"| design | ranked | depth | CpGs | length | p < 0.05 | p < 0.01 | q < 0.05 |\n{'|---' * 8}|")
    for name, study in DESIGNS.items():
        with tempfile.TemporaryDirectory() as folder:
            for option, figures in null_figures(Case(study, True, "uneven"), Path(folder)).items():
                cells = ["" if np.isnan(value) else f"{value:.3f}" for value in figures.values()]
                print(f"| {name} | {option} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
