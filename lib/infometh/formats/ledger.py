"""Telling our files from the user's, in a folder where a tool chooses the names."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from isal import isal_zlib

from infometh.core.errors import some_of

# A line per file written: checksum, size and name. It is only appended to, so tools can share a folder.
LEDGER = ".infometh-files"
PREVIOUS = "previous"


def entries(folder: Path) -> list[str]:
    return (folder / LEDGER).read_text(errors="replace").splitlines() if (folder / LEDGER).exists() else []


def listed_files(folder: Path) -> list[Path]:
    names = {entry.split(" ", 2)[-1] for entry in entries(folder)}
    return sorted(path for path in folder.glob("*") if path.name in names)


def is_foreign(path: Path) -> bool:
    """Whether a file is there that we did not write, or that has changed since."""
    return path.is_file() and _entry(path, path.name) not in entries(path.parent)


def enter(path: Path, content: Path) -> None:
    """Record that `content` is about to get the name `path`."""
    if (entry := _entry(content, path.name)) not in entries(path.parent):
        # The ledger may be a colleague's. Without its entry, the file is just set aside next time.
        with suppress(PermissionError), open(path.parent / LEDGER, "a") as ledger:
            ledger.write(entry + "\n")


def _entry(content: Path, name: str) -> str:
    checksum = 0
    with open(content, "rb") as stream:
        while block := stream.read(1 << 20):
            checksum = isal_zlib.crc32(block, checksum)
        return f"{checksum:08x} {stream.tell()} {name}"


def set_aside(folder: Path, paths: Sequence[Path]) -> str:
    """Move files from a folder to a new one under previous/, and return a sentence that says so."""
    number = 1
    while (place := folder / PREVIOUS / str(number)).exists():
        number += 1
    names = [path.relative_to(folder) for path in paths]
    for name in names:
        (place / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(folder / name, place / name)
    return f"Earlier files were moved to {place}: {some_of(names)}."
