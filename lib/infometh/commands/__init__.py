"""A module per tool, which declares its options. Nothing here imports a heavy library, so --help is instant."""

import importlib
import os

from infometh.commands.base.command import Command
from infometh.commands.base.shared import TASKS
from infometh.core.errors import require_choice

TOOLS = sorted(
    name.removesuffix(".py").replace("_", "-")
    for name in os.listdir(__path__[0])
    if name.endswith(".py") and name[0].isalpha()
)


def command_of(tool: str) -> type[Command]:
    require_choice("The tool", tool, TOOLS)
    module = importlib.import_module(f"{__name__}.{tool.replace('-', '_')}")
    return getattr(module, tool.title().replace("-", ""))


def all_commands() -> list[type[Command]]:
    """By task, and within a task in the order of use."""
    return sorted(map(command_of, TOOLS), key=lambda command: (TASKS.index(command.place[0]), command.place[1]))
