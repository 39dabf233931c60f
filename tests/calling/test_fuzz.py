import os
import subprocess
import sys
from pathlib import Path

OUT_OF_RANGE = """
import numpy as np
from infometh.calling.byte_access import u8
u8(np.zeros(4, np.uint8), -1)
"""


def test_mutated_inputs_never_crash_hang_or_read_out_of_range():
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "PYTHONPATH": str(Path(__file__).parents[1])}

    def python(*arguments):
        return subprocess.run([sys.executable, *arguments], env=checked, capture_output=True, text=True, timeout=600)

    assert "IndexError" in python("-c", OUT_OF_RANGE).stderr, "the kernels run without bounds checks"
    done = python("-W", "error::RuntimeWarning", "-m", "calling.fuzz", "150", "0")
    assert done.returncode == 0, done.stderr
    for parser in ("records", "mm tags", "pat", "fasta", "mask"):
        assert f"{parser} accepted" in done.stdout
        assert f"{parser} refused" in done.stdout
