"""Random systems whose answers are known by enumeration or by construction.

A wrong answer fails a test, and "undecided" is counted. Run this file to see the shares on a
larger sample: `python tests/solver/test_properties.py 500`.
"""

import itertools
import json
import random
import re
import sys
from collections import Counter

import mpmath
import pytest

from theorycheck.solver import certify, prove, scaling, solve
from theorycheck.theory import load_setting
from theorycheck.theory.loading import build_theory

POWERS = ("", "", "", "^2", "^3", "^(1/2)", "^(-1)")
RELATIONS = ("<=", ">=", "<", ">")
TIE = mpmath.mpf(10) ** -40


def real(function):
    """Python would go on with complex numbers, or with log(0) as minus infinity."""

    def checked(*arguments):
        if isinstance(result := function(*arguments), mpmath.mpf) and mpmath.isfinite(result):
            return result
        raise TypeError

    return checked


FUNCTIONS = {name: real(getattr(mpmath, name)) for name in ("log", "sqrt", "exp", "mpf")}


def value(text, point):
    """By Python and mpmath, which share nothing with the solver. None where there is no value."""
    source = re.sub(r"(?<![\w.])[\d.]+(e[-+]?\d+)?", r'mpf("\g<0>")', text).replace("^", "**")
    source = re.sub(r'(\w+)\*\*\(mpf\("1"\)/mpf\("2"\)\)', r"sqrt(\1)", source)
    with mpmath.workdps(60):
        try:
            result = eval(source, FUNCTIONS | point)
        except (ZeroDivisionError, TypeError):
            return None
    return result if isinstance(result, mpmath.mpf) and mpmath.isfinite(result) else None


def true_at(clause, point):
    left, relation, right = re.split(" (<=|>=|<|>) ", clause)
    if (gap := value(f"({left}) - ({right})", point)) is None:
        return False
    return "=" in relation if abs(gap) < TIE else (gap < 0) == ("<" in relation)


def numbers(values):
    return {name: value(str(text), {}) for name, text in values.items()}


def monomial(rng, names):
    factors = [name + rng.choice(POWERS) for name in rng.sample(names, rng.randint(1, 2))]
    return "*".join([rng.choice(("1", "1", "2", "3", "0.5")), *factors])


def side(rng, names):
    a, b = monomial(rng, names), monomial(rng, names)
    shapes = [a, a, a, f"{a} + {b}", f"{a} - {b}", f"max({a}, {b})", f"min({a}, {b})"]
    shapes += [rng.choice((f"abs({a} - {b})", f"{a}/(1 + {b})", f"exp(-{rng.choice(names)}/9)"))]
    return rng.choice([*shapes, f"{a}*log(1 + {b})", f"{a}*log(2*{rng.choice(names)})", "4"])


def comparison(rng, names):
    return f"{side(rng, names)} {rng.choice(RELATIONS)} {side(rng, names)}"


def setting_of(symbols, clauses):
    assumptions = {f"A{index}": clause for index, clause in enumerate(clauses)}
    document = {"name": "random", "symbols": symbols, "assumptions": assumptions}
    return load_setting(theory=build_theory(document, "random"))


def kind(result, setting):
    """Check the certificates too, from JSON."""
    if result.outcome == "undecided":
        return "undecided"
    checked = certify(json.loads(json.dumps(result.to_json())), theory=setting.theory)
    assert checked.outcome != "fails", str(checked)
    return f"{result.outcome}, {'certified' if checked.outcome == 'holds' else 'by z3'}"


def grid(rng, count):
    """A few whole numbers from -2, 0 or 1 up to 6, with every point of their box."""
    lows = {name: rng.choice((-2, 0, 1, 1)) for name in "xyz"[: rng.randint(2, 3)]}
    symbols = {n: {"type": "integer", "where": f"{low} <= {n} <= 6"} for n, low in lows.items()}
    ranges = (map(mpmath.mpf, range(low, 7)) for low in lows.values())
    points = [dict(zip(lows, point, strict=True)) for point in itertools.product(*ranges)]
    setting = setting_of(symbols, [comparison(rng, list(lows)) for _ in range(count)])
    truth = {
        clause.id: {i for i, point in enumerate(points) if true_at(clause.text, point)}
        for clause in setting.theory.assumptions
    }

    def meeting(ids=truth):
        return [point for i, point in enumerate(points) if all(i in truth[id] for id in ids)]

    return setting, meeting


def solve_on_a_grid(rng):
    setting, meeting = grid(rng, rng.randint(2, 4))
    result = solve(setting, minimize=["x", "y"])
    if result.outcome == "feasible":
        point = numbers(result.values)
        assert point in meeting()
        if result.optimal:
            assert (point["x"], point["y"]) == min((p["x"], p["y"]) for p in meeting())
        else:
            return "feasible, not shown least"
    elif result.outcome == "infeasible":
        (conflict,) = result.conflicts
        assert not meeting(conflict.clauses)
        if conflict.minimal:
            assert all(meeting(set(conflict.clauses) - {id}) for id in conflict.clauses)
    return kind(result, setting)


def prove_on_a_grid(rng):
    setting, meeting = grid(rng, rng.randint(1, 2))
    goal = comparison(rng, list(setting.theory.symbols))
    result = prove(goal, setting)
    if result.outcome == "holds":
        assert all(true_at(goal, point) for point in meeting(result.uses))
        assert result.vacuous == (not meeting())
    elif result.outcome == "fails":
        point = numbers(result.counterexample)
        assert point in meeting() and not true_at(goal, point)
    return kind(result, setting)


def around(rng, point, count):
    """Clauses that are true at a point, most of them narrowly."""
    clauses = []
    while len(clauses) < count:
        left, right = side(rng, list(point)), side(rng, list(point))
        a, b = value(left, point), value(right, point)
        if a and b and a > 0 and b > 0:
            factor = float(a / b) * rng.choice((1.001, 1.1, 3))
            clauses.append(f"{left} {rng.choice(('<', '<='))} {factor:.6f}*({right})")
            clauses = [clause for clause in clauses if true_at(clause, point)]
    return clauses


def planted_point(rng):
    names = "uvwxy"[: rng.randint(2, 5)]
    return {name: mpmath.mpf(rng.randint(1, 300)) / rng.choice((1, 1, 100)) for name in names}


def declared(point):
    return {name: {"type": "integer"} if x == int(x) else {} for name, x in point.items()}


def planted_solution(rng):
    point = planted_point(rng)
    clauses = around(rng, point, rng.randint(2, 8))
    result = solve(setting := setting_of(declared(point), clauses))
    assert result.outcome != "infeasible"
    if result.outcome == "feasible":
        assert all(true_at(clause, numbers(result.values)) for clause in clauses)
    return kind(result, setting)


def planted_conflict(rng):
    """A cycle a < b <= c <= a among random formulas, hidden by factors, among true clauses."""
    point = planted_point(rng)
    names = list(point)
    links = [side(rng, names) for _ in range(rng.randint(2, 4))]
    clauses = around(rng, point, rng.randint(0, 4))
    for index, (low, high) in enumerate(zip(links, links[1:] + links[:1], strict=True)):
        factor = monomial(rng, names)
        clauses.append(f"{factor}*({low}) {'<=' if index else '<'} ({high})*{factor}")
    rng.shuffle(clauses)
    result = solve(setting := setting_of(declared(point), clauses))
    assert result.outcome != "feasible"
    return kind(result, setting)


def stated_rates(rng):
    """Far enough out, a clause that fails up to constants is short by more than any of them."""
    rates = {name: f"t^({rng.randint(-1, 2)})*log(t)^({rng.randint(-1, 1)})" for name in "xy"}
    terms = [f"{monomial(rng, 'xyt')}*log(1 + t^2)^{rng.randint(0, 1)}" for _ in range(4)]
    small, large = (
        rng.choice(("{} + {}", "max({}, {})", "min({}, {})")).format(*pair)
        for pair in (terms[:2], terms[2:])
    )
    setting = setting_of({name: {} for name in "xyt"}, [f"{small} <= {large}"]).with_values(rates)
    far = {"t": mpmath.exp(mpmath.mpf(10) ** 12)}
    far |= {name: value(rate, far) for name, rate in rates.items()}
    result = scaling(setting, grow="t")
    if result.outcome != "undecided":
        assert (result.outcome == "holds") == (value(f"({small})/({large})", far) < 1000)
    return kind(result, setting)


FAMILIES = (solve_on_a_grid, prove_on_a_grid, planted_solution, planted_conflict, stated_rates)


def tally(family, count):
    return Counter(family(random.Random(seed)) for seed in range(count))


@pytest.mark.parametrize(
    ("family", "reached"),
    [
        (solve_on_a_grid, ["feasible", "infeasible"]),
        (prove_on_a_grid, ["holds", "fails"]),
        (planted_solution, ["feasible"]),
        (planted_conflict, ["infeasible"]),
        (stated_rates, ["holds", "fails"]),
    ],
)
@pytest.mark.slow
def test_no_wrong_answer_and_few_undecided(family, reached):
    counts = tally(family, 30)
    assert counts["undecided"] <= 2
    assert all(counts[f"{outcome}, certified"] >= 5 for outcome in reached)


if __name__ == "__main__":
    for family in FAMILIES:
        print(family.__name__, dict(sorted(tally(family, int(sys.argv[1])).items())), flush=True)
