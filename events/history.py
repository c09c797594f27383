"""Events about a repository's commits. A fold may not read git, so what each commit holds is recorded here."""

import msgspec

from .event import Event

LOST = "it has been erased or pruned from the store"
"""Why a file of the past is skipped."""


class SweepRequested(Event, frozen=True):
    checkout: str
    wanted: bytes
    """The hash of a `Wanted`, in MessagePack."""


class Wanted(msgspec.Struct):
    recipe: str = ""
    settings: bytes = b""
    """The settings file for commits that have none of their own."""
    commits: list[str] = []
    """Oldest first."""
    sources: list[tuple[bytes, str]] = []
    """Stored sources that lack today's facts, each as the hash of its blob and the name of its language."""


class CommitSwept(Event, frozen=True):
    """In the stream `history/<repository>`. A later one for the same commit and recipe replaces it."""

    commit: str
    parents: tuple[str, ...]
    committed: int
    """Seconds since 1970, by the committer's clock."""
    words: bytes
    """Prose: the author's name, a line feed, and the message."""
    recipe: str
    """Stands for the extractors' versions, and for any settings that are not the commit's own."""
    base: int
    """The version, in this stream, of the event that `changes` apply to; 0 if they list the whole tree."""
    changes: bytes
    """The hash of an `indexing.Changes`."""
    parsed: int
    has_invalid_settings: bool = False
    absent_submodules: dict[str, str] = msgspec.field(default_factory=dict)
    """By path, the commit of each submodule that could not be read."""


def history_stream(repository: str) -> str:
    return f"history/{repository}"
