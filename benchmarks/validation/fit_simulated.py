"""Error of MML and NME, and coverage of their 95% intervals, on simulated reads. Prints a Markdown table.

python benchmarks/validation/fit_simulated.py [--megabases 4] [--seed 7]
"""

import argparse
from typing import NamedTuple
from unittest import mock

import numpy as np

from infometh.calling.call_error import corrected
from infometh.core.molecules import UNSEEN, Misreading, Molecules, six_counts
from infometh.ising.chain import fill_chain
from infometh.ising.landscape import Landscape, fit_landscape
from infometh.ising.levels import level_statistics, region_chains, unit_pmfs
from infometh.ising.regions import OK, fit_regions
from infometh.ising.settings import FitSettings
from infometh.ising.sites import Sites, grid_edges
from infometh.ising.units import unit_statistics
from infometh.simulate import molecules as drawing
from infometh.simulate.methylome import Methylome, drift, logistic
from infometh.simulate.study import Contig, Study, samples

DEFAULT = FitSettings()
# The chain alone, split as version 0.1.0 did.
CHAIN = FitSettings(split_gain=6.0)
MANY_CPGS = 4


class Case(NamedTuple):
    law: str
    depth: int = 30
    organism: str = "human"
    reads: str = "bismark"
    call_error: float = 0.0
    covered_share: float = 1.0


class Simulated(NamedTuple):
    sites: Sites
    molecules: Molecules
    misreading: Misreading
    truth: dict[str, np.ndarray]


def independent(shares: list[float], levels: list, n_sites: int) -> Methylome:
    """Classes of molecule whose CpGs are independent."""
    level = np.array([np.broadcast_to(own, n_sites) for own in levels], float)
    return Methylome(np.array(shares), level, level * np.roll(level, 1, axis=1))


def wide_methylome(sites: Sites, rng: np.random.Generator) -> Methylome:
    """The published model with all five parameters drawn anew, and independently, for each region."""
    edges, chain = grid_edges(sites, 3000), np.empty((len(sites.position), 6))
    thetas = rng.normal((0, -3, 7.5, 0, 0), (0.8, 12, 5.5, 0.8, 0.8), (len(edges) - 1, 5))
    for first, last, theta in zip(edges[:-1], edges[1:], thetas.clip(-20, 20), strict=True):
        fill_chain(theta, sites.position[first:last], sites.density[first:last], chain[first:last])
    return Methylome(np.ones(1), chain[None, :, 1].copy(), (np.roll(chain[:, 1], 1) * chain[:, 5])[None])


def three_types(sites: Sites, rng: np.random.Generator) -> Methylome:
    levels = [logistic(1 + 2 * drift(rng, sites.position, 1000)) for _ in range(3)]
    return independent([0.5, 0.3, 0.2], levels, len(sites.position))


def independent_sites(sites: Sites, rng: np.random.Generator) -> Methylome:
    n = len(sites.position)
    return independent([1.0], [logistic(rng.normal(0.5, 1, n) + drift(rng, sites.position, 1000))], n)


# None stands for methyl-sim's own law.
LAWS = {
    "two alleles": lambda sites, _: independent([0.5, 0.5], [0.01, 0.99], len(sites.position)),
    "80:20": lambda sites, _: independent([0.8, 0.2], [0.99, 0.01], len(sites.position)),
    "three cell types": three_types,
    "independent sites": independent_sites,
    "coin flips": lambda sites, _: independent([1.0], [0.5], len(sites.position)),
    "published model": None,
    "published model, wide θ": wide_methylome,
    "methyl-sim's mixture": None,
}
CASES = {
    **{f"{law}, {depth}×": Case(law, depth) for law in LAWS for depth in (30, 15, 5)},
    "mixture, 2×": Case("methyl-sim's mixture", 2),
    "mixture, plant, 15×": Case("methyl-sim's mixture", 15, organism="plant"),
    "mixture, capture, 60×": Case("methyl-sim's mixture", 60, covered_share=0.1),
    **{
        f"{law}, nanopore, 30×": Case(law, reads="nanopore", call_error=0.05)
        for law in ("two alleles", "three cell types", "published model", "methyl-sim's mixture")
    },
}


def true_statistics(methylome: Methylome, edges: np.ndarray) -> dict[str, np.ndarray]:
    level, both = methylome.level, methylome.both
    before = np.roll(level, 1, axis=1).clip(1e-12, 1 - 1e-12)
    rise, stay = (level - both) / (1 - before), both / before
    chains = np.ascontiguousarray(np.stack([1 - level, level, 1 - rise, rise, 1 - stay, stay], axis=2).clip(0, 1))
    return of_pmfs(methylome.shares @ [unit_pmfs(chain, edges) for chain in chains], edges)


def of_pmfs(pmfs: np.ndarray, edges: np.ndarray) -> dict[str, np.ndarray]:
    mml, bits = level_statistics(pmfs, edges)
    return {"mml": mml, "nme": bits / np.log2(np.diff(edges) + 1)}


def simulate(case: Case, size: int, seed: int, replicate: int = 0) -> Simulated:
    """Replicates are other reads of the same molecules' law."""
    study = Study(
        seed, case.organism, size, contigs=1, depth=case.depth, change_kinds=(), read_kind=case.reads,
        call_error=case.call_error, model="ising" if case.law == "published model" else "mixture",
    )  # fmt: skip
    contig, members, rng = Contig(study, 0), samples(study), np.random.default_rng(seed)
    sites = Sites(np.zeros(len(contig.cpgs), np.int32), contig.cpgs, contig.density / 1000, np.empty(0))
    law = LAWS[case.law]
    methylome = law(sites, rng) if law else contig.methylome(members[0])
    with mock.patch.object(drawing, "UNCONVERTED", 0.0):
        drawn = contig.molecules(members[replicate], methylome)
    is_bait = rng.random(size // 250 + 1) < case.covered_share
    drawn.states[np.repeat(~is_bait[drawn.start // 250], np.diff(drawn.offsets))] = UNSEEN
    molecules = drawing.as_called(drawn, range(len(contig.cpgs)))
    misreading = Misreading(case.call_error, case.call_error)
    truth = true_statistics(methylome, grid_edges(sites, DEFAULT.gu_size))
    return Simulated(with_counts(sites, molecules, misreading), molecules, misreading, truth)


def with_counts(sites: Sites, molecules: Molecules, misreading: Misreading) -> Sites:
    counts = six_counts(molecules, len(sites.position))
    if misreading.fall:
        counts = corrected(counts, sites.position, misreading.fall)
    return sites._replace(counts=np.ascontiguousarray(counts.T, float))


def fitted(data: Simulated) -> Landscape:
    return fit_landscape(data.sites, DEFAULT, data.molecules, data.misreading)


def chain_pmfs(sites: Sites, settings: FitSettings = CHAIN) -> np.ndarray:
    regions = fit_regions(sites, settings)
    return unit_pmfs(region_chains(sites, regions.edges, regions.theta), grid_edges(sites, settings.gu_size))


def measure(data: Simulated) -> dict[str, float]:
    landscape = fitted(data)
    units, chain = unit_statistics(landscape, DEFAULT), of_pmfs(chain_pmfs(data.sites), landscape.edges)
    has_value = units["status"] == OK
    is_dense, found = units["n_cpgs"][has_value] >= MANY_CPGS, {}
    for name, truth in data.truth.items():
        for model, values in (("", units[name]), ("chain ", chain[name])):
            error = (values - truth)[has_value]
            found |= {f"{model}{name} bias": error.mean(), f"{model}{name} dense bias": error[is_dense].mean()}
            found[f"{model}{name} error"] = np.sqrt(np.mean(error**2))
        is_covered = (np.abs(units[name] - truth) <= 1.96 * units[f"{name}_se"])[has_value]
        found |= {f"{name} covered": is_covered.mean(), f"{name} dense covered": is_covered[is_dense].mean()}
    return found


def table_row(name: str, found: dict[str, float]) -> str:
    cells = [f"{found[key]:+.3f} / {found[f'chain {key}']:+.3f}" for key in ("nme bias", "nme dense bias")]
    cells += [f"{found[key]:.3f} / {found[f'chain {key}']:.3f}" for key in ("nme error", "mml error")]
    cells += [f"{found['nme covered']:.1%} ({found['nme dense covered']:.0%})", f"{found['mml covered']:.1%}"]
    return f"| {name} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabases", type=int, default=4)
    parser.add_argument("--seed", type=int, default=7)
    options = parser.parse_args()
    print("| data | bias of NME | in dense GUs | RMSE of NME | RMSE of MML | NME covered (dense) | MML covered |")
    print("|---" * 7 + "|")
    for name, case in CASES.items():
        print(table_row(name, measure(simulate(case, options.megabases * 1_000_000, options.seed))), flush=True)


if __name__ == "__main__":
    main()
