"""Every kind of file that the tools write, as a DataFrame. Coordinates are 0-based and half-open, except in PAT."""

from collections.abc import Iterable, Sequence

import pandas as pd

from infometh.commands.base.shared import CountComparison
from infometh.core.arguments import PathLike
from infometh.core.codes import CONTEXT_LABELS, STRAND_LABELS
from infometh.core.columns import concatenate
from infometh.core.samples import Sample
from infometh.formats import track_reader
from infometh.formats.counts.reader import open_counts
from infometh.formats.files import open_text
from infometh.formats.reads import pat
from infometh.formats.tables.table import Table


def read_table(path: PathLike, columns: Iterable[str] | None = None) -> pd.DataFrame:
    """A Parquet or TSV table from any tool. `attrs` holds its header."""
    table = Table(path)
    values = table.read(columns)
    frame = pd.DataFrame(values)
    for name, codes in values.items():
        if (names := table.header.names_of(name)) is not None:
            frame[name] = pd.Categorical.from_codes(codes, names)
    frame.attrs = table.header.stored()
    return frame


def read_counts(
    path: PathLike,
    *,
    genome: PathLike | None = None,
    context: Sequence[str] | None = None,
    merge_strands: bool = False,
    format: str | None = None,
    columns: str | None = None,
    modification: str | None = None,
) -> pd.DataFrame:
    """The covered sites of a count table in any dialect. The arguments are those of hellinger_weibull."""
    reading = {
        "genome": genome,
        "context": context,
        "merge_strands": merge_strands,
        "format": format,
        "columns": columns,
        "modification": modification,
    }
    with open_counts([Sample("", files=(path,))], **CountComparison.checked_values(reading)) as opened:
        pieces = [
            {name: getattr(sites, name) for name in ("chrom", "start", "end", "strand", "context")}
            | {"methylated": sites.methylated[0], "unmethylated": sites.unmethylated[0]}
            for sites in opened.chunks()
        ]
        frame = pd.DataFrame(concatenate(pieces))
        for name, names in (("chrom", opened.contigs), ("strand", STRAND_LABELS), ("context", CONTEXT_LABELS)):
            frame[name] = pd.Categorical.from_codes(frame[name], list(names))
    return frame


def read_track(path: PathLike) -> pd.DataFrame:
    """A bedGraph or bigWig track: chrom, start, end and value."""
    track = track_reader.read_track(path)
    chrom = pd.Categorical.from_codes(track.chrom, list(track.contigs))
    return pd.DataFrame({"chrom": chrom, "start": track.start, "end": track.end, "value": track.value})


def read_patterns(path: PathLike) -> pd.DataFrame:
    """A PAT file: chrom, the number of the pattern's first CpG in the genome (from 1), the pattern and its count."""
    next(pat.read_pat(path), None)  # refuses a file of another kind
    with open_text(path) as stream:
        return pd.read_csv(
            stream, sep="\t", usecols=range(4), names=["chrom", "cpg", "pattern", "count"], dtype={"chrom": "category"}
        )
