"""The text of `why`. What people and agents wrote is quoted, so that it reads as data."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from ...kernels.gate import keys
from ...projections.audit.reasons import ON_RECORD
from ..answer import Row
from ..memory.shelf import line, quoted

IN_FULL = 3
"""Later changes get two lines each."""
QUOTED_CHARACTERS = 300
BRIEF_CHARACTERS = 100
DIFF_LINES = 20
NAMES = 8


def explanation(answer: Row) -> list[str]:
    rows, lines = answer["results"], []
    for number, row in enumerate(rows):
        lines.append(heading(row))
        lines += (f"  {each}" for each in (details(row, DIFF_LINES) if number < IN_FULL else _brief(row)))
    if answer["truncated"]:
        lines.append(f"... {answer['total'] - len(rows)} more; --limit 0 shows all")
    shown = {decision["id"] for row in rows[:IN_FULL] for decision in row["decisions"]}
    lines += (f"on record: {line(each, QUOTED_CHARACTERS)}" for each in answer["on_record"] if each["id"] not in shown)
    return lines or [f"{answer['path']} is empty"]


def heading(row: Row) -> str:
    place = f"{row['path']}:{_ranges(row['lines'])}" if row["lines"] else f"{row['path']}, earlier:"
    moved = f", as {row['changed_path']}" if row["changed_path"] != row["path"] else ""
    when = f" at {row['time']} ({place_of(row)})" if row["position"] else ""
    if not row["traced"]:
        return f"{place} cannot be traced in the log"
    if row["agent"]:
        return f"{place} by {row['agent']}{when}{moved}"
    if row["during"]:
        how = "brought by a git command of" if row["means"] == "git" else "changed during a command of"
        return f"{place} by no agent: {how} {row['during']}{when}{moved}"
    return f"{place} by no agent" + (f": first seen{when}{moved}" if when else ": the log has no edit that wrote it")


def place_of(row: Row) -> str:
    """A position means something only in its own log."""
    return f"{row['origin'] or ''}@{row['position']}"


def details(row: Row, diff_lines: int) -> Iterator[str]:
    if row["signer"]:
        yield f"imported: signed by {row['signer']}"
    if identity := described(row):
        yield f"session: {identity}"
    if call := row["tool_call"]:
        yield f"tool call: {call['tool']} {quoted(call['summary'], BRIEF_CHARACTERS * 2)} (@{call['position']})"
    if row["command"]:
        yield f"command: {quoted(row['command'], QUOTED_CHARACTERS)}"
    if row["means"] == "formatter":
        yield "made by a formatter, or it changes only layout and comments"
    yield from _reasons(row, QUOTED_CHARACTERS)
    if row["violation"]:
        yield "violation: the gate would have denied this" + "".join(f"; rule {each}" for each in row["broken_rules"])
    if row["agent"]:
        zone = [keys.spelled((each["path"], each["symbol"])) for each in row["blast_zone"]]
        yield f"blast zone then: {listed(zone) or 'none recorded'}"
    if arrival := row["arrival"]:
        how = f"a command of {arrival['during']}" if arrival["during"] else "a change that no agent owns"
        yield f"came here by {how}" + (f" (@{arrival['position']})" if arrival["position"] else "")
    yield from _commits(row)
    diff = row["diff"].split("\n") if row["diff"] else []
    yield from diff[: diff_lines or None]
    if 0 < diff_lines < len(diff):
        yield f"... {len(diff) - diff_lines} more lines of diff; --json has them"


def described(row: Row) -> str:
    parts = [row["host"], row["model"] and f"model {row['model']}", row["user"] and f"{row['user']}@{row['machine']}"]
    return ", ".join(filter(None, parts))


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:NAMES]) + (f" and {len(names) - NAMES} more" if len(names) > NAMES else "")


def _brief(row: Row) -> list[str]:
    return [
        *_reasons(row, BRIEF_CHARACTERS),
        *_commits(row),
        *filter(None, [row["command"] and quoted(row["command"])]),
    ][:2]


def _reasons(row: Row, characters: int) -> Iterator[str]:
    if row["prompt"]:
        yield f"prompt: {quoted(row['prompt'], characters)}"
    if task := row["task"]:
        yield f"task: {task['id']} {quoted(task['text'], characters)}"
    for each in row["decisions"]:
        because = f" because {quoted(each['why'], characters)}" if each["why"] else ""
        standing = f" (on record then, by {each['agent']})" if each["relation"] == ON_RECORD else ""
        withdrawn = f" [withdrawn at @{each['withdrawn_at']}]" if each["withdrawn_at"] else ""
        yield f"decision: {each['id']} {quoted(each['text'], characters)}{because}{standing}{withdrawn}"


def _commits(row: Row) -> Iterator[str]:
    live = [each for each in row["commits"] if each["reachable"] is not False]
    for each in live[:NAMES]:
        subject = quoted(each["subject"], BRIEF_CHARACTERS)
        yield f"commit: {each['commit'][:12]} {subject} by {each['author']}, {each['time']}"
    if gone := [each["commit"][:12] for each in row["commits"] if each["reachable"] is False]:
        yield f"earlier commits: {listed(gone)}"


def _ranges(lines: list[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(lines), lambda pair: pair[1] - pair[0])]
    spelled = [f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs]
    return ",".join(spelled[:NAMES]) + ",..." * (len(spelled) > NAMES)
