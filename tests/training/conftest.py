from dataclasses import replace

import pytest

from theorycheck.papers.attention_backdoor.training import Parameters


@pytest.fixture(scope="session")
def small():
    """A small experiment in which attention saturates, with any of its numbers changed."""
    base = Parameters(n=8, T=4, d=60, R=1, P=1, alpha=3, beta=0.25, mu=4, eta=0.05, steps=600)
    return lambda **changes: replace(base, **changes)
