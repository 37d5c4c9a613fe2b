import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, confusion_matrix

from corax.evaluation.agreement import cohens_kappa, fleiss_kappa
from corax.evaluation.errors import TooLittleDataError


def test_cohens_kappa_equals_scikit_learns():
    first, noise = np.random.default_rng(0).integers(3, size=(2, 200))
    second = np.where(np.arange(200) % 2, first, noise)
    assert cohens_kappa(confusion_matrix(first, second)) == pytest.approx(
        cohen_kappa_score(first, second)
    )


def test_fleiss_kappa_equals_the_worked_sum():
    # Pairs that agree: 3/3, 1/3, 3/3 and 1/3. Half of all answers are "y".
    assert fleiss_kappa([[3, 0], [2, 1], [0, 3], [1, 2], [1, 0]]) == pytest.approx(
        (2 / 3 - 0.5) / 0.5
    )


def test_fleiss_kappa_takes_panels_of_any_size():
    assert fleiss_kappa([[2, 0], [0, 4], [3, 0]]) == 1


def test_kappa_says_when_it_is_undefined():
    with pytest.raises(TooLittleDataError, match="every answer is the same"):
        fleiss_kappa([[3, 0]] * 7)
    with pytest.raises(TooLittleDataError, match="both raters"):
        cohens_kappa([[0, 0], [0, 0]])
