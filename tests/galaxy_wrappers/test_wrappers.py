"""The wrappers cannot drift from the tools."""

import os
import re
import runpy
import subprocess
from pathlib import Path

import pytest
import yaml
from infometh_tools.options import Number

from galaxy_wrappers.wrappers import GALAXY, WRAPPERS, Dataset, arguments, command, default_of, least, load, name_of
from infometh.version import __version__
from infometh_tools import runner

TOOLS = [tool for tool in runner.TOOLS if tool not in ("methyl-sim", "methyl-run")]
FORMS = yaml.safe_load((GALAXY / "forms.yml").read_text())
AWKWARD = ["a b", "a_b", "a;b", "a'b", 'a"b', "$(touch x)", "`touch x`", "-rf", "../up", "a\nb", "é", "è", "a_b.bam"]
each_tool = pytest.mark.parametrize("tool", TOOLS)


def options_of(tool):
    actions = runner.build_parser(tool)._option_string_actions
    return {flag: action for flag, action in actions.items() if flag not in ("-h", "-o", "--help", "--version")}


def fullest(case):
    """Every field is filled in, and each switch is at its first or second `case`."""

    def value_of(param):
        kind, choices = param.get("type"), [option.get("value") for option in param.findall("option")]
        if kind == "data" or param.find("options") is not None:
            return [Dataset(name_of(param))] if param.get("multiple") == "true" else Dataset(name_of(param))
        if kind == "select":
            return ",".join(choices) if param.get("multiple") == "true" else choices[case]
        return {"boolean": param.get("truevalue"), "text": "7"}.get(kind, param.get("max", "7"))

    return value_of


def test_the_generated_files_are_current():
    for path, content in runpy.run_path(GALAXY / "generate.py")["generated_files"]().items():
        assert path.read_text() == content, "run: python galaxy/generate.py"


@each_tool
def test_the_version_is_that_of_the_package(tool):
    wrapper = load(tool)
    assert wrapper.get("version").startswith(f"{__version__}+galaxy")
    assert wrapper.find("requirements/requirement").get("version") == __version__


@each_tool
def test_every_option_is_offered_or_listed_as_left_out(tool):
    wrapper, offered = load(tool), set()
    for case in (0, 1):
        program, *words = arguments(wrapper, fullest(case))
        assert program == tool
        runner.build_parser(tool).parse_args(words)
        offered |= {word.partition("=")[0] for word in words if word.startswith("--")}
    assert offered == set(options_of(tool)) - set(FORMS[tool].get("left out", ())), "see galaxy/forms.yml"


@each_tool
def test_types_bounds_defaults_and_choices_are_the_tools(tool):
    options = options_of(tool)
    for param in load(tool).findall("inputs//param[@argument]"):
        action = options[param.get("argument")]
        assert default_of(param).split(",") == runner.default_text(action).split(" ") or (
            param.get("type") == "text" and default_of(param) == runner.default_text(action)
        ), action.dest
        assert [option.get("value") for option in param.findall("option")] == list(action.choices or ()), action.dest
        assert (param.get("type") == "data") == (action.type is Path), action.dest
        if isinstance(action.type, Number) and not action.nargs:
            assert param.get("type") == {int: "integer", float: "float"}[action.type.kind]
            bounds = [None if text is None else float(text) for text in (param.get("min"), param.get("max"))]
            assert bounds == [action.type.low, action.type.high], action.dest


@each_tool
def test_an_untouched_form_runs_the_tool_with_its_defaults(tool):
    settings = vars(runner.build_parser(tool).parse_args(arguments(load(tool), least)[1:]))
    for action in options_of(tool).values():
        if action.type is not Path and action.metavar != "NAME":
            default = list(action.default) if isinstance(action.default, tuple) else action.default
            assert settings[action.dest] == default, action.dest


@each_tool
def test_no_text_field_lets_a_quote_or_an_option_through(tool):
    for param in load(tool).findall("inputs//param[@type='text']"):
        pattern = param.findtext("validator")
        assert re.match(pattern, param.get("value"))
        assert not any(re.match(pattern, text) for text in ("a'b", "1'1", "$(a)", "a`a"))
        assert not {"'", "$", "`", "\\"} & {item.get("value") for item in param.findall("sanitizer/valid/add")}
        if f"str(${name_of(param)}).split()" in re.sub(r"\$\w+\.", "$", load(tool).findtext("command")):
            assert not any(re.match(pattern, text) for text in ("--summary", "a --summary", "1 --summary"))


def run_with_bash(tool, folder, **values):
    """The settings that the tool gets once bash has run the wrapper's command."""
    stand_in = folder / tool
    folder.mkdir()
    stand_in.write_text('#!/bin/sh\nprintf "%s\\0" "$@"\n')
    stand_in.chmod(0o755)
    line = command(load(tool), lambda param: values.get(name_of(param), least(param)))
    environment = {"PATH": f"{folder}{os.pathsep}{os.defpath}"}
    words = subprocess.run(["bash", "-c", line], cwd=folder, env=environment, capture_output=True, check=True).stdout
    assert not (folder / "x").exists()
    return runner.build_parser(tool).parse_args(words.decode().split("\0")[:-1])


@pytest.mark.parametrize("tool", ["hellinger-weibull", "site-test"])
def test_awkward_names_of_count_tables_become_safe_and_distinct(tool, tmp_path):
    datasets = [Dataset(name) for name in AWKWARD]
    settings = run_with_bash(tool, tmp_path / "job", control=datasets, treatment=datasets)
    names = settings.control_names + settings.treatment_names
    assert names[:2] == ["a b", "a_b"]
    assert len(set(names)) == 2 * len(AWKWARD)
    assert all(re.fullmatch(r"\w[\w. -]*", name, re.ASCII) for name in names)
    assert all((tmp_path / "job" / path).is_symlink() for path in settings.control + settings.treatment)


def test_awkward_names_stay_distinct_in_jobs_that_know_nothing_of_each_other(tmp_path):
    jobs = [(name, group) for name in AWKWARD[:-1] for group in ("control", "treatment")]
    names = {
        run_with_bash("call-methylation", tmp_path / str(i), reads=Dataset(name), group=group).sample
        for i, (name, group) in enumerate(jobs)
    }
    assert len(names) == len(jobs)
    assert all(re.fullmatch(r"\w[\w. -]*", name, re.ASCII) for name in names)


def test_the_test_files_are_small_and_all_used():
    texts = [path.read_text() for path in (*WRAPPERS.glob("*.xml*"), *GALAXY.glob("workflows/*-tests.yml"))]
    files = list((WRAPPERS / "test-data").iterdir())
    assert [file.name for file in files if not any(file.name in text for text in texts)] == []
    assert sum(file.stat().st_size for file in files) < 1_200_000
