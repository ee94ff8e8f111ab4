"""Each forgery starts from an answer that `certify` accepts."""

import json
from fractions import Fraction
from pathlib import Path

import pytest

from theorycheck.core.errors import InputError
from theorycheck.formula.parse import parse_conditions
from theorycheck.kernel.checker import Citation, Contradiction, Split, verify
from theorycheck.kernel.monomials import Monomial, rational
from theorycheck.kernel.rules import InvalidProofError, Step, cases
from theorycheck.solver import certify, prove, scaling, solve
from theorycheck.solver.questions import question_of
from theorycheck.theory import load_setting

SMALL = {"T": 3, "R": 2, "P": 1, "C": 1.01, "delta": 0.05}
ANSWERS = {
    "conflict": lambda: solve(load_setting({"R": 1, "P": 1})),
    "minimum": lambda: solve(load_setting(SMALL), minimize=["n", "d"]),
    "repair": lambda: solve(load_setting("in-regime", overrides={"d": 4000, "mu": 1})),
    "holds": lambda: prove("alpha*beta <= 1", load_setting()),
    "fails": lambda: prove("n >= 42", load_setting()),
    "constant": lambda: prove("n >~ T^3/sqrt(R)", load_setting()),
    "family": lambda: prove("n <~ T", load_setting()),
    "rates": lambda: scaling(load_setting({"R": 2, "P": 1}), grow="T"),
    "no rates": lambda: scaling(load_setting({"R": 2, "P": 1, "alpha": "T"}), grow="T"),
}
PROOF = "conflicts.0.certificate.proof.multiply"


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("conflict", {"stated.R": 2, "repair": None}),
        ("conflict", {"conflict": ["A3.c"]}),
        ("conflict", {f"{PROOF}.1.power": "2"}),
        ("conflict", {f"{PROOF}.1.about": "A3.a"}),
        ("conflict", {f"{PROOF}.{i}.power": "-1" for i in range(3)}),
        ("conflict", {PROOF: []}),
        ("conflict", {"conflicts.0.certificate.open": ["R"]}),
        ("conflict", {"repair.values.alpha": 2}),
        ("minimum", {"values.d": 881056}),
        ("minimum", {"values.d": 881054}),
        ("minimum", {"values.delta": 0.5}),
        ("minimum", {"values.head_scale": 0.5}),
        ("minimum", {"minima": []}),
        ("minimum", {"minima.0.certificate.proof.cases": []}),
        ("repair", {"repair.certificates": []}),
        ("repair", {"repair.changed": {}}),
        ("holds", {"formula": "alpha*beta <= 1/100"}),
        ("holds", {"formula": "alpha*beta >= 1"}),
        ("holds", {"using": ["A3.a"]}),
        ("holds", {"uses": []}),
        ("fails", {"formula": "n >= 40"}),
        ("fails", {"outcome": "holds"}),
        ("fails", {"counterexample.d": 10, "parts.0.counterexample.d": 10}),
        ("constant", {"constant_formula": "9", "parts.0.constant": "9", "parts.0.near_miss": None}),
        ("constant", {"constant_formula": "0", "parts.0.constant": "0", "parts.0.near_miss": None}),
        ("constant", {"constant": 9}),
        ("family", {"formula": "T <~ n"}),
        ("family", {"unbounded.d": "1000", "parts.0.family.d": "1000"}),
        ("family", {"unbounded.C": "1 + 1/t", "parts.0.family.C": "1 + 1/t"}),
        ("rates", {"witness.alpha": "T"}),
        ("no rates", {"stated.alpha": "T^2"}),
    ],
)
@pytest.mark.slow
def test_forgeries_are_rejected(saved, name, changes):
    answer = saved(ANSWERS[name]())
    for path, value in changes.items():
        *keys, last = (int(key) if key.isdigit() else key for key in path.split("."))
        place = answer
        for key in keys:
            place = place[key]
        place[last] = value
    assert certify(answer).outcome == "fails"


def test_a_certificate_is_tied_to_the_theorys_file(system, saved):
    setting = system("x", "x > 2", "x^2 < 4")
    answer, path = saved(solve(setting)), Path(setting.theory.reference)
    path.write_text(path.read_text().replace("< 4", "< 5"))
    assert certify(answer).outcome == "fails"


def test_a_fact_cannot_be_borrowed_from_another_case(system):
    question = question_of(system({"n": 'type = "integer"'}, "n >= 1"))
    step = Step("whole", "domain.n", (Fraction(3),), (Monomial.atom("n"),))
    both = Contradiction(tuple((Citation(step, case), Fraction(1)) for case in (0, 1)))
    with pytest.raises(InvalidProofError, match="another case"):
        verify(question, Split(step, (both, both)))


@pytest.mark.parametrize(
    "step",
    [
        Step("whole", "A1", (Fraction(0),), (Monomial.atom("x"),)),
        Step("mean", "x + y", (Fraction(1), Fraction(1))),
        Step("mean", "x + y", (Fraction(2), Fraction(-1))),
        Step("largest", "x + y"),
        Step("tangent", "log(x)", (Fraction(-1),)),
        Step("chord", "log(x)", (Fraction(1),), (rational(2), rational(100))),
        Step("monotone", "log(x)", (Fraction(1),), (rational(Fraction(1, 2)),)),
        Step("sign", "", (), (Monomial.atom("0"),)),
        Step("log-growth", "log(x)", (Fraction(1),)),
    ],
)
def test_rules_refuse_arguments_for_which_they_are_false(system, step):
    setting = system({"x": 'where = "x > 1"', "y": ""}, "x + y <= 9*log(x)")
    with pytest.raises(InvalidProofError):
        cases(question_of(setting).root, step)


def test_an_undefined_goal_is_not_a_proof(system):
    (goal,) = parse_conditions("log(-x) >= 0", {"x": "x"})
    with pytest.raises(InvalidProofError):
        verify(
            question_of(system("x", "x > 1"), goal),
            Contradiction(((Citation(Step("denial")), Fraction(1)),)),
        )


def test_a_proof_by_z3_is_not_certified(system):
    result = prove("(x + 1)^2 >= x^2 + 2*x + 1", system("x", "x <= 5"))
    assert (result.outcome, certify(result.to_json()).outcome) == ("holds", "undecided")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("not json", "not valid JSON"),
        ("[]", "not the --json output"),
        ('{"schema": 2, "command": "solve"}', "Upgrade"),
        ('{"schema": 1, "command": "solve"}', "lacks the key"),
        ('{"schema": 1, "command": "solve", "stated": 3}', "damaged"),
    ],
)
def test_other_files_are_refused(tmp_path, text, words):
    (path := tmp_path / "answer.json").write_text(text)
    with pytest.raises(InputError, match=words):
        certify(path)


def test_command(cli, tmp_path):
    answer = cli("solve", "--set", "R=1", "--set", "P=1", "--json").json
    for changes, status in (({}, 0), ({"conflict": ["A1"]}, 1)):
        (path := tmp_path / "answer.json").write_text(json.dumps(answer | changes))
        assert cli("certify", path).status == status
