"""Differentially methylated genes of the Methyl-IT branch, in each contrast."""

import numpy as np

from infometh.core.errors import counted
from infometh.report.content import Listing, Section, examples, listed, sentence
from infometh.report.families import by_contrast
from infometh.report.listings import columns_of, listing_names
from infometh.report.results import Results
from infometh.report.study import Contrast

_MOST_DMGS = 15_000


def dmg_section(results: Results) -> Section:
    section = Section("dmgs", "Differentially methylated genes")
    if "dmgs" not in results.rows:
        return section
    dmgs, found = results.rows["dmgs"], by_contrast(results, "dmgs")
    for number, (contrast, order) in enumerate(found):
        shown = tested = order[~np.isnan(dmgs["p_value"][order])]
        if len(tested):
            findings, (main, apart) = (
                section.further_findings if number else section.findings,
                results.split("dmgs", tested),
            )
            findings.append(_finding(results, contrast, main))
            apart = apart[dmgs["significant"][apart] > 0]
            findings += results.found_apart("dmgs", apart, "differentially methylated gene", results.where(contrast))
            caption = "By the evidence of change, with a row for each context. Genes with too little data are left out."
        elif not number:
            reasons = (own["genes"]["reason"] for own in results.contexts().values())
            why = "; ".join(dict.fromkeys(filter(None, reasons)))
            section.findings.append("No gene could be tested for an excess of DIMPs" + (f": {why}." if why else "."))
            shown = order[dmgs["mean_treatment"][order] > 0]
            caption = "No test could be made, so genes are listed by their excess of DIMPs."
        if len(shown):
            section.items.append(_table(results, contrast, shown, caption, number, len(found)))
    return section


def _finding(results: Results, contrast: Contrast, tested: np.ndarray) -> str:
    dmgs = results.rows["dmgs"]
    rows = tested[dmgs["significant"][tested] > 0]
    names, contexts = list(dict.fromkeys(dmgs["gene"][rows])), results.labels("dmgs", "context")
    found = f"of {counted(len(set(dmgs['gene'][tested])), 'gene')} that Methyl-IT could test, {len(names) or 'none'} "
    found += f"{'is' if len(names) < 2 else 'are'} differentially methylated"
    found += results.where(contrast)
    found += f" at FDR {100 * results.fdr('dmg-glm'):g}%"
    if names and len(set(contexts[tested])) > 1:
        found += f" ({listed([f'{(contexts[rows] == own).sum():,} in {own}' for own in sorted(set(contexts[rows]))])})"
    return sentence(found + examples(names))


def _table(results: Results, contrast: Contrast, rows: np.ndarray, caption: str, number: int, n: int) -> Listing:
    levels = ["direction", "level_control", "level_treatment"] if contrast.has_direction else []
    levels.append("level_difference")
    columns = columns_of(results, "dmgs", ["gene", "context", "place", *levels, "p_value", "q_value"], rows, contrast)
    pooled = results.studies["dmgs"].pooled_in(contrast)
    columns += columns_of(results, "dmgs", ["mean_control", "mean_treatment", "log2_fold_change"], rows, pooled)
    if "level_difference" in results.rows["dmgs"]:
        caption += f" Δ level is {contrast.meaning}."
    return Listing(*listing_names("dmg-table", "DMGs", contrast, number, n), caption, columns, _MOST_DMGS // n)
