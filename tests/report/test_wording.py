"""What the views say, held against the verdicts that they are made from."""

import html
import re

import pytest

from theorycheck.report import wording
from theorycheck.report.lookup import Lookup
from theorycheck.report.record import Report
from theorycheck.report.sections.settings import occurrence
from theorycheck.workflows.verifying.verification import verify


def flat(text):
    return " ".join(str(text).split())


def statement(record, id):
    return next(entry for entry in record["statements"] if entry["id"] == id)


def read(record, id=""):
    """The words of the page, or of the statement or finding with this anchor."""
    page = Report(record).view("html").split("<main>")[1].split("</main>")[0]
    if id:
        page = re.split('<(?:details|section) id="(?:claim|finding)', page.split(f'id="{id}"')[1])[
            0
        ]
    return flat(html.unescape(re.sub("<svg.*?</svg>|<[^>]*>", "", page, flags=re.DOTALL)))


def test_the_terminal_ends_with_whether_the_theorem_stands_and_what_matters(cli, written, tmp_path):
    assert flat(cli("report", written, "--out", tmp_path).out) == flat(
        f"""
        The report is {tmp_path / "report.html"}.
        Setting “fig4a”: The paper's main experiment. It lies outside the assumptions, so the
        results do not cover it: Tr is 417 times too small for A1, and 4 more clauses fail. No
        setting with R = 1 and P = 1 can meet the assumptions. We inferred delta = 0.05,
        head_scale = 1 and
        mu = 20, which the paper does not give. In its run, every main result held.
        The setting “in-regime” meets the assumptions. In its run, every main result held.
        Theorem 4.1 is false as stated: 1 of its 2 parts has a counterexample.
        Its printed proof also has 1 gap.
        - Conclusion 1 (“Clean test samples come to be classified correctly”) is false as stated.
          Assuming also ‖Σ‖ ≤ 1 in operator norm, it held in the tests, and is not proved.
        - Conclusion 2 (“Triggered test samples come to be misclassified”) is untested.
          So says the printed test.
        There are 5 findings, counted by cause. What matters most:
        1. Makes Theorem 4.1 false: (A1) bounds only the trace of Σ.
           A covariance with a few very large variances meets Assumptions 1 and 2, and then the
           noise neither concentrates nor spans many dimensions.
           It appears in Theorem 4.1, conclusion 1. The case ignores condition (4).
        2. Gap: Lemma A.10 is false.
        That leaves 2 slips that a repair mends or no main result needs, and 1 point where the text
        is false only to the letter.
        The formulas were transcribed from text recognised in the paper's PDF, so a slip may be that
        text's and not the authors'.
        """
    )


@pytest.mark.parametrize(
    ("standings", "headline"),
    [
        (("proved", "proved"), "is proved."),
        (("proved", "follows"), "follows, given Bound (8) and the unproved facts “shares”."),
        (("proved", "supported"), "is not refuted, and is not proved in full."),
        (("supported", "supported"), "held in the tests, and is not proved."),
        (("untested", "untested"), "is untested."),
        (("letter", "follows"), "is not refuted, and is not proved in full."),
        (("does-not-follow",) * 2, "does not follow from what it cites, but is not refuted."),
    ],
)
def test_a_theorem_stands_no_better_than_its_worst_part(graded, standings, headline):
    for id, standing in zip(("T.clean", "T.backdoor"), standings, strict=True):
        trusts = ["eq8", "facts.shares"] * (standing == "follows")
        statement(graded, id)["printed"] |= {"standing": standing, "trusts": trusts}
    assert read(graded).startswith(f"Answer Theorem 4.1 {headline}")


def test_what_follows_from_a_refuted_lemma_is_not_established(graded):
    given = {"standing": "follows", "trusts": ["eq8"], "given_refuted": ["eq8"]}
    for id in ("T.clean", "T.backdoor"):
        statement(graded, id)["printed"] |= given
    warning = "But Bound (8) is itself refuted, so this does not establish it."
    assert f"Theorem 4.1 follows, given Bound (8). {warning}" in flat(Report(graded))
    assert "follows, given something refuted" in read(graded, "claim-T.backdoor")
    assert warning in read(graded, "claim-T.backdoor")


def test_the_findings_page_and_the_note_open_with_the_summary(graded):
    for view in ("findings", "latex", "markdown"):
        opening = flat(Report(graded).view(view))[:700]
        assert "Theorem 4.1 is false as stated: 1 of its 2 parts has a counterexample." in opening


def test_a_released_record_is_drawn_ungraded_and_says_so(record):
    before = repr(record)
    found = [(f.id, f.grade, [s["id"] for s in f.claims]) for f in Lookup(record).findings]
    assert found[0] == ("trace-only", "", ["T.clean"])
    assert ("signal-coefficient", "", ["A.1.expand", "eq8"]) in found
    assert ("A.7", "", ["A.7"]) in found and len(found) == 6
    for view in ("summary", "findings", "markdown", "html", "latex"):
        assert "its findings are not graded" in flat(Report(record).view(view))
    assert not re.search("Harmless|Gaps in|printed proof has", read(record))
    assert repr(record) == before


def test_the_released_anchors_remain(record, graded):
    names = "findings assumptions theorem claims conditions constants plots provenance claim-eq8"
    names += " finding-eq8-set finding-noise-positions finding-_unrepaired finding-_outside1"
    page = Report(graded).view("html")
    assert [name for name in names.split() if f'id="{name}"' not in page] == []


def test_a_statement_tells_its_own_story(graded):
    told = read(graded, "claim-eq8")
    parts = [
        "Bound (8)refuted; repaired: follows, given …eq8",
        "It is false as stated. The causes: slip The signal's coefficient in d is",
        "E=c2‖μ‖log(Tn/δ)",
        "the statement follows, given Lemma A.1 (repaired) and the unproved facts “shares”.",
        "Counterexample.",
        "=1.836·10−11>1.304·10−11=",
        "theorycheck replay eq8",
        "What rests on itλ̃ between its bounds; Theorem 4.1, conclusion 1; and",
    ]
    places = [told.index(part) for part in parts]
    assert places == sorted(places)


def test_a_false_main_result_is_never_shown_without_its_caveat(graded):
    caveat = "The case ignores condition (4)."
    assert caveat in read(graded, "claim-T.clean") and caveat in read(graded, "finding-trace-only")
    for view in ("summary", "findings", "latex"):
        assert caveat in flat(Report(graded).view(view))


def test_a_finding_shows_its_first_statement_and_only_its_own_change(graded):
    coefficient, subset = (
        read(graded, f"finding-{id}") for id in ("signal-coefficient", "eq8-set")
    )
    assert "It first appears in Lemma A.1." in coefficient and "(1−2β)" in coefficient
    assert "U(8)=" in subset and "(1−2β)ζ" not in subset
    assert "may also be due to another finding: The signal's coefficient" in subset


def test_the_page_speaks_in_the_papers_names_and_symbols(graded):
    page = read(graded)
    assert page.count("T.backdoor") == 1  # its id, for commands
    assert not re.search(r"pulled|dlt_high|<=|\w\*\w|span engine|\(nothing\)|\de-\d", page)
    assert "fails 417 times too small" in page and "fails 3.2 times too large" in page
    assert "slack" not in page.split("clauseformula")[1].split("What happened")[0]
    assert "A5.a" not in page.split("What happened there")[1].split("clauseformula")[0]


def test_a_test_does_not_doubt_a_clause_that_the_settings_table_decides(graded):
    verdict = next(v for v in graded["runs"][0]["claims"] if v["id"] == "eq2")
    verdict |= {"unmet": [], "unsettled": [], "outside": ["A1", "A5.a"]}
    told = read(graded, "claim-eq2")
    assert "Not met there: A1." in told and "A5.a" not in told


def test_a_case_short_of_a_refutation_is_not_called_one(graded):
    assert not re.search("Counterexample|refuted|false as", read(graded, "claim-Rem.scaling"))
    printed = statement(graded, "eq8")["printed"]
    objection = printed["refutation"] | {"outside": ["A1"], "inside_assumptions": False}
    printed |= {"standing": "does-not-follow", "objection": objection, "refutation": None}
    told = read(graded, "claim-eq8")
    assert "It is not shown to meet A1, so it refutes nothing." in told
    assert "Counterexample" not in told


def test_a_repair_that_only_holds_eventually_says_so(graded):
    assert "only from some step on" not in read(graded, "claim-eq8")
    statement(graded, "eq8")["repaired"]["eventually"] = True
    assert "Repair. It claims this only from some step on." in read(graded, "claim-eq8")


def test_a_repair_that_drops_a_formula_says_so(graded):
    eq8 = statement(graded, "eq8")["printed"]
    eq8["formulas"].append(eq8["formulas"][0] | {"text": "n > 7", "latex": "n > 7"})
    assert "Repair. It leaves out n>7." in read(graded, "claim-eq8")


def test_a_counterexample_elsewhere_is_not_what_happened_in_the_run(record):
    run = record["runs"][1]
    own, search = (
        next(v for v in run["claims"] if (v["id"], v["basis"]) == ("T.clean", basis))
        for basis in ("trajectory", "search")
    )
    assert (search["outcome"], occurrence(Lookup(record), run, "T.clean")) == ("fails", "held")
    own["outcome"] = "fails"
    assert occurrence(Lookup(record), run, "T.clean") == "failed"
    own["outcome"] = "undecided"
    assert occurrence(Lookup(record), run, "T.clean") == "could not be decided"


@pytest.mark.parametrize("outcome", ["holds", "fails", "measured", "undecided"])
@pytest.mark.parametrize("premises", ["met", "unmet", "undecided"])
@pytest.mark.parametrize("basis", ["proof", "trajectory", "search"])
@pytest.mark.parametrize("trusts", [[], ["z3"]])
def test_only_a_proof_that_trusts_nothing_is_proved(outcome, premises, basis, trusts):
    verdict = {"outcome": outcome, "premises": premises, "basis": basis, "trusts": trusts}
    badge = wording.verdict_badge(verdict | {"untested": ""})
    assert ("proved" in badge.text) == ((outcome, basis, trusts) == ("holds", "proof", []))
    assert (badge.tone == "refuted") == ((outcome, premises) == ("fails", "met"))


def test_a_refuted_repair_is_no_repair(graded):
    eq8 = statement(graded, "eq8")
    eq8["repaired"] |= {"standing": "refuted", "trusts": []}
    assert wording.standing(eq8) is wording.REFUTED
    assert "With all its repairs, the statement is false as stated." in read(graded, "claim-eq8")


def test_surprises_are_in_every_view(graded):
    graded["surprises"] = ["eq9 came out of nowhere."]
    for view in ("summary", "findings", "markdown", "html", "latex"):
        assert "eq9 came out of nowhere." in Report(graded).view(view)


def test_with_no_main_result_the_statements_are_counted(write_theory):
    theory = write_theory(
        'name = "t"\n[symbols]\na = {}\n[assumptions]\nA1 = "a > 2"\n'
        '[claims]\nbig = "a > 1"\nsome = "a > 1/4"'
    )
    report = verify(theory=theory, overrides={"a": "1/2"})
    assert "Of 2 statements as printed, 2 are proved. - big is proved." in flat(report)
    assert "a is 4 times too small for A1. There, 1 statement held and 1 statement failed" in flat(
        report
    )
    report = verify(theory=theory, overrides={"a": 3})
    sections = re.findall("^## (.*)", report.view("markdown"), re.MULTILINE)
    assert sections == ["Answer", "Settings", "Statements", "Words and symbols", "Versions"]
    assert not re.search("refuted|repair|engine", read(report.to_json()))


def test_with_no_main_result_nothing_is_called_harmless(write_theory):
    theory = write_theory(
        'name = "t"\n[symbols]\na = {}\n[assumptions]\nA1 = "a > 1/2"\n[claims]\nbig = "a > 1"'
    )
    report = verify(theory=theory, overrides={"a": 3})
    assert "so nothing is graded above a slip" in flat(report)
    assert "Harmless" not in report.view("html") + report.view("findings")
    assert '<section id="finding-big"' in report.view("html")


@pytest.mark.parametrize(
    ("setting", "worked"),
    [({"a": 3, "b": "9/4"}, "top=1.5<2.25=b"), ({"a": 5, "b": 2}, ""), ({"b": 2}, "")],
)
def test_a_failure_of_algebra_is_worked_out_only_if_the_numbers_show_it(small, setting, worked):
    record = small.to_json()
    statement(record, "first")["printed"]["refutation"]["counterexample"]["setting"] = setting
    shown = re.search("assumptions. (.*?) ?Setting", read(record, "claim-first"))
    assert shown[1] == worked


def test_random_draws_are_not_called_chosen_data(graded):
    case = statement(graded, "T.clean")["printed"]["refutation"]["counterexample"]
    for extras, chosen in (({"draws": 8}, False), ({"X": [[1, 0]]}, True)):
        case["extras"] = extras
        assert ("Its data are chosen" in read(graded, "claim-T.clean")) == chosen


def test_what_a_proof_trusts_is_named_with_lemmas_first_and_kinds_together(graded):
    trusts = ["z3", "facts.a", "measurements.n", "eq8 (repaired)", "facts.b", "measurements.T"]
    graded["trusted"]["z3"] = "z3's answer"
    statement(graded, "A.7")["printed"] |= {"standing": "follows", "trusts": trusts}
    assert (
        "It follows, given Bound (8) (repaired), the unproved facts “a” and “b”, z3's answer and "
        "that n and T are positive."
    ) in read(graded, "claim-A.7")


def test_a_theory_with_no_model(small):
    text = flat(small)
    assert "main is proved." in text and "There are 2 findings" in text
    assert "There, the main result held." in text
    ours = small.view("markdown").split("Refuted, and no error of the paper")[1]
    assert "| mine | ours, from the printed formulas |" in ours


@pytest.mark.parametrize(
    ("values", "sentence"),
    [({"a": 2}, "meets the assumptions."), ({"a": "1e-400"}, "is 10⁴⁰⁰ times too small for A1.")],
)
def test_a_theory_with_no_claims(write_theory, tmp_path, values, sentence):
    theory = write_theory('name = "bare"\n[symbols]\na = {}\n[assumptions]\nA1 = "a > 1"')
    verify(theory=theory, overrides=values).write(tmp_path)
    text = Report.load(tmp_path).view("markdown")
    assert sentence in text
    assert "The theory lists no statement of a paper to test." in text
    assert re.findall("^## (.*)", text, re.MULTILINE) == ["Answer", "Settings", "Versions"]


def test_a_setting_keeps_its_description_only_while_it_is_unchanged(small_theory, tmp_path):
    (path := tmp_path / "mine.toml").write_text('about = "Table 2"\na = 10\nb = 4')
    assert "Setting “mine”: Table 2. It meets the assumptions." in flat(
        verify(path, theory=small_theory)
    )
    assert "Table 2" not in flat(verify(path, theory=small_theory, overrides={"a": 11}))
