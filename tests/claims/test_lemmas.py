"""Claims in the whole language, with no model and no setting."""

import json
import math
import shutil
from fractions import Fraction

import numpy as np
import pytest

import theorycheck as tc
from theorycheck.core.errors import InputError
from theorycheck.solver.lemmas import whole
from theorycheck.testing import claim_tests
from theorycheck.workflows import mutation
from theorycheck.workflows.claims import tester

SYMBOLS = """
[symbols]
T = { type = "integer" }
c = {}
C = { type = "constant" }
g = { type = "real", index = "t in 1..T", where = "abs(g[t]) <= 1" }
u = { type = "vector" }
v = { type = "vector" }
X = { law = "normal(0, 1)" }
A = { type = "matrix", is = ["psd"] }
B = { type = "matrix", is = ["psd"] }
"""
SQUARING = '[claims.squaring]\ngiven = "psd(B - A)"\nformula = "psd(B @ B - A @ A)"\n'
SHORT = '[premises]\nshort = "norm(u) <= 1"\nnice = { about = "u is nice" }\n'
SQUARE = '[claims.it]\nformula = "norm(u)^2 <= norm(u)"\n'


@pytest.fixture
def briefly(monkeypatch):
    """The search alone, on which a true claim uses up all the time that it is given."""
    monkeypatch.setattr(whole, "proofs_of", lambda *_: ([], None))
    for module in (tester, mutation):
        monkeypatch.setattr(module, "seconds_for", lambda budget: 0.4)


@pytest.fixture
def theory(write_theory):
    return lambda text, top="": write_theory(top + SYMBOLS + text)


def standings(theory):
    statements = tc.verify(theory=theory).record["statements"]
    forms = (s[form] for s in statements for form in ("printed", "repaired"))
    return [form["standing"] for form in forms if form]


def exactly(values):
    return np.vectorize(lambda x: Fraction(str(x)))(np.array(values, dtype=object))


def test_adams_lemma_is_refuted_by_values_that_anyone_can_check(theory, tmp_path):
    text = "sum(abs(g[t])/sqrt(t) for t in 1..T) <= 2*sqrt(sum(g[t]^2 for t in 1..T))"
    found = tc.falsify(theory=theory(f'[claims]\nadam = "{text}"'), out=tmp_path)
    saved = json.loads(found.saved["adam"].read_text(encoding="utf-8"))
    assert (saved["schema"], saved["stage"]) == (2, "lemma") and "stream" not in saved
    g = saved["setting"]["g"]
    left, right = sum(abs(x) / math.sqrt(t) for t, x in enumerate(g, 1)), 2 * math.hypot(*g)
    assert left > right and max(map(abs, g)) <= 1 and len(g) == saved["setting"]["T"]
    sides = [float(side.value) for side in found.verdicts[0].sides]
    assert sides == pytest.approx([left, right], rel=1e-5)
    assert f"g[1..{len(g)}] = [" in str(found) and "abridged" in str(found)


def test_a_recorded_case_settles_the_exit_status_and_the_tests(theory, cli, tmp_path, request):
    loaded, pytestconfig = theory(SQUARING), request.config
    (claim,) = (test := claim_tests(loaded)).pytestmark[0].args[1]
    with pytest.raises(pytest.fail.Exception, match=r"squaring: refuted(.|\n)*A = \["):
        test(claim, pytestconfig)
    folder, options = tmp_path / "counterexamples" / "theory", ("--theory", loaded.reference)
    assert cli("falsify", *options, "--out", folder).status == 1
    values = json.loads((folder / "squaring.json").read_text(encoding="utf-8"))["setting"]
    a, b = exactly(values["A"]), exactly(values["B"])
    least = [np.linalg.eigvalsh(m.astype(float))[0] for m in (a, b - a, b @ b - a @ a)]
    assert min(least[:2]) > -1e-12 > least[2]

    assert cli("falsify", *options, "--out", tmp_path / "again").status == 0
    assert cli("verify", *options, "--out", tmp_path / "report").status == 0
    assert "B @ B - A @ A = [" in cli("show", "squaring", *options).out
    claim_tests(loaded)(claim, pytestconfig)

    request.getfixturevalue("briefly")
    mended = theory(SQUARING.replace("psd(B @ B - A @ A)", "trace(B @ B) >= trace(A @ A)"))
    assert "no longer refutes" in tc.falsify(theory=mended, budget=1).surprises[0]


def test_a_saved_case_replays_after_its_folder_has_moved(theory, tmp_path):
    tc.falsify(theory=(loaded := theory(SQUARING)), out=tmp_path / "moved" / "counterexamples")
    shutil.move(loaded.reference, tmp_path / "moved")
    assert tc.replay(tmp_path / "moved" / "counterexamples" / "squaring.json").refutes


@pytest.mark.parametrize(
    ("u", "refutes"), [(["3/5", "4/5"], False), (["3/5", "0.8000000000000000000000000001"], True)]
)
def test_a_replay_is_exact(theory, tmp_path, u, refutes):
    case = {"schema": 2, "theory": theory(SQUARE).reference, "claim": "it", "form": "printed"}
    text = json.dumps(case | {"stage": "lemma", "setting": {"u": u}})
    (tmp_path / "it.json").write_text(text, encoding="utf-8")
    assert tc.replay(tmp_path / "it.json").refutes is refutes


@pytest.mark.parametrize(
    ("keys", "standing"),
    [
        ("", "refuted"),
        ('assumes = ["short"]', "supported"),
        ('given = "norm(u) <= 1"', "supported"),
        ('in_force = ["short"]', "does-not-follow"),
        ('assumes = ["nice"]', "undecided"),
        ('assumes = ["nice", "short"]', "untested"),
        ('given = "norm(u) < 0"', "undecided"),
    ],
)
def test_a_standing_respects_every_hypothesis(briefly, theory, keys, standing):
    assert standings(theory(SHORT + SQUARE + keys)) == [standing]


def test_a_scalar_claim_is_not_refuted_outside_a_hypothesis_on_vectors(briefly, theory):
    text = '[assumptions]\nA1 = "norm(u) <= 1"\nA2 = "c <= norm(u)"\n'
    assert standings(theory(text + '[claims]\ntrue = "c <= 1"\nfalse = "c <= 1/2"')) == [
        "supported",
        "refuted",
    ]


@pytest.mark.parametrize(
    ("formula", "standing"),
    [
        ("prob(abs(X) >= c) <= 1/c^2", "supported"),
        ("prob(abs(X) >= c) <= 1 + 1/c^2", "untested"),
        ("prob(X >= c) >= -c", "untested"),
        ("prob(abs(X) >= c) <= 2*exp(-c^2)", "refuted"),
    ],
)
def test_a_vacuous_bound_on_a_probability_is_not_supported(briefly, theory, formula, standing):
    assert standings(theory(f'[claims]\nit = "{formula}"')) == [standing]


@pytest.mark.parametrize(("bound", "standing"), [("5", "untested"), ("1", "undecided")])
def test_draws_neither_refute_nor_support(monkeypatch, theory, bound, standing):
    """The norm of a 3 × 3 normal matrix is about 2.5 on average, and has no exact law."""
    monkeypatch.setattr(tester, "seconds_for", lambda budget: 1.5)
    text = 'M = { type = "matrix", size = 3, law = "normal(0, 1)" }\n[claims]\n'
    assert standings(theory(f'{text}it = "expect(opnorm(M)) <= {bound}"')) == [standing]


def test_a_repair_may_change_a_recurrence(briefly, theory):
    loaded = theory("""
        [definitions]
        "s[0]" = "0"
        "s[t]" = "s[t-1] + 2*g[t]"
        [repairs.two]
        title = "The 2 is spurious"
        definitions = { "s[t]" = "s[t-1] + g[t]" }
        [claims.it]
        formula = "s[T] <= T"
        repairs = ["two"]
    """)
    assert standings(loaded) == ["refuted", "supported"]
    assert "repaired  s[t] = s[t - 1] + g[t]" in str(tc.show("it", theory=loaded))


def test_a_hidden_constant_refutes_only_if_none_works(briefly, theory):
    text = '[claims]\ngrows = "sum(t for t in 1..T) <~ T"\nhopeless = "norm(u) <~ dot(u, v)"'
    grows, hopeless = tc.falsify(theory=theory(text), budget=1).verdicts
    assert grows.outcome == "measured" and not grows.counterexample
    for trend in grows.growth:
        assert trend.constants == pytest.approx([(at + 1) / 2 for at in trend.at])
    values = hopeless.counterexample.setting
    assert hopeless.refutes and np.dot(values["u"], values["v"]) <= 0 < np.linalg.norm(values["u"])


@pytest.mark.parametrize(
    ("formula", "standing"), [("norm(u) <= C", "refuted"), ("norm(u) <= C*norm(u)/9", "supported")]
)
def test_a_failure_must_survive_a_large_constant(briefly, theory, formula, standing):
    text = f'[premises]\nbig = {{ large = "C" }}\n[claims.it]\nformula = "{formula}"\n'
    assert standings(theory(text + 'assumes = ["big"]')) == [standing]


def test_mutants_of_a_lemma_are_searched(briefly, theory):
    text = '[claims.it]\nformula = "norm(u + v) <= 1 + norm(v)"\ngiven = "norm(u) <= 1"\n'
    found = tc.mutate(theory=theory(text + '[claims.wrong]\nformula = "norm(u) <= 0"'))
    fates = {mutant.formula: mutant.fate for mutant in found.mutants}
    assert fates["without norm(u) <= 1"] == fates["norm(u + v) <= 1 - norm(v)"] == "caught"
    assert [mutant.fate for mutant in found.mutants if mutant.kind == "tighter"] == ["caught"]
    uncaught = {formula for formula, fate in fates.items() if fate != "caught"}
    assert uncaught == {f"norm({x}) <= 1 + norm(v)" for x in ("u - v", "-u + v", "u", "v")}
    assert found.false == ("wrong",)


def test_a_constant_cannot_hide_inside_a_condition(theory):
    with pytest.raises(InputError, match="only a whole formula can hide"):
        tc.falsify(theory=theory('[claims]\nit = "all(g[t] <~ 1 for t in 1..T)"'))
