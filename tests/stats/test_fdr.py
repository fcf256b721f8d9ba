import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from unbraid.stats.fdr import benjamini_hochberg


@given(st.lists(st.floats(0, 1), min_size=1, max_size=40), st.integers(0, 40))
def test_unlisted_tests_count_as_p_values_of_one(p, unlisted):
    expected = false_discovery_control(p + [1.0] * unlisted)[: len(p)]
    q = benjamini_hochberg(np.array(p), len(p) + unlisted)
    np.testing.assert_allclose(q, expected, atol=1e-300)
