"""The perceptron, on points that a unit vector u separates with margin gamma."""

from collections.abc import Iterator
from typing import Any

import numpy as np


def run(setting: dict[str, Any], rng: np.random.Generator) -> Iterator[dict[str, Any]]:
    n, d, radius, gamma = (setting[name] for name in ("n", "d", "R", "gamma"))
    # The perceptron sees a point x with label y only as z = y·x. We take u to be the first axis.
    along = gamma + (radius - gamma) * rng.random((n, 1)) ** 4
    across = rng.standard_normal((n, d - 1))
    across *= np.sqrt(np.maximum(radius**2 - along**2, 0)) / np.linalg.norm(across, axis=1)[:, None]
    z = np.hstack([along, across])

    w = np.zeros(d)
    for mistakes in range(setting["steps"] + 1):
        yield {"mistakes": mistakes, "aligned": w[0], "length": np.linalg.norm(w)}
        wrong = np.flatnonzero(z @ w <= 0)
        if not wrong.size:
            return
        w += z[rng.choice(wrong)]
