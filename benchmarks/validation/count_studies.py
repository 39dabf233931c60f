"""Count tables with known changes under any design, and the scoring of what dmr-call and DSS find in them.

The simulator shares no code with methyl-sim. Calls come from reads of 100 bases, each with its own leaning, so that
neighbouring sites share noise as they do in real counts.
"""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from infometh import dmr_call, read_table

READ_LENGTH = 100


class Counts(NamedTuple):
    """`sites` has chrom and 1-based pos. The counts are shaped (samples, sites)."""

    sites: pd.DataFrame
    methylated: np.ndarray
    calls: np.ndarray

    def of_samples(self, samples: Sequence[int]) -> "Counts":
        return Counts(self.sites, self.methylated[list(samples)], self.calls[list(samples)])

    def write(self, folder: Path, columns: Mapping[str, Sequence[object]]) -> Path:
        """Tables in DSS's layout, and their sheet."""
        folder.mkdir(parents=True, exist_ok=True)
        names = [f"s{i}" for i in range(len(self.calls))]
        for name, methylated, calls in zip(names, self.methylated, self.calls, strict=True):
            table = self.sites.rename(columns={"chrom": "chr"}).assign(N=calls, X=methylated)
            table[calls > 0].to_csv(folder / f"{name}.tsv", sep="\t", index=False)
        sheet = pd.DataFrame({"sample": names, "file": [f"{name}.tsv" for name in names], **columns})
        sheet.to_csv(folder / "samples.csv", index=False)
        return folder / "samples.csv"


def smooth(rng: np.random.Generator, positions: np.ndarray, length: int) -> np.ndarray:
    knots = np.arange(0, positions[-1] + 2 * length, length)
    return np.interp(positions, knots, rng.normal(0, 1.2, len(knots)))


class Genome:
    """CpGs in clusters, mostly methylated, or with `chh` a plant's CHH sites, methylated only in transposons."""

    def __init__(self, seed: int, n_sites: int, chh: bool = False) -> None:
        self.rng = rng = np.random.default_rng([seed, 14])
        is_cluster = np.repeat(rng.random(n_sites // 40 + 1) < 0.2, 40)[:n_sites]
        if chh:
            self.positions = np.cumsum(rng.geometric(0.28, n_sites))
            self.in_transposon = np.arange(n_sites) // 400 % 4 == 1
            centre = np.where(self.in_transposon, -2.6, -5.5)
        else:
            self.positions = np.cumsum(2 + rng.geometric(np.where(is_cluster, 1 / 12, 1 / 80)))
            centre = np.where(is_cluster, -2.5, 1.5) + 0.5 * smooth(rng, self.positions, 3000)
        self.level = expit(centre + rng.normal(0, 0.6, n_sites))
        self._slots = list(rng.permutation(np.arange(100, n_sites - 100, 150)))

    def changes(self, n: int, size: float) -> tuple[np.ndarray, pd.DataFrame]:
        """New runs of 15 to 50 sites, and how far each site's level moves, towards where there is room."""
        shift, rows = np.zeros(len(self.level)), []
        for first in (self._slots.pop() for _ in range(n)):
            run = slice(first, first + self.rng.integers(15, 51))
            change = -size if self.level[run].mean() > 0.5 else size
            shift[run] = change
            rows.append(("chr1", self.positions[run][0] - 1, self.positions[run][-1], change))
        return shift, pd.DataFrame(rows, columns=["chrom", "start", "end", "change"])

    def counts(self, levels: np.ndarray, depth: float, individuals: Sequence[int] | None = None) -> Counts:
        """Samples with these levels, shaped (samples, sites). Individuals differ, more so in some places."""
        rng, positions = self.rng, self.positions
        roughness = 0.2 * np.exp(0.4 * smooth(rng, positions, 5000))
        own = [roughness * smooth(rng, positions, 700) + rng.normal(0, 0.05) for _ in levels]
        methylated, calls = np.zeros((2, *levels.shape), np.int64)
        for i, level in enumerate(levels):
            private = own[i] if individuals is None else own[individuals[i]] + 0.1 * smooth(rng, positions, 700)
            logits = logit(level.clip(0.003, 0.997)) + private + rng.normal(0, 0.15, len(level))
            starts = rng.integers(
                -READ_LENGTH, positions[-1], int(depth * rng.uniform(0.6, 1.4) * positions[-1] / READ_LENGTH)
            )
            first, last = np.searchsorted(positions, starts), np.searchsorted(positions, starts + READ_LENGTH)
            read = np.repeat(np.arange(len(starts)), last - first)
            site = np.arange(len(read)) - np.repeat(np.cumsum(last - first) - last, last - first)
            # The factor undoes what the reads' leanings do to the mean.
            chance = expit(1.16 * logits[site] + rng.normal(0, 1, len(starts))[read])
            calls[i] = np.bincount(site, minlength=len(level))
            methylated[i] = np.bincount(site, rng.random(len(site)) < chance, len(level))
        return Counts(pd.DataFrame({"chrom": "chr1", "pos": positions}), methylated, calls)


def call_dmrs(sheet: Path, folder: Path | None = None, **settings: object) -> pd.DataFrame:
    output = (folder or sheet.parent) / "dmrs.parquet"
    dmr_call(samples=sheet, output=output, **settings)
    return read_table(output)


def dss_dmrs(sheet: Path, folder: Path, formula: str = "", term: str = "", p: float = 1e-5) -> pd.DataFrame:
    """See dss_sheet.R. It is slow, so a folder that has its result is left alone."""
    if not (result := folder / "dss.tsv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        script = Path(__file__).with_name("dss_sheet.R")
        subprocess.run(["Rscript", script, sheet, result, formula, term], check=True, capture_output=True)
    return pd.read_csv(result, sep="\t", dtype={"chrom": str}).query("p == @p")


def touches(dmrs: pd.DataFrame, truth: pd.DataFrame) -> np.ndarray:
    """Shaped (DMRs, changes)."""
    same = np.equal.outer(dmrs.chrom.to_numpy(object), truth.chrom.to_numpy(object)).astype(bool)
    starts, ends = (each.to_numpy(float)[:, None] for each in (dmrs.start, dmrs.end))
    return same & (starts < truth.end.to_numpy()) & (ends > truth.start.to_numpy())


def tally(dmrs: pd.DataFrame, truth: pd.DataFrame) -> np.ndarray:
    """Changes found, changes, false DMRs and DMRs."""
    met = touches(dmrs, truth)
    return np.array([met.any(axis=0).sum(), len(truth), (~met.any(axis=1)).sum(), len(dmrs)])


def cells(found: np.ndarray) -> str:
    return f"{found[0]} ({found[0] / found[1]:.0%}) | {found[2]} ({found[2] / max(found[3], 1):.1%})"
