"""The sizes and widths of the main contrast's DMRs, in each context."""

import numpy as np
from matplotlib.axes import Axes

from infometh.report import style
from infometh.report.content import Figure, Piece, bases, long_form
from infometh.report.families import SORTS, Family, entropy_changes, level_changes, sorts_of_dmrs
from infometh.report.results import Results
from infometh.report.study import SLOPE

_MOST_POINTS, _FEWEST_TO_DRAW = 1500, 5


def dmr_figure(results: Results, main: list[Family]) -> list[Figure]:
    dmrs, contrast = results.rows["dmrs"], main[0].contrast
    drawn = [family for family in main if np.isfinite(dmrs["dmml"][family.rows]).sum() >= _FEWEST_TO_DRAW]
    if not drawn:
        return []
    drawing, panels = style.grid(2 * len(drawn), 2, height=2.3 if len(drawn) == 1 else 1.7)
    pieces = []
    for family, effects, widths in zip(drawn, panels[::2], panels[1::2], strict=True):
        sorts = sorts_of_dmrs(results, family)
        _effects(results, family, sorts, effects)
        _widths(np.log10(dmrs["end"] - dmrs["start"])[family.rows], sorts, widths)
        effects.set_title(f"Size of the change{family.in_context}")
        widths.set_title(f"Width{family.in_context}")
        pieces.append(_data(results, family, sorts))
    data = long_form(pieces)
    style.legend(drawing, {words: style.key(*look) for sort, (*look, words) in SORTS.items() if sort in data["change"]})
    meaning = f"the change from {contrast.control} to {contrast.treatment}" if contrast.kind == SLOPE else ""
    scaled = ", over the whole range of its numbers" if contrast.span != 1 else ""
    caption = f"Left: each point is a region that {contrast.verb}s {contrast.where}; "
    caption += f"ΔMML is {meaning or contrast.meaning + scaled}."
    if any(len(family.rows) > _MOST_POINTS for family in drawn):
        caption += f" At most {_MOST_POINTS:,} are drawn in a panel, evenly by rank."
    return [Figure("dmrs", "What the DMRs are like", caption, drawing, data)]


def _data(results: Results, family: Family, sorts: np.ndarray) -> Piece:
    dmrs, rows = results.rows["dmrs"], family.rows
    data = {"chrom": results.labels("dmrs", "chrom", rows), "start": dmrs["start"][rows], "end": dmrs["end"][rows]}
    data |= {"change": sorts} | {name: dmrs[name][rows] for name in ("dmml", "dnme_excess", "dnme") if name in dmrs}
    return data | {"q_value": dmrs["q_value"][rows], "context": family.context, "contrast": family.contrast.name}


def _effects(results: Results, family: Family, sorts: np.ndarray, axes: Axes) -> None:
    """Against the change of entropy or, since counts have none, against the evidence."""
    dmrs, rows = results.rows["dmrs"], family.rows
    x, y = (changes(results, family.contrast)[rows] for changes in (level_changes, entropy_changes))
    reach = 1.15 * max(0.1, np.nanmax(np.abs([x, y])))
    if np.isnan(y).all():
        y = -np.log10(dmrs["q_value"][rows].astype(float).clip(1e-300))
        axes.set(ylabel="−log₁₀ q", ylim=(0, 1.08 * y.max()))
    else:
        is_excess = "dnme_excess" in dmrs and np.isfinite(dmrs["dnme_excess"][rows]).any()
        axes.set(ylabel="Excess ΔNME" if is_excess else "ΔNME", ylim=(-reach, reach))
        axes.axhline(0, color=style.GREY, linewidth=0.5, zorder=0)
    is_shown = np.arange(len(rows)) % -(-len(rows) // _MOST_POINTS) == 0
    for sort, (colour, marker, _) in SORTS.items():
        if (own := is_shown & (sorts == sort)).any():
            axes.plot(x[own], y[own], marker, color=colour, alpha=0.75, ms=5 if len(rows) < 200 else 2.5, mew=0)
    axes.axvline(0, color=style.GREY, linewidth=0.5, zorder=0)
    axes.set(xlabel="ΔMML", xlim=(-reach, reach))


def _widths(log_width: np.ndarray, sorts: np.ndarray, axes: Axes) -> None:
    powers = np.arange(int(log_width.min()), int(log_width.max()) + 2)
    edges = np.linspace(powers[0], powers[-1], 6 * (len(powers) - 1) + 1)
    below = np.zeros(len(edges) - 1)
    for sort, (colour, _, _) in SORTS.items():
        if (sorts == sort).any():
            above = below + np.histogram(log_width[sorts == sort], edges)[0]
            axes.stairs(above, edges, baseline=below, fill=True, color=colour, linewidth=0)
            below = above
    axes.set(xlabel="Width of the DMR", ylabel="DMRs", ylim=(0, 1.05 * below.max()))
    axes.set_xticks(powers, [bases(10**power) for power in powers.tolist()])
    axes.yaxis.set_major_formatter(lambda n, _: f"{n / 1000:g}k" if n >= 1000 else f"{n:g}")
    axes.locator_params(axis="y", integer=True, min_n_ticks=2)
