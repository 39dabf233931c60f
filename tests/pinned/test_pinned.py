"""No result changes by accident."""

import pytest

from pinned import pins


def is_close(found, expected):
    # Processors round differently. Counts and text must be equal.
    return found == (pytest.approx(expected, rel=1e-5, abs=1e-5) if isinstance(expected, float) else expected)


@pytest.mark.parametrize("study", pins.STUDIES)
def test_a_study_gives_its_pinned_results(study, tmp_path):
    found, expected = pins.digest(pins.run_study(study, tmp_path)), pins.pinned(study)
    assert found.keys() == expected.keys()
    changed = {name: (found[name], old) for name, old in expected.items() if not all(map(is_close, found[name], old))}
    assert changed == {}
