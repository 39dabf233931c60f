"""What is reported of a DMR or a feature: the groups' means, the kind of change, and how many samples share it."""

import math
from collections.abc import Mapping

import numpy as np

from infometh.core.intervals import range_sums
from infometh.core.scores import COMETHYLATION, LEVEL, Means, UnitScores
from infometh.inference.regions import FALL, region_scores
from infometh.inference.search import Search

KINDS = ("shape", "mean", "entropy", "both")
DIRECTIONS = ("none", "hyper", "hypo")
AVERAGED = (
    "jsd", "dmml", "dnme", "mml_test", "mml_reference", "nme_test", "nme_reference",
    "observed_test", "observed_reference", "dnme_excess", "jsd_noise",
)  # fmt: skip
N_AVERAGE_SUMS = 2 * len(AVERAGED) + 2

# Chosen; they only name the kind of a DMR. The channel that did not find it counts from this score on.
_SECOND_CHANNEL_SCORE = -math.log(0.01)
_CLEAR_ENTROPY = 0.03


def average_sums(columns: Mapping[str, np.ndarray], first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """For runs of rows of a diff table, what averages_from needs. The sums of a run's pieces add up."""
    n_cpgs = columns["n_cpgs"]
    sums = np.zeros((len(first), N_AVERAGE_SUMS))
    sums[:, -2], sums[:, -1] = range_sums(n_cpgs, first, last), range_sums(columns["n_calls"], first, last)
    for i, name in enumerate(AVERAGED):
        if name in columns:
            weight = n_cpgs * np.isfinite(columns[name])
            sums[:, 2 * i] = range_sums(np.nan_to_num(columns[name]) * weight, first, last)
            sums[:, 2 * i + 1] = range_sums(weight, first, last)
    return sums


def averages_from(sums: np.ndarray) -> dict[str, np.ndarray]:
    """Means over CpGs; NaN without any."""
    with np.errstate(invalid="ignore"):
        means = (sums[:, :-2:2] / sums[:, 1:-2:2]).round(4).astype(np.float32) + np.float32(0)
    n_cpgs, n_calls = sums[:, -2:].T.astype(np.int64)
    return {"n_cpgs": n_cpgs, "n_calls": n_calls, **dict(zip(AVERAGED, means.T, strict=True))}


def describe(
    columns: Mapping[str, np.ndarray], units: UnitScores, block: int, search: Search, min_difference: float
) -> dict[str, np.ndarray]:
    """The rows of the DMR table for one block."""
    units = units.arranged(search.design)
    dmrs = search.regions(block, units)
    first, last, sign = dmrs.first, dmrs.last, np.where(dmrs.direction == FALL, -1, 1)
    means = averages_from(average_sums(columns, first, last))
    by_level = dmrs.channel == list(units.channels).index(LEVEL)
    level_score, comethylation_score = region_scores(units, search.tests, first, last)
    shift = means["observed_test"] - means["observed_reference"]
    in_mean = by_level | ((level_score > _SECOND_CHANNEL_SCORE) & (np.abs(shift) >= min_difference))
    in_comethylation = ~by_level | (comethylation_score > _SECOND_CHANNEL_SCORE)
    in_entropy = in_comethylation & (np.abs(means["dnme_excess"]) >= _CLEAR_ENTROPY)
    change = np.select([by_level, in_mean, in_entropy], [sign, shift, means["dnme_excess"]], 0)
    is_test = search.tests[0].permutations[0] > 0
    agreeing = [_agreeing(units.means(each, first, last), is_test, sign) for each in (LEVEL, COMETHYLATION)]
    n_agree, n_test = np.where(by_level, *agreeing)
    return {
        "chrom": columns["chrom"][first],
        "start": columns["start"][first],
        "end": columns["end"][last - 1],
        "score": np.round(-dmrs.log_expected / math.log(10), 2) + 0.0,
        "q_value": search.q_values(dmrs.log_expected),
        **{name: means.pop(name) for name in ("jsd", "dmml", "dnme")},
        **kind_and_direction(in_mean, in_entropy, change),
        "n_agree": n_agree,
        "n_test": n_test,
        **means,
    }


def kind_and_direction(in_mean: np.ndarray, in_entropy: np.ndarray, change: np.ndarray) -> dict[str, np.ndarray]:
    """As codes into KINDS and DIRECTIONS."""
    return {"kind": in_mean + 2 * in_entropy, "direction": (change > 0) + 2 * (change < 0)}


def _agreeing(means: Means, is_test: np.ndarray, sign: np.ndarray) -> np.ndarray:
    """How many test samples show at least half of the group's change, and how many have data; shape (2, regions)."""
    has_data = np.isfinite(means.variance)
    baseline = means.value[:, ~is_test].sum(axis=1) / has_data[:, ~is_test].sum(axis=1).clip(1)
    has_data = has_data[:, is_test]
    own = (means.value[:, is_test] - baseline[:, None]) * sign[:, None] * has_data
    n_test = has_data.sum(axis=1)
    return np.array([(own > np.maximum(own.sum(axis=1) / n_test.clip(1) / 2, 0)[:, None]).sum(axis=1), n_test])
