"""The report in headless Chromium."""

import shutil

import pytest
from helpers import PROJECT, ovq, rows
from playwright.sync_api import sync_playwright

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


def test_the_table_sorts_with_unknowns_last(page, tmp_path, lake):
    visit(page, tmp_path, "--lake", lake)
    table = page.locator(".scroll").first
    apps = rows("groupby app sort wasted_core_h desc, balance", "--lake", lake)
    assert table.locator("td:first-child").all_inner_texts() == [row["app"] for row in apps]
    for descending in (False, True):
        page.get_by_role("button", name="wall time (s)").click()
        cells = table.locator("td:nth-child(12)").all_inner_texts()
        known = sorted((cell for cell in cells if cell != "-"), key=float, reverse=descending)
        assert cells == known + ["-"]


@pytest.mark.parametrize("width", [375, 1280])
def test_every_chart_is_drawn_within_the_window(page, tmp_path, lake, width):
    page.set_viewport_size({"width": width, "height": 800})
    visit(page, tmp_path, "--lake", lake)
    boxes = [chart.bounding_box() for chart in page.locator("svg").all()]
    assert len(boxes) >= 10
    assert all(box["height"] > 100 and box["x"] + box["width"] <= width for box in boxes)
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_report_text_is_shown_as_text(page, tmp_path):
    name = "<b>x</b>&amp;"
    ovq("ingest", PROJECT / "examples/heat3d", "--app", name, "--lake", tmp_path / "lake")
    visit(page, tmp_path, "--lake", tmp_path / "lake")
    assert page.locator(".scroll td").first.inner_text() == name
    assert f"{name} (5)" in "".join(page.locator("svg").all_text_contents())
