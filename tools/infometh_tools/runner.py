"""What every executable shares: parsing, progress, messages, exit codes and --summary.

The tool `ising-fit` is the module ising_fit here. Its options become the keyword arguments of the function
infometh.steps.ising_fit.ising_fit, which is imported only after they are parsed.
"""

import argparse
import difflib
import errno
import gc
import importlib
import json
import os
import re
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from infometh.core.errors import InfomethError, OutputError, SettingError, some_of
from infometh.core.outcome import Summary
from infometh.core.progress import Progress, no_progress
from infometh.steps import step_of
from infometh.version import __version__

TOOLS = (
    "cpg-scan", "call-methylation", "ising-fit", "gu-stats", "jsd-diff", "dmr-call", "gene-rank",
    "hellinger-weibull", "dimp-roc", "dmg-glm", "site-test", "dimp-profile", "net-enrich",
    "methyl-sim", "methyl-report", "methyl-run",
)  # fmt: skip

BAD_DATA, BAD_USAGE, INTERRUPTED = 1, 2, 130
_SUMMARY_START = b'{\n  "tool": '


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        unknown = re.match(r"unrecognized arguments:.*? (--[\w-]+)", message)
        raise SettingError(f"{message}. {self._advice(unknown[1]) if unknown else ''}See {self.prog} --help.")

    def _advice(self, option: str) -> str:
        if self.prog == "methyl-run":
            tools = [tool for tool in TOOLS if tool != "methyl-sim"]
            if owners := [tool for tool in tools if option in build_parser(tool)._option_string_actions]:
                return f"{option} belongs to {some_of(owners)}: write --set '{owners[0]} {option} ...'. "
        similar = difflib.get_close_matches(option, self._option_string_actions, 1, cutoff=0.75)
        return f"Did you mean {similar[0]}? " if similar else ""


class _HelpFormatter(argparse.RawDescriptionHelpFormatter):
    def _get_help_string(self, action: argparse.Action) -> str:
        default = default_text(action)
        return f"{action.help} (default: {default})" if default else action.help or ""


def default_text(action: argparse.Action) -> str:
    """An option's default as a user would type it; empty if there is none worth showing."""
    if action.default is None or action.default is argparse.SUPPRESS or action.nargs == 0:
        return ""
    return " ".join(map(str, action.default)) if isinstance(action.default, list | tuple) else str(action.default)


def build_parser(tool: str) -> Parser:
    module = importlib.import_module(f"infometh_tools.{tool.replace('-', '_')}")
    parser = Parser(
        prog=tool,
        description=module.__doc__,
        epilog=f"example:\n  {module.EXAMPLE}",
        formatter_class=_HelpFormatter,
        allow_abbrev=False,
    )
    module.add_arguments(parser)
    parser.add_argument(
        "--summary", type=Path, metavar="FILE.json", help="write what was read, kept, dropped and fitted"
    )
    parser.add_argument("--version", action="version", version=f"{tool} {__version__}")
    return parser


def run(tool: str, argv: Sequence[str] | None = None) -> int:
    """Run a tool and return its exit code. An unexpected exception is a bug and keeps its traceback."""
    try:
        summary = _run_step(tool, vars(build_parser(tool).parse_args(argv)))
    except InfomethError as error:
        _say(tool, f"error: {error}")
        return BAD_USAGE if isinstance(error, SettingError) else BAD_DATA
    except OSError as error:
        _say(tool, f"error: {_explained(error)}")
        return BAD_DATA
    except MemoryError:
        _say(tool, "error: out of memory. Give the job more, or use fewer --threads.")
        return BAD_DATA
    except KeyboardInterrupt:
        how = " The same command continues the run." * (tool == "methyl-run")
        _say(tool, f"interrupted; unfinished outputs were removed.{how}")
        return INTERRUPTED
    for warning in summary.get("warnings", ()):
        _say(tool, f"warning: {warning}")
    for note in summary.get("notes", ()):
        _say(tool, note)
    return 0


def main(tool: str) -> NoReturn:
    """The entry point of an executable."""
    # Idle BLAS threads spin, and --threads is a promise to the scheduler.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Importing numba makes so many objects that collecting them would be a good part of a short run.
    gc.set_threshold(200_000)
    code = run(tool)
    gc.freeze()
    sys.exit(code)


def _explained(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return (
            f"The output cannot be written ({os.strerror(error.errno)}). Free some space beside it and in the "
            "temporary folder (TMPDIR), or write elsewhere."
        )
    return f"{error.filename}: {error.strerror}. Check the path." if error.filename else f"{error}. Check the path."


def _run_step(tool: str, settings: dict[str, Any]) -> Summary:
    import inspect

    from infometh.formats.outputs import Outputs
    from infometh.formats.tables.header import plain

    step = step_of(tool)
    summary_path = settings.pop("summary")
    values = [item for value in settings.values() for item in (value if isinstance(value, list) else [value])]
    _require_free(summary_path, [value for value in values if isinstance(value, Path)])
    with Outputs() as outputs, _progress_bar() as progress:
        summary_file = outputs.stage(summary_path) if summary_path else None
        if "progress" in inspect.signature(step).parameters:
            settings["progress"] = progress
        summary = step(**settings)
        if summary_file:
            _require_free(summary_path)
            record = {"tool": tool, "version": __version__, **plain(summary)}
            summary_file.write_text(json.dumps(record, indent=2) + "\n")
    return summary


def _require_free(summary: Path | None, others: Sequence[Path] = ()) -> None:
    """A step also reads and writes files that no option names, so a summary replaces nothing but a summary."""
    if summary is None:
        return
    if os.path.realpath(summary) in map(os.path.realpath, others):
        raise OutputError(f"{summary} is given for --summary and for another file. Give the summary its own name.")
    if summary.is_file():
        with open(summary, "rb") as stream:
            if not _SUMMARY_START.startswith(stream.read(len(_SUMMARY_START))):
                raise OutputError(f"{summary} is not a summary and would be overwritten. Give --summary another name.")


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield no_progress
        return
    from tqdm import tqdm

    # The task comes last, so that the bar keeps its place and width when the task changes.
    layout = "{percentage:3.0f}% |{bar:20}| {elapsed}, {remaining} left  {desc}"
    with tqdm(total=1.0, bar_format=layout, leave=False, delay=0.5, smoothing=0, miniters=0) as bar:

        def show(task: str, share: float) -> None:
            if share < bar.n:
                bar.reset()
            bar.set_description_str(_one_line(task), refresh=False)
            bar.update(min(share, 1.0) - bar.n)

        yield show


def _say(tool: str, message: str) -> None:
    print(f"{tool}: {_one_line(message)}", file=sys.stderr)


def _one_line(text: str) -> str:
    """Text from a file must not add lines or steer the terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
