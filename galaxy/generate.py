"""Write the mechanical parts of the wrappers from the tools' parsers and forms.yml: python galaxy/generate.py"""

import argparse
import re
import string
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import yaml
from infometh_tools.options import Number

from infometh.version import __version__
from infometh_tools import runner

HERE = Path(__file__).parent
WRAPPERS = HERE / "tools/infometh"
LEFT_OUT = "left out"
_NUMBERS = {int: "[0-9]+", float: r"[0-9]+(\.[0-9]+)?"}
_INDENT = "    "

Entries = Mapping[str, Any]


class Form:
    """The parameters of one tool, and the lines of Cheetah that pass them on."""

    def __init__(self, tool: str, shared: Entries) -> None:
        self._actions = runner.build_parser(tool)._option_string_actions
        self._shared = shared

    def add(self, parent: Element, entries: Entries, prefix: str = "") -> Iterator[str]:
        for key, entry in entries.items():
            if key.startswith("--"):
                own = {"label": entry} if isinstance(entry, str) else entry or {}
                yield from self._add_option(parent, key, self._shared.get(key, {}) | own, prefix)
            elif key != LEFT_OUT:
                name = key.lower().replace(" ", "_")
                section = SubElement(parent, "section", name=name, title=key, expanded="false")
                yield from self.add(section, entry, f"{prefix}{name}.")

    def _add_option(self, parent: Element, flag: str, words: Entries, prefix: str) -> Iterator[str]:
        action = self._actions[flag]
        if "when" in words:
            parent = SubElement(parent, "conditional", name=f"{action.dest}_options")
            prefix += f"{action.dest}_options."
        _add_param(parent, flag, action, words)
        variable = f"${prefix}{action.dest}"
        yield from _command(flag, action, variable)
        for choice in action.choices if "when" in words else ():
            lines = list(self.add(SubElement(parent, "when", value=choice), words["when"].get(choice, {}), prefix))
            yield from _block(f"if str({variable}) == '{choice}'", lines) if lines else ()


def _add_param(parent: Element, flag: str, action: argparse.Action, words: Entries) -> None:
    param = SubElement(parent, "param", argument=flag)
    default = runner.default_text(action)
    optional = {} if default else {"optional": "true"}
    if action.nargs == 0:
        param.attrib |= {"type": "boolean", "truevalue": flag, "falsevalue": "", "checked": "false"}
    elif action.choices:
        param.attrib |= {"type": "select"} | optional
        if action.nargs:
            param.attrib |= {"multiple": "true", "optional": str(not default).lower()}
        for choice in action.choices:
            option = SubElement(param, "option", value=choice)
            if choice in default.split():
                option.set("selected", "true")
            option.text = words.get("choices", {}).get(choice, choice)
    elif isinstance(action.type, Number) and not action.nargs:
        param.attrib |= {"type": "integer" if action.type.kind is int else "float", "value": default}
        bounds = {"min": action.type.low, "max": action.type.high}
        param.attrib |= {name: str(bound) for name, bound in bounds.items() if bound is not None} | optional
    else:
        param.attrib |= {"type": "text", "value": default, "optional": str(not default).lower()}
        if isinstance(action.type, Number):
            number = _NUMBERS[action.type.kind]
            words = {"pattern": f"{number}( +{number})* *", "message": "Give numbers with spaces between them", **words}
        _restrict(param, words["pattern"], words["message"], may_be_empty=not default)
    own_help = re.sub("^(published method|long reads): ", "", action.help).replace(
        "'published' runs the paper's method", "As published"
    )
    param.attrib |= {"label": words["label"], "help": words.get("help") or own_help[0].upper() + own_help[1:]}


def _restrict(param: Element, pattern: str, message: str, may_be_empty: bool) -> None:
    """Let through the characters that a pattern admits after a letter or between digits, and no others."""
    sanitizer = SubElement(param, "sanitizer", invalid_char="")
    valid = SubElement(sanitizer, "valid", initial="string.ascii_letters,string.digits")
    for character in string.punctuation + " ":
        if any(re.fullmatch(pattern, probe.replace("?", character)) for probe in ("a?a", "1?1", "a,?a")):
            SubElement(valid, "add", value=character)
    SubElement(param, "validator", type="regex", message=message).text = f"^({pattern}){'?' * may_be_empty}$"


def _command(flag: str, action: argparse.Action, variable: str) -> list[str]:
    if action.nargs == 0:
        return [variable]
    if action.nargs:
        separator = "','" if action.choices else ""
        lines = [flag, *_block(f"for $word in str({variable}).split({separator})", ["'$word'"])]
    else:
        lines = [f"{flag}='{variable}'"]
    if runner.default_text(action):
        return lines
    # A number may be 0, which would count as false.
    is_number = isinstance(action.type, Number) and not action.nargs
    return _block(f"if str({variable})" if is_number else f"if {variable}", lines)


def _block(head: str, lines: list[str]) -> list[str]:
    return [f"#{head}", *(_INDENT + line for line in lines), f"#end {head.split()[0]}"]


def options_macros() -> str:
    forms = yaml.safe_load((HERE / "forms.yml").read_text())
    shared = forms.pop("shared")
    root = Element("macros")
    root.append(ElementTree.Comment(" Written by galaxy/generate.py. Edit galaxy/forms.yml or the tool instead. "))
    SubElement(root, "token", name="@TOOL_VERSION@").text = __version__
    for tool, entries in forms.items():
        name = f"{tool.replace('-', '_')}_options"
        token = SubElement(root, "token", name=f"@{name.upper()}@")
        lines = Form(tool, shared).add(SubElement(root, "xml", name=name), entries)
        token.text = "".join(f"\n{_INDENT * 2}{line}" for line in lines) + f"\n{_INDENT}"
    ElementTree.indent(root, _INDENT)
    text = ElementTree.tostring(root, "unicode").replace(" />", "/>")
    return re.sub(r'(_OPTIONS@">)(.*?)(</token>)', r"\1<![CDATA[\2]]>\3", text, flags=re.S) + "\n"


def generated_files() -> dict[Path, str]:
    suffix = ElementTree.parse(WRAPPERS / "macros.xml").findtext("token[@name='@VERSION_SUFFIX@']")
    files = {WRAPPERS / "options.xml": options_macros()}
    for workflow in HERE.glob("workflows/*.gxwf.yml"):
        files[workflow] = re.sub(r"(tool_version: ).*", rf"\g<1>{__version__}+galaxy{suffix}", workflow.read_text())
    return files


if __name__ == "__main__":
    for path, content in generated_files().items():
        path.write_text(content)
