"""One replica of the inference actor. The same class runs in a thread of the asker, and on Ray.

Unlike the other actors it has many requests in hand at once, and it knows the log only through a gateway.
"""

import asyncio
import os
import socket
from collections.abc import Sequence

import msgspec

from ...errors import WakelineError, reason_of
from ...events.blobs import Packed
from ...events.inference import InferenceCompleted, InferenceFailed, InferenceStarted, ReplicaReported, outcome_key
from ...events.prose import ERASED, pack_prose
from ...projections.inference import OpenRequest, Queue
from ...workspace.model_settings import ModelSettings
from .endpoint import Endpoint, named_endpoint
from .gateway import Gateway
from .prompts import Prompt, pack_reply
from .vllm import served_by_vllm

ATTEMPTS_MAX = 5
LEASE_SECONDS = 60.0
WAIT_SECONDS = 1.0
"""Leases and deadlines pass without an event, so the replica looks again this often."""


class Replica:
    _endpoint: Endpoint
    _tasks: asyncio.TaskGroup

    def __init__(
        self,
        name: str,
        gateway: Gateway,
        queue: Queue,
        settings: ModelSettings,
        gpus: Sequence[str] = (),
        lease_seconds: float = LEASE_SECONDS,
    ) -> None:
        """`queue` is as of some moment after this replica was planned."""
        self._name = name
        self._gateway = gateway
        self._queue = queue
        self._settings = settings
        self._gpus = list(gpus)
        self._lease_seconds = lease_seconds
        self._ready = False
        self._server_gone = False
        self._reporting = asyncio.Lock()
        self._in_flight: dict[int, asyncio.Task[None]] = {}

    def serve(self) -> None:
        """Returns once the log says that it has ended or been replaced. Raises if its server fails."""
        try:
            asyncio.run(self._serve())
        except BaseExceptionGroup as group:
            raise group.exceptions[0] from None

    async def _serve(self) -> None:
        async with asyncio.TaskGroup() as self._tasks:
            await self._report()
            server = self._tasks.create_task(self._keep_server())
            await self._follow()
            for task in (*self._in_flight.values(), server):
                task.cancel()

    async def _keep_server(self) -> None:
        server = served_by_vllm(self._settings, len(self._gpus)) if self._gpus else named_endpoint(self._settings)
        async with server as self._endpoint:
            try:
                self._ready = True
                await self._report()
                raise WakelineError(await self._endpoint.ended())
            finally:
                self._server_gone = True

    async def _report(self) -> None:
        async with self._reporting:
            lease_ms = int(self._lease_seconds * 1000)
            report = ReplicaReported(self._name, socket.gethostname(), os.getpid(), self._gpus, self._ready, lease_ms)
            await asyncio.to_thread(self._gateway.append, report)

    async def _follow(self) -> None:
        queue = self._queue
        while self._name in queue.replicas:
            events, now = await asyncio.to_thread(self._gateway.read, queue.version, WAIT_SECONDS)
            for recorded in events:
                queue.apply(recorded)
                queue.version = recorded.version
            if (state := queue.replicas.get(self._name)) and state.expires - now < self._lease_seconds * 1e9 / 2:
                await self._report()
            for position in self._in_flight.keys() - queue.requests.keys():
                self._in_flight.pop(position).cancel()
            for request in queue.share_of(self._name, now, self._settings.requests_in_flight - len(self._in_flight)):
                if request.position not in self._in_flight and await self._take(request):
                    self._in_flight[request.position] = self._tasks.create_task(self._answer(request, now))

    async def _take(self, request: OpenRequest) -> bool:
        started = InferenceStarted(self._name, request.attempts + 1)
        key = f"{outcome_key(request.position)}/attempt/{started.attempt}"
        first = await asyncio.to_thread(self._gateway.append, started, (), request.position, key)
        if first.event != started:
            return False
        request.replica, request.attempts = self._name, started.attempt
        return True

    async def _answer(self, request: OpenRequest, now: int) -> None:
        try:
            async with asyncio.timeout((request.deadline - now) / 1e9):
                outcome, blobs = await self._complete(request)
        except TimeoutError:
            outcome, blobs = InferenceFailed("timeout"), []
        except Exception as error:
            if self._server_gone:
                # The client closes before the requests are cancelled. They stay open for the next replica.
                return
            # A bug must cost one request, not the replica and its loaded model.
            detail = pack_prose(reason_of(error))
            outcome, blobs = InferenceFailed("error", detail.hash), [detail]
        await asyncio.to_thread(self._gateway.append, outcome, blobs, request.position, outcome_key(request.position))

    async def _complete(self, request: OpenRequest) -> tuple[InferenceCompleted, list[Packed]]:
        if request.attempts > ATTEMPTS_MAX:
            raise WakelineError(f"{ATTEMPTS_MAX} replicas died or stalled on this request")
        text = await asyncio.to_thread(self._gateway.read_prompt, request.position)
        if text == ERASED:
            raise WakelineError("the prompt has been erased")
        asked = request.asked
        reply = await self._endpoint.complete(
            msgspec.json.decode(text, type=Prompt), asked.max_tokens, asked.temperature
        )
        redacted, sealed = pack_reply(reply.text, asked.public_key)
        completed = InferenceCompleted(
            self._name,
            reply.model,
            redacted.hash,
            sealed and sealed.hash,
            reply.prompt_tokens,
            reply.completion_tokens,
            reply.truncated,
        )
        return completed, [redacted, sealed] if sealed else [redacted]
