"""Measure the audit view on a long log: the time and memory of `replay`, and the time of `why` and `timeline`.

Usage: python benchmarks/audit.py [EVENTS]

The repository is a copy of 200 modules of the standard library. The log is made up: sessions of ten turns, where a
turn is a prompt, six other calls, and one edit of one line with all the events that the hooks log for it.
"""

# The type checker cannot follow an editable install of the root.
# pyright: reportMissingImports=false

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from wakeline.events import agents, claims, sessions
from wakeline.events.blobs import digest, pack
from wakeline.events.prose import pack_redacted
from wakeline.projections.audit.selection import Selection
from wakeline.surfaces.audit.timeline import timeline
from wakeline.surfaces.audit.why import why
from wakeline.surfaces.session import Session

FILES, FILE_LINES, TURNS, QUESTIONS = 200, 300, 10, 30


def git(root: Path, *words: str) -> None:
    settings = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid")
    subprocess.run(["git", "-C", root, *settings, *words], check=True, capture_output=True)


def repository(root: Path) -> dict[str, list[bytes]]:
    library = Path(os.__file__).parent
    found = (path for path in sorted(library.rglob("*.py")) if not {"site-packages", "test"} & set(path.parts))
    files: dict[str, list[bytes]] = {}
    for path in found:
        if len(files) < FILES and FILE_LINES // 2 < len(lines := path.read_bytes().split(b"\n")) < FILE_LINES * 2:
            files[f"m{len(files)}.py"] = lines
    save(root, files)
    git(root, "init")
    git(root, "add", "--all")
    git(root, "commit", "-m", "Start")
    return files


def save(root: Path, files: dict[str, list[bytes]]) -> None:
    for path, lines in files.items():
        (root / path).write_bytes(b"\n".join(lines))


def fill(
    session: Session, files: dict[str, list[bytes]], events: int, more: Callable[[str], list] = lambda _: []
) -> list[tuple[str, int]]:
    """The lines that were edited. `more` gives further entries for a session."""
    chance, log, checkout, edited = random.Random(0), session.log, session.checkout, []
    edits, place = claims.edit_stream(checkout.id), (checkout.repository, checkout.id)
    first = log.stream_version(edits)
    while log.head < events:
        agent, blobs = f"session-{first + len(edited) // TURNS}", [said := pack_redacted("Change one line")]
        steps = sessions.session_stream(agent)
        entries = [(agents.description_stream(agent), agents.AgentDescribed("user", "machine", "claude", "model"))]
        for _ in range(TURNS):
            lines, call = files[path := chance.choice(list(files))], f"call-{first + len(edited)}"
            line = chance.choice(
                [at for at, text in enumerate(lines) if text.strip().startswith((b"def ", b"#"))] or [0]
            )
            before = digest(b"\n".join(lines))
            lines[line] = lines[line].partition(b"  # ~")[0] + b"  # ~%d" % (first + len(edited))
            blobs.append(after := pack(b"\n".join(lines)))
            edited.append((path, line + 1))
            made = claims.EditMade(*place, call, (claims.EditedFile(path, before, after.hash, ("",)),), author=agent)
            entries += [
                (steps, sessions.Prompted(said.hash)),
                (agents.agent_stream(agent), agents.AgentSeen(agents.WORKING, checkout.id)),
                *((steps, sessions.ToolCalled(f"{call}-{number}", "Read", said.hash)) for number in range(6)),
                (edits, claims.EditProposed(*place, call, made.files)),
                (edits, claims.EditPassed()),
                (steps, sessions.ToolCalled(call, "Edit", said.hash)),
                (edits, made),
                (agents.ACTIVITY, sessions.EditAnnounced(1)),
                (steps, sessions.CodeChanged(1, ((path, ""),))),
                (steps, sessions.TurnEnded(None)),
                (agents.agent_stream(agent), agents.AgentSeen(agents.IDLE, checkout.id)),
            ]
        log.blobs.put(blobs)
        log.append(entries + more(agent), actor=agent)
    save(checkout.root, files)
    return edited


def command(root: Path, store: str, *words: str) -> str:
    """Mapped pages of the log are the system's to drop, so the memory is that which only this process holds."""
    start, peak = time.perf_counter(), 0
    child = psutil.Popen(
        [sys.executable, "-P", "-m", "wakeline", *words, "--store", store], cwd=root, stdout=subprocess.DEVNULL
    )
    while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
        memory = child.memory_info()
        peak = max(peak, memory.rss - memory.shared)
        time.sleep(0.01)
    if ended[1]:
        raise SystemExit(f"{words} failed")
    cpu = ended[2].ru_utime + ended[2].ru_stime
    return f"{time.perf_counter() - start:.2f} s, {cpu:.2f} s of CPU, at most {peak / 1e6:.0f} MB"


def timed(name: str, questions: list[Callable[[], object]]) -> None:
    for state in ("first", "warm"):
        walls, before = [], sum(os.times()[:4])
        for question in questions:
            start = time.perf_counter()
            question()
            walls.append((time.perf_counter() - start) * 1e3)
        cpu = (sum(os.times()[:4]) - before) * 1e3 / len(questions)
        print(f"{name}, {state}: median {statistics.median(walls):.0f} ms, worst {max(walls):.0f}; mean CPU {cpu:.0f}")


def main(events: int, scratch: Path) -> None:
    (root := scratch / "repo").mkdir()
    store, files, chance = str(scratch / "store"), repository(root), random.Random(1)
    with Session(root, store) as session:
        session.refresh()
        edited = fill(session, files, events)
        graph = session.refresh()
        print(f"{session.log.head:,} events, of which {len(edited):,} are edits of {len(files)} files")
        print("replay:", command(root, store, "replay"))
        print(f"the view: {Path(store, 'views/audit/local.sqlite').stat().st_size / 1e6:.0f} MB")
        places = chance.sample(edited, QUESTIONS)
        nodes = [node for path in graph.paths for node in graph.nodes(path) if node.symbol.kind == "function"]
        targets = {
            "why PATH:LINE": [f"{path}:{line}" for path, line in places],
            "why SYMBOL": [f"{node.path}::{node.label}" for node in chance.sample(nodes, QUESTIONS)],
        }
        for name, typed in targets.items():
            timed(name, [lambda each=each: session.ask(lambda it: why(it, each)) for each in typed])
        selections = {
            "timeline --file": [Selection(path=path) for path, _ in places],
            "timeline --session": [Selection(session=f"session-{number}") for number in range(QUESTIONS)],
            "timeline": [Selection()] * 3,
        }
        for name, chosen in selections.items():
            timed(name, [lambda each=each: timeline(session, each, 50) for each in chosen])
    print("why, as a command:", command(root, store, "why", targets["why PATH:LINE"][0]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("events", nargs="?", type=int, default=1_000_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(args.events, Path(folder))
