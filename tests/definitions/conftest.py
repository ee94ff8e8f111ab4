import pytest

import theorycheck as tc

CENTRE = """
symbols = { n = { type = "integer" }, eta = {}, delta = { where = "0 < delta < 1" } }
options.steps = { type = "integer", default = 6 }
assumptions.small = "eta <= 1"
indices = { tau = "0..", "c b" = [1, -1], "i j" = "1..n" }
data.a = { of = "i" }
data.side = { of = "i", values = [1, -1] }
data.coin = { of = "i", law = "normal(0, 1)" }
scopes.own = { points = "i in 1..n if side == c", axes = 1 }

[construction]
"risk(q)" = "sum((q - a)^2 for i in 1..n)/(2*n)"
centre = "sum(a for i in 1..n)/n"
"x[0]" = "0"
"x[tau + 1]" = "x - eta*grad(risk, x)"
twice = "2*coin"

[measurements]
gap = { formula = "x - centre" }
first_gap = { formula = "gap[0]", fixed = true }
miss = { formula = "x - a" }
jolt = { formula = "coin[1]", fixed = true }

[lemmas."gap.step"]
formula = "gap[tau + 1] == (1 - eta)*gap"
by = "gap x centre"
"""


@pytest.fixture
def centre(write_theory):
    """Descent towards the mean of n numbers, with more text, and with some replaced."""

    def build(more="", **replaced):
        text = CENTRE
        for old, new in replaced.values():
            assert old in text
            text = text.replace(old, new)
        return write_theory(text + more)

    return build


@pytest.fixture
def checked(centre):
    """Each script's entry in `proofs`, by its id."""

    def check(more, seconds=1.5, **replaced):
        found = tc.proofs(theory=centre(more, **replaced), seconds=seconds)
        return {script["id"]: script for script in found.scripts}

    return check
