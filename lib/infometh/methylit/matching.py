"""Thinning reads so that, at every site, control and treatment have the same distribution of coverage.

Hellinger divergence grows with coverage, so the deeper group would otherwise look changed. Let Q(u) be the smaller
of the two groups' coverage quantiles at a site. A sample of rank r in a group of k is thinned to Q(u), with u drawn
evenly between r/k and (r + 1)/k. Both groups then follow Q exactly, whatever their sizes. With equal sizes this is
matching rank to rank.
"""

from typing import NamedTuple

import numpy as np

from infometh.core.intervals import position_keys
from infometh.core.kernel import kernel


class Matched(NamedTuple):
    """Each array has a row per sample and a column per site."""

    methylated: np.ndarray
    coverage: np.ndarray
    # The control of the same rank; a control's is itself.
    mate: np.ndarray
    # Marks equally many samples of each group, which have the very same coverages.
    paired: np.ndarray


def match_coverage(
    methylated: np.ndarray,
    coverage: np.ndarray,
    n_control: int,
    n_treatment: int,
    chrom: np.ndarray,
    start: np.ndarray,
    seed: int,
) -> Matched:
    """Thin copies of the counts. Rows are the controls, the treatments, then any external samples.

    The draws at a site depend only on its position and the seed.
    """
    matched = Matched(
        np.array(methylated, np.int32, order="C"),
        np.array(coverage, np.int32, order="C"),
        np.empty(coverage.shape, np.int16),
        np.zeros(coverage.shape, np.bool_),
    )
    states = position_keys(chrom, start).astype(np.uint64) ^ np.random.SeedSequence(seed).generate_state(1, np.uint64)
    _match(*matched, n_control, n_treatment, states)
    return matched


@kernel
def draw(state: np.uint64) -> tuple[np.uint64, float]:
    """SplitMix64: the next state, and a number in [0, 1)."""
    state += np.uint64(0x9E3779B97F4A7C15)
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, float(np.int64(bits >> np.uint64(32))) * 2.0**-32


@kernel
def _thin(methylated: int, coverage: int, target: int, state: np.uint64) -> tuple[np.uint64, int]:
    """The methylated reads among `target` reads drawn without replacement."""
    if methylated == 0 or methylated == coverage:
        return state, min(methylated, target)
    n_draws = min(target, coverage - target)
    left = methylated
    for drawn in range(n_draws):
        state, uniform = draw(state)
        left -= uniform * (coverage - drawn) < left
    return state, methylated - left if n_draws == target else left


@kernel
def _match(
    methylated: np.ndarray,
    coverage: np.ndarray,
    mate: np.ndarray,
    paired: np.ndarray,
    n_control: int,
    n_treatment: int,
    states: np.ndarray,
) -> None:
    n_samples, n_grouped = coverage.shape[0], n_control + n_treatment
    n_pairs = min(n_control, n_treatment)
    keys, quantiles = np.empty(n_samples), np.empty(n_samples)
    order = np.empty(n_samples, np.int64)
    for site in range(coverage.shape[1]):
        state = states[site]
        for sample in range(n_samples):
            state, tie_break = draw(state)
            keys[sample] = coverage[sample, site] + tie_break
        for sample in range(n_samples):
            first = 0 if sample < n_control else n_control if sample < n_grouped else sample
            size = n_control if sample < n_control else n_treatment if sample < n_grouped else 1
            rank = 0
            for other in range(first, first + size):
                rank += (keys[other] < keys[sample]) | ((keys[other] == keys[sample]) & (other < sample))
            order[first + rank] = sample
            state, uniform = draw(state)
            quantiles[sample] = (rank + uniform) / size
        state, offset = draw(state)
        for pair in range(n_pairs):
            quantile = (pair + (offset + 2.0**-33)) / n_pairs
            for sample in (order[int(quantile * n_control)], order[n_control + int(quantile * n_treatment)]):
                quantiles[sample] = quantile
                paired[sample, site] = True
        for sample in range(n_samples):
            control = order[int(quantiles[sample] * n_control)]
            treatment = order[n_control + int(quantiles[sample] * n_treatment)]
            mate[sample, site] = sample if sample < n_control else control
            own, target = int(keys[sample]), int(min(keys[control], keys[treatment]))
            if target < own:
                state, methylated[sample, site] = _thin(methylated[sample, site], own, target, state)
                coverage[sample, site] = target
