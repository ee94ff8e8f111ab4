"""What a script proves, and for each way in which it could prove too much, that it does not."""

import json
import lzma

import pytest

import theorycheck as tc

NEARER = """
[claims.nearer]
formula = "abs(gap) <= abs(first_gap)"
assumes = %s
[proofs.nearer]
steps = [{ formula = "abs(gap[tau + 1]) <= abs(gap)", by = "gap.step small" }]
by = "induction first_gap"
"""


def lemma(formula, by="", **keys):
    fields = {"formula": formula, "by": by, **keys}
    return "[lemmas.it]\n" + "\n".join(f"{k} = {json.dumps(v)}" for k, v in fields.items())


@pytest.mark.parametrize(
    ("formula", "by", "keys"),
    [
        ("sum(miss for i in 1..n) == n*gap", "miss gap centre", {}),
        ("a^2 <= sum(a^2 for i in 1..n)", "", {}),
        ("a <= max(a for i in 1..n)", "", {}),
        ("side*a == c*a", "", {"over": "own"}),
        ("sum(own, 1) <= n", "", {}),
        ("gap == (1 - eta)^2*gap[tau - 2]", "gap.step", {"when": "tau >= 2"}),
        ("gap == 0", "induction gap.step gap x", {"when": "centre == 0"}),
        ("prob(twice >= 4) <= exp(-2)", "", {}),
    ],
)
def test_a_true_lemma_is_proved(checked, formula, by, keys):
    assert checked(lemma(formula, by, **keys), seconds=10)["it"]["proved"]


@pytest.mark.parametrize(
    ("formula", "by", "keys"),
    [
        ("gap[tau + 1] == (1 - 2*eta)*gap", "gap x centre", {}),
        ("miss == x - a", "", {}),  # true, but it does not cite the definition
        ("a[i + 1]^2 <= sum(a^2 for i in 1..n)", "", {}),  # the last is outside the range
        ("side[n + 1]^2 == 1", "", {}),
        ("gap == (1 - eta)*gap[tau - 1]", "gap.step", {}),  # there is no step before the first
        ("side == 1", "", {"over": "own"}),
        ("gap == 0", "induction gap.step", {}),
        ("1/a*a == 1", "", {}),
        ("coin == 0", "", {}),
        ("prob(twice >= 4) <= 0", "", {}),
        ("prob(twice > coin) <= 0 or prob(twice > coin) >= 1", "", {}),
    ],
)
def test_anything_else_is_not(checked, formula, by, keys):
    assert checked(lemma(formula, by, **keys), seconds=0.7)["it"]["open_steps"] == [1]


def test_a_probability_says_nothing_of_one_outcome(checked):
    likely = '[lemmas.likely]\nformula = "prob(coin >= 2) <= exp(-2)"\n'
    found = checked(likely + lemma("coin < 2", "likely"))
    assert (found["likely"]["proved"], found["it"]["proved"]) == (True, False)


def test_what_rests_on_an_open_lemma_is_open(checked):
    found = checked('[lemmas.false]\nformula = "gap > 1"\n' + lemma("gap > 0", "false"))["it"]
    assert (found["open_steps"], found["why"]) == ([], "step 1 of false is not proved")


def test_a_claim_must_assume_what_its_lemmas_cite(checked):
    assert checked(NEARER % '["small"]')["nearer"]["proved"]
    assert "needs small" in checked(NEARER % "[]")["nearer"]["why"]


@pytest.mark.parametrize(
    ("premise", "proved"), [("C >= 3", True), ("C <= 3", False), ("C >= n", False)]
)
def test_a_large_constant_grants_only_a_threshold(checked, premise, proved):
    more = f"""
    [premises]
    large = {{ large = "C" }}
    bound = "{premise}"
    [claims]
    square = {{ formula = "gap^2 >= 0", assumes = ["large"] }}
    [proofs.square]
    by = "bound"
    """
    found = checked(more, C=("eta = {}", 'eta = {}, C = { type = "constant" }'))
    assert found["square"]["proved"] == proved


@pytest.mark.parametrize(
    ("bound", "event", "proved"),
    [
        ("sqrt(2*log(1/delta))", "coin[1] < sqrt(2*log(1/delta))", True),
        ("0", "coin[1] < sqrt(2*log(1/delta))", False),
        ("0", "coin[1] < 0", False),
    ],
)
def test_a_likely_claim_needs_a_likely_event_that_implies_it(checked, bound, event, proved):
    more = f"""
    [claims.calm]
    formula = "jolt < {bound}"
    probability = "delta"
    [proofs.calm]
    event = "{event}"
    by = "jolt"
    """
    assert checked(more, seconds=10 if proved else 1.5)["calm"]["proved"] == proved


def standing(report, id):
    (form,) = (s["printed"] for s in report.to_json()["statements"] if s["id"] == id)
    return form["standing"], form["trusts"]


def test_a_proved_fact_is_no_longer_trusted(centre):
    more = """
    [facts]
    squares = "gap^2 <= first_gap^2"
    [claims]
    wider = { formula = "gap^2 <= first_gap^2 + eta", proof = ["squares"], assumes = %s }
    """
    proof = """
    [proofs."facts.squares"]
    steps = [{ formula = "gap[tau + 1]^2 <= gap^2", by = "gap.step small" }]
    by = "induction first_gap"
    """
    trusting = ("follows", ["facts.squares"])
    assert standing(tc.verify(theory=centre(more % '["small"]')), "wider") == trusting
    assert standing(tc.verify(theory=centre(more % "[]" + proof)), "wider") == trusting
    report = tc.verify(theory=(theory := centre(more % '["small"]' + proof)))
    assert standing(report, "wider") == ("proved", [])
    assert tc.certify(report.to_json(), theory=theory).outcome is tc.Outcome.HOLDS


def test_a_proof_that_cites_an_unproved_claim_only_follows(centre):
    more = '[claims]\nbig = "gap > 2"\nsome = "gap > 1"\n[proofs.some]\nby = "big"'
    assert standing(tc.verify(theory=centre(more)), "some") == ("follows", ["big"])


def test_a_record_is_certified_by_its_own_certificates(centre):
    theory = centre(NEARER % '["small"]')
    record = tc.verify(theory=theory).to_json()
    assert tc.certify(record, theory=theory).outcome is tc.Outcome.HOLDS
    del record["certificates"]["gap.step/1.1"]
    assert tc.certify(record, theory=theory).outcome is tc.Outcome.FAILS


def test_kept_certificates_spare_the_search_and_never_outlive_an_edit(centre):
    theory = centre(NEARER % '["small"]')
    assert tc.proofs(theory=theory, seconds=0).outcome is tc.Outcome.UNDECIDED
    tc.proofs(theory=theory, save=True)
    assert tc.proofs(theory=theory, seconds=0).outcome is tc.Outcome.HOLDS
    edited = centre(NEARER % '["small"]', rate=("x - eta*grad", "x - 3*eta*grad"))
    assert not any(script["proved"] for script in tc.proofs(theory=edited, seconds=0).scripts)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"not packed", "damaged"),
        (lzma.compress(b"[1]"), "no certificates"),
        (lzma.compress(b'{"schema": 2, "certificates": {}}'), "Upgrade"),
    ],
)
def test_a_damaged_file_of_certificates_is_named(centre, content, message):
    tc.proofs(theory=(theory := centre()), save=True).saved.write_bytes(content)
    with pytest.raises(tc.InputError, match=message):
        tc.proofs(theory=theory)


def test_the_command_says_where_a_proof_stops(centre, cli):
    theory = centre(lemma("gap > 0", steps=["gap^2 >= 0", "gap > 1"]))
    done = cli("proofs", "--theory", theory.reference, "--seconds", 0.5)
    assert (done.status, "step 2 of it is not proved" in done.out) == (3, True)


@pytest.mark.parametrize(
    ("defined", "formula"),
    [("expect(coin[1])", "held == coin[1]"), ("prob(coin[1] > 0)", "held == 0 or held == 1")],
)
def test_a_draw_keeps_its_law_under_a_definition(checked, defined, formula):
    held = ('twice = "2*coin"', f'held = "{defined}"')
    assert not checked(lemma(formula, "held"), twice=held)["it"]["proved"]


LIKELY = """
[claims.calm]
probability = "delta"
%s
[proofs.calm]
event = "coin[1] < sqrt(2*log(2/delta))"
by = "jolt"
%s
"""
TRUE = 'formula = "jolt < sqrt(2*log(2/delta))"\n'
PARTNER = """
[claims.other]
formula = "jolt > %s"
probability = "delta"
jointly = ["calm"]
[proofs.other]
event = "coin[1] > -sqrt(2*log(2/delta))"
by = "jolt"
"""


@pytest.mark.parametrize(
    ("claim", "rest", "proved"),
    [
        ('formula = "n + jolt^2 <~ 1"', 'constants = "1"', False),
        (TRUE + 'jointly = ["other"]', PARTNER % "100", False),
        (TRUE + 'jointly = ["other"]', PARTNER % "-sqrt(2*log(2/delta))", True),
    ],
)
def test_a_likely_claim_is_proved_whole(checked, claim, rest, proved):
    assert checked(LIKELY % (claim, rest), seconds=10 if proved else 2)["calm"]["proved"] == proved


def test_a_fact_that_hides_a_constant_is_not_proved_by_nothing(checked):
    more = '[facts]\nsmall = "n + gap^2 <~ 1"\n[proofs."facts.small"]'
    assert not checked(more)["facts.small"]["proved"]


@pytest.mark.parametrize("points", ["i in 1..n + 1", "i in 0..n", "i in 1..2*n", "c in -1..1"])
def test_a_scope_stays_inside_its_range(checked, points):
    with pytest.raises(tc.InputError, match="not plainly inside"):
        checked("", own=("i in 1..n if side == c", points))


def test_a_likely_claim_with_a_guard_is_no_hypothesis(checked):
    more = '[claims]\nit2 = { formula = "eta > 1", when = "eta > 2", probability = "delta" }\n'
    with pytest.raises(tc.InputError, match="not one fact"):
        checked(more + lemma("eta > 1", "it2"))


@pytest.mark.parametrize(("tie", "proved"), [("K >= 2*C", False), ("K >= 2", True)])
def test_a_large_constant_passes_only_those_that_are_fixed_before_it(checked, tie, proved):
    more = f"""
    [setup]
    tie = "{tie}"
    [premises]
    large = {{ large = "C" }}
    bound = "C >= K"
    [claims]
    it = {{ formula = "C + gap^2 >= 2", assumes = ["large"] }}
    [proofs.it]
    by = "bound tie"
    """
    constants = ("eta = {},", 'eta = {}, C = { type = "constant" }, K = { type = "constant" },')
    assert checked(more, constants=constants)["it"]["proved"] == proved


OWN = """
[symbols]
T = { type = "integer" }
z = { type = "real", index = "k in 1..T" }
[definitions]
a = "1"
%s
[repairs.sign]
definitions = { a = "-1" }
[indices]
t = "%s..T"
"""


@pytest.mark.parametrize(("first", "proved"), [(2, False), (1, True)])
def test_a_formula_does_not_lean_on_a_range_that_may_be_empty(write_theory, first, proved):
    text = OWN % ("", first) + (
        f'[claims.it]\nformula = "T >= {first}"\n'
        f'[proofs.it]\nsteps = [{{ formula = ["t <= T", "T >= {first}"] }}]\nby = [1]'
    )
    assert tc.proofs(theory=write_theory(text), seconds=1).scripts[0]["proved"] == proved


@pytest.mark.parametrize(
    ("defined", "formula", "by"),
    [
        ('"x[t]" = "a*t"', "x[T] >= -a", ""),
        ('"x[0]" = "a"\n"x[t]" = "x[t-1]"', "x[0] >= -a", ""),
        ('"h(u)" = "a*u"', "h(T) >= -a", ""),
        ('[premises]\nlow = "all(z[k] >= a for k in 1..T)"', "z[1] >= -a", "low"),
    ],
)
def test_a_script_does_not_keep_a_printed_value_that_a_repair_changes(
    write_theory, defined, formula, by
):
    text = OWN % (defined, 1) + (
        f'[claims.it]\nformula = "{formula}"\nrepairs = ["sign"]\nassumes = {by.split()}\n'
        f'[proofs.it]\nby = "{by}"'
    )
    theory = write_theory(text)
    assert not tc.proofs(theory=theory, seconds=1).scripts[0]["proved"]
    assert tc.verify(theory=theory).record["statements"][0]["repaired"]["standing"] == "refuted"
