"""Events that tie edits to the commits that carry them. Folding may not read git, so what git says is logged."""

import msgspec

from .event import Event


def commits_stream(repository: str) -> str:
    return f"commits/{repository}"


class LinkRequested(Event, frozen=True):
    """A request to the indexer, to examine the commits that this checkout can see."""

    checkout: str


class Carrier(msgspec.Struct, frozen=True, omit_defaults=True):
    """A commit that has been examined."""

    commit: str
    time: int
    """When it was committed, in nanoseconds since 1970."""
    edits: tuple[tuple[int, str, str], ...] = ()
    """For each file of an edit that it carries: the edit's position, the path then, and the path in the commit."""
    caption: bytes | None = None
    """Prose, if it carries any: its author on one line, and its subject on the next."""


class CommitsLinked(Event, frozen=True):
    repository: str
    commits: tuple[Carrier, ...]
