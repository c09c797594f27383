"""Requests for a ranking, and the top of each that was made. The whole of it is a view, made again at need."""

from typing import Literal

import msgspec

from .event import Event

Method = Literal["network", "formula"]


class RankedFunction(msgspec.Struct, frozen=True, gc=False):
    path: str
    line: int
    symbol: str
    score: float
    reasons: tuple[str, ...]


class RankingRequested(Event, frozen=True):
    checkout: str


class RankingMade(Event, frozen=True):
    """In the stream `ranking/<checkout>`."""

    checkout: str
    state: str
    """Names the files, the commits and the attempts that it was made from."""
    commit: str | None
    method: Method
    functions: int
    top: tuple[RankedFunction, ...]


def ranking_stream(checkout: str) -> str:
    return f"ranking/{checkout}"
