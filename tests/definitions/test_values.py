from fractions import Fraction

import numpy as np
import pytest

import theorycheck as tc
from theorycheck.core import LimitError
from theorycheck.models import Formulas

DATA = {"a": np.array([1.0, 2, 6]), "side": np.array([1, -1, 1]), "coin": np.zeros(3)}


def first_block(theory, **values):
    setting = tc.load_setting({"n": 3, "eta": 0.25, "delta": 0.5} | values, theory=theory)
    return next(iter(Formulas(theory).observe(setting, DATA).blocks))


def test_descent_follows_its_closed_form(centre):
    block = first_block(centre())
    assert block("", "gap").ravel() == pytest.approx(-3 * 0.75 ** np.arange(7))
    assert block("", "miss")[2].ravel() == pytest.approx(3 - 3 * 0.75**2 - DATA["a"])


def test_a_scope_has_the_points_that_its_formula_names(centre):
    more = ("miss =", 'lean = { formula = "c*a" }\nmiss =')
    members = first_block(centre(lean=more))("own", "scope:own")
    assert members[0].tolist() == [[True, False, True], [False, True, False]]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("sum(a[j] for j in 1..i)", [1, 3, 9]),
        ("max(a[j] for j in 1..n if j != i)", [6, 6, 2]),
        ("a[i + 1] if i < n else 0", [2, 6, 0]),
        ("sum(1/(a - a[j]) for j in 1..n if j != i)", [-1.2, 0.75, 0.45]),
        ("mean(a[j] for j in 1..n if side[j] == side)", [3.5, 2, 3.5]),
        ("1 if all(a[j] <= a for j in 1..n) else 0", [0, 0, 1]),
    ],
)
def test_a_formula_has_its_value_at_every_index(centre, formula, expected):
    theory = centre(new=("miss =", f'new = {{ formula = "{formula}" }}\nmiss ='))
    assert first_block(theory)("", "new").ravel() == pytest.approx(expected)


def test_the_error_covers_the_cancellation(centre):
    block = first_block(centre(), eta=0.9, steps=25)
    exact = [float(-3 * Fraction(1, 10) ** step) for step in range(26)]
    computed, error = (block("", name).ravel() for name in ("gap", "±gap"))
    assert (abs(computed - exact) <= error).all()
    assert error.max() < 1e-10
    assert abs(computed[-1] / exact[-1] - 1) > 0.5  # it is all rounding by then


def test_an_engine_is_completed_by_the_formulas(centre):
    more = ("miss =", 'worst = { formula = "sum(abs(miss) for i in 1..n)" }\nmiss =')
    arrays = {"miss": np.array([[[1.0, -2]], [[3, 4]]]), "±miss": np.full((2, 1, 2), 0.5)}
    read = Formulas(centre(worst=more, c=("[measurements]", "[measurements]\nc = {}"))).completing(
        arrays.__getitem__,
        {"n": 30},
        steps=2,
        ranges={"i": (np.array([1, 11]), np.array([10, 20]))},
    )
    assert read("worst").ravel().tolist() == [50, 110]
    assert read("±worst").ravel() == pytest.approx([15, 15])
    with pytest.raises(KeyError):
        read("gap")


def test_too_large_a_run_is_refused(centre):
    with pytest.raises(LimitError, match="more than"):
        first_block(centre(), n=10**9)("", "gap")
