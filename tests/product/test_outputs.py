"""No tool loses a file that it was not asked to write, and streams stay streams."""

import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import infometh
from infometh.formats.ledger import LEDGER
from infometh.formats.outputs import Outputs
from infometh.formats.results import find_results

MINE = b"my own work\n"
SMALL = {"genome_size": 100_000, "controls": 1, "treatments": 1, "depth": 8}
SCAN = "cpg-scan genome.fa"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    infometh.methyl_sim(folder, **SMALL)
    return folder


def run(study, output, **options):
    options = {"genome": study / "genome.fa", "threads": 1, "branch": "ising", "tracks": True} | options
    return infometh.methyl_run(study / "samples.csv", output, **options)


@pytest.fixture(scope="module")
def finished(study, tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    run(study, folder)
    return folder


@pytest.fixture
def again(finished, tmp_path):
    return Path(shutil.copytree(finished, tmp_path / "results"))


def put(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(MINE)
    return path


def mine_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file() and path.read_bytes() == MINE}


@pytest.fixture
def shell(tmp_path):
    (tmp_path / "genome.fa").write_text(">chr1\n" + "ACGT" * 50_000 + "\n")  # its CpGs overfill a pipe
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "TMPDIR": str(tmp_path)}

    def call(script):
        command = ["bash", "-o", "pipefail", "-c", script]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=120)

    return call


@pytest.mark.parametrize("output", ["-", "/dev/stdout", "/dev/fd/1", "link"])
def test_standard_output_is_appended_to(shell, tmp_path, output):
    put(tmp_path / "log")
    (tmp_path / "link").symlink_to("/dev/stdout")
    infometh.cpg_scan(tmp_path / "genome.fa", tmp_path / "table")
    assert shell(f"{SCAN} -o {output} >> log").returncode == 0
    assert (tmp_path / "log").read_bytes() == MINE + (tmp_path / "table").read_bytes()
    assert sorted(os.listdir(tmp_path)) == ["genome.fa", "link", "log", "table"]


def test_a_summary_can_go_to_a_log_but_not_into_the_table(shell, tmp_path):
    put(tmp_path / "log")
    shell(f"{SCAN} -o table --summary /dev/stdout >> log")
    assert json.loads((tmp_path / "log").read_bytes().removeprefix(MINE))["tool"] == "cpg-scan"
    refused = shell(f"{SCAN} -o - --summary /dev/stdout")
    assert (refused.returncode, refused.stdout) == (1, "")


def test_a_closed_pipe_is_silent(shell, tmp_path):
    result = shell(f"{SCAN} -o - | head -c 2")
    assert (result.returncode, result.stdout, result.stderr) == (141, "##", "")
    assert os.listdir(tmp_path) == ["genome.fa"]


def test_a_closed_pipe_costs_no_file(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    with pytest.raises(BrokenPipeError), Outputs() as outputs:
        for name in (f"/dev/fd/{writer}", tmp_path / "file"):
            outputs.stage(name).write_bytes(MINE)
    os.close(writer)
    assert mine_in(tmp_path) == {"file"}


def test_named_pipes_and_links_stay_what_they_are(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link").symlink_to("file")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    with Outputs() as outputs:
        for name in ("pipe", "link"):
            outputs.stage(tmp_path / name).write_bytes(MINE)
    assert os.read(reader, 100) == MINE == (tmp_path / "file").read_bytes()
    os.close(reader)
    assert (tmp_path / "pipe").is_fifo() and (tmp_path / "link").is_symlink()


def test_a_stream_is_no_folder(study, refusal, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "Give a folder" in refusal("methyl-sim", "-o", "-")
    assert "Give a folder" in refusal("methyl-run", study / "counts.csv", "-o", "-")


@pytest.mark.parametrize("name", ["design.json", "samples/control1.CX_report.txt.gz", "summaries/dmr-call.json"])
def test_methyl_run_refuses_a_project_that_uses_its_names(study, tmp_path, refusal, name):
    put(tmp_path / "project" / name)
    assert name in refusal(
        "methyl-run", study / "samples.csv", "--genome", study / "genome.fa", "-o", tmp_path / "project"
    )
    assert mine_in(tmp_path / "project") == {name}


def test_reading_the_sheet_alone_keeps_a_design_of_the_user(study, tmp_path):
    put(tmp_path / "design.json")
    with pytest.raises(infometh.OutputError, match="did not make"):
        run(study, tmp_path, stop_after="sheet")


def test_a_rerun_keeps_what_the_user_changed_or_added(study, again):
    changed = {"design.json", "samples/control1.gu.tsv.gz", "summaries/dmr-call.json", "report.html"}
    track, added = "tracks/samples/control1/MML-control1.bed", {"genes.tsv", "figures/figure1.svg"}
    for name in (*changed, track, *added):
        put(again / name)
    summary = run(study, again)
    moved = {f"previous/1/{name}" for name in changed} | {"tracks/samples/control1/previous/1/MML-control1.bed"}
    assert mine_in(again) == added | moved
    assert any("previous/1" in note for note in summary["notes"])
    assert "moved-aside" in summary["warning_codes"]
    assert (again / "previous/1/figures/overview.svg").exists()
    assert "previous" not in (again / "igv_session.xml").read_text()
    assert run(study, again)["ran"] == []


def test_a_folder_without_ledgers_and_checksums_as_0_1_0_left_it_is_taken_over(study, again):
    for ledger in again.rglob(LEDGER):
        ledger.unlink()
    for path in again.glob("summaries/*"):
        record = json.loads(path.read_text())
        del record["state"]["checksums"]
        path.write_text(json.dumps(record))
    assert run(study, again)["up_to_date"] == []
    assert {path.name for path in again.glob("previous/1/*")} >= {"dmrs.tsv", "figures", "design.json"}
    assert not (again / "previous/1/samples").exists()


def test_tracks_replace_only_unchanged_tracks(finished, tmp_path):
    def warnings():
        model = finished / "samples/control1.model.parquet"
        return infometh.gu_stats(model, tmp_path / "gu.tsv", tracks=tmp_path / "tracks")["warnings"]

    (tmp_path / "tracks").mkdir()
    (tmp_path / "tracks/MML-control1.bed").symlink_to(put(tmp_path / "elsewhere"))
    assert "MML-control1.bed" in warnings()[0]
    assert warnings() == []
    edited = (tmp_path / "tracks/NME-control1.bed").read_bytes().replace(b"0.", b"1.")
    (tmp_path / "tracks/NME-control1.bed").write_bytes(edited)
    assert "NME-control1.bed" in warnings()[0]
    assert (tmp_path / "tracks/previous/2/NME-control1.bed").read_bytes() == edited
    assert (tmp_path / "elsewhere").read_bytes() == MINE
    assert {path.parent.name for path in find_results([tmp_path]).bedgraphs} == {"tracks"}


def test_figures_keep_a_file_of_the_same_name(finished, tmp_path):
    put(tmp_path / "overview.svg")
    summary = infometh.methyl_report(finished, tmp_path / "report.html", figures=tmp_path)
    assert mine_in(tmp_path) == {"previous/1/overview.svg"}
    assert "moved-aside" in summary["warning_codes"]


def test_a_new_simulation_keeps_an_edited_sheet(study, tmp_path):
    folder = Path(shutil.copytree(study, tmp_path / "study"))
    put(folder / "samples.csv")
    assert "moved-aside" in infometh.methyl_sim(folder, **SMALL, seed=1)["warning_codes"]
    assert os.listdir(folder / "previous/1") == ["samples.csv"]


def test_inputs_are_told_apart_by_content_and_by_their_path_in_the_sheet(study, tmp_path):
    def reruns(study):
        return "hellinger-weibull" in infometh.methyl_run(study / "counts.csv", study / "out", threads=1)["ran"]

    def write(path, last_line):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(gzip.decompress((study / "control1.CX_report.txt.gz").read_bytes()) + last_line)
        os.utime(path, (0, 0))

    here = Path(shutil.copytree(study, tmp_path / "here"))
    sheet = "sample,group,file\nc,control,{}/c.txt\nt,treatment,treatment1.CX_report.txt.gz\n"
    (here / "counts.csv").write_text(sheet.format("leaf"))
    write(here / "leaf/c.txt", b"chr2\t49999\t+\t9\t0\tCG\tCGA\n")
    assert reruns(here)
    there = here.rename(tmp_path / "there")
    assert not reruns(there)
    for folder in ("leaf", "root"):
        (there / "counts.csv").write_text(sheet.format(folder))
        write(there / folder / "c.txt", b"chr2\t49999\t+\t0\t9\tCG\tCGA\n")
        assert reruns(there)


def test_partial_files_are_cleared_only_once_their_writer_is_dead(tmp_path):
    def partials_after_a_run():
        with Outputs() as outputs:
            outputs.stage(tmp_path / "table")
        return set(tmp_path.glob(".*.partial"))

    on_another_host = put(tmp_path / ".table.0a1b2c3d.00000000-1.partial")
    script = "from infometh.formats.outputs import Outputs; print(Outputs().stage('table'), flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, text=True, **pipes) as writer:
        partial = Path(writer.stdout.readline().strip())
        assert partials_after_a_run() == {partial, on_another_host}
        writer.send_signal(signal.SIGKILL)
    assert partials_after_a_run() == {on_another_host}


def test_methyl_run_clears_partial_files_of_its_own_names_from_any_host(study, again):
    for name in ("control1.calls.parquet", "other.parquet"):
        put(again / f"samples/.{name}.0a1b2c3d.00000000-1.partial")
    run(study, again)
    assert mine_in(again) == {"samples/.other.parquet.0a1b2c3d.00000000-1.partial"}
