"""What call-methylation's corrections do to the discoveries of methyl-run, against --raw on the same reads.

python benchmarks/validation/read_artefacts.py null [NAME...]     3 v 3 with no change, and an artefact in one group
python benchmarks/validation/read_artefacts.py power [SEEDS]      3 v 3 with planted changes and no artefact
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from infometh import methyl_run, methyl_sim, read_table

PLANT: dict[str, Any] = {"organism": "plant", "genome_size": 600_000}
ARTEFACTS: dict[str, dict[str, Any]] = {
    "none": {},
    "variants": {"variants": 0.1},
    "variants-6x": {"variants": 0.1, "depth": 6},
    "unconverted-3": {"unconverted": 0.03},
    "unconverted-10": {"unconverted": 0.1},
    "escaped": {"escaped": 0.08},
    "bias-start": {"read_bias": [30, 0, 30, 0], "bias_effect": -0.8},
    "bias-end": {"read_bias": [0, 30, 0, 30], "bias_effect": 0.8},
    "all": {"variants": 0.1, "unconverted": 0.03, "escaped": 0.08, "read_bias": [0, 0, 15, 0]},
    "plant-none": PLANT,
    "plant-variants": PLANT | {"variants": 0.1},
    "plant-uncorrected": PLANT | {"unconverted": 0.0},
    "plant-unconverted": PLANT | {"unconverted": 0.05},
    "plant-escaped": PLANT | {"escaped": 0.08},
}


def results(folder: Path, raw: bool, **options: Any) -> Path:
    output = folder / ("raw" if raw else "default")
    settings: dict[str, Any] = {"call-methylation": {"raw": raw}}
    inputs: dict[str, Any] = {"genome": folder / "genome.fa", "genes": next(folder.glob("genes.g*"))}
    if raw and "branch" not in options:  # or the readers of counts would correct them
        settings |= {tool: {"conversion": "ignore"} for tool in ("hellinger-weibull", "dmr-call")}
    methyl_run(folder / "samples.csv", output, **inputs, settings=settings, threads=1, **options)
    return output


def n_found(table: Path) -> int:
    return int((read_table(table)["q_value"] <= 0.05).sum())


def null(names: list[str]) -> None:
    print("| artefact | raw: DMRs, genes, DMGs | default |\n|---|---|---|")
    for name in names or ARTEFACTS:
        with tempfile.TemporaryDirectory() as scratch:
            study = {"genome_size": 2_000_000, "seed": 1} | ARTEFACTS[name]
            methyl_sim(scratch, changes=["none"], write=["reads"], **study)
            outputs = (results(Path(scratch), raw) for raw in (True, False))
            cells = (
                ", ".join(str(n_found(out / f"{kind}.tsv")) for kind in ("dmrs", "genes", "dmgs")) for out in outputs
            )
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


def is_met(truth: pd.DataFrame, dmrs: pd.DataFrame) -> np.ndarray:
    ours, theirs = (table[["chrom", "start", "end"]].to_numpy(object).T for table in (truth, dmrs))
    return ((ours[0, :, None] == theirs[0]) & (ours[1, :, None] < theirs[2]) & (ours[2, :, None] > theirs[1])).any(1)


def power(n_seeds: int) -> None:
    """Changes are weak and narrow, so that a loss of power would show."""
    study: dict[str, Any] = {"depth": 10, "effect": 0.2, "change_widths": [1000, 2000], "change_spacing": 25_000}
    for organism, size in (("human", 5_000_000), ("plant", 2_000_000)):
        found: dict[bool, list[bool]] = {True: [], False: []}
        for seed in range(n_seeds):
            with tempfile.TemporaryDirectory() as scratch:
                methyl_sim(scratch, organism=organism, genome_size=size, seed=seed, write=["reads"], **study)
                truth = read_table(Path(scratch, "truth.tsv"))
                for raw, own in found.items():
                    own.extend(is_met(truth, read_table(results(Path(scratch), raw, branch="ising") / "dmrs.tsv")))
        shares = f"raw {np.mean(found[True]):.1%}, default {np.mean(found[False]):.1%}"
        print(f"{organism}: of {len(found[True])} changes, {shares}", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "null":
        null(sys.argv[2:])
    else:
        power(int(sys.argv[2]) if len(sys.argv) > 2 else 4)
