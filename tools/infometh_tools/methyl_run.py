"""Run a whole study: from a sample sheet to DMRs, ranked genes, differentially methylated genes and a report.

The sheet is a CSV with the columns sample, group, file and, for paired designs, pair. A file holds aligned reads or
counts per cytosine; its path is relative to the sheet. A repeated sample name means lanes to merge. Run the same
command again to continue, or to redo only what a changed file or setting touches.
"""

import argparse
import shlex
from pathlib import Path
from typing import Any

from infometh.core.errors import SettingError, require_choice
from infometh.defaults import common
from infometh.defaults import run as defaults
from infometh_tools import options, runner

EXAMPLE = "methyl-run samples.csv --genome genome.fa --genes genes.gtf --control normal --treatment tumour -o results"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sheet", type=Path, metavar="SAMPLES.csv", help="the sample sheet")
    options.add_output(parser, "folder for the results", metavar="DIR")
    options.add_genome(parser, "the genome that the reads were aligned to; count tables can do without")
    options.add_genes(parser, "genes to rank, test and name beside DMRs")
    parser.add_argument("--control", default="control", metavar="NAME", help="the sheet's label for the control group")
    parser.add_argument(
        "--treatment", default="treatment", metavar="NAME", help="the sheet's label for the treatment group"
    )
    parser.add_argument(
        "--branch",
        choices=defaults.BRANCHES,
        default=defaults.BRANCH,
        help="run only the Ising model of reads (informME), or only Methyl-IT",
    )
    parser.add_argument(
        "--context",
        nargs="+",
        choices=common.CONTEXTS,
        help="contexts for Methyl-IT (default: all that count tables have; from reads CG, and CHG and CHH too if "
        "they are methylated)",
    )
    options.add_method(parser, "passed to every tool")
    parser.add_argument(
        "--fdr",
        type=options.FRACTION,
        metavar="Q",
        help="false discovery rate of every tool (default: each tool's own)",
    )
    parser.add_argument("--tracks", action="store_true", help="also write genome browser tracks and an IGV session")
    parser.add_argument(
        "--set",
        dest="settings",
        type=tool_settings,
        action="append",
        metavar="'TOOL OPTIONS'",
        help="options of a single tool, as in --set 'call-methylation --min-mapq 20 --trim 5'; may be repeated. "
        "In a file name, {sample} stands for each sample",
    )
    parser.add_argument(
        "--stop-after",
        choices=defaults.STOPS,
        help="only read the sheet, or check the files too, and write the design to DIR/design.json",
    )
    parser.add_argument(
        "--threads", type=options.Number(int, 1, 1024), metavar="N", help="cores to use (default: all that are allowed)"
    )


def tool_settings(text: str) -> tuple[str, dict[str, Any]]:
    """'TOOL --option value' as the tool's name and the keyword arguments of its step."""
    try:
        tool, *words = shlex.split(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form 'TOOL --option value'") from None
    require_choice("The tool in --set", tool, runner.TOOLS)
    parser = runner.build_parser(tool)
    # Only the options that were typed count: the inputs come from the sheet.
    parser._actions = [action for action in parser._actions if action.option_strings]
    for action in parser._actions:
        action.required, action.default = False, argparse.SUPPRESS
    settings = vars(parser.parse_args(words))
    if not settings and tool != "site-test":
        raise SettingError(f"--set {tool} has no options. Quote them together: --set '{tool} --option value'.")
    return tool, settings


def main() -> None:
    runner.main("methyl-run")
