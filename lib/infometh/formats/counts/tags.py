"""The one-byte tag that holds what is known of a cytosine's strand and context."""

import numpy as np

from infometh.core.codes import BOTTOM, CG, CHG, CHH, CONTEXTS, TOP, UNKNOWN_CONTEXT, UNKNOWN_STRAND

# One bit for each code, so that OR gathers what several samples say, and a disagreement shows.
TOP_BIT, BOTTOM_BIT = (1 << strand for strand in (TOP, BOTTOM))
CG_BIT, CHG_BIT, CHH_BIT = (4 << context for context in (CG, CHG, CHH))
STRAND_BITS, CONTEXT_BITS, TAG_BITS = TOP_BIT | BOTTOM_BIT, CG_BIT | CHG_BIT | CHH_BIT, 5
CONTEXT_TAGS = dict(zip(CONTEXTS, (CG_BIT, CHG_BIT, CHH_BIT), strict=True))
STRAND_OF_TAG = np.array([UNKNOWN_STRAND, TOP, BOTTOM, UNKNOWN_STRAND] * 8, np.int8)
CONTEXT_OF_TAG = np.repeat(np.array([UNKNOWN_CONTEXT, CG, CHG, CG, CHH, CG, CHG, CG], np.int8), 4)

MAX_READS = 10_000_000


def tags_of(strand: np.ndarray, context: np.ndarray) -> np.ndarray:
    strand_bits = np.array([TOP_BIT, BOTTOM_BIT, 0], np.uint8)[strand]
    return strand_bits | np.array([CG_BIT, CHG_BIT, CHH_BIT, 0], np.uint8)[context]
