"""The kinds of fault that users report with other tools."""

import gzip

import numpy as np
import pysam
import pytest

from calling import made
from infometh import call_methylation, cpg_scan
from infometh.formats.tables.table import Table


@pytest.fixture
def call_lines(tmp_path, study):
    """Call some records on the study's genome."""

    def run(lines, genome=None, **settings):
        bam = made.write_reads(tmp_path / "r.bam", genome or study.genome, lines)
        return made.call(
            tmp_path, bam, made.write_fasta(tmp_path / "g.fa", genome) if genome else study.fasta, **settings
        )

    return run


def edited(lines, column, change):
    rows = [line.split("\t") for line in lines]
    return ["\t".join([*row[:column], str(change(row)), *row[column + 1 :]]) for row in rows]


def test_contigs_are_matched_in_any_order_and_under_other_names(tmp_path, study):
    fasta = made.write_fasta(
        tmp_path / "g.fa", {"MT": "ACGT" * 9, "2": study.genome["chr2"], "1": study.genome["chr1"]}
    )
    result = made.call(tmp_path, study.bam, fasta)
    assert {(f"chr{chrom}", at): six for (chrom, at), six in result.sites.items()} == study.result.sites
    assert "chr1 as 1" in result.summary["notes"][0]


def test_reads_on_contigs_that_the_fasta_lacks_are_refused_or_skipped(tmp_path, study, refused):
    fasta = made.write_fasta(tmp_path / "g.fa", {"chr1": study.genome["chr1"]})
    assert "reads on chr2, which the FASTA lacks" in refused(study.bam, fasta)
    assert made.call(tmp_path, study.bam, fasta, skip_unknown_contigs=True).summary["dropped"] == {
        "unknown_contig": 600
    }
    harmless = made.write_reads(tmp_path / "r.bam", study.genome, study.lines[:600])
    assert made.call(tmp_path, harmless, fasta).summary["reads_used"] == 600


def test_another_build_is_refused_by_its_lengths_or_its_bases(tmp_path, study, refused):
    longer = made.write_fasta(tmp_path / "g.fa", study.genome | {"chr2": study.genome["chr2"] + "A"})
    assert "chr2 has 2,000 bases there and 2,001 in the FASTA" in refused(study.bam, longer)
    same_lengths = made.write_fasta(tmp_path / "g.fa", made.random_genome(1, chr1=3000, chr2=2000))
    assert "unrelated base" in refused(study.bam, same_lengths)


@pytest.mark.parametrize("order", ["position", "random", "first mates first"])
def test_any_order_gives_the_same_calls(study, call_lines, monkeypatch, order):
    monkeypatch.setattr("infometh.formats.reads.alignments._BATCH_SIZE", 1)
    monkeypatch.setattr("infometh.steps.call_methylation.alignment_lane._BYTES_PER_WAITING_PART", 5000)
    lines = {
        "position": sorted(study.lines, key=lambda line: (line.split()[2], int(line.split()[3]))),
        "random": np.random.default_rng(0).permutation(study.lines).tolist(),
        "first mates first": study.lines[::2] + study.lines[1::2],
    }[order]
    result = call_lines(lines, sample="s")
    assert result == study.result


def test_orphans_and_single_reads_are_used_and_counted(study, call_lines):
    singles = edited(study.lines[:20:2], 1, lambda row: 0)
    summary = call_lines(singles + study.lines[20:60:2] + study.lines[60:]).summary
    assert (summary["reads_used"], summary["fragments"], summary["orphans"]) == (1170, 600, 20)


@pytest.mark.parametrize("separator", "/._")
def test_mates_are_joined_despite_suffixes_on_their_names(study, call_lines, separator):
    lines = edited(study.lines, 0, lambda row: f"{row[0]}{separator}{1 + (int(row[1]) > 128)}")
    assert call_lines(lines).sites == study.result.sites


def test_filters_that_drop_everything_are_named(tmp_path, study, refused):
    assert "(low_mapq 1,200). Lower --min-mapq" in refused(study.bam, study.fasta, "--min-mapq", 61)
    assert "Lower --trim" in refused(study.bam, study.fasta, "--trim", 60)
    poor = made.write_reads(tmp_path / "r.bam", study.genome, edited(study.lines, 10, lambda row: "+" * 60))
    assert "Lower --min-base-quality" in refused(poor, study.fasta)


def test_modest_mapq_is_kept_and_a_large_loss_to_low_mapq_gives_a_warning(study, call_lines):
    result = call_lines(edited(study.lines, 4, lambda row: [12, 23, 255][int(row[3]) % 3]))
    assert result.sites == study.result.sites
    mostly_low = call_lines(edited(study.lines, 4, lambda row: [3, 8, 42][int(row[3]) % 3])).summary
    assert "Lower --min-mapq" in mostly_low["warnings"][0]


@pytest.mark.parametrize(
    ("tag", "top", "bottom"),
    [("XG:Z", "CT", "GA"), ("YD:Z", "f", "r"), ("YD:A", "f", "r"), ("ZS:Z", "++", "-+"), ("XO:Z", "+FR", "-FR"),
     ("YS:Z", "W_C2T", "C_C2T"), ("YZ:A", "+", "-"), ("XB:A", "C", "G")],
)  # fmt: skip
def test_the_strand_tag_of_every_aligner_goes_before_the_flags(study, call_lines, tag, top, bottom):
    lines = edited(
        made.pairs(study.genome, 300, swapped=0.5), 11, lambda row: f"{tag}:{top if 'CT' in row[11] else bottom}"
    )
    result = call_lines([line + "\tXS:i:1\tXA:Z:CT" for line in lines])
    assert (result.sites, result.summary["strand_from"]) == (study.result.sites, "tags")


@pytest.mark.parametrize(
    ("swapped", "source"), [(0, "flags"), (1, "flags, as for PBAT"), (0.5, "bases"), (0.05, "bases")]
)
def test_without_tags_the_library_is_detected(study, call_lines, swapped, source):
    result = call_lines(
        made.pairs(study.genome, 300, swapped=swapped, tag=lambda _: {"XG": "NN_CT", "XB": "C", "YS": 3})
    )
    assert (result.counts, result.summary["strand_from"]) == (study.result.counts, source)


def test_the_bases_overrule_tags_that_contradict_them(study, call_lines):
    result = call_lines(made.pairs(study.genome, 300, tag=lambda _: {"XG": "CT"}))
    assert result.counts == study.result.counts
    assert "taken from each read's bases" in result.summary["warnings"][0]


def test_a_real_non_directional_file_gives_the_same_counts_without_its_tags(alignments, tmp_path):
    reads, fasta = alignments / "mouse_capture/biscuit_nondir_pe.bam", alignments / "mouse_capture/ref.fa.gz"
    pysam.view("-b", "-x", "YD", "-o", str(tmp_path / "r.bam"), str(reads), catch_stdout=False)
    stripped, tagged = made.call(tmp_path, tmp_path / "r.bam", fasta), made.call(tmp_path, reads, fasta)
    assert made.agreement(stripped.counts, tagged.counts) > 0.99


def test_the_summary_accounts_for_every_cpg_that_a_viewer_shows(study, call_lines):
    lines = edited(study.lines, 10, lambda row: "".join("+I"[(i + int(row[3])) % 7 > 0] for i in range(60)))
    summary = call_lines(lines, trim=4).summary
    shown = sum(
        study.genome[row[2]][max(int(row[3]) - 1 - ("GA" in row[11]), 0) : int(row[3]) + 60 - ("GA" in row[11])].count(
            "CG"
        )
        for row in map(str.split, lines)
    )
    assert summary["read_depth"] == 1200 * 60 / 5000
    assert summary["depth"]["calls"] + sum(summary["cpg_calls_dropped"].values()) == shown
    assert all(summary["cpg_calls_dropped"][reason] for reason in ("trimmed", "low_base_quality", "mate_overlap"))


def test_an_amplicon_at_100000x_is_neither_capped_nor_deduplicated(tmp_path):
    genome = {"amplicon": "TACGTTCATCGAT"}
    one = [made.record("NAME", "amplicon", 0, "TACGTTTATTGAT", flag, mate_start=0, XG="CT") for flag in (99, 147)]
    sam = tmp_path / "r.sam"
    sam.write_text("@SQ\tSN:amplicon\tLN:13\n" + "".join(f"r{i}x{line[4:]}\n" for line in one for i in range(100_000)))
    result = made.call(tmp_path, sam, made.write_fasta(tmp_path / "g.fa", genome))
    assert result.sites == {("amplicon", 2): (0, 100_000, 0, 0, 0, 0), ("amplicon", 9): (0, 0, 0, 0, 100_000, 0)}


def test_a_genome_of_100000_scaffolds_is_called(tmp_path):
    genome = {f"scaffold{i}": "CGTACATCG" for i in range(100_000)}
    lines = [made.record(f"r{i}x", f"scaffold{i}", 0, "CGTATATTG", XG="CT") for i in (0, 54_321, 99_999)]
    bam = made.write_reads(tmp_path / "r.bam", genome, lines)
    result = made.call(tmp_path, bam, made.write_fasta(tmp_path / "g.fa", genome))
    assert result.sites[("scaffold54321", 7)] == (0, 0, 0, 0, 1, 0)
    assert len(result.sites) == 6
    assert Table(tmp_path / "calls.parquet").read()["density"].tolist() == [2] * 200_000


def test_positions_beyond_512_mb_are_called(tmp_path):
    start, bases = 513 << 20, "TACGTTCATCGAT"
    (tmp_path / "g.fa.gz").write_bytes(
        gzip.compress(b">big\n") + gzip.compress(b"N" * (1 << 20) + b"\n") * 513 + gzip.compress(bases.encode())
    )
    bam = made.write_reads(tmp_path / "r.bam", {"big": start + 13}, [made.record("r", "big", start, bases, XG="CT")])
    pysam.index("-c", str(bam))
    call_methylation(bam, tmp_path / "c.parquet", genome=tmp_path / "g.fa.gz")
    assert made.read_sites(tmp_path / "c.parquet") == {
        ("big", start + 2): (0, 1, 0, 0, 0, 0),
        ("big", start + 9): (0, 0, 0, 0, 0, 1),
    }


@pytest.mark.parametrize("kind", ["bam", "cram", "sam"])
@pytest.mark.parametrize("cut", [0.001, 0.5, -28, -38])
def test_truncated_files_are_refused(tmp_path, study, refused, kind, cut):
    path = tmp_path / f"r.{kind}"
    pysam.view("-h", "-O", kind, "-T", str(study.fasta), "-o", str(path), str(study.bam), catch_stdout=False)
    data = path.read_bytes()
    path.write_bytes(data[: cut if cut < 0 else int(cut * len(data)) + 12])
    line = refused(path, study.fasta)
    assert str(path) in line
    assert "truncated" in line or (kind, cut) == ("sam", 0.001)


def test_soft_masking_changes_no_call(tmp_path, study):
    fasta = made.write_fasta(
        tmp_path / "g.fa", {name: bases[:999].lower() + bases[999:] for name, bases in study.genome.items()}
    )
    assert made.call(tmp_path, study.bam, fasta) == study.result


def test_spike_ins_give_the_conversion_and_stay_out_of_the_results(study, call_lines):
    spikes = made.random_genome(5, Lambda=1000, pUC19=300, spike=300)
    lines = study.lines + made.pairs({"Lambda": spikes["Lambda"]}, 100, level=0.3)
    lines += made.pairs({"pUC19": spikes["pUC19"]}, 50, level=1) + made.pairs({"spike": spikes["spike"]}, 5, level=0)
    result = call_lines(lines, study.genome | spikes | {"tiny": "C"}, controls="spike", raw=True)
    summary = result.summary
    assert result.sites == study.result.sites
    assert [summary[key] for key in ("levels", "depth", "m_bias")] == [
        study.result.summary[key] for key in ("levels", "depth", "m_bias")
    ]
    assert summary["controls"]["pUC19"]["CG"]["level"] == 1
    assert summary["controls"]["Lambda"]["CG"]["level"] == pytest.approx(0.3, abs=0.05)
    assert summary["conversion"]["rate"] == 1  # the sample's own CHH shows that this lambda is methylated
    assert {chrom for chrom, _ in result.counts} == {"chr1", "chr2", "Lambda", "pUC19"}
    assert any(chrom == "Lambda" for chrom, _ in call_lines(lines, study.genome | spikes, controls="none").sites)


def test_real_spike_ins_give_the_known_conversion_and_level(alignments, tmp_path):
    folder = alignments / "emseq_spikein"
    summary = made.call(tmp_path, folder / "bwameth_pe.bam", folder / "ref.fa.gz", **made.UNFILTERED).summary
    assert summary["conversion"]["rate"] == pytest.approx(1 - 86 / 22_670, abs=1e-4)
    assert summary["controls"]["plasmid_puc19c"]["CG"]["level"] == pytest.approx(670 / 696, abs=2e-3)


def test_a_masked_variant_is_stepped_over(tmp_path, call_lines):
    genome = {"c": "TACGTTCGATCGAT"}
    lines = [
        made.record("top", "c", 0, "TACGTTTGATCGAT", XG="CT"),
        made.record("bottom", "c", 0, "TACGTTTGATCGAT", 16, XG="GA"),
    ]
    assert call_lines(lines, genome, raw=True).sites["c", 6] == (0, 0, 0, 0, 1, 0)  # the bottom read shows the variant
    (tmp_path / "snps.vcf").write_text("##fileformat=VCFv4.2\nc\t7\t.\tC\tT\t50\tPASS\t.\n")
    cpg_scan(tmp_path / "g.fa", tmp_path / "i.parquet", mask=tmp_path / "snps.vcf")
    result = call_lines(lines, genome, cpg_index=tmp_path / "i.parquet")
    assert result.sites == {("c", 2): (0, 2, 0, 0, 0, 0), ("c", 10): (0, 0, 0, 0, 0, 2)}
    assert sorted(at for _, at in result.counts) == [2, 3, 10, 11]


@pytest.mark.parametrize("swapped", [0, 1])
def test_taps_is_detected(study, call_lines, swapped):
    lines = made.pairs(study.genome, 300, tag=lambda _: {}, taps=True, swapped=swapped)
    result = call_lines(lines)
    assert (result.counts, result.summary["chemistry"]) == (study.result.counts, "taps")
    assert "read as TAPS" in result.summary["warnings"][0]
    assert "look inverted" in call_lines(lines, chemistry="bisulfite").summary["warnings"][0]


def test_taps_without_a_known_strand_and_unconverted_reads_are_refused(tmp_path, study, refused):
    for settings, cause in (
        ({"swapped": 0.5}, "do not give the converted strand"),
        ({"level": 0}, "no methylation signal"),
    ):
        lines = made.pairs(study.genome, 300, tag=lambda _: {}, taps=True, **settings)
        assert cause in refused(made.write_reads(tmp_path / "r.bam", study.genome, lines), study.fasta)


def test_lanes_add_up(tmp_path, study, refused):
    parts = {"a.bam": ("wb", study.lines[:400]), "b.sam": ("w", study.lines[400:])}
    lanes = [
        made.write_reads(tmp_path / n, study.genome, lines, mode, "@RG\tID:1\tSM:s\n")
        for n, (mode, lines) in parts.items()
    ]
    assert made.call(tmp_path, lanes, study.fasta) == study.result
    (tmp_path / "copy.bam").write_bytes(lanes[0].read_bytes())
    assert "would count twice" in refused([*lanes, tmp_path / "copy.bam"], study.fasta)


def test_mates_without_names_are_joined_by_their_places(study, call_lines):
    one_per_place = {(row[2], int(row[3]) + int(row[7])): row[0] for row in map(str.split, study.lines)}
    lines = [line for line in study.lines if line.split()[0] in one_per_place.values()]
    lines.sort(key=lambda line: int(line.split()[3]))
    assert call_lines(edited(lines, 0, lambda row: "*")).sites == call_lines(lines).sites


def test_equals_signs_stand_for_the_bases_of_the_genome(study, call_lines):
    def with_signs(row):
        bases = study.genome[row[2]][int(row[3]) - 1 :]
        return "".join("=" if own == base else own for own, base in zip(row[9], bases, strict=False))

    assert call_lines(edited(study.lines, 9, with_signs))[:2] == study.result[:2]


def test_records_without_bases_are_counted_and_arrays_of_any_type_are_stepped_over(study, call_lines):
    arrays = "\t".join(f"a{kind}:B:{kind},1,2,3" for kind in "cCsSiIf") + "\tah:H:1AE3\tXG:"
    lines = [line.replace("XG:", arrays) for line in study.lines] + [made.record("bare", "chr1", 5, "*", cigar="60M")]
    result = call_lines(lines)
    assert (result.sites, result.summary["dropped"]) == (study.result.sites, {"no_sequence": 1})
    assert result.summary["strand_from"] == "tags"


def test_a_lane_is_refused_if_it_is_another_in_a_new_wrapping(tmp_path, study, refused):
    copy = made.write_reads(tmp_path / "copy.sam", study.genome, study.lines[::-1], "w")
    assert "holds the same reads as" in refused([study.bam, copy], study.fasta)
