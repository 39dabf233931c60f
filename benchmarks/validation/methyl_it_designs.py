"""Error rates and power of dmg-glm under the designs of tests/methyl_it/designs.py, as a Markdown table.

PYTHONPATH=tests python benchmarks/validation/methyl_it_designs.py
"""

import tempfile
from itertools import product
from pathlib import Path

import pandas as pd

from methyl_it.designs import PLANS, analyse_plan

NULL_SETS, SIGNAL_SETS = 10, 3
TITLES = ("design", "reference", "contrast", "null: p < 0.05", "null: sets with a DMG", "power", "false DMGs")


def rows_of(plan, references, first_seed, folder):
    shares = [0.0] * NULL_SETS + [0.1] * SIGNAL_SETS
    tables = [
        analyse_plan(plan, seed, folder, share, references).assign(seed=seed, is_null=not share)
        for seed, share in enumerate(shares, first_seed)
    ]
    for table in tables:
        table.attrs = {}
    for contrast, genes in pd.concat(tables).groupby("contrast", observed=True):
        null, called = genes[genes.is_null], genes[~genes.is_null & (genes.significant == 1)]
        yield [
            contrast,
            f"{(null.p_value.dropna() < 0.05).mean():.1%}",
            f"{null.seed[null.significant == 1].nunique()} of {NULL_SETS}",
            f"{called.changed.sum() / genes.changed.sum():.1%}" if genes.changed.any() else "-",
            f"{(~called.changed).sum()} of {len(called)}",
        ]


if __name__ == "__main__":
    print("| " + " | ".join(TITLES) + " |\n" + "|---" * len(TITLES) + "|")
    for number, (name, references) in enumerate(product(PLANS, (3, 0)), 1):
        with tempfile.TemporaryDirectory() as folder:
            for row in rows_of(PLANS[name], references, 1000 * number, Path(folder)):
                print("| " + " | ".join([name, str(references or "none"), *row]) + " |", flush=True)
