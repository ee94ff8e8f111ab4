"""The second paper, against Adam written out in plain floats."""

import json
import math

import numpy as np
import pytest

import theorycheck as tc
from theorycheck.theory import catalog
from theorycheck.theory.claims import load_claims
from theorycheck.workflows.claims.tester import ClaimTester

CASES = catalog.FOLDER / "counterexamples" / "adam"


def run(g, beta_1, beta_2, alpha=1, decay=1, theta=0):
    """The sum of Lemma 10.4, the iterates, and the last v̂."""
    m = v = total = 0
    iterates = []
    for t, gradient in enumerate(g, 1):
        b = beta_1 * decay ** (t - 1)
        m, v = b * m + (1 - b) * gradient, beta_2 * v + (1 - beta_2) * gradient**2
        m_hat, v_hat = m / (1 - beta_1**t), v / (1 - beta_2**t)
        total += m_hat**2 / math.sqrt(t * v_hat)
        iterates.append(theta)
        theta -= alpha / math.sqrt(t) * m_hat / math.sqrt(v_hat)
    return total, np.array(iterates), v_hat


@pytest.fixture(scope="module")
def report():
    return tc.verify(theory="adam").to_json()


def test_the_false_is_refuted_and_the_repairs_are_proved(report):
    forms = {
        (s["id"], form): s[form] for s in report["statements"] for form in ("printed", "repaired")
    }
    standings = {key: form["standing"] for key, form in forms.items() if form}
    for id in ("L10.3", "L10.4", "T10.5.distances"):
        assert (standings[id, "printed"], standings[id, "repaired"]) == ("refuted", "proved")
    assert {k: v for k, v in standings.items() if v not in ("refuted", "proved")} == {
        ("L10.4.sum", "printed"): "supported"
    }
    assert (report["surprises"], report["findings"][0]["grade"]) == ([], "theorem")
    assert all(name in json.dumps(report["findings"]) for name in ("Reddi", "Bock", "Akrout"))
    assert tc.certify(report).outcome == "holds"


def test_the_recorded_regret_is_adams():
    c = json.loads((CASES / "T10.5.json").read_text())["setting"]
    b1, b2, a, decay, g = c["beta_1"], c["beta_2"], c["alpha"], c["lambda"], np.array(c["g"])
    _, theta, v_hat = run(g, b1, b2, a, decay, c["theta_1"])
    assert np.ptp([*theta, c["theta_star"]]) <= c["D"] + 1e-12
    far, root = c["D"] ** 2 / (2 * a * (1 - b1)), math.sqrt(1 - b2)
    bound = far * (math.sqrt(len(g) * v_hat) + c["G"] * root / (1 - decay) ** 2)
    bound += (
        a * (1 + b1) * c["G"] * np.linalg.norm(g) / ((1 - b1) * root * (1 - b1**2 / b2**0.5) ** 2)
    )
    point = tc.replay("T10.5", theory="adam").point
    assert (point.left, point.right) == pytest.approx((g @ (theta - c["theta_star"]), bound))
    assert point.left > point.right


def test_the_repair_of_lemma_10_4_holds_where_the_printed_one_fails():
    g, b = 1 / np.sqrt(np.arange(1, 60)), 0.1
    total, gamma, scale = run(g, b, b)[0], b**1.5, np.linalg.norm(g) / math.sqrt(1 - b)
    assert (
        2 * scale / (1 - gamma)
        < total
        < math.sqrt(1 + math.log(59)) * scale / (1 - gamma**0.5) ** 2
    )
    setting = tc.load_setting({"g": list(g), "beta_1": b, "beta_2": b}, theory="adam")
    (goal,) = load_claims(setting.theory).best("L10.4").goals
    assert setting.value_of(goal.smaller) == pytest.approx(total)


@pytest.mark.parametrize("id", ["L10.3", "L10.4.applied", "T10.5.distances", "T10.5"])
def test_the_search_needs_no_saved_example(id):
    tester = ClaimTester.of(tc.load_theory("adam"))
    tester.prove._known[claim := tester.claims.printed(id)] = None  # no proof is worth seeking
    assert tester.search(claim, budget=150, seed=0).refutes


@pytest.mark.parametrize(
    ("old", "new", "id"),
    [
        (
            "<= sqrt(1 + log(T))*g_norm/((1 - q)^2",
            "<= sqrt(1 + log(T))*g_norm/(4*(1 - q)^2",
            "L10.4",
        ),
        ('"v[t]" = "beta_2*v[t-1] + (1 - beta_2)*', '"v[t]" = "beta_2*v[t-1] + 2*', "T10.5.moment"),
        ('["moves", "near", "monotone"]', '["moves", "near"]', "T10.5.distances"),
    ],
)
def test_a_written_proof_does_not_fit_a_false_variant(old, new, id, tmp_path):
    path = tc.init(tmp_path, theory="adam").folder / "theory.toml"
    assert tc.proofs([id], theory=path, seconds=0).outcome == "holds"
    path.write_text(path.read_text("utf-8").replace(old, new, 1), "utf-8")
    assert tc.proofs([id], theory=path, seconds=0).outcome != "holds"
