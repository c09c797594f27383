"""One candidate: its swarm run, the proof of the result, and its branch. Each has a run to itself, to stand alone."""

import re
import shlex

import msgspec
from msgspec.structs import replace

from ...events.improving import CandidateJudged
from ...events.prose import put_prose
from ...events.runs import RUN_PREFIX, result_branch, task_agent
from ...kernels.improve.timing import speedup
from ...kernels.redaction import redact
from ...projections.swarm.runs import PASSED, VERIFY, Run
from ...workspace.sandbox import own_program
from ...workspace.store import write_atomically
from ...workspace.worktrees import Repository, authorship, run_git
from ..answer import Row
from ..session import Session
from ..swarm.ending import cancel
from ..swarm.plans import Plan
from ..swarm.running import run_plan
from .ground import Rejected, for_setup
from .order import ImprovementFolder
from .proving import prove_test, time_both
from .report import evidence_of
from .workshop import Job

NOTHING_PASSED = "none-passed"
_REASONS = {VERIFY: "tests", "merge": "tests", "worker": "error", "killed": "error", None: "claims"}


class Task:
    def __init__(self, session: Session, job: Job, base: str) -> None:
        """The session is at the repository's root."""
        self._session, self._job, self._base = session, job, base
        self._repository = Repository(session.tree.root, session.store)
        self._folder = ImprovementFolder(session.store, job.run)
        self._id = f"{job.run}-{job.number + 1}"
        verb = "Make {} faster" if job.order.mode == "speed" else "Guard {} against outside input"
        self._goal = verb.format(job.candidate.symbol)

    def judge(self) -> CandidateJudged:
        job = self._job
        write_atomically(self._folder.job(job.number), msgspec.json.encode(job))
        answer = run_plan(self._session, self._plan(), start=self._base)
        (row,) = answer.sections[0].rows
        if answer.fields["state"] == "cancelled":
            raise KeyboardInterrupt
        judged = CandidateJudged(job.number, None, swarm_run=answer.fields["run"])
        try:
            if row["status"] != PASSED:
                raise self._failure(row)
            if job.order.mode == "speed":
                before, after = time_both(self._repository, self._folder, job, self._base, row["commit"])
                judged = replace(judged, before=before, after=after)
                if not speedup(before, after).is_proven:
                    raise Rejected("unproven", "its gain did not stand out from the noise in fresh runs")
            else:
                prove_test(self._repository, self._folder, job, self._base, row["commit"])
                judged = replace(judged, test_path=job.test_path)
        except Rejected as rejection:
            return replace(
                judged, rejection=rejection.reason, detail=put_prose(self._session.log.blobs, str(rejection))
            )
        return self._kept(judged, row["commit"])

    def _plan(self) -> Plan:
        job, order = self._job, self._job.order
        worker = own_program(f"{__package__}.worker", str(self._folder.job(job.number)))
        task = {"id": self._id, "goal": self._goal, "targets": [f"./{job.candidate.path}:{job.candidate.line}"]}
        commands = {"run": shlex.join(worker), "verify": job.sandbox.line(order.test)}
        setup = [for_setup(job.sandbox).line(each) for each in order.setup]
        # The worker keeps to the budgets, and the sandbox to each command's limit.
        limits = {"depth": 0, "retries": 0, "timeout": 0}
        return Plan.model_validate({"tasks": [task | commands | limits], "setup": setup, "copy": order.copy})

    def _failure(self, row: Row) -> Rejected:
        if row["check"] == "diff" and not self._folder.best(self._job.number).exists():
            return Rejected(NOTHING_PASSED, "")
        return Rejected(_REASONS.get(row["check"], row["check"]), row["reason"])

    def _kept(self, judged: CandidateJudged, commit: str) -> CandidateJudged:
        """The evidence goes into the commit's message, and so wherever the branch goes."""
        job, root = self._job, self._session.tree.root
        commands = [f"Tests: {job.order.test}", *[f"Benchmark: {job.order.benchmark}"] * bool(job.order.benchmark)]
        trailers = [f"Wakeline-Run: {judged.swarm_run}", f"Wakeline-Task: {self._id}"]
        parts = [self._goal], evidence_of(job.candidate, judged), commands, trailers
        message = redact("\n\n".join("\n".join(lines) for lines in parts)).encode(errors="replace")
        words = "commit-tree", "--no-gpg-sign", "-p", self._base, f"{commit}^{{tree}}"
        author = authorship(task_agent(judged.swarm_run or "", self._id))
        final = run_git(root, *words, stdin=message + b"\n", env=author).stdout.decode().strip()
        branch = f"{job.run}/{job.number + 1}-{re.sub(r'[^A-Za-z0-9_]+', '-', job.candidate.symbol)[:60]}".rstrip("-")
        run_git(root, "update-ref", f"refs/heads/{branch}", final)
        return replace(judged, branch=branch, commit=final)


def drop_swarm_branches(session: Session, run: str) -> None:
    """End the swarm runs of this run, and delete their branches, so that every branch which is left has evidence."""
    repository = Repository(session.tree.root, session.store)
    listed = run_git(
        repository.root, "for-each-ref", "--format=%(refname:lstrip=2)", f"refs/heads/{RUN_PREFIX}*/{run}-*"
    )
    for branch in listed.stdout.decode().split():
        swarm_run = branch.partition("/")[0]
        if not Run.named(session.log, swarm_run).is_over:
            cancel(session, swarm_run)
        repository.delete_branch(result_branch(swarm_run))
        repository.delete_branch(branch)
