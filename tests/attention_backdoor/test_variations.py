"""A copy of the paper with other definitions is run and judged by those."""

import numpy as np
import pytest

import theorycheck as tc
from theorycheck.empirical.trajectory import run_case
from theorycheck.models import Case
from theorycheck.papers.attention_backdoor.measuring.defined import data_of
from theorycheck.papers.attention_backdoor.training import Parameters
from theorycheck.workflows.claims.tester import ClaimTester

SMALL = {"n": 8, "T": 4, "d": 200, "beta": "1/4", "steps": 12, "eta": 0.01}
EXPONENTIAL = {"model": ('"log(1 + exp(-z))"', '"exp(-z)"')}
MOMENTUM = {
    "model": (
        '"p[tau + 1]" = "p - eta*gradient"',
        """
        "last[0]" = "0*nu"
        "last[tau + 1]" = "0.9*last + gradient"
        "p[tau + 1]" = "p - eta*(0.9*last + gradient)"
        "last_rho[0]" = "0"
        "last_rho[tau + 1]" = "drho"
        """,
    ),
    "notation": ('"eta/n*w*s*D"', '"0.9*last_rho + eta/n*w*s*D"'),
}


@pytest.fixture
def varied(tmp_path):
    def copy(edits):
        tc.init(tmp_path / "mine", theory="attention-backdoor")
        for name, (old, new) in edits.items():
            path = tmp_path / "mine" / "attention-backdoor" / f"{name}.toml"
            text = path.read_text("utf-8")
            assert old in text
            path.write_text(text.replace(old, new), "utf-8")
        return tc.load_setting(tmp_path / "mine" / "setting.toml", overrides=SMALL)

    return copy


def gradient_norms(setting, slope, momentum):
    """Descent on p, written out plainly."""
    data = data_of(Parameters.from_numbers(setting.numbers()))
    y, x = data["y"][:8], data["eps"][:8].copy()
    x[:, 0] += data["signal"][(data["true_label"][:8] < 0).astype(int)]
    poisoned = data["poisoned"][:8].astype(bool)
    x[poisoned, -1] = 4 * data["trigger"][(y[poisoned] < 0).astype(int)]
    scores = y[:, None] * (x @ np.einsum("i,itd->d", y, x)) / (2 * 8 * 4 * 20**2)
    p = last = np.zeros(x.shape[-1])
    for _ in range(13):
        s = np.exp(x @ p) / np.exp(x @ p).sum(axis=1, keepdims=True)
        margin = (s * scores).sum(axis=1, keepdims=True)
        gradient = np.einsum("it,itd->d", slope(margin) * s * (scores - margin), x) / 8
        last = momentum * last + gradient
        p = p - 0.01 * last
        yield np.linalg.norm(gradient)


@pytest.mark.parametrize(
    ("edits", "slope", "momentum", "broken", "kept"),
    [
        (EXPONENTIAL, lambda z: -np.exp(-z), 0, "A.7.deriv", "A.6.rho"),
        (MOMENTUM, lambda z: -1 / (1 + np.exp(z)), 0.9, "A.6.rho", "A.7.deriv"),
    ],
    ids=["exponential", "momentum"],
)
@pytest.mark.slow
def test_an_edit_changes_the_run_and_the_verdicts(varied, edits, slope, momentum, broken, kept):
    setting = varied(edits)
    expected = list(gradient_norms(setting, slope, momentum))
    assert tc.simulate(setting).arrays["grad_norm"] == pytest.approx(expected)

    tester = ClaimTester.of(setting.theory)
    claims = [tester.claims.best(id) for id in (broken, kept, "A.6.decomp")]
    verdicts = run_case(tester.claims, claims, tester.model.stages["run"], Case("run", setting))
    assert [v.outcome for v in verdicts] == ["fails", "holds", "holds"]
    checked = tc.proofs([broken, "A.1.expand"], theory=setting.theory, seconds=0).scripts
    assert [script["proved"] for script in checked] == [False, True]


def test_the_engines_do_not_speak_for_another_model(varied):
    setting = varied(MOMENTUM)
    tester = ClaimTester.of(setting.theory)
    claim, stages = tester.claims.best("eq8"), tester.model.stages
    (late,) = run_case(tester.claims, [claim], stages["late"], Case("late", setting))
    assert late.outcome == "undecided" and "only the engines reach" in late.reason
    assert tester.replay(tester.recorded[tester.claims.printed("eq8")]).refutes


def test_a_copy_that_is_not_edited_keeps_the_engines(varied):
    shipped = tc.simulate("fig4a", overrides=SMALL)
    assert tc.simulate(varied({})).summary == shipped.summary


def test_a_copy_tests_a_setting_that_meets_the_assumptions(varied, tmp_path):
    varied({})
    test = (tmp_path / "mine" / "test_theory.py").read_text("utf-8")
    assert 'assumption_tests("setting-in-regime.toml")' in test
