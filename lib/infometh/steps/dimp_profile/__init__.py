"""dimp-profile: where DIMPs lie, and how samples cluster on them."""

from collections.abc import Sequence
from pathlib import Path

from infometh.core.arguments import PathLike, as_list
from infometh.core.errors import SettingError, require_choice, require_range, some_of
from infometh.core.outcome import Summary
from infometh.defaults import counts as defaults
from infometh.formats.genome.annotations import read_genes
from infometh.formats.outputs import Outputs
from infometh.formats.tables.header import Header, history
from infometh.formats.tables.table import Table, TableWriter
from infometh.steps.dimp_profile.along_genes import AlongGenes, tree_sentence
from infometh.steps.dimp_profile.density import Density, class_sizes, read_classes


def dimp_profile(
    dimps: PathLike,
    output: PathLike,
    *,
    features: PathLike | Sequence[PathLike],
    feature_names: Sequence[str] | None = None,
    genome: PathLike | None = None,
    sites: PathLike | None = None,
    gene_signal: PathLike | None = None,
    upstream: int = defaults.UPSTREAM,
    select: str = defaults.SELECTION,
    min_auc: float = defaults.MIN_AUC,
    top_genes: int = defaults.TOP_GENES,
) -> Summary:
    """DIMP density in each class of feature, each gene's signal, a metagene profile and a tree of the samples.

    Density is per cytosine with `genome`, per covered site with the count table `sites`, and otherwise per base.
    Genes come from the first of `features`. The profile and the tree are in the header of both outputs.
    """
    require_choice("--select", select, defaults.SELECTIONS)
    paths = as_list(features)
    names = as_list(feature_names) or [Path(path).name.split(".")[0] for path in paths]
    if not paths or len(names) != len(paths):
        raise SettingError(f"--feature-names has {len(names)} names for {len(paths)} files. Give one for each.")
    if genome and sites:
        raise SettingError("--genome and --sites both give the number to divide by. Give one of them.")
    require_range("--upstream", upstream, 0)
    require_range("--top-genes", top_genes, 1)
    require_range("--min-auc", min_auc, 0.5, 1)
    table = Table(dimps, "dimps")
    source = table.header
    settings = {"upstream": upstream, "select": select, "min_auc": min_auc, "top_genes": top_genes}
    steps, details = history("dimp-profile", settings, [source]), {"groups": source.details["groups"]}
    labels = {name: source.labels[name] for name in ("sample", "group", "context")}
    with Outputs([dimps, *paths, genome, sites]) as outputs:
        density_writer = TableWriter(
            outputs, output, Header("dimp-density", source.samples, {}, steps, labels, details)
        )
        gene_header = Header(
            "gene-signal", source.samples, source.contigs, steps, {"context": labels["context"]}, details
        )
        gene_writer = TableWriter(outputs, gene_signal, gene_header) if gene_signal else None
        classes, notes, warnings = read_classes(paths, names, source.contigs)
        genes = read_genes(paths[0], source.contigs)
        contexts = list(source.details["contexts"])
        density = Density(source, classes, contexts)
        along_genes = AlongGenes(source, genes.genes, upstream)
        for rows in table.chunks(["chrom", "start", "end", "sample", "context", "hd", "tv"]):
            density.add(rows)
            along_genes.add(rows)
        merged = source.details.get("counts", {}).get("strands_merged", False)
        unit, denominators = class_sizes(source.contigs, classes, contexts, merged, genome, sites)
        scores = {name: along_genes.scores(name, select, min_auc, top_genes) for name in contexts}
        by_context = {name: along_genes.details(name, scores[name]["selected"], select) for name in contexts}
        if select == "auc":
            warnings.append("Genes picked by the labels separate those labels even in noise: the tree is no evidence.")
        details |= {"unit": unit, "n_genes": len(genes.genes), "contexts": by_context, "warnings": warnings}
        with density_writer:
            density_writer.write(density.columns(unit, denominators))
        if gene_writer:
            with gene_writer:
                for name in contexts:
                    gene_writer.write(along_genes.columns(name, genes, scores[name]))
    hint = "; give --genome or --sites for a density per cytosine" if unit == "base" else ""
    notes.append(f"Counted {table.n_rows:,} DIMPs per {unit} in {some_of(classes, 6)}{hint}.")
    notes += [tree_sentence(name, each["clustering"]) for name, each in by_context.items()]
    return details | {"notes": notes, "n_dimps": table.n_rows}
