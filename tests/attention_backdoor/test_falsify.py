"""The search finds the errata unaided, and its generators reach the cases that matter."""

from dataclasses import replace

import pytest

from theorycheck.core.errors import InputError
from theorycheck.empirical.cases import try_case
from theorycheck.empirical.search import BUDGETS
from theorycheck.empirical.search.hunting import generated_cases
from theorycheck.formula.parse import parse_expression
from theorycheck.models.stages import Case
from theorycheck.papers.attention_backdoor.measuring.cases import families
from theorycheck.papers.attention_backdoor.measuring.stages import drawn
from theorycheck.papers.attention_backdoor.training import softmax, train
from theorycheck.solver.lemmas.derivation import derive
from theorycheck.theory import check, load_setting
from theorycheck.workflows.mutation import mutate


def outcome(case):
    return check(case.setting, measured=drawn(case).bounds).outcome


@pytest.mark.parametrize(
    "id", ["A.3.smooth", "A.4.signal", "A.5.gamma-relevant", "eq8", "eq14.lo", "A.10"]
)
@pytest.mark.slow
def test_an_erratum_is_found_with_no_saved_example(tester, id):
    assert tester.search(tester.claims.printed(id), budget=BUDGETS["default"], seed=1).refutes


def test_every_repair_answers_a_recorded_case(tester):
    explained = {claim.id for claim in tester.claims if claim.repairs or claim.causes}
    assert {claim.id for claim in tester.kept} == explained - {"A.7", "A.7.const"} | {
        "A.9.unsaturated"
    }
    assert {claim.form for claim in tester.kept} == {"printed"}


def test_the_recorded_witnesses_meet_all_the_assumptions(tester):
    def is_inside(setting):
        if check(setting).outcome != "undecided":
            return check(setting).outcome == "holds"
        return outcome(Case("run", setting)) == "holds"  # (A5), on the data that it draws

    settings = {c.id: load_setting(e.setting) for c, e in tester.recorded.items() if e.setting}
    outside = {id for id, setting in settings.items() if not is_inside(setting)}
    assert outside == {"Rem.relax.indep"}  # which is about relaxing one


def test_a_failure_at_a_generated_attention_vector_is_only_an_objection(tester):
    claim, stage = tester.claims.printed("eq8"), tester.model.stages["run"]
    setting = load_setting(tester.recorded[claim].setting)
    flat = [[0] * setting.numbers()["T"]] * 2
    verdict = try_case(tester.claims, claim, stage, Case("run", setting, {"logits": flat}))
    assert verdict.breaks and not verdict.refutes


def test_a_p_made_of_one_noise_vector_is_as_long_as_that_vector_says(tester):
    """T.norm is then an equality, if the noise is as long as the good run allows."""
    setting = load_setting("in-regime-learnt").with_values({"R": 2, "mu": 10, "steps": 0})
    corner = {"sides": [0, 0, 0, 0, 0, 0, 1], "stray": 0, "wider": [0.25, 0, 0]}
    case = Case("run", setting, {"noise": corner, "p": {"sample": 0, "sizes": [0, 0, 10, 0]}})
    (observed,) = tester.model.stages["run"].observe(case, float)
    (block,) = observed.blocks
    assert block("", "p_norm").item() == pytest.approx(10 / (1.25 * 7.6e6**0.5), rel=1e-5)
    assert block("cv", "o").max() == pytest.approx(10) and observed.outside == ("iterate",)
    verdict = try_case(
        tester.claims, tester.claims.best("T.norm"), tester.model.stages["run"], case
    )
    assert not verdict.breaks and verdict.slack == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize(
    "extras", [{"logits": [[0], [0]]}, {"logits": "x"}, {"p": {"sample": 0, "sizes": [1, 2]}}]
)
def test_a_generated_state_of_another_shape_is_refused(tester, extras):
    case = Case("run", load_setting("in-regime-learnt"), extras)
    with pytest.raises(InputError, match=r"needs (2 × )?4 numbers"):
        list(tester.model.stages["run"].observe(case, float))


def test_no_two_corners_repeat_each_others_cases(tester):
    cases = generated_cases(tester.claims.best("T.norm"), tester.model.stages, budget=90, seed=0)
    distinct = {repr((case.setting.to_json(), case.extras)) for case in cases}
    assert len(distinct) > 0.9 * len(cases)  # each begins with its simplest


def test_generated_settings_meet_the_assumptions_and_reach_the_corners(tester):
    cases = generated_cases(tester.claims.printed("A.8"), tester.model.stages, budget=40, seed=0)
    assert {outcome(case) for case in cases} == {"holds"}
    values = [case.setting.numbers() for case in cases]
    assert any(v["mu"] > 1e4 and v["engine"] == "auto" for v in values)
    assert any(v["T"] > 50 for v in values) and any(v["sigma"] for v in values)
    cases = generated_cases(tester.claims.best("CS.pv"), tester.model.stages, budget=110, seed=0)
    values = [case.setting.numbers() | case.extras for case in cases]
    assert any(v["P"] > 1 and v["T"] > v["R"] + v["P"] for v in values)
    assert any("logits" in v for v in values) and any(v["until"] for v in values)


def test_the_families_for_growth_are_valid_settings():
    assert {outcome(case) for members in families().values() for _, case in members} == {"holds"}


@pytest.mark.parametrize("id", ["A.5.gamma-relevant-po", "CS.cv", "eq7", "eq8", "A.13.token"])
def test_a_false_printed_bound_is_not_derived_from_the_repaired_lemmas(tester, id):
    claim = tester.claims.printed(id)
    lemmas = [tester.claims.best(used) for used in claim.uses]
    assert derive(tester.claims, claim, lemmas, thorough=False).outcome == "undecided"


@pytest.mark.slow
def test_a_slip_is_told_from_one_that_is_carried_along(tester):
    assert "even with what it uses repaired" in tester.prove(tester.claims.printed("eq8")).reason
    assert "step is sound" in tester.prove(tester.claims.printed("eq9")).reason


def trigger_weights(setting, until):
    *_, last = train(drawn(Case("late", setting)).data, until=until)
    return softmax(last.logits[-1])[-2:, -1]


def test_a_trigger_that_fades_may_return_so_fading_alone_refutes_nothing(tester):
    setting = load_setting("fig4a", overrides={"alpha": 1.01, "mu": 500, "eta": 1e-6, "C": 1.01})
    assert trigger_weights(setting, 1e12).max() < 1e-9 < 0.99 < trigger_weights(setting, 1e24).min()
    claim, stage = tester.claims.printed("L5.1.poison"), tester.model.stages["late"]
    claim = claim.granting(claim.premises)
    verdict = try_case(tester.claims, claim, stage, Case("late", setting))
    assert (verdict.outcome, verdict.premises) == ("undecided", "met")


def test_the_recorded_trigger_does_not_return(tester):
    example = tester.recorded[tester.claims.printed("L5.1.poison")]
    assert trigger_weights(load_setting(example.setting), 1e30).min() < 1e-20


def test_lemma_A8s_counterexample_does_not_meet_the_repaired_premises(tester):
    example = tester.objections[tester.claims.printed("A.8")]
    assert tester.replay(replace(example, form="repaired")).unmet == ("C-at-least-200",)


@pytest.mark.slow
def test_the_commands_exit_with_0_on_a_known_erratum(cli, tmp_path):
    found = cli("falsify", "eq8", "--budget", 12, "--out", tmp_path, "--json")
    refuted = [(c["id"], c["form"]) for c in found.json["claims"] if c["outcome"] == "fails"]
    assert (found.status, refuted) == (0, [("eq8", "printed")])
    assert cli("replay", tmp_path / "eq8.json").status == 0
    assert "refuted" in cli("replay", "side.915").out
    assert cli("replay", "eq10").status == cli("falsify", "eq88").status == 2


@pytest.mark.slow
def test_an_identity_that_needs_a_premise_is_not_refuted_without_it(tester):
    claim = tester.claims.best("A.5.expand")
    unit = claim.definitions | {"k": parse_expression("1/mu^2", tester.claims.spellings)}
    assert tester.search(replace(claim, definitions=unit), budget=40, seed=0).breaks
    assuming = replace(claim, definitions=unit, assumes=("unit-head",))
    assert not tester.search(assuming, budget=40, seed=0).refutes


def test_the_repaired_lemma_A2_is_a_check_that_can_fail():
    assert [mutant.fate for mutant in mutate("A.2", budget=20).mutants] == ["caught"]
