"""Files in the wrong place, under the wrong name, or after a visit to a spreadsheet."""

import csv
import shutil

import numpy as np
import pytest

import infometh
from infometh.formats.results import find_results

COUNTS = "control1.CX_report.txt.gz"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    infometh.methyl_sim(folder, genome_size=2e5, controls=1, treatments=1, depth=4, change_widths=1000)
    infometh.site_test(folder / COUNTS, folder.glob("treatment*.gz"), folder / "sites.tsv", threads=np.int64(1))
    return folder


def test_a_bam_in_place_of_text_is_called_a_bam(study, tmp_path, refusal):
    assert "control1.bam is a BAM file" in refusal("cpg-scan", study / "control1.bam", "-o", tmp_path / "out")


@pytest.mark.parametrize("name", ["reads.bam", "genome.fa.gz", "sites.CSV", "sites.xlsx"])
def test_a_table_does_not_take_the_name_of_another_format(study, tmp_path, refusal, name):
    assert "Name it .tsv" in refusal("cpg-scan", study / "genome.fa", "-o", tmp_path / name)


@pytest.mark.parametrize("separator", "\t,;")
def test_a_table_saved_by_a_spreadsheet_opens(study, tmp_path, separator):
    rows = [line.split("\t") for line in (study / "sites.tsv").read_text().splitlines()] + [[], []]
    with open(tmp_path / "saved", "w", newline="", encoding="utf-8-sig") as stream:
        csv.writer(stream, delimiter=separator).writerows(row + [""] * (len(rows[-3]) - len(row)) for row in rows)
    saved, clean = infometh.read_table(tmp_path / "saved"), infometh.read_table(study / "sites.tsv")
    assert len(saved) > 10
    assert saved.equals(clean)
    assert saved.attrs == clean.attrs


def test_results_that_methyl_run_set_aside_are_passed_over(study, tmp_path):
    shutil.copy(study / "sites.tsv", tmp_path)
    (tmp_path / "design.json").write_text("{}")
    infometh.site_test(study / COUNTS, study.glob("treatment*.gz"), tmp_path / "previous/1/sites.tsv", fdr=0.2)
    assert find_results([tmp_path]).paths == [tmp_path / "sites.tsv"]


@pytest.mark.parametrize("setting", [{"fdr": "0.05"}, {"min_coverage": 2.5}, {"threads": -1}, {"genome": ["a", "b"]}])
def test_python_values_of_the_wrong_kind_are_setting_errors(study, tmp_path, setting):
    with pytest.raises(infometh.SettingError, match=next(iter(setting)).replace("_", "-")):
        infometh.site_test(study / COUNTS, study.glob("treatment*.gz"), tmp_path / "sites.tsv", **setting)
