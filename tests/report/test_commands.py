"""`report` and `diff`, and the records that they refuse."""

import copy
import json
import random
import re
from contextlib import suppress
from dataclasses import fields
from functools import reduce
from operator import getitem
from typing import get_args, get_type_hints

import pytest

from theorycheck.core.errors import InputError
from theorycheck.core.results import Verdict
from theorycheck.core.verdict import Basis, Form, Outcome, Premises
from theorycheck.report.comparing import Difference, diff
from theorycheck.report.migrating import upgraded
from theorycheck.report.record import Report
from theorycheck.report.schema import VerdictEntry
from theorycheck.report.validating import validate
from theorycheck.workflows.verifying.verification import verify


@pytest.mark.parametrize(("view", "name"), [("html", "report.html"), ("markdown", "report.md")])
def test_report_redraws_what_verify_wrote(cli, written, view, name):
    done = cli("report", written / "report.json", "--format", view)
    assert (done.status, done.out) == (0, (written / name).read_text(encoding="utf-8"))


def test_report_writes_one_view_or_all(cli, record_path, record, tmp_path):
    assert (
        cli("report", record_path, "--format", "findings", "--out", tmp_path / "f.md").status == 0
    )
    assert [path.name for path in tmp_path.iterdir()] == ["f.md"]
    assert "is false as stated" in cli("report", record_path, "--out", tmp_path / "all").out
    assert cli("report", tmp_path / "all", "--format", "json").json == record


def test_report_refuses_bad_options_and_keeps_the_record(cli, written):
    before = (path := written / "report.json").read_bytes()
    for options, cause in (
        (("--format", "htm"), "Did you mean 'html'?"),
        (("--format", "findings", "--out", path), "overwrite the record"),
        (("--format", "findings", "--out", written), "it is a folder"),
    ):
        done = cli("report", path, *options)
        assert done.status == 2
        assert cause in done.err
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "Cannot read the file"),
        (b"", "not valid JSON"),
        (b'{"schema": 1, "runs": [', "cut short"),
        (b"\xff\xfe\x00", "not valid JSON"),
        (b'{"schema": 1, "runs": NaN}', "not valid JSON"),
        (b'{"schema": 1, "runs": "\\ud800"}', "not valid JSON"),
        pytest.param(b"[" * 100_000, "not valid JSON", id="deep"),
        (b"[]", "not a record"),
        (b'{"schema": 1, "outcome": "holds"}', "not a record"),
        (b'{"schema": 2, "runs": []}', "schema 2, and this version reads 1"),
        (b'{"schema": 1, "runs": []}', "recorded is missing"),
    ],
)
def test_a_bad_record_is_an_input_error(cli, record_path, tmp_path, content, cause):
    path = tmp_path / "bad.json"
    if content is not None:
        path.write_bytes(content)
    for done in (cli("report", path), cli("diff", record_path, path)):
        assert (done.status, done.out) == (2, "")
        assert cause in done.err
        assert "bad.json" in done.err


CLAUSE = ("runs", 0, "assumptions", "clauses", 1)


@pytest.mark.parametrize(
    ("path", "value", "told"),
    [
        (("runs", 1, "claims", 2, "outcome"), "true", 'runs[1].claims[2].outcome cannot be "true"'),
        (("runs", 0, "summary", "loss"), True, "runs[0].summary.loss cannot be true"),
        (("search_seed",), 10**400, "search_seed cannot be 1000"),
        ((*CLAUSE, "have"), [], "clauses[1].have cannot be []"),
        ((*CLAUSE, "slack"), "many", 'clauses[1].slack cannot be "many"'),
        (("statements", 3, "repaired"), {}, "statements[3].repaired.about is missing"),
        (("statements", 0, "printed", "trusts"), "z3", 'printed.trusts cannot be "z3"'),
    ],
    ids=lambda given: str(given)[:30],
)
def test_damage_is_named_by_its_place(record, path, value, told):
    reduce(getitem, path[:-1], record)[path[-1]] = value
    with pytest.raises(InputError, match=re.escape(told)):
        validate(record)


def test_the_keys_of_a_newer_record_are_kept_and_change_no_view(graded, tmp_path):
    before = Report(graded).view("findings")
    for entry in (graded, graded["runs"][0]["claims"][0], graded["statements"][0]["printed"]):
        entry["newer"] = {"whole": 1}
    (tmp_path / "report.json").write_text(text := json.dumps(graded, ensure_ascii=False), "utf-8")
    loaded = Report.load(tmp_path)
    assert (loaded.view("json"), loaded.view("findings")) == (text + "\n", before)


def test_what_verify_writes_is_valid_and_needs_no_migration(small):
    record = validate(small.to_json())
    assert upgraded(record) == record


def test_the_record_admits_every_word_that_a_verdict_can_have():
    """mypy cannot see this, since a verdict writes its own JSON."""
    words = get_type_hints(VerdictEntry)
    for key, kind in {
        "form": Form,
        "basis": Basis,
        "outcome": Outcome,
        "premises": Premises,
    }.items():
        assert set(get_args(words[key])) == {word.value for word in kind}
    assert set(words) <= {field.name for field in fields(Verdict)}


def test_a_record_that_passes_validation_can_be_drawn(graded):
    rng, text, refused = random.Random(0), json.dumps(graded), 0
    for _ in range(150):
        holder = damaged = json.loads(text)
        key = rng.choice(["statements", "statements", "runs", "runs", "repairs", "findings"])
        while isinstance(inner := holder[key], dict | list) and inner and rng.random() < 0.9:
            holder, key = (
                inner,
                rng.choice(list(inner) if isinstance(inner, dict) else range(len(inner))),
            )
        holder[key] = rng.choice([None, "", "x", -1, 1e308, [], {}, True])
        refused += 1
        with suppress(InputError):
            validate(damaged)
            refused -= 1
            assert Report(damaged).view("findings").startswith("# Findings")
    assert 50 < refused < 140


def test_diff_lists_the_verdicts_that_changed(cli, record, record_path, tmp_path):
    same = cli("diff", record_path, record_path)
    assert (same.status, same.out) == (0, "No verdict changed.\n")
    new = copy.deepcopy(record)
    run = new["runs"][1]
    verdict = next(v for v in run["claims"] if (v["id"], v["basis"]) == ("eq8", "trajectory"))
    verdict["outcome"], run["values"]["mu"], run["claims"][0]["slack"] = "holds", 260, 0.5
    del new["runs"][0]
    (tmp_path / "new.json").write_text(json.dumps(new))
    done = cli("diff", record_path, tmp_path / "new.json", "--json")
    assert done.status == 1
    assert [tuple(change.values()) for change in done.json["changes"]] == [
        ("fig4a", "the assumptions", "fails", None),
        ("in-regime", "eq8, by trajectory", "fails, premises met", "holds, premises met"),
    ]
    assert done.json["inputs"] == ["in-regime: mu was 5000 and is 260."]


def test_diff_sees_a_new_trust_and_a_new_grade(graded):
    new = copy.deepcopy(graded)
    new["findings"][1]["grade"] = "slip"
    lemma = next(s for s in new["statements"] if s["id"] == "A.1.expand")
    lemma["repaired"] |= {"standing": "follows", "trusts": ["z3"]}
    assert diff(Report(graded), Report(new)).changes == (
        Difference("", "A.1.expand (repaired)", "proved", "follows, given z3"),
        Difference("", "finding A.7", "gap", "slip"),
    )


def test_diff_with_a_released_record_compares_only_what_both_have(graded, record_path):
    found = diff(record_path, Report(graded))
    assert found.changes == (Difference("", "Rem.scaling", "refuted", "letter"),)
    assert "no grades" in found.inputs[-1]


def test_diff_pairs_two_single_runs_whatever_their_names(small, small_theory, tmp_path):
    (tmp_path / "low.toml").write_text("a = 3\nb = 4")
    changes = diff(small, verify(tmp_path / "low.toml", theory=small_theory)).changes
    name = f"{small.record['runs'][0]['setting']} → low"
    assert Difference(name, "clause A1", "holds", "fails") in changes
    assert not any(change.subject == "clause A2" for change in changes)
