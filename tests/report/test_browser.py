"""The HTML in real headless Chromium."""

import shutil

import pytest

from theorycheck.report.record import Report

sync_api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")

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
def browser():
    with sync_api.sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=CHROMIUM)
        yield launched
        launched.close()


@pytest.fixture
def visit(browser, written):
    """Open a page, and fail afterwards if it raised an error or asked for another file."""
    problems, pages = [], []

    def open_page(path=written / "report.html", width=1280, **options):
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda sent: sent.url == path.as_uri() or problems.append(sent.url))
        page.goto(path.as_uri())
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not problems


def shown(page):
    return page.locator("#catalogue > tbody:visible > tr > th").all_inner_texts()


def test_the_answers_fit_the_first_screen_and_formulas_are_typeset(visit):
    page = visit()
    box = page.locator(".answers").bounding_box()
    assert box["y"] + box["height"] < 800
    marks = page.locator("#finding-eq8-set .changed")
    assert [mark.text_content() for mark in marks.all()] == ["ℐ", "ℛ"]
    top, bottom = page.locator(".formula mfrac").first.locator("> *").all()
    assert top.bounding_box()["y"] < bottom.bounding_box()["y"]


def test_ids_are_unique_and_every_link_has_a_target(visit):
    page = visit()
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(part => part.id)")
    links = page.evaluate(
        "[...document.querySelectorAll('[href]')].map(a => a.getAttribute('href'))"
    )
    assert len(ids) == len(set(ids))
    assert set(links) <= {f"#{id}" for id in ids}


def test_the_table_filters_and_sorts_by_keyboard(visit):
    page = visit()
    page.get_by_label("Search").focus()
    page.keyboard.type("theorem conclusion")
    assert shown(page) == ["T.clean", "T.backdoor"]
    page.get_by_label("Search").fill("")
    page.locator("select").select_option("refuted as printed")
    assert shown(page) == ["Rem.scaling", "A.1.expand", "eq8", "A.7", "T.clean"]
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert shown(page) == (ascending := ["A.1.expand", "A.7", "eq8", "Rem.scaling", "T.clean"])
    page.keyboard.press("Enter")
    assert shown(page) == ascending[::-1]


def test_the_graph_traces_a_claim_and_opens_it_even_if_filtered_out(visit, record):
    page = visit()
    page.get_by_label("Search").fill("nothing has these words")
    page.locator('.graph a[href="#claim-eq8"]').focus()
    traced = {text.split()[1] for text in page.locator(".graph a.traced text").all_text_contents()}
    eq8 = next(statement for statement in record["statements"] if statement["id"] == "eq8")
    assert traced == {"eq8", *eq8["uses"], *eq8["dependents"]}
    page.keyboard.press("Enter")
    sync_api.expect(page.locator("#claim-eq8 .change").first).to_be_in_viewport()


def test_it_reads_on_a_phone_without_javascript(visit, record):
    page = visit(width=360, java_script_enabled=False)
    assert shown(page) == [statement["id"] for statement in record["statements"]]
    assert not page.locator("#filter").is_visible()
    page.locator("#claim-eq8 summary").click()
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


def test_in_a_notebook_links_stay_inside_the_frame(visit, record, tmp_path):
    (path := tmp_path / "notebook.html").write_text(Report(record)._repr_html_(), "utf-8-sig")
    frame = visit(path).frame_locator("iframe")
    frame.locator(".answers").get_by_role("link", name="T.clean").first.click()
    sync_api.expect(frame.locator("#claim-T\\.clean details[open]")).to_be_in_viewport()
