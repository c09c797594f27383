"""Events about what code is for. The model's words are kept by content, and a person's by symbol."""

from .event import Event
from .memory import Anchor


def intent_stream(repository: str) -> str:
    return f"intent/{repository}"


class IntentWritten(Event, frozen=True):
    """A reply that fits its schema: the intent of some code, or a judgement of its drift."""

    key: str
    """Stands for what was asked about, wherever that lies."""
    reply: bytes
    """The hash of a prose blob, which holds JSON."""
    model: str
    prompt_tokens: int
    completion_tokens: int


class IntentFailed(Event, frozen=True):
    """No attempt fitted the schema."""

    key: str
    reason: bytes
    model: str
    prompt_tokens: int
    completion_tokens: int


class IntentPlaced(Event, frozen=True):
    """Once the code here has changed, this is the intent that it has outlived."""

    path: str
    """A folder's ends in a slash."""
    symbol: str
    key: str


class ClauseKept(Event, frozen=True):
    """A clause that a person wrote, edited, pinned or rejected. It replaces the one with this id."""

    id: str
    about: Anchor
    key: str
    """Of the code as it was then."""
    kind: str
    text: bytes | None
    """None if the model's clause is rejected."""
    author: str
    by_model: bool
    replaces: bytes | None = None
    """The model's wording, which is no longer shown."""
    pinned_by: str = ""
    check: bytes | None = None
    """A shell command."""


class ClauseReleased(Event, frozen=True):
    id: str


class SpecLinked(Event, frozen=True):
    id: str
    about: Anchor
    section: Anchor


class SpecUnlinked(Event, frozen=True):
    id: str
