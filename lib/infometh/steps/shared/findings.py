"""What the default and the published methods of dmr-call and gene-rank return."""

from typing import Any, NamedTuple

from infometh.core.columns import Columns


class Findings(NamedTuple):
    """What a method gives its step: the table's columns, header labels and details, and sentences for the user."""

    columns: Columns
    labels: dict[str, list[str]]
    details: dict[str, Any]
    notes: list[str]
    warnings: list[str]
