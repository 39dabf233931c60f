"""What the command line's parser does for the tools, done for callers from Python."""

import functools
import inspect
import math
import numbers
import os
import types
import typing
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from infometh.core.errors import SettingError, require_range


def as_declared(step: Callable[..., Any], arguments: Sequence[Any], settings: dict[str, Any]) -> dict[str, Any]:
    """The arguments of a call by name, in the types that `step` declares: 3e6 as an int, one value as a list."""
    given = inspect.signature(step).bind(*arguments, **settings).arguments
    hints = typing.get_type_hints(step)
    converted = {name: _converted(name, value, _alternatives(hints[name])) for name, value in given.items()}
    if converted.get("threads") is not None:
        require_range("threads", converted["threads"], 1)
    return converted


def _alternatives(hint: Any) -> tuple[Any, ...]:
    return typing.get_args(hint) if typing.get_origin(hint) in (types.UnionType, typing.Union) else (hint,)


def _converted(name: str, value: Any, allowed: tuple[Any, ...]) -> Any:
    if value is None and type(None) in allowed:
        return None
    item_hint = next((typing.get_args(hint)[0] for hint in allowed if typing.get_origin(hint) is Sequence), None)
    if item_hint is not None:
        convert_item = functools.partial(_converted, name, allowed=_alternatives(item_hint))
        if isinstance(value, Iterable) and not isinstance(value, str):
            return [convert_item(item) for item in value]
        return value if str in allowed else [convert_item(value)]
    if int in allowed or float in allowed:
        return _number(name, value, is_whole=float not in allowed)
    if str in allowed and os.PathLike[str] in allowed and not isinstance(value, str | os.PathLike):
        raise SettingError(f"{name} cannot be a {type(value).__name__}. Give the path of one file or folder.")
    return value


def _number(name: str, value: Any, is_whole: bool) -> Any:
    if not isinstance(value, numbers.Real) or (is_whole and not float(value).is_integer()):
        raise SettingError(f"{name} cannot be {value!r}. Give a {'whole ' * is_whole}number.")
    return math.floor(value) if is_whole else value
