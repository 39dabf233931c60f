"""From the sample sheet and the user's choices to the tests of a study, with what was adjusted for and what was not."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from infometh.core.design import ANY, UNREPLICATED_NOTE, Design, rank
from infometh.core.details import DesignRecord
from infometh.core.errors import SettingError, some_of
from infometh.core.formula import INDIVIDUALS, Term, Variable, term_columns, terms_of, title_of, variable
from infometh.core.outcome import Alert
from infometh.core.samples import CONTROL, GROUP, TREATMENT, DesignChoice, Samples, Sides

CONFOUNDED = "confounded"
_ADJUSTED_BY_DEFAULT = ("batch", "sex")
# Chosen. A column that nobody asked for must leave this many degrees of freedom for the variation.
_LEAST_RESIDUAL_DF = 2
# Chosen. Individuals are blocks if that keeps this share of what the samples say of the variable.
_LEAST_SHARE_WITHIN = 0.5
_MOST_CONTRASTS = 50


@dataclass
class Contrasts:
    """With several tested columns, the first design tests them together and the others one each."""

    designs: list[Design]
    record: DesignRecord
    notes: list[str] = field(default_factory=list)
    warnings: list[Alert] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return self.record["contrasts"]


def contrasts_of(samples: Samples, choice: DesignChoice) -> Contrasts:
    """Only control and treatment samples take part."""
    model = _Model(samples, choice)
    for term in terms_of(choice)[:-1]:
        model.adjust_for(term)
    if choice.covariates is None and choice.formula is None:
        for title in _ADJUSTED_BY_DEFAULT:
            model.try_adjusting_for(title)
    whole = model.design(model.covariates)
    designs = [whole, *model.single_contrasts(whole)] if whole.n_tested > 1 else [whole]
    record = DesignRecord(
        variable=model.name,
        covariates=list(model.covariates),
        blocks=model.individual if whole.blocks.any() else None,
        unused_columns=model.unused(),
        contrasts=[design.name for design in designs],
        description=model.description(whole),
    )
    notes = [record["description"], *([] if whole.has_replicates else [UNREPLICATED_NOTE])]
    return Contrasts(designs, record, notes, model.confounders())


class _Model:
    """A design while its covariates are chosen. Columns have a row per sample that takes part."""

    def __init__(self, all_samples: Samples, choice: DesignChoice) -> None:
        self._rows = np.flatnonzero([sample.role in (CONTROL, TREATMENT) for sample in all_samples])
        self._n_samples, self._samples = len(all_samples), all_samples.having(CONTROL, TREATMENT)
        *others, term = terms_of(choice)
        self._variables = [variable(self._samples, typed) for typed in term]
        self.name = ":".join(each.title for each in self._variables)
        self._tested = term_columns(self._variables)
        self.covariates: dict[str, np.ndarray] = {}
        self._left: dict[str, str] = {}
        self._require_testable(others)
        named = [title_of(each[0]) for each in others if len(each) == 1]
        candidates = (
            ["pair"] if choice.refuses_covariates else sorted(INDIVIDUALS, key=lambda title: title not in named)
        )
        self.individual, self._individuals = self._repeated_individuals(candidates)

    def _require_testable(self, others: Sequence[Term]) -> None:
        if flat := [each.title for each in self._variables if not np.ptp(each.values)]:
            raise SettingError(f"All samples have the same {flat[0]}. Name a column that differs with --variable.")
        if len(self._tested) > _MOST_CONTRASTS:
            raise SettingError(f"{self.name} has over {_MOST_CONTRASTS} levels. Name another column with --variable.")
        titles, present = {each.title for each in self._variables}, [set(map(title_of, term)) for term in others]
        if titles in present:
            raise SettingError(f"{self.name} is both the variable under test and a covariate. Name it once.")
        if len(titles) > 1 and any(titles - {title} not in present for title in titles):
            raise SettingError(f"--design tests {self.name} without its parts. Write {self.name.replace(':', '*')}.")

    def _repeated_individuals(self, candidates: Sequence[str]) -> tuple[str | None, np.ndarray]:
        """The column that names individuals, if any is sampled twice, and a number for each sample's."""
        for title in candidates:
            cells = [sample.cell(title).casefold() or f"\n{sample.name}" for sample in self._samples]
            # One individual alone is just a study of that individual.
            if 1 < len(set(cells)) < len(cells) and title not in (each.title for each in self._variables):
                return title, _numbered(cells)
        return None, np.arange(len(self._samples))

    def adjust_for(self, term: Term) -> None:
        name = ":".join(map(title_of, term))
        if name == self.individual:
            return
        columns = _matrix(term_columns([variable(self._samples, typed) for typed in term]), len(self._samples))
        before, after = self.design(self.covariates), self.design(self.covariates | {name: columns})
        if after.n_tested < before.n_tested and (len(self._variables) == 1 or not after.n_tested):
            raise SettingError(f"{name} cannot be told from {self.name} in these samples. Leave it out of the design.")
        if before.has_replicates and not after.has_replicates:
            raise SettingError(f"With {name}, no replicates are left to measure variation by. Use fewer covariates.")
        self.covariates[name] = columns

    def try_adjusting_for(self, title: str) -> None:
        if title not in self.unused():
            return
        columns = self._factor(title)
        before, after = self.design(self.covariates), self.design(self.covariates | {title: columns})
        if after.residual_df == before.residual_df and after.n_tested == before.n_tested:
            self._left[title] = "it adds nothing"
        elif after.n_tested < before.n_tested:
            self._left[title] = f"it cannot be told from {self.name}"
        elif after.residual_df < _LEAST_RESIDUAL_DF:
            self._left[title] = "too few samples"
        else:
            self.covariates[title] = columns

    def _factor(self, title: str) -> np.ndarray:
        codes = variable(self._samples, f"C({title})", missing_is_level=True).values
        return np.eye(codes.max() + 1)[codes, 1:]

    def design(self, covariates: dict[str, np.ndarray]) -> Design:
        """The test of all tested columns that these covariates leave estimable."""
        n = len(self._samples)
        tested, adjusting = _matrix(self._tested, n), np.hstack([np.empty((n, 0)), *covariates.values()])
        within = tested - _group_means(tested, self._individuals)[self._individuals]
        is_blocked = np.sum(within**2) >= _LEAST_SHARE_WITHIN * np.sum((tested - tested.mean(axis=0)) ** 2)
        is_blocked |= len(self._variables) > 1 and np.abs(within).max() > 1e-9
        # Samples of one individual are not replicates of each other.
        distinctions = np.column_stack([self._individuals, tested, *([adjusting] if is_blocked else [])])
        members = _numbered([tuple(row) for row in distinctions])
        blocks = self._individuals[np.unique(members, return_index=True)[1]] * is_blocked
        member_of = np.full(self._n_samples, -1)
        member_of[self._rows] = members
        fixed = np.eye(blocks.max() + 1)[blocks]
        adjusting, tested = _group_means(adjusting, members), _group_means(tested, members)
        adjusting = adjusting[:, _independent(fixed, adjusting)]
        kept = _independent(np.hstack([fixed, adjusting]), tested)
        name = ANY if len(kept) > 1 else self.name if len(self._variables) > 1 else next(iter(self._tested))
        span = float(np.prod([each.span for each in self._variables]))
        found = Design(name, member_of, blocks, adjusting, tested[:, kept], span, groups=self._groups())
        found = replace(found, is_interaction=len(self._variables) > 1)
        return replace(found, sides=self._sides(found, 1)) if len(self._tested) == 1 else found

    def single_contrasts(self, whole: Design) -> list[Design]:
        """Each tested column, with the others as covariates."""
        columns = _group_means(_matrix(self._tested, len(self._samples)), whole.member_of[self._rows])
        kept, names = _independent(whole.nuisance, columns), list(self._tested)
        return [
            replace(whole.single(i), name=names[column], sides=self._sides(whole, column + 1))
            for i, column in enumerate(kept)
        ]

    def _groups(self) -> dict[str, tuple[int, ...]]:
        factor, *others = self._variables
        levels = [] if others else factor.levels
        return {level: tuple(self._rows[factor.values == code].tolist()) for code, level in enumerate(levels)}

    @staticmethod
    def _sides(design: Design, level: int) -> Sides | None:
        groups = list(design.groups.values())
        return Sides(groups[level], groups[0]) if groups else None

    def unused(self) -> list[str]:
        used = {
            *self.name.split(":"),
            self.individual,
            GROUP,
            *(t for name in self.covariates for t in name.split(":")),
        }
        return [title for title in self._samples.titles if title not in used]

    def confounders(self) -> list[Alert]:
        """Unused columns whose levels alone would explain a tested difference."""
        found, n_tested = [], self.design(self.covariates).n_tested
        for title in self.unused():
            columns = self._factor(title)
            sizes = [len(columns) - columns.sum(), *columns.sum(axis=0)]
            # Names and measurements differ from sample to sample, and so would explain anything.
            is_grouping = min(sizes) > 1 or (title in _ADJUSTED_BY_DEFAULT and (max(sizes) > 1 or len(sizes) == 2))
            if is_grouping and self.design(self.covariates | {title: columns}).n_tested < n_tested:
                text = f"{title} cannot be told from {self.name} in these samples: a difference may be due to either."
                found.append(Alert(CONFOUNDED, text))
        return found

    def description(self, whole: Design) -> str:
        words = [_what_is_tested(self._variables, self.name, len(self._samples))]
        if whole.blocks.any():
            words.append("paired" if self.individual == "pair" else f"within each {self.individual}")
        elif whole.n_members < len(self._samples):
            words.append(f"with the samples of each {self.individual} taken together")
        elif self.individual:
            words.append(f"unpaired, as too few of each {self.individual} are sampled twice")
        if self.covariates:
            words.append(f"adjusted for {' and '.join(self.covariates)}")
        unused = [f"{title} ({self._left[title]})" if title in self._left else title for title in self.unused()]
        return f"Design: {', '.join(words)}." + (f" Not adjusted for: {some_of(unused, 10)}." if unused else "")


def _what_is_tested(variables: Sequence[Variable], name: str, n_samples: int) -> str:
    first, *others = variables
    if others:
        return f"the interaction {name} in {n_samples} samples"
    if not first.levels:
        return f"the slope of {name}, from {first.values.min():g} to {first.values.max():g}, in {n_samples} samples"
    labels = [f"with {name} {level}" if level[0].isdigit() else level for level in first.levels]
    baseline, *rest = (f"{np.sum(first.values == code)} {label}" for code, label in enumerate(labels))
    return f"{', '.join(rest)} against {baseline}" + (", and any difference among them" if len(rest) > 1 else "")


def _matrix(columns: dict[str, np.ndarray], n_rows: int) -> np.ndarray:
    return np.array(list(columns.values())).reshape(-1, n_rows).T


def _numbered(keys: Sequence[object]) -> np.ndarray:
    """A number for each distinct key, in order of appearance."""
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _group_means(columns: np.ndarray, group: np.ndarray) -> np.ndarray:
    is_in = np.eye(group.max() + 1)[group].T
    return is_in @ columns / is_in.sum(axis=1, keepdims=True)


def _independent(before: np.ndarray, columns: np.ndarray) -> list[int]:
    """The columns that neither `before` nor earlier ones explain."""
    kept: list[int] = []
    known = rank(before)
    for i in range(columns.shape[1]):
        if rank(np.hstack([before, columns[:, [*kept, i]]])) > known + len(kept):
            kept.append(i)
    return kept
