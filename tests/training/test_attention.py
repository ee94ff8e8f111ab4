import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from theorycheck.papers.attention_backdoor.training import complement, respond, softmax


def exact_update(logits, scores):
    with mpmath.workdps(300):
        weights = [mpmath.exp(z) for z in logits]
        attention = [w / sum(weights) for w in weights]
        margin = sum(s * g for s, g in zip(attention, scores, strict=True))
        slope = 1 / (1 + mpmath.exp(margin))
        return [float(slope * s * (g - margin)) for s, g in zip(attention, scores, strict=True)]


def test_uncertainty_survives_saturation():
    attention = softmax(np.array([[40.0, 0.0]]))
    np.testing.assert_allclose(attention * complement(attention), 4.248354e-18, rtol=1e-6)


@given(gap=st.floats(0, 300), ties=st.integers(1, 3), offset=st.floats(-20, 20))
def test_the_update_keeps_its_relative_accuracy_at_any_gap(gap, ties, offset):
    logits, scores = [0.0, -1.0] + [gap] * ties, [offset, offset - 0.3] + [offset + 0.7] * ties
    update = respond(np.array([logits]), np.array([scores]), 1.0).update
    np.testing.assert_allclose(update[0], exact_update(logits, scores), rtol=1e-11)


@pytest.mark.parametrize(("score", "slope"), [(-1e10, 1), (1e10, 0)])
def test_extreme_logits_and_margins_do_not_overflow(score, slope):
    response = respond(np.array([[800.0, 1, 1]]), np.array([[score, 0, 0]]), 1.0)
    assert response.attention.tolist() == [[1, 0, 0]]
    assert response.margin == score
    assert response.slope == pytest.approx(slope, abs=1e-300)


def test_a_batch_is_its_members_one_by_one():
    random = np.random.default_rng(0)
    logits, scores = 5 * random.normal(size=(2, 3, 6, 4)), random.normal(size=(6, 4))
    singly = [[respond(z, scores, 0.1).update for z in row] for row in logits]
    np.testing.assert_allclose(respond(logits, scores, 0.1).update, singly, rtol=1e-12)
