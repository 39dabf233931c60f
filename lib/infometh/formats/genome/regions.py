"""The user's own regions: every row of the files, in their order, whether or not the data reach it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from infometh.core.arguments import PathLike
from infometh.core.errors import InputError, some_of
from infometh.core.outcome import Alert
from infometh.formats.files import require_distinct
from infometh.formats.genome.annotation_layouts import GFF, recognise
from infometh.formats.genome.annotation_records import Place, classed_places, row_record
from infometh.formats.genome.annotations import Features, read_genes
from infometh.formats.genome.assembly import beyond_cut, require_same_assembly
from infometh.formats.genome.contigs import contig_finder


class Regions(NamedTuple):
    """`contigs` has the names as the files spell them."""

    features: Features
    contigs: list[str]
    paths: Sequence[PathLike]

    def on(self, contigs: Mapping[str, int], data: PathLike) -> tuple[Features, list[Alert]]:
        """With the codes of the data's contigs, or -1. Refuses data that have none of the regions' contigs."""
        codes = np.array(list(map(contig_finder(contigs), self.contigs)), np.int32)
        if (codes < 0).all():
            raise InputError(
                f"{some_of(self.paths)} has no contig in common with {data}: it has {some_of(self.contigs)}, against "
                f"{some_of(contigs)}. Use files of one genome assembly, or rename the contigs."
            )
        placed, warnings = replace(self.features, chrom=codes[self.features.chrom]), []
        if absent := [name for name, code in zip(self.contigs, codes, strict=True) if code < 0]:
            warnings.append(Alert("unknown-contigs", f"Regions on contigs that the data lack: {some_of(absent)}."))
        warnings += (of_cut := beyond_cut(some_of(self.paths), contigs, placed.chrom, placed.start)[1])
        for path in () if of_cut else self.paths:
            require_same_assembly(path, contigs)
        return placed, warnings


def read_regions(paths: Sequence[PathLike]) -> Regions:
    """A region without a name is named after its place."""
    require_distinct(paths)
    codes: dict[str, int] = {}
    places: list[tuple[int, int, int, int]] = []
    names: list[str] = []
    for path in paths:
        n_before = len(names)
        for place, name in _named_places(path):
            places.append((codes.setdefault(place[0], len(codes)), *place[1:]))
            names.append(name)
        if len(names) == n_before:
            raise InputError(f"{path} holds no region. Check that it is a BED file with rows.")
    chrom, start, end, strand = np.array(places, np.int64).T.copy()
    features = Features(chrom.astype(np.int32), start, end, strand.astype(np.int8), np.array(names, object))
    return Regions(features, list(codes), paths)


def _named_places(path: PathLike) -> Iterator[tuple[Place, str]]:
    layout = recognise(path)
    if layout.format != GFF:
        for _, place, fields in classed_places(path, layout):
            yield place, row_record(layout, place, fields).gene_name
        return
    contigs = list(dict.fromkeys(place[0] for _, place, _ in classed_places(path, layout)))
    genes = read_genes(path, dict.fromkeys(contigs, 0)).genes
    for chrom, start, end, strand, name in zip(*vars(genes).values(), strict=True):
        yield (contigs[chrom], start, end, strand), name


def write_regions(path: Path, regions: Regions) -> None:
    """As BED with six columns."""
    with path.open("w", encoding="utf-8") as file:
        for chrom, start, end, strand, name in zip(*vars(regions.features).values(), strict=True):
            cell = re.sub(r"[\t\r\n]", " ", name)
            file.write(f"{regions.contigs[chrom]}\t{start}\t{end}\t{cell}\t0\t{'.+-'[strand]}\n")
