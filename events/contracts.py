"""Events about what a repository's code is held to."""

from .event import Event


def contracts_stream(repository: str) -> str:
    return f"contracts/{repository}"


class ContractPinned(Event, frozen=True):
    """It replaces an earlier pin of the same symbol."""

    path: str
    symbol: str
    promise: bytes
    """The hash of a prose blob, which holds the promise as JSON."""


class ContractUnpinned(Event, frozen=True):
    path: str
    symbol: str


class FindingsAccepted(Event, frozen=True):
    """They fail `verify` no longer, for as long as the decision stands."""

    decision: str
    findings: tuple[str, ...]
