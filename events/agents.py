"""Events about agents and their mail. A subagent's id is its parent's, a slash, and its own part."""

from .event import Event

AGENTS = "agents"
ACTIVITY = "activity"
BINDINGS = "bindings"
COORDINATOR = "coordinator"
"""Also the mailbox that hears of every denial and violation."""

WORKING, IDLE, CLEARED, ENDED = "working", "idle", "cleared", "ended"


def agent_stream(agent: str) -> str:
    return f"agent/{agent}"


def description_stream(agent: str) -> str:
    return f"description/{agent}"


def mail_stream(agent: str) -> str:
    return f"mail/{agent}"


def cursor_stream(agent: str) -> str:
    return f"mail-cursor/{agent}"


class ActivityReported(Event, frozen=True):
    """A request, in the stream `activity`: its actor is now in this state."""

    state: str
    checkout: str | None
    host: str = ""
    host_process: int = 0
    continues: bool = False
    """It takes over from the session that this host has just cleared."""


class AgentJoined(Event, frozen=True):
    """In the stream `agents`, once for each."""

    agent: str


class AgentSeen(Event, frozen=True):
    """In the agent's own stream: a change of state, or a heartbeat."""

    state: str
    checkout: str | None
    host: str = ""
    host_process: int = 0
    successor: str | None = None
    """The agent that has taken over its claims and its mail."""


class AgentDescribed(Event, frozen=True):
    """In the agent's description stream, whenever one of these changes. An empty one was not reported."""

    user: str
    """The account that runs it, on this machine."""
    machine: str
    host: str = ""
    model: str = ""


class CallBound(Event, frozen=True):
    """In the stream `bindings`. Its actor is about to call Wakeline in these ways, and no call names the caller."""

    call: str
    fingerprints: tuple[str, ...]
    """Empty once the call is over."""
    root: bytes = b""
    """That of the checkout in which the agent works."""
    host_process: int = 0


class MailPosted(Event, frozen=True):
    """A request. A hand-off also passes the sender's claims to the recipient."""

    to: str
    kind: str
    text: bytes


class MailSent(Event, frozen=True):
    """In the recipient's stream, where its version is its number."""

    sender: str
    kind: str
    """message, handoff (whose text is JSON), denial, violation, override or change."""
    text: bytes
    topic: str = ""
    """The same for notices that say the same, which are sent once."""


class MailCursorMoved(Event, frozen=True):
    """The numbers up to which a hook has shown the mail, and the agent has acknowledged it."""

    shown: int
    acknowledged: int
