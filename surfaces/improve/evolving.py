"""The search for a faster version. openevolve keeps the population and writes the prompts; the judging is done here."""

import json
import shlex
import socket
import tempfile
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from ...errors import WakelineError
from ...kernels.improve.rewriting import blocks_in
from ...kernels.improve.timing import SPEEDUP_MIN
from ...workspace.sandbox import Ran, own_program
from ..inference import Completion
from ..swarm.bench import exited
from .ground import Rejected
from .workshop import Best, Workshop, without_code

TIMINGS = 3
HOPELESS_FACTOR = 2
POLL_SECONDS = 0.1
EVOLVER_MEGABYTES = 2048
EVOLVER_SECONDS = 30 * 86400
"""It is ended from here, when a budget is spent."""
# openevolve takes the first fence for the end of the code, wherever that stands.
_FENCE, _BROKEN_FENCE = "```", "``\u200b`"

_INSTRUCTIONS = """\
You make one function faster. The fitness score is its speedup in a benchmark, and 0 if a test fails.
Keep its name, signature, results, errors and side effects. Change no other code, and no test.
Reply with the whole function in one fenced block. Put any new imports above it, in the same block.

"""


class Evolution:
    def __init__(self, shop: Workshop) -> None:
        self._shop = shop
        self._latest = shop.best.score if shop.best else 1.0, ""
        """The score of the program that openevolve was last given, and why it failed. It has one at a time."""
        self._original = 0.0

    def run(self) -> None:
        shop = self._shop
        if shop.rewrites_left <= 0:
            return
        with shop.ground.changed({}):
            self._original = min(shop.ground.measure() for _ in range(TIMINGS))
        stop = threading.Event()
        with (
            tempfile.TemporaryDirectory(prefix="wakeline-") as scratch,
            socket.socket(socket.AF_UNIX) as server,
            ThreadPoolExecutor(1) as pool,
        ):
            folder, address = Path(scratch, "evolver"), f"{scratch}/socket"
            folder.mkdir()
            (folder / "start.txt").write_text(_shielded(shop.best.code if shop.best else shop.excerpt.text), "utf-8")
            server.bind(address)
            server.listen()
            words = own_program(f"{__package__}.evolver", address, "start.txt", shop.language, str(shop.rewrites_left))
            sandbox = shop.job.sandbox._replace(seconds=EVOLVER_SECONDS, megabytes=EVOLVER_MEGABYTES)
            evolver = pool.submit(sandbox.run, f"OPENBLAS_NUM_THREADS=1 {shlex.join(words)}", folder, stop)
            try:
                self._serve(server, evolver)
            finally:
                stop.set()

    def _serve(self, server: socket.socket, evolver: Future[Ran]) -> None:
        server.settimeout(POLL_SECONDS)
        while self._shop.rewrites_left > 0 and not evolver.done():
            try:
                connection, _ = server.accept()
            except TimeoutError:
                continue
            with connection, connection.makefile("rb") as stream:
                question = json.loads(stream.readline()).get("question")
                answer = self._latest if question is None else self._rewrite(question)
                if answer is None:
                    return
                connection.sendall(json.dumps(answer).encode())
        if self._shop.rewrites_left > 0:
            ran = evolver.result()
            raise WakelineError(exited("openevolve ended early: it", ran.status, ran.tail) if ran.status else ran.tail)

    def _rewrite(self, question: str) -> str | None:
        """The reply for openevolve, which has been judged by then. None once a budget is spent."""
        shop = self._shop
        if (reply := shop.ask(_INSTRUCTIONS + shop.context, question.replace(_BROKEN_FENCE, _FENCE))) is None:
            return None
        code, score = next(iter(blocks_in(reply.text)), ""), 0.0
        try:
            files = self._files(reply, code)
            score = self._speedup(files)
            if score < SPEEDUP_MIN:
                raise Rejected("slower", f"it is correct, but ran at {score:.2f} times the original's speed")
        except Rejected as rejection:
            shop.record(reply, rejection, score)
            self._latest = score, str(rejection)
            # A correct rewrite may be the parent of a faster one, and a wrong one may be mended. Any other is dropped.
            if rejection.reason not in ("slower", "tests"):
                return ""
        else:
            shop.record(reply, Best(score, code, files))
            self._latest = score, ""
        return f"{_FENCE}{shop.language}\n{_shielded(code)}\n{_FENCE}"

    def _files(self, reply: Completion, code: str) -> dict[str, bytes]:
        if not code:
            raise without_code(reply)
        self._shop.require_new(code)
        return {self._shop.file.path: self._shop.rewritten(code)}

    def _speedup(self, files: dict[str, bytes]) -> float:
        """By the best of a few runs, since noise only ever adds time."""
        with self._shop.trying(files):
            times = [self._shop.ground.measure()]
            while len(times) < TIMINGS and (len(times) < 2 or min(times) < HOPELESS_FACTOR * self._original):
                times.append(self._shop.ground.measure())
        return self._original / min(times)


def _shielded(code: str) -> str:
    return code.replace(_FENCE, _BROKEN_FENCE)
