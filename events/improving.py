"""Events about attempts to improve a function. The ranking learns from them."""

from typing import Literal

from .event import Event

Mode = Literal["speed", "defensive"]


def attempts_stream(repository: str) -> str:
    return f"improving/{repository}"


class ImprovementAttempted(Event, frozen=True):
    """The outcome of one attempt, in `attempts_stream(repository)`."""

    repository: str
    path: str
    symbol: str
    """Its qualified name."""
    mode: Mode
    run: str
    rejection: str | None = None
    """None if the result was kept. Otherwise a fixed word for the reason, such as `slower`, and never free text."""

    @property
    def is_kept(self) -> bool:
        return self.rejection is None
