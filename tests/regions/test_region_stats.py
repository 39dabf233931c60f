"""region-stats' files and tables, and methyl-run --regions."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import infometh
from infometh.formats.results import find_results

OLD_CALLS = Path(__file__).parents[1] / "stored/v1/calls.parquet"
REGIONS = "chr2\t5000\t9000\t=late\nchr1\t100\t30000\nchrUn\t5\t50\tnowhere\nchr1\t2000\t4000\ta\nchr1\t2000\t4000\ta\n"
NAMES = ["control1", "control2", "treatment1", "treatment2"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    infometh.methyl_sim(
        folder, organism="plant", genome_size=80_000, contigs=2, controls=2, treatments=2, depth=14,
        changes=["mean"], change_widths=[2000], change_spacing=15_000, effect=0.5,
    )  # fmt: skip
    (folder / "own.bed").write_text(REGIONS)
    truth = infometh.read_table(folder / "truth.tsv")
    truth.assign(name="planted")[["chrom", "start", "end", "name"]].to_csv(folder / "planted.csv", index=False)
    infometh.methyl_run(
        folder / "samples.csv", folder / "run", genome=folder / "genome.fa", genes=folder / "genes.gff3",
        regions=[folder / "own.bed", folder / "planted.csv"], branch="ising", threads=1,
        settings={"methyl-report": {"top_loci": 0}},
    )  # fmt: skip
    return folder


@pytest.fixture(autouse=True)
def in_study(study, monkeypatch):
    monkeypatch.chdir(study)


def test_levels_are_sums_over_the_count_table(tmp_path, run_tool):
    run_tool("region-stats", "--samples", "counts.csv", "--regions", "own.bed", "-o", tmp_path / "out.tsv")
    found = infometh.read_table(tmp_path / "out.tsv")
    assert list(found) == ["chrom", "start", "end", "name", "sample", "context", "n_calls", "level"]
    assert list(found.name[::12]) == ["=late", "chr1:100-30000", "nowhere", "a", "a"]
    assert list(found["sample"][:12:3]) == NAMES and len(found) == 5 * 4 * 3
    titles = ["chrom", "pos", "strand", "m", "u", "context", "bases"]
    tables = {name: pd.read_csv(f"{name}.CX_report.txt.gz", sep="\t", names=titles) for name in NAMES}
    for row in found.itertuples():
        sites = tables[row.sample]
        sites = sites[
            (sites.chrom == row.chrom) & sites.pos.between(row.start + 1, row.end) & (sites.context == row.context)
        ]
        assert row.n_calls == sites.m.sum() + sites.u.sum()
        assert row.level == pytest.approx(sites.m.sum() / row.n_calls if row.n_calls else np.nan, abs=1e-4, nan_ok=True)


@pytest.mark.parametrize("measure", ["n_calls", "level", "mhl"])
def test_a_matrix_holds_the_values_of_the_long_table(tmp_path, measure):
    files = ["run/samples/control1.calls.parquet", "control1.CX_report.txt.gz", "treatment1.CX_report.txt.gz"]
    given = {"files": files, "names": ["both", "both", "counts"]}
    infometh.region_stats("own.bed", tmp_path / "long.tsv", **given)
    infometh.region_stats("own.bed", tmp_path / "matrix.parquet", matrix=measure, threads=2, **given)
    long, matrix = (infometh.read_table(tmp_path / name) for name in ("long.tsv", "matrix.parquet"))
    assert list(matrix) == ["chrom", "start", "end", "name", "context", "both", "counts"]
    for name in ("both", "counts"):
        np.testing.assert_array_equal(matrix[name], long[measure][long["sample"] == name])
    assert set(map(tuple, long.dropna(subset="mhl")[["sample", "context"]].values)) == {("both", "CG")}


def test_a_sheet_needs_no_group_and_may_take_its_files_from_the_command(tmp_path):
    (tmp_path / "one.csv").write_text(f"Sample;File\r\nleaf;{Path('control1.CX_report.txt.gz').absolute()}\r\n")
    (tmp_path / "names.csv").write_text("sample\nleaf\n")
    infometh.region_stats("own.bed", tmp_path / "one.tsv", samples=tmp_path / "one.csv")
    given = {"files": "control1.CX_report.txt.gz", "names": "leaf"}
    infometh.region_stats("own.bed", tmp_path / "named.tsv", samples=tmp_path / "names.csv", **given)
    assert (tmp_path / "one.tsv").read_bytes() == (tmp_path / "named.tsv").read_bytes()


def test_an_annotation_gives_its_genes(tmp_path):
    infometh.region_stats("genes.gff3", tmp_path / "out.tsv", files="control1.CX_report.txt.gz", context="CG")
    assert set(infometh.read_table(tmp_path / "out.tsv").name) == set(infometh.read_table("run/genes.tsv").gene)


def test_calls_of_version_1_give_the_level_and_say_so(tmp_path):
    summary = infometh.region_stats("own.bed", tmp_path / "out.tsv", files=OLD_CALLS)
    found = infometh.read_table(tmp_path / "out.tsv")
    sites = infometh.read_table(OLD_CALLS).query("chrom == 'chr1' and 100 <= start < 30000")
    assert list(found)[-1] == "level" and "format version 1" in summary["notes"][1]
    assert found.level[1] == pytest.approx(
        sites[["start1", "pair01", "pair11"]].values.sum() / found.n_calls[1], abs=1e-4
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "no sample"),
        ("--samples samples.csv", "not called yet"),
        ("--files run/samples/control1.model.parquet", "is a model table"),
        ("--samples counts.csv --matrix pdr", "needs the CpGs of single reads"),
        ("--files control1.CX_report.txt.gz --names start --matrix level", "another name"),
        ("--files run/samples/control1.calls.parquet --context CHH", "has only CG"),
        (f"--files run/samples/control1.calls.parquet {OLD_CALLS}", "different genomes"),
        ("--samples counts.csv --regions genome.fa", "not an annotation"),
        ("--samples counts.csv --regions other.bed", "no contig in common"),
    ],
)
def test_a_mistake_gets_one_line(words, cause, tmp_path, refusal):
    Path("other.bed").write_text("scaffold7\t1\t500\n")
    words += "" if "--regions" in words else " --regions own.bed"
    assert cause in refusal("region-stats", *words.split(), "-o", tmp_path / "out.tsv")


def test_methyl_run_measures_and_tests_the_regions_of_all_files():
    measures, tests = (infometh.read_table(f"run/{name}.tsv") for name in ("regions", "region_tests"))
    n_planted = len(pd.read_csv("planted.csv"))
    assert len(measures) == (5 + n_planted) * 4 * 3
    assert measures.query("name == 'a' and context == 'CG'").notna().all(axis=None)
    assert set(tests.context) == {"CG", "CHG", "CHH"}
    planted = tests[tests.gene.str.startswith("planted")].groupby("gene").q_value.min()
    assert len(planted) == n_planted and (planted < 0.05).mean() > 0.7


def test_the_report_does_not_take_tested_regions_for_genes():
    def ranks(*paths):
        table = find_results(paths).tables.get("gene-ranks")
        return table and Path(table.path).name

    assert ranks("run") == ranks("run/region_tests.tsv", "run/genes.tsv") == "genes.tsv"
    assert ranks("run/dmrs.tsv", "run/regions.tsv", "run/region_tests.tsv") is None
    assert ranks("run/region_tests.tsv") == "region_tests.tsv"


def test_the_planned_commands_for_counts_write_both_tables(tmp_path, run_tool):
    run_tool(
        "methyl-run",
        "counts.csv",
        "--regions",
        "planted.csv",
        "--context",
        "CG",
        "--stop-after",
        "checks",
        "-o",
        tmp_path,
    )
    jobs = [job for job in json.loads((tmp_path / "design.json").read_text())["jobs"] if "planted.csv" in job["inputs"]]
    assert [(job["tool"], job["id"]) for job in jobs] == [("region-stats", "study"), ("gene-rank", "regions")]
    for job in jobs:
        run_tool(job["tool"], *job["arguments"])
    measures, tests = (infometh.read_table(tmp_path / f"{name}.tsv") for name in ("regions", "region_tests"))
    levels = measures.pivot(index=["chrom", "start"], columns="sample", values="level")
    change = levels[NAMES[2:]].mean(axis=1) - levels[NAMES[:2]].mean(axis=1)
    assert all(abs(row.dmml - change[row.chrom, row.start]) < 0.05 for row in tests.itertuples())
