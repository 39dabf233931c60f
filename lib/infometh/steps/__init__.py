"""One file-to-file function per tool."""

import importlib
from collections.abc import Callable

from infometh.core.outcome import Summary


def step_of(tool: str) -> Callable[..., Summary]:
    """The function behind a tool's name, imported only now."""
    name = tool.replace("-", "_")
    step: Callable[..., Summary] = getattr(
        importlib.import_module("infometh.pipeline" if name == "methyl_run" else f"{__name__}.{name}"), name
    )
    return step
