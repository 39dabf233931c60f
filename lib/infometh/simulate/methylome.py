"""The true methylation of a sample: the law that its molecules are drawn from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from infometh.core.kernel import kernel

CELL_TYPE_SHARES = np.array([0.6, 0.25, 0.15])
ISING_REGION = 3000

# How far along a molecule, in bases, a site remembers the state of the one before.
_MEMORY, _DISORDERED_MEMORY, _ORDERED_MEMORY = 60.0, 15.0, 1500.0
_ORDERED_COUPLING = 1.2


class Change(NamedTuple):
    """A planted difference between treatment and control. `gene` is the gene it was put on, or ''."""

    start: int
    end: int
    kind: str
    dmml: float
    gene: str

    def sites(self, positions: np.ndarray) -> slice:
        return slice(*np.searchsorted(positions, (self.start, self.end)))


class Methylome(NamedTuple):
    """A mixture of Markov chains over the CpGs, one for each cell type.

    shares has shape (types,). level is P(methylated) and both is P(this site and the one before are methylated),
    each of shape (types, sites).
    """

    shares: np.ndarray
    level: np.ndarray
    both: np.ndarray

    @property
    def mean(self) -> np.ndarray:
        return self.shares @ self.level


def drift(rng: np.random.Generator, positions: np.ndarray, scale: float) -> np.ndarray:
    """A smooth random curve with variance near 1 that forgets its value within `scale` bases."""
    steps = positions / scale + rng.random()
    knots = rng.standard_normal(int(steps.max(initial=0)) + 2)
    left = steps.astype(np.int64)
    weight = steps - left
    return (knots[left] * (1 - weight) + knots[left + 1] * weight) * 1.5**0.5


def logistic(logit: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logit))


def shifted(level: np.ndarray, before: float, by: float) -> np.ndarray:
    """Levels whose mean is `before`, moved so that it changes by `by`: a share of the molecules switches state."""
    return level * (1 + by / before) if by < 0 else level + (1 - level) * by / (1 - before)


def cell_type_logits(
    rng: np.random.Generator, cpgs: np.ndarray, usual: np.ndarray, changes: Sequence[Change]
) -> np.ndarray:
    """Log odds of methylation, (types, sites), around the `usual` ones for each site's place in the genome."""
    usual = usual.copy()
    for change in changes:
        if change.kind == "entropy":  # entropy has room to change only where the level is intermediate
            usual[change.sites(cpgs)] = 0.4
    shared = usual + 0.45 * drift(rng, cpgs, 1500) + 0.3 * drift(rng, cpgs, 50_000) + rng.normal(0, 0.25, len(cpgs))
    return np.array([shared + 0.5 * drift(rng, cpgs, 2500) for _ in CELL_TYPE_SHARES])


def mixture(
    cpgs: np.ndarray, logits: np.ndarray, shares: np.ndarray, changes: Sequence[Change], is_changed: bool
) -> Methylome:
    """Cell types whose molecules tend to keep their state from one site to the next."""
    level = logistic(logits)
    memory = np.full(len(cpgs), _MEMORY)
    for change in changes:
        sites = change.sites(cpgs)
        if change.kind == "entropy":
            memory[sites] = _ORDERED_MEMORY if is_changed else _DISORDERED_MEMORY
        elif is_changed:
            before = float((shares @ level[:, sites]).mean())
            level[:, sites] = shifted(level[:, sites], before, change.dmml).clip(0.001, 0.999)
    kept = np.exp(-np.diff(cpgs, prepend=0) / memory)
    previous = np.roll(level, 1, axis=1)
    return Methylome(shares, level, kept * np.minimum(previous, level) + (1 - kept) * previous * level)


def ising_parameters(rng: np.random.Generator, length: int) -> np.ndarray:
    """(α, β, γ) for each region of the fixed grid: methylated, except where CpGs are dense."""
    return rng.normal((0.9, -22.0, 8.0), (0.35, 5.0, 3.0), (length // ISING_REGION + 1, 3))


def ising(
    cpgs: np.ndarray,
    density: np.ndarray,
    parameters: np.ndarray,
    offsets: np.ndarray,
    changes: Sequence[Change],
    is_changed: bool,
) -> Methylome:
    """The model of Jenkinson et al. (2017): field α + βρ and coupling γ/d, in independent regions.

    `offsets` are an individual's own log odds, taken at each region's first site so that the model still holds.
    """
    region = cpgs // ISING_REGION
    alpha, beta, gamma = parameters[region].T
    field = alpha + beta * density / 1000 + offsets[np.searchsorted(region, region)] / 2
    coupling = gamma / np.diff(cpgs, prepend=0)
    for change in changes:
        sites = change.sites(cpgs)
        coupling[sites.start] = coupling[sites.stop : sites.stop + 1] = 0  # or the change would pull on its neighbours
        if change.kind == "entropy":  # with no field the level is 1/2 at any coupling
            field[sites] = 0
            coupling[sites.start + 1 : sites.stop] = _ORDERED_COUPLING if is_changed else 0
    coupling[np.diff(region, prepend=-1) > 0] = 0
    level, both = _chain_moments(field, coupling)
    for change in changes if is_changed else ():
        if change.kind == "mean":
            sites = change.sites(cpgs)
            field[sites] += _field_shift(field[sites], coupling[sites], level[sites].mean() + change.dmml)
    if is_changed:
        level, both = _chain_moments(field, coupling)
    return Methylome(np.ones(1), level[None], both[None])


def _field_shift(field: np.ndarray, coupling: np.ndarray, wanted_level: float) -> float:
    low, high = -8.0, 8.0
    for _ in range(16):
        middle = (low + high) / 2
        is_below = _chain_moments(field + middle, coupling)[0].mean() < wanted_level
        low, high = (middle, high) if is_below else (low, middle)
    return middle


@kernel
def _chain_moments(field: np.ndarray, coupling: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Methylome.level and .both of an Ising chain. coupling[i] joins site i to the one before."""
    n = len(field)
    odds, level, both = np.empty(n), np.empty(n), np.empty(n)
    pull = 1.0  # what the sites to the right do to this site's odds
    for i in range(n - 1, -1, -1):
        odds[i] = np.exp(2 * field[i]) * pull
        agree = np.exp(2 * coupling[i])
        pull = (odds[i] * agree + 1) / (odds[i] + agree)
    previous = 0.5
    for i in range(n):
        agree = np.exp(2 * coupling[i])
        both[i] = previous * odds[i] * agree / (odds[i] * agree + 1)
        level[i] = both[i] + (1 - previous) * odds[i] / (odds[i] + agree)
        previous = level[i]
    return level, both
