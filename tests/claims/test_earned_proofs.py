"""Five-line theories, put to `verify` as a user would: no unearned proof, no unfair refutation."""

import json
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest

import theorycheck as tc
from theorycheck.empirical import cases
from theorycheck.formula.parse import parse_conditions
from theorycheck.solver.lemmas import refutability
from theorycheck.theory.claims import Part, load_claims
from theorycheck.workflows.claims.tester import ClaimTester

HEADER = """
[symbols]
n = { type = "integer" }
s = { default = 1 }
[assumptions]
A1 = "n >= 2"
[measurements]
x = {}
y = {}
p = { positive = true }
k = { fixed = true }
[scopes]
all = {}
"""
INF = float("inf")


@pytest.fixture
def verify(write_theory):
    """The record at n = 3, with each claim's printed form under its id."""

    def run(claims, *steps, tables="", **setting):
        rows = [{"x": 1, "y": 2, "p": 1, "k": 1} | step for step in steps or [{}]]
        theory = write_theory(f"{tables}\n{HEADER}[claims]\n{claims}")
        record = tc.verify({"n": 3} | setting, theory=theory, model=lambda *_: rows).to_json()
        return record | {entry["id"]: entry["printed"] for entry in record["statements"]}

    return run


@pytest.fixture
def project(tmp_path, monkeypatch, cli):
    """Write a theory and a model that yields one step, and run a command on them."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def run(command, tables, step):
        (tmp_path / "small.toml").write_text("n = 3")
        (tmp_path / "t.toml").write_text(f'examples = ["small.toml"]\n{HEADER}{tables}')
        (tmp_path / "m.py").write_text(f"def run(setting, rng):\n    yield {step}\n")
        return cli(*command.split(), "--theory", "t.toml", "--model", "m.py", "--json")

    return run


def lemmas(form):
    return [name for name in form["trusts"] if name not in ("elimination", "z3")]


def reasons(record):
    return " ".join(verdict["reason"] for verdict in record["runs"][0]["claims"])


@pytest.mark.parametrize(
    ("links", "circle"),
    [
        (['assumes = ["b"]', 'assumes = ["a"]'], "a → b → a"),
        (['assumes = ["b"]', 'uses = ["a"]'], "a → b → a"),
        (['uses = ["b"]', 'uses = ["a"]'], "a → b → a"),
        (['assumes = ["a"]'], "a → a"),
        (['uses = ["c"]', 'assumes = ["a"]', 'assumes = ["b"]'], "a → b → c → a"),
        (['repaired = { assumes = ["b"] }', 'uses = ["a"]'], "a → b → a"),
    ],
)
def test_a_circle_is_named(verify, links, circle):
    pairs = zip("abc", links, strict=False)
    claims = (f'{id} = {{ formula = "x >= 5", proof = [], {link} }}' for id, link in pairs)
    with pytest.raises(tc.InputError, match=circle):
        verify("\n".join(claims))


def test_a_repair_cannot_close_a_circle(verify):
    claims = 'a = { formula = "x >= 5", proof = [], repairs = ["r"] }'
    with pytest.raises(tc.InputError, match="a → a"):
        verify(claims, tables='repairs.r = { assumes = ["a"] }')


@pytest.mark.parametrize(
    ("tables", "keys"),
    [
        ('facts = { f = ["x >= 2", "x <= 0"] }', 'proof = ["f"]'),
        ('facts = { f = "x >= 2", g = "x <= 0" }', 'proof = ["f", "g"]'),
        ('facts = { f = "x^2 < 0" }', 'proof = ["f"]'),
        ('facts = { f = "p <= 0" }', 'proof = ["f"]'),
        ('facts = { f = "x >= 0" }', 'proof = ["f"], when = "x < 0"'),
        ("", 'proof = [], when = ["x >= 2", "x <= 0"]'),
        ("", 'proof = [], when = "n <= 1"'),
        ("", 'proof = [], when = "2 < n < 3"'),
        ("", 'proof = [], when = "sqrt(-1 - x^2) >= 0"'),
        ('premises = { P = "n <= 1" }', 'proof = [], assumes = ["A1", "P"]'),
    ],
)
@pytest.mark.parametrize("formula", ["y <= 5", "y <= y + 1"])
def test_hypotheses_that_nothing_meets_prove_nothing(verify, tables, keys, formula):
    record = verify(f'it = {{ formula = "{formula}", {keys} }}', tables=tables)
    assert record["it"]["status"] != "proved"
    if formula == "y <= y + 1":  # the derivation succeeds, whatever it makes of the hypotheses
        assert "conflict" in reasons(record) + " ".join(record["surprises"])


def test_conflicting_facts_are_a_surprise_even_if_no_model_measures_them(write_theory):
    tables = '[facts]\nf = "x >= 2"\ng = "x <= 0"\n[claims.it]\nformula = "y <= 5"\n'
    theory = write_theory(f'{HEADER}{tables}proof = ["f", "g"]')
    report = tc.verify({"n": 3}, theory=theory)
    assert report.surprises == ("The facts f, g conflict: no values meet x >= 2, x <= 0.",)
    assert {fact["standing"] for fact in report.to_json()["facts"][:2]} == {"conflicting"}


def test_lemmas_that_conflict_prove_nothing(verify):
    claims = (
        'a = "x >= 2"\nb = "x <= 0"\nit = { formula = "x <= 1", uses = ["a", "b"], proof = [] }'
    )
    assert lemmas(verify(claims)["it"]) == ["b"]
    assert verify(claims.replace("x <= 1", "y <= 5"))["it"]["status"] != "proved"


@pytest.mark.parametrize(
    ("fact", "x", "broken"),
    [
        ("x >= 0", 1, False),
        ("x >= 0", 0.0, False),
        ("x >= 0", -1, True),
        ("x >= 0", [1.0, -1e-3], True),
        ("x > 0", 0.0, True),
        ("x >= 0", -INF, True),
        ("x^2 <= 9", np.float32(INF), True),
        ("x >= 0", INF, False),
        ("1/x >= 0", 0.0, True),
        ("1/x >= 0", 1e-300, False),
        ("log(x) <= 2", -1.0, True),
        ("sqrt(x) <= 2", -1, True),
        ("sqrt(x) <= 2", 0.0, False),
        ("n >= 3", 1, True),
        ("running_sum(1) <= 0", 1, True),
    ],
)
def test_a_fact_that_the_run_breaks_is_a_surprise(verify, fact, x, broken):
    claim = f'it = {{ formula = "{fact}", proof = ["f"] }}\n'
    claim += 'other = { formula = "k^2 >= 0", proof = ["f"] }'
    record = verify(claim, {"x": x}, tables=f'facts.f = "{fact}"')
    assert any("facts.f is taken for granted" in s for s in record["surprises"]) == broken
    assert (record["other"]["status"] == "proved") != broken


@pytest.mark.parametrize(("premise", "broken"), [("y >= 0", True), ("k >= 2", False)])
def test_only_a_premise_that_is_unmet_excuses_a_fact(verify, premise, broken):
    claim = 'it = { formula = "x >= 4", assumes = ["P"], proof = ["f"] }'
    record = verify(claim, tables=f'facts.f = "x >= 5"\npremises.P = "{premise}"')
    assert (record["facts"][0]["standing"] == "broken") == bool(record["surprises"]) == broken


@pytest.mark.parametrize("command", ["verify", "falsify it"])
@pytest.mark.parametrize(
    ("tables", "step", "status"),
    [
        ('[facts]\nf = "x >= 0"\n[claims.it]\nformula = "x >= -5"\nproof = ["f"]', {"x": -1}, 1),
        ('[facts]\nf = "x >= 0"\n[claims.it]\nformula = "x >= -5"\nproof = ["f"]', {"x": 1}, 0),
        ('[claims.it]\nformula = "p >= -5"\nproof = []', {"p": -1.0}, 1),
        ('[claims.it]\nformula = "p >= -5"\nproof = []', {"p": 0.0}, 1),
        ('[claims.it]\nformula = "sum(all, p) >= -5"\nproof = []', {"p": [2, -1]}, 1),
        ('[claims.it]\nformula = "p >= -5"\nproof = []', {"p": 1e-300}, 0),
    ],
)
def test_a_broken_fact_or_sign_exits_with_one(project, command, tables, step, status):
    finished = project(command, tables, step)
    assert finished.status == status, finished.err
    verdicts = finished.json.get("claims") or finished.json["runs"][0]["claims"]
    assert not status or all((v["basis"], v["outcome"]) != ("proof", "holds") for v in verdicts)


@pytest.mark.parametrize(
    ("keys", "refuted"),
    [
        ('formula = "x <= x + 1"', False),
        ('formula = "x <= 5"', False),
        ('formula = "n <= x + 2 <= 5"', True),
        ('formula = "n <= x + 2 <= 5", when = "y >= 0"', False),
        ('formula = "n <= x + 2 <= 5", over = "all"', False),
        ('formula = "n <= x + 2 <= 5", probability = "0.5"', False),
        ('formula = "n <= x + 2 <= 5", assumes = ["small"]', False),
        ('formula = "n <= x + 2 <= 5", in_force = ["small"]', False),
        ('formula = "n + p <= 5"', True),
    ],
)
def test_a_false_consequence_refutes_only_once_it_is_shown(verify, keys, refuted):
    record = verify(f'it = {{ {keys}, implies = "n <= 5" }}', tables='premises.small = "n <= 4"')
    by_proof = [v for v in record["runs"][0]["claims"] if v["basis"] == "proof"]
    assert any((v["outcome"], v["premises"]) == ("fails", "met") for v in by_proof) == refuted
    if refuted:
        assert record["it"]["refutation"]["counterexample"]["setting"]["n"] > 5
        assert lemmas(record["it"]) == ["measurements.p"] * ("n + p" in keys)


@pytest.mark.parametrize("link", ["assumes", "uses"])
@pytest.mark.parametrize(("a", "b"), [("x >= 5", "x >= 0"), ("k >= 5", "k >= 4")])
def test_what_follows_from_a_refuted_lemma_is_marked(verify, link, a, b):
    record = verify(f'a = "{a}"\nb = {{ formula = "{b}", {link} = ["a"], proof = [] }}')
    assert record["a"]["standing"] == "refuted"
    if link == "uses" and b == "k >= 4":  # nothing shields it from the run
        assert record["b"]["standing"] == "refuted"
    else:
        assert (record["b"]["standing"], record["b"]["given_refuted"]) == ("follows", ["a"])


def test_the_solver_too_names_the_lemma_that_it_assumes(verify):
    b = verify('a = "n >= 5"\nb = { formula = "n >= 4", assumes = ["a"] }')["b"]
    assert (b["standing"], b["trusts"], b["given_refuted"]) == ("follows", ["a"], ["a"])


@pytest.mark.parametrize("goal", ['"n >= 3"', '"n*x^2 >= 3*x^2", proof = []'])
def test_a_lemma_proved_under_other_premises_is_still_named(verify, goal):
    claims = 'a = { formula = "n >= 4", assumes = ["P"] }\n'
    claims += f'b = {{ formula = {goal}, assumes = ["a"] }}'
    for inherited, trusted in (("true", []), ("false", ["a"])):
        tables = f'premises.P = {{ formula = "n >= 5", inherited = {inherited} }}'
        assert lemmas(verify(claims, tables=tables)["b"]) == trusted


@pytest.mark.parametrize("link", ["assumes", "uses"])
@pytest.mark.parametrize(
    ("b", "follows"),
    [
        ('formula = "x >= 0"', False),
        ('formula = "x >= 0", eventually = true', True),
        ('formula = "running_sum(x) >= 0", eventually = true', False),
        ('formula = "running_min(x) >= 0", eventually = true', False),
    ],
)
def test_a_limit_does_not_hold_at_every_step(verify, link, b, follows):
    claims = 'a = { formula = "x >= 1", eventually = true }\n'
    found = verify(f'{claims}b = {{ {b}, {link} = ["a"], proof = [] }}')["b"]
    assert (found["standing"] == "follows") == follows
    assert found["standing"] not in ("proved", "does-not-follow")
    assert lemmas(found) == ["a"] * follows


CHAIN = """
l1 = "x <= y"
l2 = "y <= n"
l3 = { formula = "n <= n^2" }
it = { formula = "x <= n", uses = ["l1", "l2"], proof = [] }
top = { formula = "x <= n^2", uses = ["it", "l3"], proof = [] }
idle = { formula = "y <= n + 1", uses = ["l1", "l2"], proof = [] }
leap = { formula = "x <= n", uses = ["l1"], proof = [] }
"""


def test_a_chain_follows_given_the_unproved_lemmas_that_it_needs(verify):
    record = verify(CHAIN)
    found = {id: (record[id]["standing"], lemmas(record[id])) for id in ("it", "top", "idle")}
    both = ("follows", ["l1", "l2"])
    assert found == {"it": both, "top": both, "idle": ("follows", ["l2"])}
    assert (record["l3"]["standing"], record["leap"]["standing"]) == ("proved", "does-not-follow")


def test_a_long_chain_is_proved_from_its_far_end(write_theory):
    links = (
        f'c{i} = {{ formula = "x <= {i}", uses = ["c{i - 1}"], proof = [] }}' for i in range(1, 201)
    )
    tester = ClaimTester.of(write_theory(f'{HEADER}[claims]\nc0 = "x <= 0"\n' + "\n".join(links)))
    assert tester.prove(tester.claims.printed("c200")).word == "follows, given c0"


@pytest.mark.parametrize("restriction", ['when = "x > 0"', 'probability = "0.5"', 'over = "all"'])
def test_a_lemma_gives_no_more_than_it_says(verify, restriction):
    claims = f'a = {{ formula = "x <= y", {restriction} }}\n'
    record = verify(f'{claims}b = {{ formula = "x <= y + 1", uses = ["a"], proof = [] }}')
    assert record["b"]["status"] != "proved"


@pytest.mark.parametrize(
    ("symbols", "keys"),
    [
        ('m = { where = "m <= n" }\nn = { where = "n <= 4" }', 'formula = "m*x^2 <= 4*x^2"'),
        ('n = { type = "integer" }', 'formula = "(2*x - 3)^2 >= 1", when = "n == x"'),
        ('n = { type = "integer" }', 'formula = "(x - 1/4)^2 > 0", when = "n == 6*x"'),
        ('n = { where = "integer(n/2)" }', 'formula = "n*x^2 >= 2*x^2"'),
    ],
)
def test_a_step_that_follows_is_never_said_not_to(write_theory, symbols, keys):
    tables = f'[symbols]\n{symbols}\n[assumptions]\nA1 = "n > 0"\n[measurements]\nx = {{}}\n'
    tester = ClaimTester.of(write_theory(f"{tables}[claims]\nit = {{ {keys}, proof = [] }}"))
    assert not tester.prove(tester.claims.printed("it")).unjustified


DEFAULTS = """
a = "s <= 1"
b = { formula = "s*x^2 <= x^2", uses = ["a"], proof = [] }
c = { formula = "s*x^2 <= x^2 + 1", uses = ["b"], proof = [] }
d = { formula = "s*x^2 <= x^2", assumes = ["a"], proof = [] }
e = "s*n <= n"
free = "s*n >= s"
"""


def test_a_proof_at_a_default_says_so_and_passes_it_on(verify):
    record = verify(DEFAULTS)
    for id in "abcde":
        assert (record[id]["standing"], lemmas(record[id])) == ("follows", ["default.s"])
        assert "default" in record[id]["why"] and "all parameters" not in record[id]["why"]
    assert record["free"]["standing"] in ("proved", "follows")


def test_away_from_the_default_it_is_refuted_and_no_fact_is_blamed(verify):
    record = verify(DEFAULTS, s=2)
    assert [record[id]["standing"] for id in "abe"] == ["refuted"] * 3
    assert not any("both proved and refuted" in surprise for surprise in record["surprises"])


@pytest.mark.parametrize(
    ("formula", "guard"),
    [
        ("sqrt(-1 - x^2) >= 0", None),
        ("x/x == 1", "x > 0"),
        ("exp(log(x)) > 0", "x > 0"),
        ("sqrt(x)^2 >= 0", "x >= 0"),
        ("0*log(x) <= 1", "x >= 1"),
        ("(x - y)^(-2) > 0", None),
        ("abs(x^0.5) >= 0", "x >= 0"),
        ("max(1, 1/x) >= 1", "x < 0"),
        ("x^2/(n - 2) >= 0", "n >= 3"),
        ("running_sum(x/x) >= 0", None),
        ("sum(all, 1/x^2) >= 0", None),
    ],
)
def test_nothing_is_proved_where_it_has_no_value(write_theory, formula, guard):
    def proves(keys):
        claim = f'[claims]\nit = {{ formula = "{formula}", proof = [] {keys} }}'
        tester = ClaimTester.of(write_theory(HEADER + claim))
        return tester.prove.proves(tester.claims.printed("it"))

    assert not proves("")
    assert guard is None or proves(f', when = "{guard}"')


@pytest.mark.parametrize(
    "formula", ["(n - 2)/(n - 2) == 1", "sqrt(n - 3) >= 0", "0*log(n - 2) < 1"]
)
@pytest.mark.slow
def test_nor_by_the_solver(verify, formula):
    assert verify(f'it = "{formula}"')["it"]["status"] != "proved"


@pytest.mark.parametrize(
    ("keys", "standing"),
    [
        ('formula = "n >= 5", when = "n >= 10"', "proved"),
        ('formula = "n >= 5", when = "n >= 10", tested_on = ["parameters"]', "proved"),
        ('formula = "n >= 12", when = "n >= 10"', "refuted"),
        ('formula = "n >= 5", when = "n <= 1"', "undecided"),
        ('formula = "n >= 5", when = "x >= 10", tested_on = ["parameters"]', "undecided"),
        ('formula = "n >= 5", when = "x >= 1"', "refuted"),
        ('formula = "n >= 5", when = "running_sum(1) >= 2"', "undecided"),
        ('formula = "n >= 5", when = "sum(all, 1) >= 0", tested_on = ["parameters"]', "undecided"),
        ('formula = "n >= 5", probability = "0.5"', "refuted"),
        ('formula = "n >= 5", probability = "5/n"', "undecided"),
        ('formula = "running_sum(1) <= n"', "supported"),
    ],
)
def test_a_claim_about_the_parameters_keeps_its_guard(verify, keys, standing):
    found = verify(f"it = {{ {keys} }}")["it"]
    assert found["standing"] == standing
    if "n >= 12" in keys:
        assert found["refutation"]["counterexample"]["setting"]["n"] in (10, 11)


def test_a_sum_without_names_is_not_taken_for_a_number(verify):
    """Only a run says how many points a scope has, so the setting can neither meet nor break it."""
    claim = 'it = { formula = "x <= 0", assumes = ["some"] }'
    record = verify(claim, tables='[premises]\nsome = "sum(all, 1) >= 0"')
    assert record["it"]["standing"] == "undecided"
    assert '"unsettled": ["some"]' in json.dumps(record)
    with pytest.raises(tc.InputError, match="Unknown name 'all'"):
        verify('it = { formula = "x <= 0", implies = "sum(all, 1) <= 0" }')


@pytest.mark.parametrize("hypothesis", ["running_sum(k) <= 1", "running_sum(1) <= 1"])
def test_a_hypothesis_on_a_running_sum_is_not_read_off_the_first_step(verify, hypothesis):
    claims = f'a = "{hypothesis}"\nb = {{ formula = "x <= 0", assumes = ["a"] }}\n'
    record = verify(f'{claims}c = {{ formula = "n <= 0", assumes = ["a"] }}', {}, {})
    assert [record[id]["standing"] for id in "abc"] == ["refuted", "undecided", "undecided"]


@pytest.mark.parametrize(
    ("keys", "standing"),
    [
        ('formula = "x <= x + 1"', "untested"),
        ('formula = "x*y == y*x"', "untested"),
        ('formula = "2*x*y <= x^2 + y^2"', "untested"),
        ('formula = "x <= x + n - 3"', "untested"),
        ('formula = "x <= x + p"', "untested"),
        ('formula = "x >= 0", when = "x >= 1"', "untested"),
        ('formula = "k >= 0", assumes = ["P"]', "untested"),
        ('formula = "running_min(x) <= x"', "untested"),
        ('formula = "running_sum(x^2) >= x^2"', "untested"),
        ('formula = "n <= n + 1", when = "x > 0"', "untested"),
        ('formula = "x >= 0", eventually = true, settled = "x >= 1"', "untested"),
        ('formula = "x >= 0", eventually = true, settled = "y >= 1"', "supported"),
        ('formula = "s <= 5", when = "x > 0", assumes = ["R"]', "untested"),
        ('formula = "s <= 2", when = "x > 0", assumes = ["R"]', "supported"),
        ('formula = "x <= x + y"', "supported"),
        ('formula = "x <= 1e200"', "supported"),
        ('formula = "(x - 7.25)^2 > 0.001"', "supported"),
        ('formula = "y <= 5", when = "7*x == 5 + y"', "supported"),
        ('formula = "running_min(x) >= x"', "supported"),
        ('formula = "running_sum(min(x, 1)) <= 1000"', "supported"),
        ('formula = "x <= n <= n + 1"', "supported"),
        ('formula = "x <= y <= y + 1"', "supported"),
    ],
)
def test_support_needs_values_that_would_have_refuted_it(verify, keys, standing):
    tables = 'premises = { P = "k >= 1", R = "s <= n <= 4" }'
    assert verify(f"it = {{ {keys} }}", tables=tables)["it"]["standing"] == standing


@pytest.mark.parametrize("stage", ["head", "gradient", "loss"])
@pytest.mark.parametrize(
    "formula", ["T == 4", "T == 3", "n == 2", "R + P == 2", "0*T/(T - 9) == 0"]
)
def test_the_sizes_of_an_expansion_are_no_identity(stage, formula):
    paper = ClaimTester.of(tc.load_theory())
    (condition,) = parse_conditions(formula, paper.claims.spellings)
    claim = replace(paper.claims.as_printed, parts=(Part("", condition),), tested_on=(stage,))
    assert not paper.prove.proves(claim)


def test_what_falsify_has_saved_refutes_in_verify(project, tmp_path):
    tables, step = '[claims]\nit = "x <= 10"', '{"x": setting["n"]}'

    def standing():
        finished = project("verify", tables, step)
        return finished.json["statements"][0]["printed"]["standing"], finished.status

    assert standing() == ("supported", 0)
    assert project("falsify", tables, step).status == 1
    assert standing() == ("refuted", 1)
    step = '{"x": 0}'  # the saved case is computed afresh, and never taken at its word
    assert standing() == ("supported", 0)


def test_a_changed_random_stream_is_named_as_the_cause(write_theory, tmp_path, monkeypatch):
    def model(setting, rng):
        yield {"x": rng.random()}

    theory = write_theory(f'{HEADER}[claims]\nit = "x <= 0.9"')
    folder = tmp_path / "counterexamples" / "theory"
    (path,) = tc.falsify(theory=theory, model=model, out=folder).saved.values()
    assert json.loads(path.read_text())["stream"] == cases.stream()
    assert tc.replay(path, model=model).refutes
    assert "stream" not in tc.replay(path, model=lambda *_: [{"x": 0.5}]).reason

    monkeypatch.setattr(
        np.random, "default_rng", lambda seed: np.random.Generator(np.random.Philox(seed))
    )
    again = tc.replay(path, model=model)
    assert not again.refutes and "another random stream" in again.reason
    (surprise,) = tc.verify({"n": 3}, theory=theory, model=model).surprises
    assert "no longer refutes" in surprise and "another random stream" in surprise


def test_a_witness_is_found_among_many_linked_hypotheses(tmp_path):
    """One has every value at 2. A trial of them all at once almost never meets each guard."""
    letters = [f"m{k}" for k in range(12)]
    declared = ", ".join(f"{name} = {{}}" for name in letters)
    guards = [f"2 < exp({name}) < 30" for name in letters]
    claim = f'formula = "m0*m1 < 3", when = {guards}'
    (path := tmp_path / "theory.toml").write_text(
        f"measurements = {{ {declared} }}\nclaims.c = {{ {claim} }}"
    )
    claims = load_claims(tc.load_theory(path))
    with mock.patch.object(refutability.smt, "implies", side_effect=AssertionError):
        assert refutability.can_fail(claims, claims.printed("c"), {})
