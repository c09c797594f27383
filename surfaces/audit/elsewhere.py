"""Follows lines into imported bundles: by the commits that carry their edits, and by versions that both sides had."""

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from ...actors.indexer.commits import COMMITS_MAX, carried_by
from ...projections.audit.lineage import Lineage, LooseEnd, Touch, Tracer, merged
from ...projections.audit.origin import Origin
from ...projections.audit.record import Change, Record
from ...projections.checkouts import Checkout
from ...workspace import commit_log
from ...workspace.commit_log import Blamed, Commit
from ..session import Session
from . import blaming
from .opening import ask


class Found(NamedTuple):
    origin: Origin
    touch: Touch
    lines: list[int]
    """Those that it wrote and that still stand."""


def edits_elsewhere(
    session: Session,
    origins: list[Origin],
    own: Lineage,
    symbol: str | None,
    unowned: Collection[int],
    blames: dict[int, Blamed],
) -> list[Found]:
    """The agents' edits that bear on the lines, latest first. No agent of this store wrote the `unowned` ones."""
    search = _Search(session, symbol, {line: blames[line] for line in unowned if line in blames})
    for origin in origins:
        ask(session, search.by_commits, origin)
    # A file that an agent changed and changed back equals an old commit's, so a committed line needs its commit.
    uncommitted = set(unowned) - blames.keys()
    ends = [(None, end._replace(standing=end.standing & uncommitted)) for end in own.loose_ends] + search.take_ends()
    # Each round follows the lines one hand-over further back.
    while ends:
        for origin in origins:
            others = [end for name, end in ends if name != origin.name]
            ask(session, lambda record, others=others: search.by_versions(record, others), origin)
        ends = search.take_ends()
    return search.found(origins)


def live_commits(session: Session, record: Record) -> set[str]:
    """Those that some branch here holds, from the origin's first edit on."""
    since = record.value("SELECT min(since) FROM repositories")
    return set(commit_log.reachable(session.tree.root, since, COMMITS_MAX) if since and session.tree.git_folder else ())


class _Search:
    def __init__(self, session: Session, symbol: str | None, blames: dict[int, Blamed]) -> None:
        self._session = session
        self._symbol = symbol
        self._blames = blames
        self._touches: dict[str, list[Touch]] = {}
        self._written: dict[tuple[str, Change], set[int]] = {}
        self._ends: list[tuple[str | None, LooseEnd]] = []
        self._tried: set[tuple[str, bytes, frozenset[int]]] = set()

    def by_commits(self, record: Record) -> None:
        def carriers(commit: str, path: str) -> list[Change]:
            return blaming.linked_edits(record, commit, path) or self._unlinked_edits(record, commit, path)

        for edit, lines in blaming.carried_lines(record, self._session.tree, self._blames, carriers).items():
            tracer = Tracer(record, self._symbol)
            tracer.from_change(edit, lines)
            self._keep(record, tracer.found, set(lines.values()))

    def by_versions(self, record: Record, ends: list[LooseEnd]) -> None:
        for end in ends:
            if (key := (record.origin.name, end.version, frozenset(end.lines.values()))) not in self._tried:
                self._tried.add(key)
                tracer = Tracer(record, self._symbol)
                tracer.from_loose_end(record.origin.repository or "", end)
                self._keep(record, tracer.found, end.standing)

    def take_ends(self) -> list[tuple[str | None, LooseEnd]]:
        ends, self._ends = self._ends, []
        return ends

    def found(self, origins: list[Origin]) -> list[Found]:
        """Where two signers claim one line, it goes to the later edit, and the other is listed as earlier."""
        touches = [(origin, touch) for origin in origins for touch in merged(self._touches.get(origin.name, []))]
        taken: set[int] = set()
        found = []
        for origin, touch in sorted(touches, key=lambda pair: -pair[1].change.began):
            lines = self._written.get((origin.name, touch.change), set()) - taken
            taken |= lines
            found.append(Found(origin, touch, sorted(lines)))
        return found

    def _keep(self, record: Record, lineage: Lineage, standing: set[int]) -> None:
        name, left = record.origin.name, set(standing)
        for touch in lineage.touches:
            if touch.change.author:
                self._touches.setdefault(name, []).append(touch)
                self._written.setdefault((name, touch.change), set()).update(touch.lines & left)
            left -= touch.lines
        self._ends += ((name, end._replace(standing=end.standing & standing)) for end in lineage.loose_ends)

    def _unlinked_edits(self, record: Record, id: str, path: str) -> list[Change]:
        """The signer never saw a commit that was made after the export, such as a server's squash."""
        checkout = Checkout("", record.origin.repository or "", self._session.tree.root)
        edited = "SELECT 1 FROM changes WHERE repository = ? AND path = ? AND author IS NOT NULL"
        if not record.value(edited, checkout.repository, path):
            return []
        commit = self._commits[id]
        commit = commit._replace(files=[file for file in commit.files if file.path == path])
        places = sorted({(moment, edited) for moment, edited, _ in carried_by(record, checkout, commit)}, reverse=True)
        return [edit for place in places for edit in record.changes("moment = ? AND path = ?", *place)]

    @cached_property
    def _commits(self) -> dict[str, Commit]:
        ids = sorted({blame.commit for blame in self._blames.values()})
        return {commit.id: commit for commit in commit_log.read(self._session.tree.root, ids)}
