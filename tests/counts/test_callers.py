"""Tables of merged CpGs, marked variants, several modifications and unnamed contexts."""

import itertools

import pytest

from counts.tables import as_text, counts_of, joined, make_genome, make_rows, read, write, write_fasta
from infometh.core.errors import InputError
from infometh.formats.counts import rows
from infometh.formats.counts.recognition import recognise

GENOME = make_genome(3, (("chr1", 9000), ("chr2", 4000)))
ROWS = make_rows(GENOME, covered=1)
CPGS = [row for row in ROWS if row.strand == "+"]
MERGED = {
    "pb-cpg-tools model": lambda r: [r.pos - 1, r.pos, 50.1, "Total", r.n, r.m, r.u, f"{r.percent:.1f}"],
    "pb-cpg-tools count": lambda r: [r.pos - 1, r.pos, f"{r.percent:.1f}", "hap2", r.n, r.m, r.u, 0.93, "NA"],
    "dnmtools sym": lambda r: [r.pos - 1, "+", "CpG", f"{r.m / r.n:.6g}", r.n],
    "nanopolish split": lambda r: [r.pos - 1, r.pos - 1, 1, r.n, r.m, f"{r.m / r.n:.3f}", "split-group"],
    "biscuit-merged-counts": lambda r: [r.pos - 1, r.pos + 1, round(r.percent), r.m, r.u, "C:0.500:2,G:.:0"],
}


@pytest.fixture
def table(tmp_path):
    def make(lines, name="table"):
        (tmp_path / name).write_text("".join("\t".join(map(str, cells)) + "\n" for cells in lines))
        return tmp_path / name

    return make


@pytest.mark.parametrize("kind", MERGED)
def test_merged_cpgs_join_the_strands_of_another_table(tmp_path, table, kind):
    path = table([r.chrom, *MERGED[kind](r)] for r in CPGS)
    assert recognise(path).name == kind.split()[0]
    for genome in (None, write_fasta(tmp_path / "genome.fa", GENOME)):
        found, counts = read(path, write(tmp_path / "other", ROWS), genome=genome)
        assert counts_of(found) == joined(CPGS, ROWS, merge=True) and counts.contexts == ["CG"]


def test_cpgs_that_only_the_reads_have_are_not_taken_for_chh(tmp_path, table):
    new = [row for row in make_rows(GENOME, contexts=("CHH",)) if row.strand == "+"][:9]
    path = table([r.chrom, *MERGED["pb-cpg-tools model"](r)] for r in CPGS + new)
    assert counts_of(read(path, genome=write_fasta(tmp_path / "genome.fa", GENOME))[0]) == joined(CPGS)


@pytest.mark.parametrize("flank", [5, 8])
def test_each_cpg_of_a_nanopolish_group_gets_its_calls(table, monkeypatch, flank):
    monkeypatch.setattr(rows, "BLOCK_BYTES", 3000)
    inner = [r for r in CPGS if 10 < r.pos < 3900]
    is_apart = (a.chrom != b.chrom or b.pos - a.pos > 10 for a, b in itertools.pairwise(inner))
    numbered = zip(itertools.accumulate(is_apart, initial=0), inner, strict=True)
    groups = [[r for _, r in group] for _, group in itertools.groupby(numbered, lambda each: each[0])]
    groups += [group[1:] for group in groups if len(group) > 2]  # from reads that start inside a group
    lines, expected = [], []
    for group in groups:
        r, last, n = group[0], group[-1].pos - 1, len(group)
        sequence = GENOME[r.chrom][r.pos - 1 - flank : last + flank + 1]
        lines.append([r.chrom, r.pos - 1, last, n, n * r.n, n * r.m, f"{r.m / r.n:.3f}", sequence])
        expected += [each._replace(m=r.m, u=r.u) for each in group]
    assert len(expected) > len(inner) > len(groups)
    assert counts_of(read(table(lines))[0]) == joined(expected)
    with pytest.raises(InputError, match="another motif"):
        read(table([*cells[:7], "AAAAAGCTTTT"] for cells in lines))


def test_dnmtools_contexts_and_tables_that_only_look_like_it(tmp_path, table):
    every = make_rows(GENOME, contexts=("CG", "CHG", "CHH"))
    found, _ = read(write(tmp_path / "all", every, "dnmtools"))
    assert found == {(r.chrom, r.pos): (r.strand, r.context, (r.m, r.u)) for r in every}
    single_cell = [r._replace(m=r.m % 2, u=1 - r.m % 2) for r in every]
    path = table([r.chrom, r.pos, r.strand, r.context, r.m, r.n] for r in single_cell)
    assert counts_of(read(path)[0]) == joined(single_cell)


@pytest.mark.parametrize(
    ("dialect", "row", "old", "new"),
    [
        ("dnmtools", 6, "CpG", "CpGx"),
        ("rastair", 6, "C/C", "C/T"),
        ("rastair", 7, "G/G", "A/A"),
        ("rastair", 7, "REF", "NEW"),
    ],
)
def test_a_marked_variant_takes_both_strands(tmp_path, dialect, row, old, new):
    lines = as_text(ROWS, dialect).splitlines(keepends=True)
    lines[row - len(ROWS)] = lines[row - len(ROWS)].replace(old, new).replace("\t0.5\t+", "\t\t+")
    (tmp_path / "s").write_text("".join(lines))
    found, counts = read(tmp_path / "s")
    assert counts_of(found) == joined(ROWS[:6] + ROWS[8:])
    assert counts.summary["samples"]["s"]["dropped"] == {"variant": 2}


def bedmethyl(sites, reads, shown=None, motif=lambda r: [""]):
    """Every site has 10 unmodified reads, and `reads` by code."""
    total = 10 + sum(reads.values())
    for r in sites:
        for name, code in itertools.product(motif(r), shown or reads):
            bed = [r.chrom, r.pos - 1, r.pos, code + name, total, r.strand, r.pos - 1, r.pos, "255,0,0"]
            own = reads[code]
            yield [*bed, total, f"{100 * own / total:.2f}", own, 10, total - 10 - own, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("reads", "shown", "modification", "methylated"),
    [
        ({"h": 2, "m": 1}, None, None, 3),
        ({"h": 2, "m": 1}, None, "5mC", 1),
        ({"h": 2, "m": 1}, None, "5hmC", 2),
        ({"h": 2, "m": 1}, "m", None, 1),
        ({"h": 2, "m": 1}, "m", "5mC+5hmC", 3),
        ({"m": 1, "21839": 4}, None, None, 1),
        ({"m": 1, "21839": 4}, None, "5mC+5hmC", 1),
        ({"m": 1, "21839": 4}, "m", None, 1),
        ({"m": 1, "c": 4}, None, None, 1),
        ({"m": 1, "h": 2, "21839": 4, "f": 8}, None, None, 3),
        ({"C": 3}, None, None, 3),
    ],
)
def test_what_counts_as_methylated(table, monkeypatch, reads, shown, modification, methylated):
    monkeypatch.setattr(rows, "BLOCK_BYTES", 3000)
    found, _ = read(table(bedmethyl(ROWS, reads, shown)), modification=modification)
    assert len(found) == len(ROWS)
    assert set(counts_of(found).values()) == {((methylated, 10 + sum(reads.values()) - methylated),)}


def test_modifications_that_a_table_cannot_give_are_refused(tmp_path, table):
    both, cut = (table(bedmethyl(ROWS, {"h": 2, "m": 1}, shown), shown) for shown in ("hm", "m"))
    late = table([*bedmethyl(ROWS, {"h": 2, "m": 1}), *bedmethyl([ROWS[0]._replace(chrom="x")], {"m": 1, "21839": 4})])
    for paths, modification, cause in [
        ([both, cut], None, "does not name its other modification"),
        ([late], None, "4mC"),
        ([cut], "5hmC", "no 5hmC rows"),
        ([table(bedmethyl(ROWS, {"C": 3}), "combined")], "5mC", "no 5mC rows"),
        ([write(tmp_path / "bisulfite", ROWS)], "5hmC", "does not tell 5hmC"),
    ]:
        with pytest.raises(InputError, match=cause):
            read(*paths, modification=modification)


def test_three_modifications_of_one_named_motif(table):
    found, _ = read(table(bedmethyl(ROWS, {"m": 1, "h": 2, "21839": 4}, motif=lambda r: [",CG,0"])))
    assert set(counts_of(found).values()) == {((3, 14),)}


def test_motifs_give_contexts_and_may_overlap(table):
    def motifs(r):
        return [",C,0", {"CG": ",CG,0", "CHG": ",CWG,0", "CHH": ",GCHH,1"}[r.context]] + [",CGCG,2"] * (
            r.bases == "CGC"
        )

    every = make_rows(GENOME, contexts=("CG", "CHG", "CHH"))
    found, counts = read(table(bedmethyl(every, {"m": 3}, motif=motifs)))
    assert found == {(r.chrom, r.pos): (r.strand, r.context, (3, 10)) for r in every} and not counts.warnings
    gatc = table(bedmethyl([r._replace(strand=".") for r in CPGS], {"m": 3}, motif=lambda r: [",GATC,3"]))
    assert read(gatc)[1].contexts == ["C"]


@pytest.mark.parametrize("dialect", ["bismark-cov", "modkit", "methylkit"])
@pytest.mark.parametrize("contexts", [("CHG",), ("CHH",), ("CG", "CHG"), ("CHG", "CHH")])
@pytest.mark.parametrize("covered", [0.6, 1])
def test_other_sites_are_never_labelled_cg(tmp_path, dialect, contexts, covered):
    path = write(tmp_path / "s", make_rows(GENOME, contexts=contexts, covered=covered), dialect)
    with pytest.raises(InputError, match="--genome"):
        read(path, context="CG")
    if len(contexts) == 1:
        assert read(path, context=contexts)[1].contexts == list(contexts)
        with pytest.raises(InputError, match="spaced like"):
            read(path, context={"CHG": "CHH", "CHH": "CHG"}[contexts[0]])


@pytest.mark.parametrize("contexts", [("CHH",), ("CG", "CHG", "CHH")])
def test_a_thin_sample_of_other_cytosines_is_not_taken_for_cpgs(tmp_path, contexts):
    genome = make_genome(5, (("chr1", 60_000),))

    def thinned(contexts):
        sites = make_rows(genome, contexts=contexts, covered=0.08)
        return write(tmp_path / "s", [r._replace(m=0, u=r.n) for r in sites], "bismark-cov")

    with pytest.raises(InputError, match="thin sample of all cytosines"):
        read(thinned(contexts))
    assert read(thinned(("CG",)))[1].contexts == ["CG"]
