"""Transcripts that name no gene."""

import pytest

from infometh.formats.genome.annotations import read_genes

# Two starts of one end, a shifted third, a gene in their intron, one that runs on from them, and an antisense one.
PLACES = [
    (100, 9000, "+"),
    (7000, 9000, "+"),
    (900, 9500, "+"),
    (3000, 3100, "+"),
    (9400, 9990, "+"),
    (100, 9000, "-"),
]
LAYOUTS = {
    "bed6": "chr1\t{s}\t{e}\tNM_00{i}\t0\t{d}",
    "bed12": "chr1\t{s}\t{e}\tt{i}\t0\t{d}\t{s}\t{e}\t0\t1\t9,\t0,",
    "genePred": "t{i}\tchr1\t{d}\t{s}\t{e}\t{s}\t{e}\t1\t{s},\t{e},",
    "tiles": "chr1\t{s}\t{e}\ttile{i}\t0\t{d}",
    "refFlat": "gene{i}\tNM_00{i}\tchr1\t{d}\t{s}\t{e}\t{s}\t{e}\t1\t{s},\t{e},",
}


def genes_of(rows, folder):
    (folder / "genes.dat").write_text("\n".join(rows) + "\n")
    return read_genes(folder / "genes.dat", {"chr1": 0})


@pytest.mark.parametrize("layout", LAYOUTS)
def test_isoforms_are_one_gene_and_other_rows_stay_apart(tmp_path, layout):
    found = genes_of([LAYOUTS[layout].format(i=i, s=s, e=e, d=d) for i, (s, e, d) in enumerate(PLACES)], tmp_path)
    spans = sorted(zip(found.genes.start.tolist(), found.genes.end.tolist(), strict=True))
    joined = [(100, 9000), (100, 9500), (3000, 3100), (9400, 9990)]
    assert spans == (sorted(place[:2] for place in PLACES) if layout in ("tiles", "refFlat") else joined)
    assert len(found.transcripts) == len(PLACES)


def test_numbered_isoforms_take_the_name_of_their_locus(tmp_path):
    rows = [("AT1G01020.1", 100, 900), ("AT1G01020.2", 700, 2000), ("AT1G01030.1", 100, 950)]
    found = genes_of([f"chr1\t{start}\t{end}\t{name}\t0\t+" for name, start, end in rows], tmp_path)
    assert found.genes.name.tolist() == ["AT1G01030.1", "AT1G01020"]
