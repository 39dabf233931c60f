"""Which rows and columns of a bedMethyl table count as methylated.

A row has the reads with its own modification, those with none, and those with any other. Only the other rows of the
file tell what that last column holds: 5hmC with one basecalling model, 4mC with another.
"""

from collections.abc import Sequence
from dataclasses import replace

from infometh.core.errors import InputError
from infometh.formats.counts.layout import ADDED, ONCE, Layout
from infometh.formats.counts.words import ANY_KIND, HYDROXY, METHYL, RARER_KIND, kind_of_code


def with_modification(layout: Layout, rows: list[list[str]], asked: str | None) -> Layout:
    """`asked` is --modification. Without it, 5hmC counts as methylated if the file shows that it is 5hmC."""
    if "code" not in layout.columns:
        if asked == HYDROXY:
            raise InputError(
                f"{layout.path} is read as {layout.name}, which does not tell 5hmC from 5mC. "
                "Give bedMethyl, or leave out --modification."
            )
        return layout
    codes = {row[layout.columns.index("code")] for row in rows}
    present = set(map(kind_of_code, codes))
    motifs = {code.partition(",")[2] for code in codes}
    if any(motifs):
        layout = replace(layout, names_motifs=True, declared_context=None, repeats=ONCE)
    if asked in (METHYL, HYDROXY):
        return replace(layout, kinds=(asked,))
    if present >= {HYDROXY, RARER_KIND}:
        if len(motifs) > 1:
            raise InputError(
                f"{layout.path} has several motifs, and rows of 5hmC and of {RARER_KIND}. "
                "Choose --modification 5mC or 5hmC, or make a table for each motif."
            )
        return replace(layout, kinds=(METHYL, HYDROXY, RARER_KIND), repeats=ADDED)
    layout = replace(layout, kinds=(METHYL, ANY_KIND))
    if RARER_KIND in present or "other" not in layout.columns:
        return layout
    if HYDROXY in present or asked or layout.name == "modbam2bed":  # which is older than the models of 4mC
        return replace(layout, other_is_hydroxy=True)
    at = layout.columns.index("other")
    return replace(layout, other_is_unnamed=any(row[at].strip("0.") for row in rows if kind_of_code(row[3]) == METHYL))


def modification_notes(layouts: Sequence[Layout]) -> list[str]:
    """Refuses tables of which some would count 5hmC and others might leave it out."""
    unnamed = [layout.path for layout in layouts if layout.other_is_unnamed]
    counted = [layout.path for layout in layouts if layout.other_is_hydroxy or RARER_KIND in layout.kinds]
    if unnamed and counted:
        raise InputError(
            f"{counted[0]} has rows of 5hmC, but {unnamed[0]} does not name its other modification. "
            "Say what counts as methylated with --modification."
        )
    if unnamed:
        return [
            "Only 5mC counts as methylated, as the tables do not name their other modification. "
            "If it is 5hmC, --modification 5mC+5hmC adds it."
        ]
    return ["5hmC counts as methylated, as after bisulfite; --modification 5mC leaves it out."] if counted else []
