"""Foreign tables as people save them: any separator, quotes, padding, comments, empty rows and title lines."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice, takewhile
from statistics import mode
from typing import NamedTuple

import numpy as np

from infometh.core.arguments import PathLike
from infometh.core.errors import InputError
from infometh.formats.files import open_text

_HEAD_CHARACTERS, _HEAD_ROWS, _MAX_TITLE_ROWS = 1 << 18, 200, 50
# An empty row, a comment, or a line for a genome browser.
_FILLER = re.compile(r'[\s,;|"]*(#|$|track\W+\w+=|browser\W+(position|hide|dense|pack|squish|full)\b)')
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
_WHOLE_NUMBER = re.compile(r"\d{1,15}(?:\.00?)?|\d(?:\.(\d+))?(?:e\+?\d\d?|E\+?(\d\d?))")
# Thousands as many countries set them apart: by a space, a no-break or thin one, or an apostrophe.
_IN_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[ \xa0\u2009\u202f'’]\d{3}){1,4}")
_WORD = re.compile(r"[^ \t\n]+")
_MAY_BE_FILLER = re.compile(r"\n(?:[>,;|]|track|browser)")
_TYPED_REGION = re.compile(r"\s*\S+\s+\d+\s+\d")

Row = tuple[int, list[str]]  # the line number and the cells


class Header(NamedTuple):
    line: int
    titles: list[str]
    columns: dict[str, int]


class TextTable:
    """A plain or gzipped table, which ends with the file or at a line that starts with one of `ends_at`.

    `lines` are its first lines, and `head` the cells of its first rows by line number. For tables that have numbers,
    `first_row` is the first row of data (empty if there is none), and `titles` are the lines above it.
    A file that `has_notes` may hold bytes that are not UTF-8.
    """

    def __init__(self, path: PathLike, ends_at: tuple[str, ...] = (), has_notes: bool = False) -> None:
        self.path, self._ends_at, self._errors = path, ends_at, "backslashreplace" if has_notes else "strict"
        lines: list[str] = []
        with open_text(path, self._errors) as stream:
            while all(map(_FILLER.match, lines[-_HEAD_ROWS:])) and (more := stream.readlines(_HEAD_CHARACTERS)):
                lines += more
        self.lines = list(takewhile(lambda line: not line.startswith(ends_at), lines))
        self.separator = separator_of(self.lines)
        self.head = dict(islice(self._rows(self.lines), _HEAD_ROWS))
        start = self._start_of_data()
        self.titles, self.first_row = self.lines[: start - 1], self.head.get(start, [])

    def _start_of_data(self) -> int:
        """A damaged first row must count as data, so that it is reported rather than skipped as a title."""
        for number, cells in islice(self.head.items(), _MAX_TITLE_ROWS + 1):
            below = [row for line, row in self.head.items() if line > number] or [cells]
            has_numbers = sum(map(is_number, cells[1:])) >= (1 if len(cells) == mode(map(len, below)) else 2)
            names_next_contig = cells[0] == below[0][0] != "chr" and any(map(is_number, below[0]))
            if has_numbers or names_next_contig or _TYPED_REGION.match(self.lines[number - 1]):
                return number
        return len(self.lines) + 1

    def search_titles(self, pattern: str) -> re.Match[str] | None:
        return re.search(pattern, "".join(self.titles), re.IGNORECASE | re.MULTILINE)

    def header(self, known: Mapping[str, str], n_lines: int) -> Header:
        """The first of `n_lines` lines, comments included, that titles the most columns.

        `known` has the titles of each column as plain_title gives them, the preferred one first.
        """
        best = Header(0, [], {})
        for number, line in enumerate(self.lines[:n_lines], 1):
            titles = self.head.get(number) or [title.strip() for title in line.lstrip("#").split(self.separator)]
            plain = [plain_title(title) for title in titles]
            present = {name: [title for title in choices.split() if title in plain] for name, choices in known.items()}
            columns = {name: plain.index(found[0]) for name, found in present.items() if found}
            if len(columns) > len(best.columns):
                best = Header(number, titles, columns)
        return best

    def rows(self, n_skipped: int = 0, max_splits: int = -1) -> Iterator[Row]:
        """Cells are stripped, and empty ones at the end of a row are left out."""
        with open_text(self.path, self._errors) as stream:
            n_read = len(list(islice(stream, n_skipped)))
            while (lines := stream.readlines(_HEAD_CHARACTERS)) and self._needs_only_splitting("".join(lines)):
                for number, line in enumerate(lines, n_read + 1):
                    yield number, line[:-1].split(self.separator, max_splits)
                n_read += len(lines)
            yield from self._rows(chain(lines, stream), n_read, max_splits)

    def _needs_only_splitting(self, text: str) -> bool:
        """Whether these are whole lines with no filler among them, and no cell that is empty, padded or quoted."""
        text, separator = f"\n{text}", self.separator or " "
        if not text.isascii() or text[-1] != "\n" or (separator != "\t" and '"' in text) or _MAY_BE_FILLER.search(text):
            return False
        codes = np.frombuffer(text.encode(), np.uint8)
        is_edge = (codes == ord(separator)) | (codes == ord("\n"))
        is_mark = is_edge | (codes <= ord("#"))  # blanks, quotes and # come first in ASCII
        return not ((is_edge[1:] & is_mark[:-1]) | (is_edge[:-1] & is_mark[1:])).any()

    def blocks(self, size: int, n_columns: int) -> Iterator[bytes]:
        """The rows below the titles as clean tab-separated lines, for a parser that takes many at once.

        Empty cells among the first `n_columns` stay, as they are missing values.
        """
        with open_text(self.path, self._errors) as stream:
            list(islice(stream, len(self.titles)))
            while text := stream.read(size) + stream.readline():
                block = f"\n{text}".replace(self.separator or " ", "\t").encode()
                # Blanks, quotes and # come first in ASCII. Clean text has no two of them side by side.
                is_mark = np.frombuffer(block, np.uint8) <= ord("#")
                if (is_mark[1:] & is_mark[:-1]).any():
                    rows = self._rows(text.splitlines(keepends=True), n_kept=n_columns)
                    block = "\n".join("\t".join(cells) for _, cells in rows).encode()
                if block:
                    yield block

    def _rows(self, lines: Iterable[str], n_above: int = 0, max_splits: int = -1, n_kept: int = 0) -> Iterator[Row]:
        separator, numbered = self.separator, enumerate(lines, n_above + 1)
        for number, line in numbered:
            if line[0] in '#>\n\t ,;|"tb':  # most lines need neither test
                if line.startswith(self._ends_at):
                    return
                if _FILLER.match(line):
                    continue
            # The csv module is far slower, and the quotes in a GTF's attributes do not need it.
            if '"' in line and (separator != "\t" or line[0] == '"' or '\t"' in line):
                cells = [*map(str.strip, self._unquoted(line, numbered))]
            elif separator and (" " in line or not line.isascii()):
                cells = [*map(str.strip, line.split(separator, max_splits))]
            elif not line.isascii() and " " in line:
                cells = _words(line)
            else:
                cells = line.rstrip("\n").split(separator, max_splits)
            while cells and not cells[-1] and len(cells) > n_kept:
                cells.pop()
            if cells:
                yield number, cells

    def _unquoted(self, line: str, below: Iterator[tuple[int, str]]) -> list[str]:
        """The cells of a row. It takes lines from `below` if a quoted cell holds line ends."""
        is_open = line.count('"') % 2 == 1
        lines = chain([line], (more for _, more in below) if is_open else ())
        try:
            return next(csv.reader(lines, delimiter=self.separator or " ", skipinitialspace=True, strict=is_open))
        except csv.Error:
            raise InputError(f"{self.path} has a quote that is not closed, in {line[:60]!r}. Correct it.") from None


def _words(line: str) -> list[str]:
    """Like split(), but a no-break space inside a number is part of it."""
    return [part for word in _WORD.findall(line) for part in ([word] if is_in_thousands(word) else word.split())]


def separator_of(lines: list[str]) -> str | None:
    """What separates the cells of most rows, None being any white space. The last rows count, as titles come first."""
    rows = [line.strip() for line in lines[-_HEAD_ROWS:] if not _FILLER.match(line)]
    return mode(map(_separator_in, reversed(rows[len(rows) // 2 :]))) if rows else None


def _separator_in(line: str) -> str | None:
    if "\t" in line:
        return "\t"
    # The first few marks decide, as later ones may lie in a GFF's attributes. None counts after "start end".
    unquoted = re.sub('"[^"]*"', "", line)
    marks = re.findall("[,;]", unquoted)
    if marks and not re.match(r"[^,;]* \d+ +\d+ ", unquoted):
        return mode(marks[:8])
    return "|" if line.count("|") > 1 and " " not in line else None


def line_fault(path: PathLike, line: int, cause: str) -> InputError:
    return InputError(f"{path}, line {line}, {cause}. Correct or remove the line.")


def plain_title(title: str) -> str:
    return re.sub(r"[\W_]", "", title.casefold())


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None or is_in_thousands(cell)


def is_in_thousands(cell: str) -> bool:
    return _IN_THOUSANDS.fullmatch(cell) is not None


def is_whole_number(cell: str) -> bool:
    """R writes 100000 as 1e+05 and pandas as 100000.0, exactly. A spreadsheet's 9.83E+06 has lost digits."""
    match = _WHOLE_NUMBER.fullmatch(cell)
    if match is None:
        return is_in_thousands(cell)
    return len(match[1] or "") >= int(match[2] or 0) and float(cell).is_integer()


def whole_number(cell: str) -> int:
    if cell.isdecimal() and len(cell) < 16:
        return int(cell)
    if is_whole_number(cell):
        return int(re.sub(r"\D", "", cell)) if is_in_thousands(cell) else int(float(cell))
    raise ValueError(f"{cell[:30]!r} is not a position")


def require_whole_positions(table: TextTable) -> None:
    """Refuse a table of regions in which spaces separate both the cells and the thousands: chr1 48 185 49 185."""
    rows = [row for line, row in table.head.items() if line > len(table.titles)]
    split = r"\S+ [1-9]\d{0,2}( \d{3})+ [1-9]\d{0,2}( \d{3})+( .*)?"
    if rows and table.separator is None and 2 * sum(bool(re.fullmatch(split, " ".join(r))) for r in rows) > len(rows):
        raise InputError(
            f"{table.path} seems to have spaces for thousands as well as between its columns "
            f"({' '.join(rows[0])[:40]}). Separate the columns by tabs."
        )
