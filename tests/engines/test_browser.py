"""The report in headless Chromium."""

import re
import shutil

import pytest
from helpers import PROJECT, ovq, rows
from playwright.sync_api import expect, sync_playwright

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_context(offline=True).new_page()
        trouble = []
        page.on("pageerror", trouble.append)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("request", lambda request: request.url.startswith("file:") or trouble.append(request.url))
        yield page
        assert not trouble


def visit(page, tmp_path, *arguments):
    ovq("report", *arguments, "-o", tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())


def view(page):
    return page.locator("article:visible")


def test_the_first_screen_has_the_figures_of_the_commands(page, tmp_path, lake):
    page.set_viewport_size({"width": 1366, "height": 768})
    visit(page, tmp_path, "--lake", lake)
    totals = rows("show count(), sum(core_h), sum(wasted_core_h)", "--lake", lake)[0]
    tiles = [float(text.rstrip("%")) for text in view(page).locator(".tiles dd").all_inner_texts()]
    assert tiles[:3] == pytest.approx(list(totals.values()), abs=0.06)
    findings = view(page).locator(".advice li")
    for finding, advice in zip(findings.all_inner_texts(), rows("advise", "--top", 5, "--lake", lake), strict=True):
        assert finding.startswith(advice["app"]) and advice["advice"] in finding
    picture, first = page.locator("#core-hours").bounding_box(), findings.first.bounding_box()
    assert picture["y"] < first["y"] and first["y"] + first["height"] < 768


def test_links_lead_down_to_a_run_and_the_back_button_up_again(page, tmp_path, lake):
    visit(page, tmp_path, "--lake", lake, "--by", "tag.branch")
    view(page).get_by_role("link", name="main", exact=True).and_(page.locator("#groups a")).click()
    view(page).locator("table").get_by_role("link", name="heat3d").click()
    view(page).locator("table").last.get_by_role("link").first.focus()
    page.keyboard.press("Enter")
    expect(view(page).locator("h1")).to_have_text(re.compile("Run .* of heat3d"))
    assert view(page).locator("svg title").first.text_content().split(", ")[0].endswith(" (main)")
    for title in ("heat3d", "main", "Where the core hours go"):
        page.go_back()
        expect(view(page).locator("h1")).to_have_text(title)


def test_a_table_sorts_with_unknowns_last_and_filters(page, tmp_path, lake):
    visit(page, tmp_path, "--lake", lake)
    table = page.locator("#apps")
    apps = rows("groupby app sort wasted_core_h desc, balance", "--lake", lake)
    assert table.locator("td:first-child").all_inner_texts() == [row["app"] for row in apps]
    for descending in (True, False):
        table.get_by_role("button", name="wall time (s)").click()
        cells = table.locator("td:nth-child(5)").all_inner_texts()
        known = sorted((cell for cell in cells if cell != "-"), key=float, reverse=descending)
        assert cells == known + ["-"]
    table.get_by_role("searchbox").fill("KRIP")
    assert table.locator("td:first-child:visible").all_inner_texts() == ["kripke"]
    table.get_by_role("searchbox").fill("no such app")
    expect(table.get_by_role("status")).to_have_text("No row matches “no such app”.")


@pytest.mark.parametrize("width", [375, 900, 1280])
def test_nothing_is_clipped_or_wider_than_the_window(page, tmp_path, lake, width):
    page.set_viewport_size({"width": width, "height": 800})
    visit(page, tmp_path, "--lake", lake)
    for anchor in page.eval_on_selector_all("article", "views => views.map(view => view.id)")[::7]:
        page.evaluate("anchor => { location.hash = anchor }", anchor)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, anchor
        assert view(page).locator(".table").evaluate_all("all => all.every(box => box.scrollWidth <= box.clientWidth)")


# The visible words of a view that lie on more than one line.
BROKEN_WORDS = """view => {
    const walker = document.createTreeWalker(view, NodeFilter.SHOW_TEXT), broken = [];
    while (walker.nextNode()) {
        if (!walker.currentNode.parentElement.checkVisibility()) continue;
        for (const word of walker.currentNode.data.matchAll(/\\S+/g)) {
            const range = new Range();
            range.setStart(walker.currentNode, word.index);
            range.setEnd(walker.currentNode, word.index + word[0].length);
            if (new Set([...range.getClientRects()].map(box => box.top)).size > 1) broken.push(word[0]);
        }
    }
    return broken;
}"""


@pytest.mark.parametrize("width", [375, 900])
def test_no_name_breaks_inside_a_word(page, tmp_path, width):
    for name, reports in {"lattice-boltzmann-3d": "heat3d", "shallowwatersolver": "wave"}.items():
        ovq("ingest", PROJECT / "examples" / reports, "--app", name, "--lake", tmp_path / "lake")
    page.set_viewport_size({"width": width, "height": 800})
    visit(page, tmp_path, "--lake", tmp_path / "lake")
    for anchor in page.eval_on_selector_all("article", "views => views.map(view => view.id)")[:5]:
        page.evaluate("anchor => { location.hash = anchor }", anchor)
        expect(view(page)).to_have_attribute("data-has-whole-words", "yes")
        assert view(page).evaluate(BROKEN_WORDS) == [], anchor


def test_without_scripts_every_view_can_be_read(page, tmp_path):
    plain = page.context.browser.new_context(offline=True, java_script_enabled=False).new_page()
    visit(plain, tmp_path, PROJECT / "examples/heat3d")
    assert view(plain).count() == 8


def test_report_text_is_shown_as_text(page, tmp_path):
    name = '</script><b>x</b>&amp;"'
    ovq("ingest", PROJECT / "examples/heat3d", "--app", name, "--lake", tmp_path / "lake")
    visit(page, tmp_path, "--lake", tmp_path / "lake")
    assert f"{name}: " in "".join(page.locator("svg title").all_text_contents())
    page.locator("#apps").get_by_role("link", name=name).click()
    expect(view(page).locator("h1")).to_have_text(name)
