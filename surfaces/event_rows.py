"""An event as `log` and the HTTP API show it."""

from datetime import timedelta

from ..events.event import Recorded
from .answer import Row
from .times import EPOCH


def event_row(recorded: Recorded) -> Row:
    return {
        "position": recorded.position,
        "time": iso_time(recorded.time),
        "type": recorded.type,
        "actor": recorded.actor,
        "stream": recorded.stream,
        "cause": recorded.cause,
    }


def iso_time(nanoseconds: int) -> str:
    return f"{EPOCH + timedelta(microseconds=nanoseconds // 1000):%Y-%m-%dT%H:%M:%S.%fZ}"
