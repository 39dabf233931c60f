"""Putting the sites of a CpG index, which may be masked, into a genome."""

from infometh.core.details import CpgIndexDetails
from infometh.core.errors import InputError
from infometh.formats.genome.sequence import Genome
from infometh.formats.tables.header import Header, require_same_genome
from infometh.formats.tables.table import Table


def use_index(index: Table, genome: Genome) -> None:
    """Make the index's sites the genome's sites. Refuses an index of another genome."""
    require_same_genome([genome.path, index.path], [Header("cpg-index", contigs=genome.contigs), index.header])
    genome.sites.clear()
    fits = genome.n_cpgs == index.header.details_as(CpgIndexDetails).get("cpgs_in_genome", genome.n_cpgs)
    for rows in index.chunks(["chrom", "start"]):
        inside = (rows["start"] >= 0) & (rows["start"] < genome.lengths[rows["chrom"]])
        places = genome.offsets[rows["chrom"]] + rows["start"] * inside
        if not (fits and (inside & genome.bases["C"].at(places) & genome.bases["G"].at(places + 1)).all()):
            raise InputError(
                f"{index.path} was not made from {genome.path}: the contigs agree but the CpGs do not. "
                "Run cpg-scan on this FASTA."
            )
        genome.sites.mark(places)
        genome.release()
