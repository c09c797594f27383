"""Where agents edit, and whether tests ran afterwards."""

from typing import NamedTuple

from ...kernels.gate import keys
from ...kernels.gate.keys import Key
from ...projections.audit.record import Record
from ...projections.audit.tables import FAILED, NOTABLE, PASSED, TESTED, position_of
from ...projections.swarm.claims import SECOND
from ..answer import Row
from .vantage import Vantage

FILES, ZONES, EDITS_READ = 200, 100, 400
UNTESTED = "untested"
WINDOWS = {"week": 7 * 86400, "hour": 3600, "day": 86400, "all": None}
"""In seconds. The first is the default."""


class Heat(NamedTuple):
    files: list[Row]
    """The most edited first: `path`, `edits`, `time` of the last, and `tested`, the worst of its zones or None."""
    zones: list[Row]
    """The last edit of each symbol, newest first: `path`, `symbol`, `agent`, `position`, `time`, the keys of its blast
    `zone`, and `tested`: passed, failed or untested, by the last tests that its session ran after it."""
    edits: int
    files_total: int
    has_more_zones: bool


def since(window: str, now: int) -> int:
    return now - seconds * SECOND if (seconds := WINDOWS[window]) else 0


def heat(vantage: Vantage, since: int = 0) -> Heat:
    """Of the edits that began at the time `since` or later. Zones are those of the last EDITS_READ of them."""
    return vantage.audited(lambda record: _heat(record, vantage.repository, since))


def _heat(record: Record, repository: str, since: int) -> Heat:
    counted = record.tables.execute(
        "SELECT path, count(*), max(began) FROM changes WHERE repository = ? AND author IS NOT NULL AND began >= ?"
        " GROUP BY path ORDER BY 2 DESC, 3 DESC",
        (repository, since),
    ).fetchall()
    zones = _zones(record, repository, since) if counted else []
    worst = {row["path"]: state for state in (PASSED, UNTESTED, FAILED) for row in zones if row["tested"] == state}
    files = [
        {"path": path, "edits": edits, "time": time, "tested": worst.get(path)} for path, edits, time in counted[:FILES]
    ]
    edits = sum(edits for _, edits, _ in counted)
    return Heat(files, zones[:ZONES], edits, len(counted), len(zones) > ZONES or edits > EDITS_READ)


def _zones(record: Record, repository: str, since: int) -> list[Row]:
    condition = f"kind = 'edit' AND {NOTABLE} AND repository = ? ORDER BY moment DESC LIMIT ?"
    entries = [each for each in record.entries(condition, repository, EDITS_READ) if each.time >= since]
    runs = _last_test_runs(record, repository, entries[-1].moment) if entries else {}
    found: dict[Key, Row] = {}
    for entry in entries:
        if not (edit := record.edit(entry.moment)) or not entry.agent:
            continue
        ran, outcome = runs.get(_team(entry.agent, entry.run), (0, UNTESTED))
        row = {"agent": entry.agent, "position": position_of(entry.moment), "time": entry.time, "zone": edit.blast_zone}
        row["tested"] = outcome if ran > entry.moment else UNTESTED
        for file in edit.files:
            for name in [each for each in file.symbols if each != keys.IMPORTS] or [keys.WHOLE]:
                found.setdefault((file.path, name), {"path": file.path, "symbol": name} | row)
    return list(found.values())


def _last_test_runs(record: Record, repository: str, after: int) -> dict[str, tuple[int, str]]:
    runs = record.tables.execute(
        "SELECT agent, run, moment, name FROM mentions CROSS JOIN entries USING (moment) WHERE facet = ?"
        " AND name IN (?, ?) AND moment > ? AND repository = ? AND agent IS NOT NULL ORDER BY moment",
        (TESTED, PASSED, FAILED, after, repository),
    )
    return {_team(agent, run): (moment, outcome) for agent, run, moment, outcome in runs}


def _team(agent: str, run: str | None) -> str:
    """Those who share a working tree: a session with its subagents, or one task of a run."""
    return "/".join(agent.split("/")[: 2 if run else 1])
