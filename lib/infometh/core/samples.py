"""The samples of a study, with all that is known of each."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from infometh.core.arguments import PathLike

# Methyl-IT measures both groups against reference samples, and classifies external ones.
CONTROL, TREATMENT, REFERENCE, EXTERNAL = "control", "treatment", "reference", "external"


@dataclass(frozen=True)
class Sample:
    """A row of the sample sheet. `files` are its lanes, and `columns` its other cells, such as group, pair or age."""

    name: str
    role: str = ""
    files: tuple[PathLike, ...] = ()
    columns: Mapping[str, str] = field(default_factory=dict)

    @property
    def pair(self) -> str:
        return self.columns.get("pair", "")


class Samples(tuple[Sample, ...]):
    @property
    def names(self) -> list[str]:
        return [sample.name for sample in self]

    @property
    def roles(self) -> dict[str, str]:
        return {sample.name: sample.role for sample in self}

    @property
    def files(self) -> list[PathLike]:
        return [path for sample in self for path in sample.files]

    @property
    def is_paired(self) -> bool:
        """A single pair is just one sample against another."""
        return len({sample.pair for sample in self.having(CONTROL, TREATMENT)}) > 1

    def having(self, *roles: str) -> "Samples":
        return Samples(sample for sample in self if sample.role in roles)

    def mean_by_role(self, per_sample: Mapping[str, int]) -> str:
        """As words: '120 in control, 450 in treatment'."""
        values: dict[str, list[int]] = {}
        for name, value in per_sample.items():
            values.setdefault(self.roles[name], []).append(value)
        return ", ".join(f"{sum(own) / len(own):,.0f} in {role}" for role, own in values.items())

    def paired_in_order(self) -> "Samples":
        """The first control and the first treatment sample become a pair, and so on."""
        return Samples(
            replace(sample, columns={**sample.columns, "pair": str(self.having(sample.role).index(sample) + 1)})
            for sample in self
        )

    def sides(self) -> dict[str, Any]:
        """For summaries, in the words of jsd-diff's options."""
        return {"test": self.having(TREATMENT).names, "reference": self.having(CONTROL).names, "paired": self.is_paired}

    def rows(self) -> list[dict[str, Any]]:
        """As headers store them: without paths, which differ from platform to platform."""
        return [
            {"name": each.name, "role": each.role, "columns": {"group": each.role, **each.columns}} for each in self
        ]
