"""Fit on half of the fragments of real samples and score MML on the other half. Prints a Markdown table.

python benchmarks/validation/fit_held_out.py ../shared/real/alignments [--splits 20]
"""

import argparse
import gzip
import tempfile
from pathlib import Path

import numpy as np

from infometh import call_methylation
from infometh.formats.tables.table import Table
from infometh.ising.model import six_counts
from infometh.ising.regions import OK, fit_regions
from infometh.ising.settings import FitSettings
from infometh.ising.sites import Sites
from infometh.ising.units import unit_statistics

DATA = {
    "human": [("human_wgbs/*.small.bam", "hg19_chr3.fa.gz"), ("human_wgbs/*.IGF2.bam", "hg19_chr11.fa.gz")],
    "Arabidopsis": [("arabidopsis/*.bsseeker2_pe.bam", "tair10.fa.gz")],
}
FEWEST_CALLS = 25
PREDICTORS = ("default", "published", "reads")


def read_fragments(bam: Path, genome: Path) -> tuple[Sites, np.ndarray]:
    """The sites, and a fragments × sites matrix with -1 for no call."""
    with tempfile.TemporaryDirectory() as folder:
        calls, patterns = Path(folder, "calls.parquet"), Path(folder, "patterns.pat.gz")
        call_methylation(bam, calls, genome=genome, patterns=patterns, raw=True)
        sites = Sites.from_columns(Table(calls).read())
        lines = [line.split() for line in gzip.decompress(patterns.read_bytes()).decode().splitlines()]
    reads = np.full((len(lines), len(sites.position)), -1, np.int8)
    for read, (_, first, pattern, _) in zip(reads, lines, strict=True):
        read[int(first) - 1 :][: len(pattern)] = ["TC".find(state) for state in pattern]
    return sites, np.repeat(reads, [int(line[3]) for line in lines], axis=0)


def errors(sites: Sites, reads: np.ndarray, seed: int) -> np.ndarray:
    """Each half scored on the other: a row per GU, with the error of each of PREDICTORS."""
    is_first = np.random.default_rng(seed).random(len(reads)) < 0.5
    covered = np.flatnonzero((reads >= 0).any(axis=0))
    halves = []
    for half in (reads[is_first], reads[~is_first]):
        counts = np.zeros_like(sites.counts)
        columns = np.union1d(covered, np.maximum(covered - 1, 0))  # an empty column still ends a run
        counts[columns] = six_counts(half[:, columns], len(columns))
        own = sites._replace(counts=counts)
        halves.append([unit_statistics(own, fit_regions(own, s), s) for s in map(FitSettings, PREDICTORS[:2])])
    rows = []
    for (default, published), (held_out, _) in (halves, halves[::-1]):
        scored = (held_out["n_calls"] >= FEWEST_CALLS) & (default["status"] == OK) & (published["status"] == OK)
        predictions = np.column_stack([default["mml"], published["mml"], default["observed"]])
        rows.append((predictions - held_out["observed"][:, None])[scored])
    return np.concatenate(rows)


def table_row(name: str, splits: list[np.ndarray]) -> str:
    pooled = np.concatenate(splits)
    default, published, reads = np.sqrt(np.mean(pooled**2, axis=0))
    by_split = [np.sqrt(np.mean(split[:, 0] ** 2)) for split in splits]
    far = " / ".join(f"{share:.1%}" for share in np.mean(np.abs(pooled[:, :2]) > 0.2, axis=0))
    # Two halves differ by the noise of both, and even the true level would differ from one by its own.
    cells = f"{default:.3f} ({min(by_split):.3f}-{max(by_split):.3f})", f"{published:.3f}", f"{reads / 2**0.5:.3f}", far
    return f"| {name} | {len(pooled) // (2 * len(splits))} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("alignments", type=Path)
    parser.add_argument("--splits", type=int, default=20)
    options = parser.parse_args()
    print("| sample | GUs | default (range over splits) | published | noise of the held-out half | off by over 0.2 |")
    print("|---" * 6 + "|")
    for organism, sources in DATA.items():
        samples = []
        for pattern, genome in sources:
            for bam in sorted(options.alignments.glob(pattern)):
                fragments = read_fragments(bam, bam.with_name(genome))
                samples.append([errors(*fragments, seed) for seed in range(options.splits)])
                if organism == "human":
                    print(table_row(bam.name.split(".")[0], samples[-1]))
        print(table_row(f"**{organism}, all four**", [np.concatenate(split) for split in zip(*samples, strict=True)]))


if __name__ == "__main__":
    main()
