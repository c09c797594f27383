"""What a task's work must meet before it is merged. Each condition returns what is wrong, or nothing."""

import time
from collections.abc import Callable, Iterator
from functools import cached_property

from ...events.claims import Stake
from ...kernels.gate.change import FileChange, touch
from ...kernels.gate.keys import IMPORTS
from ...kernels.gate.rules import FAILS, RULES_FILES
from ...kernels.swarm.scope import Changed, overreach
from ...projections.swarm.claims import Claims, clashes, explain, is_within
from ...projections.swarm.runs import VERIFY
from ...workspace.commands import shell
from ..contracts.report import as_answer
from ..contracts.verify import findings
from ..gate import rulebook
from ..gate.tools import FILES_MAX, content_of
from ..gate.versions import Versions
from ..session import Session
from .bench import Bench, Failed, exited

FAULTS_SHOWN = 10


class Work:
    """The commit `commit`, made on `start`, whose files are in the bench's worktree."""

    def __init__(self, session: Session, bench: Bench, stake: Stake, start: str, commit: str) -> None:
        self.session = session
        self.bench = bench
        self.stake = stake
        self.start = start
        self.commit = commit
        self.paths = bench.worktree.changed_paths(start, commit)
        self.versions = Versions(session.log, parses_here=False)
        self.remarks: dict[str, str] = {}
        """By condition, what is worth saying although it was met."""

    @cached_property
    def changes(self) -> list[FileChange]:
        worktree = self.bench.worktree
        return [
            FileChange(path, worktree.content(self.start, path), content_of(worktree.root / path))
            for path in self.paths[:FILES_MAX]
        ]

    @cached_property
    def parsed(self) -> list[Changed]:
        of = self.versions.of
        return [Changed(each.path, of(each.path, each.before), of(each.path, each.after)) for each in self.changes]


def _changes_something(work: Work) -> list[str]:
    if len(work.paths) > FILES_MAX:
        return [f"it changes {len(work.paths)} files, over the limit of {FILES_MAX}; git should ignore what is built"]
    if unnamed := [path for path in work.paths if path != path.encode(errors="replace").decode()]:
        return [f"the name {unnamed[0]!r} is not UTF-8"]
    return [] if work.paths else ["the worker changed nothing"]


def _keeps_the_rules(work: Work) -> list[str]:
    session = work.session
    faults = [f"{path} holds the rules, which only a person may change" for path in work.paths if path in RULES_FILES]
    book = [rule for rule in work.bench.swarm.rules if rule.binds(session.actor)]
    found = rulebook.new_violations(book, work.changes, session.tree, session.log, work.versions, lambda: session.graph)
    if warnings := [f"warning: {each}" for each in found if each.severity != FAILS]:
        work.remarks["rules"] = "\n".join(warnings[:FAULTS_SHOWN])
    return faults + [str(each) for each in found if each.severity == FAILS]


def _stays_in_its_claim(work: Work) -> list[str]:
    return overreach(work.parsed, work.stake.core, work.stake.zone)


def _leaves_others_alone(work: Work) -> list[str]:
    """Even what is new may be another agent's, such as a file in its folder. Fellow tasks meet at the merge."""
    session, now = work.session, time.time_ns()
    claims = Claims.current(session.store, session.log)
    live = claims.live(now, session.checkout.repository)
    rivals = [claim for claim in live if not is_within(claim.agent, work.bench.swarm.run)]
    touched = [(path, name) for path, before, after in work.parsed for name in touch(before, after).names or [IMPORTS]]
    return [explain(clash, claims.granted[clash.claim], session.log, now) for clash in clashes(touched, rivals)]


def _breaks_nothing(work: Work) -> list[str]:
    """The commits are compared, since the worktree also holds all that `setup` has made."""
    session, bench = work.session, work.bench
    verdict = findings(session, f"{work.start}..{work.commit}", run_checks=lambda each: bench.run(shell(each), "check"))
    section = as_answer(verdict, session.repository_name).sections[0]
    faults = [section.line(row) for row in section.rows]
    if faults and bench.task.may_break:
        work.remarks["contracts"] = "\n".join(faults[:FAULTS_SHOWN])
        return []
    return faults


def _is_verified(work: Work) -> list[str]:
    bench = work.bench
    before = bench.worktree.stamps()
    status, output = bench.run(shell(bench.task.verify or ""), VERIFY)
    if changed := sorted({path for path, _ in before.items() ^ bench.worktree.stamps().items()}):
        work.remarks[VERIFY] = f"the verify command changed {', '.join(changed[:FAULTS_SHOWN])}, which was not kept"
    return [exited("the verify command", status, output)] if status else []


CONDITIONS: tuple[tuple[str, Callable[[Work], list[str]]], ...] = (
    ("diff", _changes_something),
    ("rules", _keeps_the_rules),
    ("scope", _stays_in_its_claim),
    ("claims", _leaves_others_alone),
    ("contracts", _breaks_nothing),
    (VERIFY, _is_verified),
)


def met(work: Work) -> Iterator[str]:
    """The name of each condition as it is met. Raises `Failed` at the first that is not."""
    for name, condition in CONDITIONS:
        if faults := condition(work):
            more = [f"and {len(faults) - FAULTS_SHOWN} more"] if len(faults) > FAULTS_SHOWN else []
            raise Failed(name, "\n".join(faults[:FAULTS_SHOWN] + more))
        yield name
