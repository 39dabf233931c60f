import shutil
import subprocess

import numpy as np
import pytest

from infometh.core import intervals
from infometh.core.intervals import Intervals


def scattered(rng, n, n_contigs=3):
    start = rng.integers(0, 1000, n)
    return Intervals(rng.integers(0, n_contigs, n), start, start + rng.integers(1, 60, n))


def shared_bases(a, b):
    shared = np.minimum(a.end[:, None], b.end) - np.maximum(a.start[:, None], b.start)
    return np.where(a.chrom[:, None] == b.chrom, shared, -(10**9))


@pytest.mark.parametrize(("seed", "n_features"), [(0, 0), (1, 1), (2, 30), (3, 200)])
def test_equals_the_comparison_of_all_pairs(seed, n_features):
    rng = np.random.default_rng(seed)
    queries, features = scattered(rng, 100, n_contigs=4), scattered(rng, n_features)
    shared = shared_bases(queries, features)
    np.testing.assert_array_equal(intervals.overlap_pairs(queries, features), np.nonzero(shared > 0))

    index, distance = intervals.nearest(queries, features)
    closest = np.minimum(shared, 0).max(axis=1, initial=-(10**9))
    found = np.flatnonzero(closest > -(10**9))
    np.testing.assert_array_equal(np.flatnonzero(index >= 0), found)
    np.testing.assert_array_equal(np.abs(distance[found]), -closest[found])
    np.testing.assert_array_equal(np.minimum(shared[found, index[found]], 0), closest[found])
    np.testing.assert_array_equal(distance[found] < 0, features.end[index[found]] < queries.start[found])

    units = intervals.merge(features)
    values = np.where(rng.random((len(units.start), 2)) < 0.2, np.nan, rng.random((len(units.start), 2)))
    expected = np.maximum(shared_bases(queries, units), 0) @ np.nan_to_num(values)
    np.testing.assert_allclose(intervals.overlap_sums(units, values, queries), expected, atol=1e-9)
    np.testing.assert_allclose(intervals.overlap_sums(units, values[:, 0], queries), expected[:, 0], atol=1e-9)

    chrom, position = np.divmod(np.sort(rng.choice(4000, 500, replace=False)), 1000)
    inside = shared_bases(features, Intervals(chrom, position, position + 1)) > 0
    np.testing.assert_array_equal(intervals.contains(features, chrom, position), inside.any(axis=0))
    ranges = intervals.site_ranges(chrom, position, features)
    np.testing.assert_array_equal(intervals.range_sums(position, *ranges), inside @ position)


@pytest.mark.skipif(not shutil.which("bedtools"), reason="bedtools is not on PATH")
def test_equals_bedtools(tmp_path):
    def as_bed(name, rows):
        (tmp_path / name).write_text("".join(f"{c}\t{s}\t{e}\n" for c, s, e in sorted(zip(*rows, strict=True))))
        return tmp_path / name

    def bedtools(*words):
        lines = subprocess.run(["bedtools", *map(str, words)], capture_output=True, text=True, check=True).stdout
        return np.array([line.split() for line in lines.splitlines()], int).T

    rng = np.random.default_rng(0)
    a, b = as_bed("a", scattered(rng, 50)), as_bed("b", features := scattered(rng, 40))
    np.testing.assert_array_equal(intervals.merge(features, 7), bedtools("merge", "-d", 7, "-i", b))
    closest = bedtools("closest", "-a", a, "-b", b, "-d", "-t", "first")
    _, distance = intervals.nearest(Intervals(*closest[:3]), features)
    np.testing.assert_array_equal(np.abs(distance), np.maximum(closest[6] - 1, 0))  # bedtools counts one more
