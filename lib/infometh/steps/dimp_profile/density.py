"""DIMPs in each class of feature, and the number of bases, cytosines or sites to divide them by."""

from collections.abc import Iterator, Sequence

import numpy as np

from infometh.commands.dimp_profile import DimpProfile
from infometh.core import intervals
from infometh.core.arguments import PathLike
from infometh.core.columns import Columns, take
from infometh.core.details import SINGLE_CONTROL, SignalDetails
from infometh.core.errors import InputError, some_of
from infometh.core.intervals import Intervals
from infometh.core.outcome import Alert
from infometh.core.samples import Sample
from infometh.formats.genome.annotations import read_feature_classes
from infometh.formats.genome.contigs import match_contigs
from infometh.formats.genome.sequence import Genome
from infometh.formats.tables.header import Header

WHOLE_GENOME = "genome"
_GENOME_BLOCK = 1 << 21


def read_classes(
    paths: Sequence[PathLike], names: Sequence[str], contigs: dict[str, int]
) -> tuple[dict[str, Intervals], list[str], list[Alert]]:
    """Each class as disjoint intervals, after the whole genome."""
    ends = np.array([length or 1 << 39 for length in contigs.values()])
    classes = {WHOLE_GENOME: Intervals(np.arange(len(ends)), np.zeros_like(ends), ends)}
    notes, warnings = [], []
    for index, (path, name) in enumerate(zip(paths, names, strict=True)):
        found = read_feature_classes(path, contigs)
        notes += found.notes
        warnings += found.warnings
        for kind, members in found.classes.items():
            options = [name if kind == "feature" else kind, kind, f"{name}:{kind}", f"{name}:{kind}:{index + 1}"]
            classes[next(option for option in options if option not in classes)] = intervals.merge(members)
    return classes, list(dict.fromkeys(notes)), list(dict.fromkeys(warnings))


class Density:
    def __init__(self, source: Header, classes: dict[str, Intervals], contexts: list[str]) -> None:
        self._source, self._classes = source, classes
        self._codes = [source.labels["context"].index(name) for name in contexts]
        self._counts = np.zeros((len(classes), len(source.labels["context"]), len(source.samples), 2), np.int64)

    def add(self, rows: Columns) -> None:
        cells = np.ravel_multi_index((rows["context"], rows["sample"], rows["tv"] < 0), self._counts.shape[1:])
        for counts, members in zip(self._counts, self._classes.values(), strict=True):
            inside = intervals.contains(members, rows["chrom"], rows["start"])
            counts += np.bincount(cells[inside], minlength=counts.size).reshape(counts.shape)

    def columns(self, unit: str, denominators: np.ndarray) -> Columns:
        """A row per context, class and sample. `denominators` has a row per context."""
        counts = self._counts[:, self._codes].swapaxes(0, 1)
        context, kind, sample = np.indices(counts.shape[:3]).reshape(3, -1)
        hyper, hypo = counts.reshape(-1, 2).T
        sizes = denominators[context, kind]
        density = np.divide(hyper + hypo, sizes, out=np.full(len(sizes), np.nan), where=sizes > 0)
        overall = density.reshape(counts.shape[:3])[context, 0, sample]
        enrichment = np.divide(density, overall, out=np.full(len(sizes), np.nan), where=overall > 0)
        source = self._source
        groups = np.array([source.labels["group"].index(source.sheet.roles[name]) for name in source.samples])
        columns = {
            "feature": np.array(list(self._classes), object)[kind],
            "context": np.array(self._codes, np.int32)[context],
            "sample": sample,
            "group": groups[sample],
            "dimps": hyper + hypo,
            "hyper": hyper,
            "hypo": hypo,
            "size": np.where(sizes > 0, sizes, np.nan),
            "unit": np.full(len(sizes), unit, object),
            "density": density.astype(np.float32),
            "enrichment": enrichment.round(3).astype(np.float32),
        }
        # A lone control that served as the reference was not measured, so it has no density, rather than one of 0.
        is_lone = source.details_as(SignalDetails)["reference"] == SINGLE_CONTROL
        is_reference = is_lone & (groups == source.labels["group"].index("control"))
        return take(columns, ~is_reference[sample])


def class_sizes(
    contigs: dict[str, int], classes: dict[str, Intervals], contexts: list[str], merged: bool, settings: DimpProfile
) -> tuple[str, np.ndarray]:
    """What is counted in each class, and how many of them there are, by context and class."""
    sizes = np.zeros((len(contexts), len(classes)), np.int64)
    if settings.genome:
        unit, stream = "cytosine", _genome_cytosines(settings.genome, contigs, contexts, merged)
    elif settings.sites:
        unit, stream = "covered site", _covered_sites(settings.sites, contigs, contexts, merged)
    else:
        sizes[:] = [(members.end - members.start).sum() for members in classes.values()]
        sizes[:, 0] *= all(contigs.values())
        return "base", sizes
    bounds = [
        [intervals.position_keys(each.chrom, edge) for edge in (each.start, each.end)] for each in classes.values()
    ]
    for context, keys in stream:
        for kind, (starts, ends) in enumerate(bounds if len(keys) else ()):
            near = slice(np.searchsorted(ends, keys[0]), np.searchsorted(starts, keys[-1], "right"))
            sizes[context, kind] += (np.searchsorted(keys, ends[near]) - np.searchsorted(keys, starts[near])).sum()
    return unit, sizes


def _in_data_order(codes: np.ndarray, chrom: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Sorted keys on the DIMPs' contigs. Sites on other contigs get negative keys, which no feature holds."""
    return np.sort(intervals.position_keys(codes[chrom], position), kind="stable")


def _genome_cytosines(
    path: PathLike, contigs: dict[str, int], contexts: list[str], merged: bool
) -> Iterator[tuple[int, np.ndarray]]:
    genome = Genome(path)
    codes = match_contigs(path, genome.contigs, contigs, "the DIMPs").codes
    lengths = dict(zip(codes.tolist(), genome.contigs.values(), strict=True))
    if odd := [
        name for code, (name, size) in enumerate(contigs.items()) if (size or lengths.get(code, 1)) != lengths.get(code)
    ]:
        raise InputError(
            f"{path} lacks {some_of(odd)}, or has another length. Give the FASTA that the reads were aligned to."
        )
    for start in range(0, genome.n_places, _GENOME_BLOCK):
        c, g = (genome.bases[letter].between(start - 2, start + _GENOME_BLOCK + 2) for letter in "CG")
        genome.release()
        top, bottom = c[2:-2], g[2:-2]
        cg = top & g[3:-1] | bottom & c[1:-3]
        chg = (top & g[4:] | bottom & c[:-4]) & ~cg
        masks = {"CG": cg & top if merged else cg, "CHG": chg, "CHH": (top | bottom) & ~(cg | chg), "C": top | bottom}
        for index, name in enumerate(contexts):
            yield index, _in_data_order(codes, *genome.locate(np.flatnonzero(masks[name]) + start))


def _covered_sites(
    path: PathLike, contigs: dict[str, int], contexts: list[str], merged: bool
) -> Iterator[tuple[int, np.ndarray]]:
    from infometh.formats.counts.reader import open_counts

    asked = [name for name in contexts if name != "C"]
    with open_counts([Sample("sites", files=(path,))], context=asked, merge_strands=merged) as counts:
        codes = match_contigs(path, counts.contigs, contigs, "the DIMPs").codes
        for index, name in enumerate(contexts):
            for sites in counts.chunks(None if name == "C" else name):
                yield index, _in_data_order(codes, sites.chrom, sites.start)
