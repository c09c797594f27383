"""Stopping a run, and clearing up after it. Its events and its result branch always stay."""

from functools import partial

from ...actors.hosts.client import Client
from ...errors import WakelineError
from ...events.runs import CancelRequested, EndRequested, result_branch, task_agent
from ...projections.checkouts import Checkouts
from ...projections.swarm.runs import Run, run_ids
from ...workspace.strays import end_marked
from ...workspace.worktrees import Repository, remove_folder
from ..answer import Answer, Section
from ..session import Session
from .report import report
from .sessions import RunFolder, forget_views, run_log

STARTING = "swarm-starting"
"""A lock, held from seeing that a run has no process to taking that run's own lock."""


def is_live(session: Session, run: str) -> bool:
    return session.store.is_locked(RunFolder(session.store, run).lock)


def acting_for(session: Session, run: str) -> Client:
    return Client(session.store, run_log(session.store, run), session.actor)


def cancel(session: Session, run: str) -> Answer:
    """It returns once the workers have ended. What has passed stays on the result branch."""
    state = run_here(session, run)
    if state.is_over:
        return Answer({"run": run, "state": state.ending}, [f"{run} was already {state.ending}"])
    with acting_for(session, run) as client:
        client.request("coordinator", CancelRequested(run))
    with session.store.lock(RunFolder(session.store, run).lock):
        if not state.catch_up(session.log).is_over:
            wind_up(session, state)
    return report(session, state)


def wind_up(session: Session, run: Run) -> None:
    """Do what the run's own process would have done last, had it not been killed."""
    end_marked(RunFolder(session.store, run.id).mark)
    with acting_for(session, run.id) as client:
        client.request("coordinator", EndRequested(run.id))
    run.catch_up(session.log)
    if _is_here(session, Checkouts.fold(session.log), run):
        tidy(session, run, keep=False)
        if run.merged:
            Repository(session.tree.root, session.store).set_branch(result_branch(run.id), run.tip)


def clean(session: Session, run: str | None = None, branches: bool = False) -> Answer:
    """Remove the worktrees and the output of one run that is over, or of all. `branches` are those of its tasks."""
    log, repository = session.log, Repository(session.tree.root, session.store)
    everything = (Run.named(log, id) for id in run_ids(log, session.checkout.repository))
    is_here = partial(_is_here, session, Checkouts.fold(log))
    runs = [run_here(session, run)] if run else list(filter(is_here, everything))
    notes = [f"{each.id} is not over; `wakeline swarm cancel {each.id}` ends it" for each in runs if not each.is_over]
    if run and notes:
        raise WakelineError(notes[0])
    rows = []
    for each in (each for each in runs if each.is_over):
        folder = RunFolder(session.store, each.id)
        with session.store.lock(folder.lock):
            was_there, worktrees = folder.root.exists(), len(folder.worktrees())
            tidy(session, each, keep=False)
            remove_folder(folder.root)
        deleted = sum(repository.delete_branch(task_agent(each.id, task)) for task in each.tasks) if branches else 0
        if was_there or deleted:
            rows.append({"run": each.id, "worktrees": worktrees, "branches": deleted})
    line = "{run}: removed its output, {worktrees} worktrees and {branches} branches".format_map
    return Answer(header=[] if rows else ["nothing to remove"], sections=[Section("results", rows, line)], notes=notes)


def tidy(session: Session, run: Run, keep: bool) -> None:
    """A run that is over needs no plan, which may hold secrets, and no worktree."""
    folder = RunFolder(session.store, run.id)
    if not run.is_over:
        return
    folder.plan.unlink(missing_ok=True)
    if keep:
        return
    repository = Repository(session.tree.root, session.store)
    for worktree in folder.worktrees():
        repository.remove_worktree(worktree)
    remove_folder(folder.trees)
    for checkout in (checkout for task in run.tasks.values() for checkout in task.checkouts):
        forget_views(session.store, checkout)


def run_here(session: Session, run: str) -> Run:
    state = Run.named(session.log, run)
    checkouts = Checkouts.fold(session.log)
    if not _is_here(session, checkouts, state):
        raise WakelineError(f"{run} was started in {checkouts.by_id(state.checkout).root}; name that with -C")
    return state


def _is_here(session: Session, checkouts: Checkouts, run: Run) -> bool:
    """Another clone is the same repository, but has branches of its own. What a lost one left is anyone's to clear."""
    ours, theirs = (checkouts.bindings[each].git_folder for each in (session.checkout.id, run.checkout))
    return ours == theirs or (run.repository == session.checkout.repository and checkouts.is_gone(run.checkout))
