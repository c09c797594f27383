"""A host outlasts a full disk. If it ended, its schedules would end with it, and its model would have to load again."""

import time
from collections.abc import Callable
from typing import TypeVar

from ...events.database import NoRoom

PAUSE_SECONDS = 1.0

Result = TypeVar("Result")


def once_there_is_room(write: Callable[[], Result]) -> Result:
    while True:
        try:
            return write()
        except NoRoom:
            time.sleep(PAUSE_SECONDS)
