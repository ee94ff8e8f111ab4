"""The claims at the named settings."""

import numpy as np
import pytest

from theorycheck.empirical.at_setting import claim_verdicts
from theorycheck.empirical.cases import try_case
from theorycheck.empirical.trajectory import run_case
from theorycheck.models.loading import load_model
from theorycheck.models.stages import Case
from theorycheck.theory import load_setting
from theorycheck.theory.claims import Claim

TINY = {"n": 10, "T": 6, "R": 2, "P": 2, "beta": 0.2, "alpha": 3, "d": 10**6, "mu": 300}
TINY |= {"eta": 5e-6, "delta": 0.05, "C": 1.01, "steps": 60}


def verdicts(name, **changes):
    setting = load_setting(name, overrides=changes)
    return {v.name: v for v in claim_verdicts(setting, load_model(setting.theory))}


def test_inside_the_regime_two_printed_bounds_fail_and_every_repair_stands(tester):
    found = verdicts("in-regime", steps=500)
    assert found["A.5.gamma-relevant"].refutes and found["eq8"].refutes
    others = {
        v.id: v.outcome for v in found.values() if v.form == "repaired" and v.outcome != "holds"
    }
    assert others == {"A.10.closing": "measured"}  # it hides a constant
    recorded = {claim.name for claim in tester.recorded}
    assert {name for name, verdict in found.items() if verdict.refutes} <= recorded


def test_the_papers_experiment_is_outside_the_premises_that_bounds_inherit():
    found = verdicts("fig4a", steps=20)
    assert "A1" in found["eq8"].unmet and "A3.a" in found["A.9"].unmet
    assert found["A.6.rho"].premises == "met"


def test_only_general_lemmas_cover_the_clean_label_attack():
    found = verdicts("in-regime", attack="clean-label", steps=5)
    covering = {v.id for v in found.values() if "dirty-label" not in v.unmet}
    assert covering == {"A.3.smooth", "A.3.descent", "Rem.relax.indep"}


@pytest.mark.parametrize(
    "changes", [{}, {"sigma": [[3, 4], [0.5, 10**6 - 4]], "mu": 30}, {"d": 20}]
)
def test_the_facts_that_proofs_start_from_are_true_of_the_model(tester, changes):
    claims = tester.claims
    facts = [
        Claim(id=id, parts=parts, definitions=claims.definitions)
        for id, parts in claims.facts.items()
    ]
    case = Case("run", load_setting(TINY | changes))
    found = run_case(claims, facts, tester.model.stages["run"], case)
    assert {verdict.id: verdict.reason for verdict in found if verdict.outcome != "holds"} == {}


@pytest.mark.parametrize("name", ["A.6.rho", "A.6.decomp", "envelope.rho", "eq18"])
def test_the_dense_engine_gives_the_same_verdicts(tester, name):
    claim, stage = tester.claims.best(name), tester.model.stages["run"]
    span, dense = (
        try_case(
            tester.claims, claim, stage, Case("run", load_setting(TINY | {"d": 500, "engine": e}))
        )
        for e in ("span", "dense")
    )
    assert (span.outcome, dense.outcome) == ("holds", "holds")
    assert np.isclose(span.slack, dense.slack, atol=1e-7)


def test_condition_2_needs_a_constant_that_grows_in_time_and_condition_4_in_T(tester):
    conditions = [tester.claims.printed(f"eq{k}") for k in (1, 2, 4)]
    case = Case("late", load_setting("in-regime"))
    late = run_case(tester.claims, conditions, tester.model.stages["late"], case)
    assert [verdict.growth[0].trend for verdict in late] == ["bounded", "grows", "bounded"]
    trends = {
        claim.id: found.trend
        for claim, found in tester.growth(conditions)
        if "R = 2" in found.along
    }
    assert (trends["eq1"], trends["eq4"]) == ("bounded", "grows")
