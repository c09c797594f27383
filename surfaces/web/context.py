"""What every route shares: who is asking, the checkouts' threads, and news of the log."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from ...errors import NotFound
from ...events.log import Log
from ...projections.checkouts import STREAM, Checkout, Checkouts
from ...workspace.store import Store
from ..answer import Answer
from ..live.following import follow_head
from ..live.vantage import Vantage
from ..mcp.desk import Desks
from ..resident import Resident
from ..session import Session
from .access import Access

Result = TypeVar("Result")


class Context:
    """One for each server. Its methods are for the event loop's thread."""

    def __init__(self, store: Store, home: str | None = None) -> None:
        self.home = home
        """The id of the checkout in which the server was started."""
        self.log = Log.open(store.log_folder)
        self._store = store
        self._checkouts = Checkouts()
        self.desks = Desks(store.root)
        self._news = asyncio.Event()
        self._follower: threading.Thread | None = None
        self.is_closing = False

    @property
    def store(self) -> Store:
        if self._store.is_outdated:
            self._store = Store.locate(str(self._store.root))
        return self._store

    @property
    def known(self) -> Checkouts:
        """All of the store's, whoever asks."""
        if self._checkouts.version != self.log.stream_version(STREAM):
            self._checkouts = Checkouts.fold(self.log)
        return self._checkouts

    def checkouts(self, access: Access) -> list[Checkout]:
        """The server's own first, then the oldest. Those whose folders are gone come last."""
        known = self.known
        allowed = [each for each in known.all if access.allows(each.repository)]
        return sorted(allowed, key=lambda each: (known.is_gone(each.id), each.id != self.home))

    def checkout(self, access: Access, typed: str | None = None) -> Checkout:
        """By its id, or by its repository's id or name. One that is not allowed is one that does not exist."""
        for each in self.checkouts(access):
            if typed in (None, each.id, each.repository) or typed == self.known.name(each.repository):
                return each
        raise NotFound(f"no repository {typed[:80]!r} is served" if typed else "no repository is indexed yet")

    def present(self, checkout: Checkout) -> Checkout:
        if self.known.is_gone(checkout.id):
            raise NotFound("the folder of this checkout is gone; `wakeline index` in its new place finds it again")
        return checkout

    def vantage(self, access: Access, checkout: Checkout) -> Vantage:
        """For the functions of `surfaces.live`, which any thread may call."""
        return Vantage(self.store, self.log, checkout.repository, access.is_limited)

    async def ask(
        self,
        access: Access,
        checkout: Checkout,
        question: Callable[[Session], Result],
        *,
        needs_graph: bool = True,
        lane: str = "",
        agent: str | None = None,
    ) -> Result:
        """Run a question on the checkout's own thread, after indexing what changed if it `needs_graph`.

        A slow question names a `lane`, which is another thread, so that quick ones do not wait behind it.
        """
        desk, agent = self.desks.of(self.present(checkout).root, lane), agent or access.person
        results: list[Result] = []

        def confined(session: Session) -> Answer:
            session.is_confined = access.is_limited
            results.append(found := question(session))
            return found if isinstance(found, Answer) else Answer()

        def job(resident: Resident) -> Answer:
            return resident.ask(agent, confined) if needs_graph else confined(resident.session_of(agent))

        await asyncio.wrap_future(desk.submit(job))
        return results[-1]

    async def head_above(self, position: int, seconds: float) -> int:
        """The head of the log: as soon as it is above `position`, or after `seconds`, or when the server closes."""
        if self._follower is None:
            self._follower = threading.Thread(target=self._follow, args=[asyncio.get_running_loop()], daemon=True)
            self._follower.start()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self.log.head <= position and not self.is_closing:
                    await self._news.wait()
        return self.log.head

    def end_streams(self) -> None:
        self.is_closing = True
        self._announce()

    def _follow(self, loop: asyncio.AbstractEventLoop) -> None:
        # The loop may close while this thread waits.
        with suppress(RuntimeError):
            follow_head(self.log, lambda: loop.call_soon_threadsafe(self._announce), lambda: self.is_closing)

    def _announce(self) -> None:
        news, self._news = self._news, asyncio.Event()
        news.set()
