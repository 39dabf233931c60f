import gzip
import random
from collections import Counter

import numpy as np
import pytest

from infometh.core.errors import InputError
from infometh.formats.genome.annotations import read_feature_classes, read_genes

CONTIGS = {"chr1": 1_000_000, "chr2": 1_000_000}
TRANSCRIPTS = [("A", "a1", "chr1", "+", 100, 900), ("A", "a2", "chr1", "+", 300, 1200), ("B", "b1", "chr2", "-", 0, 70)]
LAYOUTS = {
    "gtf of exons": (
        '{c}\tx\texon\t{s1}\t{s1}\t.\t{d}\t.\tgene_id "{g}"; transcript_id "{t}";\n'
        '{c}\tx\texon\t{e}\t{e}\t.\t{d}\t.\tgene_id "{g}"; transcript_id "{t}";'
    ),
    "gtf": (
        "{c}\tx\ttranscript\t{s1}\t{e}\t.\t{d}\t.\t"
        'ref_gene_id "no"; gene_id "i{g}"; transcript_id "{t}"; gene_name "{g}"'
    ),
    "gff3 without genes": "{c}\tx\tmRNA\t{s1}\t{e}\t.\t{d}\t.\tID={t};Parent={g}",
    "refFlat": "{g}\t{t}\t{c}\t{d}\t{s}\t{e}\t{s}\t{e}\t1\t{s},\t{e},",
    "refGene": "585\t{t}\t{c}\t{d}\t{s}\t{e}\t{s}\t{e}\t1\t{s},\t{e},\t0\t{g}\tcmpl\tcmpl\t0,",
    "genePredExt": "{t}\t{c}\t{d}\t{s}\t{e}\t{s}\t{e}\t1\t{s},\t{e},\t0\t{g}\tcmpl\tcmpl\t0,",
    "bed6": "{c}\t{s}\t{e}\t{g}\t0\t{d}",
    "bed12": "{c}\t{s}\t{e}\t{g}\t0\t{d}\t{s}\t{e}\t0\t1\t9,\t0,",
    "#bin\tname\tchrom\tstrand\ttxStart\ttxEnd\tname2": "585\t{t}\t{c}\t{d}\t{s}\t{e}\t{g}",
    "Gene name\tChromosome/scaffold name\tGene start (bp)\tGene end (bp)\tStrand": "{g}\t{c}\t{s1}\t{e}\t{d}1",
}


def text_of(layout):
    rows = [LAYOUTS[layout].format(g=g, t=t, c=c, d=d, s=s, s1=s + 1, e=e) for g, t, c, d, s, e in TRANSCRIPTS]
    return "\n".join([layout] * ("\t" in layout) + rows) + "\n"


def listed(features):
    return list(zip(features.name, features.chrom, features.start, features.end, features.strand, strict=True))


@pytest.fixture
def genes_in(tmp_path):
    def read(text, **options):
        (tmp_path / "genes.dat").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_genes(tmp_path / "genes.dat", CONTIGS, **options)

    return read


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "save",
    [
        str,
        lambda text: gzip.compress(text.encode()),
        lambda text: "\ufeffMy genes, 2024\r\n\r\n" + text.replace("\n", "\t\t\r\n") + "\t\t\t\r\n",
        lambda text: "".join('"' + row.replace('"', '""').replace("\t", '","') + '"\n' for row in text.splitlines()),
        lambda text: text.replace("chr1", "1").replace("chr2", "Chr2"),
    ],
)
def test_every_layout_gives_the_same_genes(genes_in, layout, save):
    found = genes_in(save(text_of(layout)))
    assert listed(found.genes) == [("A", 0, 100, 1200, 1), ("B", 1, 0, 70, -1)]
    assert (found.transcripts.tss.tolist(), found.gene_of.tolist()) == ([100, 300, 69], [0, 0, 1])


def test_promoters_and_bodies_follow_the_strand(genes_in):
    genes = genes_in("chr1 5000 9000 a . +\nchr1 5e+03 9000 b . -\nchr2 10 20 c . +\n").genes
    assert [row[2:4] for row in listed(genes.promoters(2000, 500))] == [(3000, 5500), (8500, 11000), (0, 510)]
    assert [row[2:4] for row in listed(genes.flanked(-2000, 0))] == [(7000, 9000), (5000, 7000), (2010, 2010)]


def test_copies_of_a_gene_stay_apart(genes_in):
    rows = [("chr2", 5), ("chr1", 500_000), ("chr1", 5)]
    text = "".join(f"MIR\tt\t{c}\t+\t{s}\t{s + 80}\t{s}\t{s}\t1\t{s},\t{s + 80},\n" for c, s in rows)
    assert genes_in(text).genes.name.tolist() == ["MIR", "MIR@chr1:500000", "MIR@chr2:5"]


def test_gff3_names_are_decoded_and_sequence_is_not_read(genes_in):
    found = genes_in("chr1\t.\tgene\t1\t9\t.\t+\t.\tID=gene:X1;Name=PIP1%3B2\n##FASTA\n>chr1\nACGT\n")
    assert (found.genes.name.tolist(), found.gene_ids.tolist()) == (["PIP1;2"], ["X1"])


@pytest.mark.parametrize(
    "row",
    [
        "585\t463\t13\t6\t17\tchr1\t100\t468\t-9\t-\tAluY\tSINE\tAlu\t1\t471\t0\t1",
        "  463  1.3  0.6  1.7  chr1  101  468 (9) C  AluY  SINE  (0) 471 1  1",
    ],
)
def test_repeats_are_chosen_by_class(genes_in, tmp_path, row):
    assert listed(genes_in(row, feature_type="sine").genes) == [("AluY", 0, 100, 468, -1)]
    assert list(read_feature_classes(tmp_path / "genes.dat", CONTIGS).classes) == ["SINE"]
    with pytest.raises(InputError, match="Choose from SINE"):
        genes_in(row, feature_type="LINE")


def test_features_that_do_not_fit_the_genome_are_told(genes_in):
    found = genes_in("chr1\t1\t9\nchr9\t1\t9\n")
    assert found.counts["dropped"] == {"contig_not_in_data": 1, "beyond_contig_end": 0, "no_length": 0}
    assert "chr9" in found.notes[0]
    with pytest.raises(InputError, match="1 feature beyond the ends of the genome, as at chr2:1,200,001"):
        genes_in("chr1\t1\t9\nchr2\t1200000\t1200009\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (">chr1\nACGT\n", "not an annotation"),
        ("chr1\t1,000\t2,000\nchr1\t5\t9\n", "not an annotation"),
        ("chr1\t1\t9\nchr1\t9\t5\n", "line 2.*from 9 to 5"),
        ("chr1\t1\t9\nchr1\t1.000\t2.000\n", "line 2.*'1.000' is not a position"),
        (text_of("gtf") + "chr1\tx\texon\t5", "line 4.*too few columns"),
        ("scaffold_1\t1\t9\n", "no contig in common"),
        ("chr1\t7\t7\t100\t3\t0\n", "no feature"),
    ],
)
def test_bad_files_are_refused_with_their_cause(genes_in, text, cause):
    with pytest.raises(InputError, match=cause):
        genes_in(text)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_mutated_files_are_read_or_refused(genes_in, layout):
    rng, outcomes = random.Random(0), Counter()
    for _ in range(60):
        data = bytearray(text_of(layout).encode())
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(data))
            data[at : at + rng.randint(0, 6)] = rng.choice(
                [b"", b"\t", b"\n", b'"', b"-", b"9" * 30, b"\xff", b"\0", b";"]
            )
        try:
            genes = genes_in(bytes(data)).genes
            assert ((genes.start >= 0) & (genes.end > genes.start)).all()
            outcomes["read"] += 1
        except InputError:
            outcomes["refused"] += 1
    assert len(outcomes) == 2


HUMAN = [f"chr{name}" for name in [*range(1, 23), "X", "Y", "6_cox_hap2", "21_random", "22_random", "22_h2_hap1"]]
PLANT = ["1", "2", "3", "4", "5", "Mt", "Pt"]
REAL = {
    # 144 genes and a pseudogene; 143 mRNAs and 29 other transcripts
    "tair10_first100kb.gff3.gz": (PLANT, 145, 172, ("AT1G01010", 0, 3630, 5899, 1)),
    "tair10_genes_only.gtf": (PLANT, 397, 397, ("AT1G01020", 0, 5927, 8737, -1)),
    "ensembl75_GRCh37_chr1.gtf.gz": (HUMAN, 193, 810, ("DDX11L1", 0, 11868, 14412, 1)),
    "gencode_v19_head.gtf": (HUMAN, 1, 4, ("DDX11L1", 0, 11868, 14412, 1)),
    "ncbi_refseq.gtf.gz": ([f"NZ_CP027{n}.1" for n in (601, 600, 599)], 379, 379, ("tnpB", 0, 561, 909, -1)),
    "GRCh37_BRAF.gff.gz": (HUMAN, 4, 4, ("BRAF", 6, 140433811, 140624564, -1)),
    "refFlat_head.txt": (HUMAN, None, 100, ("WASH7P", 0, 14361, 29370, -1)),
    "refseq_hg18.bed12.gz": (HUMAN, None, 2451, ("NM_007186", 19, 33506636, 33563217, 1)),
    "refseq_hg18_chr21.bed6": (HUMAN, 285, 499, ("NM_000874", 20, 33524100, 33558690, 1)),
    "cpg_islands_hg18.bed": (HUMAN, 1895, 1895, ("CpG:_28", 19, 195575, 195851, 0)),
}


@pytest.mark.parametrize("name", REAL)
def test_real_files_give_their_genes_and_transcripts(shared, name):
    assert {path.name for path in (shared / "real/annotations").iterdir()} == set(REAL)
    contigs, n_genes, n_transcripts, example = REAL[name]
    found = read_genes(shared / "real/annotations" / name, dict.fromkeys(contigs, 0))
    assert len(found.transcripts) == n_transcripts
    assert len(set(found.genes.name)) == (n_genes or len(found.genes))
    assert example in listed(found.genes)
    owners = found.genes.take(found.gene_of)
    assert np.all((owners.start <= found.transcripts.start) & (found.transcripts.end <= owners.end))


def test_classes_of_a_real_file(shared):
    path, contigs = shared / "real/annotations/tair10_first100kb.gff3.gz", dict.fromkeys(PLANT, 0)
    sizes = read_feature_classes(path, contigs).counts["classes"]
    assert [sizes.get(kind) for kind in ("gene", "mRNA", "transposable_element_gene", "chromosome")] == [
        144,
        143,
        7,
        None,
    ]
    assert read_genes(path, contigs, "transposable_element_gene").genes.name[0] == "AT2G01022"


def gff3(*rows, contig="chr1"):
    return "".join(f"{contig}\t.\t{kind}\t{start}\t{end}\t.\t+\t.\t{notes}\n" for kind, start, end, notes in rows)


def test_gff3_genes_of_an_operon_keep_their_own_spans(genes_in):
    rows = [
        ("operon", 1, 900, "ID=op"), ("promoter", 1, 50, "Parent=op"), ("gene", 101, 400, "ID=a;Parent=op"),
        ("gene", 501, 900, "ID=b;Parent=op"), ("mRNA", 101, 900, "ID=t;Parent=a,b"), ("exon", 101, 900, "Parent=t"),
        ("gene", 2001, 3000, "ID=c"),
    ]  # fmt: skip
    found = genes_in(gff3(*rows))
    assert listed(found.genes) == [("a", 0, 100, 400, 1), ("b", 0, 500, 900, 1), ("c", 0, 2000, 3000, 1)]
    assert found.transcripts.name.tolist() == ["a", "b", "c"]


def test_gff3_children_that_are_no_transcripts_give_no_promoter(genes_in):
    rows = [
        ("gene", 1000, 9000, "ID=g"), ("TF_binding_site", 1000, 1012, "ID=site;Parent=g"),
        ("transcriptional_cis_regulatory_region", 5000, 5100, "Parent=g"), ("mRNA", 1050, 9000, "ID=t;Parent=g"),
        ("pseudogene", 20_001, 21_000, "ID=p"), ("pseudogene", 20_101, 21_000, "ID=pt;Parent=p"),
    ]  # fmt: skip
    found = genes_in(gff3(*rows))
    assert (found.genes.name.tolist(), found.transcripts.tss.tolist()) == (["g", "p"], [1049, 20_100])


def test_gff3_escapes_in_contigs_and_parents_and_types_as_accessions(tmp_path):
    rows = ("SO:0000704", 1, 900, "ID=a%2Cb"), ("SO:0000234", 51, 900, "ID=t;Parent=a%2cb")
    (tmp_path / "genes.gff3").write_text(gff3(*rows, contig="plant%231"))
    found = read_genes(tmp_path / "genes.gff3", {"plant#1": 1000})
    assert (listed(found.genes), listed(found.transcripts)) == ([("a,b", 0, 0, 900, 1)], [("t", 0, 50, 900, 1)])
