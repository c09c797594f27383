"""`wakeline tui`, under Textual's pilot and on a real terminal."""

import asyncio
import os
import pty
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest

from support.servers import SECONDS
from support.watched import MARKUP, PRICES
from wakeline.surfaces.live.vantage import Vantage
from wakeline.surfaces.session import Session
from wakeline.surfaces.terminal.app import Watch

pytestmark = pytest.mark.anyio


@asynccontextmanager
async def watching(repo, size=(400, 150)):
    with Session(repo.root, str(repo.store)) as session:
        async with Watch(Vantage.of(session), session.repository_name, str(repo.root)).run_test(size=size) as pilot:
            yield pilot


def drawn(widget):
    return "\n".join(strip.text for strip in widget.render_lines(widget.outer_size.region))


async def shown(pilot, selector, text):
    """What the widget draws, once that holds `text`."""
    async with asyncio.timeout(SECONDS):
        while text not in (found := "".join(map(drawn, pilot.app.screen.query(selector)))):
            await pilot.pause(0.05)
    return found


async def test_the_three_panels_show_the_work(busy):
    async with watching(busy) as pilot:
        feed = await shown(pilot, "#feed", "Store prices in whole cents")
        assert f"Edit {PRICES}" in feed and str(busy.root) not in feed
        assert "untested" in await shown(pilot, "#heat", PRICES)
        assert "I need a discount" in await shown(pilot, "#team", "checkout ran into pricing")
        await pilot.press("f")
        assert "Edit " not in await shown(pilot, "#feed", "shop: decisions")
        await pilot.press("w")
        assert PRICES in await shown(pilot, "#heat", "Code heat, hour")


async def test_news_arrives_and_a_moved_cursor_stays_on_its_line(busy):
    async with watching(busy, (80, 40)) as pilot:
        await shown(pilot, "#feed", "shop: all")
        await pilot.press("down", "down")
        panel = pilot.app.query_one("#feed")
        chosen = panel.listing.lines[panel.highlighted].key
        busy.run("remember", "Kites \x1b[2J fly")
        assert "Kites \\x1b[2J fly" in await shown(pilot, "#feed", "Kites")
        assert panel.highlighted > 2 and panel.listing.lines[panel.highlighted].key == chosen


async def test_markup_stays_text_in_a_panel_and_in_an_opened_line(busy):
    async with watching(busy) as pilot:
        assert MARKUP in await shown(pilot, "#feed", "onerror")
        assert MARKUP in await shown(pilot, "#team", "onerror")
        await pilot.press("tab")
        panel = pilot.app.focused
        panel.highlighted = next(index for index, line in enumerate(panel.listing.lines) if MARKUP in line.more)
        await pilot.press("enter")
        assert MARKUP in await shown(pilot, "VerticalScroll Static", "blast zone")
        await pilot.press("escape")
        assert pilot.app.focused is panel


async def test_empty_panels_say_what_to_do_next(repo):
    async with watching(repo) as pilot:
        assert "wakeline setup" in await shown(pilot, "#feed", "Nothing yet")
        await pilot.press("enter", "down", "tab")
        assert len(pilot.app.screen_stack) == 1


def test_it_runs_on_a_terminal_and_refuses_a_pipe(busy):
    assert "needs a terminal" in busy.run("tui").stderr
    ours, its = pty.openpty()
    words = [sys.executable, "-P", "-m", "wakeline", "tui", "--store", busy.store]
    with subprocess.Popen(words, cwd=busy.root, stdin=its, stdout=its, stderr=its) as process:
        os.close(its)
        output = b""
        while b"Coordination" not in output:
            output += os.read(ours, 1 << 16)
        os.write(ours, b"q")
        with pytest.raises(OSError):
            while os.read(ours, 1 << 16):
                pass
    assert process.returncode == 0
