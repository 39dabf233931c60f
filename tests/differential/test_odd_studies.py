"""Sheets and inputs that are unusual, but that people do bring."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from infometh import dmr_call, read_table
from infometh.core.contrasts import contrasts_of
from infometh.core.errors import InputError, SettingError
from infometh.core.roles import naming_levels, with_roles
from infometh.core.samples import DesignChoice, Sample, Samples
from infometh.formats.sample_sheet import with_columns
from infometh.formats.tables.table import Table

STORED = Path(__file__).parents[1] / "stored" / "v1"


def contrasts(choice=None, control=None, treatment=None, **columns):
    choice, rows = choice or DesignChoice(), zip(*(cells.split() for cells in columns.values()), strict=True)
    listed = Samples(Sample(f"s{i}", columns=dict(zip(columns, row, strict=True))) for i, row in enumerate(rows))
    samples = with_roles("sheet", listed, choice, control, treatment)
    return contrasts_of(samples, naming_levels(samples, choice, control or treatment))


def count_sheet(folder, losses, offsets=None, **columns):
    """Each sample loses so much methylation at 30 of its 300 CpGs."""
    rng, names = np.random.default_rng(1), [f"s{i}" for i in range(len(losses))]
    for name, loss, offset in zip(names, losses, offsets or [0] * len(losses), strict=True):
        level = np.full(300, 0.7)
        level[100:130] -= loss
        rows = zip(np.arange(1, 301) * 40 + offset, rng.binomial(20, level), strict=True)
        (folder / f"{name}.cov").write_text("".join(f"chr1\t{at}\t{at}\t{5 * m}\t{m}\t{20 - m}\n" for at, m in rows))
    cells = {title: own.split() for title, own in columns.items()}
    sheet = pd.DataFrame({"sample": names, "file": [f"{name}.cov" for name in names], **cells})
    sheet.to_csv(folder / "sheet.csv", index=False)
    return folder / "sheet.csv"


@pytest.fixture
def sheet(tmp_path):
    return count_sheet(tmp_path, [0, 0, 0, 0.5, 0.5, 0.5], group="wt wt wt ko ko ko")


def test_numbered_groups_are_labels():
    assert contrasts(group="1 1 2 2 3 3").names == ["any", "2-1", "3-1"]
    assert contrasts(group="21 35 35 48 60 72").names == ["group"]
    assert contrasts(group="0 0 10 10").designs[0].span == 1
    assert contrasts(group="ctrl ctrl 1 2 3 3").names == ["any", "1-ctrl", "2-ctrl", "3-ctrl"]


def test_na_is_not_a_third_group():
    with pytest.raises(InputError, match="NA as the group of s2, s5"):
        contrasts(group="wt wt NA ko ko #N/A")
    assert contrasts(group="EU EU NA NA").names == ["NA-EU"]
    assert contrasts(None, "wt", "ko", group="wt wt NA ko ko NA").names == ["ko-wt"]


def test_a_named_control_makes_labels_of_numbers_in_a_formula_and_beside_text():
    (design,) = contrasts(DesignChoice(formula="~ dose"), "5", "0", dose="0 0 5 5 10 10").designs
    assert (design.name, design.tested[:, 0].tolist()) == ("0-5", [1, 1, 0, 0])
    assert contrasts(DesignChoice("dose"), "sham", dose="sham sham 1 2 3 3").names[1] == "1-sham"


@pytest.mark.parametrize(
    ("group", "names"),
    [("wt wt wt c c c b", ["any", "b-wt", "c-wt"]), ("b b b c c c wt", ["any", "b-wt", "c-wt"])],
)
def test_a_group_of_other_individuals_is_still_compared(group, names):
    found = contrasts(group=group, patient="1 2 3 1 2 3 4")
    assert found.names == names and "unpaired" in found.record["description"]


def test_an_interaction_that_cannot_be_tested_is_refused():
    choice = DesignChoice(formula="~ g*t")
    with pytest.raises(SettingError, match="a combination of its levels has no sample"):
        contrasts(choice, g="wt wt wt wt ko ko", t="a a b b a a")
    with pytest.raises(SettingError, match="g:t leaves no replicates"):
        contrasts(choice, g="wt wt ko ko", t="a b a b")


def test_an_interaction_gives_no_contrast_that_needs_an_absent_combination():
    choice, g = DesignChoice(formula="~ g*t"), "wt " * 8 + "ko " * 6
    assert contrasts(choice, g=g, t="a a b b c c d d b b c c d d").names == ["any"]
    assert contrasts(choice, g=g, t="a a b b c c d d a a b b c c").names == ["any", "ko-wt:b-a", "ko-wt:c-a"]


def test_the_idioms_of_r_give_the_plain_design():
    for formula in ("~ 0 + group", "~ group:group"):
        assert contrasts(DesignChoice(formula=formula), group="wt wt ko ko").names == ["ko-wt"]
    with pytest.raises(SettingError, match="names no column"):
        contrasts(DesignChoice(formula="~ 1"), group="wt wt ko ko")


@pytest.mark.parametrize(("title", "typed"), [("age, years", "`Age, years`"), ("age:years", "age:years")])
def test_a_covariate_may_have_signs_in_its_title(title, typed):
    found = contrasts(DesignChoice(covariates=[typed]), group="wt wt wt ko ko ko", **{title: "1 5 3 4 2 6"})
    assert found.record["description"] == f"Design: 3 ko against 3 wt, adjusted for {title}."


def test_groups_that_the_design_leaves_out_are_named():
    columns = {"group": "wt wt wt ko ko ko", "age": "1 5 3 4 2 6"}
    assert contrasts(DesignChoice("age"), **columns).notes[0].endswith("Not adjusted for: group.")
    assert "Not adjusted" not in contrasts(DesignChoice("age", ["group"]), **columns).notes[0]


def test_references_alone_are_not_controls():
    with pytest.raises(InputError, match="--control reference"):
        contrasts(group="reference reference ko ko")
    assert contrasts(control="reference", group="reference reference ko ko").names == ["ko-reference"]
    with pytest.raises(InputError, match="only reference samples"):
        contrasts(group="reference reference")


def test_a_sheet_beside_a_table_leaves_its_pairs(tmp_path):
    roles = {"t1": "treatment", "t2": "treatment", "c1": "control", "c2": "control"}
    paired = Samples(Sample(name, role, columns={"age": "9"}) for name, role in roles.items()).paired_in_order()
    (tmp_path / "ages.csv").write_text("sample,age\nt1,1\nt2,2\nc1,3\nc2,NA\n")
    described = with_columns(paired, tmp_path / "ages.csv")
    assert described.is_paired and [sample.cell("age") for sample in described] == ["1", "2", "3", ""]


def test_the_sides_of_a_stored_diff_table_can_be_swapped(tmp_path):
    dmr_call(STORED / "diff.parquet", tmp_path / "plain.tsv")
    dmr_call(STORED / "diff.parquet", tmp_path / "swapped.tsv", control="treatment")
    plain, swapped = read_table(tmp_path / "plain.tsv"), read_table(tmp_path / "swapped.tsv")
    assert set(swapped.contrast) == {"control-treatment"}
    np.testing.assert_allclose(swapped.dmml, -plain.dmml, atol=0.03)


@pytest.mark.parametrize(("options", "recorded"), [({}, None), ({"bandwidth": [500]}, [500])])
def test_the_header_has_only_bandwidths_that_were_used(sheet, tmp_path, options, recorded):
    dmr_call(samples=sheet, output=tmp_path / "dmrs.tsv", **options)
    assert Table(tmp_path / "dmrs.tsv", "dmrs").header.steps[-1]["settings"]["bandwidth"] == recorded


def test_groups_without_a_shared_site_are_not_said_to_be_alike(tmp_path, refusal):
    sheet = count_sheet(tmp_path, [0, 0, 0.5, 0.5], [0, 0, 7, 7], group="wt wt ko ko")
    assert "no more than by chance" in refusal("dmr-call", "--samples", sheet, "-o", tmp_path / "dmrs.tsv")


def test_groups_named_in_another_script_get_a_track_each(tmp_path):
    sheet = count_sheet(tmp_path, [0, 0, 0.3, 0.3, 0.5, 0.5], group="wt wt 甲 甲 乙 乙")
    dmr_call(samples=sheet, output=tmp_path / "dmrs.tsv", tracks=tmp_path / "tracks", track_format="bedgraph")
    assert len(list((tmp_path / "tracks").glob("*.bed"))) == 3


@pytest.mark.parametrize("option", ["--null", "--names"])
def test_options_that_would_do_nothing_are_refused(sheet, tmp_path, refusal, option):
    assert option in refusal("dmr-call", "--samples", sheet, option, tmp_path / "s0.cov", "-o", tmp_path / "dmrs.tsv")


def test_count_tables_that_add_no_context_are_noted(tmp_path, run_tool, capfd):
    count_sheet(tmp_path, [0] * 4)
    files, names = sorted(tmp_path.glob("*.cov")), ["treatment1", "treatment2", "control1", "control2"]
    run_tool("dmr-call", STORED / "diff.parquet", "--files", *files, "--names", *names, "-o", tmp_path / "dmrs.tsv")
    assert "added nothing" in capfd.readouterr().err


def test_the_published_method_does_not_pool_groups(tmp_path, refusal):
    for group in "abc":
        shutil.copy(STORED / "model.parquet", tmp_path / f"{group}.parquet")
    (tmp_path / "sheet.csv").write_text("sample,group,file\na,a,a.parquet\nb,b,b.parquet\nc,c,c.parquet\n")
    line = refusal("dmr-call", "--samples", tmp_path / "sheet.csv", "--method", "published", "-o", tmp_path / "o.tsv")
    assert "compares two groups" in line
