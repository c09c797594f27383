"""One attempt at a task, from an empty folder to the coordinator's verdict."""

import os
import signal
from contextlib import ExitStack

from msgspec.structs import replace

from ...actors.hosts.client import Client
from ...errors import WakelineError, reason_of
from ...events.claims import EditMade, edit_stream
from ...events.event import Event, Recorded
from ...events.log import Log
from ...events.prose import get_prose, put_prose
from ...events.runs import AttemptReported, CheckResult, WorkStarted, WorkSubmitted, run_stream, task_agent
from ...kernels.gate import keys
from ...kernels.gate.shell import UNKNOWN
from ...kernels.redaction import redact
from ...projections.graph.zones import zone_of
from ...projections.swarm.runs import KILLED, MERGE, TaskState
from ...workspace.commands import Stopped, shell
from ...workspace.worktrees import Worktree, authorship, remove_folder
from ..editing.applying import gate_of
from ..gate.earlier import change_since
from ..session import Session
from . import conditions
from .bench import Bench, Failed, Swarm, exited
from .conditions import Work
from .joining import Joiner
from .packet import packet
from .plans import BUILT_IN, COMMAND
from .presets import VERIFY_PROGRAM, Launch, launch
from .sessions import RunSession

SUBJECT_CHARACTERS_MAX = 72
# The shell notes the worker's end itself, so that finished work is kept even if we are killed at that moment.
_NOTING_STATUS = '"$@"; status=$?; echo $status > "$0"; exit $status'
_KILLED = {status for each in (signal.SIGKILL, signal.SIGTERM) for status in (-each, 128 + each)}


class Attempt:
    def __init__(self, swarm: Swarm, log: Log, joiner: Joiner, state: TaskState) -> None:
        self.swarm = swarm
        self.log = log
        self.joiner = joiner
        self.state = state
        self.checkout: str | None = None
        self.task = swarm.tasks[state.planned.id]
        self.agent = task_agent(swarm.run, self.task.id)
        logs = swarm.folder.attempt(self.task.id, state.attempt)
        self.bench = Bench(swarm, Worktree(swarm.folder.worktree(self.task.id)), self.task, logs)
        self._status_file = logs / "status"
        self._stake = state.planned.stake

    def run(self) -> None:
        """An attempt that is stopped gets no verdict."""
        checks: list[CheckResult] = []
        merge = None
        with ExitStack() as stack:
            try:
                work = self._work(stack)
                self._stage("verifying")
                checks += (self._check(name, True, work.remarks.get(name)) for name in conditions.met(work))
                self._stage("waiting to merge")
                stack.enter_context(self.joiner.turn())
                self._stage("merging")
                merge = self.joiner.join(work)
                checks.append(CheckResult(MERGE, True))
            except Stopped:
                return
            except Exception as error:
                # Whatever befalls one task must stop no other.
                if self.swarm.stop.is_set():
                    return
                is_foreseen = isinstance(error, Failed | WakelineError | OSError)
                if not is_foreseen and os.environ.get("WAKELINE_DEBUG"):
                    raise
                name = error.check if isinstance(error, Failed) else "error"
                checks.append(self._check(name, False, str(error) if is_foreseen else reason_of(error)))
            report = AttemptReported(self.swarm.run, self.task.id, self.state.attempt, tuple(checks), merge)
            with Client(self.swarm.store, self.log, self.agent) as client:
                client.request("coordinator", report)

    def _work(self, stack: ExitStack) -> Work:
        worktree, state = self.bench.worktree, self.state
        if self._has_finished():
            if state.commit:
                worktree.adopt(state.commit, self.agent)
                worktree.put_back(worktree.stamps())
            return self._submit(self._session(stack, is_fresh=False), state.commit)
        self._stage("setting up")
        remove_folder(self.bench.logs)
        self.bench.logs.mkdir(parents=True)
        self.swarm.repository.add_worktree(worktree.root, state.start, self.agent)
        session = self._session(stack, is_fresh=True)
        failure = get_prose(self.log.blobs, state.failures[-1].detail) if state.failures else ""
        failed_patch = self.swarm.repository.patch(*state.failed_work) if state.failed_work else ""
        told = packet(session, self.task, self._stake, failure, failed_patch)
        started = WorkStarted(self.task.id, state.attempt, session.checkout.id, put_prose(self.log.blobs, told))
        state.started_at = self._append(started).position
        self.bench.prepare("setup")
        program = None if self.task.kind == BUILT_IN else launch(self.bench)
        worktree.mark_baseline()
        self._stage("working")
        status, output = self._run_program(program, told, failure) if program else self._run_agent(session, told)
        work = self._submit(session, None)
        if status:
            raise Failed(KILLED if status in _KILLED else "worker", exited("the worker", status, output))
        return work

    def _session(self, stack: ExitStack, is_fresh: bool) -> Session:
        """Its graph is that of the start. Indexing later would take in all that `setup` has made."""
        swarm = self.swarm
        session = stack.enter_context(RunSession(self.bench.worktree.root, swarm.store, swarm.run, self.agent))
        session.graph = session.refresh() if is_fresh else session.view.current(session.progress)
        self.checkout = session.checkout.id
        # The tasks that it follows may have given its targets new dependents.
        zone = keys.bounded(self._stake.zone + zone_of(session.graph, self._stake.core, self.task.depth))
        self._stake = replace(self._stake, zone=zone)
        return session

    def _has_finished(self) -> bool:
        """Whether the worker ended well before the run was interrupted."""
        is_there = self._status_file.exists() and (self.bench.worktree.root / ".git").exists()
        return is_there and self._status_file.read_text().strip() == "0"

    def _run_agent(self, session: Session, told: str) -> tuple[int, str]:
        from .agent import Agent

        Agent(session, self.bench, lambda: self._rehearse(session)).work(told)
        self._status_file.write_text("0")
        return 0, ""

    def _run_program(self, program: Launch, told: str, failure: str) -> tuple[int, str]:
        words, env = program
        if self.task.kind != COMMAND:
            told += f"\nThe command `{VERIFY_PROGRAM}` runs this task's verify command.\n"
        file = self.bench.logs / "packet.md"
        file.write_text(told, "utf-8")
        env |= authorship(self.agent) | {"WAKELINE_ATTEMPT": str(self.state.attempt), "WAKELINE_CONTEXT": str(file)}
        env["WAKELINE_FAILURE"] = failure.replace("\0", "")
        with open(os.devnull if self.task.kind == COMMAND else file, "rb") as stdin:
            return self.bench.run([*shell(_NOTING_STATUS), str(self._status_file), *words], "worker", env, stdin)

    def _rehearse(self, session: Session) -> str:
        """Why the work as it stands would fail, if it would."""
        work = self._taken(session, None)
        try:
            with self.bench.worktree.undone():
                list(conditions.met(work))
        except Failed as failure:
            return str(failure)
        return ""

    def _taken(self, session: Session, commit: str | None) -> Work:
        goal = redact(self.task.goal)
        subject = goal.splitlines()[0][:SUBJECT_CHARACTERS_MAX]
        body = "" if subject == goal else f"{goal}\n\n"
        message = f"{subject}\n\n{body}Wakeline-Run: {self.swarm.run}\nWakeline-Task: {self.task.id}\n"
        commit = commit or self.bench.worktree.snapshot(self.state.start, self.agent, message)
        self.bench.worktree.adopt(commit, self.agent)
        return Work(session, self.bench, self._stake, self.state.start, commit)

    def _submit(self, session: Session, commit: str | None) -> Work:
        work = self._taken(session, commit)
        _record_edits(work, self.state.started_at)
        self._append(WorkSubmitted(self.task.id, self.state.attempt, work.commit))
        return work

    def _check(self, name: str, passed: bool, detail: str | None) -> CheckResult:
        return CheckResult(name, passed, put_prose(self.log.blobs, detail) if detail else None)

    def _append(self, event: Event) -> Recorded:
        return self.log.append([(run_stream(self.swarm.run), event)], actor=self.agent)[0]

    def _stage(self, stage: str) -> None:
        self.swarm.stages[self.task.id] = stage


def _record_edits(work: Work, since: int) -> None:
    """Log whatever no hook and no tool of ours has logged, which for a plain command is everything."""
    session = work.session
    # An earlier attempt had the same folder, and so the same stream.
    edits = (each.event for each in session.log.read_stream(edit_stream(session.checkout.id)) if each.position > since)
    logged = {file.path: file.after for edit in edits if isinstance(edit, EditMade) for file in edit.files}
    changes = (
        change_since(session.log.blobs, each.path, logged[each.path], each.after) if each.path in logged else each
        for each in work.changes
        if each.path == each.path.encode(errors="replace").decode()
    )
    if unlogged := [each for each in changes if each and each.before != each.after]:
        gate_of(session).record(unlogged, means=UNKNOWN, judged=False)
