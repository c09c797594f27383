"""One request for a view: who asks, about which repository, and with which parameters."""

import time
from collections.abc import Callable, Collection
from typing import Concatenate, ParamSpec, TypeVar
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from ...errors import WakelineError
from ..answer import Row
from ..live.vantage import Vantage
from ..session import Session
from ..web.access import Access
from ..web.context import Context

DIGITS_MAX = 15

Result = TypeVar("Result")
Words = ParamSpec("Words")


class Visit:
    def __init__(self, context: Context, request: Request) -> None:
        self.context = context
        self.access: Access = request.state.access
        self.path = request.url.path
        self.given = dict(request.query_params)
        self.checkout = context.checkout(self.access, self.given.pop("repo", None) or None)
        self.vantage = context.vantage(self.access, self.checkout)
        self.name = context.known.name(self.checkout.repository)
        # A name reads better in an address, but two repositories may share one, and a worktree has none.
        is_named = context.checkout(self.access, self.name) == self.checkout
        self.repo = self.name if is_named else self.checkout.id
        self.now = time.time_ns()
        self.head = context.log.head

    def url(self, path: str, /, **parameters: object) -> str:
        """It names the repository, so that it means the same to whoever is sent it."""
        given = {name: value for name, value in parameters.items() if value not in (None, "")}
        return f"{path}?{urlencode({'repo': self.repo} | given, safe='/:', errors='backslashreplace')}"

    def symbol_url(self, row: Row) -> str:
        """By name, which an edit above it does not change. Code outside any symbol leads to its file."""
        if not row["symbol"] or row["symbol"].startswith("<module"):
            return self.url("/file", path=row["path"])
        return self.url("/symbol", symbol=f"{row['path']}::{row['symbol']}")

    def here(self, /, **changed: object) -> str:
        return self.url(self.path, **self.given | changed)

    def repositories(self) -> list[tuple[str, str]]:
        """The id and the name of each that the visitor may see."""
        known = self.context.known
        return sorted(
            ((id, known.name(id)) for id in known.remotes if self.access.allows(id)), key=lambda each: each[1]
        )

    def text(self, name: str) -> str:
        return self.given.get(name, "").strip()

    def number(self, name: str) -> int | None:
        if (typed := self.text(name)) and not (typed.isascii() and typed.isdigit() and len(typed) <= DIGITS_MAX):
            raise WakelineError(f"{name} is a whole number of up to {DIGITS_MAX} digits, not {typed[:40]!r}")
        return int(typed) if typed else None

    def choice(self, name: str, choices: Collection[str]) -> str:
        """The first is the default."""
        if (typed := self.text(name).lower()) and typed not in choices:
            raise WakelineError(f"{name} is one of {', '.join(choices)}, not {typed[:40]!r}")
        return typed or next(iter(choices))

    async def read(
        self, rows: Callable[Concatenate[Vantage, Words], Result], *words: Words.args, **options: Words.kwargs
    ) -> Result:
        """From the log and its views, which waits for no index."""
        return await run_in_threadpool(rows, self.vantage, *words, **options)

    async def ask(self, question: Callable[[Session], Result]) -> Result:
        """About the code as it is now."""
        return await self.context.ask(self.access, self.checkout, question)

    async def ask_slowly(self, question: Callable[[Session], Result]) -> Result:
        return await self.context.ask(self.access, self.checkout, question, lane="slow")

    async def ask_without_graph(self, question: Callable[[Session], Result]) -> Result:
        return await self.context.ask(self.access, self.checkout, question, needs_graph=False, lane="log")
