"""Figure 5 of Jenkinson et al. (2018): islands that differ only in the coupling of their sites.

python benchmarks/validation/dmr_figure5.py FOLDER [ISLANDS]     needs Rscript with DSS; its runs are kept in FOLDER
"""

import sys
from pathlib import Path

import numpy as np
from dmr_studies import intervals, read_dmrs, run_dss, write_dss_counts, write_models

from infometh import jsd_diff
from infometh.core.codes import COUNT_COLUMNS
from infometh.core.columns import Columns, take
from infometh.core.intervals import contains
from infometh.core.molecules import Molecules, distinct, six_counts
from infometh.formats.tables.molecules import MOLECULES, to_cells
from infometh.simulate.genome import cpg_density
from infometh.steps.dmr_call.description import KINDS

PERIOD, N_SITES, SPACING, READ_SITES, N_READS = 103_000, 200, 15, 20, 165
DSS_ISLANDS = 50
NAMES = ["test1", "test2", "test3", "ref1", "ref2", "ref3", "ref4"]


def draw_calls(rng: np.random.Generator, n_islands: int, coupling: float) -> Columns:
    """300-base reads at 15×, from a chain with no field."""
    position = (np.arange(n_islands)[:, None] * PERIOD + np.arange(N_SITES) * SPACING).ravel()
    site = rng.integers(1 - READ_SITES, N_SITES, (n_islands, N_READS, 1)) + np.arange(READ_SITES)
    flips = rng.random(site.shape) < np.append(0.5, np.full(READ_SITES - 1, 1 / (1 + np.exp(2 * coupling))))
    state = np.cumsum(flips, axis=2) % 2
    is_inside = (site >= 0) & (site < N_SITES)
    first = (site[:, :, 0].clip(0) + np.arange(n_islands)[:, None] * N_SITES).ravel()
    offsets = np.append(0, np.cumsum(is_inside.sum(axis=2)))
    molecules = distinct(Molecules.unphased(first, offsets, state[is_inside].astype(np.uint8)))
    index = {"chrom": np.zeros(len(position), np.int32), "start": position, "density": cpg_density(position)}
    counts = dict(zip(COUNT_COLUMNS, six_counts(molecules, len(position)), strict=True))
    return index | counts | {MOLECULES: to_cells(molecules, len(position))}


def draw_samples(n_islands: int, coupling: float) -> list[Columns]:
    rng = np.random.default_rng(round(10 * coupling))
    return [draw_calls(rng, n_islands, coupling * name.startswith("ref")) for name in NAMES]


def accuracy(folder: Path, calls: list[Columns], method: str) -> tuple[float, float, str]:
    """Sensitivity, specificity on the fourth reference sample, and the commonest kind of DMR."""
    models = write_models(folder, NAMES, calls, int(calls[0]["start"][-1]) + PERIOD)
    is_published = method == "published"
    shares, kind = [], ""
    for test in (models[:3], models[6:]):
        jsd_diff(test, models[3:6], folder / "diff.parquet", method=method, paired=is_published and len(test) == 3)
        dmrs = read_dmrs(folder / "diff.parquet", method=method, bandwidth=[1000] if is_published else None)
        tables = [take(dmrs, dmrs["comparison"] == pair) for pair in range(3)] if is_published else [dmrs]
        shares.append(np.mean([contains(intervals(each), calls[0]["chrom"], calls[0]["start"]) for each in tables]))
        kind = kind or KINDS[np.bincount(dmrs["kind"], minlength=1).argmax()]
    return shares[0], 1 - shares[1], kind


def main(root: Path, n_islands: int = 500) -> None:
    rows, dss_folders = [], []
    for coupling in np.arange(4, 21, 2) / 10:
        folder, calls = root / f"{n_islands}_{coupling}", draw_samples(n_islands, coupling)
        for name, first in (("test", 0), ("null", 6)):
            dss_folders.append(folder / name)
            write_dss_counts(folder / name, [take(calls[i], slice(DSS_ISLANDS * N_SITES)) for i in (first, 3)])
        rows.append([coupling, *accuracy(folder, calls, "default"), *accuracy(folder, calls, "published")[:2]])
    run_dss(dss_folders)
    dss = np.array([float((folder / "dss_share.txt").read_text()) for folder in dss_folders]).reshape(-1, 2)
    print("| δ | default: sensitivity | specificity | kind | published: sensitivity | specificity |", end="")
    print(f" DSS: sensitivity | specificity |\n{'|---' * 8}|")
    for (coupling, *row), (found, false) in zip(rows, dss, strict=True):
        cells = [cell if isinstance(cell, str) else f"{cell:.3f}" for cell in (*row, found, 1 - false)]
        print(f"| {coupling} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
