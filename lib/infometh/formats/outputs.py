"""Writing outputs so that they are whole or absent, and the scratch files beside them."""

import io
import os
import re
import secrets
import shutil
import tempfile
import zlib
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import BinaryIO

from infometh.core.arguments import PathLike
from infometh.core.errors import OutputError
from infometh.core.outcome import Alert
from infometh.formats import bgzf, ledger

MOVED_ASIDE = "moved-aside"
_PID_NAMESPACE = "/proc/self/ns/pid"


def destination(path: PathLike) -> Path | int:
    """Where an output goes: a path without links, or for -, /dev/stdout and the like an open file descriptor."""
    if os.fspath(path) == "-":
        return 1
    # Following such a link to its end would lead to the log that the shell appends to.
    link, seen = Path(path), set()
    while link not in seen:
        seen.add(link)
        folder = Path(os.path.realpath(link.parent))
        if folder == Path("/dev/fd").resolve() and link.name.isdecimal() and link.exists():
            return int(link.name)
        link = folder / (link.readlink() if link.is_symlink() else link.name)
    return Path(os.path.realpath(link))


def _is_stream(target: Path | int) -> bool:
    """Descriptors, pipes and devices are written to, and never replaced."""
    return isinstance(target, int) or (target.exists() and not target.is_file())


def scratch_folder(output: PathLike) -> Path | None:
    """Temporary files go beside the output, where there is room for data; /tmp is often small or held in memory."""
    return None if _is_stream(destination(output)) else Path(os.path.realpath(output)).parent


def require_folder(path: PathLike) -> None:
    if os.fspath(path) == "-" or (os.path.exists(path) and not os.path.isdir(path)):
        raise OutputError(f"{path} is a file or stream, and cannot hold several outputs. Give a folder.")


def partial_suffix() -> str:
    """The end of a hidden temporary name. It tells a later run whether the writer is still alive."""
    return f".{_pid_space()}-{os.getpid()}.partial"


def clear_partials(folder: Path, reserved: Iterable[str] = ()) -> None:
    """Remove what killed runs left. Writers on other hosts count as alive, unless the name is `reserved` by a lock."""
    prefixes = tuple(f".{name[:100]}." for name in reserved)
    for path in folder.glob(".*.partial"):
        writer = re.search(rf"\.{_pid_space()}-(\d+)\.partial$", path.name)
        is_abandoned = _has_ended(int(writer[1])) if writer else path.name.startswith(prefixes)
        if is_abandoned:
            with suppress(OSError):  # another user's, or another run was quicker
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def _pid_space() -> str:
    """Where our process ids mean something: on this host and, in a container, in its own range of ids."""
    namespace = os.readlink(_PID_NAMESPACE) if os.path.islink(_PID_NAMESPACE) else ""
    return f"{zlib.crc32(os.fsencode(os.uname().nodename + namespace)):08x}"


def _has_ended(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


class _ScratchFile(io.BufferedRandom):
    def close(self) -> None:
        # On a full disk the last flush fails too. Nobody needs those bytes, and the first error is the one to tell.
        with suppress(OSError):
            super().close()


def scratch_file(folder: PathLike | None = None) -> BinaryIO:
    """A temporary file without a name, so that nothing stays behind after a kill."""
    return _ScratchFile(tempfile.TemporaryFile(dir=folder, buffering=0))


class Outputs(AbstractContextManager["Outputs"]):
    """The files that one step writes. They all get their names when the step succeeds; otherwise none does."""

    def __init__(self, inputs: Iterable[PathLike | None] = ()) -> None:
        self._inputs = {os.path.realpath(path) for path in inputs if path is not None}
        self._staged: dict[Path | int, Path] = {}
        self._new_folders: list[Path] = []
        self._chosen: dict[Path, list[Path]] = {}
        self.warnings: list[Alert] = []

    def spare(self, inputs: Iterable[PathLike]) -> None:
        """Inputs that became known only after outputs were staged, such as those that a sheet lists."""
        for path in inputs:
            if Path(os.path.realpath(path)) in self._staged:
                raise OutputError(f"{path} is also an input and would be overwritten. Choose another output name.")

    def choose_names_in(self, folder: PathLike) -> None:
        """The user did not name what is staged there from now on, so their files of those names are kept."""
        require_folder(folder)
        self._chosen.setdefault(Path(folder), [])

    def stage(self, path: PathLike) -> Path:
        """Reserve `path` and return the empty temporary file to write in its place."""
        path, target = Path(path), destination(path)
        if str(target) in self._inputs:
            raise OutputError(f"{path} is also an input and would be overwritten. Choose another output name.")
        if isinstance(target, Path) and target.is_dir():
            raise OutputError(f"{path} is a folder. Give a file name.")
        if path.parent in self._chosen and not _is_stream(target):
            self._chosen[path.parent].append(path)
            target = path.parent.resolve() / path.name  # a link of that name is not followed
        if target in self._staged:
            raise OutputError(f"{path} is named for two outputs. Give each its own name.")
        file = target if isinstance(target, Path) and not _is_stream(target) else Path(tempfile.gettempdir(), "stream")
        folder = file.parent
        if not any(other.parent == folder for other in self._staged.values()):
            clear_partials(folder)
        temporary = folder / f".{file.name[:100]}.{secrets.token_hex(4)}{partial_suffix()}"
        try:
            self._new_folders += reversed([parent for parent in temporary.parents if not parent.exists()])
            folder.mkdir(parents=True, exist_ok=True)
            temporary.touch(exist_ok=False)
        except OSError as error:
            raise OutputError(f"{path} cannot be written ({error.strerror}). Choose another place.") from error
        self._staged[target] = temporary
        return temporary

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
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
        for folder, paths in self._chosen.items():
            if foreign := [path for path in paths if ledger.is_foreign(path)]:
                self.warnings.append(Alert(MOVED_ASIDE, ledger.set_aside(folder, foreign)))
            for path in paths:
                ledger.enter(path, self._staged[folder.resolve() / path.name])
        # Streams come last, so that a closed pipe costs no file.
        for target, temporary in sorted(self._staged.items(), key=lambda item: _is_stream(item[0])):
            if isinstance(target, Path) and not _is_stream(target):
                temporary.replace(target)
            else:
                with open(temporary, "rb") as source, open(target, "wb", closefd=isinstance(target, Path)) as sink:
                    shutil.copyfileobj(source, sink)


class GrowingFile:
    """A staged file, in BGZF if its name ends so. Threads may pack its pieces, which are appended in order."""

    def __init__(self, outputs: Outputs, path: PathLike, bgzf_ending: str = ".gz") -> None:
        self.path, self.is_compressed = outputs.stage(path), os.fspath(path).lower().endswith(bgzf_ending)

    def pack(self, text: bytes | memoryview) -> bytes | memoryview:
        return bgzf.compress(text) if self.is_compressed else text

    def append(self, packed: Iterable[bytes | memoryview]) -> None:
        with open(self.path, "ab") as stream:
            stream.writelines(packed)

    def finish(self) -> None:
        self.append([bgzf.END_OF_FILE] if self.is_compressed else [])
