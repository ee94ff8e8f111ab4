"""`audit` on the paper's model, against a trainer that shares no code with ours."""

import json

import numpy as np
import pytest

import theorycheck as tc

SETTING = {
    "n": 20, "T": 4, "d": 3000, "R": 1, "P": 1, "alpha": 4, "beta": 0.1, "mu": 60, "eta": 0.001,
    "delta": 0.05,
}  # fmt: skip
REQUIRED = ("step", "lambda", "lambda_tilde", "rho", "attention", "labels", "poisoned")


def train(dtype=np.float64, steps=40, rate=1, seed=0, **changes):
    """Descent as a user would write it: in d dimensions, with the samples shuffled."""
    setting = SETTING | changes
    n, T, d, R, P, alpha, beta, mu, eta = (setting[key] for key in list(SETTING)[:9])
    rng = np.random.default_rng(seed)
    order = rng.permutation(n)
    labels, poisoned = np.tile([1, -1], n // 2)[order], (np.arange(n) < round(beta * n))[order]
    signal = np.zeros((n, T, 4))
    for i in range(n):
        side = int(labels[i] < 0)
        signal[i, :R, side ^ poisoned[i]] = 1
        signal[i, T - P :, 2 + side] = alpha * poisoned[i]
    tokens = rng.standard_normal((n, T, d)) * ~signal[..., 2:].any(axis=-1, keepdims=True)
    tokens[..., :4] += mu * signal
    tokens, signal, y = tokens.astype(dtype), signal.astype(dtype), labels.astype(dtype)[:, None]
    nu = (y[..., None] * tokens).mean(axis=(0, 1)) / dtype(2 * mu**2)
    scores = y * (tokens @ nu)
    p, rho, lam, rows = np.zeros(d, dtype), np.zeros((n, T), dtype), np.zeros(4, dtype), []
    for _ in range(steps + 1):
        logits = tokens @ p
        s = np.exp(logits - logits.max(axis=1, keepdims=True))
        s /= s.sum(axis=1, keepdims=True)
        rows.append((lam[:2].copy(), lam[2:].copy(), rho.copy(), s))
        margin = (s * scores).sum(axis=1, keepdims=True)
        update = dtype(rate * eta / n) / (1 + np.exp(margin)) * s * (scores - margin)
        p += np.tensordot(update, tokens, 2)
        rho += update
        lam += np.tensordot(update, signal, 2)
    arrays = dict(zip(REQUIRED[1:5], map(np.array, zip(*rows, strict=True)), strict=True))
    fixed = {"labels": labels, "poisoned": poisoned, "tokens": tokens, "nu": nu}
    return {"step": np.arange(steps + 1), **arrays, **fixed, "setting": json.dumps(setting)}


@pytest.fixture(scope="module")
def run():
    return train()


@pytest.fixture
def save(tmp_path):
    def save(arrays, *, rows=slice(None), without=()):
        kept = {k: v[rows] if k in REQUIRED[:5] else v for k, v in arrays.items()}
        np.savez(tmp_path / "run.npz", **{k: v for k, v in kept.items() if k not in without})
        return tmp_path / "run.npz"

    return save


def words(audit):
    return {verdict.name: verdict.word for verdict in audit.verdicts}


def test_an_independent_trainer_passes_and_shows_the_known_errata(run, save):
    audit = tc.audit(save(run))
    assert audit.surprises == ()
    found = words(audit)
    for name in ("A.6.rho", "A.6.lam", "A.6.lt", "A.6.decomp (repaired)", "A.5.expand (repaired)"):
        assert found[name] == "holds"
    assert found["envelope.rho (repaired)"] == found["A.8.ratio"] == "holds"
    assert found["A.6.decomp"] == "fails, but is not refuted"
    assert found["T.clean"] == found["A.6.grad"] == found["A.2"] == "undecided"


@pytest.mark.parametrize("engine", ["dense", "span", "flow", "limit"])
@pytest.mark.parametrize("steps", [300, 3000])
def test_our_saved_runs_pass(engine, steps, tmp_path):
    tc.simulate(SETTING, overrides={"engine": engine, "steps": steps}).save(tmp_path / "run.npz")
    audit = tc.audit(tmp_path / "run.npz")
    assert audit.surprises == ()
    stepwise = steps == 300 and engine != "flow"
    assert words(audit)["A.6.rho"] == ("holds" if stepwise else "undecided")


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("rate", [2, 1.02, 0])
def test_a_wrong_update_is_caught(dtype, rate, save, cli):
    done = cli("audit", save(train(dtype, steps=5, rate=rate)), "--json")
    assert done.status == 1
    assert any(text.startswith("A.6.rho fails under") for text in done.json["surprises"])


def test_attention_that_is_not_that_of_the_coefficients_is_caught(run, save):
    stale = run | {"attention": np.roll(run["attention"], 1, axis=0)}
    surprises = tc.audit(save(stale)).surprises
    assert any(text.startswith("A.6.decomp (repaired) fails") for text in surprises)


@pytest.mark.parametrize("changes", [{}, {"eta": 5, "R": 2}, {"eta": 1e-9, "mu": 5000}])
@pytest.mark.parametrize("stored", [np.float32, np.float64])
@pytest.mark.slow
def test_single_precision_refutes_nothing_more(changes, stored, save):
    single = train(np.float32, steps=150, **changes)
    single |= {k: single[k].astype(stored) for k in (*REQUIRED[1:5], "tokens", "nu")}
    audit = tc.audit(save(single))
    assert audit.surprises == ()
    assert "single precision" in str(audit)
    assert words(audit)["A.6.rho"] == "holds"


def test_only_adjacent_rows_are_steps(run, save):
    audit = tc.audit(save(run, rows=[0, 7, 8, 20, 39, 40]))
    verdicts = {verdict.name: verdict for verdict in audit.verdicts}
    assert audit.surprises == ()
    assert verdicts["A.6.rho"].reason.startswith("Over 2 of the file's steps")
    assert "not the steps 0, 1, 2" in verdicts["envelope.rho"].reason
    sparse = tc.audit(save(train(rate=2, steps=6), rows=slice(None, None, 2)))
    assert words(sparse)["A.6.rho"] == "undecided"


def test_the_required_arrays_alone_decide_only_what_they_can(run, save, cli):
    path = save(run, without=("tokens", "nu", "setting"))
    audit = tc.audit(path, SETTING)
    found = {verdict.name: verdict for verdict in audit.verdicts}
    assert (found["A.9"].outcome, found["eq25"].outcome) == ("holds", "holds")
    assert found["eq10"].outcome == "undecided"
    assert "'tokens' and 'nu'" in found["eq10"].reason
    assert (
        found["A.8.ratio"].reason == "The file cannot test it: it needs the noise, from 'tokens'."
    )
    assert not any(verdict.refutes for verdict in audit.verdicts)
    assert "no 'setting'" in cli("audit", path).err
    assert cli("audit", path, *(f"--set={k}={v}" for k, v in SETTING.items())).status == 0


@pytest.mark.parametrize("name", ["lambda", "lambda_tilde", "rho"])
def test_one_doubled_coefficient_is_caught_with_no_tokens(name, run, save):
    audit = tc.audit(save(run | {name: 2 * run[name]}, without=("tokens", "nu")))
    assert audit.surprises[0].startswith("By step 1, 'lambda")


def test_a_full_file_lacks_only_test_samples_and_the_gradient(run, save):
    """A new measurement belongs in the table of `imported/views.py`."""
    unfed = {v.id for v in tc.audit(save(run)).verdicts if "does not give" in v.reason}
    ours = {id for id in unfed if id.startswith("ours.")} - {"ours.four"}  # they use test samples
    assert unfed <= {"A.6.grad", "eq18", "T.test", "T.clean", "eq27", "T.backdoor", *ours}


def test_rho_may_be_kept_only_for_noisy_tokens(run, save):
    triggers = run["poisoned"][:, None] & (np.arange(4) == 3)
    audit = tc.audit(save(run | {"rho": run["rho"] * ~triggers}))
    assert audit.surprises == ()
    assert (words(audit)["rho.p"], words(audit)["A.6.lt"]) == ("undecided", "holds")


def test_other_coordinates_need_the_signals(run, save):
    turned = run | {name: run[name][..., ::-1] for name in ("tokens", "nu")}
    blind = words(tc.audit(save(turned)))
    assert (blind["A.6.rho"], blind["A.6.decomp"]) == ("holds", "undecided")
    seeing = tc.audit(save(turned | {"signals": 60 * np.eye(4, 3000)[:, ::-1]}))
    assert words(seeing) == words(tc.audit(save(run)))


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("labels", lambda a: (a + 1) // 2, "'labels' must be +1 or −1"),
        ("poisoned", lambda a: ~a, "need 9 clean and 1 poisoned"),
        ("rho", lambda a: a.transpose(0, 2, 1), "(41, 20, 4) is needed"),
        ("rho", lambda a: a * np.nan, "'rho' is not finite"),
        ("attention", lambda a: 2 * a, "softmax weights"),
        ("attention", lambda a: a.astype(np.float16), "half precision"),
        ("step", lambda a: a[::-1], "'step' must increase"),
        ("nu", lambda a: 3 * a, "--set head_scale=3"),
        ("tokens", lambda a: a[:, ::-1], "must be its trigger"),
        ("tokens", lambda a: a[:, [1, 0, 2, 3]], "The first R = 1 tokens"),
        ("setting", json.loads, "pickled object"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(name, change, message, run, save, cli):
    done = cli("audit", save(run | {name: change(run[name])}))
    assert done.status == 2
    assert message in done.err
