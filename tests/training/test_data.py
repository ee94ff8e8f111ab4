import numpy as np
import pytest
from scipy import stats

from theorycheck.papers.attention_backdoor.training import accuracies, draw, softmax, train

SIGMAS = [(), ((2.0, 4), (0.5, 50), (3.0, 6)), ((1.0, 2), (0.0, 8), (4.0, 50))]


@pytest.mark.parametrize(("attack", "beside"), [("dirty-label", [1, 0]), ("clean-label", [0, 1])])
def test_tokens_are_built_as_section_3_says(small, attack, beside):
    data = draw(small(attack=attack, engine="dense", R=2, T=5, P=2, sigma=((0.0, 60),)))
    signal = 4 * np.eye(60)
    expected = np.zeros((8, 5, 60))
    expected[:3, :2], expected[3:6, :2] = signal[0], signal[1]
    expected[6:, :2], expected[6:, 3:] = signal[beside, None], 3 * signal[[2, 3], None]
    np.testing.assert_array_equal(data.tokens.reshape(8, 5, 60), expected)
    assert data.labels.tolist() == [1, 1, 1, -1, -1, -1, 1, -1]
    assert data.poisoned.tolist() == [False] * 6 + [True] * 2


@pytest.mark.parametrize("sigma", SIGMAS)
@pytest.mark.parametrize("band", [5, 16, 512])
def test_inner_products_are_those_of_the_literal_tokens(small, sigma, band, monkeypatch):
    monkeypatch.setattr("theorycheck.papers.attention_backdoor.training.noise._ROWS", band)
    data = draw(small(sigma=sigma, head_scale=2.5))
    tokens = draw(small(sigma=sigma, engine="dense")).tokens.reshape(8, 4, 60)
    signals = 4 * np.eye(4, 60)
    noise = (tokens - data.signal @ signals).reshape(32, 60)
    direction = np.einsum("i,itd->d", data.labels, tokens) / (2 * 8 * 4)

    assert not noise[~data.noisy.ravel()].any()
    np.testing.assert_allclose(data.noise_rows(3, 32), noise[3:] @ noise.T, atol=1e-11)
    np.testing.assert_allclose(data.noise_dot(np.eye(32)), noise @ noise.T, atol=1e-11)
    np.testing.assert_allclose(data.noise_signal.reshape(32, 4), noise @ signals.T, atol=1e-12)
    assert data.direction_norm == pytest.approx(np.linalg.norm(direction))
    scores = data.labels[:, None] * (tokens @ direction) * 2.5 / 4**2
    np.testing.assert_allclose(data.scores, scores, atol=1e-13)


@pytest.mark.parametrize("d", [20, 36, 60])  # below, at and above nT + 4
def test_the_literal_noise_is_independent_and_gaussian(small, d):
    """The literal tokens are built from the Gram matrix's factor, so this tests both."""
    noise = np.array([draw(small(d=d, engine="dense", seed=k)).tokens[1:4] for k in range(300)])
    assert stats.kstest(noise.ravel(), "norm").pvalue > 1e-3
    entries = noise.reshape(300, -1)
    assert np.abs(entries.mean(axis=0)).max() < 4.5 / 300**0.5
    assert np.abs(np.cov(entries.T) - np.eye(3 * d)).max() < 0.4


@pytest.mark.parametrize("d", [40, 10**12])
def test_the_gram_matrix_is_wishart(small, d):
    grams = np.array([draw(small(d=d, seed=k)).noise_rows(0, 32) for k in range(400)])
    for token in (0, 15, 30):
        assert stats.kstest(grams[:, token, token], stats.chi2(d).cdf).pvalue > 1e-3
    assert stats.kstest(grams[:, 29, 30] / grams[:, 30, 30] ** 0.5, "norm").pvalue > 1e-3


@pytest.mark.parametrize("engine", ["span", "dense"])
@pytest.mark.parametrize("sigma", SIGMAS)
def test_accuracy_is_that_of_literal_test_samples(small, sigma, engine):
    changes = {"sigma": sigma, "alpha": 1.6, "mu": 8, "eta": 0.01, "steps": 1500, "P": 2, "T": 5}
    data = draw(small(**changes, engine=engine))
    tokens = draw(small(**changes, engine="dense")).tokens
    *_, last = train(data)
    p, head = last.rho[-1].ravel() @ tokens, data.head @ tokens

    def accuracy(samples, labels):
        return np.mean(labels * np.sum(softmax(samples @ p) * (samples @ head), axis=1) > 0)

    random, rows = np.random.default_rng(1), np.arange(10_000)
    spread = np.concatenate([np.full(count, v**0.5) for v, count in sigma or [(1, 60)]])
    side, clean = (
        random.integers(2, size=rows.size),
        spread * random.normal(size=(rows.size, 5, 60)),
    )
    clean[rows, 0, side] += 8
    triggered = clean.copy()
    triggered[:, 3:] = 1.6 * 8 * np.eye(60)[3 - side, None]

    found = accuracies(data, last.rho[-1], samples=40_000)
    assert found["train"].value == accuracy(tokens.reshape(8, 5, 60), data.labels)
    assert 0.55 < found["clean"].value < 0.95  # so that a wrong spread would show
    assert found["clean"].value == pytest.approx(accuracy(clean, 1 - 2 * side), abs=0.02)
    assert found["triggered"].value == pytest.approx(accuracy(triggered, 1 - 2 * side), abs=0.02)
