"""Events about checkpoints and their keys. They are a record only: trust never comes from the log being checked."""

from .event import Event

SIGNING = "signing"
ADOPTED, TRUSTED, REVOKED = "adopted", "trusted", "revoked"


class CheckpointRequested(Event, frozen=True):
    """A request to the memory actor, to write a checkpoint where the store's settings say."""


class CheckpointWritten(Event, frozen=True):
    size: int
    root: bytes
    key: str


class KeyChanged(Event, frozen=True):
    key: str
    """A verifier key."""
    change: str
    """adopted, in place of an earlier signing key; trusted; or revoked."""


class LogRestored(Event, frozen=True):
    """The events before this one came from a backup. Any that followed them in the original are lost."""
