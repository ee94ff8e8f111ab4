import json
import shutil
from pathlib import Path

import pytest

from theorycheck.report.record import Report
from theorycheck.workflows.verifying.verification import verify

# A record of fig4a and in-regime as the first release wrote it, cut down to nine claims.
RECORD = Path(__file__).with_name("record.json")

STANDINGS = {
    "S.balance": ("Footnote 1", "undecided", None),
    "Rem.scaling": ("Remark on the rates", "letter", "proved"),
    "A.1.expand": ("Lemma A.1", "refuted", "proved"),
    "eq8": ("Bound (8)", "refuted", "follows"),
    "envelope.lambda-tilde": ("λ̃ between its bounds", "refuted", "proved"),
    "A.7": ("Lemma A.10", "refuted", None),  # renamed, to stand beside Lemma A.1
    "eq2": ("Condition (2)", "measured", None),
    "T.clean": ("Theorem 4.1, conclusion 1", "refuted", "supported"),
    "T.backdoor": ("Theorem 4.1, conclusion 2", "untested", None),
}
BOTH = ["T.clean", "T.backdoor"]
FINDINGS = [
    ("trace-only", "theorem", ["T.clean"], ["T.clean"], ["The case ignores condition (4)."]),
    ("A.7", "gap", ["A.7"], BOTH, []),
    ("signal-coefficient", "slip", ["A.1.expand", "eq8"], BOTH, []),
    ("eq8-set", "slip", ["eq8"], BOTH, []),
    ("rates", "reading", ["Rem.scaling"], [], []),
]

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

LEMMAS = """
[symbols]
T = { type = "integer" }
g = { type = "real", index = "t in 0..T", where = "abs(g[t]) <= 1" }
A = { type = "matrix", is = ["symmetric"] }
f = { type = "function", is = ["convex"] }
x = { type = "vector" }
[definitions]
"s[0]" = "g[0]"
"s[t]" = "s[t-1] + g[t]"
[claims]
total = "s[T] <= 2"
square = "psd(A - A @ A)"
growth = "f(2*x) <= 2*f(x)"
"""
WITNESSES = {
    "total": {"T": 39, "g": [f"1/{t + 1}" for t in range(40)]},
    "square": {"A": [[2 * (i == j) + 0.125 for i in range(12)] for j in range(12)]},
    "growth": {
        "x": [1, 0],
        "f": [
            {"point": [1, 0], "value": 1, "gradient": [2, 0]},
            {"point": [2, 0], "value": "4.00000000000000000001", "gradient": [4, 0]},
        ],
    },
}


@pytest.fixture(scope="session")
def witnessed(tmp_path_factory):
    """The report of three false lemmas, with counterexamples written by hand."""
    folder = tmp_path_factory.mktemp("lemmas")
    (folder / "lemmas.toml").write_text(LEMMAS, encoding="utf-8")
    for id, values in WITNESSES.items():
        case = {"schema": 2, "theory": "", "claim": id, "form": "printed", "stage": "lemma"}
        (folder / f"{id}.json").write_text(json.dumps(case | {"setting": values}), encoding="utf-8")
    return verify(theory=folder / "lemmas.toml", saved=folder)


@pytest.fixture
def record():
    return json.loads(RECORD.read_text(encoding="utf-8"))


@pytest.fixture
def graded(record):
    return with_grades(record)


def with_grades(record):
    """The released record with today's keys, filled in by hand to have one of everything."""
    statements = {statement["id"]: statement for statement in record["statements"]}
    for id, (title, printed, repaired) in STANDINGS.items():
        statements[id]["title"] = title
        for form, standing in (("printed", printed), ("repaired", repaired)):
            if standing:
                statements[id][form] |= {"standing": standing, "why": f"So says the {form} test."}
    statements["eq8"]["repaired"]["trusts"] = ["A.1.expand (repaired)", "facts.shares"]
    letter = statements["Rem.scaling"]["printed"]
    letter |= {"status": "undecided", "objection": letter["refutation"], "refutation": None}
    causes = record["repairs"] | {"A.7": {"title": "Lemma A.10 is false", "about": ""}}
    record["findings"] = [
        {"id": id, "title": causes[id]["title"], "about": causes[id]["about"], "grade": grade}
        | {"claims": claims, "needed_by": needed, "why": f"It is graded {grade}.", "caveats": fair}
        for id, grade, claims, needed, fair in FINDINGS
    ]
    for id, statement in statements.items():
        statement["causes"] = [f["id"] for f in record["findings"] if id in f["claims"]]
    record["trusted"] = {"facts.shares": "the unproved facts “shares”"}
    record["runs"][0]["about"] = "The paper's main experiment"
    return record


@pytest.fixture(scope="session")
def record_path():
    return RECORD


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    """The folder with every view of the graded record."""
    folder = tmp_path_factory.mktemp("written")
    Report(with_grades(json.loads(RECORD.read_text(encoding="utf-8")))).write(folder)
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
def hostile(graded):
    """The record with markup of every kind in each text that a user's files can set."""
    attack = "<script>window.hit=1</script><img src=x> [a](http://b.c) **b** `t` $\\bad$ | \x1b[31m"
    attack += " \\input{x} \\end{document} % } ^^5c ~ _ & # 漢"
    free = {"about", "place", "title", "notes", "citation", "reason", "label", "scope", "note"}
    free |= {"text", "latex", "name_latex", "formula", "along", "summary", "scope_about", "why"}
    free |= {"caveats"}

    def spoiled(value, key=""):
        if isinstance(value, dict):
            return {k: spoiled(inner, k) for k, inner in value.items()}
        if isinstance(value, list):
            return [spoiled(inner, key) for inner in value]
        if isinstance(value, str) and (key in free or value in ("eq8", "in-regime", "A3.a")):
            return f"{value}{attack}\n# heading"
        return value

    return Report(spoiled(graded))


OPEN_ALL = """(async () => {
  document.querySelectorAll("details").forEach((fold) => (fold.open = true));
  await new Promise((done) => setTimeout(done, 300));
})()"""
# The text of whatever passes the window's edge, or would have to be scrolled sideways.
CUT_OFF = """[...document.querySelectorAll("main *:not(figure *, math *, #answer > h2)")]
  .filter((part) => part.getBoundingClientRect().right > document.documentElement.clientWidth
    || (part.clientWidth && part.scrollWidth > part.clientWidth + 4 && part.tagName !== "math"))
  .map((part) => part.textContent.slice(0, 60)).join("|")"""
STACKED = """[...document.querySelectorAll("mfrac")].every(({ children: [over, under] }) =>
  over.getBoundingClientRect().top < under.getBoundingClientRect().top)"""
LINES = """Math.max(...[...document.querySelectorAll(".formula")].map((formula) =>
  new Set([...formula.children].map((piece) => piece.getBoundingClientRect().left)).size
  < formula.children.length))"""


@pytest.fixture
def layout():
    """The checks on a narrow page that every browser must pass, given its way to run a script."""

    def check(evaluate):
        evaluate(OPEN_ALL)
        assert evaluate("innerWidth") == 390
        assert evaluate(CUT_OFF) == ""
        assert evaluate("document.querySelectorAll('mfrac').length") > 50 and evaluate(STACKED)
        assert evaluate(LINES) == 1  # some formula has run on to a second line

    return check


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    with sync_api.sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium)
        yield launched
        launched.close()


def is_own(address, path):
    return address.partition("?")[0] == path.as_uri()


@pytest.fixture
def visit(browser, written):
    """Open a page, and fail afterwards if it raised an error or asked for another file."""
    problems, pages = [], []

    def open_page(path=written / "report.html", width=1280, address="", **options):
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda sent: is_own(sent.url, path) or problems.append(sent.url))
        page.goto(path.as_uri() + address)
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not problems
