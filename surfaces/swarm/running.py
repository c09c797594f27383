"""Starting a run, or going on with one that was interrupted."""

from contextlib import ExitStack

from ...errors import WakelineError
from ...events.prose import put_prose
from ...events.runs import RunRequested, result_branch
from ...projections.swarm.runs import PASSED, Run, unfinished
from ...workspace.store import write_atomically
from ..answer import Answer
from ..session import Session
from .ending import STARTING, is_live, run_here, tidy, wind_up
from .planning import base_of, missing_programs, new_run_id, requests_of
from .plans import BUILT_IN, JOBS_MAX, Plan
from .report import report
from .runner import Runner
from .sessions import RunFolder, RunSession


def run_plan(
    session: Session, plan: Plan, jobs: int | None = None, keep: bool = False, start: str | None = None
) -> Answer:
    """From the commit `start`, or else HEAD. If a run of this very plan on it was interrupted, that one goes on."""
    _require_runnable(session, plan, jobs)
    with ExitStack() as stack:
        with session.store.lock(STARTING):
            dead = [run for run in unfinished(session.log, session.checkout.repository) if not is_live(session, run.id)]
            same = next((run for run in reversed(dead) if _is_of(session, run, plan, start)), None)
            id = same.id if same else new_run_id()
            stack.enter_context(session.store.lock(RunFolder(session.store, id).lock))
            # The claims of a run that was killed would stand in the way until they expired.
            for run in (run for run in dead if run.ending is None):
                wind_up(session, run)
        if same:
            _serve_model(stack, session, plan)
            notes = [f"{id} had been interrupted, and went on where it had stopped"]
        else:
            notes = _open(stack, session, plan, id, start)
        answer = _drive(session, id, plan, jobs, keep)
    answer.notes += notes
    return answer


def resume(session: Session, run: str, jobs: int | None = None, keep: bool = False) -> Answer:
    state, folder = run_here(session, run), RunFolder(session.store, run)
    with ExitStack() as stack:
        with session.store.lock(STARTING):
            if is_live(session, run):
                raise WakelineError(f"{run} is still running; `wakeline swarm status {run}` shows how far it is")
            stack.enter_context(session.store.lock(folder.lock))
        if state.catch_up(session.log).is_over:
            return _with_verdict(report(session, state), state)
        if not folder.plan.exists():
            raise WakelineError(f"the plan of {run} is gone from {folder.root}; `wakeline swarm cancel {run}` ends it")
        plan = Plan.model_validate_json(folder.plan.read_bytes())
        _require_runnable(session, plan, jobs)
        _serve_model(stack, session, plan)
        return _drive(session, run, plan, jobs, keep)


def _require_runnable(session: Session, plan: Plan, jobs: int | None) -> None:
    if jobs is not None and not 0 < jobs <= JOBS_MAX:
        raise WakelineError(f"--jobs is from 1 to {JOBS_MAX}")
    if not session.log.writable:
        raise WakelineError(f"{session.store.root} cannot be written from here, and a run needs its log")
    plan.check()


def _is_of(session: Session, run: Run, plan: Plan, start: str | None) -> bool:
    saved = RunFolder(session.store, run.id).plan
    is_here = (run.checkout, run.base) == (session.checkout.id, start or session.tree.commit())
    return is_here and not run.cancelled_by and saved.exists() and saved.read_bytes() == plan.dumped()


def _open(stack: ExitStack, session: Session, plan: Plan, run: str, start: str | None) -> list[str]:
    folder = RunFolder(session.store, run)
    with base_of(session, plan, run, start) as base:
        tasks = requests_of(base, plan, lambda text: put_prose(session.log.blobs, text))
        if missing := missing_programs(plan):
            raise WakelineError(missing[0])
        _serve_model(stack, session, plan)
        folder.make_private()
        # The log's copy of a command has its secrets masked, so it could not be run again.
        write_atomically(folder.plan, plan.dumped())
        checkout = session.checkout
        asked = RunRequested(run, checkout.repository, checkout.id, base.commit, base.session.checkout.id, tasks)
        session.client.request("coordinator", asked, correlation=run)
    return base.notes


def _serve_model(stack: ExitStack, session: Session, plan: Plan) -> None:
    if any(plan.filled(task).kind == BUILT_IN for task in plan.tasks):
        from ..inference import serving

        stack.enter_context(serving(session))


def _drive(session: Session, id: str, plan: Plan, jobs: int | None, keep: bool) -> Answer:
    with RunSession(session.tree.root, session.store, id, id) as own:
        runner = Runner(own, Run.named(own.log, id), plan, jobs or plan.jobs, keep)
        runner.drive()
    run = Run.named(session.log, id)
    tidy(session, run, keep)
    answer = _with_verdict(report(session, run), run)
    if not runner.joiner.publish():
        answer.notes.append(
            f"git would not move {result_branch(id)}, as when it is checked out; the result is {run.tip}"
        )
    return answer


def _with_verdict(answer: Answer, run: Run) -> Answer:
    answer.exit_code = int(any(task.status != PASSED for task in run.tasks.values()))
    return answer
