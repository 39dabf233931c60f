"""Where DIMPs lie: their density by feature, along genes, and in the genes that set samples apart."""

from typing import Any

import numpy as np
from matplotlib.colors import Normalize

from infometh.core.columns import take
from infometh.report import style
from infometh.report.content import Figure, Section, bases, long_form
from infometh.report.results import Results

_MOST_FEATURES, _MOST_HEAT_GENES = 12, 40

Details = dict[str, Any]


def profile_section(results: Results) -> Section:
    section = Section("profiles", "Where DIMPs lie")
    contexts = results.details("dimp-density", "gene-signal").get("contexts", {})
    if "dimp-density" in results.rows and (results.rows["dimp-density"]["density"] > 0).any():
        section.items.append(_density(results))
    metagenes = {name: own["metagene"] for name, own in contexts.items() if own.get("metagene")}
    if metagenes := {
        name: own for name, own in metagenes.items() if np.any([list(s.values()) for s in own["samples"].values()])
    }:
        section.items.append(_metagenes(results, metagenes))
    section.items += [
        _heat_map(results, name, own["clustering"]) for name, own in contexts.items() if own.get("clustering")
    ][:1]
    return section


def _density(results: Results) -> Figure:
    table = results.rows["dimp-density"]
    feature, context, sample, group = (
        results.labels("dimp-density", name) for name in ("feature", "context", "sample", "group")
    )
    known = ~np.isnan(table["density"]) & np.array(list(map(results.has_dimps, sample, context)), bool)
    table, feature, context, sample, group = (
        take(table, known),
        *(each[known] for each in (feature, context, sample, group)),
    )
    totals = {name: table["dimps"][feature == name].sum() for name in dict.fromkeys(feature)}
    features = sorted(totals, key=totals.__getitem__, reverse=True)[:_MOST_FEATURES]
    contexts, groups = list(dict.fromkeys(context[table["dimps"] > 0])), list(dict.fromkeys(group))
    unit = results.details("dimp-density")["unit"]
    drawing, panels = style.grid(
        len(contexts), len(contexts), 0.32 * len(features) + 0.2, style.room_for(features), 0.35
    )
    for axes, name in zip(panels, contexts, strict=True):
        for i, own in enumerate(groups):
            rows = np.flatnonzero((context == name) & (group == own) & np.isin(feature, features))
            places = np.array([features.index(each) for each in feature[rows]]) + 0.26 * (i - (len(groups) - 1) / 2)
            look: Details = {
                "color": style.GROUP_COLOURS[own],
                "markersize": 5,
                "alpha": 0.8,
                "mew": 0,
                "clip_on": False,
            }
            axes.plot(1000 * table["density"][rows], places, style.GROUP_MARKERS[own], **look)
        axes.hlines(
            np.arange(len(features) - 1) + 0.5,
            0,
            1,
            color=style.PALE,
            linewidth=0.7,
            transform=axes.get_yaxis_transform(),
        )
        axes.set(title=name, xlabel=f"DIMPs per 1,000 {unit}s", xlim=(0, None))
        style.name_rows(axes, [own.replace("_", " ") for own in features], show=axes is panels[0])
    style.legend(drawing, style.group_key(results, dict.fromkeys(sample), markers=True))
    data = {
        "feature": feature,
        "context": context,
        "sample": sample,
        "group": group,
        "dimps_per_1000": 1000 * table["density"],
    }
    caption = "Each point is a sample." + f" These are the {_MOST_FEATURES} classes with most DIMPs." * (
        len(totals) > _MOST_FEATURES
    )
    return Figure("dimp-density", "DIMP density by feature", caption, drawing, data)


def _metagenes(results: Results, metagenes: dict[str, Details]) -> Figure:
    drawing, panels = style.grid(len(metagenes), len(metagenes), height=1.8)
    pieces = []
    for axes, (context, own) in zip(panels, metagenes.items(), strict=True):
        flank, n_bins = own["flank_bins"], 2 * own["flank_bins"] + own["body_bins"]
        samples = {name: lines for name, lines in own["samples"].items() if results.has_dimps(name, context)}
        for group in dict.fromkeys(results.groups[name] for name in samples):
            for direction, sign in (("hyper", 1), ("hypo", -1)):
                members = [lines[direction] for name, lines in samples.items() if results.groups[name] == group]
                mean = np.array(members, float).mean(axis=0)
                axes.plot(np.arange(n_bins) + 0.5, sign * mean, color=style.GROUP_COLOURS[group])
                pieces.append(
                    {
                        "context": context,
                        "group": group,
                        "direction": direction,
                        "bin": np.arange(1, n_bins + 1),
                        "dimps_per_kb": mean,
                    }
                )
        axes.axvspan(flank, n_bins - flank, color="#F1F1F1", linewidth=0, zorder=0)
        axes.axhline(0, color=style.GREY, linewidth=0.5, zorder=1)
        axes.set_xticks(
            [0, flank, n_bins - flank, n_bins], [f"−{bases(own['flank'])}", "start", "end", f"+{bases(own['flank'])}"]
        )
        axes.set(title=context, xlabel="Along the gene", ylabel="DIMPs per kb: loss | gain", xlim=(0, n_bins))
        axes.yaxis.set_major_formatter(lambda value, _: f"{abs(value):.3g}")
    shown = (name for own in metagenes.values() for name in own["samples"] if results.has_dimps(name))
    style.legend(drawing, style.group_key(results, shown))
    caption = "Group means over all genes, scaled to one length. Gains of methylation point up, and losses down."
    return Figure("metagene", "DIMPs along genes", caption, drawing, long_form(pieces))


def _heat_map(results: Results, context: str, clustering: Details) -> Figure:
    samples = [clustering["samples"][i] for i in clustering["order"]]
    genes = clustering["genes"][:_MOST_HEAT_GENES]
    signal = np.array(clustering["signal"], float)[:_MOST_HEAT_GENES, clustering["order"]]
    relative = signal / np.maximum(signal.max(axis=1, keepdims=True), 1e-9)
    left, height = style.room_for(samples), max(0.2 * len(samples), 0.8)
    drawing = style.Drawing((style.WIDTH, height + style.room_for(genes) + 0.1))
    axes = style.panel(drawing, left, 0.15, min(7.9 - left, 0.3 * len(genes)), height)
    edges = (np.arange(len(names) + 1) - 0.5 for names in (genes, samples))
    mesh = axes.pcolormesh(*edges, relative.T, cmap="Blues", norm=Normalize(0, 1), edgecolors="white", linewidth=0.4)
    style.name_rows(axes, samples)
    axes.set_xticks(range(len(genes)), map(style.label, genes), rotation=90, fontsize=7.5, style="italic")
    axes.tick_params(length=0)
    axes.set_frame_on(False)
    for name, text in zip(samples, axes.get_yticklabels(), strict=True):
        text.set_color(style.GROUP_COLOURS[results.groups[name]])
    scale = style.panel(drawing, left + min(7.9 - left, 0.3 * len(genes)) + 0.2, 0.2, 0.12, min(height - 0.1, 1.2))
    drawing.colorbar(mesh, scale, ticks=(0, 1)).solids.set_rasterized(False)  # type: ignore[union-attr]
    scale.set_ylabel("Signal")
    scale.yaxis.set_label_coords(3, 0.5)
    caption = (
        f"The summed divergence of each gene's {context} DIMPs, as a share of its highest in any sample. "
        f"Samples are in the order of their clustering on {clustering['n_genes']:,} genes, "
    ) + (
        "which were chosen for separating the groups: that they do so is no evidence."
        if clustering["select"] == "auc"
        else "which were chosen for their variance, without regard to the groups."
    )
    data = long_form({"gene": gene, "sample": samples, "signal": row} for gene, row in zip(genes, signal, strict=True))
    return Figure("gene-signal", "Signal per gene", caption, drawing, data)
