"""A sample of the theories that benchmarks/claims generates, each held against its oracle."""

import copy
import importlib
from collections import Counter
from pathlib import Path

import pytest

import theorycheck as tc


@pytest.fixture
def harness(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks" / "claims")
    return importlib.import_module("verdicts")


@pytest.mark.slow
def test_no_verdict_is_wrong_and_most_are_decided(harness):
    standings = Counter()
    for seed in range(60):
        found, wrong = harness.judge(seed)
        assert not wrong, seed
        standings.update(found)
    assert all(standings[word] for word in harness.DECIDED)
    assert sum(standings[word] for word in harness.DECIDED) > 0.6 * standings.total()


TABLES = {
    "symbols": {"n": {"type": "integer"}, "s": {"type": "integer", "default": 1}},
    "assumptions": {"A1": "2 <= n"},
    "measurements": {"x": {}, "y": {}},
    "premises": {},
    "standing": [],
    "in_force": ["A1"],
    "facts": {"F1": ["2 <= x"]},
    "claims": {
        "a": {"formula": ["x <= 0"], "assumes": []},
        "b": {"formula": ["x <= 1"], "uses": ["a"], "proof": []},
        "c": {"formula": ["y <= y + 1"], "proof": ["F1"]},
    },
}


def forget_the_lemma(verdicts, forms, record):
    verdicts["b", "proof"]["trusts"] = []


def refute_a_truth(verdicts, forms, record):
    verdicts["c", "trajectory"]["outcome"] = "fails"


def move_the_witness(verdicts, forms, record):
    verdicts["a", "trajectory"]["counterexample"]["setting"]["n"] = 1


def support_a_failure(verdicts, forms, record):
    forms["a"]["status"] = "supported"


def support_a_tautology(verdicts, forms, record):
    forms["c"]["status"] = "supported"


def drop_the_surprises(verdicts, forms, record):
    record["surprises"] = []


def test_the_oracle_sees_each_kind_of_wrong_verdict(harness):
    case = importlib.import_module("theories").Case(TABLES, {"n": 3}, [[(1, 0)]], shifted=False)
    right = tc.verify(case.setting, theory=TABLES, model=case.model).to_json()
    assert not list(harness.Referee(case, right).wrong())
    for spoil, kind in [
        (forget_the_lemma, "false proof"),
        (refute_a_truth, "false refutation"),
        (move_the_witness, "witness outside a hypothesis"),
        (support_a_failure, "false support"),
        (support_a_tautology, "empty support"),
        (drop_the_surprises, "broken fact unnoticed"),
    ]:
        record = copy.deepcopy(right)
        verdicts = {(v["id"], v["basis"]): v for v in record["runs"][0]["claims"]}
        spoil(verdicts, {s["id"]: s["printed"] for s in record["statements"]}, record)
        assert {found for found, _ in harness.Referee(case, record).wrong()} == {kind}
