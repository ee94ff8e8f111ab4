"""A changed claim counts as weaker only if it is, which a grid of values confirms."""

from dataclasses import replace
from itertools import product
from math import exp, log

import pytest

import theorycheck as tc
from theorycheck.solver.lemmas.weakening import is_weaker
from theorycheck.theory.claims import load_claims

THEORY = """
symbols.a = {{ type = "positive" }}
measurements = {{ x = {{}}, y = {{}}, z = {{}} }}
facts.share = "0 <= y <= 1"
claims = {{ original = "x >= {}", changed = "x >= {}" }}
"""
GRID = list(product([0.1, 1, 7], [0, 0.1, 0.5, 0.9], [-3, 0, 2]))


@pytest.mark.parametrize(
    ("original", "changed"),
    [
        ("exp(a*y - 1)/2", "exp(-a*y - 1)/2"),
        ("exp(a*z - 1)/2", "exp(-a*z - 1)/2"),
        ("log(max(1, (a + y)/(1 - y)))/a", "log(max(1, (a - y)/(1 - y)))/a"),
        ("log(max(1, (a - y)/(1 - y)))/a", "log(max(1, (a + y)/(1 - y)))/a"),
        ("log(max(1, z/(2 - y)))", "log(max(1, z/(2 + y)))"),
        ("log(max(1, z/(2 + y)))", "log(max(1, z/(2 - y)))"),
        ("exp(max(-9, z/(2 - y)))", "exp(max(-9, z/(2 + y)))"),
        ("exp(min(0, z/(2 + y)))", "exp(min(0, z/(2 - y)))"),
        ("exp(min(9, z/(2 + y)))", "exp(min(9, z/(2 - y)))"),
        ("z*exp(a + y)", "z*exp(a)"),
        ("1/(exp(z) + exp(a))", "1/(exp(z) + exp(a + y))"),
        ("1/(exp(z) + exp(a + y))", "1/(exp(z) + exp(a))"),
        ("abs(z + exp(a + y))", "abs(z + exp(a))"),
        ("a - exp(z)*exp(a)", "a - exp(z)*exp(a + y)"),
    ],
)
def test_a_change_deep_inside_a_bound_is_weaker_if_the_bound_falls(original, changed, tmp_path):
    (path := tmp_path / "theory.toml").write_text(THEORY.format(original, changed))
    claims = load_claims(tc.load_theory(path))
    points = [{"a": a, "y": y, "z": z, "exp": exp, "log": log} for a, y, z in GRID]
    falls = all(eval(changed, point) <= eval(original, point) for point in points)
    first = claims.printed("original")
    assert is_weaker(claims, replace(first, parts=claims.printed("changed").parts), first) == falls
