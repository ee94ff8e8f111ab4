"""A record keeps the proofs of its claims, and `certify` holds them against the theory."""

import pytest

from theorycheck import certify, verify
from theorycheck.solver.lemmas.proofs import Prover
from theorycheck.theory.claims import load_claims

THEORY = """
[symbols]
n = { type = "integer" }
a = {}
[assumptions]
small = "a <= 1/2"
[measurements]
x = {}
y = {}
[facts]
ordered = ["0 <= x <= y", "y <= 1"]

[claims.square]
formula = "a^2 <= a/2"
[claims.triangle]
formula = "sum(k for k in 1..n) == n*(n + 1)/2"
[claims.cubes]
formula = "sum(k for k in 1..n) <= n^2"
uses = ["triangle"]
[claims.product]
formula = "x*y <= y/(1 - a)"
proof = ["ordered"]
[claims.onward]
formula = "x*y*(1 - a) <= 1"
uses = ["product"]
proof = ["ordered"]
"""


@pytest.fixture
def record(write_theory):
    return verify(theory=write_theory(THEORY)).to_json()


def form(record, id):
    return next(each for each in record["statements"] if each["id"] == id)["printed"]


def outcomes(record):
    return {each.statement.split()[0]: each.outcome for each in certify(record).findings}


def test_each_kind_of_proof_is_kept_and_checked(record):
    kinds = {s["id"]: s["printed"]["proof"]["parts"][0]["kind"] for s in record["statements"]}
    assert kinds == {
        "square": "answer",
        "triangle": "lemma",
        "cubes": "lemma",
        "product": "step",
        "onward": "step",
    }
    assert outcomes(record) == dict.fromkeys(kinds, "holds")
    assert form(record, "triangle")["standing"] == "proved"
    assert form(record, "onward")["trusts"] == ["facts.ordered"]


def test_the_command_takes_a_reports_folder(cli, write_theory, tmp_path):
    verify(theory=write_theory(THEORY)).write(tmp_path / "report")
    assert cli("certify", tmp_path / "report").status == 0
    assert "The proof" in (tmp_path / "report" / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("id", "old", "new"),
    [
        ("square", "a^2 <= a/2", "a^2 <= a/3"),
        ("triangle", "n*(n + 1)/2", "n*(n + 2)/2"),
        ("product", "x*y <= y/(1 - a)", "x*y <= y*(1 - a)"),
        ("square", "a <= 1/2", "a <= 2/3"),
        ("product", '"y <= 1"', '"y <= 3"'),
    ],
)
def test_a_proof_does_not_carry_over_to_another_statement(record, write_theory, id, old, new):
    write_theory(THEORY.replace(old, new))
    for each in form(record, id)["formulas"]:
        each["text"] = each["text"].replace(old, new)
    assert outcomes(record)[id] == "fails"


@pytest.mark.parametrize(
    ("id", "changes"),
    [
        ("product", {"trusts": [], "standing": "proved"}),
        ("product", {"standing": "proved"}),
        ("square", {"assumes": []}),
        ("square", {"formulas": [{"text": "a <= 0", "latex": "", "scope": "", "scope_about": ""}]}),
    ],
)
def test_a_record_cannot_say_more_than_was_proved(record, id, changes):
    form(record, id).update(changes)
    assert outcomes(record)[id] == "fails"


def test_a_proof_with_no_certificate_is_undecided(record):
    del form(record, "cubes")["proof"]
    assert (outcomes(record)["cubes"], certify(record).outcome) == ("undecided", "undecided")


@pytest.mark.slow
def test_the_example_report_is_certified_wherever_it_has_a_certificate(request):
    found = certify(request.config.rootpath / "reports" / "example").findings
    assert sum(each.outcome == "holds" for each in found) >= 40
    assert all(each.outcome == "holds" or "no certificate" in each.note for each in found)


def test_a_standing_is_checked_whatever_the_status_says(record):
    form(record, "product").update(status="supported", standing="proved", trusts=[])
    assert outcomes(record)["product"] == "fails"


def test_what_rests_on_a_bare_lemma_is_undecided(record):
    assert form(record, "onward")["proof"]["lemmas"] == ["product"]
    del form(record, "product")["proof"]
    assert outcomes(record)["onward"] == "undecided"


REPAIRED = """
symbols.u = { type = "vector" }
definitions.D = "1"
repairs.r = { title = "More room", about = "D is 2.", definitions = { D = "2" } }
"""
FALSE_ONCE_REPAIRED = [
    """premises.P = { formula = "norm(u) <= D" }
    claims.L = { formula = "norm(u) <= 1", assumes = ["P"] }
    claims.M = { formula = "norm(u)^2 <= 1", uses = ["L"], repairs = ["r"] }""",
    """symbols.v = { type = "vector", where = "norm(v) <= D" }
    claims.L = { formula = "norm(v) <= 1" }
    claims.M = { formula = "norm(v)^2 <= 1", uses = ["L"], repairs = ["r"] }""",
    """claims.K = { formula = "D*norm(u) <= norm(u)" }
    claims.M = { formula = "norm(u) <= 0", assumes = ["K"], repairs = ["r"] }""",
    """symbols.y = { where = "y <= 2/D" }
    claims.M = { formula = "y*norm(u) <= norm(u)", repairs = ["r"] }""",
]


def verdict_on(theory, pick):
    claims = load_claims(theory)
    return Prover(claims, {}, thorough=False)(pick(claims))


@pytest.mark.parametrize("claims", FALSE_ONCE_REPAIRED)
def test_a_repair_takes_over_no_proof_whose_meaning_it_changes(write_theory, claims):
    verdict = verdict_on(write_theory(REPAIRED + claims), lambda claims: claims.repaired("M"))
    assert verdict is None or verdict.trusts


def test_a_lemma_that_shares_a_constraints_name_is_still_cited(write_theory):
    theory = write_theory("""
    symbols = { u = { type = "vector" }, x = {} }
    constraints.cap = "x <= 100"
    claims.bad = { formula = "norm(u) <= 1" }
    claims.cap = { formula = "norm(u) <= 1", assumes = ["bad"] }
    claims.M = { formula = "norm(u)^2 <= 1", uses = ["cap"] }
    """)
    assert verdict_on(theory, lambda claims: claims.printed("M")).trusts == ("bad",)
