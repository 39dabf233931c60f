"""Rows that look like genes, symbols in other attributes, and files that are not quite clean."""

import pytest

from infometh.core.errors import InputError
from infometh.formats.genome.annotations import read_feature_classes, read_genes
from infometh.formats.genome.masks import masked_intervals
from infometh.formats.genome.regions import read_regions

CONTIGS = {"I": 2_000_000}


@pytest.fixture
def gff(tmp_path):
    def write(*rows, encoding="utf-8"):
        lines = [
            f"I\t{source}\t{kind}\t{1000 * i + 1}\t{1000 * i + 900}\t.\t+\t.\t{notes}\n"
            for i, (source, kind, notes) in enumerate(rows)
        ]
        (tmp_path / "genes").write_text("".join(lines), encoding)
        return tmp_path / "genes"

    return write


def test_transposons_with_a_gene_id_are_no_genes(gff):
    path = gff(
        ("x", "gene", 'gene_id "A"; description "transposase-like";'),
        ("x", "mRNA", 'gene_id "B"; transcript_id "B.1";'),
        ("x", "transposable_element_gene", 'gene_id "B"; transcript_id "B";'),
        ("x", "exon", 'gene_id "B"; transcript_id "B.1";'),
        ("x", "LTR_retrotransposon", 'gene_id "C"; transcript_id "C";'),
        ("x", "exon", 'gene_id "D"; transcript_id "D.1"; gene_biotype "transposable_element";'),
        ("x", "exon", 'gene_id "AT3TE40740"; transcript_id "AT3TE40740";'),
        ("x", "pseudogene", 'gene_id "E"; gene_symbol "e"; gene_biotype "retrotransposed";'),
    )
    assert read_genes(path, CONTIGS).genes.name.tolist() == ["A", "e"]


def test_wormbase(gff):
    path = gff(
        ("interpolated_pmap_position", "gene", "ID=gmap:abc-9;gmap=abc-9;status=uncloned"),
        ("WormBase", "gene", "ID=Gene:WBGene01;Name=WBGene01;locus=abc-1;sequence_name=Y1.1;biotype=protein_coding"),
        ("absolute_pmap_position", "gene", "ID=gmap:abc-1;gmap=abc-1;status=cloned"),
        ("WormBase", "gene", "ID=Gene:WBGene02;Name=WBGene02;sequence_name=Y1.2;biotype=snoRNA"),
        ("WormBase_transposon", "gene", "ID=Gene:WBGene03;Name=WBGene03;biotype=transposon_protein_coding"),
        ("WormBase_transposon", "mRNA", "ID=Transcript:Y1.3;Parent=Gene:WBGene03"),
    )
    genes = read_genes(path, CONTIGS)
    assert (genes.genes.name.tolist(), genes.gene_ids.tolist()) == (["abc-1", "Y1.2"], ["WBGene01", "WBGene02"])
    assert len(read_feature_classes(path, CONTIGS).classes["gene"]) == 2
    assert len(read_genes(path, CONTIGS, "transposable_element_gene").genes) == 1


def test_araport_symbols_beside_a_note_in_latin_1(gff):
    path = gff(
        ("Araport11", "gene", "ID=AT1G1;Name=AT1G1;Note=3´ end of café;symbol=PIP1%3B2,PIP1B;locus=2200935"),
        ("Araport11", "gene", "ID=AT1G2;Name=AT1G2;locus=2200940"),
        ("Araport11", "transposable_element", "ID=AT1TE1;Name=AT1TE1"),
        ("TAIR10", "gene", "ID=AT1G3;Note=transposable_element_gene"),
        ("WormBase", "gene", "ID=Gene:WBGene04;so_term_name=transposable_element_gene"),
        ("Araport11", "gene", "ID=inside;Parent=AT1TE1"),
        encoding="latin-1",
    )
    genes = read_genes(path, CONTIGS)
    assert (genes.genes.name.tolist(), genes.gene_ids.tolist()) == (["PIP1;2", "AT1G2"], ["AT1G1", "AT1G2"])
    with pytest.raises(InputError, match="UTF-16"):
        read_genes(gff(("x", "gene", "ID=a"), encoding="utf-16"), CONTIGS)


@pytest.mark.parametrize("separator", "\t; ")
@pytest.mark.parametrize("mark", " \xa0\u202f'")
@pytest.mark.parametrize("names", [True, False])
def test_thousands_are_read_or_named(tmp_path, separator, mark, names):
    places = [("I", 48_185, 49_185), ("I", 900, 1_200), ("I", 1_157_726, 1_160_726)]
    rows = [[chrom, f"{start:_}", f"{end:_}", *["A"] * names] for chrom, start, end in places]
    path = tmp_path / "regions.bed"
    path.write_text("".join(separator.join(row).replace("_", mark) + "\n" for row in rows))
    if separator == mark:
        for read in (lambda: read_regions([path]), lambda: list(masked_intervals(path))):
            with pytest.raises(InputError, match="spaces for thousands"):
                read()
    else:
        features = read_regions([path]).features
        assert list(zip("III", features.start, features.end, strict=True)) == list(masked_intervals(path)) == places


@pytest.mark.parametrize("start", ["48,185", "48.185", "4.82E+04"])
def test_positions_in_a_spreadsheets_format_are_named(tmp_path, start):
    (tmp_path / "regions.bed").write_text(f"I\t{start}\t49185\tA\n")
    with pytest.raises(InputError, match="for a position"):
        read_regions([tmp_path / "regions.bed"])


def test_a_damaged_first_row_or_gene_id_is_named_by_its_line(tmp_path, gff):
    (tmp_path / "regions.bed").write_text("I\tn/a\t4500\tA\nI\t5000\t6000\tB\n")
    with pytest.raises(InputError, match="line 1, has no contig, start and end"):
        read_regions([tmp_path / "regions.bed"])
    with pytest.raises(InputError, match="line 2, is a gene without a gene_id"):
        read_genes(gff(("x", "gene", 'gene_id "A";'), ("x", "gene", 'gene_id\xa0"B";')), CONTIGS)
