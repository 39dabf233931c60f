"""Error rates and power of hellinger-weibull, dimp-roc and dmg-glm, as Markdown tables.

PYTHONPATH=tests python benchmarks/validation/methyl_it_simulated.py SIMULATOR [--designs 3v3 ...] [--method published]

SIMULATOR is one of tests/methyl_it/simulators.py, or `human` or `plant` for methyl-sim.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np

from infometh import methyl_sim, read_table
from methyl_it.pipeline import analyse, with_truth
from methyl_it.simulators import simulate

TITLES = (
    "design", "treatment depth", "reference", "null: genes tested", "null: p < 0.05", "null: sets with a DMG",
    "null: sets with a site", "power", "false DMGs", "right direction", "confirmed sites", "false sites",
)  # fmt: skip


def gene_study(kind, folder, seed, controls, treatments, depth, has_signal, settings):
    settings = settings | {"changed": settings.get("changed", 0.1) * has_signal}
    study = simulate(kind, seed, controls, treatments, treatment_depth=depth, **settings)
    return *study.write(folder), lambda result: with_truth(result, study)


def methyl_sim_study(organism, folder, seed, controls, treatments, depth, has_signal, settings):
    methyl_sim(
        folder, organism=organism, genome_size=10_000_000 if organism == "human" else 1_000_000, controls=controls,
        treatments=treatments, references=3, treatment_depth=15 * depth, changes=["mean" if has_signal else "none"],
        write=["counts"], seed=seed, **settings,
    )  # fmt: skip
    files = {group: sorted(folder.glob(f"{group}*.gz")) for group in ("control", "treatment", "reference")}
    truth = read_table(folder / "truth.tsv")

    def add_truth(result):
        for rows in (result.genes, result.confirmed):
            if rows is not None:
                rows["shift"] = 0.0
                for change in truth.itertuples():
                    inside = (rows.chrom == change.chrom) & (rows.start < change.end) & (rows.end > change.start)
                    rows.loc[inside, "shift"] = change.dmml
        result.genes["changed"] = result.genes["shift"] != 0
        return result

    return files, next(folder.glob("genes.g*")), add_truth


def tally(totals, result, has_signal):
    genes, sites = result.genes, result.confirmed
    true = result.called[result.called.changed]
    counts = {"sets": 1, "tested": genes.p_value.notna().sum(), "small": (genes.p_value < 0.05).sum()}
    counts |= {"any": len(result.called) > 0, "called": len(result.called)}
    counts |= {"changed": genes.gene[genes.changed].nunique(), "found": true.gene.nunique(), "true": len(true)}
    counts["right"] = (true.direction == np.where(true["shift"] > 0, "hyper", "hypo")).sum()
    if sites is not None:
        counts |= {"site_sets": 1, "any_site": len(sites) > 0, "sites": len(sites)}
        counts["false_sites"] = (sites["shift"] == 0).sum()
    for name, count in counts.items():
        totals[has_signal][name] += count


def figures(totals, one_way):
    null, signal = totals[False], totals[True]

    def share(part, whole):
        return f"{100 * part / whole:.1f}%" if whole else "-"

    return [
        f"{null['tested'] / null['sets']:.0f}" if null["sets"] else "-",
        share(null["small"], null["tested"]),
        f"{null['any']} of {null['sets']}" if null["sets"] else "-",
        f"{null['any_site']} of {null['sets']}" if null["site_sets"] else "-",
        share(signal["found"], signal["changed"]),
        share(signal["called"] - signal["true"], signal["called"]),
        share(signal["right"], signal["true"] * one_way),
        f"{signal['sites'] / signal['site_sets']:.0f}" if signal["site_sets"] else "-",
        share(signal["false_sites"], signal["sites"]),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("simulator", choices=["independent", "correlated", "epialleles", "human", "plant"])
    parser.add_argument("--designs", nargs="+", default=["3v3", "2v2", "4v3", "8v8"])
    parser.add_argument("--depths", nargs="+", type=float, default=[1, 2.5])
    parser.add_argument("--null-sets", type=int, default=10)
    parser.add_argument("--signal-sets", type=int, default=3)
    parser.add_argument("--method", default="default")
    parser.add_argument("--settings", type=json.loads, default={}, help="further arguments of the simulator, as JSON")
    options = parser.parse_args()
    is_methyl_sim = options.simulator in ("human", "plant")
    make = methyl_sim_study if is_methyl_sim else gene_study
    one_way = is_methyl_sim or options.settings.get("change", "scattered") != "scattered"
    print("| " + " | ".join(TITLES) + " |\n" + "|---" * len(TITLES) + "|")
    for design, depth in product(options.designs, options.depths):
        controls, treatments = map(int, design.split("v"))
        totals = {reference: defaultdict(lambda: defaultdict(int)) for reference in (True, False)}
        for index, has_signal in enumerate([False] * options.null_sets + [True] * options.signal_sets):
            seed = int(f"{controls}{treatments}{10 * depth:02.0f}{index:03}")
            with tempfile.TemporaryDirectory() as name:
                folder = Path(name)
                files, genes, add_truth = make(
                    options.simulator, folder, seed, controls, treatments, depth, has_signal, options.settings
                )
                for with_reference, each in totals.items():
                    tally(each, add_truth(analyse(files, genes, folder, options.method, with_reference)), has_signal)
        for with_reference, each in totals.items():
            row = [design.replace("v", " v "), f"{depth:g}×", "3" if with_reference else "none"]
            print("| " + " | ".join(row + figures(each, one_way)) + " |", flush=True)


if __name__ == "__main__":
    main()
