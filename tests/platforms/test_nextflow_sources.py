"""What a syntax check misses: the modules against the tools, and the workflows against the modules."""

import json
import re
from pathlib import Path

import pytest
import yaml
from infometh.defaults import common
from infometh.defaults import run as run_defaults
from module_specs import MODULES
from write_modules import module_files

from infometh.version import __version__
from infometh_tools import runner
from platforms.support import PIPELINE

SCRIPTS = sorted(PIPELINE.rglob("*.nf"))
each_module = pytest.mark.parametrize("module", MODULES, ids=lambda module: module.tool)


def code(path):
    return re.sub(r"(^|\s)//.*", "", path.read_text())


def section(text, label):
    """The lines under a label such as `input:`."""
    found = re.search(rf"^    {label}:\n(.*?)(?=^    \w+:\n|^}})", text, re.M | re.S)
    return [line.strip() for line in found[1].splitlines() if line.strip()] if found else []


def included(path):
    for names, source in re.findall(r"include \{(.*?)\} from '(.*?)'", code(path)):
        for name in names.split(";"):
            yield name.strip(), code(path.parent / source / "main.nf")


def count_arguments(text):
    """Of the call whose opening bracket comes just before `text`."""
    depth, outside = 0, ""
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if depth < 0:
            break
        outside += character if depth == 0 else "x"
    return len([argument for argument in outside.split(",") if argument.strip()])


def actions_of(tool):
    return {
        option: action for action in runner.build_parser(tool)._actions for option in action.option_strings or [None]
    }


def test_modules_are_current():
    expected = dict(module_files())
    found = {path: path.read_text() for path in (PIPELINE / "modules/infometh").rglob("*.*") if path.suffix != ".snap"}
    assert found == expected, "run python nextflow/generate/write_modules.py"


def test_every_tool_but_methyl_run_has_a_module():
    assert {module.tool for module in MODULES} == set(runner.TOOLS) - {"methyl-run"}


@each_module
def test_a_module_uses_its_tools_options(module):
    actions = actions_of(module.tool)
    script = "\n".join(section(code(PIPELINE / "modules/infometh" / module.folder / "main.nf"), "script"))
    used = set(re.findall(r"--[a-z][a-z-]*", script))
    assert used <= set(actions)
    # The pipeline hands these to every tool that has them, as methyl-run does.
    assert {"--threads", "--method", "--fdr"} & set(actions) <= used
    for item in module.inputs:
        action = actions[item.option]
        assert item.is_file == (action.type is Path)
        assert (item.kind == "flag") == (action.nargs == 0)
        assert item.kind not in ("files", "words") or action.nargs == "+"
        assert not (item.optional and action.required)
    given = {actions[item.option] for item in (*module.inputs, *module.outputs)}
    assert {action for action in actions.values() if action.required} <= given


def test_the_local_modules_use_options_of_methyl_run():
    text = "".join(code(path) for path in SCRIPTS if "local" in path.relative_to(PIPELINE).parts)
    passed_on = re.findall(r"'(\w+)'", "".join(re.findall(r"words\(settings, \[(.*?)\]", text)))
    assert len(passed_on) > 2
    assert {*re.findall(r"--[a-z][a-z-]*", text), *(f"--{name}" for name in passed_on)} <= set(actions_of("methyl-run"))


@each_module
def test_meta_yml_mirrors_main_nf(module):
    folder = PIPELINE / "modules/infometh" / module.folder
    text, meta = code(folder / "main.nf"), yaml.safe_load((folder / "meta.yml").read_text())
    described = [[name for item in (row if isinstance(row, list) else [row]) for name in item] for row in meta["input"]]
    assert described == [re.findall(r"(?:val|path)[( ](\w+)", line) for line in section(text, "input")]
    assert list(meta["output"]) == re.findall(r"emit: (\w+)", text)
    patterns = [pattern for [[_, entry, *_]] in list(meta["output"].values())[:-1] for pattern in entry]
    assert patterns == re.findall(r"path\('(.*?)'\)", text)


@pytest.mark.parametrize("path", SCRIPTS, ids=lambda path: str(path.relative_to(PIPELINE)))
def test_includes_calls_and_outputs_fit(path):
    text = code(path)
    sources = dict(included(path))
    for name, source in sources.items():
        assert re.search(rf"^(process|workflow|def) {name}\b", source, re.M)
        calls = [count_arguments(text[found.end() :]) for found in re.finditer(rf"\b{name}\(", text)]
        assert calls
        if name.isupper():
            assert calls == [len(section(source, "input") or section(source, "take"))], name
    for name, output in re.findall(r"\b([A-Z_]+)\.out\.(\w+)", text):
        emitted = [line.split(" = ")[0] for line in section(sources[name], "emit")]
        assert output in emitted + re.findall(r"emit: (\w+)", sources[name])
    assert set(re.findall(r"\b([A-Z][A-Z_]+)\(", text)) <= set(sources)
    assert path == PIPELINE / "main.nf" or "params" not in text


def test_parameters_match_the_schema():
    schema = json.loads((PIPELINE / "nextflow_schema.json").read_text())
    entries = {name: entry for part in schema["$defs"].values() for name, entry in part["properties"].items()}
    config = code(PIPELINE / "nextflow.config")
    defaults = yaml.safe_load(re.search(r"params \{(.*?)\}", config, re.S)[1].replace(" = ", ": "))
    assert defaults == {name: entry.get("default") for name, entry in entries.items()}
    readers = "".join(code(path) for path in (PIPELINE / "main.nf", *PIPELINE.glob("conf/*.config")))
    assert set(re.findall(r"(?:params|values)\.(\w+)\b(?!\()", readers)) == set(entries)
    assert entries["branch"]["enum"] == list(run_defaults.BRANCHES)
    assert entries["method"]["enum"] == list(common.METHODS)
    assert defaults["image_tag"] == re.search(r"version = '(.*)'", config)[1] == __version__
