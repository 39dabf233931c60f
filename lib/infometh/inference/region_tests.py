"""Tests of given features, such as promoters, on the same scores and variation as the search for DMRs."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from infometh.core.design import Design
from infometh.core.intervals import Located, expand_ranges
from infometh.core.scores import Means
from infometh.inference.calibration import Calibration
from infometh.inference.effects import effect
from infometh.inference.least_squares import least_squares
from infometh.inference.variation import Inflation, fit_variation
from infometh.inference.windows import SHADOW_SHARE, least_square

# Chosen. A feature is tested whole and in quarters that overlap by half, so that no change is averaged away.
_PART_EDGES = np.array([(0, 8), *((i, i + 2) for i in range(7))]) / 8
_PART_SHARES = np.array([0.5, *[0.5 / 7] * 7])
_SHORTEST_DIVIDED = 1200  # a quarter is then two units
_LEARNING_WINDOWS = 10_000  # only saves time
# Chosen. With fewer, each gives one part to learn from: its overlapping parts would vouch for their own variation.
_FEW_FEATURES = 5
# Chosen. Few reads can give a difference of exactly 0, which must not cancel everything else.
_LARGEST_P = 0.99
# Chosen. Conversion alone moves a group's level by about this much at any depth: low rates are not corrected, and
# real methylation can inflate a measured one.
_TECHNICAL_SD = 0.004
# Chosen. Normal scores beyond this are not the bulk, and a trend counts half when it rests on this many features.
_BULK = 3.0
_TREND_RIDGE = 50.0


class Parts(NamedTuple):
    """Intervals, the feature that each belongs to, and its weight there."""

    chrom: np.ndarray
    start: np.ndarray
    end: np.ndarray
    feature: np.ndarray
    share: np.ndarray


def parts_of(features: Located) -> Parts:
    width = features.end - features.start
    feature, part = expand_ranges(np.zeros_like(width), np.where(width < _SHORTEST_DIVIDED, 1, len(_PART_SHARES)))
    start, end = (features.start[feature] + (width[feature] * edge[part]).astype(np.int64) for edge in _PART_EDGES.T)
    return Parts(features.chrom[feature], start, end, feature, _PART_SHARES[part])


def score_features(
    parts: Parts, channels: Iterable[tuple[Means, float]], traits: np.ndarray, design: Design, inflation: Inflation
) -> np.ndarray:
    """Each feature's p-value and its score, -ln p before calibration; NaN where the data cannot tell.

    `channels` gives the means of the parts in each channel, and its share of the weight. `traits` has a row per
    feature, with positive numbers that must not decide its rank, such as depth. The parts'
    p-values are joined by Liu and Xie's (2020) Cauchy combination, which stays close to uniform however many they are
    and however they are correlated.
    """
    weights, totals = np.zeros(len(traits)), np.zeros((len(design.permutations), len(traits)))
    for means, channel_share in channels:
        is_tested = least_squares(means.value, 1 / means.variance, design).tested_df()[0] > 0
        weights += np.bincount(parts.feature, is_tested * parts.share * channel_share, len(traits))
        for permutation, rows, p_values in _part_p_values(parts, means, is_tested, design, inflation):
            cauchy = channel_share * parts.share[rows] / np.tan(np.pi * np.minimum(p_values, _LARGEST_P))
            np.add.at(totals[permutation], parts.feature[rows], cauchy)
    has_data = weights > 0
    found = np.full((2, len(traits)), np.nan)
    if has_data.any():
        combined = np.arctan2(weights[has_data], totals[:, has_data]) / np.pi
        scores = _level_scores(combined, np.log(traits[has_data]))
        log_expected = Calibration(has_data.sum(), list(scores[1:])).log_expected(scores[0])
        found[:, has_data] = np.minimum(np.exp(log_expected) / has_data.sum(), 1), scores[0]
    return found


def _part_p_values(
    parts: Parts, means: Means, is_tested: np.ndarray, design: Design, inflation: Inflation
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """A permutation, some parts and their p-values. Variation is learnt among the parts of about one length."""
    sizes = np.rint(np.log2(np.maximum(parts.end - parts.start, 250) / 1000))
    for size in np.unique(sizes[is_tested]):
        alike = np.flatnonzero((sizes == size) & is_tested)
        firsts = alike[np.unique(parts.feature[alike], return_index=True)[1]]
        examples = means.take(firsts if len(firsts) < _FEW_FEATURES else alike[:: len(alike) // _LEARNING_WINDOWS + 1])
        variation = fit_variation(examples, design, 1000 * 2**size, inflation)
        for rows in np.array_split(alike, len(alike) // _LEARNING_WINDOWS + 1):
            own = means.take(rows)
            weight = variation.typical_weights(own)
            squares = least_squares(own.value, weight, design, design.permutations).explained()
            difference = np.abs(effect(own.value, weight, design)) * design.span * own.spread
            least_p = np.nan_to_num(2 * ndtr(-difference / _TECHNICAL_SD))
            is_shadow = (squares[0] > least_square(design.n_tested)) & (squares[0] >= SHADOW_SHARE * squares)
            for i, permuted in enumerate(design.permuted):
                usable = rows[~is_shadow[i]] if i else rows
                yield i, usable, np.maximum(variation.p_values(means.take(usable), permuted), 0.0 if i else least_p)


def _level_scores(p_values: np.ndarray, traits: np.ndarray) -> np.ndarray:
    """-ln p, (permutations, features), without its trend in the traits.

    The tests are cautious where reads are few, which would push such features down the list. The trend of the normal
    scores is taken from the permutations, or from the bulk of the features if there is none.
    """
    normal = -ndtri(p_values)
    null = (normal[1:] if len(normal) > 1 else normal).clip(-_BULK, _BULK).mean(axis=0)
    centred = (traits - traits.mean(axis=0)) / (traits.std(axis=0) + 1e-6)
    terms = np.hstack([centred, centred**2 - (centred**2).mean(axis=0)]).clip(-_BULK, _BULK)
    slopes = np.linalg.solve(terms.T @ terms + _TREND_RIDGE * np.eye(terms.shape[1]), terms.T @ (null - null.mean()))
    return -log_ndtr(terms @ slopes - normal)
