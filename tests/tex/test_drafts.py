"""What a draft may say of its author, and what a second import keeps."""

import json
from pathlib import Path

import pytest

import theorycheck as tc

PAPER = r"""
\begin{lemma}\label{l:young} Let $c > 0$. Then \[ 2ab \le c a^2 + b^2/c \] \end{lemma}
\begin{proof}\begin{align}
  \|x_{t+1} - u\|^2 &= \|x_{t+1}\|^2 - 2\langle x_{t+1}, u\rangle + \|u\|^2 \\ &\le 1 - \|u\|
\end{align}\end{proof}
\begin{theorem}\label{t:main} \[ a^2 \ge a \] \end{theorem}
\begin{proof} By \ref{l:young}, \[ \int g = h + o(1) \] \end{proof}
"""
THEORY = Path("draft/theory.toml")


def edit(old, new):
    text = THEORY.read_text()
    assert old in text
    THEORY.write_text(text.replace(old, new, 1))


def standings(cli):
    done = cli("verify", "--theory", THEORY, "--out", "report", "--json")
    found = {s["id"]: s["printed"]["standing"] for s in done.json["statements"]}
    return done, found


def test_a_draft_accuses_nobody_until_it_is_confirmed(imported, cli):
    imported(PAPER)
    done, found = standings(cli)
    assert found == {
        "l:young": "needs-hypothesis",
        "l:young.1": "proved",
        "l:young.2": "needs-hypothesis",
        "t:main": "needs-hypothesis",
        "t:main.1": "undecided",
    }
    assert (done.status, done.json["findings"]) == (0, [])
    case = done.json["statements"][0]["printed"]["objection"]["counterexample"]["setting"]
    assert case["c"] < 0
    page = Path("report/report.md").read_text()
    assert "need a hypothesis" in page
    assert Path("report/plots/dependencies.svg").exists()
    assert cli("certify", "report/report.json").status == 0
    falsified = cli("falsify", "t:main", "--theory", THEORY, "--json")
    assert falsified.status == 0
    assert not any(
        c["outcome"] == "fails" and c["premises"] == "met" for c in falsified.json["claims"]
    )
    at_a_case = tc.verify({"a": 0.5, "b": 1, "c": -1}, theory=THEORY).to_json()
    assert "refuted" not in [s["printed"]["status"] for s in at_a_case["statements"]]

    edit('when = ["c != 0"]\nconfirmed = false', 'when = ["c > 0"]\nconfirmed = true')
    edit('"a^2 >= a"\nconfirmed = false', '"a^2 >= a"\nconfirmed = true')
    done, found = standings(cli)
    assert (done.status, found["l:young"], found["t:main"]) == (1, "proved", "refuted")


def test_an_assumption_on_numbers_can_be_checked_and_one_for_all_x_is_not_guessed(imported, cli):
    _, draft = imported(
        r"""\begin{assumption}\label{A1} We need $n \ge 4/\epsilon^2$. \end{assumption}
        \begin{assumption}\label{A2} For all $x$, $x^2 \le L$. \end{assumption}
        \begin{lemma}\label{L} Under \ref{A1}, \[ n \epsilon^2 \ge 3 \] \end{lemma}"""
    )
    assert list(draft["assumptions"]) == ["A1"]
    values = ("--theory", THEORY, "--set", "n=100", "--set")
    assert [cli("check", *values, f"epsilon={e}").status for e in (0.2, 0.1)] == [0, 1]
    assert standings(cli)[1]["L"] == "proved"


def test_importing_again_changes_nothing(imported):
    imported(PAPER)
    edit("[symbols]", "# mine\n[symbols]")
    before = THEORY.read_bytes()
    assert imported(PAPER)[0].notes == ()
    assert THEORY.read_bytes() == before


def test_edits_follow_their_steps_when_the_paper_changes(imported):
    imported(PAPER)
    edit(
        'when = ["c != 0"]\nconfirmed = false',
        'when = ["c > 0"]  # from the text\nconfirmed = true',
    )
    edit('1 - norm(u)"', '1 + norm(u)"\nrole = "theorem"')
    edit('b = {type = "real"}', 'b = {type = "positive", about = "mine"}')
    THEORY.write_text(
        THEORY.read_text() + '\n[claims.own]\nformula = "b > 0"\nuses = ["t:main.1"]\n'
    )
    later = PAPER.replace(r"\begin{proof}\begin", r"\begin{proof} \[ q \le r \] \begin")
    later = "\n\n" + later.replace(r"a^2 \ge a", r"a^2 \ge 0").replace(
        r"\[ \int g = h + o(1) \]", ""
    )
    result, draft = imported(later)
    claims = draft["claims"]
    assert (claims["l:young"]["when"], claims["l:young"]["confirmed"]) == (["c > 0"], True)
    assert (claims["l:young"]["place"], "# from the text" in THEORY.read_text()) == (
        "main.tex:4",
        True,
    )
    assert claims["l:young"]["uses"] == ["l:young.3", "l:young.1", "l:young.2"]
    assert claims["l:young.2"]["formula"].endswith("1 + norm(u)")
    assert (claims["l:young.2"]["role"], claims["l:young.3"]["formula"]) == ("theorem", "q <= r")
    assert (claims["t:main"]["formula"], claims["own"]["formula"]) == ("a^2 >= 0", "b > 0")
    assert draft["symbols"]["b"] == {"type": "positive", "about": "mine"}
    assert result.notes == ("t:main.1 is no longer in the paper, and was kept.",)


def test_a_confirmation_does_not_outlive_its_formula(imported):
    imported(PAPER)
    edit('"a^2 >= a"\nconfirmed = false', '"a^2 >= a"')
    result, draft = imported(PAPER.replace(r"a^2 \ge a", r"a^2 \ge 2a"))
    claim = draft["claims"]["t:main"]
    assert (claim["formula"], claim["confirmed"]) == ("a^2 >= 2*a", False)
    assert "t:main has changed" in result.notes[0]


def test_nor_does_it_outlive_the_words_around_it(imported):
    imported(PAPER)
    edit('when = ["c != 0"]\nconfirmed = false', 'when = ["c > 0"]\nconfirmed = true')
    claim = imported(PAPER.replace("$c > 0$", "$c < 0$"))[1]["claims"]["l:young"]
    assert (claim["confirmed"], claim["when"], "c < 0" in claim["about"]) == (
        False,
        ["c > 0"],
        True,
    )


def test_what_is_removed_on_either_side_stays_removed(imported):
    imported(r"\[ a \le b \] \[ \|z\| \le 1 \] \[ c \ge d^2 \]")
    text = THEORY.read_text()
    THEORY.write_text(text[: text.index('[claims."main.3"]')])
    _, draft = imported(r"\[ a \le b \] \[ c \ge d^2 \]")
    assert (list(draft["claims"]), "z" in draft["symbols"]) == (["main.1"], False)


def test_a_new_formula_that_does_not_fit_an_edited_type_is_left_unread(imported):
    imported(r"\[ a = a \]")
    edit('a = {type = "real"}', 'a = {type = "vector"}')
    claims = imported(r"\[ a = a \] \[ a \le 1 \]")[1]["claims"]
    assert "Expected a number" in claims["main.2"]["undecidable"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda: Path("draft/imported.json").unlink(), "no imported.json"),
        (lambda: Path("draft/imported.json").write_text('{"schema": 1}'), "damaged"),
        (lambda: Path("draft/imported.json").write_text(json.dumps({"schema": 2})), "Upgrade"),
        (lambda: edit("[symbols]", "[symbols"), "TOML"),
    ],
)
def test_a_draft_that_cannot_be_merged_is_left_as_it_is(damage, message, imported):
    imported(PAPER)
    damage()
    before = THEORY.read_bytes()
    with pytest.raises(tc.InputError, match=message):
        imported(PAPER + r"\[ p \le q \]")
    assert THEORY.read_bytes() == before


def test_the_papers_text_stays_text(imported, cli):
    imported(
        r"""\title{<script>a</script>}
        \begin{lemma}[<img src=x> ''' "]\label{../../a"b} \[ \text{<b>}_x' \le <i> \] \end{lemma}
        \begin{lemma}\label{../c} \[ x < \mathrm{y}' + 1 \] \end{lemma}"""
    )
    assert cli("verify", "--theory", THEORY, "--out", "report").status == 0
    page = Path("report/report.html").read_text()
    assert not any(tag in page for tag in ("<script>a", "<img src=x", "<b>}", "<i>"))
    assert len(list(Path("report/counterexamples").iterdir())) == 1
