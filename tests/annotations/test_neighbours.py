import numpy as np

from infometh.core.intervals import Intervals, neighbours
from infometh.formats.genome.annotations import read_genes
from infometh.formats.genome.gene_columns import gene_columns


def random_intervals(rng, n):
    start = rng.integers(0, 300, n)
    return Intervals(rng.integers(0, 4, n), start, start + rng.integers(1, 40, n))


def test_neighbours_equal_a_search_of_all_features():
    rng = np.random.default_rng(1)
    queries, features = random_intervals(rng, 200), random_intervals(rng, 25)
    for chrom, start, end, left, right in zip(*queries, *neighbours(queries, features), strict=True):
        before = features.end[(features.chrom == chrom) & (features.end <= start)]
        after = features.start[(features.chrom == chrom) & (features.start >= end)]
        assert (features.end[left] if left >= 0 else None) == max(before, default=None)
        assert (features.start[right] if right >= 0 else None) == min(after, default=None)


def test_a_region_names_the_gene_and_start_on_each_side(tmp_path):
    (tmp_path / "genes.bed").write_text("c\t100\t200\tA\t0\t+\nc\t450\t900\tB\t0\t-\n")
    region = Intervals(np.array([0]), np.array([300]), np.array([500]))
    columns = gene_columns(region, read_genes(tmp_path / "genes.bed", {"c": 1000}))
    row = {name: values[0] for name, values in columns.items()}
    assert (row["left_gene"], row["left_gene_distance"], row["right_gene"]) == ("A", -100, "NA")
    assert (row["left_tss_distance"], row["right_tss"], row["right_tss_distance"]) == (-199, "B", 399)
