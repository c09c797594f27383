"""The start of a run: see that the commands pass on the original code, and choose functions that they really run."""

import time
from collections.abc import Callable, Collection, Sequence
from hashlib import sha256
from itertools import groupby
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ...errors import WakelineError
from ...events.improving import Candidate, CandidatesChosen
from ...kernels import facts
from ...kernels.improve.rewriting import Excerpt
from ...kernels.improve.traps import TRAPS, reached, trapped
from ...kernels.languages import Language, is_test_path, language_of
from ...projections.graph.graph import Node
from ...workspace.store import write_atomically
from ...workspace.worktrees import Repository
from ..editing.files import SourceFile
from ..session import Session
from .ground import Ground, Rejected
from .order import ImprovementFolder, Order

CHARACTERS_MAX = 8000
RANKED_MAX = 2000
PATIENCE_FACTOR, PATIENCE_SECONDS_MIN = 10, 30
"""A command with a rewrite in it may take this much longer than with the original."""


class _Found(NamedTuple):
    candidate: Candidate
    name_byte: int
    language: Language


def named(session: Session, targets: Sequence[str]) -> list[Node]:
    found = {}
    for target in targets:
        functions = [node for node in session.symbol(target) if _is_function(node)]
        if not functions:
            raise WakelineError(f"{target} is no function in Python, TypeScript, JavaScript, Go, Rust, Java, C or C++")
        if is_test_path(functions[0].path) or functions[0].symbol.flags & facts.TEST:
            raise WakelineError(f"{target} is part of the tests, which are what judges a rewrite")
        found |= {node.address: node for node in functions}
    return list(found.values())


def wanted(session: Session, order: Order) -> list[Node]:
    """The best first."""
    if order.targets:
        return named(session, order.targets)
    if order.mode == "defensive":
        from .flows import exposed

        return [node for node in exposed(session) if _is_function(node)]
    from ..ranking import ranked

    return [each.node for each in ranked(session) if _is_function(each.node)][:RANKED_MAX]


class Chooser:
    def __init__(self, session: Session, ground: Ground, folder: ImprovementFolder) -> None:
        self._session = session
        self._ground = ground
        self._order = ground.order
        self._folder = folder
        self._files: dict[str, SourceFile | None] = {}
        self._passed_over: list[tuple[Candidate, str]] = []
        self._deadline = time.monotonic() + ground.order.minutes * 60 / 2

    def choose(self, nodes: Sequence[Node], tried: Collection[tuple[str, str]]) -> CandidatesChosen:
        """`tried` are passed over unless they are named."""
        order, ground = self._order, self._ground
        found = [each for node in nodes if (each := self._eligible(node))]
        if not order.targets:
            found = [each for each in found if (each.candidate.path, each.candidate.fingerprint) not in tried]
        setup, testing, measuring = self._baseline()
        limit = order.timeout or round(max(PATIENCE_FACTOR * max(testing, measuring), PATIENCE_SECONDS_MIN))
        ground.sandbox = ground.sandbox._replace(seconds=limit)
        is_timed, chosen = order.mode == "speed", list[Candidate]()
        for each in reached(found, lambda some: self._is_reached(some, ground.measure)) if is_timed else found:
            is_tested = self._is_reached([each], ground.test)
            if is_tested or not is_timed:
                chosen.append(replace(each.candidate, is_tested=is_tested))
            else:
                self._passed_over.append((each.candidate, "untested"))
            if not order.targets and (len(chosen) == order.top or time.monotonic() > self._deadline):
                break
        if order.targets:
            known = {(each.path, each.line) for each in [*chosen, *(each for each, _ in self._passed_over)]}
            rest = (each.candidate for each in found)
            self._passed_over += [(each, "unmeasured") for each in rest if (each.path, each.line) not in known]
        proof = 4 * setup + 3 * testing + 2 * (order.pairs + 1) * measuring
        return CandidatesChosen(chosen, self._passed_over, ground.sandbox.walls, limit, proof)

    def _baseline(self) -> tuple[float, float, float]:
        """The seconds of the setup, the tests and the benchmark."""
        ground, marks = self._ground, [time.monotonic()]
        try:
            ground.prepare(Repository(self._session.tree.root, self._session.store))
            marks.append(time.monotonic())
            with ground.changed({}):
                before = ground.changes()
                ground.test()
                marks.append(time.monotonic())
                if self._order.benchmark:
                    ground.measure()
                marks.append(time.monotonic())
                restless = {path for path, _ in before.items() ^ ground.changes().items()}
        except Rejected as failure:
            what = "the tests already fail" if failure.reason == "tests" else "the run cannot start"
            where = "in a fresh, confined checkout of HEAD (see --setup, --copy, --env and --network)"
            raise WakelineError(f"{what}: {where}, {failure}") from None
        write_atomically(self._folder.restless, msgspec.json.encode(restless))
        return marks[1] - marks[0], marks[2] - marks[1], marks[3] - marks[2]

    def _eligible(self, node: Node) -> _Found | None:
        file, symbol, language = self._file(node.path), node.symbol, language_of(node.path)
        text = Excerpt.of(file.source, symbol.first_line, symbol.end_line).text if file else ""
        lines = symbol.line, symbol.first_line, symbol.end_line
        candidate = Candidate(node.path, symbol.qualified, *lines, sha256(text.encode()).hexdigest()[:16])
        if file and language and len(text) <= CHARACTERS_MAX:
            return _Found(candidate, symbol.name_byte, language)
        if self._order.targets:
            self._passed_over.append((candidate, "too-long" if file else "uncommitted"))
        return None

    def _file(self, path: str) -> SourceFile | None:
        """Unless the graph, which is the working tree's, describes another version of it."""
        if path not in self._files:
            place, indexed = self._ground.worktree.root / path, self._session.graph.files[path].source
            file = self._ground.file(path) if place.is_file() and not place.is_symlink() else None
            is_same = file and indexed and file.hash == indexed.hex()
            self._files[path] = file if is_same else None
        return self._files[path]

    def _is_reached(self, found: Sequence[_Found], command: Callable[[], object]) -> bool:
        files = {}
        for path, group in groupby(sorted(found, key=_path), _path):
            if file := self._file(path):
                here = list(group)
                files[path] = file.encoded(trapped(file.source, here[0].language, (each.name_byte for each in here)))
        return self._ground.fails_with(files, command)


def _path(found: _Found) -> str:
    return found.candidate.path


def _is_function(node: Node) -> bool:
    language = language_of(node.path)
    return node.symbol.kind in facts.FUNCTION_KINDS - {"macro"} and language is not None and language.family in TRAPS
