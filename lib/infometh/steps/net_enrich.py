"""net-enrich: gene sets that a network ties to the changed genes."""

import numpy as np

from infometh.commands.net_enrich import NetEnrich
from infometh.core.arguments import PathLike
from infometh.core.columns import Columns, take
from infometh.core.details import EnrichmentDetails
from infometh.core.errors import InputError, SettingError, some_of
from infometh.core.outcome import Alert, Outcome
from infometh.formats.genome.annotations import COPY_MARK
from infometh.formats.networks import Network, read_gene_list, read_gene_sets, read_network
from infometh.formats.outputs import Outputs
from infometh.formats.tables.header import Header, history
from infometh.formats.tables.table import Table, TableWriter, is_table
from infometh.inference.multiple_testing import adjust
from infometh.inference.neat import enrichment


def run(settings: NetEnrich) -> Outcome:
    genes, network, sets, fdr, top = settings.genes, settings.network, settings.sets, settings.fdr, settings.top
    header = Header("enrichment", labels={"direction": ["over", "under"]})
    with Outputs(settings.inputs) as outputs, TableWriter(outputs, settings.output, header) as writer:
        table = Table(genes, "dmgs", "gene-ranks") if is_table(genes) else None
        names, ids = _chosen_from_table(table, fdr, top) if table else (read_gene_list(genes)[:top],) * 2
        for option, path in (("--network", network), ("--sets", sets)):
            if is_table(path):
                raise InputError(f"{path} is a result table, which {option} does not take. Give it before the options.")
        gene_sets = read_gene_sets(sets)
        graph = read_network(network, settings.directed, settings.min_score, settings.node_names)
        nodes = graph.find(name.rpartition(COPY_MARK)[0] or name for name in names)
        nodes = np.where(nodes >= 0, nodes, graph.find(ids))
        chosen = np.unique(nodes[nodes >= 0])
        if not len(chosen) and (names or not table):
            raise _no_gene_in_common(genes, names, network, graph)
        members = {name: np.setdiff1d(graph.find(listed), [-1]) for name, listed in gene_sets.items()}
        members = {name: found for name, found in members.items() if len(found)}
        if not members:
            raise _no_gene_in_common(sets, next(iter(gene_sets.values())), network, graph)
        columns = _test(graph, chosen, members, settings.method)
        n_significant = int((columns["q_value"] < fdr).sum())
        absent = [name for name, node in zip(names, nodes, strict=True) if node < 0]
        if 2 * len(absent) > len(names):
            text = f"Most of the genes are not in the network: {some_of(absent)}."
            header.warnings = [Alert("genes-not-in-network", text)]
        if table:
            header.samples, header.sheet = table.header.samples, table.header.sheet
        header.steps = history("net-enrich", settings.recorded(), [table.header] if table else [])
        header.details = EnrichmentDetails(
            method=settings.method,
            fdr=fdr,
            genes={"chosen": len(set(names)), "in_network": len(chosen)},
            sets={"read": len(gene_sets), "in_network": len(members)},
            significant=n_significant,
            network=graph.counts,
        )
        writer.write(columns)
    result = (
        f"{n_significant:,} of {len(members):,} gene sets have more or fewer links than expected (q < {fdr:g}) "
        f"with the {len(chosen):,} of {len(set(names)):,} chosen genes that are in the network."
    )
    nothing = f"No gene has q < {fdr:g}, so no set was tested. --top takes the best genes whatever their q."
    nothing = f"No gene of {genes} has a p-value or rank, so no set was tested." if top else nothing
    return Outcome(header.details, [result if names else nothing, *_choice_note(table)], header.warnings)


def _choosing_columns(table: Table) -> list[str]:
    """Those of which only the first label is taken. Ranks are within a context, but a DMG may be one in any."""
    names = ("contrast", "context") if table.header.kind == "gene-ranks" else ("contrast",)
    return [name for name in names if len(table.header.labels.get(name, ())) > 1]


def _choice_note(table: Table | None) -> list[str]:
    if not table or not (columns := _choosing_columns(table)):
        return []
    first = " and ".join(f"{name} ({table.header.labels[name][0]})" for name in columns)
    return [f"The genes are those of the table's first {first}. For another, give its genes as a list."]


def _chosen_from_table(table: Table, fdr: float, top: int | None) -> tuple[list[str], list[str]]:
    """Names and IDs, each once."""
    choosing = _choosing_columns(table)
    columns = table.read(
        name for name in ("gene", "gene_id", "rank", "p_value", "q_value", *choosing) if name in table.column_names
    )
    for name in choosing:
        columns = take(columns, columns[name] == 0)
    if top:
        order = columns["rank"] if "rank" in columns else columns["p_value"]
        rows = np.argsort(order, kind="stable")[: (~np.isnan(order)).sum()]
    elif "q_value" in columns:
        rows = np.flatnonzero(columns["q_value"] < fdr)
    else:
        raise SettingError(f"{table.path} has no q-values to choose genes by. Say how many to take with --top.")
    chosen = dict(zip(columns["gene"][rows], columns.get("gene_id", columns["gene"])[rows], strict=True))
    return list(chosen)[:top], list(chosen.values())[:top]


def _no_gene_in_common(path: PathLike, names: list[str], network: PathLike, graph: Network) -> InputError:
    return InputError(
        f"{path} has no gene in common with {network}: it has {some_of(names) or 'none'}, against "
        f"{some_of(graph.nodes)}. Use one kind of name, or give --node-names (STRING's protein.info file)."
    )


def _test(graph: Network, chosen: np.ndarray, members: dict[str, np.ndarray], method: str) -> Columns:
    links, expected, p, p_random_genes = enrichment(
        graph.n_nodes, graph.source, graph.target, chosen, [*members.values()]
    )
    p = np.where(expected > 0, p if method == "published" else np.maximum(p, p_random_genes), np.nan)
    columns = {
        "gene_set": np.array(list(members), object),
        "n_genes": np.array([len(nodes) for nodes in members.values()]),
        "n_shared": np.array([np.isin(nodes, chosen).sum() for nodes in members.values()]),
        "links": links.astype(np.int64),
        "expected": np.round(expected, 3),
        "fold": np.round(links / np.where(expected > 0, expected, np.nan), 3),
        "direction": np.select([links > expected, links < expected], [0, 1], -1),
        "p_value": p,
        "q_value": adjust(p),
    }
    return take(columns, np.lexsort((-columns["fold"], p))[: len(p) if len(chosen) else 0])
