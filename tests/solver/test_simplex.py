import numpy as np
import pytest
from flint import fmpq
from scipy.optimize import linprog

from theorycheck.solver.search.simplex import Simplex


def test_agrees_with_highs_and_its_multipliers_are_exact():
    rng, seen = np.random.default_rng(0), set()
    for _ in range(300):
        size, count = rng.integers(1, 6), rng.integers(1, 12)
        table, cost = rng.integers(-2, 3, (count, size + 1)), rng.integers(-2, 3, size)
        rows = [
            ({str(k): fmpq(a) for k, a in enumerate(r[:-1])}, fmpq(r[-1])) for r in table.tolist()
        ]
        simplex = Simplex(rows, {str(k): fmpq(0) for k in range(size)})
        reference = {"A_ub": -table[:, :-1], "b_ub": table[:, -1], "bounds": (None, None)}

        def combined(multipliers, table=table):
            assert min(multipliers.values(), default=1) > 0
            return [
                sum(w * column[r] for r, w in multipliers.items()) for column in table.T.tolist()
            ]

        if conflict := simplex.conflict():
            *coefficients, constant = combined(conflict)
            assert not any(coefficients) and constant < 0
            seen.add("infeasible")
            continue
        assert linprog(0 * cost, **reference).status == 0
        best = simplex.minimize({str(k): fmpq(c) for k, c in enumerate(cost.tolist())})
        expected = linprog(cost, **reference)
        seen.add("unbounded" if best is None else "least")
        assert (best is None) == (expected.status != 0)
        if best is not None:
            *coefficients, constant = combined(best)
            assert coefficients == cost.tolist()
            assert -float(constant) == pytest.approx(expected.fun, abs=1e-9)
    assert seen == {"infeasible", "unbounded", "least"}
