"""The one decorator that compiles a kernel, and the cache that keeps its machine code between runs.

numba's own cache does not do here: it reads only folders that it can write, fails when there is none, and misses a
change in a kernel or constant that comes from another file.
"""

import hashlib
import os
import pickle
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from infometh.version import __version__

Function = TypeVar("Function", bound=Callable[..., Any])

PACKAGE = Path(__file__).parents[1]
# Not TMPDIR: Galaxy and many schedulers give each job a new one.
MACHINE_TEMP = Path("/tmp")
# The processor name and features of code compiled under NUMBA_CPU_NAME=generic.
ANY_PROCESSOR = ("generic", "")


def kernel(function: Function) -> Function:
    """Compile on first use and keep the machine code on disk.

    Kernels release the GIL, so plain threads run them side by side. fastmath stays off: NaN and infinity carry
    meaning here.
    """
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy")(function)
    dispatcher._cache = _KernelCache(function)
    return cast(Function, dispatcher)


class _KernelCache(NullCache):
    """One file per kernel, signature and processor, named by all that went into it, so that jobs cannot clash."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        system, *processor = context.codegen().magic_tuple()
        for target in ((system, *processor), (system, *ANY_PROCESSOR)):
            name = self._file_name(signature, target)
            for folder in (*_main_folders(), *_spare_folders()):
                with suppress(OSError, EOFError, ImportError, pickle.UnpicklingError):
                    parts = pickle.loads(_read(folder, name))
                    # Only the runtime is needed. Loading the whole compiler would double the time of a short run.
                    rtsys.initialize(context)
                    return CompileResult._rebuild(context, *parts)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # The code holds addresses of this process.
            return
        name = self._file_name(signature, result.codegen.magic_tuple())
        content = dumps(result._reduce())
        if not any(_write(folder, name, content) for folder in _main_folders()):
            # Both, since the home folder may last for one job only and /tmp is seen by one machine only.
            for folder in _spare_folders():
                _write(folder, name, content)

    def _file_name(self, signature: Any, target: tuple[str, ...]) -> str:
        versions = __version__, numba.__version__, np.__version__, sys.implementation.cache_tag
        checks_bounds = os.environ.get("NUMBA_BOUNDSCHECK")
        digest = hashlib.sha256(
            repr((versions, target, checks_bounds, str(signature))).encode() + _file_digest(__file__)
        )
        for ingredient in _ingredients(self.function, set()):
            digest.update(ingredient)
        return f"{self.function.__name__}-{digest.hexdigest()[:32]}.kernel"


def _ingredients(value: Any, seen: set[Any]) -> Iterator[bytes]:
    """What compiling freezes into a kernel: its source, the constants it names and the kernels it calls."""
    value = getattr(value, "py_func", value)
    if isinstance(value, np.ndarray):
        yield repr((value.dtype, value.shape)).encode() + value.tobytes()
    elif isinstance(value, tuple):
        for item in value:
            yield from _ingredients(item, seen)
    elif isinstance(value, int | float | str | bytes | np.generic):
        yield repr(value).encode()
    elif isinstance(value, type):
        yield repr((getattr(value, "_fields", None), getattr(value, "__members__", None))).encode()
    elif hasattr(value, "__code__") and value not in seen:
        seen.add(value)
        yield (
            _file_digest(value.__code__.co_filename) + f"{value.__qualname__}:{value.__code__.co_firstlineno}".encode()
        )
        closure = tuple(cell.cell_contents for cell in value.__closure__ or ())
        named = tuple(_look_up(list(_names(value.__code__)), value.__globals__))
        yield from _ingredients((value.__defaults__, closure, named), seen)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _look_up(names: list[str], namespace: dict[str, Any]) -> Iterator[Any]:
    for name in names:
        value = namespace.get(name)
        if not isinstance(value, ModuleType):
            yield value
        elif value.__name__.partition(".")[0] == "infometh":
            yield from _look_up([other for other in names if other != name], vars(value))


@cache
def _file_digest(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()


def _main_folders() -> list[Path]:
    installed = PACKAGE / "__pycache__" / "kernels"
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    return [Path(chosen, "infometh-kernels"), installed] if chosen else [installed]


def _spare_folders() -> list[Path]:
    """Where a user who cannot write to the installation keeps kernels."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    in_home = [user_cache / "infometh-kernels"] if user_cache.is_absolute() else []
    return [*in_home, MACHINE_TEMP / f"infometh-kernels-{os.geteuid()}"]


@contextmanager
def _open_trusted(path: Path | str, flags: int, folder: int | None = None) -> Iterator[int]:
    """Open what only this user, root or the owner of the installation can have written.

    The check is made on the open descriptor, so nothing can be swapped in after it.
    """
    descriptor = os.open(path, flags | os.O_NOFOLLOW, 0o644, dir_fd=folder)
    try:
        status = os.fstat(descriptor)
        if status.st_uid not in (os.geteuid(), 0, PACKAGE.stat().st_uid) or status.st_mode & 0o022:
            raise PermissionError(f"others can write to {path}")
        yield descriptor
    finally:
        os.close(descriptor)


def _read(folder: Path, name: str) -> bytes:
    with (
        _open_trusted(folder, os.O_DIRECTORY) as directory,
        _open_trusted(name, os.O_RDONLY, directory) as descriptor,
        open(descriptor, "rb", closefd=False) as file,
    ):
        return file.read()


def _write(folder: Path, name: str, content: bytes) -> bool:
    """Whether the file could be kept. Failing costs only a compilation in the next run."""
    partial = f"{uuid.uuid4().hex}.partial"
    with suppress(OSError):
        folder.mkdir(0o755, parents=True, exist_ok=True)
        with _open_trusted(folder, os.O_DIRECTORY) as directory:
            try:
                with (
                    _open_trusted(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, directory) as descriptor,
                    open(descriptor, "wb", closefd=False) as file,
                ):
                    file.write(content)
                os.replace(partial, name, src_dir_fd=directory, dst_dir_fd=directory)
                return True
            except BaseException:
                os.unlink(partial, dir_fd=directory)
                raise
    return False
