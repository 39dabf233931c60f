"""Ranked genes in each contrast and context, and enriched gene sets."""

import numpy as np

from infometh.core.design import ANY
from infometh.core.errors import counted
from infometh.report.content import Listing, Section, examples, listed, sentence
from infometh.report.families import Family, by_turns, families
from infometh.report.listings import columns_of, listing_names, strongest_first
from infometh.report.results import Results

_MOST_GENES = 65_000


def ranked_families(results: Results) -> list[list[Family]]:
    """Without the genes that have too little data for a rank."""
    has_rank = ~np.isnan(results.rows["gene-ranks"]["rank"].astype(float))
    found = families(results, "gene-ranks")
    return [[family._replace(rows=family.rows[has_rank[family.rows]]) for family in own] for own in found]


def gene_section(results: Results) -> Section:
    section = Section("genes", "Ranked genes")
    if "gene-ranks" in results.rows:
        found, noun = ranked_families(results), "region" if results.settings("gene-rank").get("regions") else "gene"
        for family, apart in (each.split(results, "gene-ranks") for each in found[0]):
            section.findings += [_finding(results, family, noun)] if len(family.rows) or not len(apart) else []
            apart = _significant_rows(results, apart)
            section.findings += results.found_apart("gene-ranks", apart, f"ranked {noun}", family.in_context)
        for own in found[1:]:
            counts = [f"{len(_significant(results, family)) or 'none'}{family.in_context}" for family in own]
            if _is_tested(results, own[0]):
                where = own[0].contrast.where
                section.further_findings.append(f"Ranked {noun}s that differ {where}: {listed(counts)}.")
        section.items += [_table(results, own, noun, number, len(found)) for number, own in enumerate(found)]
        if len(found) > 1 or len(found[0]) > 1:
            first = found[0][0]
            section.items.append(
                f"The GSEA list and net-enrich take only the first ranking: {first.contrast.name}{first.in_context}."
            )
    if "enrichment" in results.rows:
        sets, order = results.rows["enrichment"], strongest_first(results, "enrichment")
        fdr = results.fdr("net-enrich")
        names = sets["gene_set"][order][((sets["q_value"] <= fdr) & (sets["links"] > sets["expected"]))[order]]
        text = f"the network links the genes to {counted(len(names), 'gene set')} more than chance would"
        section.findings.append(sentence(text + examples(names)))
        wanted = ["gene_set", "n_genes", "links", "expected", "p_value", "q_value"]
        columns = columns_of(results, "enrichment", wanted, order)
        section.items.append(Listing("set-table", "Gene sets", "Network enrichment analysis (NEAT).", columns))
    return section


def _is_tested(results: Results, family: Family) -> bool:
    genes = results.rows["gene-ranks"]
    return "q_value" in genes and not np.isnan(genes["q_value"][family.rows]).all()


def _significant(results: Results, family: Family) -> np.ndarray:
    return results.rows["gene-ranks"]["gene"][_significant_rows(results, results.split("gene-ranks", family.rows)[0])]


def _significant_rows(results: Results, rows: np.ndarray) -> np.ndarray:
    genes = results.rows["gene-ranks"]
    return rows[genes["q_value"][rows] <= results.fdr("dmr-call")] if "q_value" in genes else rows[:0]


def _finding(results: Results, family: Family, noun: str) -> str:
    opening, rows = f"in {family.context}, " if family.is_named else "", family.rows
    if not _is_tested(results, family):
        text = f"{counted(len(rows), noun)} {'were' if len(rows) > 1 else 'was'} ranked, with no test of significance"
        first = results.rows["gene-ranks"]["gene"][rows[:5]].tolist()
        return sentence(opening + text + (f"; first come {listed(first)}" if first else ""))
    names = _significant(results, family)
    verb = family.contrast.verb + "s" * (len(names) < 2)
    where = results.where(family.contrast)
    text = f"of {len(rows):,} ranked {noun}s, {len(names) or 'none'} {verb}{where}"
    return sentence(f"{opening}{text} at FDR {100 * results.fdr('dmr-call'):g}%{examples(names)}")


def _table(results: Results, own: list[Family], noun: str, number: int, n_contrasts: int) -> Listing:
    contrast = own[0].contrast
    levels = [name for name in results.rows["gene-ranks"] if name.startswith("level_") and contrast.kind == ANY]
    names = ["rank", *(["context"] if own[0].is_named else []), "gene", "place", *levels, "dmml", "dnme", "jsd"]
    columns = columns_of(results, "gene-ranks", [*names, "score", "p_value", "q_value"], by_turns(own)[0], contrast)
    caption = f"By the evidence that their methylation differs{', within each context' if len(own) > 1 else ''}. "
    caption += f"ΔMML is {contrast.meaning}. Those {noun}s with too little data have no rank and are left out."
    naming = listing_names("gene-table", f"{noun.title()}s", contrast, number, n_contrasts)
    return Listing(*naming, caption, columns, _MOST_GENES // n_contrasts)
