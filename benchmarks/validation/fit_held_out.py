"""Fit on half of the molecules of real samples and score the fit on the other half. Prints a Markdown table.

python benchmarks/validation/fit_held_out.py ../shared/real
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import latent_classes
import numpy as np
from fit_simulated import DEFAULT, MANY_CPGS, chain_pmfs, with_counts

from infometh import call_methylation
from infometh.core.columns import concatenate, n_rows
from infometh.core.molecules import Misreading, Molecules, joined
from infometh.formats.tables.molecules import molecule_blocks
from infometh.formats.tables.table import Table
from infometh.heterogeneity.levels import count_levels
from infometh.ising.landscape import fit_landscape
from infometh.ising.levels import level_statistics
from infometh.ising.regions import OK
from infometh.ising.sites import Sites, grid_edges, sum_between
from infometh.ising.units import unit_statistics

WGBS, COLON = "alignments/human_wgbs", "cohorts/colon_pairs"
TECHNICAL, MOUSE = "cohorts/human_technical_10", "cohorts/ont_mouse_haplotypes"
# The folder, the genome, a pattern for each sample's files, and the number of splits.
DATA = {
    "H19, left ventricle": (WGBS, "hg19_chr11.fa.gz", ["*.IGF2.bam"], 20),
    **{name.lower(): (WGBS, "hg19_chr3.fa.gz", [f"{name}*.bam"], 20) for name in ("Lung", "Pancreas", "Sigmoid")},
    **{
        f"colon_pairs, patients {first} and {first + 1}": (
            COLON, "genome.fa.gz", [f"{tissue}{i}.pat.gz" for tissue in ("NORM", "CRC") for i in (first, first + 1)], 1
        )
        for first in (1, 3)
    },
    "human_technical_10, pooled": (TECHNICAL, "genome.fa.gz", ["*.pat.gz"], 1),
    "ont_mouse_haplotypes, pooled": (MOUSE, "genome.fa.gz", [f"mouse{i}*.pat.gz" for i in (1, 2, 3)], 2),
    "Arabidopsis": ("alignments/arabidopsis", "tair10.fa.gz", [f"AT3{i}.bsseeker2_pe.bam" for i in (1, 3, 5, 7)], 1),
}  # fmt: skip
FEWEST_CALLS = 25


def read_molecules(files: Sequence[Path], genome: Path) -> tuple[Sites, Molecules]:
    """The cells of the grid that have a molecule. The calls are taken as they were read."""
    with tempfile.TemporaryDirectory() as folder:
        call_methylation(files, Path(folder, "calls.parquet"), genome=genome, raw=True)
        blocks, parts = zip(*molecule_blocks(Table(Path(folder, "calls.parquet"))), strict=True)
    shifts = np.cumsum([0, *map(n_rows, blocks[:-1])])
    molecules = joined([own._replace(first=own.first + shift) for own, shift in zip(parts, shifts, strict=True)])
    sites = Sites.from_columns(concatenate(blocks))
    edges, n = grid_edges(sites, DEFAULT.region_size), len(sites.position)
    spanning = np.cumsum(np.bincount(molecules.first, minlength=n + 1) - np.bincount(molecules.ends, minlength=n + 1))
    kept = np.repeat(sum_between(spanning[:-1], edges) > 0, np.diff(edges))
    return Sites(*(values[kept] for values in sites)), molecules._replace(first=np.cumsum(kept)[molecules.first] - 1)


def scores(sites: Sites, molecules: Molecules, seed: int, with_rival: bool = True) -> Counter[str]:
    """Sums from each half scored on the other."""
    in_first, totals = np.random.default_rng(seed).binomial(molecules.count, 0.5), Counter()
    halves = [molecules._replace(count=own).take(np.flatnonzero(own)) for own in (in_first, molecules.count - in_first)]
    for fitted, held_out in (halves, halves[::-1]):
        own, other = (with_counts(sites, half, Misreading()) for half in (fitted, held_out))
        landscape = fit_landscape(own, DEFAULT, fitted)
        units, edges = unit_statistics(landscape, DEFAULT), landscape.edges
        level_edges, has_value = edges + np.arange(len(edges)), units["status"] == OK
        levels = count_levels(held_out, edges) * np.repeat(
            has_value & (units["n_cpgs"] >= MANY_CPGS), np.diff(level_edges)
        )
        spanning, is_pure = sum_between(levels, level_edges), np.zeros(len(levels))
        is_pure[level_edges[:-1]] = is_pure[level_edges[1:] - 1] = 1
        predictions = {"default": landscape.pmfs, "chain": chain_pmfs(own), "classes": np.ones(len(levels))}
        cells = (sites.position // DEFAULT.gu_size + (sites.chrom.astype(np.int64) << 32))[edges[:-1]]
        for unit in np.flatnonzero(spanning) if with_rival else ():
            own_levels = slice(level_edges[unit], level_edges[unit + 1])
            predictions["classes"][own_levels] = latent_classes.level_pmf(fitted, edges, cells, unit)

        n_calls = sum_between(other.calls(), edges)
        is_deep = has_value & (n_calls >= FEWEST_CALLS)
        observed = sum_between(other.methylated_calls(), edges)[is_deep] / n_calls[is_deep]
        totals.update({"molecules": levels.sum(), "pure": levels @ is_pure, "units": is_deep.sum()})
        # Two halves differ by the noise of both.
        totals["noise"] += np.sum((units["observed"][is_deep] - observed) ** 2) / 2
        for name, pmfs in predictions.items():
            totals[f"{name} bits"] -= levels[levels > 0] @ np.log2(pmfs[levels > 0] + 1e-12)
            totals[f"{name} pure"] += spanning @ sum_between(np.nan_to_num(pmfs) * is_pure, level_edges)
            totals[f"{name} error"] += np.sum((level_statistics(pmfs, edges)[0][is_deep] - observed) ** 2)
    return totals


def table_row(name: str, totals: Counter[str], n_splits: int) -> str:
    bits = (totals[f"{model} bits"] / totals["molecules"] for model in ("default", "chain", "classes"))
    pure = (totals[key] / totals["molecules"] for key in ("pure", "default pure", "chain pure"))
    errors = (np.sqrt(totals[key] / totals["units"]) for key in ("default error", "chain error", "noise"))
    cells = [" / ".join(f"{value:.{digits}f}" for value in own) for own, digits in ((bits, 3), (pure, 2), (errors, 3))]
    return f"| {name} | {totals['molecules'] / n_splits:,.0f} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("real", type=Path)
    real = parser.parse_args().real
    titles = (
        "bits: default / chain / classes",
        "all or none: seen / default / chain",
        "RMSE of MML: default / chain / noise",
    )
    print(f"| sample | molecules | {' | '.join(titles)} |\n" + "|---" * 5 + "|")
    wgbs: Counter[str] = Counter()
    for name, (folder, genome, patterns, n_splits) in DATA.items():
        totals: Counter[str] = Counter()
        for pattern in patterns:
            sample = read_molecules(sorted((real / folder).glob(pattern)), real / folder / genome)
            for seed in range(100, 100 + n_splits):
                totals.update(scores(*sample, seed))
        print(table_row(name, totals, n_splits), flush=True)
        wgbs.update(totals if folder == WGBS else {})
    print(table_row("the first four together", wgbs, 20))


if __name__ == "__main__":
    main()
