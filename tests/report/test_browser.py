"""The HTML in real headless Chromium."""

import re
import shutil
import subprocess

import pytest

from theorycheck.report.record import Report

sync_api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")

CONTRAST = """() => {
  const light = (colour) => {
    const [r, g, b] = colour.match(/[\\d.]+/g).map((v) => ((v / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (part) => {
    const colour = getComputedStyle(part).backgroundColor;
    return colour.startsWith("rgba") ? behind(part.parentElement) : colour;
  };
  return Math.min(...[...document.querySelectorAll("p, a, .badge, .changed, text")].map((part) => {
    const style = getComputedStyle(part);
    const ratio = light(part.tagName === "text" ? style.fill : style.color) / light(behind(part));
    return Math.max(ratio, 1 / ratio);
  }));
}"""


@pytest.fixture(scope="module")
def page(browser, written):
    """One page for the tests that only search it."""
    (opened := browser.new_page()).goto((written / "report.html").as_uri())
    return opened


def shown(page):
    return page.locator("#catalogue > details:visible > summary > code").all_inner_texts()


def test_the_answer_fits_the_first_screen_and_harmless_findings_are_folded(visit):
    page = visit()
    box = page.locator("#answer").bounding_box()
    assert box["y"] + box["height"] < 800
    assert page.locator("#finding-A\\.7 .formula").first.is_visible()
    marks = page.locator("#finding-eq8-set .changed")
    assert not marks.first.is_visible()
    page.locator("#finding-eq8-set > summary").click()
    assert [mark.text_content() for mark in marks.all() if mark.is_visible()] == ["ℐ", "ℛ"]


def test_ids_are_unique_and_every_link_has_a_target(visit):
    page = visit()
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(part => part.id)")
    links = page.evaluate(
        "[...document.querySelectorAll('[href]')].map(a => a.getAttribute('href'))"
    )
    assert len(ids) == len(set(ids))
    assert set(links) <= {f"#{id}" for id in ids}


@pytest.mark.parametrize(
    ("query", "statements", "findings"),
    [
        ("Lemma A.1", ["A.1.expand"], ["signal-coefficient"]),
        ("lemma a.10", ["A.7"], ["A.7"]),
        ("eq. 8", ["eq8", "envelope.lambda-tilde"], ["eq8-set"]),
        ("(8)", ["eq8", "envelope.lambda-tilde"], ["eq8-set"]),
        ("equation (2)", ["eq2"], []),
        ("(2)", ["eq2"], []),
        ("theorem conclusion 2", ["T.backdoor"], []),
        ("T.clean", ["T.clean"], []),
        ("very large variances", ["T.clean"], ["trace-only"]),
        ("lambda", ["eq8", "envelope.lambda-tilde"], []),
        ("Lemma A.13", [], []),
    ],
)
def test_search_finds_names_numbers_and_the_words_of_findings(page, query, statements, findings):
    page.get_by_label("Search").fill(query)
    assert shown(page) == statements
    found = [link.get_attribute("href") for link in page.locator("#found a").all()]
    assert found == [f"#finding-{id}" for id in findings]


def test_the_menu_has_each_standing_once_and_only_if_it_is_used(visit, small, tmp_path):
    small.save(tmp_path / "small.html", format="html")
    page = visit(tmp_path / "small.html")
    menu = page.locator("[name=show]")
    words = menu.locator("option").all_inner_texts()
    assert len(words) == len(set(words)) and not any("undecided" in word for word in words)
    menu.select_option(label="proved as printed")
    assert page.locator("#catalogue > details:visible strong").first.inner_text() == "main"
    assert "1 of 4 statements match" in page.locator("#found").inner_text()


def test_filter_search_and_place_survive_a_reload_and_back(visit):
    page = visit()
    page.get_by_role("button", name="Search").click()
    sync_api.expect(page.get_by_label("Search")).to_be_focused()
    page.keyboard.type("lemma")
    page.locator("[name=show]").select_option("refuted")
    page.locator("[name=order]").select_option("name")
    page.locator("#claim-eq8 > summary").click()
    sync_api.expect(page).to_have_url(re.compile(r"\?q=lemma&show=refuted&order=name#claim-eq8$"))
    link = page.locator("#claim-eq8").get_by_role("link", name="Theorem 4.1, conclusion 2")
    link.scroll_into_view_if_needed()

    def state():
        page.wait_for_timeout(300)  # the place is noted once the scrolling has paused
        opened = page.locator("#claim-eq8[open]").count()
        return page.url, shown(page), opened, page.evaluate("Math.round(scrollY)")

    before = state()
    assert before[1:3] == (["eq8", "A.1.expand", "A.7"], 1)
    page.reload()
    assert state() == before
    link.click()  # to a statement that the filter hides
    sync_api.expect(page.locator("#claim-T\\.backdoor[open]")).to_be_in_viewport()
    assert "q=" not in page.url
    page.go_back()
    assert state() == before
    shared = visit(address="?" + before[0].partition("?")[2])
    assert shown(shared) == before[1]
    sync_api.expect(shared.locator("#claim-eq8[open]")).to_be_in_viewport()


@pytest.mark.parametrize("width", [1280, 390])
def test_the_contents_stay_at_hand_and_follow_the_reader(visit, width):
    page = visit(width=width)
    page.evaluate("document.getElementById('conditions').scrollIntoView()")
    sync_api.expect(page).to_have_url(re.compile("#conditions$"))
    assert page.locator("nav [aria-current]").text_content() == "Conditions"
    if width == 390:
        page.get_by_role("button", name="Contents").click()
    page.locator("nav").get_by_role("link", name="Findings").click()
    sync_api.expect(page.locator("#findings > h2")).to_be_in_viewport()
    assert not page.locator(":popover-open").count()


@pytest.mark.slow
def test_formulas_are_typeset_and_nothing_is_cut_off_on_a_phone(visit, layout):
    layout(visit(width=390).evaluate)


@pytest.mark.slow
def test_the_whole_papers_page_is_small_and_fits_a_phone(visit, layout, request, tmp_path):
    page = tmp_path / "report.html"
    Report.load(request.config.rootpath / "reports" / "example").save(page, format="html")
    assert page.stat().st_size < 3_000_000
    layout(visit(page, width=390).evaluate)


def test_print_keeps_the_headings_and_says_what_it_leaves_out(visit, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not on the PATH")
    page = visit(address="?q=Lemma+A.1")
    page.pdf(path=tmp_path / "page.pdf", width="210mm", height="70mm")
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "page.pdf", "-"], text=True)
    sheets = [" ".join(sheet.split()) for sheet in text.split("\f")]
    with_clauses = [sheet for sheet in sheets if "holds by a factor" in sheet]
    assert len(with_clauses) > 2 and all("clause formula left side" in s for s in with_clauses)
    for words in (
        "1 of 9 statements match “Lemma A.1”",
        "left out unless it was opened on screen",
        "The same bound on",  # in a folded finding
    ):
        assert words in " ".join(sheets)


def test_it_reads_on_a_phone_without_javascript(visit, record):
    page = visit(width=360, java_script_enabled=False)
    assert shown(page) == [statement["id"] for statement in record["statements"]]
    assert not page.locator("#filter").is_visible()
    page.locator("#claim-eq8 > summary").click()
    assert page.locator("#claim-eq8 .change").first.is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_text_has_contrast_in_light_in_dark_and_in_print(visit):
    page, backgrounds = visit(), []
    for media, scheme in (("screen", "light"), ("screen", "dark"), ("print", "dark")):
        page.emulate_media(media=media, color_scheme=scheme)
        assert page.evaluate(CONTRAST) >= 4.5
        backgrounds.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert backgrounds[0] == backgrounds[2] != backgrounds[1]
    assert not page.locator("#filter").is_visible()


def test_users_text_runs_nothing(visit, hostile, tmp_path):
    hostile.save(tmp_path / "page.html", format="html")
    page = visit(tmp_path / "page.html")
    assert page.evaluate("[window.hit, document.images.length]") == [None, 0]
    assert "<script>window.hit=1</script>" in page.locator("h1").inner_text()


def test_in_a_notebook_links_stay_inside_the_frame(visit, graded, tmp_path):
    (path := tmp_path / "notebook.html").write_text(Report(graded)._repr_html_(), "utf-8-sig")
    frame = visit(path).frame_locator("iframe")
    frame.locator("#answer").get_by_role("link", name="conclusion 1").first.click()
    sync_api.expect(frame.locator("#claim-T\\.clean[open]")).to_be_in_viewport()
