"""Reading a track of values per GU, from bedGraph or bigWig."""

import io
import os
import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from infometh.core.arguments import PathLike
from infometh.core.errors import InputError
from infometh.core.intervals import MAX_POSITION
from infometh.formats.files import BIGWIG_MAGIC, first_bytes, open_text
from infometh.formats.tables import arrow

_ROW = re.compile(r'"?[^\s,;"#]+"?([\t ,;])[ "]*\d+[ "]*\1[ "]*\d+[ "]*\1')
_NUMBERS = re.compile(r"[^#]*[\t,;]\d.*[\t,;]\d")  # a row of another kind, not to be skipped as a title
_EXTENSIONS = re.compile(r"(\.(bed|bedgraph|bg|bw|bigwig|txt|tsv|dat|gz))+$", re.IGNORECASE)
_MAX_HEADER_LINES = 100


class Track(NamedTuple):
    """chrom holds codes into contigs, which maps names to lengths (0 if unknown). Rows are in the file's order."""

    title: str
    contigs: dict[str, int]
    chrom: np.ndarray
    start: np.ndarray
    end: np.ndarray
    value: np.ndarray


def read_track(path: PathLike) -> Track:
    """The title is the name on the track line, or else that of the file."""
    title = _EXTENSIONS.sub("", os.path.basename(path))
    track = _read_bigwig(path, title) if first_bytes(path) in BIGWIG_MAGIC else _read_bedgraph(path, title)
    if not (~np.isnan(track.value)).any():
        raise InputError(f"{path} is a track without values. Check the step that made it.")
    if ((track.start < 0) | (track.end < track.start) | (track.end > MAX_POSITION)).any():
        raise InputError(f"{path} has an interval that ends before it starts, or lies outside any genome. Correct it.")
    return track


def _read_bigwig(path: PathLike, title: str) -> Track:
    import pybigtools

    row = np.dtype([("start", np.int64), ("end", np.int64), ("value", np.float32)])
    with open(path, "rb") as stream:  # given a name, the library would go by its suffix
        try:
            file = pybigtools.open(stream)
            contigs = dict(file.chroms())
            pieces = [np.fromiter(file.records(contig), row) for contig in contigs]
        except (pybigtools.BBIReadError, OSError, ValueError) as error:
            raise InputError(f"{path} is a truncated or damaged bigWig. Copy or make it again.") from error
    chrom = np.repeat(np.arange(len(pieces), dtype=np.int32), [len(piece) for piece in pieces])
    rows = np.concatenate([np.empty(0, row), *pieces])
    return Track(title, contigs, chrom, rows["start"], rows["end"], rows["value"])


def _read_bedgraph(path: PathLike, title: str) -> Track:
    codes: dict[str, int] = {}
    pieces, row = [], None
    with open_text(path) as stream:
        for _ in range(_MAX_HEADER_LINES):
            line = stream.readline(1 << 16)
            if named := re.match(r'"?track\b.*\bname="*([^"\s,;]+)', line):
                title = named[1]
            elif (row := _ROW.match(line.lstrip(" "))) or _NUMBERS.match(line):
                break
        if not row:
            raise InputError(
                f"{path} is neither a diff table nor a track with rows of contig, start, end and value. Give the "
                "output of jsd-diff, or JSD tracks as bedGraph or bigWig."
            )
        block = line + stream.read(1 << 24) + stream.readline()
        while block:
            pieces.append(_parse(path, block, row[1], codes))
            block = stream.read(1 << 24) + stream.readline()
    return Track(title, dict.fromkeys(codes, 0), *(np.concatenate(column) for column in zip(*pieces, strict=True)))


def _parse(path: PathLike, block: str, separator: str, codes: dict[str, int]) -> list[np.ndarray]:
    from pyarrow import csv

    types = {"chrom": pa.dictionary(pa.int32(), pa.string()), "start": pa.int64(), "end": pa.int64()}
    data = block.encode()
    try:
        table = csv.read_csv(
            io.BytesIO(data),
            csv.ReadOptions(column_names=[*types, "value"], use_threads=False, block_size=len(data) + 1),
            csv.ParseOptions(delimiter=separator, invalid_row_handler=_skip_filler),
            csv.ConvertOptions(column_types={**types, "value": pa.float32()}),
        )
    except pa.ArrowInvalid as error:
        cause = re.sub(r"^.*(CSV parse error|CSV conversion error to \w+): (Row #\d+: )?", "", str(error))[:100]
        raise InputError(
            f"{path} is not a bedGraph of contig, start, end and value ({cause}). Check that it is a whole JSD track."
        ) from error
    chrom, start, end, value = (column.combine_chunks() for column in table.columns)
    names = [name.strip() for name in chrom.dictionary.to_pylist()]
    lookup = np.array([codes.setdefault(name, len(codes)) if name else -1 for name in names], np.int32)
    columns = [lookup[arrow.to_numpy(chrom.indices)], arrow.to_numpy(start, -1), arrow.to_numpy(end, -1)]
    filled = (columns[0] >= 0) | (columns[1] >= 0)
    if (columns[0][filled] < 0).any():
        raise InputError(f"{path} has a row without a contig. Correct or remove it.")
    return [column[filled] for column in (*columns, arrow.to_numpy(value).astype(np.float32))]


def _skip_filler(row: "pa.csv.InvalidRow") -> str:
    text = row.text.strip('\t ,;"')
    return "skip" if not text or text.startswith("#") else "error"
