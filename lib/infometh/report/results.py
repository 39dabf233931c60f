"""What the report is made from: headers, small tables, and samples and windows of the large ones."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from infometh.commands.base.shared import FDR
from infometh.core.columns import Columns, concatenate
from infometh.core.details import ContextSignal, SampleDetails, SignalDetails
from infometh.formats.tables.header import Header

if TYPE_CHECKING:
    from infometh.formats.genome.annotations import Features

NO_GROUP = ""


def has_rows(table: Columns | None) -> TypeGuard[Columns]:
    return table is not None and len(table["start"]) > 0


@dataclass
class Tracks:
    """Rows of the large tables for some part of the genome.

    units has each sample's GUs (chrom, start, end, mml, nme, and the classes if they come from gu-stats).
    """

    units: dict[str, Columns] = field(default_factory=dict)
    diff: Columns | None = None
    dimps: Columns | None = None


@dataclass
class Locus:
    """A place to draw. `focus` is the DMR, gene or region itself, and `window` adds its flanks."""

    name: str
    description: str
    chrom: int
    focus: tuple[int, int]
    window: tuple[int, int]
    tracks: Tracks = field(default_factory=Tracks)
    # The GU whose level distribution is shown, and each sample's P(k of its CpGs are methylated).
    unit: tuple[int, int] | None = None
    distributions: dict[str, np.ndarray] = field(default_factory=dict)


@dataclass
class Results:
    """headers and rows go by kind of table. Every `chrom` holds codes into `contigs`."""

    contigs: dict[str, int]
    groups: dict[str, str]
    headers: dict[str, Header]
    sample_details: dict[str, SampleDetails]
    steps: list[dict[str, Any]]
    rows: dict[str, Columns] = field(default_factory=dict)
    sampled_kinds: set[str] = field(default_factory=set)
    sampled: Tracks = field(default_factory=Tracks)
    dimp_share: float = 1.0
    genes: "Features | None" = None
    feature_classes: "dict[str, Features]" = field(default_factory=dict)
    loci: list[Locus] = field(default_factory=list)
    group_labels: dict[str, str] = field(default_factory=dict)
    paired: bool = False

    def called(self, group: str) -> str:
        """The user's word for a group, such as tumour for treatment."""
        return self.group_labels.get(group, group)

    def in_own_words(self, template: str) -> str:
        """Fill {control} and {treatment} in a text that holds nothing from the user's files."""
        return template.format(control=self.called("control"), treatment=self.called("treatment"))

    def members(self, group: str) -> list[str]:
        return [name for name, own in self.groups.items() if own == group]

    def pooled(self, units: Mapping[str, Columns], *columns: str) -> dict[str, Columns]:
        """For each group, these columns of all its samples' GUs."""
        by_group: dict[str, list[Columns]] = {}
        for name, own in units.items():
            by_group.setdefault(self.groups[name], []).append({column: own[column] for column in columns})
        return {group: concatenate(members) for group, members in by_group.items()}

    def contexts(self) -> dict[str, ContextSignal]:
        """What the last Methyl-IT step says of each context. Each step adds to what the one before said."""
        kind = next((kind for kind in ("dmgs", "dimps", "signal") if kind in self.headers), None)
        return self.headers[kind].details_as(SignalDetails)["contexts"] if kind else {}

    def has_dimps(self, sample: str, context: str | None = None) -> bool:
        """False for a sample in which none were looked for, such as a lone control that served as the reference."""
        counted = [own["dimps"] for name, own in self.contexts().items() if "dimps" in own and context in (None, name)]
        return not counted or any(sample in own for own in counted)

    def settings(self, tool: str) -> dict[str, Any]:
        return next((step["settings"] for step in reversed(self.steps) if step["tool"] == tool), {})

    def fdr(self, tool: str) -> float:
        return self.settings(tool).get("fdr") or FDR

    def labels(self, kind: str, column: str) -> np.ndarray:
        """A column of a small table as text, whether or not it is coded."""
        values = self.rows[kind][column]
        names = list(self.contigs) if column == "chrom" else self.headers[kind].labels.get(column)
        return values if names is None else np.array([*names, ""], object)[values]

    def place(self, chrom: int, start: int, end: int) -> str:
        return f"{list(self.contigs)[chrom]}:{start + 1:,}–{end:,}"
