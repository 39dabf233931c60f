"""Differences between the level distributions of two samples or groups (Jenkinson 2018): JSD, dMML, DMU and DEU."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from infometh.core.kernel import kernel
from infometh.core.missing import mean_of_known
from infometh.ising.landscape import Landscape
from infometh.ising.settings import FitSettings
from infometh.ising.units import distances, unit_statistics

SENSITIVITY = ("esi", "msi", "cap", "rde")
DMU_THRESHOLD = 0.55
_DEU_CUTS = (0.05, 0.3, 0.5)


class Profile(NamedTuple):
    """A sample or a group on the units of a block: its PMFs end to end, and its statistics. NaN is unreported."""

    pmfs: np.ndarray
    statistics: dict[str, np.ndarray]


def profile(landscape: Landscape, settings: FitSettings, sensitivity: bool = False) -> Profile:
    statistics = unit_statistics(landscape, settings, sensitivity)
    pmfs = np.where(np.repeat(np.isnan(statistics["mml"]), np.diff(landscape.edges) + 1), np.nan, landscape.pmfs)
    return Profile(pmfs, {name: statistics[name] for name in ("mml", "nme", *(SENSITIVITY if sensitivity else ()))})


def mean_profile(profiles: Sequence[Profile]) -> Profile:
    statistics = {name: mean_of_known([each.statistics[name] for each in profiles]) for name in profiles[0].statistics}
    return Profile(mean_of_known([each.pmfs for each in profiles]), statistics)


def differences(
    first: Profile, second: Profile, edges: np.ndarray, dmu_threshold: float = DMU_THRESHOLD
) -> dict[str, np.ndarray]:
    """Every differential statistic, first minus second."""
    columns = {"jsd": distances(first.pmfs, second.pmfs, edges)}
    columns |= {f"d{name}": values - second.statistics[name] for name, values in first.statistics.items()}
    columns["dmu"] = np.empty(len(edges) - 1)
    _fill_methylation_classes(first.pmfs, second.pmfs, edges, dmu_threshold, columns["dmu"])
    return columns | {"deu": entropy_classes(columns["dnme"])}


def entropy_classes(dnme: np.ndarray) -> np.ndarray:
    """DEU."""
    return np.sign(dnme) * np.searchsorted(_DEU_CUTS, np.abs(dnme), "right") + 0.0


@kernel
def _fill_methylation_classes(
    first: np.ndarray, second: np.ndarray, edges: np.ndarray, threshold: float, dmu: np.ndarray
) -> None:
    """DMU, from the distribution of the difference of two independent levels."""
    for unit in range(len(dmu)):
        n, offset = edges[unit + 1] - edges[unit], edges[unit] + unit
        far_below = below = same = above = far_above = 0.0
        for i in range(n + 1):
            for j in range(n + 1):
                chance = first[offset + i] * second[offset + j]
                # In whole numbers, so that rounding cannot move a difference that lies on a cut.
                is_far, is_near = 20 * abs(i - j) >= 11 * n, 10 * abs(i - j) < n
                if is_near:
                    same += chance
                elif i < j:
                    below += chance
                    far_below += chance * is_far
                else:
                    above += chance
                    far_above += chance * is_far
        if same > threshold:
            dmu[unit] = 0.0
        elif below > threshold * (1.0 - same):
            dmu[unit] = -1.0 - (below > threshold) - (far_below > threshold and n > 1)
        elif above > threshold * (1.0 - same):
            dmu[unit] = 1.0 + (above > threshold) + (far_above > threshold and n > 1)
        else:
            dmu[unit] = math.nan
