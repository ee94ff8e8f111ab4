"""The graph and the plots in headless Chromium: by mouse, finger and keyboard, and on paper."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from theorycheck.workflows.verifying.verification import verify

expect = pytest.importorskip("playwright.sync_api", reason="playwright is not installed").expect

# Words that leave their picture or the window, and words that run into others.
MISPLACED = """[...document.querySelectorAll("svg")].flatMap((svg) => {
  const frame = svg.getBoundingClientRect();
  const right = Math.min(frame.right, document.documentElement.clientWidth);
  const texts = [...svg.querySelectorAll("text")].filter((text) => text.textContent.trim());
  const boxes = texts.map((text) => text.getBoundingClientRect());
  const meet = (a, b) => a.left < b.right - 1 && b.left < a.right - 1
    && Math.abs(a.top + a.bottom - b.top - b.bottom) < 0.6 * (a.height + b.height);
  return texts.filter((_, k) => boxes[k].left < Math.max(frame.left, 0) - 1
    || boxes[k].right > right + 1 || boxes[k].top < frame.top - 1
    || boxes[k].bottom > frame.bottom + 1 || boxes.slice(0, k).some((box) => meet(box, boxes[k])));
}).map((text) => text.textContent)"""
LIT = """[...document.querySelectorAll(".graph a")]
  .filter((cell) => getComputedStyle(cell).opacity === "1")
  .map((cell) => cell.getAttribute("href").replace("#claim-", ""))"""
FOCUSED = "document.activeElement.closest('.graph') && document.activeElement.dataset.name"
EVERY = {f"{kind}{k}" for kind in "lst" for k in range(1, 7)} | {"main"}
AROUND_L3 = {"s1", "t1", "l1", "s3", "t3", "l3", "main"}


def claim(id, place, uses=(), formula="a >= 1", more=""):
    return (
        f'[claims.{id}]\nformula = "{formula}"\nplace = "{place}"\ntitle = "Title of {id}"\n'
        f"uses = {list(uses)}\n{more}\n"
    )


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    """Lemmas 1 to 6 have two steps each. `l3` uses `l1`, and the theorem uses `l3` to `l6`."""
    text = 'name = "paper"\n[symbols]\na = {}\n[assumptions]\nA1 = "a >= 2"\n'
    for k in range(1, 7):
        text += claim(f"s{k}", f"proof of Lemma {k}", ["l1"] * (k == 3))
        text += claim(
            f"t{k}", f"end of the proof of Lemma {k}", formula=f"a >= {3 if k == 4 else 1}"
        )
        text += claim(f"l{k}", f"Lemma {k}", [f"s{k}", f"t{k}"])
    text += claim("main", "Theorem 7", ["l3", "l4", "l5", "l6"], more='role = "theorem"')
    text += claim("remark", "remark after Lemma 1") + claim(
        "mine", "", ["l1"], more='role = "ours"'
    )
    folder = tmp_path_factory.mktemp("paper")
    (folder / "paper.toml").write_text(text, encoding="utf-8")
    verify(theory=folder / "paper.toml", overrides={"a": 4}).write(folder)
    return folder


def cell(page, id):
    return page.locator(f'.graph a[href="#claim-{id}"]')


def lit(page):
    return set(page.evaluate(LIT))


@pytest.fixture(scope="module")
def perceptron(tmp_path_factory):
    verify(theory="perceptron").write(folder := tmp_path_factory.mktemp("perceptron"))
    return folder


def test_boxes_are_the_papers_results_and_the_rest_is_named(paper):
    svg = ElementTree.parse(paper / "plots" / "dependencies.svg").getroot()
    boxes = {
        box.find(".//{*}text").text: [a.get("href") for a in box.iterfind("{*}a")]
        for box in svg.iterfind("{*}g[@data-box]")
    }
    assert boxes == {"Title of main": ["#claim-main"]} | {
        f"Lemma {k}": [f"#claim-{kind}{k}" for kind in "lst"] for k in range(1, 7)
    }
    assert len(svg.findall(".//{*}path[@class='edge']")) == 5
    assert svg.get("aria-label").endswith(": Title of remark and Title of mine.")
    legend = set(svg.find("{*}g[@class='legend']").itertext())
    assert {"refuted", "a step of the proof"} <= legend
    assert not legend & {"undecided", "constant measured", "proved after repair"}


def test_pointing_traces_and_a_click_pins(visit, paper):
    page = visit(paper / "report.html")
    cell(page, "l3").hover()
    assert lit(page) == AROUND_L3
    page.mouse.move(0, 0)
    assert lit(page) == EVERY
    cell(page, "l3").click()
    cell(page, "l5").hover()
    assert lit(page) == AROUND_L3
    links = page.locator(".trace a").all_inner_texts()
    assert links == [f"Title of {id}" for id in ("l3", "s3", "t3", "main")]
    page.get_by_role("button", name="Unpin").click()
    assert lit(page) == EVERY and "trace=" not in page.url


def test_a_finger_pins_a_trace_and_reads_it_without_scrolling(visit, paper):
    page = visit(paper / "report.html", width=390, has_touch=True, is_mobile=True)
    cell(page, "t4").evaluate("(cell) => cell.scrollIntoView({ block: 'end' })")
    cell(page, "t4").tap()
    assert lit(page) == {"t4", "l4", "main"}
    chosen, panel = cell(page, "t4").bounding_box(), page.locator(".trace").bounding_box()
    assert chosen["y"] + chosen["height"] <= panel["y"]
    expect(page.locator(".trace .refuted")).to_be_in_viewport()
    cell(page, "t4").tap()
    assert lit(page) == EVERY
    page.locator(".graph").get_by_text("Lemma 3", exact=True).tap()
    assert lit(page) == AROUND_L3
    page.locator(".trace").get_by_role("link", name="Title of s3").tap()
    expect(page.locator("#claim-s3[open]")).to_be_in_viewport()


def test_a_pinned_trace_survives_a_reload_and_back(visit, paper):
    page = visit(paper / "report.html")
    page.get_by_label("Search").fill("nothing has these words")
    cell(page, "l3").click()
    page.reload()
    assert lit(page) == AROUND_L3
    page.locator(".trace").get_by_role("link", name="Title of main").click()
    expect(page.locator("#claim-main[open]")).to_be_in_viewport()
    cell(page, "t4").click()
    page.go_back()
    expect(cell(page, "l3")).to_have_attribute("aria-pressed", "true")
    expect(cell(page, "l3")).to_be_in_viewport()
    assert lit(visit(paper / "report.html", address="?trace=unknown")) == EVERY


def test_the_graph_is_one_tab_stop_and_the_arrows_reach_all_of_it(visit, paper):
    page = visit(paper / "report.html")
    cell(page, "l3").focus()
    for leave, come_back in (("Tab", "Shift+Tab"), ("Shift+Tab", "Tab")):
        page.keyboard.press(leave)
        assert page.evaluate("document.activeElement.closest('figure')") is None
        page.keyboard.press(come_back)
        assert page.evaluate(FOCUSED) == "Title of l3"
    page.keyboard.press("Home")
    visited = set()
    for _ in range(len(EVERY) + 6):
        visited.add(page.evaluate(FOCUSED))
        page.keyboard.press("ArrowRight")
    assert visited == {f"Title of {id}" for id in EVERY} | {f"Lemma {k}" for k in range(1, 7)}


def test_the_keyboard_pins_a_trace_and_opens_its_statement(visit, paper):
    page = visit(paper / "report.html")
    cell(page, "l3").focus()
    for key in ("Enter", "ArrowDown"):
        page.keyboard.press(key)
    assert page.evaluate(FOCUSED) == "Title of main" and lit(page) == AROUND_L3
    page.keyboard.press("Escape")
    assert lit(page) == EVERY
    for key in ("Enter", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#claim-main[open]")).to_be_in_viewport()


def test_without_javascript_a_cell_is_a_link(visit, paper):
    page = visit(paper / "report.html", java_script_enabled=False)
    cell(page, "t4").click()
    expect(page.locator("#claim-t4")).to_be_in_viewport()


@pytest.mark.parametrize("folder", ["perceptron", "paper", "written"])
def test_on_a_phone_every_word_is_in_sight_and_the_graph_is_legible(visit, request, folder):
    page = visit(request.getfixturevalue(folder) / "report.html", width=390)
    page.evaluate("document.querySelectorAll('details').forEach((fold) => (fold.open = true))")
    assert page.evaluate(MISPLACED) == []
    heights = [text.bounding_box()["height"] for text in page.locator(".graph text").all()]
    assert len(heights) > 10 and min(filter(None, heights)) >= 9


def test_a_name_in_wide_letters_stays_in_its_box(visit, write_theory, tmp_path):
    claims = claim("a", "") + claim("b", "", ["a"])
    head = '[symbols]\na = {}\n[assumptions]\nA1 = "a >= 2"\n'
    theory = write_theory(head + claims.replace("Title of", "MINIMUM OF WWMM"))
    verify(theory=theory, overrides={"a": 4}).save(tmp_path / "page.html", format="html")
    box = cell(visit(tmp_path / "page.html"), "b")
    widths = [part.bounding_box()["width"] for part in box.locator("rect, text").all()]
    assert widths[0] > max(widths[1:]) + 4


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not on the PATH")
def test_a_pinned_graph_prints_whole_on_one_sheet(visit, paper, tmp_path):
    page = visit(paper / "report.html", address="?trace=claim-t4")
    assert lit(page) != EVERY
    page.emulate_media(media="print")
    assert lit(page) == EVERY
    page.pdf(path=tmp_path / "page.pdf", format="A4")
    command = ["pdftotext", str(tmp_path / "page.pdf"), "-"]
    sheets = subprocess.run(command, capture_output=True, check=True, text=True).stdout.split("\f")
    (sheet,) = (" ".join(sheet.split()) for sheet in sheets if "a step of the proof" in sheet)
    assert set(re.findall(r"Lemma (\d)", sheet)) == set("123456")
    assert "Each result stands below" in sheet and "Unpin" not in sheet
