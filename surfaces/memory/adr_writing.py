"""Writes a decision into the repository, as an architecture decision record."""

import posixpath
import re
from collections import Counter
from contextlib import suppress
from datetime import date

from ...errors import WakelineError
from ...events.memory import DECISION
from ...kernels.gate import keys
from ...kernels.gate.change import FileChange
from ...kernels.memory.adr import BULLETS, MADR, NYGARD, Adr, number_of
from ...kernels.memory.adr_writing import Draft, file_name, marker, title_of, written
from ...projections.memory.entries import Item
from ...workspace.text import as_utf8
from ..answer import Answer
from ..editing.applying import gate_of
from ..session import Session
from .adrs import records_of

DEFAULT_FOLDER = "docs/decisions"
# A tool's settings file, where it names its folder, its style, and a name that it would give a record.
_TOOLS = (
    (".adr-dir", r"\s*(.+)", NYGARD, "0001-a.md"),
    (".log4brains.yml", r"(?m)^\s*adrFolder:\s*[\"']?([^\"'#\r\n]+)", BULLETS, "20200101-a.md"),
)


def write_adr(session: Session, id: str) -> Answer:
    """It changes no existing file, and a decision that has been written already is not written again."""
    item, records = session.shelf.named(id)[1], records_of(session)
    if item.kind != DECISION:
        raise WakelineError(f"{item.id} is a {item.kind}, and only a decision can be written as an ADR")
    if earlier := _record_of(session, item, records):
        return Answer({"id": item.id, "path": earlier.path, "written": False}, [f"{earlier.path} holds it already"])
    if item.superseded_by:
        raise WakelineError(f"{item.superseded_by} has superseded {item.id}; write that one instead")
    folder, style, name = _manner(session, records)
    if not (session.tree.root / folder).resolve().is_relative_to(session.tree.root):
        raise WakelineError(f"the folder for ADRs, {folder}, leads out of the repository")
    beside = [record for record in records if posixpath.dirname(record.path) == folder]
    example = max(beside, key=lambda record: number_of(record.path) or 0, default=None)
    if example:
        style, name = Counter(each.style for each in reversed(beside)).most_common(1)[0][0], example.path
    taken = [each.name for each in (session.tree.root / folder).glob("*")]
    draft = _draft(session, item, records)
    path = posixpath.join(folder, file_name(draft, posixpath.basename(name), taken))
    line_end = "\r\n" if example and b"\r\n" in session.source(example.path) else "\n"
    content = written(draft, path, style, example).replace("\n", line_end).encode()
    gate, changes = gate_of(session), [FileChange(path, None, content)]
    if denials := gate.judge(changes).denials:
        return Answer({"id": item.id, "path": path, "written": False, "error": denials[0]}, denials, exit_code=1)
    (session.tree.root / folder).mkdir(parents=True, exist_ok=True)
    try:
        with open(session.tree.root / path, "xb") as file:
            file.write(content)
    except FileExistsError as error:
        raise WakelineError(f"{path} exists, and is left as it is") from error
    gate.record(changes)
    return Answer({"id": item.id, "path": path, "written": True}, [path])


def _manner(session: Session, records: list[Adr]) -> tuple[str, str, str]:
    """The folder; and the style and the name to follow if it has no record yet."""
    for settings, pattern, style, name in _TOOLS:
        with suppress(FileNotFoundError):
            if found := re.search(pattern, as_utf8((session.tree.root / settings).read_bytes()).decode()):
                return _normal(found[1].strip()), style, name
    folders = Counter(posixpath.dirname(record.path) for record in records)
    return folders.most_common(1)[0][0] if folders else DEFAULT_FOLDER, MADR, "0001-a.md"


def _normal(folder: str) -> str:
    path = posixpath.normpath(folder)
    return "" if path == "." else path


def _draft(session: Session, item: Item, records: list[Adr]) -> Draft:
    (row,), items = session.shelf.rows([item]), session.shelf.items()
    about = [keys.spelled((anchor.path, anchor.symbol or keys.WHOLE)) for anchor in item.entry.about]
    older = filter(None, (_record_of(session, items[id], records) for id in item.entry.supersedes if id in items))
    return Draft(
        item.id, row["text"], row["why"], date.fromtimestamp(row["time"]), row["alternatives"], about, [*older]
    )


def _record_of(session: Session, item: Item, records: list[Adr]) -> Adr | None:
    """An id is of one store, and a colleague's may be the same, so the title has to fit too."""
    title = title_of(session.shelf.prose(item.entry.text))
    return next((each for each in records if marker(item.id) in each.text and title in each.text), None)
