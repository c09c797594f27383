"""List the events in the store, oldest first, or follow them as they come.

Example: wakeline log --type CheckoutIndexed --after 120 --follow
"""

import argparse
import json
from collections.abc import Sequence
from typing import Any

from ...errors import WakelineError
from ...events.log import Log
from ...workspace.store import Store
from ..answer import Answer, Row, Section, printable
from ..event_rows import event_row


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--after", metavar="POSITION", type=int, default=0, help="start after this position")
    parser.add_argument("--type", metavar="TYPE", type=str.casefold, help="only events of this type")
    parser.add_argument("--follow", action="store_true", help="go on until Ctrl-C; with --json, one object a line")


def run(args: argparse.Namespace) -> Answer | None:
    if args.after < 0:
        raise WakelineError(f"--after takes a position of 0 or more, not {args.after}")
    log = Log.open(Store.locate(args.store).log_folder)
    if args.follow:
        for recorded in log.follow(args.after):
            if args.type in (None, recorded.type.casefold()):
                row = event_row(recorded)
                print(json.dumps(row) if args.json else printable(_line(row)), flush=True)
        return None
    positions, notes = range(args.after + 1, log.head + 1), []
    if args.type is not None:
        positions = [recorded.position for recorded in log.read(args.after) if recorded.type.casefold() == args.type]
        if not positions and (types := sorted({recorded.type for recorded in log.read(args.after)})):
            notes.append(f"no event has that type; there are {', '.join(types)}")
    return Answer(sections=[Section("results", _Rows(log, positions), _line)], notes=notes)


class _Rows(Sequence[Row]):
    """Reads only the events that are shown, since a log can hold millions."""

    def __init__(self, log: Log, positions: Sequence[int]) -> None:
        self._log = log
        self._positions = positions

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return _Rows(self._log, self._positions[index])
        recorded = self._log.get(self._positions[index])
        return recorded and event_row(recorded)


def _line(row: Row) -> str:
    cause = f" because of @{row['cause']}" if row["cause"] else ""
    return f"@{row['position']} {row['time']} {row['type']} in {row['stream']} by {row['actor']}{cause}"
