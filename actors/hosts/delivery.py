"""From a request in the log to its one result in the log. Both hosts deliver through here."""

import json
import os
from collections.abc import Mapping
from types import MappingProxyType

from ...errors import Ambiguous, NotFound, WakelineError, reason_of
from ...events.event import Recorded
from ...events.hosting import RequestFailed
from ...events.log import Conflict, Log
from ...events.prose import ERASED, get_prose, pack_redacted
from ...workspace.store import Store
from ..actor import Actor, Outcome, Progress

CONFLICTS_MAX = 100
UNFENCED: Mapping[str, int] = MappingProxyType({})


class Fenced(Exception):
    """The host has lost its lease, so its outcome was not appended."""


def no_progress(stage: str, done: int, total: int) -> None:
    pass


def results_of(log: Log, request: Recorded) -> list[Recorded] | None:
    """None until the request has been answered."""
    return log.find(_key(request))


def deliver(
    log: Log, actor: Actor, request: Recorded, progress: Progress = no_progress, fence: Mapping[str, int] = UNFENCED
) -> list[Recorded]:
    """Answer the request, unless it has an answer. Any number of hosts may try at once."""
    try:
        _renew(actor)
        actor = actor.part_for(request.type)
        with actor.guard(request):
            for _ in range(CONFLICTS_MAX):
                if (results := results_of(log, request)) is not None:
                    return results
                outcome = actor.handle(request, progress)
                try:
                    return _settle(log, actor.name, request, outcome, fence)
                except Conflict:
                    continue
            raise WakelineError(f"the {actor.name} gave up after {CONFLICTS_MAX} conflicts with other writers")
    except Fenced:
        raise
    except WakelineError as error:
        return fail(log, actor.name, request, error, fence)
    except OSError as error:
        return fail(log, actor.name, request, WakelineError(str(error)), fence)
    except Exception as error:
        # A bug must cost one request, not the actor.
        if os.environ.get("WAKELINE_DEBUG"):
            import traceback

            traceback.print_exc()
        return fail(log, actor.name, request, WakelineError(f"in the {actor.name}, {reason_of(error)}"), fence)


def fail(log: Log, name: str, request: Recorded, error: WakelineError, fence: Mapping[str, int]) -> list[Recorded]:
    from ...kernels.redaction import redact

    # A message may quote a file name that is not UTF-8.
    message = redact(str(error)).encode(errors="backslashreplace").decode()
    candidates = [
        {name: redact(value) if isinstance(value, str) else value for name, value in row.items()}
        for row in error.candidates
    ]
    detail = pack_redacted(json.dumps([message, candidates]))
    log.blobs.put([detail])
    outcome = Outcome([(f"failures/{name}", RequestFailed(error.exit_code, detail.hash))])
    return _settle(log, name, request, outcome, fence)


def raise_failure(log: Log, results: list[Recorded]) -> None:
    """If the request failed, raise what its actor raised."""
    if not results or not isinstance(failed := results[0].event, RequestFailed):
        return
    kind = {kind.exit_code: kind for kind in (NotFound, Ambiguous)}.get(failed.exit_code, WakelineError)
    detail = get_prose(log.blobs, failed.detail)
    if detail == ERASED:
        raise kind(f"request {results[0].cause} failed, and the reason is no longer stored")
    error = kind(*json.loads(detail))
    error.exit_code = failed.exit_code
    raise error


def _renew(actor: Actor) -> None:
    """An actor keeps nothing that the log does not, so starting it again drops whatever it knew of erased blobs."""
    if actor.store.is_outdated:
        actor.close()
        store, log = Store(actor.store.root), actor.log
        vars(actor).clear()
        actor.__init__(store, log)


def _settle(log: Log, name: str, request: Recorded, outcome: Outcome, fence: Mapping[str, int]) -> list[Recorded]:
    try:
        return log.append(
            outcome.events,
            actor=name,
            cause=request.position,
            correlation=request.correlation,
            expect={**fence, **outcome.expect},
            key=_key(request),
        )
    except Conflict as conflict:
        if conflict.stream in fence:
            raise Fenced from conflict
        raise


def _key(request: Recorded) -> str:
    return f"request/{request.position}"
