from collections import Counter

import numpy as np
import pytest
import swaps

import infometh
from studies.made_tables import Methylome, write_study


def warned(folder, controls, treatments):
    summary = infometh.methyl_run(write_study(folder, controls, treatments), folder / "out", threads=1)
    return [(code, text.split()[0]) for code, text in zip(summary["warning_codes"], summary["warnings"], strict=True)]


def inverted(where):
    return lambda contig, positions, levels: np.where(where(contig, np.arange(len(levels))), 1 - levels, levels)


def test_a_swap_shows_in_a_few_dmrs(tmp_path):
    made, change = Methylome(), inverted(lambda contig, site: site % 2000 < 60)
    controls, treatments = [made.rows() for _ in "123"], [made.rows(change=change) for _ in "123"]
    assert warned(tmp_path, controls, treatments) == []
    controls[1], treatments[2] = treatments[2], controls[1]
    assert warned(tmp_path, controls, treatments) == [("swapped-sample", "c2"), ("swapped-sample", "t3")]


@pytest.mark.parametrize("has_effect", [False, True])
def test_in_two_against_two_the_damaged_sample_is_named(tmp_path, has_effect):
    made, change = Methylome(), inverted(lambda contig, site: (site % 1000 < 60) & has_effect)
    damaged = made.rows(change=lambda contig, positions, levels: 0.5 * levels)
    treatments = [made.rows(change=change) for _ in "12"]
    assert warned(tmp_path, [made.rows(), damaged], treatments) == [("outlier-sample", "c2")]


def test_samples_of_one_sex_are_not_taken_for_swapped(tmp_path):
    made, change = Methylome(("chr1", "chrX")), inverted(lambda contig, site: (contig == "chrX") & (site % 400 < 100))
    females, males = [made.rows(change=change) for _ in "123"], [made.rows(copies={"chrX": 0.5}) for _ in "123"]
    assert warned(tmp_path, [*females[:2], males[0]], [females[2], *males[1:]]) == []


def test_null_splits_of_real_cohorts_seldom_warn_and_swaps_are_named(shared):
    rng, cohorts = np.random.default_rng(1), ("colon_pairs", "human_technical_10", "rrbs_aml", "rrbs_apl")
    found = sum((swaps.tally(shared / "real/cohorts" / name, rng) for name in cohorts), Counter())
    assert found["null, swap"] + found["null, outlier"] <= found["null"] / 20
    assert found["swapped, named"] > found["swapped"] / 2
    assert not found["swapped, other"] + found["damaged, other"] + found["true, swap"]
