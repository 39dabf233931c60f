from dataclasses import KW_ONLY

from infometh.commands.base import shared
from infometh.commands.base.command import Command
from infometh.commands.base.option import POSITIVE, option
from infometh.core.arguments import PathLike


class NetEnrich(Command):
    """Find the gene sets, such as pathways, that a gene network links to the changed genes (NEAT)."""

    purpose = "find gene sets that a network links to the changed genes"
    example = "net-enrich dmgs.tsv --network edges.tsv --sets pathways.gmt -o enrichment.tsv"
    place = shared.RESULTS, 2

    genes: PathLike = option(
        "Genes", "a table from dmg-glm or gene-rank, or a list of gene names", "GENES",
        reads="gene-list", is_positional=True,
    )
    output: PathLike = option("Gene sets", "table of gene sets, smallest p-value first", writes="enrichment.tsv")
    _: KW_ONLY
    network: PathLike = option(
        "Network", "the network: two genes a line, SIF, or a file from STRING or BioGRID", "EDGES", reads="text"
    )
    sets: PathLike = option("Gene sets", "the gene sets to test", "GMT", reads="text")
    node_names: PathLike | None = option(
        "Names of the nodes",
        "the network's IDs and their gene names in two columns, such as STRING's protein.info file",
        default=None, reads="text",
    )
    directed: bool = option(
        "The network is directed", "each edge points from its first gene to its second", default=False
    )
    min_score: float | None = option(
        "Least score of an edge",
        "leave out edges with a lower score, on the file's own scale (high confidence in STRING: 700 or 0.7)",
        "SCORE", default=None,
    )
    top: int | None = option(
        "Number of genes to take", "take this many of the best genes instead of those with q below --fdr",
        default=None, limits=POSITIVE,
    )
    fdr: float = shared.fdr_option()
    method: str = shared.method_option("NEAT alone, which finds too many sets in networks made of modules")
