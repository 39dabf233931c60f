"""Which samples of a sheet are controls, treatment samples and references.

Methods that compare two groups by nature set the controls against all others. For a number, those are the samples in
its lower and its upper half.
"""

import difflib
import re
from collections import Counter
from dataclasses import replace

import numpy as np

from infometh.core.arguments import PathLike
from infometh.core.errors import InputError, SettingError, some_of
from infometh.core.formula import terms_of, title_of, variable
from infometh.core.samples import CONTROL, GROUP, REFERENCE, TREATMENT, DesignChoice, Samples


def with_roles(
    path: PathLike, samples: Samples, choice: DesignChoice, control: str | None, treatment: str | None
) -> Samples:
    """`control` and `treatment` name levels of the variable. If `treatment` does, any further level gets no role."""
    if control and treatment and control.casefold() == treatment.casefold():
        raise SettingError(f"--control and --treatment are both {control!r}. Name two different groups.")
    named = {option: label for option, label in (("--control", control), ("--treatment", treatment)) if label}
    labels = [label.casefold() for label in named.values()]
    references = [s.name for s in samples if s.cell(GROUP).casefold() == REFERENCE and REFERENCE not in labels]
    compared = Samples(replace(sample, role="") for sample in samples if sample.name not in references)
    term = terms_of(choice)[-1]
    holding = [typed for typed in term if any(each.cell(title_of(typed)).casefold() in labels for each in compared)]
    typed = (holding or term)[0]
    if absent := [title for title in map(title_of, term) if not any(each.cell(title) for each in compared)]:
        raise InputError(
            f"{path} has no column {absent[0]}, only {some_of(compared.titles, 12) or 'sample and file'}. "
            "Add it, or name the column to test with --variable."
        )
    tested = variable(compared, f"C({title_of(typed)})" if named else typed)
    if not np.ptp(tested.values):
        raise InputError(
            f"{path} has only one {tested.title}, {compared[0].cell(tested.title)!r}, and so nothing to compare. "
            "Add the other samples, or name another column with --variable."
        )
    if tested.levels:
        keys = [tested.levels[code].casefold() for code in tested.values]
        _refuse_slips(path, compared, keys, labels)
        for option, label in named.items():
            if label.casefold() not in keys:
                raise InputError(
                    f"{path} has no {tested.title} {label!r}, only {some_of(tested.levels, 8)}. "
                    f"Name one of those with {option}, or correct the sheet."
                )
        baseline = control or next(level for level in tested.levels if level.casefold() not in labels)
        is_control = [key == baseline.casefold() for key in keys]
        is_treatment = [treatment is None or key == treatment.casefold() for key in keys]
    else:
        middle = min(np.median(tested.values), np.unique(tested.values)[-2])
        is_control, is_treatment = list(tested.values <= middle), [True] * len(compared)
    roles = dict.fromkeys(references, REFERENCE)
    roles |= zip(compared.names, np.select([is_control, is_treatment], [CONTROL, TREATMENT], "").tolist(), strict=True)
    return Samples(replace(sample, role=roles[sample.name]) for sample in samples)


def naming_levels(samples: Samples, choice: DesignChoice, label: str | None) -> DesignChoice:
    """Numbers are labels if --control or --treatment names one. The choice then says so itself, for later tools."""
    if not label or choice.formula:
        return choice
    tested = variable(samples.having(CONTROL, TREATMENT), choice.variable or GROUP)
    return choice if tested.levels else choice._replace(variable=f"C({tested.title})")


def side_labels(samples: Samples, choice: DesignChoice) -> tuple[str, str]:
    """What to call the controls and the treatment samples."""
    compared = samples.having(CONTROL, TREATMENT)
    is_control = np.array([sample.role == CONTROL for sample in compared])
    variables = [variable(compared, typed) for typed in terms_of(choice)[-1]]
    tested = next((each for each in variables if np.array_equal(each.values == 0, is_control)), variables[0])
    if not tested.levels:
        return f"lower {tested.title}", f"higher {tested.title}"
    return tested.levels[0], tested.levels[1] if len(tested.levels) == 2 else f"other than {tested.levels[0]}"


def _refuse_slips(path: PathLike, samples: Samples, keys: list[str], named: list[str]) -> None:
    """A level that one sample has, and that is nearly another's name, is a slip of the finger."""
    sizes = Counter(keys)
    others = [
        each for each in (*sizes, REFERENCE) if sizes[each] > 1 or each in (*named, CONTROL, TREATMENT, REFERENCE)
    ]
    for sample, key in zip(samples, keys, strict=True):
        if len(sizes) > 2 and key not in others:
            for similar in difflib.get_close_matches(key, others, cutoff=0.8):
                if re.findall(r"\d+", similar) == re.findall(r"\d+", key) and not key.endswith(similar):
                    raise InputError(
                        f"{path} gives {sample.name} alone the unknown group {key!r}. Correct it to {similar!r}, or "
                        "give it a name that differs more."
                    )
