"""The three steps in a row, and their results set against a simulation's truth."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from infometh import dimp_roc, dmg_glm, hellinger_weibull
from infometh.formats.frames import read_table


@dataclass
class Result:
    genes: pd.DataFrame
    confirmed: pd.DataFrame | None

    @property
    def called(self):
        return self.genes[self.genes.significant == 1]


def analyse(files, genes, folder, method="default", with_reference=True, **gene_options):
    reference = files.get("reference") if with_reference else None
    signal, dimps, dmgs = (folder / f"{name}.parquet" for name in ("signal", "dimps", "dmgs"))
    confirmed = folder / "confirmed.parquet" if reference and method == "default" else None
    hellinger_weibull(files["control"], files["treatment"], signal, reference=reference, method=method)
    dimp_roc(signal, dimps, confirmed=confirmed, method=method)
    dmg_glm(dimps, dmgs, genes=genes, method=method, **gene_options)
    return Result(read_table(dmgs), confirmed and read_table(confirmed))


def with_truth(result, study):
    """Add the column `shift`, the true change in level, and to genes `changed`."""
    index = result.genes.gene.str[1:].astype(int)
    result.genes["changed"] = study.changed_genes[index]
    result.genes["shift"] = np.bincount(study.gene_of_site, study.shift)[index]
    if result.confirmed is not None:
        result.confirmed["shift"] = study.shift[np.searchsorted(study.position, result.confirmed.start)]
    return result


def analyse_study(study, folder, **options):
    return with_truth(analyse(*study.write(folder), folder, **options), study)
