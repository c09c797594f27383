"""Runs on a schedule. As a program, which the coordinator starts, this takes the store, the checkout and the mode."""

import sys
import time
from pathlib import Path
from typing import cast

import msgspec
from msgspec.structs import replace

from ...errors import WakelineError
from ...events.improving import SCHEDULES, ImprovementScheduled, Mode
from ...kernels.cron import checked_schedule
from ...projections.improving import schedule_name
from ...workspace.store import write_atomically
from ..answer import Answer
from ..session import Session
from .choosing import named
from .order import Order
from .report import schedule_line, schedules_of
from .running import improve

PRIVATE_FILE = 0o600


def schedule(session: Session, order: Order, cron: str) -> Answer:
    """It takes the place of the checkout's schedule for that mode. Nothing runs now."""
    try:
        cron = checked_schedule(cron, time.time_ns())
    except ValueError as error:
        raise WakelineError(f"--schedule: {error}") from error
    # The run will not start in this folder.
    nodes = session.ask(lambda _: named(session, order.targets))
    order = replace(order, targets=tuple(dict.fromkeys(f"{node.path}::{node.label}" for node in nodes)))
    write_atomically(_file(session, order.mode), msgspec.json.encode(order), mode=PRIVATE_FILE)
    return _recorded(session, order.mode, cron)


def unschedule(session: Session, mode: Mode) -> Answer:
    answer = _recorded(session, mode, None)
    _file(session, mode).unlink(missing_ok=True)
    return answer


def _recorded(session: Session, mode: Mode, cron: str | None) -> Answer:
    session.log.append([(SCHEDULES, ImprovementScheduled(session.checkout.id, mode, cron))], actor=session.actor)
    rows = schedules_of(session)
    notes = ["a schedule runs only under `wakeline up`"] if rows else []
    return Answer({"schedules": rows}, list(map(schedule_line, rows)) or ["nothing is scheduled here"], notes=notes)


def _file(session: Session, mode: Mode) -> Path:
    return session.store.root / "schedules" / f"{schedule_name(session.checkout.id, mode)}.json"


def main(store: str, root: str, mode: str) -> None:
    with Session(root, store, "schedule") as session:
        improve(session, msgspec.json.decode(_file(session, cast(Mode, mode)).read_bytes(), type=Order))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except (WakelineError, OSError, KeyboardInterrupt) as error:
        sys.exit(f"a scheduled `improve` stopped: {error}")
