"""infometh as many servers have it: neither the installation nor the home folder can be written.

Jobs share their kernels through NUMBA_CACHE_DIR.
"""

import json
import os
import shlex
from pathlib import Path

WATCH = Path(__file__).with_name("watch.py")


class ReadOnlyInstallation:
    """`executables` holds a stand-in for each tool, which runs the real one and records what it compiles."""

    def __init__(self, environment: Path, folder: Path) -> None:
        self.executables, self._records, home = folder / "bin", folder / "records", folder / "home"
        for new in (self.executables, self._records, home):
            new.mkdir(parents=True)
        for locked in (home, *(Path(parent) for parent, _, _ in os.walk(environment))):
            locked.chmod(0o555)
        # Permissions bind root only once it has given up the right to override them.
        limits = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
        # Galaxy empties a job's environment. These settings decide the last digits of results, and the start-up time.
        kept = ("OPENBLAS_", "NPY_", "NUMBA_", "PYTHONPYCACHEPREFIX")
        settings = [f"{name}={value}" for name, value in os.environ.items() if name.startswith(kept)]
        settings += [f"HOME={home}", f"NUMBA_CACHE_DIR={folder / 'kernels'}", "OPENBLAS_NUM_THREADS=1"]
        self.python = [*limits, "env", *settings, *map(str, (environment / "bin/python", WATCH, self._records))]
        for program in (environment / "bin").iterdir():
            if not program.is_symlink() and b"infometh_tools" in program.read_bytes():
                stand_in = self.executables / program.name
                stand_in.write_text(f'#!/bin/sh\nexec {shlex.join([*self.python, str(program)])} "$@"\n')
                stand_in.chmod(0o755)

    def check_compilations(self) -> str:
        """No run may compile a kernel that another had compiled before it started."""
        runs = [json.loads(record.read_text()) for record in self._records.iterdir()]
        runs = [run for run in runs if "--version" not in run["arguments"]]
        assert runs, "no run of a tool was recorded"
        for run in runs:
            known = {kernel for other in runs if other["end"] < run["start"] for kernel in other["kernels"]}
            assert not (again := known.intersection(run["kernels"])), f"{run['arguments'][0]} compiled again: {again}"
        kernels = {kernel for run in runs for kernel in run["kernels"]}
        return f"{len(runs)} runs, of which {sum(bool(run['kernels']) for run in runs)} compiled {len(kernels)} kernels"
