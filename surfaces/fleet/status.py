"""How fresh each fleet's repositories are, by the log alone: nothing is fetched or surveyed."""

from pathlib import Path

from ...actors.hosts.presence import live_lease
from ...errors import WakelineError
from ...events.log import Log
from ...events.prose import get_prose
from ...projections.fleets import Fleet, Fleets
from ...workspace.fleet_file import read_fleet
from ...workspace.store import Store
from ..answer import Answer, Row, Section
from ..times import local_iso
from .indexing import packed_roster
from .rows import known_fleet, member_rows, schedule_notes

COMMIT_CHARACTERS = 10


def fleet_status(store: Store, log: Log, file: Path | None = None) -> Answer:
    """Of the fleet from that file, or of all."""
    view, is_up = Fleets.of(store, log), bool(live_lease(store, log, "indexer"))
    fleets = [known_fleet(view, file)] if file else list(view.by_id.values())
    rows: list[Row] = []
    notes: list[str] = []
    for fleet in fleets:
        notes += schedule_notes(fleet, is_up)
        try:
            rows += ({**row, "fleet": str(fleet.file)} for row in member_rows(log, fleet))
            written = read_fleet(fleet.file)
            if (packed_roster(written).hash, written.schedule) != (fleet.defined.roster, fleet.defined.schedule):
                notes.append(f"{fleet.file} has changed; `wakeline fleet index` takes the change up")
        except WakelineError as error:
            notes.append(str(error))
    sections = [
        Section("fleets", [_fleet_row(store, log, fleet) for fleet in fleets], _fleet_line, whole=True),
        Section("results", rows, _member_line),
    ]
    footer = [] if fleets else ["no fleets yet; `wakeline fleet index FLEET` adds one"]
    return Answer(sections=sections, footer=footer, notes=notes)


def _fleet_row(store: Store, log: Log, fleet: Fleet) -> Row:
    run = fleet.run
    is_open = not (run and run.ended)
    state = "idle" if not is_open else "running" if store.is_locked(fleet.lock) else "interrupted"
    return {
        "fleet": str(fleet.file),
        "state": state,
        "done": run.done if run else 0,
        "repos": len(fleet.defined.members),
        "started_at": local_iso(run and run.started),
        "ended_at": local_iso(run and run.ended),
        "error": get_prose(log.blobs, run and run.error) or None,
        "parsed_by": run.parsed_by if run else {},
        "schedule": fleet.schedule,
        "next_at": None if state == "running" else local_iso(fleet.next_run()),
    }


def _fleet_line(row: Row) -> str:
    parts = [
        f"last run ended {row['ended_at']}"
        if row["state"] == "idle"
        else f"{row['state']} at {row['done']} of {row['repos']}, started {row['started_at']}",
        row["error"] and f"it failed: {row['error']}",
        f'schedule "{row["schedule"]}"' if row["schedule"] else "no schedule",
        row["next_at"] and f"next {row['next_at']}",
    ]
    return f"{row['fleet']}: {'; '.join(filter(None, parts))}"


def _member_line(row: Row) -> str:
    commit = f" at {row['commit'][:COMMIT_CHARACTERS]}" if row["commit"] else ""
    fresh = f"indexed {row['indexed_at']}{commit}" if row["indexed_at"] else "never indexed"
    if row["status"] == "failed":
        return f"{row['label']} failed {row['failed_at']} ({fresh}): {row['error']}"
    return f"{row['label']} {fresh}" + (
        f"; last error {row['failed_at']}: {row['last_error']}" if row["failed_at"] else ""
    )
