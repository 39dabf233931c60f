import pytest

from infometh.core.errors import InputError
from infometh.formats.genome.contigs import match_contigs


@pytest.mark.parametrize(
    ("name", "contig"),
    [
        ("1", "chr1"), ("Chr1", "1"), ("Chr01", "chr1"), ("X", "chrX"), ("MT", "chrM"), ("ChrC", "Pt"), ("2L", "chr2L"),
        ("NC_000023.11", "chrX"), ("NC_000086.7", "X"), ("Chr3", "NC_003074.8"), ("KI270742.1", "chrUn_KI270742v1"),
    ],
)  # fmt: skip
def test_names_of_one_chromosome_match_and_the_match_is_told(name, contig):
    match = match_contigs("genes.gtf", [name], ["chr10", contig, "chr11"])
    assert match.codes.tolist() == [1]
    assert f"{name} as {contig}" in match.notes[0]


def test_no_guess_where_there_is_a_choice():
    assert match_contigs("f", ["1", "chr1", "2"], ["chr1", "Chr2", "chr2"]).codes.tolist() == [-1, 0, -1]
    assert match_contigs("f", ["chr1", "1"], ["1", "chr1"])[1:] == ([], [])


def test_nothing_in_common_is_an_error():
    with pytest.raises(InputError, match=r"genes.gtf has no contig in common .* NC_051336.1, against chr1"):
        match_contigs("genes.gtf", ["NC_051336.1"], ["chr1"])
