"""Questions that once had no end. Work is counted, so that no test depends on a clock."""

import threading

import pytest
import z3

import theorycheck as tc
from theorycheck.formula.parse import parse_conditions
from theorycheck.solver import smt
from theorycheck.solver.search.simplex import Simplex


def derived(formula):
    theory = {
        "symbols": {"n": {"type": "integer"}},
        "assumptions": {"A": "n >= 2"},
        "measurements": {name: {} for name in "xyz"},
        "claims": {"c": {"formula": formula, "proof": []}},
    }
    (verdict,) = tc.verify({"n": 3}, theory=theory).to_json()["runs"][0]["claims"]
    return verdict["outcome"]


def test_a_vast_polynomial_is_not_written_out():
    assert derived("((x+y+z+n)^16+x)^16+y >= -1") == "undecided"
    assert derived("((x+y+z+n)^2+x)^2+y^2 >= -1") == "holds"


@pytest.mark.slow
def test_large_linear_programs_use_up_the_effort_sooner(monkeypatch, write_theory):
    programs, real = [], Simplex.conflict
    monkeypatch.setattr(Simplex, "conflict", lambda self: programs.append(self) or real(self))
    roots = "sqrt(1 + " * 48 + "x" + ")" * 48
    theory = write_theory(f'[symbols]\nx = {{}}\n[assumptions]\nA = "{roots} >= 2"')
    assert tc.solve(theory=theory).outcome != "infeasible"  # a vast x meets it
    assert 1 < len(programs) < 200


def test_z3_is_left_behind_when_it_overruns_its_limits(monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(z3.Solver, "check", lambda solver: released.wait(60) and z3.unknown)
    monkeypatch.setattr(smt, "_GRACE", 0)
    (goal,) = parse_conditions("x^2 >= 0", {"x": "x"})
    before = set(threading.enumerate())
    assert smt.implies([], goal, seconds=0.01).outcome == "undecided"
    (left,) = set(threading.enumerate()) - before
    assert left.is_alive() and left.daemon
    released.set()
    left.join()
