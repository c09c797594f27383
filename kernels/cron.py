"""Cron schedules, in this machine's local time."""

from datetime import datetime
from functools import lru_cache

_SECOND_NS = 10**9


@lru_cache(64)
def next_tick(schedule: str, after_ns: int) -> int | None:
    """The first time after `after_ns`, if there is one. A schedule that cannot be read raises ValueError."""
    from cronsim import CronSim, CronSimError

    try:
        ticks = CronSim(schedule, datetime.fromtimestamp(after_ns // _SECOND_NS))
    except CronSimError as error:
        raise ValueError(str(error).lower()) from error
    # When the clocks go back, a later time on the wall can lie in the past.
    return next((time for tick in ticks if (time := int(tick.timestamp()) * _SECOND_NS) > after_ns), None)


def checked_schedule(text: str, now_ns: int) -> str:
    """With single spaces. ValueError says what is wrong with it."""
    schedule = " ".join(text.split())
    try:
        tick = next_tick(schedule, now_ns)
    except ValueError as error:
        raise ValueError(f'{error}; a schedule has the five fields of cron, as in "0 * * * *"') from error
    if tick is None:
        raise ValueError("that time never comes")
    return schedule
