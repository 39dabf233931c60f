"""The molecules of a calls table against plain Python on pysam."""

from collections import Counter, defaultdict

import numpy as np
import pysam
import pytest

import infometh
from calling import made
from infometh.core.errors import InputError
from infometh.core.molecules import Molecules, distinct, six_counts
from infometh.formats.reads import alignments
from infometh.formats.tables import site_tables
from infometh.formats.tables.molecules import has_molecules, molecule_blocks
from infometh.formats.tables.table import Table

PHASES = [{}, {"HP": 1}, {"HP": 1, "PS": 7}, {"HP": 2, "PS": 7}, {"HP": 2, "PS": 3_000_000_000}, {"PS": 9}]


def entries(molecules):
    letters = "".join("01."[state] for state in molecules.states)
    patterns = [letters[start:end] for start, end in zip(molecules.offsets, molecules.offsets[1:], strict=False)]
    keys = zip(
        molecules.first.tolist(), patterns, molecules.haplotype.tolist(), molecules.phase_set.tolist(), strict=True
    )
    return list(zip(keys, molecules.count.tolist(), strict=True))


def stored(path):
    """Counts by (chrom, position of the first CpG, states, haplotype, phase set)."""
    table, found = Table(path, "calls"), {}
    names = list(table.header.contigs)
    for rows, molecules in molecule_blocks(table):
        for (first, *rest), count in entries(molecules):
            key = (names[rows["chrom"][first]], int(rows["start"][first]), *rest)
            assert key not in found
            found[key] = count
    return found


def plain_molecules(path, sites):
    """For error-free bisulfite reads. `sites` has the positions of the CpGs on each contig."""
    calls, phases = defaultdict(dict), defaultdict(set)
    for read in pysam.AlignmentFile(path):
        key, is_bottom = (read.reference_name, read.query_name), read.get_tag("XG") == "GA"
        for i, at in read.get_aligned_pairs(matches_only=True):
            if at - is_bottom in sites[read.reference_name]:
                calls[key][at - is_bottom] = "1" if read.query_sequence[i] in "CG" else "0"
        if read.has_tag("HP"):
            phases[key].add((read.get_tag("HP"), read.get_tag("PS") if read.has_tag("PS") else 0))
    found = Counter()
    for key, states in calls.items():
        spanned = [at for at in sites[key[0]] if min(states) <= at <= max(states)]
        phase = min(phases[key]) if len(phases[key]) == 1 else (0, 0)
        found[key[0], spanned[0], "".join(states.get(at, ".") for at in spanned), *phase] += 1
    return found


@pytest.fixture(scope="module")
def phased(tmp_path_factory):
    """Unsorted pairs whose mates are tagged at random, and reads of 1.5 kb."""
    folder, rng = tmp_path_factory.mktemp("phased"), np.random.default_rng(1)
    genome = made.random_genome(3, chr1=3000, chr2=900)
    lines = made.pairs(genome, 600, tag=lambda is_bottom: {"XG": "GA" if is_bottom else "CT", **rng.choice(PHASES)})
    for i in range(60):
        bases = made.converted(genome["chr1"], i % 3, 1500, False, rng, level=0.99)
        lines.append(made.record(f"long{i}x", "chr1", i % 3, bases, XG="CT", **PHASES[i % 2]))
    lines = [lines[i] for i in rng.permutation(len(lines))]
    return genome, made.write_fasta(folder / "g.fa", genome), lines, made.write_reads(folder / "r.bam", genome, lines)


@pytest.mark.parametrize("name", ["c.parquet", "c.tsv", "c.tsv.gz"])
def test_molecules_equal_a_plain_reader(phased, tmp_path, monkeypatch, name):
    genome, fasta, _, bam = phased
    monkeypatch.setattr(alignments, "_BATCH_SIZE", 1)
    monkeypatch.setattr(site_tables, "BLOCK_SITES", 20)  # shorter than the long reads
    infometh.call_methylation(bam, tmp_path / name, genome=fasta)
    expected = plain_molecules(bam, {chrom: made.cpgs(bases) for chrom, bases in genome.items()})
    assert max(expected.values()) > 2
    assert stored(tmp_path / name) == expected

    table, n_before = Table(tmp_path / name), 0
    counts = np.zeros((6, table.n_rows), np.uint32)
    for rows, molecules in molecule_blocks(table):
        own = six_counts(molecules)
        counts[:, n_before : n_before + own.shape[1]] += own
        n_before += len(rows["start"])
    assert np.array_equal(counts, [table.read()[name] for name in made.SIX])


def test_molecules_skip_masked_cpgs(phased, tmp_path):
    genome, fasta, _, bam = phased
    (tmp_path / "mask.bed").write_text("".join(f"chr1\t{at}\t{at + 1}\n" for at in made.cpgs(genome["chr1"])[::3]))
    infometh.cpg_scan(fasta, tmp_path / "index.parquet", mask=tmp_path / "mask.bed")
    infometh.call_methylation(bam, tmp_path / "c.parquet", genome=fasta, cpg_index=tmp_path / "index.parquet")
    sites = {chrom: made.cpgs(bases) for chrom, bases in genome.items()}
    del sites["chr1"][::3]
    assert stored(tmp_path / "c.parquet") == plain_molecules(bam, sites)


def test_order_lanes_and_threads_leave_no_trace(phased, tmp_path, monkeypatch):
    genome, fasta, lines, bam = phased
    infometh.call_methylation(bam, tmp_path / "one.parquet", genome=fasta)
    monkeypatch.setattr(alignments, "_BATCH_SIZE", 1)
    monkeypatch.setattr("infometh.calling.molecules._WORDS_BEFORE_MERGING", 1)
    infometh.call_methylation(bam, tmp_path / "three.parquet", genome=fasta, threads=3)
    assert (tmp_path / "one.parquet").read_bytes() == (tmp_path / "three.parquet").read_bytes()
    monkeypatch.setattr("infometh.steps.call_methylation.outputs._LETTERS_IN_MEMORY", 1)
    lanes = [
        made.write_reads(
            tmp_path / f"{i}.bam", genome, sorted(line for line in lines if ord(line.split()[0][-2]) % 3 == i)
        )
        for i in range(3)
    ]
    infometh.call_methylation(lanes, tmp_path / "lanes.parquet", genome=fasta)
    assert infometh.read_table(tmp_path / "lanes.parquet").equals(infometh.read_table(tmp_path / "one.parquet"))


def cells(tmp_path, genome, lines, **settings):
    bam, fasta = made.write_reads(tmp_path / "r.bam", genome, lines), made.write_fasta(tmp_path / "g.fa", genome)
    infometh.call_methylation(bam, tmp_path / "c.tsv", genome=fasta, chemistry="bisulfite", **settings)
    return infometh.read_table(tmp_path / "c.tsv").molecules.tolist()


@pytest.mark.parametrize(("gap", "expected"), [(99, {0: f"C{'.' * 99}T/2:5"}), (100, {0: "C/2:5", 101: "T/2:5"})])
def test_distant_mates_become_two_molecules(tmp_path, gap, expected):
    far = 4 * (gap + 1)
    lines = [
        made.record("a", "chr1", 0, "ACGA", 99, mate_start=far, XG="CT", HP=2, PS=5),
        made.record("a", "chr1", far, "ATGA", 147, mate_start=0, XG="CT"),
    ]
    assert {i: cell for i, cell in enumerate(cells(tmp_path, {"chr1": "ACGA" * 200}, lines)) if cell != "."} == expected


def test_named_phase_sets_stay_apart(tmp_path):
    names = ["chr1_1000", "chr1_1000", "chr1_1001"]
    lines = [made.record(f"r{i}", "chr1", 0, "ACGA", XG="CT", HP=1, PS=name) for i, name in enumerate(names)]
    cells(tmp_path, {"chr1": "ACGA"}, lines)
    found = stored(tmp_path / "c.tsv")
    assert sorted(found.values()) == [1, 2]
    assert all(phase_set for *_, phase_set in found)


def test_a_fragment_without_calls_passes_its_phase_to_no_other(tmp_path):
    reads = [("AAAAA", 8, 1), ("ACTAA", 0, 2), ("ACGAA", 0, 3)]  # no CpG; a variant beside the C; a call
    lines = [made.record(f"r{hp}", "chr1", start, bases, XG="CT", HP=hp) for bases, start, hp in reads]
    assert cells(tmp_path, {"chr1": "ACG" + "A" * 20}, lines, raw=True) == ["C/3"]


def test_pat_rows_are_trimmed_and_counted_together(tmp_path):
    fasta = made.write_fasta(tmp_path / "g.fa", {"chr1": "ACGA" * 4})
    (tmp_path / "a.pat").write_text("chr1\t1\t.C.T\t200000\nchr1\t1\tTT\t0\nchr1\t2\tC.T\t5\nchr1\t2\tT.\t1\n")
    infometh.call_methylation(tmp_path / "a.pat", tmp_path / "c.tsv", genome=fasta, counts=tmp_path / "c.cov")
    assert infometh.read_table(tmp_path / "c.tsv").molecules.tolist() == [".", "T,C.T*200005", ".", "."]
    counts = infometh.read_counts(tmp_path / "c.cov", genome=fasta)
    assert counts[["start", "end", "methylated", "unmethylated"]].values.tolist() == [
        [5, 7, 200005, 1],
        [13, 15, 0, 200005],
    ]


@pytest.mark.parametrize("seed", range(5))
def test_distinct_equals_a_counter(seed):
    rng, n = np.random.default_rng(seed), 2000
    offsets = np.append(0, np.cumsum(rng.choice([1, 2, 29, 30, 31, 32, 70], n)))
    states = rng.choice(np.arange(3, dtype=np.uint8), offsets[-1], p=[0.01, 0.98, 0.01])
    first, count, haplotype, phase_set = rng.integers([[0], [1], [0], [0]], [[5], [4], [2], [2]], (4, n))
    molecules = Molecules(first, offsets, states, count, haplotype.astype(np.uint8), phase_set)
    expected = Counter()
    for key, count in entries(molecules):
        expected[key] += count
    found = entries(distinct(molecules))
    assert sorted(found) == sorted(expected.items())


@pytest.mark.parametrize(
    "cell",
    ["", "X", "C,", ".C", "C.", "C,.", "C*", "C*0", "C*99999999999", "C/256", "C:4", "C/1:", "é", "CCC", "C" * 9],
)
def test_an_edited_cell_is_refused(tmp_path, monkeypatch, cell):
    monkeypatch.setattr(site_tables, "BLOCK_SITES", 1)
    cells(tmp_path, {"a": "ACGA" * 2, "b": "ACGA" * 2}, [made.record("r", "a", 0, "ACGA", XG="CT")])
    path = tmp_path / "c.tsv"
    path.write_text(path.read_text().replace("\tC\n", f"\t{cell}\n"))
    with pytest.raises(InputError, match="edited or is damaged"):
        list(molecule_blocks(Table(path)))


def test_simulated_calls_have_the_molecules_of_the_simulated_reads(tmp_path):
    size = {"genome_size": 60_000, "contigs": 1, "controls": 1, "treatments": 0, "depth": 8}
    infometh.methyl_sim(tmp_path, write=["reads", "calls"], read_kind="nanopore", call_error=0, **size)
    infometh.call_methylation(tmp_path / "control1.bam", tmp_path / "c.parquet", genome=tmp_path / "genome.fa")
    simulated, called = stored(tmp_path / "control1.calls.parquet"), stored(tmp_path / "c.parquet")
    assert len(simulated.keys() & called.keys()) > 0.7 * len(simulated) > 20  # reads also have sequencing errors


@pytest.mark.parametrize("read_kind", ["bismark", "nanopore"])
def test_simulated_molecules_give_the_simulated_counts(tmp_path, monkeypatch, read_kind):
    monkeypatch.setattr("infometh.steps.methyl_sim._SITES_AT_ONCE", 7)
    monkeypatch.setattr("infometh.simulate.molecules._LONGEST_READ", 600)
    infometh.methyl_sim(tmp_path, write=["calls"], read_kind=read_kind, genome_size=120_000, controls=1, treatments=0)
    ((rows, molecules),) = molecule_blocks(Table(tmp_path / "control1.calls.parquet"))
    assert np.array_equal(six_counts(molecules, len(rows["start"])), [rows[name] for name in made.SIX])


def test_version_1_has_no_molecules(request):
    folder = request.config.rootpath / "tests" / "stored"
    assert not has_molecules(Table(folder / "v1" / "calls.parquet"))
    assert stored(folder / "v2" / "calls.parquet") == stored(folder / "v2" / "calls.tsv")
    assert sum(stored(folder / "v2" / "calls.tsv").values()) == 60
