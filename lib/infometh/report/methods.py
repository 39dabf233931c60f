"""A methods paragraph, the settings of every step, and what to cite."""

from string import Formatter
from typing import Any

import numpy as np

from infometh.core.codes import CONTEXTS
from infometh.report.content import Column, Listing, Section, listed
from infometh.report.results import Results
from infometh.report.study import INTERACTION

# How each work is cited in a sentence, and in full.
_REFERENCES = {
    "jenkinson_2017": ("Jenkinson et al. 2017", "Jenkinson G et al. (2017). Nature Genetics 49:719."),
    "jenkinson_2018": (
        "Jenkinson et al. 2018",
        "Jenkinson G, Abante J, Feinberg AP, Goutsias J (2018). BMC Bioinformatics 19:87.",
    ),
    "jenkinson_2019": ("Jenkinson et al. 2019", "Jenkinson G et al. (2019). BMC Bioinformatics 20:175."),
    "sanchez": ("Sanchez et al.", "Sanchez R, Yang X, Barreras JR, Kundariya H, Mackenzie S. Methyl-IT. Preprint."),
    "neat": ("Signorelli et al. 2016", "Signorelli M, Vinciotti V, Wit EC (2016). BMC Bioinformatics 17:352."),
}
# For each tool, its sentence under the default method and, if that differs, under the published one.
_SENTENCES = {
    "call-methylation": (
        "Methylation was called from alignments with a mapping quality of at least {min_mapq}, counting each "
        "molecule once per site.",
    ),
    "ising-fit": (
        "The Ising model of informME ({jenkinson_2017}; {jenkinson_2018}) was fitted in regions of up to "
        "{region_size} bp, with an effect of each CpG and, where whole molecules asked for it, as a mixture of up to "
        "three classes. It gave the mean methylation level (MML) and normalised entropy (NME) of each "
        "{gu_size}-bp unit.",
        "The Ising model of informME ({jenkinson_2017}; {jenkinson_2018}) was fitted in fixed regions of "
        "{region_size} bp and gave the mean methylation level (MML) and normalised entropy (NME) of each "
        "{gu_size}-bp unit.",
    ),
    "jsd-diff": (
        "Groups were compared by the Jensen-Shannon distance (JSD) between their level distributions.",
        "Samples were compared by the Jensen-Shannon distance (JSD) between their level distributions.",
    ),
    "dmr-call": (
        "Regions that differ in {measures} were called at a region-level false discovery rate of {fdr}.",
        "Differentially methylated regions were called from the smoothed JSD ({jenkinson_2018}) at a false "
        "discovery rate of {fdr}.",
    ),
    "gene-rank": (
        "Genes were ranked by the same evidence of change.",
        "Genes were ranked by JSD ({jenkinson_2018}; {jenkinson_2019}).",
    ),
    "hellinger-weibull": (
        "Following Methyl-IT ({sanchez}), each sample's Hellinger divergence from the reference was computed at "
        "matched coverage and fitted with a noise model; sites with a tail probability below {alpha} were potential "
        "signal.",
        "Following Methyl-IT ({sanchez}), each sample's Hellinger divergence from the reference was fitted with "
        "a noise model; sites with a tail probability below {alpha} were potential signal.",
    ),
    "dimp-roc": ("Those above a cutpoint that separates treatment from control were taken as DIMPs.",),
    "dmg-glm": (
        "Genes were tested by {gene_measures} at a false discovery rate of {fdr}.",
        "DIMP counts per gene were compared between the groups at a false discovery rate of {fdr}.",
    ),
    "site-test": (
        "Single sites were tested from their counts, allowing for the variation between any replicates.",
        "Single sites were tested for a difference between the groups' pooled counts (test: {test}).",
    ),
    "net-enrich": ("Gene sets were tested by network enrichment analysis (NEAT; {neat}).",),
}
_TWO_SIDED = {"jsd-diff": "The JSD took", "dimp-roc": "The cutpoint took"}
_MEASURES = {"reads": "mean or entropy ({}, from reads)", "counts": "mean level ({}, from counts per cytosine)"}


def methods_section(results: Results) -> Section:
    versions = listed(sorted({step["version"] for step in results.steps}))
    sentences = [f"The data were analysed with infometh {versions}."]
    cited: set[str] = set()
    measures = {"measures": _measures(results), "gene_measures": _gene_measures(results)}
    for tool, wordings in _SENTENCES.items():
        used = [step["settings"] for step in results.steps if step["tool"] == tool]
        if used:
            wording = wordings[-1 if used[-1].get("method") == "published" else 0]
            fields = [name for _, name, _, _ in Formatter().parse(wording) if name]
            fillings = {name: measures.get(name) or _filling(name, used) for name in fields}
            sentences.append(wording.format_map(fillings))
            cited.update(fields)
            if tool in _TWO_SIDED:
                sentences[-1] += results.two_sides(_TWO_SIDED[tool])
    sentences += results.design_sentences()
    if len(results.study.contrasts) > 1 or len(results.dmr_sources()) > 1:
        sentences.append("The false discovery rate was controlled within each context and contrast.")
    section = Section("methods", "Methods", [" ".join(sentences)])
    if references := [in_full for name, (_, in_full) in _REFERENCES.items() if name in cited]:
        section.items.append("Please cite: " + " ".join(references))
    columns = [Column(name.title(), [step[name] for step in results.steps]) for name in ("tool", "version")]
    columns.append(Column("Settings", [_spelled_out(step["settings"]) for step in results.steps]))
    section.items.append(Listing("settings", "Settings", "As recorded in the result files.", columns, page_size=40))
    return section


def _measures(results: Results) -> str:
    contexts: dict[str, list[str]] = {}
    for context, source in results.dmr_sources().items():
        contexts.setdefault(source, []).append(context if context in CONTEXTS else "all contexts together")
    return " or in ".join(_MEASURES[source].format(listed(own)) for source, own in contexts.items()) or "methylation"


def _gene_measures(results: Results) -> str:
    """Older DIMPs carry no levels, and DIMP counts cannot show an interaction."""
    dmgs = results.rows.get("dmgs", {})
    if "level_difference" not in dmgs or np.isnan(dmgs["level_difference"]).all():
        return "their DIMP counts"
    is_interaction = results.studies["dmgs"].contrasts[-1].kind == INTERACTION
    return "their methylation levels" if is_interaction else "their DIMP counts and methylation levels"


def _filling(name: str, used: list[dict[str, Any]]) -> str:
    """A citation, or a setting: all its values, if it was not the same for every sample."""
    return _REFERENCES[name][0] if name in _REFERENCES else " or ".join(dict.fromkeys(str(own[name]) for own in used))


def _spelled_out(settings: dict[str, Any]) -> str:
    def text(value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return " ".join(map(text, value)) if isinstance(value, list) else str(value)

    return "; ".join(
        f"{name.replace('_', '-')} {text(value)}" for name, value in settings.items() if value not in (None, [])
    )
