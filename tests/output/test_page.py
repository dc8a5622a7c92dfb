"""The page in headless Chromium, opened as a file."""

import csv
import shutil

import pytest
from builders import COLOURS, mixed_notes, result, write_video
from playwright.sync_api import expect, sync_playwright

from stepgist import Chapter, Notice, Step
from stepgist.library.index_files import save_index
from stepgist.output.index import Entry

HOSTILE = "</script><img src=x onerror=alert(1)> #1 50%d + 料理?"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("the chromium command is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    video = write_video(folder / "a #1 50%d 料理?.mp4", [COLOURS["red"]] * 300)
    fence = result(
        id="lesson 2.mp4",
        title="Paint a fence",
        summary="Sand it and paint it.",
        duration=30,
        thumbnail="none.jpg",
        steps=[Step(start=4, text="Sand the planks"), Step(start=21, text="Stir the crème")],
        chapters=[Chapter(start=t, end=t + 15, title=f"From {t}", summary="Do.") for t in (0, 15)],
    )
    entries = [
        Entry.of(fence, f"../{video.name}"),
        Entry.of(
            result(id=HOSTILE, title=HOSTILE, summary=HOSTILE, steps=[Step(text=HOSTILE)]), None
        ),
        Entry.of(result(id="broken.mp4", error=Notice(code="x", message="It is empty.")), None),
        Entry.of(mixed_notes(id="wall.mp4", reviewed=True), None),
        *(
            Entry.of(result(id=f"lesson {n}.mp4", summary="A fence."), "gone.mp4")
            for n in range(10, 300)
        ),
    ]
    save_index(entries, folder / "out")
    return folder


@pytest.fixture
def page(browser, folder):
    page, surprises = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: surprises.append(error))
    page.on("dialog", lambda dialog: surprises.append(dialog))
    page.on(
        "request", lambda r: r.url.startswith((folder.as_uri(), "data:")) or surprises.append(r)
    )
    page.goto((folder / "out/index.html").as_uri())
    yield page
    page.close()
    assert surprises == []


def test_search_reads_steps_ignores_accents_and_puts_titles_first(page):
    titles = page.locator(".card h2")
    expect(titles.nth(2)).to_have_text("Paint a fence")
    expect(page.get_by_text("It is empty.")).to_be_visible()
    page.fill("#search", "CREME planks")
    expect(titles).to_have_text(["Paint a fence"])
    page.fill("#search", "fence")
    expect(page.locator("#count")).to_have_text("291 of 294")
    expect(titles.first).to_have_text("Paint a fence")
    expect(titles).to_have_count(48)
    titles.last.scroll_into_view_if_needed()
    expect(titles).to_have_count(96)


def test_steps_and_chapters_seek_the_player(page):
    page.get_by_text("Paint a fence").click()
    page.wait_for_selector("video")
    for text, second in (("Stir the crème", 21), ("From 15", 15), ("Sand the planks", 4)):
        page.get_by_role("button", name=text).click()
        expect(page.locator("video")).to_have_js_property("readyState", 4)
        assert second <= page.locator("video").evaluate("v => v.currentTime") < second + 5
    expect(page.locator("[aria-current]")).to_contain_text("Sand the planks")
    page.go_back()
    expect(page.locator("video")).to_have_count(0)


def test_only_steps_are_numbered_and_needs_are_listed(page, folder):
    page.fill("#search", "masonry")
    page.locator(".card").click()
    expect(page.locator(".needs li")).to_have_text(["masonry bit", "<b>plugs"])
    expect(page.locator("#video .reviewed")).to_be_visible()
    expect(page.locator(".sign")).to_have_text(["1", "!", "•", "2"])
    expect(page.locator(".warning")).to_contain_text("Warning: Never drill")
    with (folder / "out/index.csv").open(encoding="utf-8-sig") as file:
        *_, row = csv.DictReader(file)
    assert row["needs"] == "masonry bit\n<b>plugs"
    assert row["steps"].splitlines() == [
        "1. 0:00 Mark the wall",
        "0:12 Warning: Never drill above a *socket*",
        "0:24 Brick is softer than concrete",
        "2. 0:36 Drill the hole",
    ]


def test_a_video_that_cannot_be_played_says_so(page):
    page.get_by_text("lesson 10.mp4").click()
    expect(page.get_by_text("cannot play it")).to_be_visible()


@pytest.mark.parametrize("width", [360, 1280])
def test_names_stay_text_and_nothing_overflows(page, width):
    page.set_viewport_size({"width": width, "height": 700})
    assert page.locator("html").evaluate("e => e.scrollWidth") == width
    page.locator(".card").first.click()
    expect(page.locator("h1")).to_have_text(HOSTILE)
    expect(page.locator("#video img")).to_have_count(0)
    assert page.locator("html").evaluate("e => e.scrollWidth") == width


def test_the_page_follows_the_systems_colours(page):
    shades = []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colour = page.locator("body").evaluate("e => getComputedStyle(e).backgroundColor")
        shades.append(int(colour[4:].split(",")[0]))
    assert shades[0] > 200 > 50 > shades[1]
