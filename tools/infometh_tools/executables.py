"""The entry points: infometh, and an attribute for each tool, such as dmr_call."""

import difflib
import signal
import sys
from collections.abc import Callable
from functools import partial
from itertools import groupby
from typing import NoReturn

from infometh.commands import TOOLS, all_commands
from infometh.version import __version__
from infometh_tools import runner


def infometh() -> NoReturn:
    first, *rest = sys.argv[1:] or ["--help"]
    if first in TOOLS:
        runner.main(first, rest)
    if first in ("-h", "--help", "--version"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        print(f"infometh {__version__}" if first == "--version" else _tools_by_task())
        sys.exit(0)
    similar = difflib.get_close_matches(first.lower(), TOOLS, 1)
    advice = f"Did you mean {similar[0]}?" if similar else "Run infometh alone to list them."
    runner.say("infometh", f"error: there is no tool {first!r}. {advice}")
    sys.exit(runner.BAD_USAGE)


def _tools_by_task() -> str:
    lines = ["usage: infometh TOOL ...     Each tool also runs by its own name. Try: infometh methyl-run --help"]
    for task, commands in groupby(all_commands(), lambda command: command.place[0]):
        lines += ["", f"{task}:", *(f"  {command.tool:19}{command.purpose}" for command in commands)]
    return "\n".join(lines)


def __getattr__(name: str) -> Callable[[], NoReturn]:
    if name.replace("_", "-") not in TOOLS:
        raise AttributeError(name)
    return partial(runner.main, name.replace("_", "-"))
