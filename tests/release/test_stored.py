"""Files stored by version 0.1.0 open whole, and give what they held."""

import json
import shlex
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest

import theorycheck as tc

FILES = Path(__file__).parent / "files"
QUIET = {"jobs": 1, "plots": False}


def stored(pattern):
    """Each matching file, after the fixture that enters its folder."""
    paths = sorted(path.relative_to(FILES) for path in FILES.glob(f"*/{pattern}"))
    return [(path.parts[0], "/".join(path.parts[1:])) for path in paths]


def read(path):
    return json.loads(Path(path).read_bytes())


def within(old, new):
    """What `new` says under the keys of `old`, since later versions may add keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: within(value, new[key]) for key, value in old.items() if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(within, old, new))
    return new


def assert_rows(rows, released):
    for row, expected in zip(rows, released, strict=True):
        for key in set(expected) - {"reason", "refuted"}:
            value = expected[key]
            assert row[key] == (pytest.approx(value) if isinstance(value, float) else value)
        assert bool(row["reason"]) == bool(expected["reason"])


def test_a_theory_with_claims_and_a_model(descent):
    assert list(tc.load_theory("theory.toml").expressions) == ["A1", "A2.a", "A2.b"]
    record = tc.verify(theory="theory.toml", model="model.py").to_json()
    standing = {
        entry["id"]: [entry[form]["status"] for form in ("printed", "repaired") if entry[form]]
        for entry in record["statements"]
    }
    assert standing == {
        "rate": ["proved"],
        "contraction": ["supported"],
        "halving": ["refuted", "supported"],
    }


@pytest.mark.parametrize("name", ["setting.toml", "setting.json", "setting.yaml", "solved.toml"])
def test_a_setting(descent, name):
    values = tc.load_setting(name).to_json()
    assert (values["mu"], values["L"], values["d"]) == (1, 10, 10 if "solved" in name else 20)
    first = tc.check(name, overrides={"C": 2}).to_json()["clauses"][0]
    assert (first["id"], first["outcome"], first["slack"]) == ("A1", "holds", 5)


@pytest.mark.parametrize(("folder", "name"), stored("run.npz"))
def test_a_run(request, folder, name):
    request.getfixturevalue(folder)
    run, printed = tc.Run.load(name), read("run.json")
    assert within(printed, run.to_json()) == printed
    with np.load(name) as file:
        for key in set(file) - {"schema", "setting", "result"}:
            np.testing.assert_array_equal(run.arrays[key], file[key])
    assert any(verdict.outcome == "holds" for verdict in tc.audit(name).verdicts)


def assert_opens(cli, record):
    report = tc.Report.load("report.json")
    kept = {key: value for key, value in record.items() if key != "schema"}
    assert within(kept, report.to_json()) == kept
    assert cli("report", "report.json", "--out", "redrawn").status == 0
    assert not tc.diff("report.json", "redrawn").changes
    page = Path("redrawn/report.html").read_text("utf-8")
    assert [entry["id"] for entry in record["statements"] if entry["id"] not in page] == []
    return report


def test_a_users_record(cli, descent):
    assert "halving" in assert_opens(cli, read("report.json")).view("findings")


def test_the_papers_record(cli, attention_record):
    assert "eq8" in assert_opens(cli, attention_record).view("findings")


def test_a_users_counterexample(descent):
    assert tc.replay("halving.json", model="model.py").refutes


@pytest.mark.parametrize(
    ("claim", "word", "why"),
    [
        ("eq8", "refuted", "1.836e-11 against 1.304e-11"),
        ("eq6", "fails, but is not refuted", "does not follow from what it cites"),
        ("A.8", "fails, but is not refuted", "takes C to be large"),
        ("A.7", "undecided", "algebra that the theory no longer asks for"),
        ("L5.1.poison", "fails", "9.287e-11 against 0.99"),  # outside the lemma's premises
    ],
)
def test_a_counterexample_of_the_paper_replays_with_todays_verdict(attention, claim, word, why):
    verdict = tc.replay(f"counterexamples/{claim}.json")
    assert (verdict.id, verdict.form, verdict.word) == (claim, "printed", word)
    assert why in verdict.reason


@pytest.mark.parametrize(("folder", "name"), stored("answers/*.json"))
def test_a_certificate(request, folder, name):
    request.getfixturevalue(folder)
    assert (checked := tc.certify(name)).outcome == "holds", str(checked)


@pytest.mark.parametrize(
    ("folder", "name"),
    [entry for entry in stored("sweeps/*.json") if "function" not in entry[1]],
)
def test_an_unfinished_sweep(request, cli, folder, name):
    request.getfixturevalue(folder)
    released = read(name)
    finished = cli(*shlex.split(released["command"]), "--json")
    assert finished.status == 0, finished.err
    assert finished.json["resumed"] == released["finished"]
    assert_rows(finished.json["rows"], released["rows"])


def test_an_unfinished_sweep_of_a_function(descent):
    model, released = resolve_name("model:run"), read("sweeps/function.json")
    grid = {"seed": range(4)}
    result = tc.run_sweep("setting.toml", grid, out="sweeps/function", model=model, **QUIET)
    assert result.resumed == released["finished"]
    assert_rows(result.rows, released["rows"])
