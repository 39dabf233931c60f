"""Recognising an annotation file by its content, and splitting it into rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from infometh.core.arguments import PathLike
from infometh.core.errors import InputError
from infometh.formats.files import open_text
from infometh.formats.text_rows import SEPARATORS, is_filler, split

STRANDS = {"+": 1, "1": 1, "+1": 1, "-": -1, "-1": -1, "−": -1, "C": -1, ".": 0, "?": 0, "*": 0, "0": 0, "": 0}
GFF = "GTF or GFF3"

# R writes 100000 as 1e+05, and pandas as 100000.0.
_WHOLE_NUMBER = re.compile(r"\d+(\.0)?|\d(\.\d+)?[eE]\+?\d\d?", re.ASCII)
_BROWSER_LINE = re.compile(r'"?(track|browser)( |$)')
_MAX_TITLE_LINES = 10
_COLUMN_TITLES = {
    "chrom": ("chrom", "chr", "chromosome", "contig", "genoname", "chromosome/scaffold name"),
    "start": ("start", "chromstart", "txstart", "genostart", "gene start (bp)"),
    "end": ("end", "stop", "chromend", "txend", "genoend", "gene end (bp)"),
    "strand": ("strand",),
    "name": ("transcript", "transcript_id", "name", "repname", "gene_id", "gene stable id", "id"),
    "gene": ("gene", "gene_name", "genename", "gene name", "name2", "symbol", "genesymbol"),
    "kind": ("repclass",),
}


@dataclass(frozen=True)
class Layout:
    """Which column holds what. `name` is a row's own name, `gene` that of its gene, and `kind` its class."""

    format: str
    chrom: int
    start: int
    end: int
    strand: int | None = None
    name: int | None = None
    gene: int | None = None
    kind: int | None = None
    first_base: int = 0
    separator: str | None = "\t"
    n_skipped: int = 0


def whole_number(text: str) -> int:
    if not _WHOLE_NUMBER.fullmatch(text.strip()):
        raise ValueError(f"{text[:30]!r} is not a position")
    return int(float(text))


def recognise(path: PathLike) -> Layout:
    """The layout of the first row that has one. Comments and a few title lines may stand above it."""
    n_titles = 0
    with open_text(path) as stream:
        for number, line in enumerate(iter(lambda: stream.readline(1 << 20), "")):
            if line.startswith("##fileformat=VCF"):
                break
            is_comment = line.lstrip('"').startswith("#")
            for separator in SEPARATORS:
                fields = [field.strip() for field in split(line.lstrip("#"), separator)]
                if layout := _from_titles(fields):
                    return replace(layout, separator=separator, n_skipped=number + 1)
                if not is_comment and (layout := _from_values(fields)):
                    return replace(layout, separator=separator, n_skipped=number)
            if not _holds_no_feature(line):
                n_titles += 1
                if n_titles > _MAX_TITLE_LINES or len(re.findall(r"[\t,;]\"?\d", line)) > 1:
                    break
    raise InputError(
        f"{path} is not an annotation: no row has a contig, a start and an end as whole numbers in the expected "
        "columns. Give GTF, GFF3, BED, refFlat or a UCSC table."
    )


def rows(path: PathLike, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    """The number and the fields of each line that holds a feature."""
    separator = layout.separator
    max_splits = 8 if layout.format == GFF and separator is None else -1
    with open_text(path) as stream:
        for number, line in enumerate(islice(stream, layout.n_skipped, None), layout.n_skipped + 1):
            if line[0] in '#>\n\t ,;"tb':  # most lines need none of these tests
                if line.startswith(("##FASTA", ">")):
                    return
                if _holds_no_feature(line):
                    continue
            yield number, split(line, separator, max_splits)


def _holds_no_feature(line: str) -> bool:
    return is_filler(line) or bool(_BROWSER_LINE.match(line))


def _from_titles(fields: list[str]) -> Layout | None:
    titles = [field.lower() for field in fields]
    found = {
        role: next((titles.index(title) for title in known if title in titles), None)
        for role, known in _COLUMN_TITLES.items()
    }
    chrom, start, end = found["chrom"], found["start"], found["end"]
    if chrom is None or start is None or end is None or (start, end, len(titles)) == (3, 4, 9):
        return None  # the last is a title row above GTF or GFF3 rows
    is_biomart = titles[start] == "gene start (bp)"
    columns = found["strand"], found["name"], found["gene"], found["kind"]
    return Layout("a table with titles", chrom, start, end, *columns, first_base=int(is_biomart))


def _from_values(fields: list[str]) -> Layout | None:
    # One letter per field: a number, a strand, or other text.
    shape = "".join("n" if _WHOLE_NUMBER.fullmatch(f) else "s" if f in ("+", "-") else "t" for f in fields)
    if re.match("nnnnn.nn.s", shape) and len(fields) >= 17:
        return Layout("UCSC rmsk", 5, 6, 7, strand=9, name=10, kind=11)
    if re.match("n....nnt", shape) and len(fields) >= 14 and fields[7].startswith("("):
        return Layout("RepeatMasker", 4, 5, 6, strand=8, name=9, kind=10, first_base=1)
    if re.match("..tnn...", shape) and fields[6] in STRANDS:
        return Layout(GFF, 0, 3, 4, strand=6, kind=2, first_base=1)
    if re.match("...snnnnn", shape):
        if not _is_ucsc_bin(fields[0], whole_number(fields[4])):
            return Layout("refFlat", 2, 4, 5, strand=3, name=1, gene=0)
        return Layout("UCSC genePred", 2, 4, 5, strand=3, name=1, gene=12 if len(fields) >= 16 else 1)
    if re.match("..snnnnn", shape):
        return Layout("genePred", 1, 3, 4, strand=2, name=0, gene=11 if len(fields) >= 15 else 0)
    if match := re.match("(nt|.)nn", shape):
        chrom = match.end() - 3
        strand = next((chrom + i for i in (5, 4, 3) if shape[chrom + i : chrom + i + 1] == "s"), None)
        if strand is None and fields[chrom + 5 : chrom + 6] == ["."]:
            strand = chrom + 5
        return Layout("BED", chrom, chrom + 1, chrom + 2, strand, name=None if strand == chrom + 3 else chrom + 3)
    return None


def _is_ucsc_bin(text: str, start: int) -> bool:
    """UCSC's dumps begin with a bin number where refFlat has the gene, whose name can be a number too."""
    levels = ((585, 17), (73, 20), (9, 23), (1, 26), (0, 29))
    return any(text == str(offset + (start >> shift)) for offset, shift in levels)
