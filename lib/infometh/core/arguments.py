"""Arguments that are paths, or that take one value or several."""

import os
from collections.abc import Sequence
from typing import Any

PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]


def as_list(value: Any) -> list[Any]:
    """None, one name or path, or several, as a list."""
    return [] if value is None else [value] if isinstance(value, str | os.PathLike) else list(value)
