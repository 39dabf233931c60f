"""How many data sets without any true change get a DMR at q < 0.05.

python benchmarks/validation/dmr_nulls.py [SETS] [MEGABASES] [FIRST_SEED]
"""

import sys
from dataclasses import replace

from dmr_studies import Case

from infometh.simulate.study import Study

DESIGNS = {
    "3 v 3": Study(),
    "3 pairs": Study(paired=True),
    "2 v 2": Study(treatments=2, controls=2),
    "1 v 3": Study(treatments=1),
    "1 v 1": Study(treatments=1, controls=1),
    "1 v 1, no variation": Study(treatments=1, controls=1, variation=0),
}
OTHER_DATA = {
    "3 v 3, Ising model": Case(Study(model="ising", treatment_depth=6)),
    "3 v 3, RRBS": Case(Study(depth=30, treatment_depth=10), True, "rrbs"),
    "3 v 3, a third of each sample missing": Case(Study(), True, "patchy"),
    "3 v 3, plant": Case(Study(organism="plant", treatment_depth=6), True),
    "3 v 3, nanopore": Case(Study(read_kind="nanopore", treatment_depth=6), True),
    "3 v 3, short v long reads": Case(Study(call_error=0), True, treatment_reads="nanopore"),
    "3 v 3, 2× v 60×": Case(Study(depth=60, treatment_depth=2), True),
    "3 v 1": Case(Study(controls=1), True),
    "1 v 2": Case(Study(treatments=1, controls=2), True),
    "2 pairs": Case(Study(treatments=2, controls=2, paired=True), True),
    "3 v 3, a 20-kb locus": Case(Study(genome_size=20_000), True),
    "2 v 2, a 20-kb locus": Case(Study(genome_size=20_000, treatments=2, controls=2), True),
    "1 v 3, a 20-kb locus": Case(Study(genome_size=20_000, treatments=1), True),
    "8 v 8": Case(Study(treatments=8, controls=8, depth=10), True),
    "1 v 1, no variation, nanopore": Case(replace(DESIGNS["1 v 1, no variation"], read_kind="nanopore")),
    "1 v 1, no variation, plant": Case(replace(DESIGNS["1 v 1, no variation"], organism="plant", treatment_depth=6)),
}


def main(n_sets: int = 30, megabases: int = 3, first_seed: int = 1000) -> None:
    def cell(case: Case, column: int = 0) -> str:
        seeds = range(first_seed + column * n_sets, first_seed + (column + 1) * n_sets)
        studies = (
            replace(case.study, seed=seed, genome_size=case.study.genome_size or megabases * 10**6, change_kinds=())
            for seed in seeds
        )
        counts = [len(replace(case, study=study).dmrs()["start"]) for study in studies]
        return f"{sum(count > 0 for count in counts)} ({sum(counts)})"

    print(f"Sets with any DMR, of {n_sets} (DMRs in all)\n")
    print("| design | smooth, 15× | smooth, 6× v 15× | rough, 15× | rough, 6× v 15× |\n|---|---|---|---|---|")
    for name, study in DESIGNS.items():
        cases = [
            Case(replace(study, treatment_depth=depth), rough)
            for rough in ([False, True] if study.variation else [False])
            for depth in (15, 6)
        ]
        print(f"| {name} | {' | '.join(cell(case, i) for i, case in enumerate(cases))} |", flush=True)
    print("\n| other data | sets with any DMR |\n|---|---|")
    for name, case in OTHER_DATA.items():
        print(f"| {name} | {cell(case)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
