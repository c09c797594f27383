"""What an operation returns, and its two renderings: compact text, and one JSON object."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

Row = dict[str, Any]

BYTES_PER_TOKEN = 4
_UNITS = (("d", 86400), ("h", 3600), ("min", 60))
# Control and bidirectional characters could drive a terminal or forge a line of the answer.
_UNPRINTABLE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Section(msgspec.Struct):
    """A list in an answer. In JSON it is the value of `key`; in text, one line a row."""

    key: str
    rows: Sequence[Row]
    line: Callable[[Row], str]
    title: str = ""
    whole: bool = False
    """True for a list that `--limit` does not cut, such as the lines of one definition."""


class Answer(msgspec.Struct):
    fields: Row = {}
    """JSON keys beside the sections."""
    header: list[str] = []
    sections: list[Section] = []
    footer: list[str] = []
    notes: list[str] = []
    """Caveats, such as a stale view. They appear in both renderings."""
    exit_code: int = 0
    budget_tokens: int = 0
    """The bound on its text, unless the caller gives one."""


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def visible(text: str) -> str:
    """Like `printable`, but lines stay lines."""
    return text if text.isprintable() else "\n".join(map(printable, text.replace("\r\n", "\n").split("\n")))


def roughly(seconds: float) -> str | None:
    """A length of time in its largest unit, or None under a minute."""
    return next((f"{int(seconds // size)} {unit}" for unit, size in _UNITS if seconds >= size), None)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def as_json(answer: Answer, limit: int) -> Row:
    """The section `results` gets `total` and `truncated`; any other, `KEY_total`."""
    document = dict(answer.fields)
    for section in answer.sections:
        rows = _limited(section, limit)
        document[section.key] = list(rows)
        document["total" if section.key == "results" else f"{section.key}_total"] = len(section.rows)
        document["truncated"] = document.get("truncated", False) or len(rows) < len(section.rows)
    if answer.notes:
        document["notes"] = answer.notes
    return document


def as_text(answer: Answer, limit: int, budget_tokens: int = 0) -> str:
    """Rows are cut before the footer and the notes are, since those qualify what is shown."""
    body, budget_tokens = list(answer.header), budget_tokens or answer.budget_tokens
    for section in answer.sections:
        rows = _limited(section, limit)
        if rows and section.title:
            body.append(section.title)
        body += map(section.line, rows)
        if len(rows) < len(section.rows):
            body.append(f"... {len(section.rows) - len(rows)} more; --limit 0 shows all")
    tail = answer.footer + [f"note: {note}" for note in answer.notes]
    body, tail = ([printable(line) + "\n" for line in lines] for lines in (body, tail))
    if not budget_tokens or _size(body + tail) <= budget_tokens * BYTES_PER_TOKEN:
        return "".join(body + tail)
    return _within(body, tail, budget_tokens * BYTES_PER_TOKEN)


def _limited(section: Section, limit: int) -> Sequence[Row]:
    return section.rows[:limit] if limit and not section.whole else section.rows


def _size(lines: Sequence[str]) -> int:
    return sum(len(line.encode()) for line in lines)


def _within(body: list[str], tail: list[str], room: int) -> str:
    notice = "... {} lines cut by --budget\n"
    left = room - len(notice.format(len(body) + len(tail)))
    if left < 0:
        return "...\n"
    if _size(tail) > left // 2:
        body, tail = body + tail, []
    left -= _size(tail)
    kept = 0
    while (left := left - _size([body[kept]])) >= 0:
        kept += 1
    return "".join([*body[:kept], notice.format(len(body) - kept), *tail])
