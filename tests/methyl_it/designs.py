"""Studies with covariates, slopes, several groups and interactions, and the tools' verdict on them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from infometh import dimp_roc, dmg_glm, hellinger_weibull, read_table
from methyl_it.simulators import simulate


class Plan(NamedTuple):
    """The controls come first. `tested` and each of `nuisances` says how much of a change each sample has."""

    n_controls: int
    columns: dict
    options: dict
    tested: list
    nuisances: tuple = ()


_BATCH, _AGES = [0, 0, 0, 0, 0, 1, 0, 1, 1, 1, 1, 1], np.arange(20, 70, 5)
_MUTANT, _LATE = np.repeat([0, 1], 6), np.tile(np.repeat([0, 1], 3), 2)
PLANS = {
    "batch": Plan(6, {"batch": [f"b{each}" for each in _BATCH]}, {}, _MUTANT, (_BATCH,)),
    "pairs": Plan(4, {"patient": list("abcdabcd")}, {}, np.repeat([0, 1], 4), tuple(np.tile(np.eye(4), 2))),
    "slope": Plan(5, {"age": _AGES}, {"variable": "age"}, (_AGES - 20) / 45),
    "three groups": Plan(3, {"group": np.repeat(["control", "a", "b"], 3)}, {}, np.repeat([0, 0, 1], 3)),
    "interaction": Plan(
        6,
        {"genotype": np.where(_MUTANT, "mutant", "wt"), "time": np.where(_LATE, "late", "early")},
        {"design": "~ genotype*time"},
        _MUTANT * _LATE,
        (_MUTANT, _LATE),
    ),
}


def analyse_plan(plan, seed, folder, changed=0.0, references=0, n_genes=400):
    """A change moves all sites of a gene by up to 0.5. Each nuisance moves a fifth of the genes by up to 0.25.

    Returns the table with the columns `changed` and `shift`, the true change in level.
    """
    n, rng = len(plan.tested), np.random.default_rng([seed, 1])
    is_changed = rng.random(n_genes) < changed
    moves = np.outer(plan.tested, 0.5 * is_changed)
    for nuisance in plan.nuisances:
        moves += np.outer(nuisance, 0.25 * (rng.random(n_genes) < 0.2))
    moves = np.vstack([moves, np.zeros((references, n_genes))])
    study = simulate("correlated", seed, plan.n_controls, n - plan.n_controls, references, n_genes=n_genes, moves=moves)
    files, genes = study.write(folder)
    names = [path.stem for path in files["control"] + files["treatment"]]
    sheet = pd.DataFrame({"sample": names, "group": study.groups[:n], **plan.columns})
    others = pd.DataFrame({"sample": [path.stem for path in files.get("reference", [])], "group": "reference"})
    pd.concat([sheet, others]).to_csv(folder / "samples.csv", index=False)
    signal, dimps, dmgs = (folder / f"{name}.parquet" for name in ("signal", "dimps", "dmgs"))
    described = {"reference": files.get("reference"), "samples": folder / "samples.csv", "threads": 1}
    hellinger_weibull(files["control"], files["treatment"], signal, **described)
    dimp_roc(signal, dimps)
    dmg_glm(dimps, dmgs, genes=genes, **plan.options)
    table = read_table(dmgs)
    index = table.gene.str[1:].astype(int)
    table["changed"] = is_changed[index] & (table.contrast != "a-control")
    table["shift"] = (np.bincount(study.gene_of_site, study.room) / np.bincount(study.gene_of_site))[index]
    table["shift"] *= 0.5 * table.changed
    return table
