"""The OpenAI-compatible HTTP that vLLM, llama.cpp and Ollama all speak."""

import asyncio
import ipaddress
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager, suppress
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

import httpx2
import msgspec

from ...errors import WakelineError
from ...kernels.redaction import REDACTED, redact
from ...workspace.model_settings import VARIABLES, ModelSettings
from .prompts import Prompt

CONNECT_SECONDS = 10
RETRY_SECONDS = (0.2, 1.0, 3.0)
PASSING_STATUSES = (429, 502, 503, 504)
QUOTED_CHARACTERS_MAX = 400

Body = TypeVar("Body")


class Unreachable(WakelineError):
    """The server did not take the request, through no fault of the request."""


class Reply(NamedTuple):
    model: str
    text: str
    prompt_tokens: int
    completion_tokens: int
    truncated: bool


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Completion(msgspec.Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


class _Model(msgspec.Struct):
    id: str


class _Models(msgspec.Struct):
    data: list[_Model] | None = None


class Endpoint:
    def __init__(self, http: httpx2.AsyncClient, place: str, model: str, key: str = "") -> None:
        self._http = http
        self._place = place
        self._model = model
        self._key = key

    async def ended(self) -> str:
        """Returns why, once the server is gone for good. Only one that we started can be."""
        return await asyncio.Future[str]()

    async def complete(self, prompt: Prompt, max_tokens: int, temperature: float) -> Reply:
        """Cancelling this closes the connection, which is what makes a server stop generating."""
        self._model = self._model or await self._only_model()
        body = {"model": self._model, "messages": prompt.messages, "max_tokens": max_tokens, "temperature": temperature}
        if prompt.schema is not None:
            body["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": prompt.schema}}
        completion = await self._call("POST", "chat/completions", _Completion, body)
        if not completion.choices:
            raise WakelineError(f"{self._place} sent a reply with no choices")
        choice, usage = completion.choices[0], completion.usage or _Usage()
        text, truncated = choice.message.content or "", choice.finish_reason == "length"
        return Reply(self._model, text, usage.prompt_tokens, usage.completion_tokens, truncated)

    async def _only_model(self) -> str:
        names = [model.id for model in (await self._call("GET", "models", _Models)).data or ()]
        if len(names) != 1:
            served = f"serves {', '.join(names[:20])}" if names else "lists no model"
            raise WakelineError(f"{self._place} {served}; choose one with `wakeline model --name NAME`")
        return names[0]

    async def _call(self, method: str, path: str, kind: type[Body], body: dict[str, Any] | None = None) -> Body:
        for pause in RETRY_SECONDS:
            with suppress(Unreachable):
                return await self._call_once(method, path, kind, body)
            await asyncio.sleep(pause)
        return await self._call_once(method, path, kind, body)

    async def _call_once(self, method: str, path: str, kind: type[Body], body: dict[str, Any] | None) -> Body:
        try:
            response = await self._http.request(method, path, json=body)
        except httpx2.RequestError as error:
            raise Unreachable(f"{self._place} does not answer: {self._quoted(str(error) or repr(error))}") from error
        if not response.is_success:
            hint = f"; its key goes in {VARIABLES['key']}" if response.status_code == 401 else ""
            failure = Unreachable if response.status_code in PASSING_STATUSES else WakelineError
            raise failure(f"{self._place} answered {response.status_code}: {self._quoted(response.text)}{hint}")
        try:
            # A reply that was cut at its limit may end inside a character.
            return msgspec.json.decode(response.content.decode(errors="replace"), type=kind)
        except msgspec.DecodeError as error:
            raise WakelineError(f"{self._place} is not OpenAI-compatible: {error}") from error

    def _quoted(self, text: str) -> str:
        """A server may echo the key. The cut comes last, or it could leave half a secret."""
        return " ".join(redact(text.replace(self._key, REDACTED) if self._key else text).split())[
            :QUOTED_CHARACTERS_MAX
        ]


def client(base_url: str, **options: Any) -> httpx2.AsyncClient:
    """With no limit on reading: a request's own deadline ends it."""
    return httpx2.AsyncClient(base_url=base_url, timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS), **options)


@asynccontextmanager
async def named_endpoint(settings: ModelSettings) -> AsyncGenerator[Endpoint]:
    async with client(
        settings.endpoint,
        headers={"Authorization": f"Bearer {settings.key}"} if settings.key else {},
        limits=httpx2.Limits(max_connections=settings.requests_in_flight),
        # A proxy in the environment would carry prompts off the machine, and could not reach its loopback.
        trust_env=not _is_this_machine(urlsplit(settings.endpoint).hostname or ""),
    ) as http:
        yield Endpoint(http, f"the model server at {settings.endpoint}", settings.name, settings.key)


def _is_this_machine(host: str) -> bool:
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        return (getattr(address, "ipv4_mapped", None) or address).is_loopback or address.is_unspecified
    return host.rstrip(".").rpartition(".")[2] == "localhost"
