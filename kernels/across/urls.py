"""Whether the URL of a client's call is one that a route serves."""

import re

import msgspec

from ..routing import ANY

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
HOLE = "\0"
"""Stands in a string for a part that is computed."""

_REST = "\1"
_AUTHORITY = re.compile(rf"(?:[a-z{HOLE}]+:)?//([^/]*)")
_REST_PARAMETER = re.compile(r"<path:\w+>|\{\w+(?::path|\.\.\.|:\.[*+])\}|\{\*\w+\}|\*\w*$|\(\?P<\w+>\.[*+]\)")
_PARAMETER = re.compile(r"\((?:[^()]|\([^()]*\))*\)|<[^>]*>|\$?\{(?:[^{}]|\{[^{}]*\})*\}|(?<=/):\w+\??|\[\w+\]|\*")


class Url(msgspec.Struct, array_like=True, frozen=True):
    host: str
    segments: tuple[str, ...]
    has_base: bool
    """Whether something unknown comes first, which may hold a part of the path."""


def client_url(text: str) -> Url | None:
    """None unless some segment is literal."""
    text = re.sub(r"\{\w*\}", HOLE, re.split("[?#]", text)[0])
    authority = _AUTHORITY.match(text)
    path = text[authority.end() :] if authority else text.lstrip(HOLE)
    # What is computed at the very end, with no slash before it, is nearly always the query.
    segments = tuple(filter(None, re.sub(rf"(?<=\w){HOLE}+$", "", path).split("/")))
    if not any(map(_is_literal, segments)) or re.search(r"\s", path) or ("/" not in text and not authority):
        return None
    return Url(authority[1] if authority else "", segments, not authority and text.startswith(HOLE))


def route_segments(url: str) -> tuple[str, ...]:
    plain = _PARAMETER.sub(HOLE, _REST_PARAMETER.sub(_REST, url))
    return tuple(filter(None, re.sub(r"[\^$\\?]", "", plain).split("/")))


def takes_method(route: str, call: str) -> bool:
    return ANY in (route, call) or route == call or (route, call) == ("GET", "HEAD")


def fit(route: tuple[str, ...], call: tuple[str, ...]) -> int:
    """How many literal segments of the route the call has; 0 if it does not match. The best fit serves the call."""
    if route and route[-1] == _REST and len(call) >= len(route):
        route, call = route[:-1], call[: len(route) - 1]
    if len(route) != len(call) or not all(map(_takes, route, call)):
        return 0
    return sum(map(_is_literal, route))


def fit_under_base(route: tuple[str, ...], call: tuple[str, ...]) -> int:
    """As `fit`, if the call's unknown base holds the start of the route, as `/api/v1` may be."""
    start = len(route) - len(call)
    is_prefix = start > 0 and all(map(_is_literal, route[:start]))
    return fit(route[start:], call) if is_prefix and _is_literal(route[start]) else 0


def is_public(host: str) -> bool:
    name = host.rpartition("@")[2].partition(":")[0]
    is_private = re.search(rf"{HOLE}|^[\d.]+$|\.(local|localhost|internal|svc|lan|test|consul)$", name)
    return "." in name and not is_private


def _is_literal(segment: str) -> bool:
    return bool(re.search(r"\w", segment))


def _takes(route: str, call: str) -> bool:
    """A computed segment may be a parameter's value, but is not guessed to be a literal."""
    if HOLE not in route and _REST not in route:
        return route == call
    return re.fullmatch(".+".join(map(re.escape, re.split(f"[{HOLE}{_REST}]+", route))), call) is not None
