"""Bias of region-stats' NME on molecules of known law: python benchmarks/validation/region_nme.py"""

import numpy as np
from scipy.stats import binom, entropy

from infometh.commands.region_stats import RegionStats
from infometh.core.molecules import Misreading, Molecules
from infometh.heterogeneity.entropy import unit_nme

# Each class of molecule as its share and the chance that a CpG is methylated in it.
LAWS = {
    "two alleles": {0.01: 0.5, 0.99: 0.5},
    "80:20": {0.01: 0.2, 0.99: 0.8},
    "independent sites": {0.5: 1.0},
}
GU_SIZE, N_UNITS = 150, 3000


def true_nme(law: dict[float, float], n_cpgs: int) -> float:
    shares = sum(share * binom.pmf(range(n_cpgs + 1), n_cpgs, level) for level, share in law.items())
    return entropy(shares) / np.log(n_cpgs + 1)


def estimates(law, n_cpgs, depth, read_length, error, corrected, rng, n_units=N_UNITS) -> np.ndarray:
    """Reads fall at random on units with `n_cpgs` CpGs at random places."""
    places = np.sort(rng.random((n_units, GU_SIZE)).argsort(axis=1)[:, :n_cpgs], axis=1)
    places = (places + GU_SIZE * np.arange(n_units)[:, None]).ravel()
    length = GU_SIZE * n_units + read_length
    starts = np.sort(rng.integers(length, size=depth * length // read_length)) - read_length
    first, last = np.searchsorted(places, starts), np.searchsorted(places, starts + read_length)
    first, sizes = first[last > first], (last - first)[last > first]
    levels = np.repeat(rng.choice(list(law), len(first), p=list(law.values())), sizes)
    states = (rng.random(len(levels)) < levels) ^ (rng.random(len(levels)) < error)
    molecules = Molecules.unphased(first, np.append(0, np.cumsum(sizes)), states.astype(np.uint8))
    edges = n_cpgs * np.arange(n_units + 1)
    misreading = Misreading(error, error) if corrected else Misreading()
    return unit_nme(molecules, edges, np.ones(n_units, bool), RegionStats.min_spanning, misreading)


def main() -> None:
    rng = np.random.default_rng(1)
    for read_length, error, corrected in [(200, 0.0, False), (5000, 0.05, False), (5000, 0.05, True)]:
        print(f"\nReads of {read_length} bases, {error:.0%} wrong calls, corrected: {corrected}")
        for name, law in LAWS.items():
            for n_cpgs in (2, 5, 10):
                truth, cells = true_nme(law, n_cpgs), []
                for depth in (5, 15, 30):
                    found = estimates(law, n_cpgs, depth, read_length, error, corrected, rng)
                    cells.append(f"{np.nanmean(found) - truth:+.3f} ({np.isfinite(found).mean():.0%})")
                print(f"| {name} | {n_cpgs} | {truth:.2f} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
