"""DMRs from simulated counts under covariates, slopes, several groups and interactions.

python benchmarks/validation/dmr_designs.py [FOLDER]     with a folder for its runs, DSS is compared (needs Rscript)
"""

import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from count_studies import Counts, Genome, call_dmrs, cells, dss_dmrs, tally, touches
from scipy.special import expit

from infometh import gene_rank, read_table

CHANGE, DEPTH = 0.3, 15


class Design(NamedTuple):
    """`doses` says how much of a true change each sample has, and `decoys` the same for changes that are not tested."""

    columns: dict[str, list]
    settings: dict[str, object]
    doses: list[list[float]]
    decoys: list[list[float]]
    formula: str
    term: str
    individuals: list[int] | None = None


def _batches(n: int, batch: list[int]) -> Design:
    columns = {"group": ["control"] * n + ["treatment"] * n, "batch": [f"b{each}" for each in batch]}
    return Design(columns, {}, [[0] * n + [1] * n], [batch], "~batch+group", "group")


_AGES = [22, 25, 31, 38, 40, 47, 52, 55, 61, 68, 74, 79]
_MUTANT, _LATE = [0] * 6 + [1] * 6, [0, 0, 0, 1, 1, 1] * 2
_CROSSED = {"genotype": [["wt", "mutant"][each] for each in _MUTANT], "time": [f"t{each}" for each in _LATE]}
_CROSSING = {"design": "~ genotype*time"}, [[0] * 9 + [1] * 3], [_MUTANT, _LATE], "~genotype*time", "genotype:time"
_PLANTS = [0, 1, 2, 0, 1, 2, 3, 4, 5, 3, 4, 5]
DESIGNS = {
    "batch, 5 of each 6 follow the groups": _batches(6, [0, 0, 0, 0, 0, 1, 0, 1, 1, 1, 1, 1]),
    "batch, 5 of all 6 follow the groups": _batches(3, [0, 0, 0, 0, 1, 1]),
    "age, 12 people of both sexes": Design(
        {"age": _AGES, "sex": ["f", "m"] * 6},
        {"variable": "age"},
        [[(age - 22) / 57 for age in _AGES]],
        [[0, 1] * 6],
        "~sex+age",
        "age",
    ),
    "three groups of 3": Design(
        {"group": ["control"] * 3 + ["a"] * 3 + ["b"] * 3},
        {},
        [[0] * 3 + [1] * 3 + [0] * 3, [0] * 6 + [1] * 3, [0] * 3 + [1] * 6],
        [],
        "~group",
        "group",
    ),
    "genotype × time, 3 of each": Design(_CROSSED, *_CROSSING),
    "genotype × time, 6 plants twice": Design(_CROSSED | {"individual": _PLANTS}, *_CROSSING, _PLANTS),
}


def simulate(design: Design, folder: Path, seed: int, n_sites: int, n_changes: int) -> tuple[Path, pd.DataFrame]:
    """The sheet, and the true changes. There are as many decoys of each kind, and some even without changes."""
    genome = Genome(seed, n_sites)
    true = [genome.changes(n_changes // len(design.doses), CHANGE) for _ in design.doses]
    decoys = [genome.changes(n_changes or n_sites // 1000, CHANGE) for _ in design.decoys]
    moves = (
        np.outer(dose, shift) for dose, (shift, _) in zip(design.doses + design.decoys, true + decoys, strict=True)
    )
    counts = genome.counts(genome.level + sum(moves), DEPTH, design.individuals)
    return counts.write(folder, design.columns), pd.concat([rows for _, rows in true])


def main_contrast(sheet: Path, design: Design) -> pd.DataFrame:
    dmrs = call_dmrs(sheet, **design.settings)
    return dmrs[dmrs.contrast == "any"] if len(design.doses) > 1 else dmrs


def n_null_sets_with_dmrs(design: Design, folder: Path, seeds: range, n_sites: int) -> int:
    return sum(len(main_contrast(simulate(design, folder, seed, n_sites, 0)[0], design)) > 0 for seed in seeds)


def transposons(folder: Path, seed: int, change: float, n: int = 3, n_sites: int = 160_000) -> np.ndarray:
    """CHH in a plant: every third transposon, of 1.4 kb at a level of 0.08, loses about `change`."""
    genome = Genome(seed, n_sites, chh=True)
    is_changed = genome.in_transposon & (np.arange(n_sites) // 1600 % 3 == 0)
    kept = 1 - is_changed * change / genome.level[genome.in_transposon].mean()
    counts = genome.counts(np.array([genome.level] * n + [genome.level * kept] * n), DEPTH)
    starts, ends = genome.positions[np.flatnonzero(np.diff(is_changed, prepend=False, append=False))].reshape(-1, 2).T
    truth = pd.DataFrame({"chrom": "chr1", "start": starts, "end": ends})
    sheet = counts.write(folder, {"group": ["control"] * n + ["treatment"] * n})
    return tally(call_dmrs(sheet, context="CHH"), truth)


def foci_under_a_shift(folder: Path, seed: int, n_foci: int, n_sites: int = 30_000) -> tuple[np.ndarray, float]:
    """3 v 3. All methylation falls by a fifth, and methylated foci by 0.3 more. Also gives the share in blocks."""
    genome = Genome(seed, n_sites)
    shift, truth = genome.changes(n_foci, CHANGE)
    counts = genome.counts(np.array([genome.level] * 3 + [0.8 * genome.level + shift.clip(max=0)] * 3), DEPTH)
    dmrs = call_dmrs(counts.write(folder, {"group": ["control"] * 3 + ["treatment"] * 3}))
    blocks, foci, truth = dmrs[dmrs.extent == "block"], dmrs[dmrs.extent == "focus"], truth[truth.change < 0]
    assert touches(foci, blocks).any(axis=1).all()
    return tally(foci, truth), (blocks.end - blocks.start).sum() / genome.positions[-1]


def amplicon_error_rates(folder: Path, n: int, seeds: range, deviation: float = 0.5) -> np.ndarray:
    """The share of null studies with a DMR and with a gene: 12 CpGs at 300×, in people who vary so in log odds."""
    sites, errors = pd.DataFrame({"chrom": "chr1", "pos": 2000 + 23 * np.arange(12)}), []
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "amplicon.bed").write_text("chr1\t1990\t2300\tA\n")
    for seed in seeds:
        rng, calls = np.random.default_rng([seed, 15]), np.full((2 * n, len(sites)), 300)
        levels = expit(rng.uniform(-1, 1) + rng.normal(0, deviation, (2 * n, 1)))
        sheet = Counts(sites, rng.binomial(calls, levels), calls).write(folder, {"group": ["a"] * n + ["b"] * n})
        gene_rank(samples=sheet, output=folder / "ranks.parquet", regions=folder / "amplicon.bed")
        errors.append((len(call_dmrs(sheet)) > 0, read_table(folder / "ranks.parquet").q_value[0] < 0.05))
    return np.mean(errors, axis=0)


def main(folder: Path, with_dss: bool) -> None:
    titles = "design | changes | found | false | null sets with a DMR | DSS, p < 1e-3 | false | DSS, p < 0.05 | false"
    print(f"| {titles} |\n{'|---' * 9}|")
    for number, (name, design) in enumerate(DESIGNS.items()):
        ours, *theirs = np.zeros((3, 4), int)
        for seed in (301, 302, 303):
            own = folder / f"design{number}-{seed}"
            sheet, truth = simulate(design, own, seed, 40_000, 60)
            ours += tally(main_contrast(sheet, design), truth)
            for total, p in zip(theirs, (1e-3, 0.05) if with_dss else (), strict=False):
                total += tally(dss_dmrs(sheet, own, design.formula, design.term, p), truth)
        n_null = n_null_sets_with_dmrs(design, folder / "null", range(400, 420), 20_000)
        peers = " | ".join(map(cells, theirs[: 2 * with_dss]))
        print(f"| {name} | {ours[1]} | {cells(ours)} | {n_null} of 20 | {peers} |", flush=True)
    print("\n| other studies | changes | found | false |\n|---|---|---|---|")
    for n, change in ((3, 0.03), (3, 0.05), (1, 0.05)):
        found = sum(transposons(folder / "chh", seed, change, n) for seed in (311, 312))
        print(f"| CHH, {n} v {n}, transposons lose {change} | {found[1]} | {cells(found)} |")
    tallies, shares = zip(*(foci_under_a_shift(folder / "shift", seed, 50) for seed in (321, 322, 323)), strict=True)
    print(f"| foci under a shift ({np.mean(shares):.0%} is in blocks) | {sum(tallies)[1]} | {cells(sum(tallies))} |")
    n_foci = [foci_under_a_shift(folder / "shift", seed, 0)[0][3] for seed in range(330, 340)]
    print(
        f"\nThe shift alone gives a focus in {np.count_nonzero(n_foci)} of {len(n_foci)} sets ({sum(n_foci)} in all)."
    )
    for n in (2, 3):
        with_dmr, with_gene = amplicon_error_rates(folder / "amplicon", n, range(1000, 1300))
        print(f"One amplicon at {n} v {n}: {with_dmr:.1%} of null studies have a DMR, and {with_gene:.1%} a gene.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path([*sys.argv[1:], scratch][0]), with_dss=len(sys.argv) > 1)
