"""Three panels that follow the log: the feed, the code's heat, and coordination."""

import threading
import time
from collections.abc import Iterable
from typing import ClassVar, NamedTuple, TypeVar

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.screen import ModalScreen
from textual.widgets import Footer, OptionList, Static
from textual.widgets.option_list import Option

from ...errors import WakelineError
from ...workspace.store import Store
from ..answer import counted, printable, visible
from ..live.coordination import coordination
from ..live.feed import GROUPS, feed
from ..live.following import follow_head
from ..live.heat import WINDOWS, heat, since
from ..live.vantage import Vantage
from .lines import Line, coordination_lines, feed_lines, heat_lines

GAP_SECONDS = 0.2
"""However fast the log grows, the panels are drawn no more often than this."""
CLOCK_SECONDS = 30
"""Ages change, and claims lapse, with no event."""
FEED_ROWS = 100
WIDE_COLUMNS = 110
_EMPTY = {
    "feed": "Nothing yet. Run `wakeline setup claude` (or codex, gemini, cursor), and start a session.",
    "heat": "No agent has edited a file in this period. `w` widens it.",
    "team": "No agent has worked here yet.",
}

Choice = TypeVar("Choice")


class Listing(NamedTuple):
    title: str
    lines: list[Line]


class Panel(OptionList):
    def __init__(self, id: str) -> None:
        super().__init__(id=id, markup=False)
        self._empty = _EMPTY[id]
        self.listing = Listing("", [])

    def show(self, listing: Listing) -> None:
        if listing == self.listing:
            return
        # A cursor at the top follows the news; one that the reader has moved stays on its line.
        kept = self.listing.lines[self.highlighted].key if self.highlighted else None
        self.listing, self.border_title = listing, Content(printable(listing.title))
        options = [Option(Content.from_rich_text(each.text)) for each in listing.lines]
        self.set_options(options or [Option(Content(self._empty), disabled=True)])
        self.set_class(not options, "empty")
        if options:
            self.highlighted = next((index for index, each in enumerate(listing.lines) if each.key == kept), 0)


class Detail(ModalScreen[None]):
    """One line, unabridged."""

    BINDINGS: ClassVar[list[BindingType]] = [("escape,enter,q", "dismiss", "Close")]

    def __init__(self, line: Line) -> None:
        super().__init__()
        self._line = line

    def compose(self) -> ComposeResult:
        with VerticalScroll():
            yield Static(Text("\n").join([self._line.text, *(Text(visible(each)) for each in self._line.more)]))
        yield Footer()


class Watch(App[None]):
    TITLE = "Wakeline"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (WIDE_COLUMNS, "wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        ("f", "next_group", "Filter the feed"),
        ("w", "next_window", "Period of the heat"),
        ("t", "toggle_dark", "Light or dark"),
        ("q", "quit", "Quit"),
    ]
    CSS = """
    Panel { height: 1fr; max-height: 100%; border: round $panel-lighten-2; border-title-color: $text; }
    Panel { background: $background; text-wrap: nowrap; text-overflow: ellipsis; }
    Panel:focus { border: round $primary; }
    Panel.empty { text-wrap: wrap; }
    Panel > .option-list--option-highlighted, Panel:focus > .option-list--option-highlighted { text-style: none; }
    Panel > .option-list--option-highlighted { background: transparent; }
    Panel:focus > .option-list--option-highlighted { background: $primary 25%; }
    #_default.wide { layout: grid; grid-size: 2; grid-columns: 3fr 2fr; }
    .wide #feed { row-span: 2; }
    Detail { align: center middle; }
    Detail VerticalScroll { width: 90%; height: auto; max-height: 80%; padding: 1 2; border: round $primary; }
    """

    class Gathered(Message):
        def __init__(self, listings: dict[str, Listing]) -> None:
            super().__init__()
            self.listings = listings

    def __init__(self, vantage: Vantage, name: str, root: str) -> None:
        super().__init__()
        self._vantage, self._repository_name, self._root = vantage, name, root
        self._group, self._window = "all", next(iter(WINDOWS))
        self._panels = {id: Panel(id) for id in _EMPTY}
        self._is_due = threading.Event()
        self._is_over = False

    def compose(self) -> ComposeResult:
        yield from (self._panels[id] for id in ("feed", "team", "heat"))
        yield Footer()

    def on_mount(self) -> None:
        # Daemons, so that leaving waits neither for news nor for the first fold of a long log.
        for work in (self._follow, self._gather):
            threading.Thread(target=work, daemon=True).start()

    def on_unmount(self) -> None:
        self._is_over = True
        self._is_due.set()

    def on_watch_gathered(self, message: Gathered) -> None:
        for id, listing in message.listings.items():
            self._panels[id].show(listing)

    def on_option_list_option_selected(self, message: OptionList.OptionSelected) -> None:
        self.push_screen(Detail(self._panels[message.option_list.id or ""].listing.lines[message.option_index]))

    def action_next_group(self) -> None:
        self._group = _after(self._group, ["all", *GROUPS])
        self._is_due.set()

    def action_next_window(self) -> None:
        self._window = _after(self._window, WINDOWS)
        self._is_due.set()

    def _follow(self) -> None:
        follow_head(self._vantage.log, self._is_due.set, lambda: self._is_over)

    def _gather(self) -> None:
        while not self._is_over:
            self._is_due.clear()
            try:
                listings = self._listings(time.time_ns())
            except (WakelineError, OSError) as error:
                listings = {"feed": Listing("Feed: stopped", [Line("error", Text(printable(str(error)), "red"))])}
            self.post_message(self.Gathered(listings))
            time.sleep(GAP_SECONDS)
            self._is_due.wait(CLOCK_SECONDS)

    def _listings(self, now: int) -> dict[str, Listing]:
        if self._vantage.store.is_outdated:
            self._vantage = self._vantage._replace(store=Store.locate(str(self._vantage.store.root)))
        group, window, root = self._group, self._window, self._root
        rows = feed(self._vantage, GROUPS.get(group, ()), limit=FEED_ROWS)
        found, team = heat(self._vantage, since(window, now)), coordination(self._vantage, now)
        return {
            "feed": Listing(f"Feed of {self._repository_name}: {group}", feed_lines(rows, root, now)),
            "heat": Listing(f"Code heat, {window}: {counted(found.edits, 'edit')}", heat_lines(found)),
            "team": Listing("Coordination", coordination_lines(team, root, now)),
        }


def _after(current: Choice, choices: Iterable[Choice]) -> Choice:
    every = list(choices)
    return every[(every.index(current) + 1) % len(every)]
