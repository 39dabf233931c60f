"""No result changes by accident."""

import pytest

from pinned import pins

# Processors round differently. The published null model is an iterative fit, which then stops at another step.
TOLERANCE, FITTED_TOLERANCE = 1e-5, 1e-3


def is_close(name, found, expected):
    """Counts and text must be equal."""
    tolerance = FITTED_TOLERANCE if name.startswith(("genes.tsv:promoter_", "genes.tsv:body_")) else TOLERANCE
    allowed = [
        pytest.approx(each, rel=tolerance, abs=tolerance) if isinstance(each, float) else each for each in expected
    ]
    return found == allowed


@pytest.mark.parametrize("study", pins.STUDIES)
def test_a_study_gives_its_pinned_results(study, tmp_path):
    found, expected = pins.digest(pins.run_study(study, tmp_path)), pins.pinned(study)
    assert found.keys() == expected.keys()
    changed = {name: (found[name], old) for name, old in expected.items() if not is_close(name, found[name], old)}
    assert changed == {}
