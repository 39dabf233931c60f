"""Error rates and power of site-test, on simulated counts and on real ones.

python benchmarks/validation/site_test_error_rates.py simulated [NULL_SETS [FIRST_SEED]]
python benchmarks/validation/site_test_error_rates.py splits COHORTS [SEED]
python benchmarks/validation/site_test_error_rates.py planted COHORTS [dss]
python benchmarks/validation/site_test_error_rates.py tutorial FOLDER [dss]

COHORTS has a folder with a samples.csv for each cohort. `dss` adds DSS's DMLtest, which needs R.
"""

import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from infometh import site_test
from infometh.core.samples import Sample, Samples
from infometh.formats.counts.reader import open_counts

N_SITES, N_SIGNAL_SETS, N_SPLITS, N_PLANTED_SITES = 20_000, 2, 5, 10_000


def two_groups(n_control, n_treatment, **columns):
    group = np.repeat([0, 1], [n_control, n_treatment])
    return pd.DataFrame({"group": np.array(["control", "treatment"])[group], **columns}), group, {}


TIME, AGE = np.tile([0, 0, 0, 1, 1, 1], 2), np.arange(20, 80, 5)
# The sheet, each sample's share of a true change, and the options.
DESIGNS = {
    **{f"{a} v {b}": two_groups(a, b) for a, b in ((2, 2), (3, 3), (4, 3), (3, 1), (8, 8))},
    "4 pairs": two_groups(4, 4, pair=list("abcd") * 2),
    "6 v 6, batch 5:1": two_groups(6, 6, batch=list("aaaaababbbbb")),
    "3 groups of 3": (pd.DataFrame({"group": list("aaabbbccc")}), np.repeat([0, 0, 1], 3), {}),
    "age of 12": (pd.DataFrame({"age": AGE}), (AGE - 20) / 55, {"variable": "age"}),
    "2 x 2 of 3": (two_groups(6, 6, time=TIME)[0], TIME * np.repeat([0, 1], 6), {"design": "~ group*time"}),
}
# Variation between individuals, the design, and the depths of the first and the second half of the samples.
CASES = [
    ("none", "3 v 3", 15, 15),
    ("beta", "3 v 3", 15, 15),
    *(("by site", design, 15, 15) for design in ("2 v 2", "3 v 3", "3 v 1", "8 v 8")),
    ("by site", "4 v 3", 15, 37),
    ("by site", "3 v 3", 100, 100),
    ("logit-normal", "3 v 3", 30, 30),
    ("genotypes", "2 v 2", 30, 30),
    ("genotypes", "3 v 3", 30, 30),
    *(("by site", design, 30, 30) for design in list(DESIGNS)[5:]),
    ("by site", "6 v 6, batch 5:1", 5, 50),
    ("genotypes", "age of 12", 5, 50),
]


def individual_levels(rng, means, variation):
    if variation in ("beta", "by site"):
        correlation = 0.07 * (rng.lognormal(0, 0.7, N_SITES) if variation == "by site" else 1)
        size = 1 / np.minimum(correlation, 0.8) - 1
        return rng.beta(means * size, (1 - means) * size)
    if variation == "logit-normal":
        return expit(logit(means) + rng.normal(0, 0.6, means.shape))
    if variation == "genotypes":  # 2% of CpGs are lost on some alleles
        frequency = np.where(rng.random(N_SITES) < 0.02, rng.uniform(0.05, 0.5, N_SITES), 0)
        return expit(logit(means) + rng.normal(0, 0.3, means.shape)) * (1 - rng.binomial(2, frequency, means.shape) / 2)
    return means


def write_counts(folder, methylated, coverage):
    """Site i gets the position 50 (i + 1)."""
    paths = [folder / f"counts{number + 1:02}.tsv" for number in range(len(coverage))]
    for path, ms, ns in zip(paths, methylated.tolist(), coverage.tolist(), strict=True):
        rows = (f"1\t{50 * i}\t{n}\t{m}\n" for i, (m, n) in enumerate(zip(ms, ns, strict=True), 1) if n)
        path.write_text("chr\tpos\tN\tX\n" + "".join(rows))
    return paths


def tested(methylated, coverage, sheet=None, **options):
    """p and q of the first contrast, by site. Without a sheet, the first half of the samples are the controls."""
    with tempfile.TemporaryDirectory() as name:
        paths, output = write_counts(Path(name), methylated, coverage), Path(name, "sites.parquet")
        n_control = len(paths) // 2
        if sheet is not None:
            n_control = int((sheet.group == sheet.group[0]).sum()) if "group" in sheet else n_control
            options["samples"] = Path(name, "samples.csv")
            sheet.assign(sample=[path.stem for path in paths]).to_csv(options["samples"], index=False)
        site_test(paths[:n_control], paths[n_control:], output, **options)
        found = pd.read_parquet(output).drop_duplicates("end")
    return found.set_index(found.end // 50 - 1)[["p_value", "q_value"]]


def called(found):
    return found.index[found.q_value < 0.05]


def called_by_dss(methylated, coverage):
    with tempfile.TemporaryDirectory() as name:
        write_counts(Path(name), methylated, coverage)
        subprocess.run(["Rscript", Path(__file__).with_name("dss_sites.R"), name], check=True, capture_output=True)
        found = pd.read_csv(Path(name, "dss_sites.tsv"), sep="\t")
    return (found.pos[found.fdr < 0.05].to_numpy() // 50 - 1).astype(int)


def one_data_set(seed, changed_share, variation, design, *depths):
    """The results, and which sites truly changed (by 0.4). Batches, pairs and times move a fifth of the sites."""
    rng, (sheet, share, options) = np.random.default_rng(seed), DESIGNS[design]
    base, changed = rng.beta(0.6, 0.4, N_SITES).clip(0.01, 0.99), rng.random(N_SITES) < changed_share
    inwards = np.where(base > 0.5, -1, 1)
    means = base + np.outer(share, changed * inwards * 0.4)
    for title in sheet.columns.intersection(["batch", "pair", "time"]):
        codes = pd.factorize(sheet[title])[0]
        means += inwards * (rng.random(N_SITES) < 0.2) * rng.uniform(0, 0.4, (codes.max() + 1, N_SITES))[codes]
    levels = individual_levels(rng, means.clip(0.01, 0.99), variation)
    depth = np.where(np.arange(len(sheet)) < len(sheet) / 2, *depths)
    coverage = rng.poisson(depth[:, None] * rng.gamma(8, 1 / 8, levels.shape))
    return tested(rng.binomial(coverage, levels), coverage, sheet, **options), changed


def print_row(*cells, is_title=False):
    print("| " + " | ".join(map(str, cells)) + " |" + ("\n" + "|---" * len(cells) + "|") * is_title, flush=True)


def simulated(n_null_sets="10", first_seed="0"):
    nulls = "Null p < 0.05", "Null p < 0.001", "Null sets with a call"
    print_row("Variation", "Design", "Depth", *nulls, "Power", "False share", is_title=True)
    seeds = itertools.count(int(first_seed))
    for case in CASES:
        null = [one_data_set(next(seeds), 0, *case)[0] for _ in range(int(n_null_sets))]
        signals = [one_data_set(next(seeds), 0.1, *case) for _ in range(N_SIGNAL_SETS)]
        is_true = np.concatenate([changed[called(found)] for found, changed in signals])
        p = np.concatenate([found.p_value for found in null])
        print_row(
            *case[:2],
            f"{case[2]} v {case[3]}",
            f"{(p < 0.05).mean():.1%}",
            f"{(p < 0.001).mean():.2%}",
            sum(len(called(found)) > 0 for found in null),
            f"{is_true.sum() / sum(changed.sum() for _, changed in signals):.0%}",
            f"{1 - is_true.mean():.1%}" if len(is_true) >= 20 else "-",
        )


def read_counts(paths):
    """Methylated reads and coverage, shaped (samples, sites)."""
    with open_counts(Samples(Sample(path.name, files=(path,)) for path in paths)) as counts:
        chunks = [(each.methylated, each.methylated + each.unmethylated) for each in counts.chunks()]
    return np.concatenate(chunks, axis=-1)


def groups_of(cohorts):
    """The counts of each group with at least four samples."""
    for path in sorted(Path(cohorts).glob("*/samples.csv")):
        for label, rows in pd.read_csv(path).drop_duplicates("sample").groupby("group"):
            if len(rows) >= 4:
                files = rows["counts" if "counts" in rows else "file"]
                yield f"{path.parent.name}, {label}", read_counts([path.parent / name for name in files])


def splits(cohorts, seed="0"):
    print_row("Group", "Design", "Splits", "With a site", "Sites", is_title=True)
    rng = np.random.default_rng(int(seed))
    for name, counts in groups_of(cohorts):
        n_samples = counts.shape[1]
        for size in sorted({2, min(3, n_samples // 2), n_samples // 2}):
            drawn = (rng.permutation(n_samples)[: 2 * size].reshape(2, size).tolist() for _ in range(100))
            distinct = list(dict.fromkeys(tuple(sorted(tuple(sorted(side)) for side in each)) for each in drawn))
            found = [len(called(tested(*counts[:, [*one, *other]]))) for one, other in distinct[:N_SPLITS]]
            print_row(name, f"{size} v {size}", len(found), np.count_nonzero(found), sum(found))


def planted(cohorts, with_dss=""):
    """A random split, and in a tenth of the sites half of the second side's reads of the commoner kind are flipped."""
    print_row("Group", "Design", "Changed", "site-test", *["DSS"] * bool(with_dss), is_title=True)
    rng = np.random.default_rng(1)
    for name, counts in groups_of(cohorts):
        size = counts.shape[1] // 2
        counts = counts[:, rng.permutation(counts.shape[1])[: 2 * size]]
        is_covered = counts[1].reshape(2, size, -1).sum(axis=1).min(axis=0) >= 4
        methylated, coverage = counts[:, :, is_covered][:, :, :N_PLANTED_SITES]
        changed, is_high = rng.random(coverage.shape[1]) < 0.1, 2 * methylated.sum(axis=0) > coverage.sum(axis=0)
        flipped = rng.binomial(np.where(is_high, methylated, coverage - methylated)[size:], changed / 2)
        methylated[size:] += np.where(is_high, -flipped, flipped)
        calls = [called(tested(methylated, coverage)), *([called_by_dss(methylated, coverage)] if with_dss else [])]
        cells = [f"{changed[sites].sum()} ({(~changed[sites]).sum()})" for sites in calls]
        print_row(name, f"{size} v {size}", changed.sum(), *cells)


def tutorial(folder, with_dss=""):
    """DSS's two conditions of two samples, and the two splits that put one of each condition on each side."""
    print_row("Sides", "Apart by 0.5", "site-test", *["DSS"] * bool(with_dss), is_title=True)
    counts = read_counts(sorted(Path(folder).glob("cond*")))
    for order in ([0, 1, 2, 3], [0, 2, 1, 3], [0, 3, 1, 2]):
        methylated, coverage = counts[:, order]
        one, other = np.split((methylated / coverage.clip(1))[:, coverage.min(axis=0) >= 4], 2)
        gap = np.maximum(one.min(axis=0) - other.max(axis=0), other.min(axis=0) - one.max(axis=0))
        calls = [called(tested(methylated, coverage)), *([called_by_dss(methylated, coverage)] if with_dss else [])]
        print_row("{} {} v {} {}".format(*np.add(order, 1)), (gap > 0.5).sum(), *map(len, calls))


if __name__ == "__main__":
    {each.__name__: each for each in (simulated, splits, planted, tutorial)}[sys.argv[1]](*sys.argv[2:])
