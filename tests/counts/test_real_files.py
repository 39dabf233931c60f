"""Every file in the shared folder of count tables, at the answers that its README gives."""

import gzip

import pytest

from counts.tables import counts_of, read
from infometh.core.errors import InputError

ONE_SAMPLE = {
    "AT31.CX_report.txt.gz": "cytosine-report",
    "AT31.CpG_report.txt.gz": "cytosine-report",
    "AT31.all_contexts.bismark.cov.gz": "bismark-cov",
    "AT31.bismark.cov.gz": "bismark-cov",
    "AT31.bismark.zero.cov.gz": "bismark-zero-cov",
    "AT31_CpG.bedGraph.gz": "methyldackel",
    "AT31_CpG.methylKit.gz": "methylkit",
    "allc_AT31.tsv.gz": "allc",
}


@pytest.fixture
def folder(shared):
    return shared / "real/counts"


@pytest.fixture
def tair10(shared):
    return shared / "real/alignments/arabidopsis/tair10_first100kb.fa.gz"


def plain_rows(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as stream:
        return [line.split() for line in stream]


def only_sample(counts):
    return next(iter(counts.summary["samples"].values()))


@pytest.mark.parametrize("name", ONE_SAMPLE)
def test_one_sample_in_every_dialect(folder, tair10, name):
    path = folder / "one_sample_many_dialects" / name
    found, counts = read(path)
    assert only_sample(counts)["formats"] == [ONE_SAMPLE[name]]
    assert (found["Chr1", 109][2], found["Chr1", 110][2]) == ((4, 0), (3, 0))
    merged, _ = read(path, genome=tair10, merge_strands=True)
    assert merged["Chr1", 109] == (".", "CG", (7, 0))
    assert ("Chr1", 110) not in merged


@pytest.mark.parametrize("name", ["AT31.merged_CpG.bedGraph.gz", "AT31.merged_CpG_evidence.cov.gz"])
def test_merged_dialects_give_one_site_per_cpg(folder, tair10, name):
    for genome in (None, tair10):
        found, counts = read(folder / "one_sample_many_dialects" / name, genome=genome)
        assert counts.merged and found["Chr1", 109] == (".", "CG", (7, 0))


def test_our_merging_equals_bismarks(folder):
    names = ("AT31.CpG_report.txt.gz", "AT31.merged_CpG_evidence.cov.gz")
    found, _ = read(*(folder / "one_sample_many_dialects" / name for name in names))
    assert len(found) == 1234 and all(ours == theirs for ours, theirs in counts_of(found).values())


@pytest.mark.parametrize(("context", "position", "expected"), [("CHG", 34, (2, 0)), ("CHH", 73, (0, 1))])
def test_methyldackel_context_comes_from_the_track_line(folder, context, position, expected):
    found, counts = read(folder / f"one_sample_many_dialects/AT31_{context}.bedGraph.gz")
    assert counts.contexts == [context] and found["Chr1", position][2] == expected


def test_contexts_from_the_genome_equal_bismarks(folder, tair10):
    report, _ = read(folder / "one_sample_many_dialects/AT31.CX_report.txt.gz")
    cov, _ = read(folder / "one_sample_many_dialects/AT31.all_contexts.bismark.cov.gz", genome=tair10)
    assert {site: cov[site] for site in report} == report


@pytest.mark.parametrize(
    "name", ["one_sample_many_dialects/AT31.bismark.bedGraph.gz", "snippets/metilene_ratio_only.bedgraph"]
)
def test_levels_without_counts_are_refused(folder, name):
    with pytest.raises(InputError, match="without read counts"):
        read(folder / name)


def test_human_coverage_files_give_every_row(folder):
    paths = sorted(folder.glob("human_imr90_vs_h1/*.cov.gz"))
    found, _ = read(*paths)
    assert len(paths) == 4
    for index, path in enumerate(paths):
        assert all(found[r[0], int(r[1])][2 + index] == (int(r[4]), int(r[5])) for r in plain_rows(path))


def test_met1_has_lost_the_cg_methylation_of_the_wild_type(folder):
    _, counts = read(*sorted(folder.glob("arabidopsis_wt_vs_met1/*.gz")))
    levels = {
        name: [round(100 * each["level"], 1) for each in sample["contexts"].values()]
        for name, sample in counts.summary["samples"].items()
    }
    assert levels == {"WT": [16.1, 2.5, 2.0], "met1-3": [0.4, 1.6, 0.7]}


@pytest.mark.parametrize(("pattern", "n_files"), [("rrbs_16_samples/s*.txt.gz", 16), ("dss/*.gz", 4)])
def test_real_dss_tables_are_read(folder, pattern, n_files):
    paths = sorted(folder.glob(pattern))
    found, _ = read(*paths)
    assert len(paths) == n_files
    for index, path in enumerate(paths):
        expected = {(c, int(p)): (int(x), int(n) - int(x)) for c, p, n, x in plain_rows(path)[1:] if int(n)}
        assert {site: own[index] for site, own in counts_of(found).items() if any(own[index])} == expected


@pytest.mark.parametrize(
    ("pattern", "site", "expected"),
    [
        ("mouse_allc/*", ("1", 4_850_000), ("-", "CG", (12, 1), (19, 1), (16, 1), (17, 0))),
        ("methylkit/*", ("chr21", 9_826_907), ("+", "CG", (18, 78))),
        ("dss/*", ("chr18", 3_014_904), (".", "CG", (2, 24))),
        ("snippets/arabidopsis_BSMAP.txt", ("chr1", 116), ("-", "CG", (0, 2))),
        ("snippets/arabidopsis_methylpy.txt", ("1", 33), ("-", "CHG", (2, 0))),
        ("snippets/arabidopsis_bsseeker.txt.gz", ("chr1", 34), ("-", "CHG", (0, 4))),
        ("snippets/bismark_coverage_CpG.bed", ("1", 6), (".", "CG", (0, 1))),
        ("snippets/generic1.CpG.txt", ("chr21", 9_826_907), ("+", "CG", (18, 78))),
    ],
)
def test_real_files_give_the_counts_in_their_first_rows(folder, pattern, site, expected):
    found, _ = read(*sorted(folder.glob(pattern)))
    assert found[site][: len(expected)] == expected


@pytest.mark.parametrize("name", ["biscuit_vcf2bed.bed.gz", "bsmapz_methratio.txt.gz"])
def test_mouse_snippets_fall_on_the_genomes_cytosines(shared, folder, name):
    found, counts = read(folder / "snippets" / name, genome=shared / "real/alignments/mouse_capture/ref.fa.gz")
    assert len(found) > 1800 and "not_a_cytosine" not in only_sample(counts)["dropped"]


def test_nanopore_tables_give_their_cpg_sites(folder):
    _, counts = read(*sorted(folder.glob("ont_lung/*")))
    assert [sample["contexts"]["CG"]["sites"] for sample in counts.summary["samples"].values()] == [17_416, 17_301]


def test_modkit_rows_per_code_equal_its_combined_rows(shared):
    folder = shared / "real/alignments/long_reads/expected"
    per_code, combined = (read(folder / f"ont_5mC_5hmC.{kind}.bed")[0] for kind in ("pileup", "combine_mods"))
    assert per_code == combined and per_code["oligo_1512_adapters", 10][2] == (3, 1)
    names = ("cpg", "cpg_combine_strands")
    found, counts = read(*(folder / f"ont_5mC_5hmC.{name}.bed" for name in names))
    assert counts.merged and all(ours == theirs for ours, theirs in counts_of(found).values())
