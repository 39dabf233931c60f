"""Arguments that are paths, or that take one value or several."""

import os
import re
from collections.abc import Sequence
from typing import Any

PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]


def as_list(value: Any) -> list[Any]:
    """None, one name or path, or several, as a list."""
    return [] if value is None else [value] if isinstance(value, str | os.PathLike) else list(value)


def natural_key(name: str) -> list[tuple[str, int]]:
    """Sorts chr2 before chr10."""
    return [*((text, int(digits or -1)) for text, digits in re.findall(r"(\D*)([0-9]{0,18})", name)), (name, 0)]
