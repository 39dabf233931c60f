import numpy as np

from infometh.core.design import Design
from infometh.core.intervals import Intervals
from infometh.core.samples import Sides
from infometh.core.scores import Means
from infometh.inference.region_tests import parts_of, score_features
from infometh.inference.variation import OF_READS


def test_a_promoter_with_one_amplicon_keeps_its_error_rate():
    rng, design = np.random.default_rng(0), Design.of_sides(Sides((0, 1), (2, 3)), 4)
    parts = parts_of(Intervals(np.array([0]), np.array([0]), np.array([4000])))
    variance = np.where((parts.start < 2200) & (parts.end > 1950), 0.002, np.inf) * np.ones((4, 1))
    p_values = []
    for values in rng.normal(0, 0.5, (2000, 4)):
        means = Means(np.where(np.isfinite(variance), values[:, None], 0), variance, np.full(8, 0.25))
        p_values.append(score_features(parts, [(means, 1.0)], np.ones((1, 3)), design, OF_READS)[0, 0])
    assert 0.03 < np.mean(np.array(p_values) < 0.05) < 0.07
