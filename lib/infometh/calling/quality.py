"""The quality figures of a sample, ready for JSON."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from infometh.calling import layout
from infometh.calling.layout import Figures
from infometh.core.codes import CONTEXTS

DEEPEST_BAR = 100
_FEWEST_CONTROL_CALLS = 100


def read_figures(figures: Figures) -> dict[str, Any]:
    used = int(figures.reads[layout.USED])
    return {
        "records": int(figures.reads.sum()),
        "reads_used": used,
        "dropped": {reason: int(n) for reason, n in zip(layout.DROP_REASONS, figures.reads, strict=False) if n},
        "fragments": used - int(figures.sums[layout.PAIRS]),
        "orphans": int(figures.sums[layout.ORPHANS]),
        "cpg_calls_dropped": dict(zip(layout.LOSS_REASONS, figures.losses.tolist(), strict=True)),
        "levels": levels(figures.levels[layout.SAMPLE]),
        "m_bias": _m_bias(figures.m_bias),
    }


def levels(counts: np.ndarray) -> dict[str, dict[str, Any]]:
    """counts is (context, state)."""
    return {
        context: {"methylated": m, "calls": u + m, "level": round(m / (u + m), 5) if u + m else None}
        for context, (u, m) in zip(CONTEXTS, counts.tolist(), strict=True)
    }


def depth(histogram: np.ndarray, n_calls: int) -> dict[str, Any]:
    """Calls per CpG, both strands together. histogram counts the sites with 0 to DEEPEST_BAR or more calls."""
    n_sites = int(histogram.sum())
    return {
        "sites": n_sites,
        "calls": n_calls,
        "mean": round(n_calls / max(n_sites, 1), 3),
        "covered_share": round((n_sites - int(histogram[0])) / max(n_sites, 1), 5),
        "histogram": histogram.tolist(),
    }


def conversion(
    counts: np.ndarray, unmethylated: Mapping[str, int], methylated: Mapping[str, int], is_taps: bool
) -> dict[str, Any] | None:
    """The conversion rate from the best source. counts is (group, context, state); the controls map names to groups.

    Bisulfite converts unmethylated cytosines, and TAPS methylated ones. CHH gives a lower bound, and none in plants.
    """
    controls = {name: group for name, group in (methylated if is_taps else unmethylated).items() if counts[group].any()}
    pooled = counts[list(controls.values())].sum(axis=0)
    states, source = pooled[0] if is_taps else pooled.sum(axis=0), ", ".join(controls)
    if states.sum() < _FEWEST_CONTROL_CALLS:
        states, source = counts[layout.SAMPLE, 2], "CHH"
        in_chg, in_chh = counts[layout.SAMPLE, 1:, 1] / np.maximum(counts[layout.SAMPLE, 1:].sum(axis=1), 1)
        # Plants methylate CHG far more than CHH; a failed conversion raises both alike.
        is_plant = in_chg > max(1.5 * in_chh, 0.02)
        if is_taps or is_plant or states.sum() < _FEWEST_CONTROL_CALLS:
            return None
    return {"rate": round(float(states[int(is_taps)] / states.sum()), 5), "source": source, "calls": int(states.sum())}


def _m_bias(counts: np.ndarray) -> dict[str, Any]:
    curves = {}
    for mate, by_position in enumerate(counts[:, : layout.M_BIAS_LENGTH], start=1):
        if length := len(np.trim_zeros(by_position.sum(axis=(1, 2)), "b")):
            curves[f"read{mate}"] = {
                context: {"methylated": states[:, 1].tolist(), "calls": states.sum(axis=1).tolist()}
                for context, states in zip(CONTEXTS, by_position[:length].swapaxes(0, 1), strict=True)
            }
    return curves
