"""Write the lists of tools: the entry points of the package and the Conda recipe, and the Python API's names."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from infometh.commands import TOOLS

PROJECT = Path(__file__).resolve().parents[1]


def relisted(path: Path, *lists: tuple[str, Iterable[str]]) -> str:
    """The file's text, in which each run of lines that match a pattern gives way to new lines."""
    text = path.read_text()
    for pattern, lines in lists:
        text = re.sub(f"(^{pattern}\n)+", "".join(f"{line}\n" for line in lines), text, count=1, flags=re.M)
    return text


def generated_files(tools: Sequence[str] = TOOLS) -> dict[Path, str]:
    classes = {tool.replace("-", "_"): tool.title().replace("-", "") for tool in tools}
    scripts = {name: f"infometh_tools.executables:{name.replace('-', '_')}" for name in ["infometh", *tools]}
    script = ".*infometh_tools.executables:.*"
    lists = {
        "pyproject.toml": [(script, [f'{name} = "{target}"' for name, target in scripts.items()])],
        "containers/recipe/meta.yaml": [(script, [f"    - {name} = {target}" for name, target in scripts.items()])],
        "lib/infometh/__init__.py": [
            (
                "    from infometh.commands.*",
                [f"    from infometh.commands.{name} import {command}" for name, command in classes.items()],
            ),
            (
                r"    \w+ = public_function.*",
                [f"    {name} = public_function({command})" for name, command in classes.items()],
            ),
        ],
    }
    return {PROJECT / name: relisted(PROJECT / name, *own) for name, own in lists.items()}


if __name__ == "__main__":
    for path, text in generated_files().items():
        if text != path.read_text():  # make installs again when pyproject.toml is touched
            path.write_text(text)
