import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from infometh.core.samples import Sample, Samples
from infometh.methylit.suspects import Measured, suspects

GROUPS = ["control"] * 6 + ["treatment"] * 6
# In each group, one sample was made in the other's batch.
LOPSIDED = [0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 0]


def blamed(batches, true_groups=GROUPS, batch_effect=3.0, group_effect=0.5, is_in_sheet=True):
    rng = np.random.default_rng(0)
    is_treated = np.array(true_groups) == "treatment"
    points = rng.normal(size=(12, 2000)) + group_effect * np.outer(is_treated, rng.normal(size=2000))
    points += batch_effect * rng.normal(size=(12, 2000))[batches]
    squared = squareform(pdist(points, "sqeuclidean")) / 2000
    columns = [{"batch": str(batch)} if is_in_sheet else {} for batch in batches]
    samples = Samples(Sample(f"s{i}", role, columns=columns[i]) for i, role in enumerate(GROUPS))
    measured = Measured(squared, 2 * squared / np.sqrt(2000) / 10)
    return suspects(measured, measured, samples, GROUPS)


@pytest.mark.parametrize("batches", [LOPSIDED, [0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 0, 0]])
def test_following_a_batch_of_the_sheet_is_no_fault(batches):
    assert blamed(batches, is_in_sheet=False)
    assert blamed(batches) == []


@pytest.mark.parametrize("batches", [[0, 1] * 6, [*range(6)] * 2])
def test_a_swap_is_found_beside_batches_or_pairs(batches):
    swapped = ["treatment", *GROUPS[1:6], "control", *GROUPS[7:]]
    assert blamed(batches, swapped, batch_effect=0.5, group_effect=2) == [(0, "treatment"), (6, "control")]
