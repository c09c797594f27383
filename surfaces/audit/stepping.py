"""A session or a run, one event after another, with the diff of each edit."""

from contextlib import suppress
from itertools import islice

from msgspec.structs import replace

from ...errors import NotFound, WakelineError
from ...projections.audit.folding import Entry
from ...projections.audit.record import Record
from ...projections.audit.selection import Selection, count, selected
from ..answer import Answer, Row
from ..session import Session
from .changes import changes_with_diffs
from .elsewhere import live_commits
from .opening import ask, link_commits
from .origins import imported
from .telling import entry_line, entry_row
from .timeline import resolved
from .wording import DIFF_LINES, details

FILES_A_STEP = 50


def steps(session: Session, selection: Selection, first: int, limit: int, in_full: bool = False) -> Answer:
    """Steps count from 1. In full, an edit has its reasons and all of its diff."""
    own = link_commits(session)

    def answer(record: Record) -> Answer:
        meant = resolved(record, selection)
        live = live_commits(session, record) if record.origin.log else own
        total = count(record, meant)
        if not 1 <= first <= total:
            hidden = "" if total or not count(record, replace(meant, routine=True)) else "; --all shows its bookkeeping"
            raise WakelineError(
                f"there is no step {first}; {f'the steps run from 1 to {total}' if total else 'it has none'}{hidden}"
            )
        entries = islice(selected(record, meant, skip=first - 1), limit or None)
        rows = [_step(record, number, entry, live) for number, entry in enumerate(entries, first)]
        last = rows[-1]["step"]
        more = [f"next: --{'step' if in_full else 'from'} {last + 1}"] if last < total else []
        lines = [line for row in rows for line in _lines(row, total, in_full)]
        return Answer({"results": rows, "total": total, "truncated": last < total}, lines, footer=more)

    try:
        return ask(session, answer)
    except NotFound:
        for origin in imported(session, of_any_repository=True):
            with suppress(NotFound):
                return ask(session, answer, origin)
        raise


def _step(record: Record, number: int, entry: Entry, live: set[str]) -> Row:
    files = changes_with_diffs(record, entry, FILES_A_STEP, live)
    return {"step": number, **entry_row(record, entry), "changes": files}


def _lines(row: Row, total: int, in_full: bool) -> list[str]:
    lines = [f"{row['step']}/{total} {entry_line(row)}"]
    for change in row["changes"]:
        diff = change["diff"].split("\n")
        cut = [f"... {len(diff) - DIFF_LINES} more lines; --step {row['step']} shows them"] * (len(diff) > DIFF_LINES)
        shown = details(change, 0) if in_full else diff[:DIFF_LINES] + cut
        lines += [f"  {change['changed_path']}", *(f"  {line}" for line in shown)]
    hidden = len(row["paths"]) - len(row["changes"])
    return lines + [f"  ... and {hidden} more files"] * (hidden > 0)
