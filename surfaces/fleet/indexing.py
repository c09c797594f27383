"""Run a fleet now, or end its schedule."""

import os
from pathlib import Path

import msgspec

from ...actors.hosts.client import Client
from ...actors.hosts.presence import live_lease
from ...errors import WakelineError
from ...events.blobs import Packed, pack
from ...events.fleet import STREAM, FleetRequested, FleetUnscheduled, Member, Roster, fleet_id
from ...events.log import Log
from ...events.prose import get_prose
from ...kernels.progress import Progress
from ...projections.fleets import Fleet, Fleets, run_lock
from ...workspace.fleet_file import FleetFile, read_fleet
from ...workspace.store import Store
from ..answer import Answer, Row, Section
from .rows import known_fleet, member_rows, schedule_notes

RUNS_MAX = 3
# The death of a run's host sends no hint.
LIVENESS_SECONDS = 0.2


def index_fleet(store: Store, log: Log, actor: str, file: Path, progress: Progress) -> Answer:
    """Returns when a run that started after this call has ended. The file's schedule replaces any earlier one."""
    written, real = read_fleet(file), file.resolve()
    roster = packed_roster(written)
    log.blobs.put([roster])
    with Client(store, log, actor) as client:
        fleet = _await_run(store, log, client, FleetRequested(bytes(real), roster.hash, written.schedule), progress)
    if fleet.run and fleet.run.error:
        raise WakelineError(get_prose(log.blobs, fleet.run.error))
    rows = member_rows(log, fleet)
    failed = sum(row["status"] == "failed" for row in rows)
    summary = f"{len(rows) - failed} indexed, {failed} failed; {sum(row['parsed'] for row in rows)} files parsed now"
    return Answer(
        {"indexed": len(rows) - failed, "failed": failed, "parsed_by": fleet.run and fleet.run.parsed_by},
        sections=[Section("results", rows, _line)],
        footer=[summary],
        notes=schedule_notes(fleet, bool(live_lease(store, log, "indexer"))),
        exit_code=1 if failed else 0,
    )


def unschedule(store: Store, log: Log, actor: str, file: Path) -> Answer:
    """The file need not exist any more. A run that is going on is left to end."""
    fleet = known_fleet(Fleets.of(store, log), file)
    if fleet.schedule:
        log.append([(STREAM, FleetUnscheduled(fleet.defined.fleet))], actor=actor)
    header = f"the schedule of {fleet.file} has ended" if fleet.schedule else f"{fleet.file} has no schedule"
    return Answer({"unscheduled": bool(fleet.schedule)}, [header])


def packed_roster(written: FleetFile) -> Packed:
    members = [Member(os.fsencode(each.location), each.branch, bool(login)) for each, login in written.logins.items()]
    return pack(msgspec.msgpack.encode(Roster(members, float(written.seconds))))


def _await_run(store: Store, log: Log, client: Client, request: FleetRequested, progress: Progress) -> Fleet:
    name, fleets, cut_short = fleet_id(Path(os.fsdecode(request.file))), Fleets.of(store, log), 0
    with log.listen() as listener:
        while cut_short < RUNS_MAX:
            # With no results, another run was going on. It may have read a repository before this call.
            started = client.request("indexer", request)
            while True:
                is_running = store.is_locked(run_lock(name))
                fleet = fleets.catch_up(log).by_id.get(name)
                if fleet and (run := fleet.run):
                    # In hundredths, because a bar is not shown for a small total, and a few repositories take long.
                    progress("repositories", 100 * run.done // len(fleet.defined.members), 100)
                    if started and run.ended and run.request >= (started[0].cause or 0):
                        return fleet
                if not is_running:
                    break
                listener.wait(LIVENESS_SECONDS)
            cut_short += bool(started)
    raise WakelineError(f"the fleet's run was cut short {RUNS_MAX} times; what it finished is kept")


def _line(row: Row) -> str:
    if row["status"] == "failed":
        return f"{row['label']} failed: {row['error']}"
    return f"{row['label']} indexed: {row['files']} files, {row['parsed']} parsed now, in {row['path']}"
