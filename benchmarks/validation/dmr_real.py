"""DMRs in real count tables: planted changes, splits within a group, and studies with a known answer.

python benchmarks/validation/dmr_real.py ../shared/real [FOLDER]     with a folder for its runs, DSS is compared
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from count_studies import Counts, call_dmrs, cells, dss_dmrs, tally, touches

from infometh.core.counts import CountBlock
from infometh.core.samples import CONTROL, TREATMENT, Sample, Samples
from infometh.formats.counts.reader import open_counts

GIVEN = ("germination_3v3", "h2az_3v3", "marrow_2v2")
# The cohort, the group, and the samples a side.
OWN = (
    ("cohorts/human_technical_10", "cohort", 5),
    ("cohorts/colon_pairs", "normal", 2),
    ("cohorts/rrbs_apl", "control", 2),
    ("cohorts/arabidopsis_germination", "rdd", 4),
    ("counts/rrbs_16_samples", "HC", 4),
)
SPLITS_PER_SIZE = 20


def sheet_of(folder: Path) -> pd.DataFrame:
    """With the columns sample, group and file, the last being a count table."""
    sheet = pd.read_csv(next(folder.glob("samples.?sv")), sep=None, engine="python", dtype=str)
    files = sheet["counts" if "counts" in sheet else "file"]
    return sheet.assign(group=sheet["group" if "group" in sheet else "case"], file=[folder / name for name in files])


def samples_of(sheet: pd.DataFrame, treatment: list[str], control: list[str]) -> Samples:
    roles = dict.fromkeys(treatment, TREATMENT) | dict.fromkeys(control, CONTROL)
    return Samples(Sample(name, role, tuple(sheet.file[sheet["sample"] == name])) for name, role in roles.items())


def counts_of(sheet: pd.DataFrame) -> Counts:
    with open_counts(samples_of(sheet, [], list(sheet["sample"])), context="CG") as joined:
        block = CountBlock.joined(list(joined.chunks()))
        sites = pd.DataFrame({"chrom": np.array(list(joined.contigs))[block.chrom], "pos": block.start + 1})
    return Counts(sites, block.methylated, block.methylated + block.unmethylated)


def plant(counts: Counts, changed: slice, seed: int, sizes: tuple[float, ...], n: int) -> tuple[Counts, pd.DataFrame]:
    """Flip calls of some samples, in runs of 12 to 49 rows that nearly all samples cover, to move their level."""
    rng, methylated, rows = np.random.default_rng(seed), counts.methylated.copy(), []
    chrom, position = counts.sites.chrom.to_numpy(), counts.sites.pos.to_numpy()
    for first in rng.permutation(np.arange(0, len(position) - 50, 100)):
        last, size = first + rng.integers(12, 50), rng.choice(sizes)
        run, calls = slice(first, last), counts.calls[:, first:last]
        is_close = chrom[first] == chrom[last - 1] and position[last - 1] - position[first] < 4000
        if len(rows) < n and is_close and (calls > 0).mean() > 0.8:
            level, own = methylated[:, run].sum() / calls.sum(), methylated[changed, run]
            if level > 0.5:
                own -= rng.binomial(own, size / level)
            else:
                own += rng.binomial(calls[changed] - own, size / (1 - level))
            rows.append((chrom[first], position[first] - 1, position[last - 1], -size if level > 0.5 else size))
    return counts._replace(methylated=methylated), pd.DataFrame(rows, columns=["chrom", "start", "end", "change"])


def planted_sets(real: Path, folder: Path) -> Iterator[tuple[str, Path, pd.DataFrame]]:
    for name in GIVEN:
        yield (
            name,
            real / "planted" / name / "samples.csv",
            pd.read_csv(real / "planted" / name / "truth.tsv", sep="\t", dtype={"chrom": str}),
        )
    for seed, (cohort, group, n) in enumerate(OWN, 500):
        counts = counts_of(sheet_of(real / cohort).query("group == @group"))
        counts = counts.of_samples(np.random.default_rng(seed).permutation(len(counts.calls))[: 2 * n])
        counts, truth = plant(counts, slice(n), seed, (0.12, 0.2, 0.35), 80)
        name = f"{Path(cohort).name}, {group}, {n} v {n}"
        yield name, counts.write(folder / f"own{seed}", {"group": [TREATMENT] * n + [CONTROL] * n}), truth


def show_planted(real: Path, folder: Path, with_dss: bool) -> None:
    print("| set | changes | found | false | DSS: found | false |\n" + "|---" * 6 + "|")
    totals = np.zeros((2, 4), int)
    for number, (name, sheet, truth) in enumerate(planted_sets(real, folder), 1):
        ours = tally(call_dmrs(sheet, folder), truth)
        theirs = tally(dss_dmrs(sheet, folder / f"dss{number}"), truth) if with_dss else ours * [0, 1, 0, 0]
        print(f"| {name} | {ours[1]} | {cells(ours)} | {cells(theirs)} |", flush=True)
        totals += [ours, theirs]
        if number in (len(GIVEN), len(GIVEN) + len(OWN)):
            print(f"| **together** | {totals[0, 1]} | {cells(totals[0])} | {cells(totals[1])} |")
            totals[:] = 0


def null_splits(sheet: pd.DataFrame, per_size: int, seed: int = 600) -> Iterator[Samples]:
    """Distinct random splits within each group, from 2 v 2 to the largest."""
    rng = np.random.default_rng(seed)
    for _, names in sheet.drop_duplicates("sample").groupby("group")["sample"]:
        for n in range(2, len(names) // 2 + 1):
            drawn = (rng.permutation(names.to_numpy(str))[: 2 * n].reshape(2, n).tolist() for _ in range(5 * per_size))
            distinct = {frozenset(map(frozenset, sides)): sides for sides in drawn}
            yield from (samples_of(sheet, *sides) for sides in list(distinct.values())[:per_size])


def show_nulls(real: Path, folder: Path) -> None:
    print("\n| cohort | splits | with a DMR | their DMRs |\n|---|---|---|---|")
    for cohort in [*sorted(real.glob("cohorts/*/")), real / "counts/rrbs_16_samples"]:
        counts = [len(call_dmrs(split, folder)) for split in null_splits(sheet_of(cohort), SPLITS_PER_SIZE)]
        if counts:
            print(f"| {cohort.name} | {len(counts)} | {np.count_nonzero(counts)} | {sum(counts)} |", flush=True)


def dmrseq_regions_met(real: Path, folder: Path) -> tuple[pd.DataFrame, int, int]:
    source = real / "counts/human_imr90_vs_h1"
    dmrs = call_dmrs(source / "samples.csv", folder, control="h1")
    theirs = pd.read_csv(source / "expected_dmrseq_regions.tsv", sep="\t", comment="#").query("qval < 0.05")
    agrees = touches(dmrs, theirs.assign(chrom=dmrs.chrom[0])) & (np.outer(dmrs.dmml, theirs.stat) > 0)
    return dmrs, agrees.any(axis=0).sum(), len(theirs)


def met1(real: Path, folder: Path) -> pd.DataFrame:
    wild, mutant = (real / f"counts/arabidopsis_wt_vs_met1/{name}.CX_report.txt.gz" for name in ("WT", "met1-3"))
    return call_dmrs(Samples([Sample("WT", CONTROL, (wild,)), Sample("met1", TREATMENT, (mutant,))]), folder)


def foci_in_germination(real: Path, folder: Path) -> np.ndarray:
    """The mutant gains everywhere. Further differences are planted in the wild type, which has room to lose."""
    sheet = sheet_of(real / "cohorts/arabidopsis_germination")
    counts, truth = plant(counts_of(sheet), slice(12), 700, (0.3,), 80)
    dmrs = call_dmrs(counts.write(folder / "foci", {"group": sheet.group, "stage": sheet.stage}), covariates=["stage"])
    return tally(dmrs[dmrs.end - dmrs.start < 10_000], truth)


def show_studies(real: Path, folder: Path) -> None:
    def show(name: str, dmrs: pd.DataFrame) -> None:
        for (context, contrast), own in dmrs.groupby(["context", "contrast"], observed=True):
            kb = (own.end - own.start)[own.extent != "focus"].sum() / 1000
            numbers = len(own), sum(own.extent == "block"), sum(own.extent == "focus"), sum(own.dmml < 0), round(kb)
            print(f"| {name} | {context} | {contrast} | {' | '.join(map(str, numbers))} |")
        if dmrs.empty:
            print(f"| {name} | | | 0 | | | | |")

    print("\n| study | context | contrast | DMRs | blocks | foci | losses | kb |\n" + "|---" * 8 + "|")
    dmrs, n_met, n_theirs = dmrseq_regions_met(real, folder)
    show("IMR90 and H1, 2 v 2", dmrs)
    show("met1, 1 v 1", met1(real, folder))
    for name, sheet, settings in (
        ("germination, with stage", "cohorts/arabidopsis_germination/samples.csv", {"covariates": ["stage"]}),
        ("poplar", "cohorts/poplar_6/samples.csv", {}),
        ("16 RRBS, with cell", "counts/rrbs_16_samples/samples.tsv", {"design": "~ cell + case"}),
        ("16 RRBS, with case", "counts/rrbs_16_samples/samples.tsv", {"design": "~ case + cell"}),
        ("16 RRBS, interaction", "counts/rrbs_16_samples/samples.tsv", {"design": "~ case*cell"}),
    ):
        show(name, call_dmrs(real / sheet, folder, **settings))
    print(f"\nIMR90 against H1 meets {n_met} of dmrseq's {n_theirs} regions in their direction.")
    found = foci_in_germination(real, folder)
    print(f"Of {found[1]} foci planted in the germination set, {found[0]} are met by a DMR under 10 kb.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        source, kept = Path(sys.argv[1]), Path([*sys.argv[2:], scratch][0])
        show_planted(source, kept, with_dss=len(sys.argv) > 2)
        show_studies(source, kept)
        show_nulls(source, kept)
