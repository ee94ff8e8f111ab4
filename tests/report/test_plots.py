"""What a plot and its caption say, against runs whose crossings are known by hand."""

import copy
import re
from xml.etree import ElementTree

import pytest

from theorycheck.core.document import figures
from theorycheck.core.errors import InputError
from theorycheck.report.drawing.region import region_plot
from theorycheck.report.lookup import Lookup
from theorycheck.report.sections.curves import curves
from theorycheck.report.validating import validate
from theorycheck.workflows.verifying.verification import verify

# The perceptron's `mistakes` is the step: 0, 1, 2, ...
THEORY = """
name = "counting"
model = "perceptron"
[symbols]
n = { type = "integer" }
d = { type = "integer", where = "d >= 2" }
R = {}
gamma = {}
[options]
steps = { type = "integer", default = 5 }
seed = { type = "integer", default = 0 }
[assumptions]
A1 = "gamma >= R/2"
[measurements]
mistakes = {}
[claims.step]
title = "Bound (3)"
formula = "mistakes <= 5"
assumes = []
[claims.summed]
formula = "running_sum(mistakes) <= running_sum(5)"
assumes = []
[claims.broken]
formula = "-1 <= mistakes <= 4.9"
assumes = []
repaired = { formula = "-1 <= mistakes <= 6" }
[claims.outside]
formula = "mistakes <= 4"
[claims.guarded]
formula = "mistakes <= 3"
when = "mistakes <= 2"
assumes = []
[claims.equal]
formula = "mistakes == 1000*mistakes/1000"
assumes = []
[claims.opposed]
formula = "mistakes - 10 >= 20 - 3*mistakes"
assumes = []
[claims.tight]
title = "A bound that is named at length"
formula = "mistakes <= 2"
assumes = []
[claims.unrelated]
formula = "3*mistakes <= 2"
assumes = []
[claims.total]
formula = "running_sum(mistakes) <= running_sum(2)"
assumes = []
[claims.unused]
formula = "mistakes <= 9"
[claims.hopeless]
formula = "mistakes <~ mistakes - 2"
assumes = []
[claims.slow]
title = "Condition (1)"
role = "condition"
formula = "mistakes <~ 2"
assumes = []
"""


@pytest.fixture(scope="module")
def counted(tmp_path_factory):
    (path := tmp_path_factory.mktemp("counting") / "counting.toml").write_text(THEORY, "utf-8")
    values = {"n": 200, "d": 20, "R": 1, "gamma": 0.01}
    return verify(theory=path, overrides=values).to_json()


def drawn(record):
    """By the end of its name, each figure's caption and the words in it."""
    return {
        figure.name.split("-")[-1]: (figure.caption, words(figure.svg))
        for figure in figures(curves(Lookup(record)))
    }


def words(svg):
    return [text.text for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


@pytest.fixture(scope="module")
def plots(counted):
    return drawn(counted)


def test_a_small_break_is_named_marked_and_told(plots):
    caption, texts = plots["broken"]
    assert "crosses its printed upper bound, but not its repaired bounds" in caption
    assert "crossed by 2% at step 5, where mistakes is 5 against 4.9" in caption
    assert "This refutes the printed form." in caption
    assert texts.count("upper bound") == texts.count("lower bound") == 2
    assert {"✗ crossed by 2%", "−2%"} <= set(texts)


def test_a_crossing_outside_the_premises_is_no_refutation(plots):
    caption, texts = plots["outside"]
    assert "This does not refute the claim: its hypotheses are not met here." in caption
    assert "crossed by 20%" in texts and "✗" not in "".join(texts)
    assert "outside the claim's hypotheses" in " ".join(texts)


@pytest.mark.parametrize("id", ["guarded", "equal", "step"])
def test_what_holds_is_not_marked(plots, id):
    caption, texts = plots[id]
    assert re.search("stays within its upper bound|equals its stated value", caption)
    assert not re.search("cross|missed|✗", " ".join([caption, *texts]))


def test_a_summed_bound_has_the_name_of_the_step_that_it_sums(plots):
    assert "sum of Bound (3)" in plots["summed"][1]


def test_a_crossed_sum_names_the_step_that_the_same_run_refutes(plots):
    name = "A bound that is named at length"
    assert f"The same run refutes what is summed: {name}." in plots["total"][0]
    assert f"sum of {name}" in " ".join(plots["total"][1])
    assert "refutes" not in plots["summed"][0]


def test_a_bound_of_the_wrong_sign_is_shown_where_it_is_furthest_off(plots):
    # As a share it is worst at step 5, where the sides are -5 and 5.
    caption, texts = plots["opposed"]
    assert "of the wrong sign at step 0, where mistakes − 10 is -10 against 20" in caption
    assert "a lower bound belongs on this side" in texts
    assert "Bound − value, as a share of the larger" in texts


def test_a_pass_outside_the_premises_decides_nothing(plots):
    assert "so this decides nothing" in plots["unused"][0]


def test_a_condition_is_drawn_as_its_ratio(plots):
    assert {"Condition (1)", "K = 2.5"} <= set(plots["conditions"][1])


def test_a_ratio_that_no_constant_can_bound_shows_no_constant(plots):
    _, texts = plots["constants"]
    assert "no K will do" in texts and "K =" not in "".join(texts)


def test_a_verdict_that_the_curve_does_not_show_is_told(counted):
    record = copy.deepcopy(counted)
    (verdict,) = Lookup(record).at(record["runs"][0], "step").values()
    verdict |= {"outcome": "fails", "reason": "It fails on the long flow."}
    assert "Outside this plot, the claim fails at this setting." in drawn(record)["step"][0]


def test_a_released_record_is_marked_only_where_its_verdict_fails(record):
    assert all("comparisons" not in curve for run in record["runs"] for curve in run["curves"])
    found = {f.name: f.caption for f in figures(curves(Lookup(record)))}
    caption = found["plot-in-regime-envelope.lambda-tilde"]
    assert "λ̃ crosses its printed upper bound, but not its repaired bounds" in caption
    assert "follows only the first" in caption


@pytest.mark.parametrize("damage", [{"sides": [0, 9]}, {"values": []}, {"operator": "?"}])
def test_a_damaged_comparison_is_refused(counted, damage):
    record = copy.deepcopy(counted)
    record["runs"][0]["curves"][0]["comparisons"][0] |= damage
    with pytest.raises(InputError, match=r"damaged: runs\[0\].curves"):
        validate(record)


def plane(run):
    return region_plot(run["region"], run["setting"], run["assumptions"]["clauses"], "plane", "")


def test_the_plane_marks_failed_clauses_and_lists_only_what_it_shows(write_theory):
    theory = write_theory(
        '[symbols]\nalpha = {}\nb = {}\n[assumptions]\nA1 = "alpha >= 2*b"\n'
        '[report]\nregion = ["alpha", "b"]'
    )
    runs = (verify(theory=theory, overrides={"alpha": a, "b": 1}).record["runs"][0] for a in (1, 3))
    outside, inside = ({*map(str.strip, words(plane(run)))} for run in runs)
    assert {"α", "A1", "allowed"} <= outside & inside
    assert "a clause that it fails" in outside - inside
    assert "boundary of a clause" in inside - outside


def test_the_plane_shows_the_formula_of_a_clause_that_has_no_number(write_theory):
    theory = write_theory(
        '[symbols]\nalpha = {}\nb = {}\n[assumptions]\nstrong = "alpha >= 2*b"\n'
        '[report]\nregion = ["alpha", "b"]'
    )
    (run,) = verify(theory=theory, overrides={"alpha": 3, "b": 1}).record["runs"]
    assert "α ≥ 2·b" in words(plane(run))
