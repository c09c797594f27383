"""A run of `improve`: starting or resuming it, and sharing its budgets among the candidates."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property

import msgspec
from msgspec.structs import replace

from ...errors import NotFound, WakelineError
from ...events import improving as events
from ...events.event import Event
from ...events.improving import CandidateJudged, CandidatesChosen, ImprovementAttempted
from ...events.prose import put_prose
from ...kernels.improve.regression import example_test, new_test_path
from ...projections.improving import Improvement, Improvements, improving_lock
from ...workspace.git import split
from ...workspace.sandbox import Sandbox
from ...workspace.store import write_atomically
from ...workspace.worktrees import Repository, remove_folder, run_git
from ..answer import Answer, printable
from ..inference import serving
from ..session import Session
from .choosing import Chooser, named, wanted
from .ground import fresh_ground
from .order import ImprovementFolder, Order
from .report import candidate_row, line_of, report
from .task import NOTHING_PASSED, Task, drop_swarm_branches
from .workshop import Job

BASELINE_SECONDS = 3600
SEARCH_SHARE_MIN = 0.5
# How far a rewrite came. A candidate of which none passed is reported with the furthest.
_STAGES = ("no-code", "repeated", "syntax", "scope", "contracts", "weak-test", "memory", "time", "tests", "benchmark")
_NO_FAULT_OF_THE_FUNCTION = ("budget", "error", "claims", "setup")


def improve(session: Session, order: Order) -> Answer:
    """If a run of this very order on this commit was interrupted, that one goes on."""
    if (base := session.tree.commit()) is None:
        raise WakelineError(f"a run starts from a commit, and {session.tree.root} has none")
    with _turn(session):
        if run := _interrupted(session):
            saved = ImprovementFolder(session.store, run.id).order
            if run.base == base and saved.exists() and saved.read_bytes() == msgspec.json.encode(order):
                return _resumed(session, run, order)
        # A target that is mistyped must not cost the run that was interrupted.
        session.ask(lambda _: named(session, order.targets))
        if run:
            _end(session, run.id, "it was interrupted, and another run took its place")
        id = f"improve-{os.urandom(4).hex()}"
        folder = ImprovementFolder(session.store, id)
        folder.make_private()
        write_atomically(folder.order, msgspec.json.encode(order))
        write_atomically(folder.variables, msgspec.json.encode(order.env))
        _append(session, events.ImprovementStarted(id, order.mode, base))
        return _Driver(session, order).drive()


def resume(session: Session) -> Answer:
    """From the commit that it started on, wherever HEAD is now."""
    with _turn(session):
        if (run := _interrupted(session)) is None:
            raise NotFound("no run was interrupted here; `wakeline improve --report` shows the last one")
        if not (saved := ImprovementFolder(session.store, run.id).order).exists():
            raise WakelineError(f"what {run.id} was to do is gone from {saved.parent}, so start a new run")
        return _resumed(session, run, msgspec.json.decode(saved.read_bytes(), type=Order))


class _Driver:
    def __init__(self, session: Session, order: Order) -> None:
        self._session, self._order = session, order
        self._runs = Improvements.of(session.log, session.checkout.id)
        self._run = self._runs.runs[-1]
        self._folder = ImprovementFolder(session.store, self._run.id)
        self._sandbox = Sandbox(str(self._folder.variables), order.timeout or BASELINE_SECONDS, order.memory)

    def drive(self) -> Answer:
        session, run = self._session, self._run
        try:
            with serving(session), Session(session.tree.root, str(session.store.root), session.actor) as at_root:
                chosen = run.chosen or self._choose()
                for number in sorted(set(range(len(chosen.candidates))) - run.judged.keys()):
                    self._record(self._judge(at_root, chosen, number))
                    drop_swarm_branches(session, run.id)
        except (WakelineError, OSError) as error:
            # Once there is work to lose, the run waits for the fault to be mended.
            if run.chosen:
                raise WakelineError(f"{error}; `wakeline improve --resume` goes on with {run.id}") from error
            _end(session, run.id, str(error))
            raise
        _end(session, run.id)
        answer = report(session, run.id)
        answer.exit_code = int(not answer.fields["kept"])
        return answer

    def _choose(self) -> CandidatesChosen:
        session, order, folder = self._session, self._order, self._folder
        nodes = session.ask(lambda _: wanted(session, order))
        _tell(f"{self._run.id}: running your commands on the original code")
        repository = Repository(session.tree.root, session.store)
        with fresh_ground(repository, folder, "old", self._run.base, self._sandbox, order) as ground:
            walled = self._sandbox.walled(ground.worktree.root)
            ground.sandbox = walled.online() if order.network else walled
            chosen = Chooser(session, ground, folder).choose(nodes, self._runs.tried(order.mode))
        _append(session, chosen)
        self._runs.catch_up(session.log)
        return chosen

    def _judge(self, at_root: Session, chosen: CandidatesChosen, number: int) -> CandidateJudged:
        """Each candidate gets an equal part of what is left, so what one does not use goes to the rest."""
        run, order, candidate = self._run, self._order, chosen.candidates[number]
        waiting = len(chosen.candidates) - len(run.judged)
        seconds, tokens = (order.minutes * 60 - run.seconds) / waiting, (order.tokens - run.tokens) // waiting
        if min(seconds, tokens) <= 0 and not self._folder.best(number).exists():
            return CandidateJudged(number, NOTHING_PASSED)
        search = max(seconds - chosen.proof_seconds, seconds * SEARCH_SHARE_MIN)
        sandbox = self._sandbox._replace(seconds=chosen.command_seconds, walls=chosen.walls)
        job = Job(run.id, self._session.checkout.id, number, candidate, order, sandbox, search, tokens)
        if order.mode == "defensive":
            job = self._with_flows(job)
        return Task(at_root, job, run.base).judge()

    def _with_flows(self, job: Job) -> Job:
        session, candidate = self._session, job.candidate
        files = set(split(run_git(session.tree.root, "ls-tree", "-r", "-z", "--name-only", self._run.base).stdout))
        example = example_test(candidate.path, files)
        path = new_test_path(candidate.path, candidate.symbol, example, files)
        return replace(job, test_path=path, example_path=example, exposure=self._exposures[job.number])

    @cached_property
    def _exposures(self) -> list[str]:
        from .flows import described

        return self._session.ask(lambda session: described(session, self._run.candidates))

    def _record(self, judged: CandidateJudged) -> None:
        session, run = self._session, self._run
        self._runs.catch_up(session.log)
        if judged.rejection == NOTHING_PASSED:
            rejected = reversed(run.rewrites_of(judged.candidate))
            furthest = max(rejected, key=lambda each: (_stage(each.rejection), each.score), default=None)
            reason, detail = (furthest.rejection, furthest.detail) if furthest else ("budget", None)
            judged = replace(judged, rejection=reason or "error", detail=detail)
        entries: list[tuple[str, Event]] = [(events.improvements_stream(session.checkout.id), judged)]
        if judged.rejection not in _NO_FAULT_OF_THE_FUNCTION:
            repository, candidate = session.checkout.repository, run.candidates[judged.candidate]
            attempt = ImprovementAttempted(
                repository, candidate.path, candidate.symbol, run.mode, run.id, judged.rejection
            )
            entries.append((events.attempts_stream(repository), attempt))
        session.log.append(entries, actor=session.actor, correlation=run.id)
        self._runs.catch_up(session.log)
        _tell(line_of(candidate_row(session, run, judged.candidate)))


def _stage(rejection: str | None) -> int:
    return _STAGES.index(rejection) if rejection in _STAGES else len(_STAGES)


@contextmanager
def _turn(session: Session) -> Iterator[None]:
    """Two runs in one checkout would spoil each other's timings."""
    if not session.log.writable:
        raise WakelineError(f"{session.store.root} cannot be written from here, and a run needs its log")
    lock = improving_lock(session.checkout.id)
    with ExitStack() as held:
        with session.store.lock("improve-starting"):
            if session.store.is_locked(lock):
                raise WakelineError("a run is going on here; `wakeline improve --report` shows how far it is")
            held.enter_context(session.store.lock(lock))
        yield


def _interrupted(session: Session) -> Improvement | None:
    runs = Improvements.of(session.log, session.checkout.id).runs
    return runs[-1] if runs and not runs[-1].is_over else None


def _resumed(session: Session, run: Improvement, order: Order) -> Answer:
    _append(session, events.ImprovementResumed())
    answer = _Driver(session, order).drive()
    answer.notes.append(f"{run.id} had been interrupted, and went on where it had stopped")
    return answer


def _end(session: Session, run: str, error: str | None = None) -> None:
    """Its folder may hold secrets, and the log has all that the report needs."""
    folder, repository = ImprovementFolder(session.store, run), Repository(session.tree.root, session.store)
    drop_swarm_branches(session, run)
    for worktree in folder.worktrees():
        repository.remove_worktree(worktree)
    _append(session, events.ImprovementEnded(put_prose(session.log.blobs, error) if error else None))
    remove_folder(folder.trees)
    remove_folder(folder.root)


def _append(session: Session, event: Event) -> None:
    session.log.append([(events.improvements_stream(session.checkout.id), event)], actor=session.actor)


def _tell(progress: str) -> None:
    if sys.stderr.isatty():
        print(printable(progress), file=sys.stderr)
