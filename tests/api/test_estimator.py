import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

from unbraid import InputError, ShrinkageCovariance
from unbraid.simulate.graphs import chain


def samples(n, p):
    rng = np.random.default_rng(0)
    return chain(p, rng).sample(n, rng)


def test_passes_scikit_learns_checks():
    outcomes = check_estimator(ShrinkageCovariance(), on_skip=None)
    assert sum(outcome["status"] == "passed" for outcome in outcomes) > 30


def test_matrices_follow_from_the_two_intensities():
    x = samples(15, 30) * np.linspace(1, 3, 30)
    fitted = ShrinkageCovariance().fit(x)
    variances = x.var(axis=0, ddof=1)
    variances += fitted.variance_shrinkage_ * (np.median(variances) - variances)
    correlation = (1 - fitted.shrinkage_) * np.corrcoef(x.T) + fitted.shrinkage_ * np.eye(30)
    assert_allclose(fitted.covariance_, correlation * np.sqrt(np.outer(variances, variances)))
    assert_allclose(fitted.get_precision() @ fitted.covariance_, np.eye(30), atol=1e-10)


def test_works_inside_other_estimators():
    x = samples(40, 30)
    search = GridSearchCV(ShrinkageCovariance(), {"shrinkage": [0.001, 0.4, 1.0]}).fit(x)
    assert search.best_params_ == {"shrinkage": 0.4}
    model = LinearDiscriminantAnalysis("lsqr", covariance_estimator=ShrinkageCovariance())
    assert model.fit(x, x[:, 0] > 0).score(x, x[:, 0] > 0) > 0.9


def test_refuses_what_has_no_precision():
    with pytest.raises(InputError, match="feature 0 is constant"):
        ShrinkageCovariance().fit(np.ones((5, 2)))
    with pytest.raises(InputError, match="from 0 to 1"):
        ShrinkageCovariance(shrinkage=2).fit(samples(5, 3))
