import json
from pathlib import Path

import pytest

from theorycheck.report.record import Report
from theorycheck.verification import verify

# A real record of fig4a and in-regime, cut down to nine claims and two plots.
RECORD = Path(__file__).with_name("record.json")

SMALL = """
name = "small"
[symbols]
a = { about = "a length" }
b = {}
[definitions]
top = "a/2"
[assumptions]
A1 = "a >= b"
A2 = "b >= 2"
[repairs.half]
title = "The half is spurious"
definitions = { top = "a" }
[claims.first]
formula = "top >= b"
place = "Lemma 1"
repairs = ["half"]
[claims.main]
formula = "a >= 2"
role = "theorem"
uses = ["first"]
[claims.wrong]
formula = "b >= 3"
[claims.mine]
formula = "a >= 4"
role = "ours"
"""


@pytest.fixture
def record():
    return json.loads(RECORD.read_text(encoding="utf-8"))


@pytest.fixture(scope="session")
def record_path():
    return RECORD


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    """The folder with every view of the cut-down record."""
    folder = tmp_path_factory.mktemp("written")
    Report.load(RECORD).write(folder)
    return folder


@pytest.fixture(scope="session")
def small_theory(tmp_path_factory):
    """A theory with no model. By hand: `main` is true, and the other three claims are false."""
    path = tmp_path_factory.mktemp("my theory") / "small.toml"
    path.write_text(SMALL, encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def small(small_theory):
    return verify(theory=small_theory, overrides={"a": 10, "b": 4})


@pytest.fixture
def hostile(record):
    """The record with markup of every kind in each text that a user's files can set."""
    attack = "<script>window.hit=1</script><img src=x> [a](http://b.c) **b** `t` $\\bad$ | \x1b[31m"
    free = {"about", "place", "title", "notes", "citation", "reason", "label", "scope", "note"}
    free |= {"text", "latex", "name_latex", "formula", "along", "summary", "scope_about"}

    def spoiled(value, key=""):
        if isinstance(value, dict):
            return {k: spoiled(inner, k) for k, inner in value.items()}
        if isinstance(value, list):
            return [spoiled(inner, key) for inner in value]
        if isinstance(value, str) and (key in free or value in ("eq8", "in-regime", "A3.a")):
            return f"{value}{attack}\n# heading"
        return value

    return Report(spoiled(record))
