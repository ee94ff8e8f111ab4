"""The gradient of a defined function, held against a numerical derivative."""

import mpmath
import pytest
from referee.worlds import goal_in, problem_in, theory_of

from theorycheck.formula.tree import Comparison
from theorycheck.kernel.lemmas import numbers
from theorycheck.kernel.lemmas.problem import UNREAD
from theorycheck.kernel.lemmas.reading import Reader

exp, log = mpmath.exp, mpmath.log


def read(body, formula, **symbols):
    theory = theory_of({"x": {"type": "real"}, **symbols}, {"h(q)": body})
    goal = goal_in(theory, formula)
    assert isinstance(goal, Comparison)
    reader = Reader(problem_in(theory), proving=True)
    return [reader.of(side) for side in goal.parts]


@pytest.mark.parametrize(
    ("body", "function"),
    [
        ("log(1 + exp(-q))", lambda q: log(1 + exp(-q))),
        ("exp(2*q)/(exp(2*q) + exp(q^2))", lambda q: exp(2 * q) / (exp(2 * q) + exp(q**2))),
        ("q^3/(1 + q^2)^2", lambda q: q**3 / (1 + q**2) ** 2),
        ("sum(q*log(j + q^2) for j in 1..3)", lambda q: sum(q * log(j + q**2) for j in (1, 2, 3))),
    ],
)
@pytest.mark.parametrize("at", [-1.5, 0.25])
def test_it_is_the_derivative(body, function, at):
    found, _ = read(body, f"grad(h, {at}) == 0")
    assert float(numbers.ball(found)) == pytest.approx(float(mpmath.diff(function, at)))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("dot(q, A @ q)", "A @ u + transpose(A) @ u"),
        ("exp(dot(q, v))*dot(q, q)", "exp(dot(u, v))*(2*u + dot(u, u)*v)"),
        ("sum(dot(z[i], q)^2 for i in 1..n)", "sum(2*dot(z[i], u)*z[i] for i in 1..n)"),
    ],
)
def test_in_a_vector_it_is_the_closed_form(body, expected):
    symbols = {"u": {"type": "vector"}, "v": {"type": "vector"}, "A": {"type": "matrix"}}
    symbols |= {"n": {"type": "integer"}, "z": {"type": "vector", "index": "i in 1..n"}}
    found, closed = read(body, f"grad(h, u) == {expected}", **symbols)
    assert found == closed


@pytest.mark.parametrize(
    "body", ["abs(q)", "max(q, 0)", "sqrt(q^2)", "floor(q)", "q if q > 0 else 0", "0*sqrt(q)"]
)
def test_a_function_that_may_have_none_is_not_read(body):
    with pytest.raises(UNREAD):
        read(body, "grad(h, x) == 0")
