"""What the Ising branch found: DMRs, the control-against-control check, ranked genes and enriched gene sets."""

import numpy as np

from infometh.core.design import Design
from infometh.core.details import DmrDetails
from infometh.core.errors import counted, some_of
from infometh.report import style
from infometh.report.content import Column, Figure, Listing, Section, bases, examples, listed, long_form, sentence
from infometh.report.listings import columns_of, genes_of_dmr, strongest_first
from infometh.report.results import Results

# The colour, marker and description of each sort of DMR.
SORTS = {
    "gain": (style.GAIN, "^", "gain of methylation"),
    "loss": (style.LOSS, "v", "loss of methylation"),
    "entropy": (style.ENTROPY, "D", "change of entropy alone"),
    "other": (style.GREY, "o", "another change"),
}

_MOST_DMRS, _MOST_GENES, _MOST_POINTS = 20_000, 65_000, 1500
_FEWEST_TO_DRAW = 5


def sorts_of_dmrs(results: Results) -> np.ndarray:
    kind, dmml = results.labels("dmrs", "kind"), results.rows["dmrs"]["dmml"]
    has_mean = (kind == "mean") | (kind == "both")
    return np.select([has_mean & (dmml > 0), has_mean & (dmml < 0), kind == "entropy"], list(SORTS)[:3], "other")


def describe_dmr(results: Results, row: int) -> str:
    """What happens in a DMR, as a clause."""
    dmr = {name: values[row] for name, values in results.rows["dmrs"].items()}
    if "mml_test" not in dmr:
        change = "" if np.isnan(dmr["dmml"]) else f" and methylation changes by {dmr['dmml']:+.2f}"
        return f"the mean JSD is {dmr['jsd']:.2f}{change}"
    level = f"methylation goes from {dmr['mml_reference']:.0%} in {results.called('control')} to {dmr['mml_test']:.0%}"
    level += f" in {results.called('treatment')}"
    order = f"the molecules become more {'ordered' if dmr['dnme_excess'] < 0 else 'disordered'} than that implies"
    endings = {"mean": "", "shape": " and the level distribution changes its shape"}
    return level + endings.get(results.labels("dmrs", "kind")[row], f" and {order}")


def dmr_section(results: Results) -> Section:
    section = Section("dmrs", "Differentially methylated regions")
    if "dmrs" not in results.rows:
        return section
    dmrs, details = results.rows["dmrs"], results.headers["dmrs"].details_as(DmrDetails)
    order, rate = strongest_first(results, "dmrs"), f"at a false discovery rate (FDR) of {100 * details['fdr']:g}%"
    if len(order):
        section.findings = [_count_dmrs(results, rate), _strongest_dmr(results, order[0])]
        shown = order[:_MOST_DMRS]
        changes = ["mml_reference", "mml_test", "dnme", "dnme_excess"] if "mml_test" in dmrs else ["dmml", "dnme"]
        names = ["place", "width", "kind", "direction", *changes, "jsd", "n_agree"]
        columns = [Column("Rank", np.arange(1, len(order) + 1), "{:,}".format)]
        columns += columns_of(results, "dmrs", [*names, "q_value", "comparison"], shown)
        genes = [", ".join(genes_of_dmr(results, row)) for row in shown.tolist()]
        columns.append(Column("Genes", genes, help="Genes or promoters touched, or the nearest"))
        caption = results.in_own_words("Differences are {treatment} minus {control}.")
        section.items = [Listing("dmr-table", "DMRs", caption, columns, _MOST_DMRS)]
        if np.isfinite(dmrs["dmml"] + dmrs["dnme"]).sum() >= _FEWEST_TO_DRAW:
            section.items.append(_dmr_figure(results, order))
    else:
        section.findings = [f"No region differs {_between(results)} {rate}."]
        section.items = [f"There is no DMR {rate}. Small or narrow changes may need more depth or more replicates."]
    section.items.append(_self_check(results, details, section))
    return section


def _between(results: Results) -> str:
    return results.in_own_words("between {treatment} and {control}")


def _count_dmrs(results: Results, rate: str) -> str:
    dmrs, sorts = results.rows["dmrs"], sorts_of_dmrs(results)
    parts = [f"{n:,} with {words}" for sort, (_, _, words) in SORTS.items() if (n := int((sorts == sort).sum()))]
    verb, width = "differs" if len(sorts) == 1 else "differ", bases((dmrs["end"] - dmrs["start"]).sum())
    found = f"{counted(len(sorts), 'region')} ({width}) {verb} {_between(results)} {rate}"
    return f"{found}." if (sorts == "other").all() else f"{found}: {listed(parts)}."


def _strongest_dmr(results: Results, row: int) -> str:
    dmrs = results.rows["dmrs"]
    place = results.place(*(int(dmrs[name][row]) for name in ("chrom", "start", "end")))
    near = f" ({some_of(genes)})" if (genes := genes_of_dmr(results, row)) else ""
    return f"The strongest is {place}{near}, where {describe_dmr(results, row)}."


def _self_check(results: Results, details: DmrDetails, section: Section) -> str:
    check, dmrs = details.get("self_check"), results.rows["dmrs"]
    if not check:
        return "Control against control: this check was not made. It needs replicates and the default method."
    group = results.called("control" if len(results.members("control")) > 1 else "treatment")
    comparison, sheet = check["comparison"], results.headers["dmrs"].sheet
    if details["method"] == "default" and (halves := Design.of(sheet).self_check()):
        first, second = (", ".join(sheet[i].name for i in half) for half in (halves.treatment, halves.control))
        comparison = f"{first} against {second}"
    found = counted(check["n_dmrs"], "DMR") + (f" ({bases(check['bases'])})" if check["n_dmrs"] else "")
    if len(dmrs["start"]):
        section.findings.append(f"As a check, the same test of {group} against {group} finds {found}.")
    return sentence(
        f"{group} against {group}: the same test of {comparison} finds {found}. It should find next to none"
    )


def _dmr_figure(results: Results, order: np.ndarray) -> Figure:
    dmrs, sorts = results.rows["dmrs"], sorts_of_dmrs(results)
    entropy = "dnme_excess" if "dnme_excess" in dmrs else "dnme"
    drawing, (effects, widths) = style.grid(2, 2, height=2.3)
    shown = order[:: -(-len(order) // _MOST_POINTS)]
    log_width = np.log10(dmrs["end"] - dmrs["start"])
    powers = np.arange(int(log_width.min()), int(log_width.max()) + 2)
    edges = np.linspace(powers[0], powers[-1], 6 * (len(powers) - 1) + 1)
    below, entries = np.zeros(len(edges) - 1), {}
    for sort, (colour, marker, words) in SORTS.items():
        if (sorts == sort).any():
            own, size = shown[sorts[shown] == sort], 5 if len(order) < 200 else 2.5
            effects.plot(dmrs["dmml"][own], dmrs[entropy][own], marker, color=colour, alpha=0.75, ms=size, mew=0)
            above = below + np.histogram(log_width[sorts == sort], edges)[0]
            widths.stairs(above, edges, baseline=below, fill=True, color=colour, linewidth=0)
            below, entries[words] = above, style.key(colour, marker)
    reach = 1.15 * max(0.1, np.nanmax(np.abs([dmrs["dmml"], dmrs[entropy]])))
    effects.axhline(0, color=style.GREY, linewidth=0.5, zorder=0)
    effects.axvline(0, color=style.GREY, linewidth=0.5, zorder=0)
    effects.set(
        title="Size of the change",
        xlabel="ΔMML",
        ylabel="ΔNME" if entropy == "dnme" else "Excess ΔNME",
        xlim=(-reach, reach),
        ylim=(-reach, reach),
    )
    widths.set(title="Width", xlabel="Width of the DMR", ylabel="DMRs", ylim=(0, 1.05 * below.max()))
    widths.set_xticks(powers, [bases(10**power) for power in powers.tolist()])
    widths.yaxis.set_major_formatter(lambda n, _: f"{n / 1000:g}k" if n >= 1000 else f"{n:g}")
    widths.locator_params(axis="y", integer=True, min_n_ticks=2)
    style.legend(drawing, entries)
    caption = results.in_own_words("Left: each point is a DMR; differences are {treatment} minus {control}.")
    if len(shown) < len(order):
        caption += f" {len(shown):,} of the {len(order):,} are drawn, evenly by rank."
    data = {"chrom": results.labels("dmrs", "chrom"), "start": dmrs["start"], "end": dmrs["end"], "change": sorts}
    data |= {name: dmrs[name] for name in ("dmml", entropy)}
    return Figure("dmrs", "What the DMRs are like", caption, drawing, long_form([data]))


def gene_section(results: Results) -> Section:
    section = Section("genes", "Ranked genes")
    if "gene-ranks" in results.rows:
        genes, order = results.rows["gene-ranks"], strongest_first(results, "gene-ranks")
        order = order[~np.isnan(genes["rank"][order].astype(float))]
        noun, fdr = "region" if results.settings("gene-rank").get("regions") else "gene", results.fdr("dmr-call")
        q_values = genes.get("q_value", np.full(len(genes["gene"]), np.nan))[order]
        if np.isnan(q_values).all():
            found = f"{counted(len(order), noun)} were ranked, with no test of significance"
            found += f"; first come {listed(genes['gene'][order[:5]].tolist())}" if len(order) else ""
        else:
            names = genes["gene"][order][q_values <= fdr]
            verb = "differs" if len(names) < 2 else "differ"
            found = f"of {len(order):,} ranked {noun}s, {len(names) or 'none'} {verb} at FDR {100 * fdr:g}%"
            found += examples(names)
        section.findings.append(sentence(found))
        wanted = ["rank", "gene", "place", "dmml", "dnme", "jsd", "score", "p_value", "q_value"]
        caption = (
            f"By how much their methylation differs. Those {noun}s with too little data have no rank and are left out."
        )
        columns = columns_of(results, "gene-ranks", wanted, order)
        section.items.append(Listing("gene-table", f"{noun.title()}s", caption, columns, _MOST_GENES))
    if "enrichment" in results.rows:
        sets, order = results.rows["enrichment"], strongest_first(results, "enrichment")
        fdr = results.fdr("net-enrich")
        names = sets["gene_set"][order][((sets["q_value"] <= fdr) & (sets["links"] > sets["expected"]))[order]]
        found = f"the network links the genes to {counted(len(names), 'gene set')} more than chance would"
        section.findings.append(sentence(found + examples(names)))
        wanted = ["gene_set", "n_genes", "links", "expected", "p_value", "q_value"]
        columns = columns_of(results, "enrichment", wanted, order)
        section.items.append(Listing("set-table", "Gene sets", "Network enrichment analysis (NEAT).", columns))
    return section
