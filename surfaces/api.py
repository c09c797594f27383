"""The Python API. Each method is the command of its name, and returns what that prints with `--json --limit 0`."""

import json
import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from ..errors import WakelineError
from ..events.memory import TAKEN
from ..workspace.identity import acting
from ..workspace.store import Store
from ..workspace.tree import WorkingTree
from .answer import as_json
from .audit.why import why
from .contracts.contract import contract
from .contracts.report import as_answer
from .contracts.verify import findings
from .editing import edit, rename, undo
from .editing.applying import Options
from .identity import from_environment
from .memory import digest, notes, sessions, tasks, threads
from .memory.reading import as_read
from .progress import ProgressBar
from .queries import calls, check, claims, context, dead, hierarchy, impact, imports, mail, routes, search, symbols
from .queries.impact import IMPACT_DEPTH, TESTS_DEPTH
from .resident import Question, Resident

Json = dict[str, Any]
Texts = str | Sequence[str]


class Wakeline:
    """One checkout, as one agent. Every answer is for the working tree as it is at that moment.

    Bad input raises `WakelineError`. A refusal is an answer, such as `{"applied": False, "error": ...}`.
    """

    def __init__(
        self, directory: str | Path = ".", *, store: str | Path | None = None, agent: str | None = None
    ) -> None:
        self.agent = acting(agent or from_environment())
        located = Store.locate(None if store is None else os.fspath(store))
        self._resident = Resident(WorkingTree.around(directory).root, located.root, ProgressBar())
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End its watcher and its workers. A later call starts them again."""
        with self._lock:
            self._resident.close()

    def context(self, text: str, *, budget: int = 0) -> Json:
        _require_counts(budget=budget)
        return self._ask(lambda session: as_read(session, context.context(session, text, budget)))

    def search(self, text: str, *, limit: int = 10) -> Json:
        _require_counts(limit=limit)
        return self._ask(lambda session: search.search(session, text, limit=limit), limit)

    def find(self, symbol: str) -> Json:
        return self._ask(lambda session: symbols.find(session, symbol))

    def outline(self, path: str | Path) -> Json:
        return self._ask(lambda session: symbols.outline(session, os.fspath(path)))

    def show(self, symbol: str) -> Json:
        return self._ask(lambda session: as_read(session, symbols.show(session, symbol)))

    def callers(self, symbol: str, *, depth: int = 1) -> Json:
        _require_counts(depth=depth)
        return self._ask(lambda session: calls.callers(session, symbol, depth))

    def callees(self, symbol: str, *, depth: int = 1) -> Json:
        _require_counts(depth=depth)
        return self._ask(lambda session: calls.callees(session, symbol, depth))

    def refs(self, symbol: str) -> Json:
        return self._ask(lambda session: calls.refs(session, symbol))

    def implementations(self, symbol: str) -> Json:
        return self._ask(lambda session: hierarchy.implementations(session, symbol))

    def imports(self, path: str | Path) -> Json:
        return self._ask(lambda session: imports.imports(session, os.fspath(path)))

    def importers(self, target: str | Path) -> Json:
        return self._ask(lambda session: imports.importers(session, os.fspath(target)))

    def routes(self, text: str = "") -> Json:
        return self._ask(lambda session: routes.routes(session, text))

    def dead(self, path: str | Path | None = None) -> Json:
        return self._ask(lambda session: dead.dead(session, os.fspath(path) if path else None))

    def impact(self, symbol: str | None = None, *, depth: int = IMPACT_DEPTH) -> Json:
        _require_counts(depth=depth)
        return self._ask(lambda session: impact.impact(session, symbol, depth))

    def tests(self, symbol: str | None = None, *, depth: int = TESTS_DEPTH) -> Json:
        _require_counts(depth=depth)
        return self._ask(lambda session: impact.tests(session, symbol, depth))

    def check(self, *, base: str | None = None) -> Json:
        return self._ask(lambda session: check.check(session, base))

    def contract(self, symbol: str, *, pin: bool = False) -> Json:
        return self._ask(lambda session: contract(session, symbol, pin))

    def verify(self, *, base: str | None = None, patch: str | bytes | None = None) -> Json:
        data = patch.encode(errors="replace") if isinstance(patch, str) else patch
        return self._ask(
            lambda session: as_answer(
                findings(session, base, data, run_checks=True, ask_model=True), session.repository_name
            )
        )

    def edit(self, path: str | Path, *, old: str, new: str, preview: bool = False, check: str | None = None) -> Json:
        options = Options(preview, check)
        return self._ask(lambda session: edit.replace_text(session, os.fspath(path), old, new, False, options))

    def rename(self, symbol: str, new: str, *, preview: bool = False, check: str | None = None) -> Json:
        return self._ask(lambda session: rename.rename(session, symbol, new, Options(preview, check)))

    def undo(self) -> Json:
        return self._ask(undo.undo)

    def remember(self, text: str, *, about: Texts = (), supersedes: Texts = ()) -> Json:
        return self._ask(lambda session: notes.remember(session, text, _each(about), _each(supersedes)))

    def decide(
        self,
        text: str,
        *,
        why: str,
        about: Texts = (),
        instead_of: Texts = (),
        caused_by: Texts = (),
        supersedes: Texts = (),
    ) -> Json:
        links = [_each(texts) for texts in (about, instead_of, caused_by, supersedes)]
        return self._ask(lambda session: notes.decide(session, text, why, *links))

    def recall(self, text: str, *, limit: int = notes.RECALLED) -> Json:
        _require_counts(limit=limit)
        return self._ask(lambda session: notes.recall(session, text, limit))

    def thread(self, text: str, *, budget: int = 0) -> Json:
        _require_counts(budget=budget)
        return self._ask(lambda session: threads.thread(session, text, budget))

    def why(self, target: str) -> Json:
        return self._ask(lambda session: why(session, target, 0))

    def digest(self, *, budget: int = 0) -> Json:
        _require_counts(budget=budget)
        return self._ask(lambda session: digest.digest(session, budget))

    def sessions(self) -> Json:
        return self._act(lambda session: sessions.sessions(session, 0))

    def task_list(self) -> Json:
        return self._ask(tasks.board)

    def task_add(self, title: str, *, requires: Texts = (), after: Texts = (), verify: str | None = None) -> Json:
        return self._ask(lambda session: tasks.add(session, title, _each(requires), _each(after), verify))

    def task_take(self, id: str | None = None) -> Json:
        return self._ask(lambda session: tasks.move(session, id, TAKEN))

    def task_done(self, id: str) -> Json:
        return self._ask(lambda session: tasks.finish(session, id))

    def claim(self, *targets: str, why: str = "", depth: int = 1) -> Json:
        _require_counts(depth=depth)
        if not targets:
            raise WakelineError("name a symbol or a path to claim")
        return self._ask(lambda session: claims.claim(session, targets, depth, reason=why))

    def release(self, *targets: str, to: str | None = None) -> Json:
        return self._ask(lambda session: claims.release(session, targets, to))

    def claims(self) -> Json:
        return self._act(claims.claims)

    def send(self, to: str, text: str) -> Json:
        return self._act(lambda session: mail.send(session, to, text))

    def inbox(self, *, wait: float = 0, ack: int | None = None) -> Json:
        _require_counts(ack=ack)
        return self._act(lambda session: mail.inbox(session, None, wait, ack))

    def _ask(self, question: Question, limit: int = 0) -> Json:
        with self._lock:
            return _plain(as_json(self._resident.ask(self.agent, question), limit))

    def _act(self, question: Question) -> Json:
        """For what needs no index."""
        with self._lock:
            return _plain(as_json(question(self._resident.session_of(self.agent)), 0))


def _require_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and count < 0:
            raise WakelineError(f"{name} must be 0 or more, and not {count}")


def _each(texts: Texts) -> Sequence[str]:
    return [texts] if isinstance(texts, str) else texts


def _plain(document: Json) -> Json:
    """With lists for tuples, and sharing nothing with a cache."""
    return json.loads(json.dumps(document))
