"""A verdict as text and JSON, as SARIF, and as Markdown."""

import re
from urllib.parse import quote

from ...projections.contracts.findings import KINDS, Finding
from ..answer import Answer, Row, Section, printable
from ..memory.shelf import quoted
from .verify import Verdict

SARIF_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
ADVICE_CHARACTERS_MAX = 300


def as_answer(verdict: Verdict, home: str) -> Answer:
    """`home` is the name of the repository that changed."""

    def line(row: Row) -> str:
        where = f"{row['path']}:{row['line']}" + f" in {row['repo']}" * (row["repo"] != home)
        return f"{where} {row['symbol']} ({row['kind']}) {_said(row)} [{row['id']}]"

    accepted = [_row(each) | {"decision": decision} for each, decision in verdict.accepted]
    sections = [
        Section("results", list(map(_row, verdict.breaks)), line),
        Section("possible", list(map(_row, verdict.possible)), line, "possible:"),
        Section("accepted", accepted, lambda row: f"{line(row)} by {row['decision']}", "accepted:"),
        Section("advice", verdict.advice, lambda row: f"{row['path']}:{row['line']} {_advised(row)}", "advice:"),
    ]
    fields = {"base": verdict.base, "head": verdict.head}
    return Answer(fields, [], sections, [_summary(verdict)], verdict.notes, int(bool(verdict.breaks)))


def as_sarif(verdict: Verdict, home: str) -> Row:
    listed = [(each, "error", "") for each in verdict.breaks] + [(each, "warning", "") for each in verdict.possible]
    listed += [(each, "error", decision) for each, decision in verdict.accepted]
    results = [_result(*each, home) for each in listed]
    for row in verdict.advice:
        message, at = {"text": _advised(row)}, _location(row["path"], row["line"])
        results.append({"ruleId": "advice", "level": "note", "message": message, "locations": [at]})
    described = KINDS | {"advice": "The change touches code that something was decided about"}
    rules = [{"id": kind, "shortDescription": {"text": text}} for kind, text in described.items()]
    said = [{"level": "note", "message": {"text": note}} for note in verdict.notes]
    run = {"tool": {"driver": {"name": "wakeline", "rules": rules}}, "results": results}
    run["invocations"] = [{"executionSuccessful": True, "toolExecutionNotifications": said}]
    return {"$schema": SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}


def as_markdown(verdict: Verdict) -> list[str]:
    lines = [f"## Wakeline: {_summary(verdict)}"]
    accepted = [(each, f"; accepted by {decision}") for each, decision in verdict.accepted]
    groups = {"Breaks": [(e, "") for e in verdict.breaks], "Possible": [(e, "") for e in verdict.possible]}
    for title, listed in (groups | {"Accepted": accepted}).items():
        lines += [
            "",
            f"### {title}",
            "",
            "| Repository | Place | Symbol | Kind | Why |",
            "|---|---|---|---|---|",
        ] * bool(listed)
        for each, more in listed:
            cells = (each.repo, f"{each.path}:{each.line}", each.symbol, each.kind, _said(_row(each)) + more)
            lines.append(f"| {' | '.join(map(_inert, cells))} |")
    advice = [f"{row['path']}:{row['line']} {_advised(row)}" for row in verdict.advice]
    for title, items in (("Advice", advice), ("Notes", verdict.notes)):
        lines += ["", f"### {title}", "", *(f"- {_inert(each)}" for each in items)] if items else []
    return lines


def _row(finding: Finding) -> Row:
    row = {key: getattr(finding, key) for key in ("kind", "repo", "path", "line", "symbol", "message", "id")}
    row["cause"] = dict(zip(("path", "line", "symbol"), finding.cause, strict=True))
    return row | {key: value for key in ("evidence", "caveat", "doubt") if (value := getattr(finding, key))}


def _said(row: Row) -> str:
    origin = row["cause"]
    is_apart = (origin["path"], origin["line"]) != (row["path"], row["line"])
    more = [row[key] for key in ("evidence", "caveat", "doubt") if key in row]
    return "; ".join([row["message"] + f", at {origin['path']}:{origin['line']}" * is_apart, *more])


def _advised(row: Row) -> str:
    why = f" because {quoted(row['why'], ADVICE_CHARACTERS_MAX)}" if row.get("why") else ""
    return " ".join(filter(None, (row["kind"], row.get("id"), quoted(row["text"], ADVICE_CHARACTERS_MAX)))) + why


def _summary(verdict: Verdict) -> str:
    count = len(verdict.breaks)
    counts = ((len(verdict.possible), "possible"), (len(verdict.accepted), "accepted"))
    first = f"{count} finding{'s' * (count > 1)}" if count else "nothing breaks"
    return ", ".join([first, *(f"{number} {what}" for number, what in counts if number)])


def _result(finding: Finding, level: str, decision: str, home: str) -> Row:
    """A viewer shows only this repository's files, so a break elsewhere is put at its cause."""
    place, origin = _location(finding.path, finding.line), _location(*finding.cause[:2])
    text = _said(_row(finding))
    if finding.repo != home:
        place["physicalLocation"]["artifactLocation"]["uriBaseId"] = finding.repo
        place, origin, text = origin, place, f"{finding.path}:{finding.line} in {finding.repo}: {text}"
    result = {"ruleId": finding.kind, "level": level, "message": {"text": re.sub(r"[\[\]\\]", r"\\\g<0>", text)}}
    result |= {"locations": [place], "relatedLocations": [origin], "partialFingerprints": {"wakeline/v1": finding.id}}
    return result | ({"suppressions": [{"kind": "external", "justification": decision}]} if decision else {})


def _location(path: str, line: int) -> Row:
    uri = quote(path, errors="surrogateescape")
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": max(line, 1)}}}


def _inert(text: str) -> str:
    """Names and reasons come from the repository, and must not become links, mentions, HTML or more cells."""
    escaped = re.sub(r"[\\`*_\[\]<>|&~$!]", r"\\\g<0>", printable(text))
    return re.sub(r"[@#]|:(?=//)", "\\g<0>\u200b", escaped)
