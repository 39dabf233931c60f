"""From lists of files and names to samples."""

import filecmp
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from infometh.core.arguments import PathLike, Paths, as_list
from infometh.core.errors import InputError, SettingError, some_of
from infometh.core.samples import Sample, Samples
from infometh.formats.files import first_bytes, require_distinct

_EXTENSIONS = re.compile(
    r"(\.(gz|bgz|txt|tsv|csv|dat|bed|bedgraph|bedmethyl|cov|zero|bismark|(cx|cpg)_report|merged_cpg_evidence|methylkit"
    r"|cgmap|allc|dss|counts|meth|sym|combined))+$",
    re.IGNORECASE,
)


def group_samples(groups: Mapping[str, tuple[Paths | None, Sequence[str] | None]]) -> Samples:
    """A sample for each name, given each role's files and names. Files that share a given name are lanes."""
    files = {role: as_list(paths) for role, (paths, _) in groups.items()}
    every_file = [path for paths in files.values() for path in paths]
    _refuse_repeats(files)
    own_names = dict(zip(every_file, _names_of(every_file), strict=True))
    samples: dict[str, Sample] = {}
    for role, (_, given) in groups.items():
        names = as_list(given) or [own_names[path] for path in files[role]]
        if len(names) != len(files[role]) or not all(name.strip() for name in names):
            flag = f"--{role}-names" if role else "--names"
            raise SettingError(
                f"{flag} has {len(names)} names for {len(files[role])} files. Give one for each, none empty."
            )
        for name, path in zip(names, files[role], strict=True):
            sample = samples.get(name, Sample(name, role))
            if sample.role != role:
                raise SettingError(f"{name} names both a {sample.role} and a {role} sample. Give each its own name.")
            samples[name] = Sample(name, role, (*sample.files, path))
    return Samples(samples.values())


def with_files(samples: Samples, files: Paths | None, names: Sequence[str] | None) -> Samples:
    """The samples of a sheet with --files in place of their own."""
    given = {each.name: each.files for each in group_samples({"": (files, names)})}
    if absent := [name for name in samples.names if name not in given]:
        raise SettingError(
            f"--files has none for {some_of(absent)}, only for {some_of(given)}. Name each file's sample with --names."
        )
    return Samples(replace(sample, files=given[sample.name]) for sample in samples)


def _names_of(paths: Sequence[PathLike]) -> list[str]:
    """Names that differ, so that no two files become lanes by accident."""
    stems = [_EXTENSIONS.sub("", Path(path).name) or Path(path).name for path in paths]
    names = [
        f"{Path(path).absolute().parent.name}_{stem}" if stems.count(stem) > 1 else stem
        for path, stem in zip(paths, stems, strict=True)
    ]
    return [f"{name}_{i + 1}" if names.count(name) > 1 else name for i, name in enumerate(names)]


def _refuse_repeats(files: Mapping[str, Sequence[PathLike]]) -> None:
    entries = [(group, path) for group, paths in files.items() for path in paths]
    for _, path in entries:
        first_bytes(path)
    require_distinct(path for _, path in entries)
    for (group, one), (other_group, other) in combinations(entries, 2):
        if group == other_group and filecmp.cmp(one, other, shallow=False):
            raise InputError(f"{other} is a copy of {one}, not another replicate or lane. Give each file once.")
