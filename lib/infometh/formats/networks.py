"""Gene networks as edge lists, gene sets as GMT, and plain lists of genes."""

import re
from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from infometh.core.arguments import PathLike
from infometh.core.errors import InputError
from infometh.formats.files import open_text
from infometh.formats.text_rows import SEPARATORS, cells, is_filler, split

_SAMPLE_LINES = 200
_NO_COLUMN = -1
_TAXON = re.compile(r"^\d+\.(?=.*[A-Z])")
_VERSIONED = re.compile(r"(ENS[A-Z]*\d+|AT[1-5CM]G\d{5})\.\d+")
_NODE_TITLE = re.compile(
    r"(node|gene|protein|symbol|interactor|preferredname)[ _.]?[12ab]|source|target|from|to|tf|regulator"
)
_BIOGRID_TITLES = ["official symbol interactor a", "official symbol interactor b"]
_SCORE_TITLES = ("combined_score", "score", "weight", "confidence")
_STATISTIC_TITLE = re.compile(r"[pq][ ._-]?val(ue)?|p[._]?adj(ust)?|fdr")


def gene_key(name: str) -> str:
    """A name without what differs between sources: letter case, STRING's species prefix and an ID's version."""
    name = _TAXON.sub("", name.strip().strip('"').upper())
    return match[1] if (match := _VERSIONED.fullmatch(name)) else name


@dataclass(frozen=True)
class Network:
    """Distinct arrows between different nodes. `nodes` maps gene keys, aliases too, to node numbers."""

    nodes: dict[str, int]
    n_nodes: int
    source: np.ndarray
    target: np.ndarray
    counts: dict[str, int]

    def find(self, names: Iterable[str]) -> np.ndarray:
        """The node of each name, or -1."""
        return np.array([self.nodes.get(gene_key(name), -1) for name in names], np.int64)


class _EdgeLayout(NamedTuple):
    separator: str | None
    n_skipped: int
    source: int
    target: int
    score: int
    is_sif: bool = False


def read_network(path: PathLike, directed: bool, min_score: float | None, node_names: PathLike | None) -> Network:
    """An edge list or SIF file. Unless `directed`, each edge becomes an arrow each way."""
    written, ends, n_weak = _read_edges(path, min_score)
    keys: dict[str, int] = {}
    source, target = np.array([keys.setdefault(gene_key(name), len(keys)) for name in written], np.int64)[ends].T
    is_loop = source == target
    arrows = (source * len(keys) + target)[~is_loop]
    if not directed:
        arrows = np.concatenate([arrows, (target * len(keys) + source)[~is_loop]])
    if not len(arrows):
        remedy = "Lower --min-score." if n_weak else "Give two genes a line."
        raise InputError(f"{path} leaves no edge between two genes. {remedy}")
    arrows.sort()
    source, target = np.divmod(arrows[np.diff(arrows, prepend=-1) > 0], len(keys))
    counts = {"listed": len(ends) + n_weak, "below_min_score": n_weak, "self_loops": int(is_loop.sum())}
    counts |= {"nodes": len(keys), "edges": len(source) // (1 if directed else 2)}
    return Network((_read_aliases(node_names, keys) if node_names else {}) | keys, len(keys), source, target, counts)


def _read_edges(path: PathLike, min_score: float | None) -> tuple[list[str], np.ndarray, int]:
    """The names as written, pairs of indices into them, and the number of edges with too low a score."""
    names: dict[str, int] = {}
    ends, n_weak = array("i"), 0
    with open_text(path) as stream:
        sample = list(islice(stream, _SAMPLE_LINES))
        separator, n_skipped, first, second, score, is_sif = _edge_layout(path, sample)
        if min_score is not None and score == _NO_COLUMN:
            raise InputError(f"{path} has no column of scores. Leave out --min-score.")
        for number, line in enumerate(chain(sample[n_skipped:], stream), n_skipped + 1):
            if line[0] in '#\n\t ,;"' and is_filler(line):
                continue
            fields = split(line.rstrip("\n"), separator)
            try:
                if min_score is not None and not float(fields[score].replace(",", ".")) >= min_score:
                    n_weak += 1
                    continue
                for target in filter(None, fields[second:]) if is_sif else (fields[second],):
                    if not target or not fields[first]:
                        raise ValueError
                    ends.append(names.setdefault(fields[first], len(names)))
                    ends.append(names.setdefault(target, len(names)))
            except (IndexError, ValueError):
                wanted = "two genes" if min_score is None else "two genes and a score"
                raise InputError(f"{path}, line {number}, does not hold {wanted}. Correct or remove it.") from None
    return list(names), np.asarray(ends).reshape(-1, 2), n_weak


def _edge_layout(path: PathLike, sample: list[str]) -> _EdgeLayout:
    separator, rows = _rows_of_sample(path, sample, 2, "an edge list with two genes a line")
    for number, line in enumerate(sample[: min(rows) + 2]):
        titles = [title.lower() for title in cells(line.lstrip("#"), separator)]
        nodes = [i for i, title in enumerate(titles) if title in _BIOGRID_TITLES or _NODE_TITLE.fullmatch(title)]
        if len(nodes) >= 2:
            score = next((titles.index(title) for title in _SCORE_TITLES if title in titles), _NO_COLUMN)
            return _EdgeLayout(separator, number + 1, nodes[0], nodes[1], score)
    *_, last = rows.values()
    if len(last) > 2 and _is_number(last[1]) and _is_number(last[2]) and not _is_number(last[0]):
        raise InputError(f"{path} has numbers where an edge list has its second gene. Give two genes a line.")
    first, second, third = ({row[i] for row in rows.values() if len(row) > 2} for i in range(3))
    # SIF has one of a few kinds of interaction between the genes. GMT looks alike, but its first names are no genes.
    is_sif = len(second) < len(third) and not second & (first | third) and not any(map(_is_number, third - first))
    widths, later = {len(row) for row in rows.values()}, {cell for row in rows.values() for cell in row[1:]}
    if max(widths) > 3 and (is_sif or len(widths) > 3) and len(first) == len(rows) and not first & later:
        raise InputError(f"{path} looks like a GMT file of gene sets. Give an edge list with two genes a line.")
    if is_sif:
        return _EdgeLayout(separator, min(rows), 0, 2, _NO_COLUMN, is_sif=True)
    score = len(last) - 1 if len(last) > 2 and _is_number(last[-1]) else _NO_COLUMN
    start = min(number for number, row in rows.items() if score == _NO_COLUMN or _is_number(row[-1]))
    return _EdgeLayout(separator, start, 0, 1, score)


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?", text))


def _rows_of_sample(
    path: PathLike, sample: list[str], width: int, what: str
) -> tuple[str | None, dict[int, list[str]]]:
    """The first separator that gives most lines `width` fields or more, and those lines by their index."""
    lines = {number: line for number, line in enumerate(sample) if not is_filler(line)}
    # Decimal commas go with semicolons; semicolons in a name, such as PIP1;2, are not on most lines.
    for separator in sorted(SEPARATORS, key=["\t", ";", ",", None].index):
        rows = {number: row for number, line in lines.items() if len(row := cells(line, separator)) >= width}
        if 2 * len(rows) > len(lines):
            return separator, rows
    raise InputError(f"{path} is not {what}. Check that the files are in the right places.")


def _read_aliases(path: PathLike, keys: dict[str, int]) -> dict[str, int]:
    """Other names of the nodes, from rows of node and name. A name that several nodes have is of no use."""
    aliases: dict[str, int] = {}
    with open_text(path) as stream:
        sample = list(islice(stream, _SAMPLE_LINES))
        separator, _ = _rows_of_sample(path, sample, 2, "a table of network IDs and gene names")
        for line in chain(sample, stream):
            row = split(line, separator, 2)
            if len(row) > 1 and (node := keys.get(gene_key(row[0]))) is not None and (alias := gene_key(row[1])):
                aliases[alias] = node if aliases.get(alias, node) == node else -1
    if not aliases:
        raise InputError(f"{path} has no node of the network in its first column. Give the same species and release.")
    return aliases


def read_gene_sets(path: PathLike) -> dict[str, list[str]]:
    """GMT: a set's name, its description and its genes on each line."""
    with open_text(path) as stream:
        lines = list(stream)
    separator, _ = _rows_of_sample(path, lines[:_SAMPLE_LINES], 3, "a GMT file of name, description and genes")
    sets: dict[str, list[str]] = {}
    for line in lines:
        if not is_filler(line) and len(row := cells(line, separator)) > 2:
            genes = [gene.partition(",")[0] for gene in row[2:] if gene]  # Enrichr adds a weight after a comma
            if sets.setdefault(row[0], genes) != genes:
                raise InputError(f"{path} has two different sets called {row[0]}. Give a GMT file, one line a set.")
    return sets


def read_gene_list(path: PathLike) -> list[str]:
    """Genes one a line, or separated by commas or spaces. Of a table, the column titled gene, or else the first."""
    with open_text(path) as stream:
        lines = [line for line in stream if not is_filler(line)]
    is_table = len(lines) > 1 and all("\t" in line for line in lines[-2:])
    separator = "\t" if is_table else next((s for s in ",;" if len(lines) > 1 and all(s in x for x in lines)), None)
    rows = [cells(line, separator) for line in lines]
    for number, row in enumerate(rows[:5]):
        titles = [title.lower() for title in row]
        if separator and any(map(_STATISTIC_TITLE.fullmatch, titles)):
            raise InputError(
                f"{path} has p- or q-values, so it may hold unchanged genes too. Give the table as dmg-glm or "
                "gene-rank wrote it, or only the names of the chosen genes."
            )
        if separator and (column := next((t for t in ("gene", "gene_name", "symbol") if t in titles), None)):
            return [name for row in rows[number + 1 :] for name in row[titles.index(column) :][:1] if name]
    if is_table or (separator and any(map(_is_number, rows[-1][1:]))):
        return [row[0] for row in rows if row]
    # A semicolon before a lone number is part of a name, as in PIP1;2.
    return [name for line in lines for name in re.split(r'[\s,"]+|;(?!\d\d?\b)', line) if name]
