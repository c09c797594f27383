"""What the log says of runs."""

from collections import Counter
from datetime import UTC, datetime

from ...events.prose import get_prose
from ...events.runs import INTERRUPTED, result_branch, task_agent
from ...projections.swarm.claims import SECOND
from ...projections.swarm.runs import BLOCKED, FAILED, PASSED, RUNNING, Run, TaskState, run_ids
from ..answer import Answer, Row, Section
from ..session import Session
from .sessions import RunFolder

REASON_LINES_SHOWN = 8


def status(session: Session, run: str | None = None) -> Answer:
    """The report of one run, or else the repository's runs, latest first."""
    if run:
        return report(session, Run.named(session.log, run))
    runs = [Run.named(session.log, id) for id in run_ids(session.log, session.checkout.repository)]
    rows = [summary_of(session, each) for each in reversed(runs)]
    line = "{run} {state}, from {began}: {summary}".format_map
    return Answer(header=[] if rows else ["no runs yet"], sections=[Section("results", rows, line)])


def report(session: Session, run: Run) -> Answer:
    fields = summary_of(session, run)
    rows = [task_row(session, run, task) for task in run.tasks.values()]
    footer = []
    for row in (row for row in rows if row["status"] == FAILED and "\n" in row["reason"]):
        footer += [f"{row['task']}:", *(f"  {line}" for line in row["reason"].split("\n")[1:][-REASON_LINES_SHOWN:])]
    footer.append(f"{run.id} {fields['state']}: {fields['summary']}")
    if fields["branch"]:
        footer.append(f"the passed work is on the branch {fields['branch']}; `git merge {fields['branch']}` takes it")
    if fields["logs"] and any(task.failures for task in run.tasks.values()):
        footer.append(f"each command's whole output is under {fields['logs']}")
    if fields["worktrees"]:
        footer.append(f"its worktrees are under {fields['worktrees']}")
    if fields["state"] == INTERRUPTED:
        footer.append(f"`wakeline swarm run --resume {run.id}` goes on with it")
    notes = [f"{row['task']}: {line}" for row in rows for remark in row["remarks"] for line in remark.split("\n")]
    return Answer(fields, [], [Section("results", rows, task_line, whole=True)], footer, notes)


def summary_of(session: Session, run: Run) -> Row:
    folder = RunFolder(session.store, run.id)
    is_live = not run.is_over and session.store.is_locked(folder.lock)
    counts = Counter(task.status for task in run.tasks.values())
    return {
        "run": run.id,
        "state": RUNNING if is_live else run.ending or INTERRUPTED,
        "began": datetime.fromtimestamp(run.began // SECOND, UTC).isoformat(),
        "base": run.base,
        "branch": result_branch(run.id) if counts[PASSED] else None,
        "commit": run.tip if counts[PASSED] else None,
        "summary": ", ".join(f"{count} {status}" for status, count in counts.most_common()),
        "worktrees": str(folder.trees) if folder.trees.exists() else None,
        "logs": str(folder.root) if folder.root.exists() else None,
    }


def task_row(session: Session, run: Run, task: TaskState) -> Row:
    id, blobs = task.planned.id, session.log.blobs
    failure = task.failures[-1] if task.failures and task.status not in (PASSED, BLOCKED) else None
    reason = task.block or (task.deferral and task.deferral.reason) or (failure and failure.detail) or None
    return {
        "task": id,
        "status": task.status,
        "wave": task.planned.wave,
        "branch": task_agent(run.id, id) if task.checkouts else None,
        "commit": task.commit,
        "attempts": task.attempt,
        "seconds": round(max(task.ended - task.began, 0) / SECOND, 1),
        "check": failure and failure.check,
        "reason": get_prose(blobs, reason),
        "remarks": [get_prose(blobs, remark) for remark in task.remarks],
    }


def task_line(row: Row) -> str:
    attempts = f", {row['attempts']} attempts" if row["attempts"] > 1 else ""
    branch = f", branch {row['branch']}" if row["branch"] else ""
    reason = ": " + row["reason"].partition("\n")[0] if row["reason"] else ""
    return f"{row['task']} {row['status']} (wave {row['wave']}{attempts}{branch}){reason}"
