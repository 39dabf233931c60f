"""Telling a count table's dialect from its first rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import mode

from infometh.commands.base.shared import count_roles
from infometh.core.arguments import PathLike
from infometh.core.errors import InputError, SettingError, some_of
from infometh.formats.counts.layout import ADDED, DIALECTS, Layout, fits
from infometh.formats.counts.modifications import with_modification
from infometh.formats.files import WORKBOOK_MAGIC, open_bytes
from infometh.formats.text import TextTable, is_in_thousands, plain_title

_HEAD_ROWS = 2000
# Their own titles mean something else, or are too few.
_KNOWN_BY_ROWS = ("modkit", "modbam2bed", "encode", "pb-cpg-tools", "nanopolish", "rastair")
_ASK = (
    "Name its kind with --format, or its columns with --columns, such as chrom,pos,total,methylated "
    "(pos counts from 1, start from 0)."
)

_TITLES = {
    "chrom": "chr chrom chromosome seqname seqnames contig",
    "pos": "pos position base",
    "start": "start chromstart",
    "end": "end chromend stop",
    "strand": "strand",
    "context": "context mcclass",
    "methylated": "x m numcs ccount methylated meth methylatedbases countmethylated nmeth mc readsm",
    "unmethylated": "u numts unmethylated unmeth countunmethylated nunmeth",
    "total": "n coverage cov total depth ctcount totalbases readsn",
    "percent": "freqc percent percentage",
    "rest": "freqt",
}
_COLUMN_OF_TITLE = {title: column for column, titles in _TITLES.items() for title in titles.split()}
_TITLED_DIALECTS = {"freqc": "methylkit", "ctcount": "methratio", "mcclass": "allc", "x": "dss"}
_OTHER_FILES = {
    (b"BAM\1", b"CRAM", b"@HD\t", b"@SQ\t"): "holds alignments. Run call-methylation --counts on it first",
    (b"PAR1", b"##infometh"): "is a Parquet or infometh table. Give the file from call-methylation --counts",
    WORKBOOK_MAGIC: "is a zip archive or a workbook. Unpack it, or save it as text",
    (b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): "is compressed with bzip2, xz or zstd. Unpack it, or use gzip",
    (b">",): "is a FASTA file. Give it with --genome",
}


def recognise(
    path: PathLike,
    format: str | None = None,
    columns: str | Sequence[str] | None = None,
    modification: str | None = None,
) -> Layout:
    """How to read a count table, from its first rows. Refuses what is not one, or could be read in two ways."""
    if format and columns:
        raise SettingError("--format and --columns both say how to read the tables. Give one of them.")
    _refuse_other_files(path)
    table = TextTable(path)
    if spaced := [cell for row in table.head.values() for cell in row[1:3] if is_in_thousands(cell)]:
        raise InputError(f"{path} has a separator of thousands in {spaced[0]}. Save its numbers without one.")
    # Rows are cut up as the parser will do it.
    separators = f'\t "%{table.separator or ""}'
    words = re.compile(f"[^{separators}\n]+").findall
    rows = [row for row in map(words, table.lines[len(table.titles) :][:_HEAD_ROWS]) if row and row[0][0] != "#"]
    if not rows or (n_cells := mode(map(len, rows))) < 3:
        raise InputError(f"{path} has no rows of methylation counts. Check that it is the right file, and complete.")
    rows = [row for row in rows if len(row) == n_cells]
    names = next(filter(None, map(words, reversed(table.titles))), [])
    track = found[0] if (found := table.search_titles('^[" ]*track.*')) else ""
    if columns:
        name, roles = "custom", _listed_columns(columns)
    elif format:
        name, roles = format, _columns_of(format, n_cells)
    else:
        name, roles = _identify(path, names, rows, bool(track))
    if len(roles) > n_cells:
        option = "--columns" if columns else f"--format {format}"
        raise InputError(f"{path} has {n_cells} columns, but {option} means {len(roles)}. Check that option.")
    layout = Layout(path, name, (*roles, *["skip"] * (n_cells - len(roles))), separators, len(table.titles))
    if not (format or columns):
        layout = _with_origin(layout, rows, bool(track))
    layout = _with_cpg_rows(_with_width(layout, rows, track), rows)
    return with_modification(_with_level_scale(layout, rows), rows, modification)


def _refuse_other_files(path: PathLike) -> None:
    with open_bytes(path) as stream:
        start = stream.read(16)
    for signatures, cause in _OTHER_FILES.items():
        if start.startswith(signatures):
            raise InputError(f"{path} is not a count table: it {cause}.")


def _listed_columns(columns: str | Sequence[str]) -> list[str]:
    roles = count_roles("--columns", columns)
    if not _is_complete(roles):
        raise SettingError(
            "--columns needs chrom, pos or start, and either two of methylated, unmethylated and total, or total with "
            "percent or fraction. Name each once."
        )
    return roles


def _is_complete(roles: Sequence[str]) -> bool:
    used = [role for role in roles if role != "skip"]
    has = set(used)
    counts = len(has & {"methylated", "unmethylated", "total"}) >= 2 or (
        "total" in has and has & {"percent", "fraction"}
    )
    once = len(has) == len(used) and not has >= {"percent", "fraction"}
    return bool(once and counts and "chrom" in has and len(has & {"pos", "start"}) == 1)


def _columns_of(dialect: str, n_cells: int) -> list[str]:
    roles = DIALECTS[dialect].columns.split()
    if dialect == "biscuit-extended":
        roles += ["percent", "methylated", "unmethylated"] if n_cells > 9 else ["fraction", "total"]
    if dialect == "modbam2bed" and n_cells == 16:
        roles += ["skip", "skip", "other"]
    if dialect == "rastair" and n_cells > 14:
        roles += ["skip", "skip", "origin"]
    return roles


def _identify(path: PathLike, names: list[str], rows: list[list[str]], has_track_line: bool) -> tuple[str, list[str]]:
    """The dialect and its columns: from a header row, in whatever order that has them, or else from the rows."""
    sample = rows[:: len(rows) // 20 + 1]
    fitting = (name for name in DIALECTS if 2 * sum(fits(name, row) for row in sample) > len(sample))
    name = next((name for name in fitting if name != "dnmtools" or _has_levels_of_dnmtools(rows)), None)
    titles = [title for cell in names if (title := plain_title(cell))]
    titles = ["row"] * (len(titles) == len(rows[0]) - 1) + titles  # R leaves the row names without a title
    titled = [_COLUMN_OF_TITLE.get(title, "skip") for title in titles if len(titles) == len(rows[0])]
    if "freqc" in titles:  # methylKit is 1-based, whatever the column is called
        titled = ["pos" if role == "start" else role for role in titled]
    if _is_complete(titled) and name not in _KNOWN_BY_ROWS:
        return next((name for title, name in _TITLED_DIALECTS.items() if title in titles), "custom"), titled
    name = _unambiguous(path, name, rows, has_track_line)
    roles = _columns_of(name, len(rows[0]))
    for number, (role, title) in enumerate(zip(roles, titled, strict=False), 1):
        if role != title and {role, title} <= {"methylated", "unmethylated", "total"}:
            raise InputError(f"{path} looks like {name}, but its header calls column {number} {title}. {_ASK}")
    return name, roles


def _has_levels_of_dnmtools(rows: list[list[str]]) -> bool:
    """Otherwise the fifth column is a count, as in allc, and positions count from 1."""
    levels = [level for (level,) in _numbers(rows, 4)]
    contexts = {row[3].upper() for row in rows}
    if any(0 < level < 1 for level in levels):
        return True
    return max(levels, default=0) <= 1 and not contexts & {"CG", "CHG"} and bool(contexts & {"CPG", "CXG"})


def _unambiguous(path: PathLike, name: str | None, rows: list[list[str]], has_track_line: bool) -> str:
    first = rows[0]
    if len(first) == 4 and (has_track_line or _commonest_width(rows, 1, 2) in (0, 1, 2)):
        raise InputError(
            f"{path} is a bedGraph of levels without read counts. Give the coverage file or cytosine report instead; "
            "if its last two columns are counts, name them with --columns."
        )
    if name == "dss":
        raise InputError(f"{path} has four columns and no header, so its counts could be in either order. {_ASK}")
    if name == "encode" and first[3].lower() in ("5mc", "5hmc", "m", "h"):
        raise InputError(
            f"{path} is modbam2bed's short form, whose depth includes reads without a call. Make it with --extended."
        )
    if name is None:
        shown = " ".join(first)[:80]
        raise InputError(f"{path} is no known kind of count table: it has {len(first)} columns ({shown}). {_ASK}")
    if name == "cytosine-report":
        counts = _numbers(rows, 3, 4)
        if all(m <= u for m, u in counts) and sum(m == u > 2 for m, u in counts) >= 10:
            raise InputError(f"{path} looks like a cytosine report, but its fifth column may be the total. {_ASK}")
    return name


def _numbers(rows: list[list[str]], *columns: int) -> list[list[float]]:
    """Those columns of the rows in which they are all numbers."""
    found = []
    for row in rows:
        try:
            found.append([float(row[column].replace(",", ".")) for column in columns])
        except ValueError:
            continue  # the parser names the line
    return found


def _commonest_width(rows: list[list[str]], start: int, end: int) -> float | None:
    widths = Counter(last - first for first, last in _numbers(rows[:200], start, end))
    width, times = widths.most_common(1)[0] if widths else (None, 0)
    return width if 2 * times > widths.total() else None


def _with_origin(layout: Layout, rows: list[list[str]], has_track_line: bool) -> Layout:
    """Decide whether a table that looks like Bismark's counts from 0 or from 1."""
    columns = list(layout.columns)
    if layout.name != "bismark-cov" and not (layout.name == "custom" and "start" in columns):
        return layout
    at = columns.index("start" if "start" in columns else "pos")
    width = _commonest_width(rows, at, columns.index("end")) if "end" in columns else None
    chrom = columns.index("chrom")
    starts = {(row[chrom], int(row[at])) for row in rows if row[at].isdecimal() and len(row[at]) < 20}
    n_neighbours = sum((contig, start + 1) in starts for contig, start in starts)
    if width == 0:
        name = "bismark-cov"
    elif width in (1, 2, 3) and has_track_line:
        name = "methyldackel"
    # Two merged CpGs cannot start on neighbouring bases.
    elif width in (2, 3) or (width == 1 and 50 * n_neighbours > len(starts)):
        name = "bismark-zero-cov"
    elif width == 1 and all(re.fullmatch(r"\d+[.,]\d{6}", row[3]) for row in rows):
        name = "bismark-merged-cov"
    elif width == 1 and layout.name != "custom":
        raise InputError(
            f"{layout.path} could hold 0-based cytosines or 1-based merged CpGs. "
            "Say which with --format bismark-zero-cov or --format bismark-merged-cov."
        )
    elif layout.name == "custom":
        raise InputError(
            f"{layout.path} does not show whether its start column counts from 0 or from 1. "
            "List its columns with --columns, using start for 0-based or pos for 1-based."
        )
    else:
        raise InputError(f"{layout.path} holds regions, not single cytosines or CpGs. Give counts per cytosine.")
    columns[at] = DIALECTS[name].columns.split()[1]
    return replace(layout, name=layout.name if layout.name == "custom" else name, columns=tuple(columns))


def _with_width(layout: Layout, rows: list[list[str]], track: str) -> Layout:
    """Whether strands are merged, and the context where that or a track line implies one."""
    columns, width = layout.columns, 1
    if "end" in columns:
        span = _commonest_width(rows, columns.index("pos" if "pos" in columns else "start"), columns.index("end"))
        width = int(span) + ("pos" in columns) if span is not None and abs(span) < 4 else 0
        if (layout.name == "biscuit" and len(columns) > 5) or layout.name == "biscuit-merged-counts":
            width = 2
        expected = {"bismark-cov": (1,), "bismark-merged-cov": (2,)}.get(layout.name, (1, 2, 3))
        if width not in expected:
            raise InputError(
                f"{layout.path} has start and end columns that do not fit the format {layout.name}: a row must span "
                f"{some_of(expected)} base(s). Give counts per cytosine, and check --format or --columns."
            )
    named = re.search(r"\b(CPG|CHG|CHH)( MERGED)? METHYLATION", track.upper())
    context = named[1].replace("CPG", "CG") if named else "CHG" if width == 3 else "CG" if width == 2 else None
    return replace(layout, width=width, declared_context=context)


def _with_cpg_rows(layout: Layout, rows: list[list[str]]) -> Layout:
    """Programs that give only CpGs, most of them as one row at the C for both strands."""
    name = layout.name
    if name == "nanopolish":
        if sum("CG" not in row[7].upper() and not row[7].startswith("split") for row in rows) > len(rows) / 10:
            raise InputError(f"{layout.path} has calls at another motif than CpG. Make it with --methylation cpg.")
        layout = replace(layout, repeats=ADDED)  # a read that ends inside a group makes a shorter one
    combined = (
        name in ("pb-cpg-tools", "nanopolish")
        or (name in ("modkit", "modbam2bed") and all(row[5] == "." for row in rows))
        or (name == "dnmtools" and all(row[2] == "+" and row[3].upper().startswith("CPG") for row in rows))
    )
    if combined or name == "rastair":
        return replace(layout, strands_combined=combined, declared_context="CG")
    return layout


def _with_level_scale(layout: Layout, rows: list[list[str]]) -> Layout:
    """Fractions turn up where percentages belong, and the reverse."""
    columns = list(layout.columns)
    role = next((role for role in ("percent", "fraction") if role in columns), None)
    if role is None:
        return layout
    at = columns.index(role)
    depth = [columns.index(name) for name in (["total"] if "total" in columns else ["methylated", "unmethylated"])]
    levels = [(level, sum(reads)) for level, *reads in _numbers(rows, at, *depth)]
    if "rest" in columns:
        levels += [(level, reads) for level, reads in _numbers(rows, columns.index("rest"), *depth[:1])]
    above_one = sum(level > 1 for level, _ in levels)
    if 100 * above_one > sum(level > 0 for level, _ in levels):
        columns[at] = "percent"
    # As a percentage, such a level would be less than half a read.
    elif not above_one and any(0 < level * reads < 50 for level, reads in levels):
        columns[at] = "fraction"
    return replace(layout, columns=tuple(columns))
