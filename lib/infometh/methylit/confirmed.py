"""Sites with a false discovery rate, by the knockoff filter (Barber and Candès 2015, Annals of Statistics 43:2055).

A site's contrast W is how far the treatments are from the reference, less how far the controls are. Where nothing
changed, its sign is a coin toss, so the negative contrasts count the false ones among the positive.
"""

import numpy as np

from infometh.core.intervals import position_keys

# Chosen: sites within this many bases count as one event.
WINDOW = 1000


def contrast(z: np.ndarray, paired: np.ndarray, n_control: int, treatment_noise: float) -> np.ndarray:
    """W per site, from signed root divergences with a row per sample. Treatments are scaled down by their noise."""
    z = z * paired
    n_pairs = paired[:n_control].sum(axis=0)
    return (np.abs(z[n_control:].sum(axis=0)) / treatment_noise - np.abs(z[:n_control].sum(axis=0))) / n_pairs


def knockoff_threshold(contrasts: np.ndarray, fdr: float) -> float:
    """The least t > 0 with (1 + #{W ≤ -t}) / #{W ≥ t} ≤ fdr, or infinity."""
    positive, negative = np.sort(contrasts[contrasts > 0]), np.sort(-contrasts[contrasts < 0])
    n_positive = len(positive) - np.searchsorted(positive, positive)
    n_negative = len(negative) - np.searchsorted(negative, positive)
    return float(positive[1 + n_negative <= fdr * n_positive].min(initial=np.inf))


def confirmation_threshold(chrom: np.ndarray, start: np.ndarray, contrasts: np.ndarray, fdr: float) -> float:
    """A threshold that holds for sites and also for windows, each standing for its strongest site.

    Neighbouring sites vary together, so one chance event can supply enough positive sites to pass the filter.
    Sites must be in genome order.
    """
    if not len(contrasts):
        return np.inf
    firsts = np.flatnonzero(np.diff(position_keys(chrom, start // WINDOW), prepend=-1))
    highest, lowest = np.maximum.reduceat(contrasts, firsts), np.minimum.reduceat(contrasts, firsts)
    by_window = knockoff_threshold(np.where(highest > -lowest, highest, lowest), fdr)
    return knockoff_threshold(contrasts[np.abs(contrasts) >= by_window], fdr)
