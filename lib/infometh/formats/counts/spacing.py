"""What the spacing of a table's rows says about their context."""

import numpy as np

from infometh.core.kernel import kernel
from infometh.formats.counts.tags import BOTTOM_BIT, STRAND_BITS, TOP_BIT

CPG, CHG, MIXED, NOT_CPG = "CpGs", "CHG sites", "cytosines of several contexts", "other sites than CpGs"
THINNED = "a thin sample of all cytosines"
# Rows are counted by their distance from the row before, up to _FAR. Then come methylated rows, and pairs that no
# CpGs give.
_FAR, _METHYLATED, _IMPOSSIBLE, N_COUNTERS = range(20, 24)
_FEWEST_ROWS = 200


@kernel
def count_gaps(keys: np.ndarray, tags: np.ndarray, is_methylated: np.ndarray, gaps: np.ndarray) -> None:
    for i in range(1, len(keys)):
        gap, before, strand = keys[i] - keys[i - 1], tags[i - 1] & STRAND_BITS, tags[i] & STRAND_BITS
        gaps[min(gap, _FAR)] += 1
        gaps[_METHYLATED] += is_methylated[i]
        # CC or CHG. The top strand is no witness, as some programs put every row there.
        gaps[_IMPOSSIBLE] += (strand == BOTTOM_BIT) & (0 < gap <= 2) & (before == (BOTTOM_BIT if gap == 1 else TOP_BIT))


def spaced_like(gaps: np.ndarray) -> str | None:
    """None if the spacing does not tell, as with few rows, or CpGs of one strand."""
    n_rows = gaps[:_METHYLATED].sum()
    shares = gaps / max(n_rows, 1)
    one, two, three, far, impossible = shares[[1, 2, 3, _FAR, _IMPOSSIBLE]]
    if n_rows > _FEWEST_ROWS:
        # On both strands, cytosines are mostly 1 to 3 bases apart. On one, they are still rarely far apart.
        is_dense = one > 0.15 and min(two, three) > 0.08 and shares[:4].sum() > 0.55
        if is_dense or (min(one, two, 2 * three) > 0.1 and one < 2 * two and far < 0.15):
            return MIXED
        if 0.12 < two < 0.6 and two > 2.2 * three:  # the two strands of CAG and CTG
            return CHG if one < two / 2 else NOT_CPG
    if impossible > 0.03 and gaps[_IMPOSSIBLE] >= 10:
        return NOT_CPG
    # CpGs have many neighbours at distance 1 if both strands are read, and none if not. Most other cytosines are bare.
    n_close = gaps[1:4].sum()
    if n_rows > _FEWEST_ROWS and n_close >= 30 and 0.2 < gaps[1] / n_close < 0.6 and shares[_METHYLATED] < 0.2:
        return THINNED
    return CPG if n_rows > _FEWEST_ROWS and one > 0.25 and two + three < one / 3 else None
