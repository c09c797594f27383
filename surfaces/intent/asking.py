"""Asks the model until its reply fits a schema, and logs each outcome as it comes, so that a kill loses no other."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from typing import Any, NamedTuple

import msgspec

from ...errors import WakelineError
from ...events.intent import IntentFailed, IntentWritten
from ...events.prose import put_prose
from ...kernels.intent import prompts
from ...kernels.intent.replies import PURPOSE, intent_schema, read_intent
from ...projections.intent.specification import Specification
from ...projections.intent.units import Unit
from ..inference import Completion, Model, Question
from ..session import Session
from .opening import record

TEMPERATURES = (0.0, 0.3, 0.6)
"""One for each attempt. At 0 again, the model would make the same mistake."""
REPLY_TOKENS_MAX = 1024
REQUEST_SECONDS = 1800.0
FAULT_CHARACTERS_MAX = 300


class Ask(NamedTuple):
    key: str
    messages: prompts.Messages
    schema: dict[str, Any]
    read: Callable[[str], msgspec.Struct]


class Cost(msgspec.Struct):
    requests: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def add(self, completion: Completion) -> None:
        self.requests += 1
        self.prompt_tokens += completion.prompt_tokens
        self.completion_tokens += completion.completion_tokens

    def __str__(self) -> str:
        return f"{self.requests:,} requests, {self.prompt_tokens:,} tokens in and {self.completion_tokens:,} out"


class Asker:
    def __init__(self, session: Session, spec: Specification, model: Model, deadline: float = float("inf")) -> None:
        """`deadline` is a reading of `time.monotonic`."""
        self._session, self._spec, self._model, self._deadline = session, spec, model, deadline
        self.cost = Cost()

    def outcomes(self, asks: Iterable[Ask]) -> Generator[tuple[str, WakelineError | None]]:
        """Each key, once it is logged as written or failed; or with the server's error, which is not logged."""
        pending: Iterable[tuple[Ask, str, Cost]] = ((ask, "", Cost()) for ask in asks)
        for temperature in TEMPERATURES:
            sent: list[tuple[Ask, Cost]] = []
            again = []
            with closing(self._model.complete_many(self._questions(pending, temperature, sent))) as results:
                for number, result in results:
                    ask, cost = sent[number]
                    if isinstance(result, WakelineError):
                        yield ask.key, result
                    elif fault := self._settle(ask, result, cost, temperature == TEMPERATURES[-1]):
                        again.append((ask, fault, cost))
                    else:
                        yield ask.key, None
            if not (pending := again):
                return

    def _questions(
        self, pending: Iterable[tuple[Ask, str, Cost]], temperature: float, sent: list[tuple[Ask, Cost]]
    ) -> Iterator[Question]:
        for ask, fault, cost in pending:
            if (left := min(self._deadline - time.monotonic(), REQUEST_SECONDS)) <= 0:
                return
            sent.append((ask, cost))
            messages = prompts.correcting(ask.messages, fault) if fault else ask.messages
            yield Question(messages, ask.schema, REPLY_TOKENS_MAX, temperature, left)

    def _settle(self, ask: Ask, completion: Completion, cost: Cost, is_last: bool) -> str:
        """Returns the reply's fault, if it is to be asked for again."""
        cost.add(completion)
        self.cost.add(completion)
        try:
            kind, text = IntentWritten, msgspec.json.encode(ask.read(completion.text)).decode()
        except (ValueError, RecursionError) as error:
            kind, text = IntentFailed, "it was too long" if completion.truncated else str(error)[:FAULT_CHARACTERS_MAX]
            if not is_last:
                return text
        blob = put_prose(self._session.log.blobs, text)
        event = kind(ask.key, blob, completion.model, cost.prompt_tokens, cost.completion_tokens)
        record(self._session, self._spec, [event])
        return ""


def intent_ask(spec: Specification, unit: Unit) -> Ask:
    def told(part: Unit) -> str:
        purposes = [each.text for each in spec.clauses(part) if each.kind == PURPOSE and not each.stale]
        return ": ".join([f"{part.kind} {part.name}", *purposes[:1]])

    messages = prompts.describing(unit.title, unit.code, list(map(told, unit.parts)))
    return Ask(unit.key, messages, intent_schema(), read_intent)
