"""Methyl-IT's own gene test, which compares two groups."""

from dataclasses import replace

import numpy as np

from infometh.commands.dmg_glm import DmgGlm
from infometh.core.contrasts import Contrasts, contrasts_of
from infometh.core.errors import SettingError
from infometh.core.samples import Samples
from infometh.methylit import published_glm
from infometh.methylit.genes import group_means


def two_groups(samples: Samples, settings: DmgGlm) -> Contrasts:
    """No column of the sheet is adjusted for unasked, not even `pair`."""
    choice = settings.choice
    if choice.covariates is None and choice.formula is None:
        choice = choice._replace(covariates=["none"])
    unpaired = Samples(replace(each, columns={**each.columns, "pair": ""}) for each in samples)
    contrasts = contrasts_of(unpaired, choice)
    design, *others = contrasts.designs
    is_adjusted = contrasts.record["covariates"] or design.blocks.any() or design.n_members < len(samples)
    if others or is_adjusted or design.sides != unpaired.by_role():
        raise SettingError(
            "--method published compares the controls with one other group, and adjusts for nothing. "
            "Use the default method for this design."
        )
    if any(each.pair for each in samples):
        contrasts.notes.append("The published method takes no account of pairs.")
    return contrasts


def testable(counts: np.ndarray, treated: np.ndarray, kilobases: np.ndarray, settings: DmgGlm) -> np.ndarray:
    kept = published_glm.keep_genes(counts, treated, settings.min_count)
    means = group_means(counts, np.flatnonzero(~treated), np.flatnonzero(treated))
    kept &= means.max(axis=0) / kilobases >= settings.min_per_kb
    return kept if settings.max_cv is None else kept & (published_glm.variation(counts, treated) <= settings.max_cv)
