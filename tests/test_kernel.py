import os
import runpy
import subprocess
import sys

import pytest

from infometh.core import kernel as cache

SOURCE = "from infometh.kernel import kernel\n@kernel\ndef shifted(x):\n    return x + OFFSET\n"


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """An installation, a home folder and a /tmp of the test's own."""
    for name in ("package", "home", "tmp"):
        (tmp_path / name).mkdir()
    (tmp_path / "shifted.py").write_text(SOURCE)
    monkeypatch.setattr(cache, "PACKAGE", tmp_path / "package")
    monkeypatch.setattr(cache, "MACHINE_TEMP", tmp_path / "tmp")
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    return tmp_path


def load(folders, offset=1):
    return runpy.run_path(str(folders / "shifted.py"), {"OFFSET": offset}, "__main__")["shifted"]


def is_reused(folders):
    """Run the kernel as a new process would."""
    shifted = load(folders)
    assert shifted(2) == 3
    return bool(shifted.stats.cache_hits)


def block(path):
    """Stop a folder from being made, also by root."""
    path.touch()


def kept(folder):
    return list(folder.rglob("*.kernel"))


def test_kernels_are_kept_in_the_installation_alone(folders):
    assert [is_reused(folders), is_reused(folders)] == [False, True]
    assert kept(folders) == kept(folders / "package")


def test_each_signature_has_its_own_code(folders):
    assert load(folders)(2) == 3
    assert load(folders)(0.5) == 1.5


def test_numba_cache_dir_comes_first(folders, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(folders / "chosen"))
    assert [is_reused(folders), is_reused(folders)] == [False, True]
    assert kept(folders) == kept(folders / "chosen")


def test_jobs_with_a_new_home_each_share_kernels(folders, monkeypatch):
    block(folders / "package" / "__pycache__")
    assert not is_reused(folders)
    monkeypatch.setenv("HOME", str(folders / "next-job"))
    assert is_reused(folders)


def test_machines_with_one_home_share_kernels(folders, monkeypatch):
    block(folders / "package" / "__pycache__")
    assert not is_reused(folders)
    monkeypatch.setattr(cache, "MACHINE_TEMP", folders / "next-machine")
    assert is_reused(folders)


def test_a_kernel_runs_with_nowhere_to_keep_it(folders):
    for path in ("package/__pycache__", "home/.cache", f"tmp/infometh-kernels-{os.geteuid()}"):
        block(folders / path)
    assert [is_reused(folders), is_reused(folders)] == [False, False]


def give_away(path):
    if os.geteuid() != 0:
        pytest.skip("only root can give a file away")
    os.chown(path, 54321, -1)


def replace_with_link(path):
    path.symlink_to(path.rename(path.with_name("moved")))


@pytest.mark.parametrize("spoil", [lambda path: path.chmod(0o775), give_away, replace_with_link])
@pytest.mark.parametrize("what", ["file", "folder"])
def test_code_that_another_user_could_have_written_is_not_loaded(folders, spoil, what):
    is_reused(folders)
    [file] = kept(folders)
    spoil(file if what == "file" else file.parent)
    assert not is_reused(folders)


def test_a_damaged_file_is_replaced(folders):
    is_reused(folders)
    [file] = kept(folders)
    file.write_bytes(file.read_bytes()[:500])
    assert [is_reused(folders), is_reused(folders)] == [False, True]


def test_a_change_in_another_file_reaches_the_caller(folders):
    caller = folders / "caller.py"
    caller.write_text("from infometh.kernel import kernel\n@kernel\ndef twice(x):\n    return 2 * shifted(x)\n")
    for offset in (1, 5):
        assert runpy.run_path(str(caller), {"shifted": load(folders, offset)})["twice"](0) == 2 * offset


@pytest.mark.parametrize(("processor", "is_shared"), [("generic", True), ("x86-64", False)])
def test_only_portable_code_is_taken_from_another_processor(folders, monkeypatch, processor, is_shared):
    if not is_shared and os.uname().machine != "x86_64":
        pytest.skip("names an x86 processor")
    script = f"import runpy; runpy.run_path({str(folders / 'shifted.py')!r}, {{'OFFSET': 1}}, '__main__')['shifted'](2)"
    elsewhere = {"NUMBA_CPU_NAME": processor, "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(folders / "built")}
    subprocess.run([sys.executable, "-c", script], env=os.environ | elsewhere, check=True)
    assert len(kept(folders)) == 1
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(folders / "built"))
    assert is_reused(folders) == is_shared
