"""Append requests to the model, and wait for their outcomes. With an endpoint and no Ray, the asker hosts a replica."""

import os
import threading
import time
from collections.abc import Generator, Iterable
from typing import Annotated, Any, NamedTuple, Protocol, Self

import msgspec
from msgspec import Meta

from ...actors.hosts.replicas import EmbeddedReplica, end_replicas_on_ray, replicas_on_ray
from ...actors.inference.prompts import Prompt, Veil
from ...errors import WakelineError
from ...events.event import Recorded
from ...events.inference import STREAM, InferenceCompleted, InferenceFailed, InferenceRequested, outcome_key
from ...events.log import Log
from ...events.prose import ERASED, get_prose
from ...projections.inference import NS_PER_MS, Queue
from ...workspace.model_settings import ModelSettings
from ...workspace.store import Store

NO_MODEL = "no model is set; `wakeline model` says what fits this machine, and how to set it"
RESTART = "`wakeline down` and `wakeline up` start the replicas afresh"
PROMPT_CHARACTERS_MAX = 4_000_000
LIVENESS_SECONDS = 0.2
"""A host's death sends no hint."""


class Asker(Protocol):
    """A `Session` is one. No repository is needed."""

    @property
    def store(self) -> Store: ...
    @property
    def log(self) -> Log: ...
    @property
    def actor(self) -> str: ...


class Question(msgspec.Struct, frozen=True):
    messages: Annotated[list[dict[str, str]], Meta(min_length=1)]
    schema: dict[str, Any] | None = None
    max_tokens: Annotated[int, Meta(ge=1, lt=1 << 31)] = 1024
    temperature: Annotated[float, Meta(ge=0, le=2)] = 0.0
    timeout_seconds: Annotated[float, Meta(gt=0, le=7 * 86400)] = 600.0
    """From the moment of asking, so it counts the wait for a replica too."""
    correlation: str | None = None


class Completion(NamedTuple):
    text: str
    prompt_tokens: int
    completion_tokens: int
    truncated: bool
    """It stopped at `max_tokens`, so it may not fit its schema."""
    model: str
    position: int
    """Of the event that records it."""


class Cancelled(WakelineError):
    """`Model.cancel` ended the request."""


class _Pending(NamedTuple):
    number: int
    request: Recorded
    deadline: int


class Model:
    """Threads may share one. Close it, or use it in a `with`, to end the replica that it may be hosting."""

    def __init__(self, session: Asker) -> None:
        self._session = session
        self._store, self._log = session.store, session.log
        self.settings = ModelSettings.of(self._store.root)
        self._id = os.urandom(6).hex()
        self._veil = Veil()
        self._lock = threading.Lock()
        self._queue = Queue.of(self._store, self._log)
        self._embedded: EmbeddedReplica | None = None

    def complete(
        self,
        messages: list[dict[str, str]],
        *,
        schema: dict[str, Any] | None = None,
        max_tokens: int = 1024,
        temperature: float = 0.0,
        timeout_seconds: float = 600.0,
        correlation: str | None = None,
    ) -> Completion:
        question = Question(messages, schema, max_tokens, temperature, timeout_seconds, correlation)
        ((_, result),) = self.complete_many([question])
        if isinstance(result, WakelineError):
            raise result
        return result

    def complete_many(
        self, questions: Iterable[Question], in_flight: int | None = None
    ) -> Generator[tuple[int, Completion | WakelineError]]:
        """Each question's number, from 0, with its completion or its failure, in the order in which they finish.

        At most `in_flight` are open at a time; by default, as many as the replicas take. Those that are open when the
        caller stops are cancelled.
        """
        in_flight = max(1, in_flight or self.settings.requests_in_flight * self._secure_replicas())
        unasked, pending = enumerate(questions), list[_Pending]()
        try:
            with self._log.listen() as listener:
                while True:
                    while len(pending) < in_flight and (following := next(unasked, None)):
                        self._secure_replicas()
                        try:
                            pending.append(self._ask(*following))
                        except WakelineError as error:
                            yield following[0], error
                    if not pending:
                        return
                    finished = [(each, outcome) for each in pending if (outcome := self._outcome(each))]
                    for each, outcome in finished:
                        pending.remove(each)
                        yield each.number, self._result(each, outcome)
                    if not finished:
                        self._secure_replicas()
                        listener.wait(LIVENESS_SECONDS)
        finally:
            for each in pending:
                self._settle(each.request.position, each.request.correlation, InferenceFailed("cancelled"))

    def cancel(self, correlation: str) -> int:
        """End the open requests with this correlation, whichever process made them. Returns how many there were."""
        with self._lock:
            requests = self._queue.catch_up(self._log).requests.values()
            positions = [request.position for request in requests if request.correlation == correlation]
        cancelled = InferenceFailed("cancelled")
        return sum(self._settle(position, correlation, cancelled).event == cancelled for position in positions)

    def close(self) -> None:
        with self._lock:
            if self._embedded:
                self._embedded.close()
            self._embedded = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ask(self, number: int, question: Question) -> _Pending:
        try:
            question = msgspec.convert(msgspec.structs.asdict(question), Question)
        except msgspec.ValidationError as error:
            raise WakelineError(f"a bad request to the model: {error}") from error
        if sum(len(text) for message in question.messages for text in message.values()) > PROMPT_CHARACTERS_MAX:
            raise WakelineError(f"a prompt holds at most {PROMPT_CHARACTERS_MAX:,} characters")
        prompt = self._veil.pack(Prompt(question.messages, question.schema))
        self._log.blobs.put([prompt])
        timeout_ms = round(question.timeout_seconds * 1000)
        event = InferenceRequested(
            prompt.hash,
            self.settings.pool,
            self._id,
            question.max_tokens,
            question.temperature,
            timeout_ms,
            self._veil.public_key,
        )
        (request,) = self._log.append([(STREAM, event)], actor=self._session.actor, correlation=question.correlation)
        return _Pending(number, request, request.time + timeout_ms * NS_PER_MS)

    def _outcome(self, pending: _Pending) -> Recorded | None:
        if found := self._log.find(outcome_key(pending.request.position)):
            return found[0]
        if time.time_ns() >= pending.deadline:
            return self._settle(pending.request.position, pending.request.correlation, InferenceFailed("timeout"))
        return None

    def _settle(self, request: int, correlation: str | None, failure: InferenceFailed) -> Recorded:
        """Returns the request's one outcome, which is another if that came first."""
        actor, key = self._session.actor, outcome_key(request)
        return self._log.append([(STREAM, failure)], actor=actor, cause=request, correlation=correlation, key=key)[0]

    def _result(self, pending: _Pending, outcome: Recorded) -> Completion | WakelineError:
        match event := outcome.event:
            case InferenceCompleted():
                if (text := get_prose(self._log.blobs, event.sealed or event.reply)) == ERASED:
                    return WakelineError("the model's reply has been erased")
                text = self._veil.unseal(text) if event.sealed else text
                tokens = event.prompt_tokens, event.completion_tokens
                return Completion(self._veil.restore(text), *tokens, event.truncated, event.model, outcome.position)
            case InferenceFailed("cancelled"):
                return Cancelled("the request to the model was cancelled")
            case InferenceFailed("error", detail):
                return WakelineError(get_prose(self._log.blobs, detail))
        return WakelineError(f"the model did not answer within {(pending.deadline - pending.request.time) / 1e9:g} s")

    def _secure_replicas(self) -> int:
        """See to it that a replica will answer, or raise why none can. Returns how many there are."""
        if not self.settings.is_set:
            raise WakelineError(NO_MODEL)
        with self._lock:
            on_ray = replicas_on_ray(self._store, self._queue.catch_up(self._log))
            if not on_ray:
                end_replicas_on_ray(self._log, self._queue)
            ours = [state for state in on_ray if state.plan.pool == self.settings.pool]
            if not self.settings.endpoint:
                if working := sum(not state.failure for state in ours):
                    return working
                if ours:
                    raise WakelineError(get_prose(self._log.blobs, ours[0].failure))
                start = RESTART if on_ray else "`wakeline up` starts them"
                raise WakelineError(f"no replica serves {self.settings.name}; {start}")
            if not any(state.is_running(time.time_ns()) for state in ours):
                self._host()
            return max(1, len(ours))

    def _host(self) -> None:
        if self._embedded and not self._embedded.is_running:
            ended, self._embedded = self._embedded, None
            ended.close()
            if ended.failure:
                raise WakelineError(f"the inference actor failed: {ended.failure}") from ended.failure
        self._embedded = self._embedded or EmbeddedReplica(self._store, self._log, self.settings, self._id)
