import json
from collections import Counter

import pytest


@pytest.mark.slow
def test_a_verification_from_end_to_end(cli, tester, tmp_path):
    small = {"n": 40, "T": 3, "d": 881100, "alpha": 9.32, "beta": 0.05, "mu": 2000, "eta": 2e-8}
    overrides = [f"--set={name}={value}" for name, value in (small | {"steps": 300}).items()]
    finished = cli("verify", "in-regime", *overrides, "--out", tmp_path, "--json")
    assert finished.status == 0, finished.json["surprises"]
    record = json.loads((tmp_path / "report.json").read_text("utf-8"))
    assert record == finished.json and (tmp_path / "report.html").exists()

    (run,) = record["runs"]
    assert run["assumptions"]["outcome"] == "holds"
    assert run["accuracy"] == {"train": 1, "clean": 1, "triggered": 0}
    counts = Counter((v["id"], v["form"], v["basis"]) for v in run["claims"])
    assert set(counts.values()) == {1}
    assert {key[:2] for key in counts} == set(tester.claims.forms)

    standing = {s["id"]: s for s in record["statements"]}
    refuted = {id for id, s in standing.items() if s["printed"]["status"] == "refuted"}
    assert refuted == {claim.id for claim in tester.recorded}
    assert (
        standing["eq8"]["repaired"]["status"] == standing["eq10"]["printed"]["status"] == "proved"
    )
    assert "A.1.expand" in standing["eq10"]["rests_on_refuted"]
    assert "A.7.bounded" in standing["T.interp"]["rests_on_unrepaired"]
    forms = [s[key] for s in standing.values() for key in ("printed", "repaired") if s[key]]
    assert sum(form["standing"] == "proved" and bool(form["proof"]) for form in forms) == 83
    assert {f["standing"] for f in record["facts"] if f["id"].startswith("facts.")} == {"proved"}

    grades = {finding["id"]: finding["grade"] for finding in record["findings"]}
    assert next(iter(grades.items())) == ("trace-only", "theorem")
    assert grades["trigger-lags"] == grades["unbounded-scores"] == "gap"
    assert grades["signal-coefficient"] == grades["closing-A.10"] == "slip"
    assert "they hold with constants up to 1." in record["findings"][0]["caveats"][0]
    assert grades["minimum-C"] == grades["noise-positions"] == "reading"

    (envelope,) = (
        c for c in run["curves"] if (c["id"], c["form"]) == ("envelope.lambda", "repaired")
    )
    low, value, high = (series["values"][-1] for series in envelope["series"])
    assert envelope["step"][-1] == 300 and 0 < low < value < high


def test_bad_input_is_refused_before_any_work(cli, tmp_path):
    (tmp_path / "file").touch()
    assert "not a folder" in cli("verify", "--out", tmp_path / "file").err
    assert "one theory" in cli("verify", "fig4a", "perceptron-small", "--out", tmp_path).err
    assert "whole number" in cli("verify", "fig4a", "--set", "beta=0.15", "--out", tmp_path).err
