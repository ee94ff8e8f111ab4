"""The files that a report is written to, and the Markdown as a git host would parse it."""

import html
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import theorycheck
from theorycheck.core import document as doc
from theorycheck.core.errors import InputError
from theorycheck.report.as_markdown import to_markdown
from theorycheck.report.marking import marked_mathml
from theorycheck.report.record import Report
from theorycheck.workflows.verifying.verification import verify

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def read(path):
    return path.read_text(encoding="utf-8")


def test_the_markdown_keeps_the_order_of_the_page(written):
    assert re.findall("^## (.*)", read(written / "report.md"), re.MULTILINE) == [
        "Answer", "Findings", "Left open", "Settings", "Plots", "The proof", "Statements",
        "Conditions", "Hidden constants", "Words and symbols", "Versions",
    ]  # fmt: skip


def test_every_link_in_the_markdown_has_a_target(written):
    page = PARSER.render(read(written / "report.md"))
    pictures = re.findall('<img src="(.*?)"', page)
    assert sorted(pictures) == sorted(f"plots/{p.name}" for p in (written / "plots").iterdir())
    assert "plots/plot-in-regime-envelope.lambda-tilde.svg" in pictures
    for picture in pictures:
        assert ElementTree.parse(written / picture).getroot().get("aria-label")
    assert set(re.findall('href="#(.*?)"', page)) <= set(re.findall('<a id="(.*?)"', page))


def test_the_report_ends_with_what_reproduces_it(written, record):
    end = read(written / "report.md").split("## Versions")[1]
    hashes = [record["theory"]["hash"], *(run["hash"] for run in record["runs"])]
    assert all(text in end for text in [*hashes, f"sympy {record['versions']['sympy']}"])


def test_redrawing_gives_the_same_bytes_and_no_path_of_this_machine(written, tmp_path):
    Report.load(written).write(tmp_path)
    for path in (path for path in written.rglob("*") if path.is_file()):
        assert read(path) == read(tmp_path / path.relative_to(written))
        assert str(Path(theorycheck.__file__).parent.parent) not in read(path)
        assert str(written) not in read(path)


def test_a_failed_write_leaves_the_earlier_report_whole(record, tmp_path):
    for name in ("report.json", "report.md", "report.html", "plots"):
        (tmp_path / name).write_text("earlier")
    with pytest.raises(InputError, match="Cannot write"):
        Report(record).write(tmp_path)
    assert [read(path) for path in tmp_path.iterdir()] == ["earlier"] * 4


def test_the_printed_commands_replay_their_counterexamples(small, cli, tmp_path, monkeypatch):
    small.write(tmp_path)
    monkeypatch.chdir(tmp_path)
    commands = set(re.findall("`theorycheck (replay .*?)`", read(tmp_path / "report.md")))
    assert commands == {f"replay counterexamples/{id}.json" for id in ("first", "wrong", "mine")}
    assert [cli(*shlex.split(command)).status for command in commands] == [0, 0, 0]


def test_a_recorded_case_of_another_theory_names_that_theory(record):
    record["theory"]["reference"] = "my papers/x.toml"
    assert "theorycheck replay eq8 --theory 'my papers/x.toml'" in Report(record).view("findings")
    record["model"] = "mine.py"
    assert "theorycheck replay eq8 --model mine.py --theory" in Report(record).view("findings")


def test_users_text_stays_text(hostile, tmp_path):
    hostile.write(tmp_path)
    page = PARSER.render(read(tmp_path / "report.md"))
    assert "&lt;script&gt;" in page
    assert not re.search('<script|<img src=x|href="http|<h1>heading|<strong>b<|\x1b', page)
    assert read(tmp_path / "report.html").count("<script") == 2
    assert "\x1b" not in str(hostile)
    for path in (tmp_path / "plots").iterdir():
        tags = {element.tag.partition("}")[2] for element in ElementTree.parse(path).iter()}
        assert not tags & {"script", "img"}


@given(st.text("\\`*_[]()<>|#$~&!-+=:/.1a ", min_size=1).filter(str.strip))
def test_any_text_survives_markdown_in_a_paragraph_and_a_cell(text):
    body = [doc.Paragraph(text), doc.Table(("a", "b"), [(text, doc.Code(f"x{text}x"))])]
    page = PARSER.render(to_markdown(doc.Document("title", "", body)))
    found = re.findall("<p>(.*)</p>|<td><code>(.*)</code></td>|<td>(.*)</td>", page)
    shown = [html.unescape("".join(groups)) for groups in found]
    assert shown == [text.strip(), text.strip(), f"x{text}x"]


def test_only_the_difference_is_marked():
    def marked(markup):
        parts = ElementTree.fromstring(markup).iterfind(".//*[@class='changed']")
        return ["".join(part.itertext()) for part in parts]

    old, new = marked_mathml(r"\frac{1 - b}{4} x^2", r"\frac{1 - 2 b}{4} x^4 + y")
    assert (marked(old), marked(new)) == (["2"], ["2", "4", "+y"])


@pytest.mark.parametrize("size", ["3", "1e250", "1e-250"])
@pytest.mark.parametrize("clause", ["a >= 2*b", "a <= b/2"])
def test_a_region_of_any_size_and_a_conflict_are_drawn(write_theory, tmp_path, size, clause):
    theory = write_theory(
        f'name = "plane"\n[symbols]\na = {{}}\nb = {{}}\n[assumptions]\nA1 = "{clause}"\n'
        'A2 = "a >= b"\nA3 = "b >= 1"\n[report]\nregion = ["a", "b"]'
    )
    verify(theory=theory, overrides={"a": size, "b": 1}).write(tmp_path)
    text = Report.load(tmp_path).view("markdown")
    assert ("No setting can meet the assumptions" in text) == (clause == "a <= b/2")
    (plot,) = (tmp_path / "plots").iterdir()
    near = {"A1", "A2"} if size == "3" else set()  # from far away, these two are out of view
    assert {"a", "b", "A3", *near} <= set(ElementTree.parse(plot).getroot().itertext())
