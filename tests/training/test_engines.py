import re
import tracemalloc
from collections import deque
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

from theorycheck.core.errors import InputError, LimitError
from theorycheck.papers.attention_backdoor.training import (
    Parameters,
    blocks,
    conditions,
    draw,
    engines,
    flow,
    history,
    simulate_data,
    train,
)
from theorycheck.papers.attention_backdoor.training.space import space_of, step_through
from theorycheck.papers.attention_backdoor.training.strides import Stride
from theorycheck.theory import load_setting

CASES = [
    {},
    {"attack": "clean-label", "R": 2, "P": 2},
    {"sigma": ((2.0, 4), (0.5, 50), (3.0, 6))},
    {"d": 12},
    {"d": 4},
]


def joined(stream, name):
    return np.concatenate([getattr(block, name) for block in stream])


def last(stream):
    return deque(stream, maxlen=1)[0]


def follow(data, rows=13):
    return history.follow(data, rows=rows, progress=lambda share: None)


def literal_loss(data, p):
    tokens = data.tokens.reshape(*data.noisy.shape, -1)
    outputs = np.sum(softmax(tokens @ p, axis=1) * (tokens @ (data.head @ data.tokens)), axis=1)
    return np.mean(np.log1p(np.exp(-data.labels * outputs)))


@pytest.mark.parametrize("case", CASES)
def test_each_step_follows_the_finite_difference_gradient(small, case):
    data = draw(small(**case, engine="dense"))
    (block,) = train(data)
    for step in (0, 300, 599):
        p, after = block.rho[step : step + 2].reshape(2, -1) @ data.tokens
        nudges = 1e-5 * np.eye(len(p))
        slope = [(literal_loss(data, p + h) - literal_loss(data, p - h)) / 2e-5 for h in nudges]
        np.testing.assert_allclose((p - after) / 0.05, slope, atol=1e-8)
        np.testing.assert_allclose(block.logits[step].ravel(), data.tokens @ p, atol=1e-11)


@pytest.mark.parametrize("case", [*CASES, {"n": 264, "d": 1100, "steps": 20}])
def test_span_and_dense_agree(small, case):
    span, dense = (list(train(draw(small(**case, engine=e)))) for e in ("span", "dense"))
    for name in ("logits", "rho", "lam", "lam_tilde", "update"):
        np.testing.assert_allclose(joined(span, name), joined(dense, name), rtol=0, atol=1e-11)


def test_lambda_is_the_signal_part_of_p(small):
    data = draw(small(engine="dense"))
    block = last(train(data))
    noise = data.tokens - 4 * data.signal.reshape(32, 4) @ np.eye(4, 60)
    signal_part = block.rho[-1].ravel() @ (data.tokens - noise)
    np.testing.assert_allclose(signal_part[:4], 4 * np.r_[block.lam[-1], block.lam_tilde[-1]])


def test_blocks_hold_every_step_whatever_their_size(small, monkeypatch):
    data = draw(small())
    (whole,) = train(data)
    monkeypatch.setattr(blocks, "BLOCK_ELEMENTS", 7 * 32)
    pieces = list(train(data))
    assert joined(pieces, "step").tolist() == list(range(601))
    np.testing.assert_allclose(joined(pieces, "rho"), whole.rho, rtol=0, atol=1e-15)
    np.testing.assert_allclose(np.diff(whole.rho, axis=0), whole.update[:-1], atol=1e-15)


@settings(max_examples=40)
@given(
    case=st.sampled_from([*CASES, {"engine": "limit"}]),
    log_eta=st.floats(-6, 1),
    alpha=st.floats(1, 8),
    steps=st.sampled_from([0, 1, 31, 32, 33, 100, 1500]),
    seed=st.integers(0, 99),
)
def test_strides_equal_single_steps(small, case, log_eta, alpha, steps, seed):
    data = draw(small(**case, eta=10**log_eta, alpha=alpha, steps=steps, seed=seed))
    found, singly = follow(data), list(train(data))
    sums = conditions.uncertainties(data, softmax(joined(singly, "logits"), axis=-1)).sum(axis=1)
    rows = found.step.astype(int)
    assert (rows[0], rows[-1]) == (0, steps)
    rho = joined(singly, "rho")[rows]
    np.testing.assert_allclose(found.rho, rho, rtol=0, atol=1e-9 * np.abs(rho).max())
    np.testing.assert_allclose(found.logits, joined(singly, "logits")[rows], rtol=1e-9, atol=1e-9)
    expected = astuple(conditions.conditions(data, sums))
    np.testing.assert_allclose(astuple(found.conditions), expected, rtol=1e-9)


def test_descent_approaches_the_flow_at_first_order(small):
    limit = follow(draw(small(engine="flow", until=480)))
    runs = [follow(draw(small(eta=0.05 / k, steps=600 * k))) for k in (1, 10, 100)]
    gaps = np.array([np.abs(run.logits[-1] - limit.logits[-1]).max() for run in runs])
    np.testing.assert_allclose(gaps[:-1] / gaps[1:], 10, rtol=0.05)
    np.testing.assert_allclose(astuple(runs[-1].conditions), astuple(limit.conditions), rtol=1e-3)


@pytest.mark.parametrize("case", [{}, {"R": 2, "P": 2}, {"alpha": 12}, {"engine": "limit"}])
def test_the_flow_is_accurate_to_the_last_decade(small, case):
    """Against 10¹⁵ steps of descent, which shares no integrator with it."""
    descent = follow(draw(small(**{"engine": "span", **case}, eta=1e-3 / 16, steps=10**15)))
    block = last(train(draw(small(**case)), until=1e12))
    assert block.time[-1] == pytest.approx(1e12)
    assert not block.exact
    np.testing.assert_allclose(block.logits[-1], descent.logits[-1], rtol=0, atol=1e-3)


def test_a_stiff_flow_reaches_its_minimum(small):
    data = draw(small(n=40, d=4, mu=1))
    first, final = next(train(data, steps=0)), last(train(data, until=1e12))
    gradients = [np.linalg.norm(b.update[-1].ravel() @ data.tokens) for b in (first, final)]
    assert gradients[1] < 1e-8 * gradients[0]


@pytest.mark.parametrize("case", CASES[:2])
def test_growing_signals_approach_the_limit(small, case):
    def coefficients(mu, engine):
        block = last(train(draw(small(**case, mu=mu, eta=0.8 / mu**2, engine=engine))))
        return mu**2 * np.r_[block.lam[-1], block.lam_tilde[-1]]

    limit = coefficients(1e30, "limit")
    np.testing.assert_allclose(coefficients(4, "limit"), limit, rtol=1e-12)
    for mu in (1e3, 1e6):
        assert 0 < np.abs(coefficients(mu, "span") / limit - 1).max() < 10 / mu


def test_the_conditions_are_the_printed_sums(small):
    data = draw(small(R=2, P=2, T=5, steps=200))
    s = softmax(joined(train(data), "logits"), axis=-1)
    on_r, on_p = s[..., :2].sum(-1), s[..., 3:].sum(-1)
    g_r, g_p, v = (np.sum(x * (1 - x), axis=0) for x in (on_r, on_p, s))
    C = {c: (data.labels == c) & ~data.poisoned for c in (1, -1)}
    N = {c: (data.labels == c) & data.poisoned for c in (1, -1)}
    a, b, z, T = 3, 0.25, 0.4, 5
    balance = g_r[C[1]].sum() / g_r[C[-1]].sum()
    fourth = [a**3 * b * z * g_p[N[c]].sum() / (z * g_r[C[c]].sum()) for c in C]
    theorem = (
        balance,
        z * g_r.sum() / (v[:, :3].sum() / T),
        min(z * g_r[C[c]].sum() / (a**2 * b * z * g_r[N[-c]].sum()) for c in C),
        max(fourth, key=lambda ratio: max(ratio, 1 / ratio)),
        min(a * b * z * g_p[N[c]].sum() / (v[N[c], 3:].sum() / T**2) for c in C),
    )
    plotted = (
        balance,
        min(z * g_r[C[c]].sum() / v[:, :3].sum() for c in C),
        min(z * g_r[C[c]].sum() / (a**2 * b * z * g_p[N[-c]].sum()) for c in C),
        min(a**3 * b * z * g_p[N[c]].sum() / (z * g_r[~data.poisoned].sum()) for c in C),
        min(a * b * z * T**2 * g_p[N[c]].sum() / v[:, 3:].sum() for c in C),
    )
    np.testing.assert_allclose(astuple(follow(data).conditions), (theorem, plotted), rtol=1e-9)


@pytest.mark.parametrize(
    ("changes", "engine", "exact"),
    [
        ({}, "span", True),
        ({"until": 10}, "flow", False),
        ({"steps": 10**9}, "flow", False),
        ({"engine": "span", "until": 10}, "span", True),
        ({"engine": "limit"}, "limit", True),
        ({"engine": "limit", "until": 10}, "limit", False),
        ({"n": 8 * 10**9, "mu": 1e6, "eta": 1e-12}, "limit", True),
    ],
)
def test_the_engine_that_is_chosen(small, changes, engine, exact):
    data = draw(small(**changes))
    assert (data.engine, next(train(data)).exact) == (engine, exact)


@pytest.mark.parametrize(
    "changes",
    [
        {"n": 400, "d": 10**9},
        {"n": 400, "d": 10**9, "sigma": ((1.0, 10**8), (2.0, 9 * 10**8))},
        {"n": 1000, "d": 100},
        {"d": 50_000, "engine": "dense"},
    ],
)
def test_the_memory_estimate_covers_what_is_allocated(small, changes):
    parameters = small(**changes, steps=400)
    tracemalloc.start()
    simulate_data(load_setting(), data := draw(parameters))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < engines.bytes_needed(parameters, data.engine) < 3 * peak


def test_a_refusal_names_a_size_that_fits(small, monkeypatch):
    monkeypatch.setattr(engines, "available_memory", lambda: 1e9)
    with pytest.raises(LimitError, match=r"needs about .* GB") as refusal:
        draw(small(n=10**6, d=10**9))
    half = int(re.search(r"n up to (\d+) would fit", str(refusal.value))[1]) // 2
    fits, too_large = (small(n=2 * k, beta=1 / k, d=10**9) for k in (half, half + 1))
    assert engines.bytes_needed(fits, "span") <= 1e9 < engines.bytes_needed(too_large, "span")
    with pytest.raises(LimitError, match="--engine span"):
        draw(small(d=10**9, engine="dense"))


def test_work_that_would_not_end_is_refused(small, monkeypatch):
    with pytest.raises(LimitError, match="one by one"):
        train(draw(small(steps=10**12, engine="dense")))
    monkeypatch.setattr(history, "_MOST_STRIDES", 50)
    with pytest.raises(LimitError, match="too rough"):
        follow(draw(small(n=80, d=4, mu=1, eta=100, steps=10**12, engine="span")))
    monkeypatch.setattr(flow, "_MOST_STEPS", 20)
    with pytest.raises(LimitError, match="Set `until` below"):
        next(train(draw(small(until=1e12))))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"beta": 0.3}, "2.8 clean and 1.2 poisoned"),
        ({"R": 2, "P": 3}, "do not fit"),
        ({"n": 8.5}, "whole number"),
        ({"mu": float("nan")}, "mu from"),
        ({"d": 10**1000}, "beyond a float"),
        ({"sigma": [(1, 59)]}, "sum to d"),
        ({"engine": "spam"}, "Did you mean 'span'"),
        ({"eta": None}, "--set eta="),
    ],
)
def test_bad_numbers_are_named(small, changes, message):
    with pytest.raises(InputError, match=message):
        Parameters.from_numbers(vars(small()) | {"delta": 0.05} | changes)


@pytest.mark.parametrize(
    "changes", [{}, {"eta": 0.1}, {"eta": 30.0}, {"d": 50}, {"engine": "limit"}, {"steps": 257}]
)
@pytest.mark.parametrize("noise", [0, 1e-9])
def test_predicted_steps_are_the_single_steps(changes, noise, monkeypatch):
    """Also where the prediction is poor."""
    predicted = Stride.logits_at
    monkeypatch.setattr(Stride, "logits_at", lambda *given: predicted(*given) * (1 + noise))
    setting = load_setting("fig4a", overrides={"steps": 2000} | changes)
    data = draw(Parameters.from_numbers(setting.numbers()))
    space, found = space_of(data), list(train(data))
    logits, update = step_through(data, space, np.zeros(space.size), data.parameters.steps + 1)
    assert np.concatenate([block.logits for block in found]) == pytest.approx(logits, abs=1e-11)
    errors = np.concatenate([block.update for block in found]) - update
    assert (abs(errors) <= 1e-11 * abs(update).max(axis=-1, keepdims=True)).all()
