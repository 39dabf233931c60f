"""What a step returns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

# An Outcome as users get it, from Python and in --summary.
Summary = dict[str, Any]


class Alert(NamedTuple):
    """A warning. People read its text, and programs its code, which does not change with the wording."""

    code: str
    text: str


def alert_lists(alerts: Iterable[Alert]) -> dict[str, list[str]]:
    """Warnings as summaries and headers hold them."""
    distinct = dict.fromkeys(alerts)
    return {"warnings": [alert.text for alert in distinct], "warning_codes": [alert.code for alert in distinct]}


def alerts_in(stored: Mapping[str, Any]) -> list[Alert]:
    """The inverse of alert_lists. Files of 0.1.0 have no codes."""
    texts = stored.get("warnings", [])
    return list(map(Alert, stored.get("warning_codes", ["uncoded"] * len(texts)), texts))


@dataclass
class Outcome:
    """`facts` says what was read, kept, dropped and fitted, ready for JSON. Notes and warnings are printed."""

    facts: Mapping[str, Any]
    notes: list[str] = field(default_factory=list)
    warnings: list[Alert] = field(default_factory=list)

    def summary(self) -> Summary:
        return {**self.facts, "notes": self.notes, **alert_lists(self.warnings)}
