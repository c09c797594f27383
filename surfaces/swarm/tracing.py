"""Runs as `thread` and `why` show them."""

from collections.abc import Collection

from ...events.prose import get_prose
from ...events.runs import RUN_PREFIX, task_agent
from ...kernels.search.words import stems, words
from ...projections.audit.record import Record
from ...projections.audit.selection import Selection
from ...projections.audit.tables import FILE, SYMBOL
from ...projections.swarm.runs import Run, run_ids
from ..answer import Answer
from ..audit.timeline import timeline
from ..memory.shelf import quoted
from ..session import Session
from .report import summary_of, task_line, task_row

BUDGET_TOKENS = 10_000
KINDS = ("run", "decision", "edit", "denial", "violation")
RUNS_SEARCHED = 50
TASKS_NAMED = 5
GOAL_CHARACTERS_SHOWN = 80


def thread_of(session: Session, id: str, budget_tokens: int = 0) -> Answer:
    """`id` is a run, or `RUN/TASK`. The outcomes come first, so that a budget cuts only the way to them."""
    run_id, _, only = id.partition("/")
    answer = timeline(session, Selection(run=run_id, task=id if only else None, kinds=KINDS), 0)
    run, blobs = Run.named(session.log, run_id), session.log.blobs
    tasks = [task for name, task in run.tasks.items() if only in ("", name)]
    rows = [task_row(session, run, task) | {"goal": get_prose(blobs, task.planned.goal)} for task in tasks]
    summary = summary_of(session, run)
    answer.fields = summary | {"tasks": rows}
    answer.header = [f"{run_id} {summary['state']}: {summary['summary']}"]
    answer.header += [f"{id} {quoted(row['goal'])}" for row in rows if only] + list(map(task_line, rows))
    answer.sections[0].whole = True
    answer.budget_tokens = budget_tokens or BUDGET_TOKENS
    return answer


def task_about(session: Session, text: str) -> str | None:
    """The latest task of this id; or else the one whose goal and targets have most of these words, and over half."""
    asked, best, most = set(stems(words(text))), None, 0
    for run in reversed(list(run_ids(session.log, session.checkout.repository))[-RUNS_SEARCHED:]):
        tasks = Run.named(session.log, run).tasks
        if text.strip() in tasks:
            return task_agent(run, text.strip())
        for id, task in tasks.items():
            targets = (name or path for path, name in task.planned.stake.core)
            said = " ".join([get_prose(session.log.blobs, task.planned.goal), *targets])
            if (shared := len(asked.intersection(stems(words(said))))) > max(most, len(asked) / 2):
                best, most = task_agent(run, id), shared
    return best


def work_elsewhere(
    session: Session, record: Record, path: str, symbol: str | None, traced: Collection[str | None]
) -> list[str]:
    """A run changes no checkout, so until its branch is merged, no line leads to its tasks. `traced` are authors."""
    mention = (SYMBOL, symbol.rpartition(".")[2]) if symbol else (FILE, path)
    mentioned = "moment IN (SELECT moment FROM mentions WHERE facet = ? AND name = ?)"
    condition = f"{mentioned} AND +path = ? AND +repository = ? AND +author GLOB ? ORDER BY moment DESC"
    changes = record.changes(condition, *mention, path, session.checkout.repository, f"{RUN_PREFIX}*/*")
    authors = dict.fromkeys(change.author for change in changes if change.author and change.author not in traced)
    runs, notes = set(run_ids(session.log)), []
    for run, id in dict.fromkeys(tuple(author.split("/")[:2]) for author in authors):
        if run in runs and (task := Run.named(session.log, run).tasks.get(id)):
            goal = quoted(get_prose(session.log.blobs, task.planned.goal), GOAL_CHARACTERS_SHOWN)
            notes.append(f"{task_agent(run, id)} {goal} ({task.status}) changed it on a branch, and not in these lines")
        if len(notes) == TASKS_NAMED:
            break
    return notes
