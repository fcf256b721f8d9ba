import numpy as np
import pytest
from scipy.special import stdtr

from unbraid.stats.tails import student_p


@pytest.mark.parametrize("freedom", [2, 5, 200, 5000])
def test_students_tail_equals_scipys(freedom):
    t = np.r_[0, np.linspace(-6, 6, 50), np.geomspace(1e-6, 35, 50)]
    np.testing.assert_allclose(student_p(t, freedom), 2 * stdtr(freedom, -np.abs(t)), rtol=1e-7)
