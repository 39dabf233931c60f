"""Error rate and power of net-enrich on simulated networks: python benchmarks/validation/net_enrich.py"""

import numpy as np

from infometh.inference.multiple_testing import adjust
from infometh.inference.neat import enrichment

N_GENES, MODULE_SIZE, N_EDGES, N_CHOSEN, N_RUNS = 5000, 50, 50_000, 100, 200


def network(rng: np.random.Generator, share_in_modules: float) -> tuple[np.ndarray, np.ndarray]:
    """Undirected, with log-normal degrees; that share of the edges stays inside a module."""
    weight = rng.lognormal(0, 1, N_GENES)
    first, second = rng.choice(N_GENES, (2, N_EDGES), p=weight / weight.sum())
    neighbour = first // MODULE_SIZE * MODULE_SIZE + rng.integers(MODULE_SIZE, size=N_EDGES)
    second = np.where(rng.random(N_EDGES) < share_in_modules, neighbour, second)
    arrows = np.unique(np.concatenate([[first, second], [second, first]], axis=1), axis=1)
    source, target = arrows[:, arrows[0] != arrows[1]]
    return source, target


def main() -> None:
    rng = np.random.default_rng(0)
    sets = list(np.arange(N_GENES).reshape(-1, MODULE_SIZE))
    print("edges in modules\tmethod\tnull p < 0.05\tnull runs with any q < 0.05\tpower")
    for share in (0, 0.3, 0.7):
        source, target = network(rng, share)
        p = np.empty((2, 2, N_RUNS, len(sets)))
        for run in range(N_RUNS):
            chosen = rng.choice(N_GENES, N_CHOSEN, replace=False)
            planted = np.union1d(chosen[10:], rng.choice(sets[0], 10, replace=False))
            for case, genes in enumerate([chosen, planted]):
                result = enrichment(N_GENES, source, target, genes, sets)
                p[:, case, run] = np.maximum(result.p_neat, result.p_random_genes), result.p_neat
        for method, (null, signal) in zip(("default", "published"), p, strict=True):
            any_false = np.mean([adjust(row).min() < 0.05 for row in null])
            power = np.mean([adjust(row)[0] < 0.05 for row in signal])
            print(f"{share:.0%}\t{method}\t{(null < 0.05).mean():.1%}\t{any_false:.1%}\t{power:.0%}")


if __name__ == "__main__":
    main()
