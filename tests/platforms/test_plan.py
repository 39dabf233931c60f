"""The jobs in design.json are all that another engine needs."""

import json

from infometh_tools import runner
from platforms.support import SMALL_STUDY, tables_in


def test_the_listed_commands_write_the_bytes_of_methyl_run(run_tool, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_tool("methyl-sim", "-o", ".", *SMALL_STUDY, "--controls", 2, "--treatments", 2, "--references", 1, "--paired")
    header, *rows = (tmp_path / "samples.csv").read_text().splitlines()
    (tmp_path / "samples.csv").write_text(
        "\n".join([f"age,{header}", *(f"{age},{row}" for age, row in enumerate(rows))])
    )
    settings = ["call-methylation --trim 1,2", "dmr-call --bandwidth 600 2400", "site-test"]
    options = ["samples.csv", "--genome", "genome.fa", "--genes", "genes.gtf", "--fdr", 0.1, "--tracks"]
    options += ["--context", "CG", "CHG", *(f"--set={text}" for text in settings)]
    run_tool("methyl-run", *options, "-o", "expected")
    run_tool("methyl-run", *options, "-o", "found", "--stop-after", "checks")

    for job in json.loads((tmp_path / "found/design.json").read_text())["jobs"]:
        assert all((tmp_path / name).exists() for name in job["inputs"])
        assert runner.run(job["tool"], job["arguments"]) == 0
        assert [name for name in job["outputs"] if not (tmp_path / name).is_file()] == job["folders"]
    assert {"confirmed_sites.tsv", "sites.tsv", "dmrs.tsv"} <= tables_in(tmp_path / "expected")
    for name in tables_in(tmp_path / "expected"):
        assert (tmp_path / "found" / name).read_bytes() == (tmp_path / "expected" / name).read_bytes(), name
