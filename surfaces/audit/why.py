"""From a line or a symbol to the changes that made it what it is, and their reasons."""

import heapq
import re
from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from ...errors import NotFound, WakelineError
from ...events.blobs import digest
from ...events.runs import RUNS
from ...kernels import line_diff
from ...kernels.redaction import mask, redact
from ...kernels.redaction.files import holds_credentials
from ...projections.audit.lineage import NOW, Lineage, Touch, Tracer, merged
from ...projections.audit.record import Change, Record
from ...projections.audit.tables import FILE, position_of
from ...projections.graph import lookup
from ...workspace.commit_log import Blamed
from ...workspace.settings import Settings
from ...workspace.source import read_source
from ...workspace.text import as_utf8
from ..answer import Answer, Row
from ..session import Session
from ..times import iso
from . import blaming, wording
from .changes import UNOWNED, change_row, diff_of
from .elsewhere import Found, edits_elsewhere, live_commits
from .opening import ask, link_commits
from .origins import imported
from .removed import logged_changes

CHANGES_SHOWN = 10
"""Unless the caller gives a limit."""


class Subject(NamedTuple):
    path: str
    lines: list[int]
    """From 0."""
    symbol: str | None
    """None when one line is asked about."""
    content: bytes


def why(session: Session, target: str, limit: int = CHANGES_SHOWN) -> Answer:
    """`target` is `path:line`, which means that very line, or any other form of a symbol, or a file."""
    try:
        subject = _subject(session, target.strip())
    except NotFound:
        rows, total = logged_changes(session, target.strip(), limit)
        if not rows:
            raise
        name = target.strip().rpartition("::")[2]
        fields = {"path": rows[0]["path"], "line": None, "symbol": name, "on_record": []}
        return _answer(fields, rows, total, [f"this checkout has no {name} now; these are the logged changes of it"])
    live = link_commits(session)
    rows, total, notes = ask(session, lambda record: _explained(session, record, subject, live, limit))
    fields = {"path": subject.path, "line": min(subject.lines, default=0) + 1, "symbol": subject.symbol}
    around = subject.symbol if subject.symbol is not None else _symbol_around(session, subject)
    standing = session.shelf.about([(subject.path, f"{around}.*" if around else "*")]) if around is not None else []
    fields["on_record"] = session.shelf.rows(standing[: limit or None])
    return _answer(fields, rows, total, notes)


def _answer(fields: Row, rows: list[Row], total: int, notes: list[str]) -> Answer:
    fields |= {"results": rows, "total": total, "truncated": len(rows) < total}
    return Answer(fields, wording.explanation(fields), notes=notes)


def _subject(session: Session, target: str) -> Subject:
    place = re.fullmatch(r"(.*[^:]):([0-9]{1,9})(?::[0-9]+)?", target) if target.isprintable() else None
    if place or (target.isprintable() and target and (session.tree.root / target).is_file()):
        path = _path(session, place[1] if place else target)
        content = _content(session, path)
        count = len(line_diff.lines_of(as_utf8(content)))
        if place and not 1 <= int(place[2]) <= count:
            raise NotFound(f"{path} has {count} lines, so no line {place[2]}")
        return (
            Subject(path, [int(place[2]) - 1], None, content) if place else Subject(path, [*range(count)], "", content)
        )
    nodes = session.symbol(target)
    path, content = nodes[0].path, _content(session, nodes[0].path)
    if digest(content) != session.graph.files[path].source:
        raise WakelineError(f"{path} has changed since it was indexed, so name a line as {path}:LINE")
    count = len(line_diff.lines_of(as_utf8(content)))
    lines = {line for node in nodes for line in range(node.symbol.first_line - 1, min(node.symbol.end_line, count))}
    return Subject(path, sorted(lines), nodes[0].symbol.qualified, content)


def _path(session: Session, typed: str) -> str:
    """Any file of the tree, whether or not it is code; or the end of an indexed one's path."""
    path = session.tree.relative(typed)
    return (
        path
        if (session.tree.root / path).exists()
        else lookup.indexed_path(session.graph, typed, session.tree.relative)
    )


def _content(session: Session, path: str) -> bytes:
    content = read_source(session.tree.root / path, Settings.of(session.tree.root).max_file_bytes)
    if isinstance(content, str):
        raise WakelineError(f"{path} has no lines to follow ({content}); `wakeline timeline --file` lists its changes")
    return content


def _symbol_around(session: Session, subject: Subject) -> str | None:
    nodes = session.graph.nodes(subject.path) if session.graph.has(subject.path) else []
    if not nodes or subject.lines[0] >= nodes[0].symbol.end_line:
        return None
    return lookup.at_line(session.graph, subject.path, subject.lines[0] + 1).symbol.qualified or None


def _explained(
    session: Session, record: Record, subject: Subject, live: Collection[str], limit: int
) -> tuple[list[Row], int, list[str]]:
    version, checkout = digest(subject.content), session.checkout
    if record.lines(version) is None and not holds_credentials(subject.path):
        record.borrow(version, mask(as_utf8(subject.content)))
    tracer = Tracer(record, subject.symbol)
    tracer.from_version(checkout.repository, checkout.id, subject.path, version, {line: line for line in subject.lines})
    found = tracer.found
    blames = _ask_git(session, record, tracer, subject, record.lines(version) or [])
    items = _in_order(session, record, subject, found, blames)

    def row_of(item: Found) -> Row:
        if item.origin is record.origin:
            return _touch_row(record, subject, item, blames, live)
        return ask(session, lambda it: _touch_row(it, subject, item, blames, live_there[item.origin]), item.origin)

    shown = {item.origin for item in items[: limit or None] if isinstance(item, Found)} - {record.origin}
    live_there = {origin: ask(session, partial(live_commits, session), origin) for origin in shown}
    rows = [item if isinstance(item, dict) else row_of(item) for item in items[: limit or None]]
    notes = [_loss(change) for change in dict.fromkeys(found.lost.values())]
    if found.lost and (suspects := _suspects(record, found)):
        notes.append(f"the edits of this file up to then: {suspects}; `wakeline timeline --file` lists them all")
    if any(not row["agent"] for row in rows) and (tellers := _told_of(session, record, subject.path)):
        notes.append(f"imported transcripts tell of edits of this file, but not of which lines: {tellers}")
    if subject.symbol is not None and session.log.stream_version(RUNS):
        from ..swarm.tracing import work_elsewhere

        authors = {each.change.author for each in found.touches}
        notes += work_elsewhere(session, record, subject.path, subject.symbol, authors)
    return rows, len(items), notes


def _in_order(
    session: Session, record: Record, subject: Subject, found: Lineage, blames: dict[int, Blamed]
) -> list[Found | Row]:
    """This store's changes and the imported ones, and a row for each group of lines that neither accounts for."""
    writers = _writers(found)
    unowned = [line for line in subject.lines if line not in writers or not writers[line].change.author]
    origins = imported(session)
    others = edits_elsewhere(session, origins, found, subject.symbol, unowned, blames) if origins else []
    claimed = {line for each in others for line in each.lines}
    found.lost = {line: change for line, change in found.lost.items() if line not in claimed}
    own = [
        Found(record.origin, touch, [at for at in touch.lines - claimed if writers[at].change == touch.change])
        for touch in sorted(merged(found.touches), key=lambda touch: -touch.change.moment)
        # What merely brought an imported edit's lines here is no change of them.
        if not (touch.lines and touch.lines <= claimed and writers[min(touch.lines)].change == touch.change)
    ]
    order = list(heapq.merge(own, others, key=lambda each: -(each.touch.change.began or NOW)))
    rest = _never_seen(subject, sorted(set(subject.lines) - writers.keys() - claimed), blames, found)
    # What wrote the lines as they now stand comes first, so that no limit hides it. But an old function has lines of
    # many commits that are older than the log, and those would hide the earlier edits of agents.
    old = [row for row in rest if row["traced"] and subject.symbol is not None]
    standing = [*(each for each in order if each.lines), *(row for row in rest if row not in old)]
    return [*standing, *(each for each in order if not each.lines), *old]


def _told_of(session: Session, record: Record, path: str) -> str:
    mentioned = "moment IN (SELECT moment FROM mentions WHERE facet = ? AND name = ?)"
    # Only an edit that a hook or a command logged has a call.
    condition = f"{mentioned} AND +kind = 'edit' AND ref IS NULL AND +repository = ? ORDER BY moment DESC"
    edits = record.entries(condition, FILE, path, session.checkout.repository)
    return wording.listed(list(dict.fromkeys(edit.agent or "" for edit in edits)))


def _ask_git(
    session: Session, record: Record, tracer: Tracer, subject: Subject, now: line_diff.Lines
) -> dict[int, Blamed]:
    """For the lines that no agent wrote here. Those that a commit brought from an edit elsewhere are followed there."""
    found, writers = tracer.found, _writers(tracer.found)
    unowned = [line for line in subject.lines if line not in writers or not writers[line].change.author]
    blames = blaming.blamed(session.tree, found.paths, now, unowned)
    carried = blaming.carried_lines(record, session.tree, blames, partial(blaming.linked_edits, record))
    for edit, lines in carried.items():
        asked = set(lines.values())
        arrival = next((writers[line].change for line in sorted(asked) if line in writers), None)
        emptied = [touch for touch in found.touches if touch.lines and touch.lines <= asked]
        found.touches = [touch for touch in found.touches if touch not in emptied]
        for touch in found.touches:
            touch.lines -= asked
        found.lost = {line: change for line, change in found.lost.items() if line not in asked}
        tracer.from_change(edit, lines, arrival)
    return blames


def _writers(found: Lineage) -> dict[int, Touch]:
    return {line: touch for touch in reversed(found.touches) for line in touch.lines}


def _touch_row(record: Record, subject: Subject, item: Found, blames: dict[int, Blamed], live: Collection[str]) -> Row:
    _, touch, lines = item
    row = _placed(subject, lines) | change_row(record, touch.change, live)
    row["diff"] = diff_of(record, touch.change, touch.before, touch.hunks)
    if touch.arrival:
        arrival = change_row(record, touch.arrival)
        row["arrival"] = {key: arrival[key] for key in ("position", "time", "means", "during")}
    # Git has just named these, so they are reachable however old they are, and whether or not they were linked.
    blamed = _commits([blames[line] for line in lines if line in blames])
    known = {each["commit"]: each for each in row["commits"]}
    standing = [known.pop(each["commit"], each) | {"reachable": True} for each in blamed]
    row["commits"] = standing + list(known.values())
    return row


def _never_seen(subject: Subject, lines: list[int], blames: dict[int, Blamed], found: Lineage) -> list[Row]:
    """Lines that are older than the log's knowledge of the file, by commit."""
    groups: dict[tuple[bool, str], list[int]] = {}
    for line in lines:
        groups.setdefault((line in found.lost, blames[line].commit if line in blames else ""), []).append(line)
    rows = [
        UNOWNED
        | _placed(subject, group)
        | {"changed_path": subject.path, "traced": not is_lost}
        | {"commits": _commits([blames[group[0]]] if commit else [])}
        for (is_lost, commit), group in groups.items()
    ]
    return sorted(rows, key=lambda row: row["commits"][0]["time"] if row["commits"] else "~", reverse=True)


def _placed(subject: Subject, lines: list[int]) -> Row:
    numbers = sorted(line + 1 for line in lines)
    return {"path": subject.path, "line": min(numbers, default=None), "lines": numbers, "traced": True}


def _commits(blames: list[Blamed]) -> list[Row]:
    return [
        {"commit": each.commit, "author": each.author, "subject": redact(each.subject), "time": iso(each.authored)}
        | {"reachable": True}
        for each in {blame.commit: blame for blame in blames}.values()
    ]


def _loss(change: Change) -> str:
    return f"a version of {change.path} is erased, pruned or was never stored, so lines cannot be followed past it"


def _suspects(record: Record, found: Lineage) -> str:
    last = max(found.lost.values(), key=lambda change: change.moment)
    condition = "checkout = ? AND path = ? AND moment <= ? AND author IS NOT NULL ORDER BY moment DESC LIMIT 5"
    edits = record.changes(condition, last.checkout, last.path, last.moment)
    return ", ".join(f"@{position_of(edit.moment)} by {edit.author}" for edit in edits)
