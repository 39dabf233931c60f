"""From a sheet and the design options to the tests of a study."""

import numpy as np
import pytest

from infometh.core.contrasts import contrasts_of
from infometh.core.errors import InfomethError
from infometh.core.roles import naming_levels, side_labels, with_roles
from infometh.core.samples import DesignChoice, Sample, Samples

GROUPS = "control control control treatment treatment treatment"


def sheet(choice=None, control=None, treatment=None, **columns):
    cells = {title: text.split() for title, text in columns.items()}
    rows = (dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True))
    listed = Samples(Sample(f"s{i}", columns={k: v for k, v in row.items() if v != "-"}) for i, row in enumerate(rows))
    return with_roles("sheet", listed, choice or DesignChoice(), control, treatment)


def contrasts(variable=None, covariates=None, formula=None, control=None, treatment=None, **columns):
    choice = DesignChoice(variable, covariates, formula)
    samples = sheet(choice, control, treatment, **columns)
    return contrasts_of(samples, naming_levels(samples, choice, control or treatment))


def test_batch_and_sex_are_adjusted_for_and_other_columns_are_named():
    found = contrasts(group=GROUPS, batch="1 1 2 1 2 2", sex="F m f M male f", age="1 2 3 4 5 6")
    assert found.record["covariates"] == ["batch", "sex"]
    assert found.designs[0].covariates.T.tolist() == [[0, 0, 1, 0, 1, 1], [0, 1, 0, 1, 1, 0]]
    assert found.notes == ["Design: 3 treatment against 3 control, adjusted for batch and sex. Not adjusted for: age."]
    assert not found.warnings


def test_covariates_replace_the_default_ones_and_none_leaves_all_out():
    columns = {"group": GROUPS, "batch": "1 1 2 1 2 2", "age": "20 30 40,5 25 35 45", "donor": "a b c a b c"}
    assert contrasts(covariates=["Age"], **columns).record["covariates"] == ["age"]
    bare = contrasts(covariates=["none"], **columns)
    assert (bare.record["covariates"], bare.record["blocks"], bare.designs[0].residual_df) == ([], None, 4)


def test_a_design_too_small_for_a_default_covariate_says_so():
    found = contrasts(group="wt wt ko ko", sex="f m f m")
    assert found.record["description"] == "Design: 2 ko against 2 wt. Not adjusted for: sex (too few samples)."


@pytest.mark.parametrize(("title", "cells"), [("batch", "a a b c c c"), ("sex", "f f f m m m"), ("lab", "x x x y y y")])
def test_a_column_that_cannot_be_told_from_the_variable_is_a_warning(title, cells):
    found = contrasts(group=GROUPS, file_name="1 2 3 4 5 6", **{title: cells})
    assert [(each.code, each.text.split()[0]) for each in found.warnings] == [("confounded", title)]
    assert not found.record["covariates"]


@pytest.mark.parametrize("title", ["pair", "patient", "donor", "subject", "individual"])
def test_a_repeated_individual_is_a_block(title):
    (design,) = contrasts(group=GROUPS, **{title: "a b c C B A"}).designs
    assert design.blocks.tolist() == [0, 1, 2, 2, 1, 0]


def test_samples_of_one_individual_in_one_group_are_not_replicates():
    found = contrasts(group=GROUPS, donor="a a b c c d")
    assert (found.designs[0].member_of.tolist(), found.designs[0].residual_df) == ([0, 0, 1, 2, 2, 3], 2)
    assert not contrasts(group=GROUPS, donor="a a a b b b").designs[0].has_replicates


def test_one_patient_sampled_twice_does_not_cost_the_others():
    (design,) = contrasts(group=GROUPS, patient="a b c a d e").designs
    assert not design.blocks.any()


def test_three_groups_give_any_difference_and_each_against_the_controls():
    columns = {"group": "heat heat cold cold WT wt"}
    found = contrasts(**columns)
    assert found.names == ["any", "cold-WT", "heat-WT"]
    assert [design.sides and design.sides[:2] for design in found.designs] == [None, ((2, 3), (4, 5)), ((0, 1), (4, 5))]
    assert contrasts(control="cold", **columns).names == ["any", "heat-cold", "WT-cold"]
    assert contrasts(control="cold", treatment="heat", **columns).designs[0].member_of.tolist() == [0, 1, 2, 3, -1, -1]


def test_numbers_are_a_slope_unless_one_is_named_as_the_control():
    (slope,) = contrasts("dose", dose="0 0 5 5 20 20").designs
    assert (slope.name, slope.span, slope.tested[:, 0].tolist()) == ("dose", 20, [0, 0, 0.25, 0.25, 1, 1])
    assert contrasts("dose", control="5", dose="0 0 5 5 20 20").names == ["any", "0-5", "20-5"]
    assert side_labels(sheet(DesignChoice("age"), age="3 1 4 2"), DesignChoice("age")) == ("lower age", "higher age")


def test_an_interaction_is_tested_beside_its_parts_and_within_individuals():
    columns = {"genotype": "wt wt wt wt ko ko ko ko", "time": "early late " * 4}
    (design,) = contrasts(formula="~ genotype * time", **columns).designs
    assert (design.name, design.tested[:, 0].tolist(), design.residual_df) == ("genotype:time", [0] * 5 + [1, 0, 1], 4)
    (within,) = contrasts(formula="genotype*time", subject="a a b b c c d d", **columns).designs
    assert (within.blocks.tolist(), within.residual_df) == ([0, 0, 1, 1, 2, 2, 3, 3], 2)


def test_the_order_of_the_rows_does_not_choose_the_baseline():
    assert contrasts(group="b b a a").names == contrasts(group="a a b b").names == ["b-a"]
    assert contrasts(group="tumour tumour x x").names == ["tumour-x"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"covariates": ["batch"], "batch": "1 1 1 2 2 2"}, "batch cannot be told from group"),
        ({"covariates": ["age"], "age": "1 2 3 4 5 -"}, "no age for s5"),
        ({"covariates": ["age"], "age": "1 2 3 4 5 6y"}, "'6y' for s5"),
        ({"covariates": ["weight"]}, "no column 'weight'"),
        ({"covariates": ["group"]}, "both the variable under test and a covariate"),
        ({"covariates": ["lane"], "lane": "1 2 3 3 4 5"}, "no replicates are left"),
        ({"variable": "age"}, "no column age"),
        ({"formula": "~ group +"}, "--design cannot be"),
        ({"formula": "y ~ group"}, "--design cannot be"),
        ({"formula": "~ group:sex", "sex": "f m f m f m"}, r"Write group\*sex"),
        ({"formula": "~ group*sex", "sex": "f f f m f m"}, "cannot be told"),
        ({"formula": "~ __import__('os').getcwd()"}, "has no column"),
        ({"formula": "~ group", "variable": "group"}, "names every term"),
    ],
)
def test_an_impossible_design_is_refused_with_its_cause(options, cause):
    with pytest.raises(InfomethError, match=cause):
        contrasts(group=GROUPS, **options)


def test_permutations_keep_clear_of_the_covariates():
    (design,) = contrasts(group=f"{GROUPS} {GROUPS}", batch="a a a a b b a a b b b b").designs
    true, *others = (design.adjusted(each)[:, 0] for each in design.permutations)
    assert len(others) == 9
    assert max(np.corrcoef(true, each)[0, 1] ** 2 for each in others) <= 0.3
