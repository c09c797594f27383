"""What the log says of a run: what was kept, with its evidence, and what failed, with the reason."""

import statistics
import time
from collections import Counter

from ...errors import NotFound
from ...events.improving import Candidate, CandidateJudged
from ...events.prose import get_prose
from ...kernels.improve.timing import RISK, speedup
from ...projections.improving import Improvement, Improvements, Schedules, improving_lock
from ...workspace.warden import FILES, NETWORK
from ..answer import Answer, Row, Section
from ..session import Session
from ..times import local_iso

KEPT, REJECTED, SKIPPED, WAITING = "kept", "rejected", "skipped", "waiting"
ERROR_LINES_SHOWN = 12
EARLIER_RUNS_SHOWN = 5

_EXPLANATIONS = {
    "unmeasured": "the benchmark does not run it, or runs another copy of it, such as an editable install",
    "untested": "the tests do not run it, so they could not tell a wrong rewrite",
    "too-long": "it is too long to be rewritten whole",
    "uncommitted": "its file differs from HEAD, from which a run starts",
    "budget": "its part of the time or the tokens did not allow one rewrite",
}
_OPEN = {NETWORK: "could use the network", FILES: "could write wherever you can, as this system has no Landlock"}


def report(session: Session, id: str | None = None) -> Answer:
    """Of that run, or else of the checkout's latest."""
    runs = Improvements.of(session.log, session.checkout.id).runs
    schedules = schedules_of(session)
    footer = list(map(schedule_line, schedules))
    run = next((each for each in reversed(runs) if id in (None, each.id)), None)
    if run is None and id:
        raise NotFound(f"no run {id!r} in this checkout; `wakeline improve --report` shows the latest")
    if run is None:
        return Answer({"run": None, "schedules": schedules}, ["no runs yet"], [Section("results", [], line_of)], footer)
    rows = [candidate_row(session, run, number) for number in range(len(run.candidates))]
    rows += [_row(each, SKIPPED, reason) for each, reason in (run.chosen.passed_over if run.chosen else [])]
    rows.sort(key=lambda row: row["status"] != KEPT)
    is_live = not run.is_over and session.store.is_locked(improving_lock(session.checkout.id))
    fields = {
        "run": run.id,
        "state": ("stopped" if run.error else "finished") if run.is_over else "running" if is_live else "interrupted",
        "mode": run.mode,
        "began": local_iso(run.began),
        "base": run.base,
        "kept": sum(row["status"] == KEPT for row in rows),
        "seconds": round(run.seconds, 1),
        "tokens": run.tokens,
        "walls": list(run.chosen.walls) if run.chosen else None,
        "error": get_prose(session.log.blobs, run.error) or None,
        "earlier": [each.id for each in reversed(runs[: runs.index(run)])][:EARLIER_RUNS_SHOWN],
        "schedules": schedules,
    }
    notes = [f"the model's code {text}" for wall, text in _OPEN.items() if run.chosen and wall not in run.chosen.walls]
    sections = [Section("results", rows, line_of, whole=True)]
    return Answer(fields, [], sections, _summary(run, fields, rows) + footer, notes)


def candidate_row(session: Session, run: Improvement, number: int) -> Row:
    candidate, judged, blobs = run.candidates[number], run.judged.get(number), session.log.blobs
    status = WAITING if judged is None else REJECTED if judged.rejection else KEPT
    row = _row(candidate, status, judged and judged.rejection)
    row["rewrites"] = [
        {"reason": each.rejection, "detail": get_prose(blobs, each.detail), "tokens": each.tokens}
        for each in run.rewrites_of(number)
    ]
    if judged is None:
        return row
    row |= {"branch": judged.branch, "commit": judged.commit, "swarm_run": judged.swarm_run, "test": judged.test_path}
    row["detail"] = get_prose(blobs, judged.detail) or row["detail"]
    row["evidence"] = evidence_of(candidate, judged)
    if judged.before:
        row["speedup"] = speedup(judged.before, judged.after)._asdict() | {
            "before": judged.before,
            "after": judged.after,
        }
    return row


def evidence_of(candidate: Candidate, judged: CandidateJudged) -> list[str]:
    if judged.test_path:
        untested = ["No earlier test runs this function, so only that one shows that it still works."]
        return [
            f"{judged.test_path} fails before the patch and passes after it.",
            *untested * (not candidate.is_tested),
        ]
    if not judged.before:
        return []
    found, (before, after) = speedup(judged.before, judged.after), map(statistics.median, (judged.before, judged.after))
    return [
        f"{found.estimate:.2f} times as fast ({1 - 2 * RISK:.0%} interval {found.low:.2f} to {found.high:.2f}).",
        f"Medians {before:.4g} before and {after:.4g} after, in {len(judged.before)} interleaved pairs.",
    ]


def line_of(row: Row) -> str:
    start = f"{row['path']}:{row['line']} {row['symbol']} {row['status']}"
    said = f" on {row['branch']}:" if row["branch"] else f" ({row['reason']}):" if row["reason"] else ""
    first = row["detail"].partition("\n")[0]
    counts = Counter(each["reason"] or "passed" for each in row["rewrites"])
    tally = "Rewrites: " + ", ".join(f"{count} {reason}" for reason, count in counts.most_common())
    return " ".join(filter(None, [start + said, first and f"{first}.", *row["evidence"], tally if counts else ""]))


def _row(candidate: Candidate, status: str, reason: str | None) -> Row:
    place = {"path": candidate.path, "line": candidate.line, "symbol": candidate.symbol}
    outcome = {"status": status, "reason": reason, "detail": _EXPLANATIONS.get(reason or "", "")}
    unknown = dict.fromkeys(("branch", "commit", "swarm_run", "speedup", "test"))
    return place | outcome | unknown | {"evidence": [], "rewrites": []}


def _summary(run: Improvement, fields: Row, rows: list[Row]) -> list[str]:
    lines = []
    for row in (row for row in rows if row["reason"] in ("error", "setup")):
        lines += [f"{row['symbol']}:", *_indented(row["detail"].partition("\n")[2])]
    if run.chosen and not run.candidates and not rows:
        wanted = "that the benchmark runs" if run.mode == "speed" else "with a flow from outside input to a sink"
        lines.append(f"there is no committed function {wanted} that has not been tried as it is now")
    spent = f"{run.seconds / 60:.1f} minutes and {run.tokens:,} tokens"
    lines.append(f"{run.id} {fields['state']}: {fields['kept']} of {len(run.candidates)} kept, in {spent}")
    if fields["error"]:
        first, _, rest = fields["error"].partition("\n")
        lines += [first, *_indented(rest)]
    if fields["kept"]:
        lines.append(f"nothing was merged; `git show BRANCH` gives a change, each made on {run.base[:12]}")
    if fields["state"] == "interrupted":
        lines.append("`wakeline improve --resume` goes on with it")
    return lines + [f"earlier runs: {', '.join(fields['earlier'])}"] * bool(fields["earlier"])


def _indented(output: str) -> list[str]:
    return [f"  {line}" for line in output.splitlines()[-ERROR_LINES_SHOWN:]]


def schedules_of(session: Session) -> list[Row]:
    ours = (each for each in Schedules.of(session.log).by_name.values() if each.checkout == session.checkout.id)
    return [
        {"mode": each.mode, "schedule": each.cron, "next": local_iso(each.next_run(time.time_ns()))} for each in ours
    ]


def schedule_line(row: Row) -> str:
    return f"scheduled ({row['mode']}): {row['schedule']}, next at {row['next']}"
