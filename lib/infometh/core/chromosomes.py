"""What the depth of each chromosome says of the samples: their sex, and which chromosomes they lack."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from infometh.core.design import Design
from infometh.core.details import Chromosomes
from infometh.core.errors import counted, some_of
from infometh.core.outcome import Alert
from infometh.core.samples import Samples

SEX_FOLLOWS_GROUPS = "sex-follows-groups"
# The column that marks the results which are counted apart.
APART_COLUMN = "sex_confounded"
FEMALE, MALE = "female", "male"
# The chromosome that both sexes have, the one that only one has, and the sexes with two and with one of the first.
_SYSTEMS = (("x", "y", FEMALE, MALE), ("z", "w", MALE, FEMALE))
# All chosen. Fewer sites or expected reads than this say nothing of a chromosome.
_FEWEST_SITES, _FEWEST_Y_SITES, _FEWEST_READS = 100, 20, 100
# Depths, as shares of the autosomes'. A Y has half of that at best, and reads from its X homologues stray onto it.
_LACKING_DEPTH, _ONE_COPY, _TWO_COPIES, _Y_DEPTH = 0.02, 0.7, 0.8, 0.15
# Two samples differ in sex only if their depths differ by these factors.
_X_FACTOR, _Y_FACTOR = 1.4, 3.0
# Sex follows a design from this squared t of the one on the other. Three females against one and two males give 4.
_FOLLOWING_T_SQUARED = 3.0


class Stretch(NamedTuple):
    """Totals of some sites in genome order, for each of the contigs that they lie on."""

    contigs: np.ndarray
    reads: np.ndarray  # (samples, contigs)
    n_sites: np.ndarray
    reach: np.ndarray

    @classmethod
    def of(cls, chrom: np.ndarray, start: np.ndarray, calls: np.ndarray) -> "Stretch":
        """`calls` is shaped (kinds of call, samples, sites)."""
        first = np.flatnonzero(np.diff(chrom, prepend=-1))
        if not len(first):
            return cls(first, np.zeros((calls.shape[1], 0), np.int64), first, first)
        reads = np.add.reduceat(calls, first, axis=2, dtype=np.int64).sum(axis=0)
        n_sites = np.add.reduceat(calls.any(axis=(0, 1)), first, dtype=np.int64)
        return cls(chrom[first], reads, n_sites, np.maximum.reduceat(start, first) + 1)


class Depths:
    """The reads of each sample on each contig. `plain_names` are the contigs' names in the form 1, x, mt."""

    def __init__(self, names: Sequence[str], contigs: Mapping[str, int], plain_names: Sequence[str]) -> None:
        self._names, self._contigs, self._plain_names = np.array(names, object), contigs, list(plain_names)
        self._reads = np.zeros((len(names), len(contigs)))
        self._n_sites, self._reach = np.zeros((2, len(contigs)), np.int64)

    def add(self, stretch: Stretch) -> None:
        self._reads[:, stretch.contigs] += stretch.reads
        self._n_sites[stretch.contigs] += stretch.n_sites
        self._reach[stretch.contigs] = np.maximum(self._reach[stretch.contigs], stretch.reach)

    def record(self) -> Chromosomes:
        contigs, (x, y, with_two, with_one) = list(self._contigs), self._sex_system()
        is_autosome = ~np.isin(np.arange(len(contigs)), [x, y])
        has_autosomes = self._n_sites[is_autosome].sum() >= _FEWEST_SITES
        usual = self._usual_depths(is_autosome | (not has_autosomes))
        expected = np.outer(usual, self._n_sites)
        depths = self._reads / expected.clip(1e-9)
        is_lacking = (depths < _LACKING_DEPTH * depths.max(axis=0).clip(max=1)) & (self._n_sites >= _FEWEST_SITES)
        is_lacking &= expected * depths.max(axis=0).clip(max=1) >= _FEWEST_READS

        def of_sex_chromosome(code: int, fewest_sites: int) -> np.ndarray:
            if code < 0 or self._n_sites[code] < fewest_sites or not has_autosomes:
                return np.full(len(usual), np.nan)
            return np.where(expected[:, code] >= _FEWEST_READS, depths[:, code], np.nan)

        of_x = of_sex_chromosome(x, _FEWEST_SITES)
        copies = _copies_of_x(np.where(is_lacking[:, x], np.nan, of_x), of_sex_chromosome(y, _FEWEST_Y_SITES))
        if y >= 0 and self._n_sites[y] and (copies == 1).any():
            is_lacking[copies == 2, y] = True
        return Chromosomes(
            sex={name: with_two if n == 2 else with_one for name, n in zip(self._names, copies, strict=True) if n},
            sex_chromosomes=[contigs[code] for code in (x, y) if code >= 0 and self._n_sites[code]],
            lacking={contigs[i]: list(self._names[is_lacking[:, i]]) for i in np.flatnonzero(is_lacking.any(axis=0))},
            reach={name: int(end) for name, end in zip(contigs, self._reach, strict=True) if not self._contigs[name]},
        )

    def _sex_system(self) -> tuple[int, int, str, str]:
        """With the contigs' codes, or -1. Beside a chromosome IX or XI, as in yeast, X is a number."""
        names = self._plain_names
        for shared, single, with_two, with_one in _SYSTEMS if not {"ix", "xi"} & set(names) else ():
            if shared in names or single in names:
                x, y = (names.index(name) if name in names else -1 for name in (shared, single))
                return x, y, with_two, with_one
        return -1, -1, "", ""

    def _usual_depths(self, is_wanted: np.ndarray) -> np.ndarray:
        """The depth of each sample's median site, by contigs. A mean would follow the organelles."""
        depths = self._reads / self._n_sites.clip(1)
        order = np.argsort(depths, axis=1)
        so_far = np.take_along_axis((depths > 0) * self._n_sites * is_wanted, order, axis=1).cumsum(axis=1)
        middle = (2 * so_far >= so_far[:, -1:]).argmax(axis=1)
        return np.take_along_axis(depths, order, axis=1)[np.arange(len(depths)), middle]


def _copies_of_x(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """1 or 2 for each sample, or 0 if its depths of X and Y are unknown or do not tell."""
    (least_x, most_x), (least_y, most_y) = ((np.fmin.reduce(own), np.fmax.reduce(own)) for own in (x, y))
    by_x = np.select([x < _ONE_COPY, x > _TWO_COPIES], [1, 2])
    if most_y > _Y_DEPTH and most_y > _Y_FACTOR * least_y:
        has_y = y > max(_Y_DEPTH, most_y / _Y_FACTOR)
        # A tumour may have lost its Y, or a file its end.
        has_one_x = (by_x == 1) & (x < _X_FACTOR * np.fmin.reduce(x[has_y], initial=np.inf))
        return np.select([has_y | has_one_x, y < most_y / _Y_FACTOR], [1, 2])
    if most_x > _X_FACTOR * least_x:
        return np.where((by_x == 2) & (y > _Y_DEPTH), 0, by_x)
    # The samples are alike. If all are female, the only known sites of Y are those that stray reads cover well.
    return by_x * (len(set(by_x.tolist()) - {0}) == 1)


def chromosomes_of(details: Mapping[str, Any]) -> Chromosomes | None:
    """From the details of a diff table, or of one that was made from counts. Earlier versions recorded none."""
    return details.get("counts", details).get("chromosomes")


def warnings_of(chromosomes: Chromosomes, samples: Samples) -> list[Alert]:
    """Of lacking chromosomes that sex does not explain, and of samples whose sex is not the sheet's."""
    sex, by_samples = chromosomes["sex"], dict[tuple[str, ...], list[str]]()
    for contig, names in chromosomes["lacking"].items():
        of_one_sex = {name for name in sex if sex[name] == sex.get(names[0])}
        if not (contig in chromosomes["sex_chromosomes"] and set(names) == of_one_sex != sex.keys()):
            by_samples.setdefault(tuple(names), []).append(contig)
    found = []
    for lacking, contigs in sorted(by_samples.items(), key=lambda item: -len(item[1]))[:5]:
        roles = {sample.role for sample in samples} - {sample.role for sample in samples if sample.name not in lacking}
        outcome = "no sample of that group is left, so nothing is tested" if roles & {"control", "treatment"} else (
            "the other samples are used"
        )  # fmt: skip
        text = f"{some_of(lacking, 6)}: next to no reads on {some_of(contigs, 6)}. There, {outcome}."
        found.append(Alert("chromosome-missing", text))
    if odd := [each.name for each in samples if len({_stated_sex(each.cell("sex")), sex.get(each.name)} - {None}) > 1]:
        text = f"The depth of the sex chromosomes contradicts the sheet's sex for {some_of(odd, 6)}. Check for a swap."
        found.append(Alert("sex-contradicted", text))
    return found


def _stated_sex(cell: str) -> str | None:
    return {"f": FEMALE, FEMALE: FEMALE, "m": MALE, MALE: MALE}.get(cell.casefold())


class Apart(NamedTuple):
    """The contigs whose results have their own false discovery rate and totals, since sex would explain them."""

    names: Sequence[str] = ()
    codes: Sequence[int] = ()
    warnings: Sequence[Alert] = ()

    def holds(self, chrom: np.ndarray) -> np.ndarray:
        return np.isin(chrom, self.codes)

    def column(self, chrom: np.ndarray) -> dict[str, np.ndarray]:
        return {APART_COLUMN: self.holds(chrom)} if self.names else {}

    def q_values(self, chrom: np.ndarray, adjust: Callable[[np.ndarray], np.ndarray], p: np.ndarray) -> np.ndarray:
        """q-values within these contigs, and within the others. `adjust` passes over NaN."""
        is_apart = self.holds(chrom)
        return np.fmin(*(adjust(np.where(own, p, np.nan)) for own in (is_apart, ~is_apart)))

    def note(self, chrom: np.ndarray, what: str) -> list[str]:
        """On the results that lie on these contigs."""
        found = counted(int(self.holds(chrom).sum()), what)
        return [f"Counted apart, as sex follows the groups: {found} on {some_of(self.names)}."] if self.names else []


def counted_apart(
    chromosomes: Chromosomes | None, samples: Samples, designs: Sequence[Design], contigs: Mapping[str, int]
) -> Apart:
    """`samples` are in the order of the designs. Where the reads do not tell a sample's sex, the sheet may."""
    if not chromosomes or not (names := chromosomes["sex_chromosomes"]):
        return Apart()
    sexes = [chromosomes["sex"].get(each.name) or _stated_sex(each.cell("sex")) for each in samples]
    is_male = np.array([{MALE: 1.0, FEMALE: 0.0, None: np.nan}[sex] for sex in sexes])
    if np.isnan(is_male).all():
        return Apart()
    is_male[np.isnan(is_male)] = np.nanmean(is_male)
    if not any(_follows(is_male, design) for design in designs):
        return Apart()
    females, males = (
        [name for name, own in zip(samples.names, sexes, strict=True) if own == sex] for sex in (FEMALE, MALE)
    )
    text = (
        f"Sex follows the groups (female: {some_of(females, 6)}; male: {some_of(males, 6)}). Results on "
        f"{' and '.join(names)} are counted apart and marked {APART_COLUMN}; sex can also explain some others."
    )
    return Apart(names, [list(contigs).index(name) for name in names], [Alert(SEX_FOLLOWS_GROUPS, text)])


def _follows(values: np.ndarray, design: Design) -> bool:
    """Whether the tested columns explain much of what the covariates leave of these values."""
    left = design.adjusted(design.of_members(values) / design.of_members(np.ones(len(values))))
    tested = design.adjusted(design.tested)
    explained = np.sum((tested @ np.linalg.lstsq(tested, left, rcond=None)[0]) ** 2)
    unexplained = (np.sum(left**2) - explained) / max(design.residual_df, 1)
    return bool(explained > 1e-6 + _FOLLOWING_T_SQUARED * design.n_tested * unexplained)
