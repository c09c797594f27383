"""Times as answers spell them. The log counts nanoseconds."""

from datetime import UTC, datetime, timedelta

SECOND = 10**9
EPOCH = datetime.fromtimestamp(0, UTC)
_LAST_SECOND = 253_402_300_799
"""Of the year 9999. A commit can claim any time."""


def iso(time_ns: int) -> str:
    return f"{EPOCH + timedelta(seconds=min(time_ns // SECOND, _LAST_SECOND)):%Y-%m-%dT%H:%M:%SZ}"


def local_iso(time_ns: int | None) -> str | None:
    """For schedules, which keep the machine's zone."""
    return datetime.fromtimestamp(time_ns // SECOND, UTC).astimezone().isoformat() if time_ns else None
