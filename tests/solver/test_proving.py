import math

import pytest
import z3

from theorycheck.core.errors import InputError
from theorycheck.formula.parse import parse_conditions, parse_expression
from theorycheck.formula.tree import substitute
from theorycheck.solver import prove, redundant
from theorycheck.solver.smt import implies
from theorycheck.theory import check, load_setting

OPEN = load_setting()
REALS = dict.fromkeys("xyz", 'type = "real"')


@pytest.mark.parametrize("restricted", [True, False])
@pytest.mark.parametrize(
    ("formula", "group", "outcome"),
    [
        ("alpha*beta*zeta_P/(C*T^2) <= 1", "A4", "holds"),
        ("alpha^2*beta*zeta_P >= zeta_R", "A3", "holds"),
        ("alpha^2*beta^2*zeta_P <= 1", "A4", "holds"),
        ("zeta_R/T^2 >~ alpha^2*beta^2*zeta_P", "A4", "holds"),
        ("mu^2 >= C*T^2*log(T*n/delta)*sqrt(Tr); C*Tr <= n*mu^2", "A2", "holds"),
        ("zeta_R >= alpha*beta*zeta_P/(C*T)", "A4", "holds"),
        ("zeta_R >= alpha^3*beta^2*zeta_P/C", "A4", "fails"),  # A4.a has C^2 where this has C
        ("alpha*beta <= 1", "A4", "holds"),
        ("alpha^4*beta^2*zeta_P/T^2 >= C*zeta_R", "A3", "holds"),
        ("alpha^2*beta*zeta_P >= alpha/(C*T)", "A3", "fails"),  # A3.c gives it only over T
        ("alpha*beta*zeta_P*T^2 >~ 1", "A3", "holds"),
        ("alpha^2*beta*zeta_P <~ 1", "A4", "fails"),
    ],
)
def test_the_papers_side_conditions(saved, formula, group, outcome, restricted):
    answer = saved(prove(formula, OPEN, using=[group] if restricted else None))
    assert answer["outcome"] == outcome and not answer["vacuous"]
    if outcome == "holds":
        assert answer["certified"] and {id[:2] for id in answer["uses"]} == {group}
    elif restricted:
        assert "need not meet the others" in answer["reason"]
    else:
        assert check(load_setting(answer["counterexample"])).outcome == "holds"


def test_powers_combine_the_clauses(system, saved):
    answer = saved(prove("x^2*y <= 12", system("x y z", "x <= 2", "z <= 5", "y <= 3")))
    assert answer["parts"][0]["proof"]["powers"] == {"A1": "2", "A3": "1"}


@pytest.mark.parametrize(
    ("symbols", "clauses", "formula", "outcome"),
    [
        ("x y", ["x >= y"], "x <= y", "fails"),
        ("x y", ["x >= y"], "x > y", "fails"),
        ("x y", ["x >= y", "y >= x"], "x == y", "holds"),
        ("x y", ["x <= 1/3", "y <= 2/3"], "x + y <= 1", "holds"),
        ("x y", ["x <= 1/3", "y <= 2/3"], "x + y < 1", "fails"),
        ("x y", ["x*y >= 4"], "x + y >= 4", "holds"),
        ("x y", ["x*y >= 4"], "max(x, y) >= 2", "holds"),
        ("x y", ["x >= 1", "y <= 1/2"], "log(x/y) >= log(1/y)", "holds"),
        ("x", ["x >= 20"], "log(x) >= log(20)", "holds"),
        ("x", ["x >= 2"], "log(x) <= sqrt(x)", "holds"),
        ("x", ["x >= 2"], "log(x) <= x^(1/4)", "fails"),
        ("x", ["x <= 9"], "log(x - 6) <= 2", "fails"),
        ("x", ["x <= 9"], "0.1*3 <= 0.3", "holds"),
        ("x", ["x <= 9"], "0.1*3 <= 0.2999999999999", "fails"),
        ("x", ["x <= 9"], "sqrt(2)*sqrt(8) > 4", "fails"),
        ("x", ["x <= 9"], "2^(1/10^50) > 1", "holds"),
        ("x", ["x <= 9"], "integer(x)", "fails"),
        ({"x": 'where = "x >= 0"'}, ["x <= 1"], "x/x >= 1", "fails"),
        ({"x": 'where = "x >= 0"'}, ["x <= 1"], "x^2 <= x", "holds"),
        (REALS, ["x*y > 0", "y*z > 0"], "x*z > 0", "holds"),
        (REALS, ["x^2 >= 4"], "x >= 2", "fails"),
    ],
)
def test_small_implications(system, saved, symbols, clauses, formula, outcome):
    assert saved(prove(formula, system(symbols, *clauses)))["outcome"] == outcome


@pytest.mark.parametrize(
    ("clause", "formula", "constant"),
    [
        ("x <= 3*y", "x <~ y", 3),
        ("x <= 3*y", "y >~ x", 1 / 3),
        ("x <= y", "x + 2*y <~ y", 3),
        ("x <= y", "x + y >~ sqrt(x*y)", 2),
        ("x >= 2", "log(x) <~ x", 1 / math.e),
    ],
)
def test_best_constants(system, saved, clause, formula, constant):
    answer = saved(prove(formula, system("x y", clause)))
    assert answer["constant"] == pytest.approx(constant, rel=1e-4)
    assert answer["parts"][0]["near_miss"]


def test_a_hidden_constant_may_depend_on_the_theorys_own(saved):
    assert saved(prove("alpha^3*beta^2*zeta_P <~ zeta_R", OPEN))["constant_formula"] == "C^2"


def test_an_unbounded_family_passes_check_far_out():
    result = prove("alpha^2*beta*zeta_P <~ 1", OPEN)

    def at(t):
        far = {"t": parse_expression(str(t), {})}
        values = {name: substitute(v, far) for name, v in result.parts[0].family.items()}
        point = load_setting(values)
        assert check(point).outcome == "holds"
        plain = point.numbers()
        return plain["alpha"] ** 2 * plain["beta"] * plain["P"] / plain["T"]

    assert at(1000) >= 10 * at(100)


@pytest.mark.parametrize(
    ("symbols", "formula"),
    [
        ("x y", "x <~ y"),
        ("x y", "log(x) <~ 1"),
        ({"x": "", "y": 'where = "0 <= y <= 0"'}, "1 <~ y"),
    ],
)
def test_no_constant_works(system, saved, symbols, formula):
    assert saved(prove(formula, system(symbols, "x >= 2")))["outcome"] == "fails"


def test_contradictory_assumptions_are_said_to_be(saved):
    answer = saved(prove("n <= 1", load_setting({"R": 1, "P": 1})))
    assert answer["outcome"] == "holds" and answer["vacuous"] and "A3.c, A4.b" in answer["reason"]


def test_reliance_on_a_default_is_reported():
    assert prove("d >= n^2", OPEN).defaults == ("sigma_mean",)
    assert prove("Tr >= n^2", OPEN).defaults == ()


def test_a_bound_is_never_a_premise(system, saved):
    setting = system({"eta": "", "s": "", "L": 'at_most = "s^2"'}, "eta*L <= 1")
    assert saved(prove("L <= s^2", setting))["outcome"] == "fails"
    assert saved(prove("eta <= 2/L", setting))["outcome"] == "holds"
    assert prove("eta*s^2 <= 1", setting).outcome == "undecided"


def test_polynomial_identities_are_trusted_to_z3(system):
    result = prove("(x + y)^2 <= 2*x^2 + 2*y^2 + z", system(REALS, "z >= 0", "x <= 5"))
    assert (result.outcome, result.certified, result.uses) == ("holds", False, ("A1",))
    assert "trusted to z3" in result.reason


def test_what_neither_method_settles_is_undecided_with_a_reason(system):
    result = prove("x^x >= x", system("x", "x <= 5"))
    assert result.outcome == "undecided" and "symbolic exponent" in result.reason


@pytest.mark.parametrize(
    ("premise", "goal", "outcome"),
    [
        ("x >= 4", "sqrt(x) >= 2", "holds"),
        ("x <= 4", "sqrt(x) <= 2", "fails"),  # no value below 0
        ("x > 0", "log(x) <= x - 1", "holds"),
        ("x >= 0", "x*(1/x) >= 1", "fails"),
        ("x > 0", "log(x^2) >= 2*log(x)", "undecided"),  # true, and z3's model is spurious
        pytest.param(
            *("integer(x)", "integer(2*x + 1)", "holds"),
            marks=pytest.mark.xfail(z3.get_version() < (5, 5), reason="z3 4.15.4 gives up on it"),
        ),
        ("integer(x)", "integer(x/2)", "fails"),
    ],
)
def test_z3(premise, goal, outcome):
    premises, (goal,) = (parse_conditions(text, {"x": "x"}) for text in (premise, goal))
    assert implies(premises, goal).outcome == outcome


@pytest.mark.slow
def test_redundant_clauses(saved, cli):
    answer = saved(redundant(OPEN))
    found = {entry["id"]: entry["uses"] for entry in answer["redundant"]}
    assert found["A3.b"] == ["A3.a"]
    assert not {"A1", "A3.a", "A3.c", "A4.a", "A4.b"} & {*found, *answer["undecided"]}
    assert "A3.b" in cli("prove", "--redundant").out


@pytest.mark.parametrize(
    ("formula", "words"), [("d >= 5^5^5^5^5", "limit"), ("log(T - 6) <= 0", "logarithm's argument")]
)
def test_numbers_with_no_value_are_refused(formula, words):
    with pytest.raises(InputError, match=words):
        prove(formula, load_setting({"T": 5}))


def test_shares_and_wholeness_follow_from_the_constraints(saved):
    assert saved(prove("zeta_R + zeta_P <= 1", OPEN))["background"] == ["S.tokens"]
    assert saved(prove("integer(beta*n)", OPEN))["background"] == ["S.poisoned"]
    assert saved(prove("integer(n/4)", OPEN))["outcome"] == "fails"


def test_unknown_clause_is_refused():
    with pytest.raises(InputError, match="no assumption 'A9'"):
        prove("n >= 1", OPEN, using=["A9"])


@pytest.mark.parametrize(("formula", "status"), [("n >= 40", 0), ("n >= 41", 1), ("n >= ", 2)])
def test_exit_status(cli, formula, status):
    assert cli("prove", formula).status == status
