"""The public cohorts as count tables, with tiles for genes."""

import numpy as np
import pandas as pd

from infometh import dimp_roc, dmg_glm, hellinger_weibull, read_table


def groups_of(folder):
    """The CG count tables of each group."""
    sheet = pd.read_csv(folder / "samples.csv")
    sheet["path"] = [folder / name for name in sheet.get("counts", sheet.file)]
    sheet = sheet[~sheet.file.str.contains("CHG")]
    return {group: list(rows.path) for group, rows in sheet.groupby("group", sort=False)}


def write_tiles(paths, path, width=2000):
    """Every tile in which one of these tables has a site."""
    tables = [pd.read_csv(each, sep="\t", header=None, usecols=[0, 1], skiprows=1, dtype={0: str}) for each in paths]
    sites = pd.concat(tables)
    tiles = pd.DataFrame({"chrom": sites[0], "start": sites[1] // width * width}).drop_duplicates()
    tiles.assign(end=tiles.start + width).to_csv(path, sep="\t", header=False, index=False)
    return path


def dmgs(control, treatment, tiles, folder):
    signal, dimps, genes = (folder / f"{name}.parquet" for name in ("signal", "dimps", "dmgs"))
    hellinger_weibull(control, treatment, signal, context="CG", threads=1)
    dimp_roc(signal, dimps)
    dmg_glm(dimps, genes, genes=tiles)
    return read_table(genes)


def random_splits(paths, size, n_splits, seed):
    """Distinct pairs of disjoint sets of `size` paths; fewer if there are no more."""
    rng, found = np.random.default_rng(seed), {}
    for _ in range(50 * n_splits if 2 * size <= len(paths) else 0):
        order = [paths[i] for i in rng.permutation(len(paths))]
        found[tuple(sorted(order[:size])), tuple(sorted(order[size : 2 * size]))] = None
    return list(found)[:n_splits]
