"""Marked duplicates by the kind of library, and NOMe-seq."""

import numpy as np
import pytest

from calling import libraries
from calling.libraries import beside, digested, level_in, levels, marked, sequence, sheared

BASES = libraries.genome_of(60_000)
AMPLICONS = np.arange(1000, 9000, 1000)[:, None] + [0, 180]


def n_dropped(result):
    return result.summary["dropped"].get("duplicate", 0)


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize(
    ("fragments", "level"),
    [
        (digested(BASES, 4), 0.7),
        (digested(BASES, 20), 0),
        (AMPLICONS.repeat(14, 0), 0.5),
        (AMPLICONS.repeat(200, 0), 0),
    ],
)
def test_rrbs_and_amplicons_keep_what_was_marked_by_position(call_library, fragments, level, paired):
    lines = sequence(BASES, levels(BASES, level), fragments, paired=paired)
    result = call_library(BASES, marked(lines, fragments))
    assert result[:2] == call_library(BASES, lines)[:2]
    assert "duplicates were kept" in "".join(result.summary["notes"])
    for settings in ({"duplicates": "drop"}, {"raw": True}):
        assert n_dropped(call_library(BASES, marked(lines, fragments), **settings)) > 0.4 * len(lines)


def test_marks_by_umi_are_believed(call_library):
    fragments = digested(BASES, 12)
    lines = marked(sequence(BASES, levels(BASES), fragments), fragments, is_by_position=False)
    assert n_dropped(call_library(BASES, lines)) == len(lines) // 4


@pytest.mark.parametrize(("n_molecules", "n_copies"), [(4000, 1), (100, 7)])
def test_pcr_copies_of_sheared_dna_are_dropped(call_library, n_molecules, n_copies):
    lines = sequence(BASES, levels(BASES), sheared(BASES, n_molecules))
    rows = [line.split("\t", 2) for line in lines]
    copies = [f"{k}{name}\t{int(flag) | 0x400}\t{rest}" for k in range(n_copies) for name, flag, rest in rows]
    assert n_dropped(call_library(BASES, lines + copies)) == len(copies)
    for raw in (False, True):
        assert n_dropped(call_library(BASES, lines + copies, duplicates="keep", raw=raw)) == 0


@pytest.mark.parametrize(("openness", "failure"), [(0.8, 0), (0.15, 0), (0.5, 0.05), (0, 0.05)])
def test_nome_seq_loses_every_cytosine_after_a_g(call_library, openness, failure):
    in_gpc = beside(BASES, -1, "G")
    truth = np.maximum(levels(BASES, 0.02), openness * in_gpc)
    lines = sequence(BASES, truth, sheared(BASES, 3000), failure=failure)
    result = call_library(BASES, lines)
    assert any(in_gpc[at] for _, at in result.counts) == (not openness)
    assert ("NOMe-seq" in "".join(result.summary["notes"])) == bool(openness)
    assert level_in(result) == pytest.approx(0.02, abs=0.008)
    assert result.summary["levels"]["CG"]["level"] == pytest.approx(0.02, abs=0.008)
    assert result.summary["unconverted_rate"] == pytest.approx(failure, abs=0.004)
    assert "escaped_conversion" not in result.summary["dropped"]
    assert level_in(call_library(BASES, lines, raw=True)) > 0.04
