"""The Methyl-IT tools on public data.

PYTHONPATH=tests python benchmarks/validation/methyl_it_real.py ../shared
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from infometh import read_table
from methyl_it.cohorts import dmgs, groups_of, random_splits, write_tiles
from methyl_it.pipeline import analyse

SHUFFLES = 20
SPLITS = 10


def met1(shared, folder):
    source = shared / "real/counts/arabidopsis_wt_vs_met1"
    files = {"control": source / "WT.CX_report.txt.gz", "treatment": source / "met1-3.CX_report.txt.gz"}
    genes = analyse(files, shared / "real/annotations/tair10_genes_only.gtf", folder).genes
    for context, result in genes.attrs["details"]["contexts"].items():
        levels = {name: sample["level"] for name, sample in result["samples"].items()}
        print("met1", context, "levels", levels, "DIMPs", result["dimps"]["met1-3"])


def imr90(shared, folder):
    source = shared / "real/counts/human_imr90_vs_h1"
    files = {"control": sorted(source.glob("h1_*")), "treatment": sorted(source.glob("imr90_*"))}
    result = analyse(files, shared / "real/annotations/refseq_hg18_chr21.bed6", folder)
    regions = pd.read_csv(source / "expected_dmrseq_regions.tsv", sep="\t").query("qval < 0.05")

    def inside(positions):
        return (positions.to_numpy()[:, None] >= regions.start.to_numpy()) & (
            positions.to_numpy()[:, None] <= regions.end.to_numpy()
        )

    sites = inside(pd.read_csv(files["control"][0], sep="\t", header=None)[1]).any(axis=1)
    print(f"imr90: {len(regions)} regions hold {sites.mean():.1%} of the CpGs")
    for group, dimps in read_table(folder / "dimps.parquet").groupby("group", observed=True):
        hits = inside(dimps.end)
        site, region = np.nonzero(hits)
        agree = np.sign(dimps.tv.to_numpy()[site]) == np.sign(regions.beta.to_numpy()[region])
        print(
            f"  {group}: {len(dimps)} DIMPs, {hits.any(axis=1).mean():.1%} in regions, {agree.mean():.1%} of those "
            f"with dmrseq's sign; {hits.any(axis=0).sum()} regions have one"
        )
    print("  genes tested", result.genes.p_value.notna().sum(), result.called.direction.value_counts().to_dict())


def shuffled_rrbs(shared, folder):
    paths = sorted((shared / "real/counts/rrbs_16_samples").glob("s*.gz"))
    windows = pd.read_csv(shared / "reference/methyl-it/real-rrbs/input/genes.tsv", sep="\t")
    windows.assign(start=windows.start - 1).iloc[:, :3].to_csv(
        folder / "windows.bed", sep="\t", header=False, index=False
    )
    print("| design | reference | windows tested | p < 0.05 | shuffles with a DMG | with a confirmed site |")
    for size, n_reference in ((8, 0), (6, 4), (3, 3), (3, 0), (2, 0)):
        p_values, with_genes, with_sites = [], 0, 0
        for seed in range(SHUFFLES):
            order = list(np.random.default_rng(seed).permutation(paths))
            files = {
                "control": order[:size],
                "treatment": order[size : 2 * size],
                "reference": order[2 * size :][:n_reference],
            }
            result = analyse(files, folder / "windows.bed", folder)
            p_values += result.genes.p_value.dropna().tolist()
            with_genes += len(result.called) > 0
            with_sites += result.confirmed is not None and len(result.confirmed) > 0
        print(
            f"| {size} v {size} | {n_reference or 'none'} | {len(p_values) / SHUFFLES:.1f} | "
            f"{np.mean(np.less(p_values, 0.05)):.1%} | {with_genes} of {SHUFFLES} | "
            f"{f'{with_sites} of {SHUFFLES}' if n_reference else '-'} |"
        )


def tissues(shared, folder):
    print("| contrast | tiles tested | DMGs | tiles that differ by over 0.3 | of those, DMGs |")
    for name, *patterns in (("mouse_allc", "*FB*", "*HT*"), ("human_imr90_vs_h1", "h1_*", "imr90_*")):
        control, treatment = (sorted((shared / "real/counts" / name).glob(each)) for each in patterns)
        genes = dmgs(control, treatment, write_tiles(control, folder / "tiles.bed", 500), folder)
        plain = genes.significant[genes.level_difference.abs() > 0.3]
        print(f"| {name} | {genes.p_value.count()} | {genes.significant.sum()} | {len(plain)} | {plain.sum()} |")


def cohort_splits(shared, folder):
    print("| cohort | design | tiles tested | p < 0.05 | splits with a DMG |")
    for cohort in sorted((shared / "real/cohorts").glob("*/")):
        groups = list(groups_of(cohort).values())
        tiles = write_tiles(groups[0], folder / "tiles.bed")
        for size in (2, 3, 5):
            n_splits = SPLITS * 2 // len(groups) if size == 2 else SPLITS // len(groups)
            splits = [split for paths in groups for split in random_splits(paths, size, n_splits, seed=size)]
            if tables := [dmgs(*split, tiles, folder) for split in splits]:
                p_values = np.concatenate([each.p_value.dropna() for each in tables])
                n_found = sum(each.significant.any() for each in tables)
                print(
                    f"| {cohort.name} | {size} v {size} | {len(p_values) / len(tables):.0f} | "
                    f"{np.mean(p_values < 0.05):.1%} | {n_found} of {len(tables)} |"
                )


if __name__ == "__main__":
    for check in (met1, imr90, tissues, cohort_splits, shuffled_rrbs):
        with tempfile.TemporaryDirectory() as name:
            check(Path(sys.argv[1]), Path(name))
