"""The kernel cache. These tests need only numba and pytest, so that `make test-numba` can run them on old versions."""

import os
import runpy
import subprocess
import sys
from types import ModuleType

import numba
import numpy as np
import pytest

from infometh.core import kernel as cache

# The kernel makes an array, which needs numba's runtime.
SOURCE = """
import numpy as np
from infometh.core.kernel import kernel

@kernel
def shifted(x):
    return (np.full(1, x) + OFFSET)[0]
"""
JOB = """
import pathlib, runpy, sys
from infometh.core import kernel

folders = pathlib.Path(sys.argv[1])
kernel.PACKAGE = folders / "package"
shifted = runpy.run_path(str(folders / "shifted.py"), {"OFFSET": 1}, "__main__")["shifted"]
assert shifted(2) == 3
print("reused" if shifted.stats.cache_hits else "compiled")
"""

pytestmark = pytest.mark.filterwarnings("error:The kernel cache")


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """An installation and a home folder of the test's own."""
    for name in ("package", "home"):
        (tmp_path / name).mkdir()
    (tmp_path / "shifted.py").write_text(SOURCE)
    monkeypatch.setattr(cache, "PACKAGE", tmp_path / "package")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    cache._warn_once.cache_clear()
    return tmp_path


def load(folders, offset=1):
    return runpy.run_path(str(folders / "shifted.py"), {"OFFSET": offset}, "__main__")["shifted"]


def is_reused(folders):
    """Run the kernel as a new process would."""
    shifted = load(folders)
    assert shifted(2) == 3
    return bool(shifted.stats.cache_hits)


def start_job(folders, **environment):
    command = [sys.executable, "-W", "error::UserWarning", "-c", JOB, folders]
    return subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.PIPE, text=True)


def outcome(job):
    printed, _ = job.communicate()
    assert job.returncode == 0
    return printed.strip()


def block(path):
    """Stop a folder from being made, also by root."""
    path.touch()


def kept(folder):
    return [*folder.rglob("*.kernel"), *folder.rglob("*.partial")]


def test_kernels_are_kept_in_the_installation_alone(folders):
    assert [is_reused(folders), is_reused(folders)] == [False, True]
    assert kept(folders) == list(folders.glob("package/__pycache__/kernels/shifted-*.kernel"))


def test_numba_cache_dir_comes_first(folders, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(folders / "chosen"))
    assert [is_reused(folders), is_reused(folders)] == [False, True]
    assert kept(folders) == kept(folders / "chosen/infometh-kernels")


def test_the_home_folder_comes_last(folders):
    block(folders / "package/__pycache__")
    assert [is_reused(folders), is_reused(folders)] == [False, True]
    assert kept(folders) == kept(folders / "home/.cache/infometh-kernels")


def test_with_nowhere_to_keep_it_a_kernel_is_compiled_each_time(folders):
    block(folders / "package/__pycache__")
    block(folders / "home/.cache")
    assert [is_reused(folders), is_reused(folders)] == [False, False]


@pytest.mark.parametrize(("processor", "is_shared"), [("generic", True), ("x86-64", False)])
def test_only_portable_code_is_taken_from_another_processor(folders, processor, is_shared):
    if not is_shared and os.uname().machine != "x86_64":
        pytest.skip("names an x86 processor")
    assert outcome(start_job(folders, NUMBA_CPU_NAME=processor, NUMBA_CPU_FEATURES="")) == "compiled"
    [file] = kept(folders)
    file.chmod(0o444)
    file.parent.chmod(0o555)
    assert is_reused(folders) == is_shared
    file.parent.chmod(0o755)


def test_jobs_side_by_side_leave_one_file_for_the_next(folders):
    jobs = [start_job(folders) for _ in range(3)]
    assert "compiled" in [outcome(job) for job in jobs]
    assert len(kept(folders)) == 1
    assert outcome(start_job(folders)) == "reused"


def test_each_signature_has_its_own_code(folders):
    assert load(folders)(2) == 3
    assert load(folders)(0.5) == 1.5


@pytest.mark.parametrize("constant", [int, np.atleast_1d], ids=["number", "array"])
def test_a_changed_constant_in_another_file_reaches_the_caller(folders, constant):
    for offset in (1, 5):
        assert twice(folders, load(folders, constant(offset)))(0) == 2 * offset


def test_a_constant_may_be_named_through_its_module(folders):
    (folders / "shifted.py").write_text(SOURCE.replace("OFFSET", "OFFSET.value"))
    constants = ModuleType("infometh.constants")
    for offset in (1, 5):
        constants.value = offset
        assert load(folders, constants)(0) == offset


def test_a_changed_kernel_in_another_file_reaches_the_caller(folders):
    assert twice(folders, load(folders))(0) == 2
    (folders / "shifted.py").write_text(SOURCE.replace("+ OFFSET", "- OFFSET"))
    cache._file_digest.cache_clear()
    assert twice(folders, load(folders))(0) == -2


def twice(folders, shifted):
    caller = folders / "caller.py"
    caller.write_text("from infometh.core.kernel import kernel\n@kernel\ndef twice(x):\n    return 2 * shifted(x)\n")
    return runpy.run_path(str(caller), {"shifted": shifted}, "__main__")["twice"]


DAMAGE = {
    "zeroed block": lambda content: content[:4096] + bytes(4096) + content[8192:],
    "one bit": lambda content: content[:2000] + bytes([content[2000] ^ 1]) + content[2001:],
    "truncated": lambda content: content[:500],
    "empty": lambda content: b"",
    "junk": lambda content: np.random.default_rng(0).bytes(len(content)),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_replaced(folders, damage):
    is_reused(folders)
    [file] = kept(folders)
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    assert [is_reused(folders), is_reused(folders)] == [False, True]
    assert kept(folders) == [file]


def test_the_code_of_another_kernel_is_not_run(folders):
    is_reused(folders)
    [file] = kept(folders)
    load(folders, offset=5)(2)
    [other] = set(kept(folders)) - {file}
    other.replace(file)
    assert not is_reused(folders)


def test_a_damaged_file_does_not_hide_a_later_copy(folders):
    is_reused(folders)
    [file] = kept(folders)
    copy = folders / "home/.cache/infometh-kernels" / file.name
    copy.parent.mkdir(parents=True)
    file.rename(copy)
    file.touch(0o644)
    assert is_reused(folders)


def give_away(path):
    if os.geteuid() != 0:
        pytest.skip("only root can give a file away")
    os.chown(path, 54321, -1)


def open_to_group(path):
    path.chmod(0o664)


def replace_with_link(path):
    path.symlink_to(path.rename(path.with_name("moved")))


@pytest.mark.parametrize("spoil", [give_away, open_to_group, replace_with_link])
def test_code_that_another_user_could_have_written_is_not_loaded(folders, spoil):
    is_reused(folders)
    [file] = kept(folders)
    spoil(file)
    assert not is_reused(folders)


@pytest.mark.parametrize(
    "internal", ["compiler.CompileResult._rebuild", "compiler.CompileResult._reduce", "runtime.rtsys"]
)
def test_a_numba_with_other_internals_runs_kernels_and_warns_once(folders, monkeypatch, internal):
    monkeypatch.delattr(f"numba.core.{internal}")
    with pytest.warns(UserWarning, match="use an older numba") as warned:
        assert [is_reused(folders) for _ in range(3)] == [False] * 3
    assert len(warned) == 1


def test_a_numba_with_no_cache_to_hook_into_runs_kernels(folders, monkeypatch):
    monkeypatch.setattr(numba, "njit", lambda **options: lambda function: function)
    assert load(folders)(2) == 3
