"""Matching the contig names of one file to those of another: 1, chr1, Chr01 and NC_000001.11 are one chromosome."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from infometh.core.arguments import PathLike
from infometh.core.errors import InputError, SettingError, some_of
from infometh.core.outcome import Alert

_PREFIX = re.compile(r"^(?:chromosome|chrom|chr)[_ ]?")
_UCSC_SCAFFOLD = re.compile(r"[0-9a-z]+_([a-z]{2}\d{6})v(\d+)(?:_random|_alt|_fix)?")


def _accessions(first: int, chromosomes: Iterable[object]) -> dict[str, str]:
    return {f"nc_{first + i:06d}": str(name) for i, name in enumerate(chromosomes)}


# Only accessions that are known here are matched: their numbers follow no rule across species.
_SYNONYMS = {
    **_accessions(1, [*range(1, 23), "x", "y"]),  # human
    **_accessions(67, [*range(1, 20), "x", "y"]),  # mouse
    **_accessions(3070, [1, 2]),  # Arabidopsis
    **_accessions(3074, [3, 4, 5]),
    **dict.fromkeys(["m", "mito", "mitochondria", "mitochondrion"], "mt"),
    **dict.fromkeys(["nc_012920", "nc_005089", "nc_037304", "nc_001284"], "mt"),
    **dict.fromkeys(["c", "pltd", "chloroplast", "nc_000932"], "pt"),
}


class ContigMatch(NamedTuple):
    """codes[i] is the place of the i-th name among the contigs, or -1. The sentences are for the summary."""

    codes: np.ndarray
    notes: list[str]
    warnings: list[Alert]


def plain_name(name: str) -> str:
    """What is left of a contig's name without the habits of its source: '1', 'x', 'mt', 'pt'."""
    name = _PREFIX.sub("", name.strip().lower())
    if scaffold := _UCSC_SCAFFOLD.fullmatch(name):
        return ".".join(scaffold.groups())
    if name.isdigit():
        return name.lstrip("0") or "0"
    return _SYNONYMS.get(name.partition(".")[0] if name.startswith("nc_") else name, name)


def contig_finder(contigs: Iterable[str]) -> Callable[[str], int]:
    """For names that arrive one by one: the place of an equal contig, else of the only one alike, else -1."""
    by_name = {name: code for code, name in enumerate(contigs)}
    by_plain_name: dict[str, int] = {}
    for name, code in by_name.items():
        plain = plain_name(name)
        by_plain_name[plain] = -1 if plain in by_plain_name else code
    return lambda name: by_name[name] if name in by_name else by_plain_name.get(plain_name(name), -1)


def find_contigs(option: str, names: Sequence[str], path: PathLike, contigs: dict[str, int]) -> list[int]:
    """The places of the contigs of `path` that a user names, apart or with commas between them."""
    if not names:
        return []
    find = contig_finder(contigs)
    words = [word for name in names for word in ([name] if name in contigs else name.replace(",", " ").split())]
    if unknown := [word for word in words if find(word) < 0]:
        raise SettingError(f"{option}: {path} has no contig {some_of(unknown)}. It has {some_of(contigs)}.")
    return [find(word) for word in words]


def match_contigs(path: PathLike, names: Iterable[str], contigs: Iterable[str], other: str = "the data") -> ContigMatch:
    """Find the distinct `names`, which come from `path`, among the `contigs` of `other`.

    Equal names match first. The rest match by their plain names, where that leaves no choice on either side.
    """
    names, contigs = list(names), list(contigs)
    places = {contig: code for code, contig in enumerate(contigs)}
    codes = np.array([places.get(name, -1) for name in names], np.int32)
    renamed = []
    if (codes < 0).any():
        wanted = {i: plain_name(names[i]) for i in np.flatnonzero(codes < 0).tolist()}
        free = {code: plain_name(contigs[code]) for code in set(places.values()) - set(codes.tolist())}
        n_wanted, n_free = Counter(wanted.values()), Counter(free.values())
        by_plain_name = {plain: code for code, plain in free.items()}
        for i, plain in wanted.items():
            if n_wanted[plain] == n_free[plain] == 1:
                codes[i] = by_plain_name[plain]
                renamed.append(f"{names[i]} as {contigs[codes[i]]}")
    if names and (codes < 0).all():
        raise InputError(
            f"{path} has no contig in common with {other}: it has {some_of(names)}, against {some_of(contigs)}. "
            "Use files of one genome assembly, or rename the contigs."
        )
    notes = [f"Matched contig names to {other}: {some_of(renamed)}."] if renamed else []
    absent = [name for name, code in zip(names, codes, strict=True) if code < 0]
    unknown = Alert("unknown-contigs", f"Contigs that are not in {other}: {some_of(absent)}.")
    return ContigMatch(codes, notes, [unknown] if absent else [])
