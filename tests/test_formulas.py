import numpy as np
import pytest

from heatuq.errors import InputError
from heatuq.formulas import evaluate


def test_arithmetic():
    found = evaluate("max(sqrt(a), 3) - a^2 / 2", {"a": np.array([4.0, 16.0])})
    assert found.tolist() == [-5, -124]


@pytest.mark.parametrize(
    "formula", ["__import__('os')", "a.real", "a[0]", "'x' * 9", "(lambda: 1)()", "sqrt(a, a)", "b"]
)
def test_nothing_but_arithmetic(formula):
    with pytest.raises(InputError):
        evaluate(formula, {"a": np.ones(2)})


def test_a_tower_of_powers_ends_at_once():
    assert evaluate("9 ** 9 ** 9 ** 9", {}) == np.inf
