"""The output folder of methyl-run: one run at a time, and no result that belongs to an earlier one."""

import fcntl
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from infometh.core.errors import OutputError
from infometh.formats.results import PREVIOUS
from infometh.pipeline.jobs import Job

# What people open and pass on. Intermediate files are simply replaced when they are out of date.
_RESULTS = (
    "report.html", "dmrs.tsv", "genes.tsv", "dmgs.tsv", "sites.tsv", "confirmed_sites.tsv", "dimp_density.tsv",
    "genes.rnk", "igv_session.xml", "infometh_mqc.json", "figures",
)  # fmt: skip


def require_usable(folder: Path, jobs: Sequence[Job], inputs: Sequence[Path]) -> None:
    """Refuse a folder in which this run would replace or move one of its own inputs."""
    if folder.exists() and not folder.is_dir():
        raise OutputError(f"{folder} is a file. Give a folder for the results.")
    written = [folder / name for name in _RESULTS] + [path for job in jobs for path in job.outputs]
    places = {Path(os.path.realpath(path)) for path in written}
    for path in inputs:
        real = Path(os.path.realpath(path))
        if not places.isdisjoint([real, *real.parents]):
            raise OutputError(f"{path} is an input, but a result would take its place. Choose another folder with -o.")


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Make the folder and keep other runs out of it. It goes again if it stays empty."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    handle = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise OutputError(
                f"Another methyl-run is writing to {folder}. Wait for it, or choose another folder."
            ) from None
        except OSError:
            pass  # some cluster file systems have no locks
        yield
    finally:
        os.close(handle)
        if is_new:
            with suppress(OSError):
                folder.rmdir()


def set_aside(folder: Path, current: Sequence[Job]) -> Path | None:
    """Move results that no job in `current` vouches for to a new folder under previous/, and return that folder."""
    valid = {path for job in current for path in job.outputs}
    outdated = [folder / name for name in _RESULTS if (folder / name).exists() and folder / name not in valid]
    if not outdated:
        return None
    number = 1
    while (place := folder / PREVIOUS / str(number)).exists():
        number += 1
    place.mkdir(parents=True)
    for path in outdated:
        path.rename(place / path.name)
    return place
