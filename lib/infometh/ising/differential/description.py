"""What is reported of a DMR or a feature: the groups' means, the kind of change, and how many samples share it."""

import math
from collections.abc import Mapping

import numpy as np

from infometh.core.intervals import range_sums
from infometh.ising.differential.search import LEVEL, LINKAGE, Regions, Search
from infometh.ising.differential.windows import Evidence, Means

KINDS = ("shape", "mean", "entropy", "both")
DIRECTIONS = ("none", "hyper", "hypo")
AVERAGED = (
    "jsd", "dmml", "dnme", "mml_test", "mml_reference", "nme_test", "nme_reference",
    "observed_test", "observed_reference", "dnme_excess", "jsd_noise",
)  # fmt: skip
N_SUMS = 2 * len(AVERAGED) + 2

# The channel that did not find a DMR counts from this score on.
_SECOND_CHANNEL_SCORE = -math.log(0.01)
_CLEAR_ENTROPY = 0.03


def average_sums(columns: Mapping[str, np.ndarray], first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """For runs of rows of a diff table, what averages_from needs. The sums of a run's pieces add up."""
    n_cpgs = columns["n_cpgs"]
    sums = np.zeros((len(first), N_SUMS))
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
    columns: Mapping[str, np.ndarray], evidence: Evidence, search: Search, dmrs: Regions
) -> dict[str, np.ndarray]:
    """The rows of the DMR table."""
    first, last, channel, sign = dmrs.first, dmrs.last, dmrs.track // 2, 1 - 2 * (dmrs.track % 2)
    means = averages_from(average_sums(columns, first, last))
    shows = (search.scores(evidence, first, last) > _SECOND_CHANNEL_SCORE) | (channel == [[LEVEL], [LINKAGE]])
    shift = means["observed_test"] - means["observed_reference"]
    in_mean = (channel == LEVEL) | (shows[LEVEL] & (np.abs(shift) >= search.min_difference))
    in_entropy = shows[LINKAGE] & (np.abs(means["dnme_excess"]) >= _CLEAR_ENTROPY)
    change = np.select([channel == LEVEL, in_mean, in_entropy], [sign, shift, means["dnme_excess"]], 0)
    agreeing = [_agreeing(evidence.means(each, first, last), search, sign) for each in (LEVEL, LINKAGE)]
    n_agree, n_test = np.where(channel == LEVEL, *agreeing)
    return {
        "chrom": columns["chrom"][first],
        "start": columns["start"][first],
        "end": columns["end"][last - 1],
        "score": np.round(-dmrs.log_expected / math.log(10), 2) + 0.0,
        "q_value": search.q_values(dmrs.log_expected),
        **{name: means.pop(name) for name in ("jsd", "dmml", "dnme")},
        "kind": in_mean + 2 * in_entropy,
        "direction": (change > 0) + 2 * (change < 0),
        "n_agree": n_agree,
        "n_test": n_test,
        **means,
    }


def _agreeing(means: Means, search: Search, sign: np.ndarray) -> np.ndarray:
    """How many test samples show at least half of the group's change, and how many have data; shape (2, regions)."""
    has_data, is_test = np.isfinite(means.variance), search.labels > 0
    baseline = means.value[:, ~is_test].sum(axis=1) / has_data[:, ~is_test].sum(axis=1).clip(1)
    has_data = has_data[:, is_test]
    own = (means.value[:, is_test] - baseline[:, None]) * sign[:, None] * has_data
    n_test = has_data.sum(axis=1)
    return np.array([(own > np.maximum(own.sum(axis=1) / n_test.clip(1) / 2, 0)[:, None]).sum(axis=1), n_test])
