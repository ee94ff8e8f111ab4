"""What the views say, held against the verdicts that they are made from."""

import re

import pytest

from theorycheck.report import wording
from theorycheck.report.reading import Reading
from theorycheck.report.record import Report
from theorycheck.report.sections.answers import occurrence
from theorycheck.verification import verify


def flat(text):
    return " ".join(str(text).split())


def statement(record, id):
    return next(entry for entry in record["statements"] if entry["id"] == id)


def test_the_summary_answers_the_questions(record):
    text = flat(Report(record))
    for sentence in (
        "fig4a does not meet the assumptions: A1, A2.a, A2.b, A3.a and A4.b fail.",
        "That puts it outside the theorem, and does not make the theorem false.",
        "No setting with R = 1, P = 1 can meet the assumptions.",
        "in-regime meets the assumptions",
        "At fig4a (outside the theorem), T.clean and T.backdoor occurred",
        # Of the nine claims, one is ours and refuted, and one is a condition. Neither counts.
        "Of 7 printed statements, 5 are refuted",
        "T.clean is false as stated, with a repair that has only numerical support.",
        "delta = 0.05, head_scale = 1 and mu = 20 are inferred",
        "1 is undecided: S.balance.",
        "The hidden constant of eq2 appears to grow",
        "a slip may be that text's",
    ):
        assert sentence in text


def test_a_counterexample_elsewhere_is_not_what_happened_in_the_run(record):
    run = record["runs"][1]
    own, search = (
        next(v for v in run["claims"] if (v["id"], v["basis"]) == ("T.clean", basis))
        for basis in ("trajectory", "search")
    )
    assert (search["outcome"], occurrence(Reading(record), run, "T.clean")) == ("fails", "occurred")
    own["outcome"] = "fails"
    assert occurrence(Reading(record), run, "T.clean") == "did not occur"
    own["outcome"] = "undecided"
    assert occurrence(Reading(record), run, "T.clean") == "could not be decided"


@pytest.mark.parametrize("outcome", ["holds", "fails", "measured", "undecided"])
@pytest.mark.parametrize("premises", ["met", "unmet", "undecided"])
@pytest.mark.parametrize("basis", ["proof", "trajectory", "search"])
def test_only_a_proof_is_proved_and_only_met_premises_refute(outcome, premises, basis):
    words = wording.verdict_badge({"outcome": outcome, "premises": premises, "basis": basis}).text
    assert ("proved" in words) == ((outcome, basis) == ("holds", "proof"))
    assert ("refuted" in words) == ((outcome, premises) == ("fails", "met"))


def test_findings_are_grouped_by_cause_and_ordered_by_what_depends_on_them(record):
    found = [(f.repair, [s["id"] for s in f.refuted]) for f in Reading(record).findings]
    assert found[0] == ("trace-only", ["T.clean"])
    assert dict(found)["signal-coefficient"] == ["A.1.expand", "eq8"]
    assert dict(found)[None] == ["A.7"]
    assert found[-1] == ("rates", ["Rem.scaling"])


def test_a_finding_shows_its_own_change_its_numbers_and_its_command(record):
    page = Report(record).view("findings")
    finding = page.split('<a id="finding-eq8-set">')[1].split("<a id=")[0]
    old, carets = re.search(r"\n(- up_8.*)\n(.*)\n\+ up_8", finding).groups()
    assert "".join(c for c, mark in zip(old, carets, strict=False) if mark == "^") == "s_I"
    assert "d_R = (1 - 2*beta)" not in finding  # that is another finding's change
    assert "**1.836e-11**" in finding
    assert "**1.304e-11**" in finding
    assert "`theorycheck replay eq8`" in finding
    assert "It meets all the theory's assumptions." in finding
    assert "eq8 has 2 causes" in finding
    assert "A3.c × A4.b gives R/P >= C^2" in page
    assert "![" not in page


def test_a_counterexample_says_how_far_it_reaches(record):
    refutation = statement(record, "eq8")["printed"]["refutation"]
    refutation["inside_assumptions"] = False
    refutation["counterexample"]["extras"] = {"logits": [[20, 0]]}
    page = Report(record).view("findings")
    assert "not shown to meet all the theory's assumptions. It is at a generated attention" in page


def test_a_refuted_repair_is_no_repair(record):
    eq8 = statement(record, "eq8")
    eq8["repaired"]["status"] = "refuted"
    assert wording.standing(eq8) is wording.REFUTED
    assert "2 with no repair confirmed" in flat(Report(record))


def test_surprises_are_in_every_view(record):
    record["surprises"] = ["eq9 came out of nowhere."]
    for view in ("summary", "findings", "markdown", "html"):
        assert "eq9 came out of nowhere." in Report(record).view(view)


def test_with_no_theorem_the_statements_are_counted(write_theory):
    theory = write_theory(
        'name = "t"\n[symbols]\na = {}\n[assumptions]\nA1 = "a > 2"\n'
        '[claims]\nbig = "a > 1"\nsome = "a > 1/4"'
    )
    text = flat(verify(theory=theory, overrides={"a": "1/2"}))
    assert "(outside the theorem), 1 statement held; 1 statement failed." in text
    assert "Of 2 printed statements, none is refuted." in text


def test_a_theory_with_no_model(small):
    text = flat(small)
    assert "Of 3 printed statements, 2 are refuted" in text
    assert "1 with a proved repair and 1 with no repair confirmed" in text
    assert "No conclusion of the theorem is refuted." in text
    assert "Nothing was simulated" in text
    ours = small.view("findings").split("Other forms that are refuted")[1]
    assert "| `mine` | ours, from the printed formulas |" in ours


@pytest.mark.parametrize(
    ("values", "sentence"),
    [
        ({"a": 2}, "meets the assumptions (1 clause)."),
        ({"a": "1e-400"}, "does not meet the assumptions: A1 fails."),
    ],
)
def test_a_theory_with_no_claims(write_theory, tmp_path, values, sentence):
    theory = write_theory('name = "bare"\n[symbols]\na = {}\n[assumptions]\nA1 = "a > 1"')
    verify(theory=theory, overrides=values).write(tmp_path)
    text = Report.load(tmp_path).view("markdown")
    assert sentence in text
    assert "The theory lists no printed statement to test." in text
    assert "## Claims" not in text
