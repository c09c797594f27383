"""Requests to the geometry actor, and summaries of what it found. The arrays are a view, made again at need."""

from typing import Literal

import msgspec

from .event import Event

Measure = Literal["ollivier", "forman", "barcodes", "embedding"]


class Scope(msgspec.Struct, frozen=True):
    """Which graph of a checkout."""

    level: Literal["calls", "files", "modules"] = "calls"
    tests: bool = False
    vendored: bool = False
    kinds: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    folder_depth: int = 0


class Recipe(msgspec.Struct, frozen=True):
    """What to measure, and how. Only Ollivier's curvature reads `stay` and `cap`."""

    measure: Measure = "ollivier"
    scope: Scope = Scope()
    stay: float = 0.5
    cap: int = 64


class GeometryRequested(Event, frozen=True):
    checkout: str
    recipe: Recipe


class GeometryMeasured(Event, frozen=True):
    """In the stream `geometry/<checkout>`."""

    checkout: str
    measure: Measure
    state: str
    """Names the files that it was measured on."""
    nodes: int
    edges: int
    figures: dict[str, float]
    """Of curvature: `mean`, `negative`, `capped`, `recomputed`. Of the others: `components`, and perhaps `loops`."""


def geometry_stream(checkout: str) -> str:
    return f"geometry/{checkout}"
