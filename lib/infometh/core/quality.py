"""The quality figures of a sample's reads, which calls tables pass on to every later table."""

from typing import Any, NotRequired, TypedDict


class Depth(TypedDict):
    sites: int
    calls: int
    mean: float
    covered_share: float
    histogram: list[int]


class Quality(TypedDict):
    """The part of call-methylation's summary that other tools read."""

    records: int
    reads_used: int
    dropped: dict[str, int]
    levels: dict[str, dict[str, float | None]]
    m_bias: dict[str, dict[str, dict[str, list[int]]]]  # by mate and context
    depth: Depth
    conversion: dict[str, Any] | None
    call_error: NotRequired[float]
    # The chance that an unmethylated C of the stored molecules reads as methylated. The counts are corrected for it.
    unconverted_rate: NotRequired[float]
