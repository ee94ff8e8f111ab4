"""The moments and generating functions of the continuous laws, held against integrals."""

import math

import mpmath
import pytest
from flint import fmpq
from referee.worlds import problem_in, theory_of
from scipy.integrate import dblquad

from theorycheck.kernel.lemmas import chance_laws, numbers
from theorycheck.kernel.lemmas.binders import substitute
from theorycheck.kernel.lemmas.statements import TRUE
from theorycheck.kernel.lemmas.terms import ONE, ZERO
from theorycheck.kernel.rules import InvalidProofError

DENSITIES = {
    "normal(1/2, 3/4)": (lambda x: mpmath.npdf(x, 0.5, 0.75), [-40, 0.5, 40]),
    "uniform(-1, 3)": (lambda x: 0.25, [-1, 3]),
    "chi2(6)": (lambda x: x**2 * mpmath.exp(-x / 2) / 16, [0, 6, 50, 600]),
}


def draw_of(law):
    return problem_in(theory_of({"X": {"type": "real", "law": law}})).symbol("X")


def mean(law, function):
    density, ends = DENSITIES[law]
    return float(mpmath.quad(lambda x: function(x) * density(x), ends))


@pytest.mark.parametrize("law", DENSITIES)
@pytest.mark.parametrize("k", [1, 2, 3, 6])
def test_a_moment_is_its_integral(law, k):
    found = chance_laws.moment_of(draw_of(law), k).value
    assert float(found) == pytest.approx(mean(law, lambda x: x**k))


@pytest.mark.parametrize("s", [fmpq(1, 5), fmpq(-3, 2)])
@pytest.mark.parametrize(
    ("law", "squared"),
    [("normal(1/2, 3/4)", False), ("normal(1/2, 3/4)", True), ("chi2(6)", False)],
)
def test_a_generating_function_is_its_integral(law, squared, s):
    centred = chance_laws.cumulant_of(draw := draw_of(law), ONE * s, squared)[0]
    at_zero = float(numbers.ball(substitute(centred, {draw: ZERO})))

    def shape(x):
        return float(s) * ((x - 0.5) ** 2 - 0.25 if squared else x)

    assert mean(law, lambda x: mpmath.exp(shape(x) + at_zero)) == pytest.approx(1)


def draws_of(*laws):
    symbols = {f"X{k}": {"type": "real", "law": law} for k, law in enumerate(laws)}
    return list(map(problem_in(theory_of(symbols)).symbol, symbols))


@pytest.mark.parametrize("s", [fmpq(1, 5), fmpq(-1, 2)])
def test_the_generating_function_of_a_product_is_its_integral(s):
    x, y = draws_of("normal(0, 3/4)", "normal(0, 2)")
    centred = chance_laws.product_cumulant(x, y, ONE * s)[0]
    at_zero = float(numbers.ball(substitute(centred, {x: ZERO})))

    def density(a, b):
        return math.exp(float(s) * a * b + at_zero - (a / 0.75) ** 2 / 2 - (b / 2) ** 2 / 2)

    whole = dblquad(density, -25, 25, -10, 10)[0] / (2 * math.pi * 0.75 * 2)
    assert whole == pytest.approx(1, rel=1e-5)


def test_a_product_needs_two_centred_draws_and_a_finite_integral():
    x, y, shifted = draws_of("normal(0, 1)", "normal(0, 1)", "normal(1, 1)")
    assert chance_laws.normal_product(x, y, ONE / 2) != TRUE
    assert chance_laws.normal_product(x, x, ONE / 2) == TRUE
    with pytest.raises(InvalidProofError):
        chance_laws.normal_product(x, shifted, ONE / 2)
    assert chance_laws.normal_product(x, y, ONE * 2) == TRUE
