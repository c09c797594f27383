"""The repository and the store of a soak, and the record of what Wakeline said there."""

import asyncio
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

PACKAGES = ("concurrent", "http", "json", "logging", "urllib")
WAKELINE = (sys.executable, "-P", "-m", "wakeline")
HUNG_SECONDS = 240
UNEXPLAINED = re.compile(r"internal error|Traceback|damaged")


class World:
    def __init__(self, folder: Path, disk: Path) -> None:
        self.folder, self.disk, self.root, self.store = folder, disk, folder / "repo", disk / "store"
        self.end = 0.0
        self.counts: Counter[str] = Counter()
        self.acknowledged: set[tuple[str, str]] = set()
        """The type of each event that must be in the log, and the mark by which it is known."""
        self.faults: list[str] = []
        self._busy = asyncio.Event()
        self._busy.set()
        library = Path(os.__file__).parent
        for name in PACKAGES:
            shutil.copytree(library / name, self.root / name, ignore=shutil.ignore_patterns("__pycache__"))
        for step in (["init"], ["add", "--all"], ["commit", "-m", "Start"]):
            self._git(*step)

    @property
    def is_running(self) -> bool:
        return time.monotonic() < self.end

    async def pause(self, seconds: float) -> None:
        await asyncio.sleep(min(seconds, self.end - time.monotonic()))
        await self._busy.wait()

    @contextmanager
    def lull(self) -> Generator[None]:
        """Agents and faults wait at their next pause. This time does not count toward the soak's."""
        left, self.end = self.end - time.monotonic(), math.inf
        self._busy.clear()
        yield
        self.end = time.monotonic() + left
        self._busy.set()

    def worktree(self, name: str) -> Path:
        self._git("worktree", "add", "-b", name, str(self.folder / name))
        return self.folder / name

    def acknowledge(self, event_type: str, mark: str) -> None:
        self.acknowledged.add((event_type, mark))
        self.counts[f"acknowledged: {event_type}"] += 1

    def hear(self, source: str, said: str) -> None:
        """A kill or a full disk may make anything fail, but only with a message that a user can act on."""
        if UNEXPLAINED.search(said):
            self.faults.append(f"{source} said: {said[-1500:]}")
        elif complaint := re.search(r"wakeline: (.*)", said):
            self.counts[f"said: {re.sub(r'[^ ]*[/0-9][^ ]*', '_', complaint[1])[:150]}"] += 1

    async def run(self, *words: str, at: Path | None = None, stdin: str = "") -> subprocess.CompletedProcess[str]:
        # An orphan of a killed command could hold a pipe open, so the output goes to files.
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
            process = await asyncio.create_subprocess_exec(
                *WAKELINE, *words, cwd=at or self.root, stdin=subprocess.PIPE, stdout=out, stderr=err
            )
            try:
                await asyncio.wait_for(process.communicate(stdin.encode()), HUNG_SECONDS)
            except TimeoutError:
                self.faults.append(f"{words} hung")
                process.kill()
            status = await process.wait()
            out.seek(0)
            err.seek(0)
            done = subprocess.CompletedProcess(words, status, out.read(), err.read())
        if status < 0 and status != -9:
            self.faults.append(f"{words} ended by signal {-status}")
        self.hear(str(words), done.stderr + (done.stdout if words[0] == "hook" else ""))
        return done

    async def require(self, *words: str, at: Path | None = None) -> str:
        done = await self.run(*words, at=at)
        if done.returncode:
            self.faults.append(f"{words} exits {done.returncode}: {done.stdout[-1500:]}{done.stderr}")
        return done.stdout

    def _git(self, *words: str) -> None:
        identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid")
        subprocess.run(["git", "-C", self.root, *identity, *words], check=True, capture_output=True)
