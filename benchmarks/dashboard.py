"""Time the dashboard's pages on a long log, an event's way to the browser and the terminal, and idling.

Usage: python benchmarks/dashboard.py DJANGO FOLDER [EVENTS]

DJANGO is a git checkout, which is cloned into FOLDER. The log is made up as in audit.py, over 200 of Django's files,
and is kept in FOLDER for the next run. It needs `chromium` on PATH.
"""

# The type checker cannot follow an editable install of the root.
# pyright: reportMissingImports=false

import argparse
import json
import os
import pty
import shutil
import statistics
import subprocess
import sys
import termios
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import httpx2
import psutil
from audit import FILES, fill
from playwright.sync_api import Page, sync_playwright

from wakeline.events import sessions
from wakeline.events.prose import put_prose
from wakeline.surfaces.live.feed import feed
from wakeline.surfaces.live.vantage import Vantage
from wakeline.surfaces.session import Session

REQUESTS, EVENTS_SENT, IDLE_SECONDS = 10, 20, 60
SYMBOL = "symbol=django/utils/text.py::slugify"
PAGES = f"""
    / /feed /feed?show=denials /feed?agent=session-3 /agents /decisions /tasks /runs /fleet /code /code?window=all
    /file?path=django/db/models/base.py /search?q=parse+a+date /symbol?symbol=Model.save /symbol?{SYMBOL}
    /symbol/zone?{SYMBOL} /symbol/contract?{SYMBOL} /symbol/changes?{SYMBOL} /audit /replay?agent=session-3&step=9
    /geometry
""".split()
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def prepare(django: Path, root: Path, store: str, events: int) -> None:
    if not root.exists():
        subprocess.run(["git", "clone", "--quiet", django, root], check=True)
    with Session(root, store) as session:
        paths = sorted(path for path in session.refresh().paths if path.startswith("django/") and path.endswith(".py"))
        if session.log.head < events:
            sized = {path: lines for path in paths if 60 < len(lines := (root / path).read_bytes().split(b"\n")) < 400}
            fill(session, dict(list(sized.items())[:FILES]), events)
        session.refresh()
        feed(Vantage.of(session))
        print(f"{session.log.head:,} events, {len(session.graph.paths):,} files", flush=True)


def cpu_seconds(processes: list[psutil.Process]) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in processes if each.is_running())


def time_pages(url: str, server: psutil.Process) -> None:
    with httpx2.Client(base_url=url.partition("/?")[0], follow_redirects=True, timeout=600, trust_env=False) as client:
        client.get(url, headers={"accept": "text/html"})
        # As htmx asks. A whole page that is slow would come as a frame, and hide how slow it is.
        client.headers["hx-request"] = "true"
        for page in PAGES:
            # The first answer may have to open the graph or load the search model.
            client.get(page).raise_for_status()
            walls, before = [], cpu_seconds([server])
            for _ in range(REQUESTS):
                start = time.perf_counter()
                client.get(page).raise_for_status()
                walls.append((time.perf_counter() - start) * 1e3)
            cpu = (cpu_seconds([server]) - before) * 1e3 / REQUESTS
            print(
                f"{page}: median {statistics.median(walls):.0f} ms, worst {max(walls):.0f}; CPU {cpu:.0f}", flush=True
            )


def await_in(page: Page, text: str) -> None:
    page.evaluate(
        """said => new Promise(done => {
            const look = () => document.body.textContent.includes(said) && done();
            new MutationObserver(look).observe(document.body, {subtree: true, childList: true, characterData: true});
            look();
        })""",
        text,
    )


def time_events(where: str, session: Session, await_text: Callable[[str], None]) -> None:
    delays = []
    for _ in range(EVENTS_SENT):
        said = str(time.time_ns())
        prompted = sessions.Prompted(put_prose(session.log.blobs, said))
        start = time.perf_counter()
        session.log.append([(sessions.session_stream("session-0"), prompted)], actor="session-0")
        await_text(said)
        delays.append((time.perf_counter() - start) * 1e3)
        time.sleep(0.5)
    print(f"from an append to {where}: median {statistics.median(delays):.0f} ms, worst {max(delays):.0f}")


def time_idling(groups: dict[str, list[psutil.Process]]) -> None:
    time.sleep(5)
    before = {name: cpu_seconds(group) for name, group in groups.items()}
    time.sleep(IDLE_SECONDS)
    for name, group in groups.items():
        print(f"idle, {name}: {(cpu_seconds(group) - before[name]) / IDLE_SECONDS:.2%} of a core")


def time_terminal(root: Path, store: str) -> None:
    ours, its = pty.openpty()
    termios.tcsetwinsize(its, (50, 200))
    words, output = [sys.executable, "-P", "-m", "wakeline", "tui", "--store", store], bytearray()

    def await_text(text: str) -> None:
        output.clear()
        while text.encode() not in output:
            output.extend(os.read(ours, 1 << 16))

    with (
        subprocess.Popen(words, cwd=root, stdin=its, stdout=its, stderr=its) as process,
        Session(root, store) as session,
    ):
        await_text("Coordination")
        time_events("the terminal", session, await_text)
        threading.Thread(target=await_text, args=["never shown"], daemon=True).start()
        time_idling({"the terminal view": [psutil.Process(process.pid)]})
        os.write(ours, b"q")


def main(django: Path, folder: Path, events: int) -> None:
    root, store = folder / "django", str(folder / "store")
    prepare(django, root, store, events)
    words = [sys.executable, "-P", "-m", "wakeline", "serve", "--port", "0", "--json", "--store", store]
    with subprocess.Popen(words, cwd=root, stdout=subprocess.PIPE) as process:
        try:
            url, server = json.loads(process.stdout.readline())["url"], psutil.Process(process.pid)
            time_pages(url, server)
            with sync_playwright() as playwright, Session(root, store) as session:
                page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS).new_page()
                page.goto(url)
                time_events("the page", session, partial(await_in, page))
                browser = [each for each in psutil.Process().children(recursive=True) if "chrom" in each.name()]
                time_idling({"the server": [server], "the whole browser": browser})
        finally:
            process.terminate()
    time_terminal(root, store)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("django", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("events", nargs="?", type=int, default=1_000_000)
    args = parser.parse_args()
    main(args.django, args.folder.resolve(), args.events)
