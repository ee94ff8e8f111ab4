"""Curves agree with the verdicts, whichever entry, step or reading decides them."""

import numpy as np
import pytest

from theorycheck.empirical.at_setting import at_setting
from theorycheck.empirical.curves import Curves, with_sums
from theorycheck.theory import load_setting


@pytest.fixture
def follow(examine):
    def curve(claim, *, length=3, observation=None, **columns):
        def measure(_):
            rank = np.ndim(columns["x"])
            steps = np.arange(len(columns["x"])).reshape(-1, *[1] * (rank - 1))
            return {"step": steps, "weight": np.ones_like(steps), **columns}

        tester = examine(f"[claims.it]\n{claim}", measure, length=length, observation=observation)
        claims, curves = tester.claims, Curves(tester.claims)
        setting = load_setting({"a": 1}, theory=claims.theory)
        verdicts = at_setting(claims, [*claims], setting, tester.model.stages, watcher=curves)
        (_, scope), curve = next(iter(curves.by_scope(verdicts).items()))
        return verdicts[0], with_sums(claims, scope, curve)

    return curve


def failing_steps(curve):
    return [found["step"][k] for found in curve["comparisons"] for k in found["fails"]]


@pytest.mark.parametrize("length", [7, 5000])
def test_one_bad_step_of_one_entry_survives_thinning(follow, length):
    x = np.random.default_rng(0).uniform(0.1, 0.9, (2001, 5))
    x[1237, 3] = 1.25
    verdict, curve = follow('formula = "x <= a"', length=length, x=x)
    (found,) = curve["comparisons"]
    assert failing_steps(curve) == [found["first_failure"]] == [1237]
    assert min(found["values"]) == pytest.approx(-0.2) == verdict.slack
    assert found["worst"] == {"step": 1237, "smaller": 1.25, "larger": 1}
    assert len(curve["step"]) <= 242 and len(found["step"]) <= 243 and curve["step"][-1] == 2000
    assert curve["series"][0]["values"] == pytest.approx(x[np.int_(curve["step"]), 3], rel=1e-6)


@pytest.mark.parametrize(
    ("claim", "x", "steps"),
    [
        ('formula = "x <= 0.3"', [0.1, 0.1 * 3, 0.2], []),
        ('formula = "x <= 0.3"', [0.1, 0.3000001, 0.2], [1]),
        ('formula = "x < 3"', [1, 3, 2], [1]),
        ('formula = "x < 3"', [1.0, 3.0, 2.0], []),
        ('formula = "x == a"', [1.0, 1 + 1e-14, 1.1], [2]),
        ('formula = "x <= a"\nwhen = "x <= 2"', [0.5, 3.0, 0.5], []),
        ('formula = "x <= a"\nwhen = "x <= 2"', [0.5, 3.0, 1.5], [2]),
        ('formula = "x <= a"\neventually = true', [3.0, 2.0, 0.5], []),
        ('formula = "x <= a"', [0.5, np.inf, np.nan], []),
    ],
)
def test_a_step_fails_only_where_the_verdict_would(follow, claim, x, steps):
    verdict, curve = follow(claim, x=x)
    assert failing_steps(curve) == steps
    assert (verdict.outcome == "fails") == bool(steps)


def test_a_false_guard_leaves_a_gap(follow):
    _, curve = follow('formula = "x <= a"\nwhen = "x <= 2"', x=[0.5, 3.0, 0.75])
    assert curve["exempt"] == [1]
    assert curve["comparisons"][0]["values"] == [0.5, None, 0.25]


def test_the_curve_has_the_reading_that_gave_the_verdict(follow):
    readings = {"readings": {"loose": {"y": 5.0}, "sharp": {"y": 2.0}}}
    verdict, curve = follow('formula = "x <= y"', observation=readings, x=[1.0, 3.0])
    assert verdict.refutes and curve["reading"] == "sharp" and failing_steps(curve) == [1]


def test_a_condition_is_followed_as_a_ratio_beside_the_chosen_plots(follow):
    claims = 'role = "condition"\nformula = "y >~ x"\n[claims.b]\nformula = "x <= 9"\nplot = "x"'
    verdict, curve = follow(claims, x=[[1.0, 2], [6, 3]], y=[[4.0, 4], [2, 2]])
    assert curve["comparisons"][0]["values"] == [0.5, 3] and verdict.constant == 3
