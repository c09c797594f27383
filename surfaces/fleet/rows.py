"""What both of the fleet commands say of a fleet and of its members."""

from collections import Counter
from pathlib import Path

from ...errors import NotFound
from ...events.fleet import Member, Visited, fleet_id
from ...events.log import Log
from ...events.prose import get_prose
from ...projections.checkouts import Checkouts
from ...projections.fleets import Fleet, Fleets, Standing
from ...workspace.mirrors import short_name
from ..answer import Row
from ..times import local_iso


def known_fleet(fleets: Fleets, file: Path) -> Fleet:
    if fleet := fleets.by_id.get(fleet_id(file.resolve())):
        return fleet
    known = ", ".join(str(each.file) for each in fleets.by_id.values())
    raise NotFound(f"no fleet in this store was indexed from {file}" + (f"; it has {known}" if known else ""))


def member_rows(log: Log, fleet: Fleet) -> list[Row]:
    """Those that failed come first, so that a cut list shows them."""
    checkouts = Checkouts.fold(log)
    rows = [_row(log, checkouts, member, fleet.standings.get(member.key)) for member in fleet.roster(log).members]
    sources = Counter(name for name, _ in {(row["repo"], row["source"]) for row in rows})
    for row in rows:
        # Two repositories of one name are told apart by where they are.
        name = row["repo"] if sources[row["repo"]] == 1 else row["source"]
        row["label"] = f"{name}@{row['branch']}" if row["branch"] else name
    return sorted(rows, key=lambda row: row["status"] != "failed")


def schedule_notes(fleet: Fleet, is_up: bool) -> list[str]:
    return [f"the schedule of {fleet.file} runs only under `wakeline up`"] if fleet.schedule and not is_up else []


def _row(log: Log, checkouts: Checkouts, member: Member, standing: Standing | None) -> Row:
    status = "pending" if standing is None else "failed" if standing.last.error else "indexed"
    standing = standing or Standing(Visited())
    success = standing.success or Visited()
    checkout = checkouts.by_id(success.checkout) if success.checkout else None
    return {
        "repo": checkouts.name(checkout.repository) if checkout else short_name(member.source),
        "status": status,
        "source": member.source,
        "branch": member.branch,
        "path": str(checkout.root) if checkout else None,
        "commit": success.commit,
        "files": success.files,
        "symbols": success.symbols,
        "parsed": standing.last.parsed,
        "indexed_at": local_iso(standing.indexed_at),
        "error": get_prose(log.blobs, standing.last.error) or None,
        "last_error": get_prose(log.blobs, standing.error) or None,
        "failed_at": local_iso(standing.failed_at),
    }
