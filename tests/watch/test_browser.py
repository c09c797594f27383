"""The dashboard in a real Chromium."""

import shutil
from urllib.parse import quote

import pytest
from playwright.sync_api import expect, sync_playwright

from support.servers import SECONDS
from support.watched import MARKUP, MARKUP_PATH, MARKUP_SYMBOL, PRICES, served

pytestmark = [pytest.mark.long, pytest.mark.skipif(not shutil.which("chromium"), reason="needs `chromium` on PATH")]

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
VIEWS = {
    "/": "Store prices in whole cents",
    "/feed?show=denials": "pricing owns",
    "/agents": "I need a discount parameter",
    "/decisions": "floats lose pennies",
    "/tasks": "Expire carts after a day",
    "/runs": "Round half cents",
    "/code": "untested",
    f"/file?path={PRICES}": "rounded",
    "/search?q=price+a+customer+pays": "gross",
    "/symbol?symbol=gross": "ValueError",
    "/geometry": "Curvature between folders",
    "/geometry?measure=cycles&level=symbols": "back_off",
    "/geometry?measure=barcodes": "component",
    "/geometry?measure=ranking": "gross",
    "/audit": "Signed checkpoints",
    "/replay?agent=pricing": "This step",
    "/fleet": "No fleets",
}
expect.set_options(timeout=SECONDS * 1000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


@pytest.fixture
def visit(browser):
    """Opens an address. An error, a dialog, or a request to another server fails the test."""
    context, problems = browser.new_context(), []

    def visit(address, width=1280):
        page, base = context.new_page(), address.partition("/?")[0]
        page.set_default_timeout(SECONDS * 1000)
        page.set_viewport_size({"width": width, "height": 800})
        page.on("pageerror", problems.append)
        page.on("dialog", problems.append)
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("request", lambda request: request.url.startswith(base) or problems.append(request.url))
        page.goto(address)
        page.open = lambda path: (page.goto(base + path), expect(page.locator("[data-waiting]")).to_have_count(0))
        return page

    yield visit
    context.close()
    assert problems == []


@pytest.mark.parametrize("width", [1280, 390])
def test_every_view_shows_its_content_and_fits(visit, address, width):
    page = visit(address, width)
    for path, text in VIEWS.items():
        page.open(path)
        assert text in page.locator("main").text_content(), path
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path


def test_news_arrives_without_a_reload(visit, address, busy):
    page = visit(address)
    expect(page.locator("#link")).to_have_text("live")
    page.evaluate("window.isSamePage = true")
    busy.text("decide", "Ship on Tuesdays", "--why", "Mondays are busy")
    expect(page.locator(".feed")).to_contain_text("Ship on Tuesdays")
    assert page.evaluate("window.isSamePage")


def test_the_slider_replays_a_run_and_its_address_can_be_shared(visit, address, busy):
    page = visit(address)
    page.open("/runs")
    page.get_by_role("link", name="Replay").click()
    label = page.locator("label[for=step] b")
    page.locator("#step").press("End")
    expect(label).to_have_text(page.locator("#step").get_attribute("max"))
    expect(page.locator("main")).to_contain_text("tax-rate failed")
    page.locator("#step").press("Home")
    for _ in range(2):
        page.keyboard.press("ArrowRight")
    expect(label).to_have_text("3")
    assert "failed" not in page.locator("main .card").first.text_content()
    assert busy.run_id in page.url and "token" not in page.url
    page.goto(page.url)
    expect(label).to_have_text("3")


def test_the_keyboard_leads_from_a_search_to_a_symbol(visit, address):
    page = visit(address)
    page.keyboard.press("/")
    page.keyboard.type("gross\n")
    page.get_by_role("link", name="gross", exact=True).first.press("Enter")
    expect(page.get_by_label("Callers")).to_contain_text("Cart.total")
    expect(page.get_by_label("Callees")).to_contain_text("rounded")
    expect(page.locator("main")).to_contain_text("Keep every price in whole cents")
    page.get_by_role("button", name="Follow it through").press("Enter")
    expect(page.locator("main")).to_contain_text("Open the shop")


def test_the_theme_follows_the_system_until_one_is_chosen(visit, address):
    page = visit(address)

    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light
    page.locator("#theme").click()
    page.reload()
    assert background() == light


def test_the_log_is_verified_on_request(visit, address):
    page = visit(address)
    page.open("/audit")
    page.get_by_role("button", name="Verify").click()
    expect(page.locator("#verdict .badge")).to_have_text("verified")


def test_markup_stays_text(visit, address):
    page = visit(address)
    views = ("/feed?agent=marker", "/agents", "/decisions", "/tasks", "/symbol?symbol=page", "/replay?agent=marker")
    expected = dict.fromkeys(views, MARKUP) | {
        f"/file?path={quote(MARKUP_PATH)}": MARKUP_PATH,
        "/file?path=web/page.ts": MARKUP_SYMBOL,
        "/symbol?symbol=web/page.ts:2": MARKUP_SYMBOL,
        "/code": MARKUP_PATH.partition("/")[2],
        "/search?q=Refunds+onclick": MARKUP_SYMBOL,
        f"/search?q={quote(MARKUP)}": "",
    }
    for path, text in expected.items():
        page.open(path)
        assert text in page.locator("main").text_content(), path
        assert page.locator("main img, main script, [onclick], [onerror]").count() == 0, path


def test_an_empty_store_says_what_to_do_next(visit, repo):
    repo.commit({"a.py": "a = 1\n"})
    commands = {"/": "setup", "/agents": "claim", "/decisions": "decide", "/tasks": "task add", "/runs": "swarm run"}
    with served(repo) as address:
        page = visit(address)
        for path, command in (commands | {"/code": "setup", "/audit": "audit", "/fleet": "fleet index"}).items():
            page.open(path)
            assert f"wakeline {command}" in page.locator("main").text_content(), path
        page.open("/geometry")
        assert "Nothing to draw" in page.locator("main").text_content()
        page.close()
