"""Writing outputs so that they are whole or absent, and the scratch files beside them."""

import io
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import BinaryIO, Self

from infometh.core.arguments import PathLike
from infometh.core.errors import OutputError


def scratch_folder(output: PathLike) -> Path | None:
    """Temporary files go beside the output, where there is room for data; /tmp is often small or held in memory."""
    return None if _is_stream(output) else Path(os.path.realpath(output)).parent


def _is_stream(path: PathLike) -> bool:
    return os.path.exists(path) and not os.path.isfile(path)


class _ScratchFile(io.BufferedRandom):
    def close(self) -> None:
        # On a full disk the last flush fails too. Nobody needs those bytes, and the first error is the one to tell.
        with suppress(OSError):
            super().close()


def scratch_file(folder: PathLike | None = None) -> BinaryIO:
    """A temporary file without a name, so that nothing stays behind after a kill."""
    return _ScratchFile(tempfile.TemporaryFile(dir=folder, buffering=0))


class Outputs:
    """The files that one step writes. They all get their names when the step succeeds; otherwise none does."""

    def __init__(self, inputs: Iterable[PathLike | None] = ()) -> None:
        self._inputs = {os.path.realpath(path) for path in inputs if path is not None}
        self._staged: dict[Path, Path] = {}
        self._new_folders: list[Path] = []

    def stage(self, path: PathLike) -> Path:
        """Reserve `path` and return the empty temporary file to write in its place."""
        is_stream = _is_stream(path)
        target = Path(path if is_stream else os.path.realpath(path))
        if str(target) in self._inputs:
            raise OutputError(f"{path} is also an input and would be overwritten. Choose another output name.")
        if target in self._staged:
            raise OutputError(f"{path} is named for two outputs. Give each its own name.")
        if target.is_dir():
            raise OutputError(f"{path} is a folder. Give a file name.")
        folder = Path(tempfile.gettempdir()) if is_stream else target.parent
        temporary = folder / f".{target.name[:100]}.{secrets.token_hex(4)}.partial"
        try:
            self._new_folders += reversed([parent for parent in temporary.parents if not parent.exists()])
            folder.mkdir(parents=True, exist_ok=True)
            temporary.touch(exist_ok=False)
        except OSError as error:
            raise OutputError(f"{path} cannot be written ({error.strerror}). Choose another place.") from error
        self._staged[target] = temporary
        return temporary

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        try:
            if error is None:
                self._publish()
        finally:
            for temporary in self._staged.values():
                temporary.unlink(missing_ok=True)
        if error is not None:
            for folder in reversed(self._new_folders):
                with suppress(OSError):
                    folder.rmdir()

    def _publish(self) -> None:
        for target, temporary in self._staged.items():
            if _is_stream(target):  # /dev/stdout or a named pipe must not be replaced
                with open(temporary, "rb") as source, open(target, "wb") as sink:
                    shutil.copyfileobj(source, sink)
            else:
                temporary.replace(target)
