"""The one way by which an edit reaches the disk: syntax, gate, journal, check, log."""

import re
from collections.abc import Sequence
from difflib import unified_diff
from hashlib import sha256

import msgspec

from ...errors import WakelineError
from ...kernels.editing import syntax
from ...kernels.editing.splices import line_at, line_of, split_lines
from ...kernels.gate.change import FileChange
from ...kernels.redaction.masks import copied_mask
from ...workspace.commands import run_shell
from ...workspace.journal import Journal, Write
from ...workspace.pool import Failure, Pool
from ..answer import Answer, Row, Section
from ..gate.findings import COPIED_MASK
from ..gate.gate import Gate
from ..session import Session
from .files import FileEdit
from .refusal import Refusal

CHECK_SECONDS = 600
QUOTED_CHARACTERS_MAX = 160

CHECK_LINES_SHOWN = 60


class Options(msgspec.Struct, frozen=True):
    preview: bool = False
    check: str | None = None
    check_seconds: int = CHECK_SECONDS
    expect: str | None = None
    """The SHA-256 of the file as the caller read it, or its first 8 digits or more. For a rename, the defining file."""
    syntax_check: bool = True


DEFAULTS = Options()


def apply(session: Session, summary: str, edits: Sequence[FileEdit], options: Options, pool: Pool) -> Answer:
    """The first edit is that of the file which the caller named."""
    _require_expected(edits[0], options.expect)
    writes = [write for edit in edits for write in edit.writes()]
    if all(write.before == write.after for write in writes):
        raise Refusal("this would change nothing")
    _require_no_mask(edits)
    if options.syntax_check:
        _require_sound_syntax(edits, pool)
    journal, gate = Journal(session.store, session.checkout), gate_of(session)
    journal.require_unchanged(writes)
    warnings = judged(session, gate, writes, options.preview)
    rows = [_row(edit, options.preview) for edit in sorted(edits, key=lambda edit: edit.new_path)]
    if options.preview:
        diff = "".join(_diff(edit) for edit in sorted(edits, key=lambda edit: edit.new_path))
        fields = {"applied": False, "diff": diff, "results": rows, "total": len(rows), "truncated": False}
        return Answer(fields, [line.decode() for line in split_lines(diff.encode())[:-1]], notes=warnings)
    try:
        with journal.writing(session.actor, summary, writes):
            if options.check:
                _run_check(session, options.check, options.check_seconds)
    except Refusal as refusal:
        refusal.details += journal.notes
        raise
    notes = [*journal.notes, *warnings, *recorded(gate, writes, summary)]
    footer = [f"done: {summary}" + ("; the check passed" if options.check else "")]
    return Answer({"applied": True}, [], [Section("results", rows, _line)], footer, notes)


def gate_of(session: Session) -> Gate:
    gate = Gate(session.store, session.log, session.tree, session.checkout, session.actor)
    gate.confined_to = session.confined_to
    return gate


def judged(session: Session, gate: Gate, writes: Sequence[Write], is_preview: bool) -> list[str]:
    """The gate's warnings, if it lets these pass."""
    if not (is_preview or session.log.writable):
        raise WakelineError(f"{session.store.root} cannot be written from here, and an edit needs its journal")
    verdict = gate.judge(_changes(writes), dry_run=is_preview)
    if verdict.denials:
        raise Refusal("the gate denies this", details=[line for each in verdict.denials for line in each.splitlines()])
    return verdict.warnings


def recorded(gate: Gate, writes: Sequence[Write], summary: str = "") -> list[str]:
    """The files are written by now, and an error would lead the caller to write them again."""
    try:
        gate.record(_changes(writes), summary=summary)
    except (WakelineError, OSError) as error:
        return [f"the files are written, but the log does not say so: {error}"]
    return []


def quoted_line(source: bytes, offset: int) -> str:
    return line_at(source, offset).decode().rstrip()[:QUOTED_CHARACTERS_MAX]


def _changes(writes: Sequence[Write]) -> list[FileChange]:
    return [FileChange(write.path, write.before, write.after) for write in writes]


def _require_expected(edit: FileEdit, expected: str | None) -> None:
    if expected is None:
        return
    if not re.fullmatch("[0-9a-fA-F]{8,64}", expected):
        raise WakelineError("--expect takes a file's SHA-256 in hexadecimal, or its first 8 digits or more")
    if not edit.file.hash.startswith(expected.lower()):
        raise Refusal(f"{edit.file.path} has changed since it was read; read it again")


def _require_no_mask(edits: Sequence[FileEdit]) -> None:
    for edit in edits:
        if mask := copied_mask(edit.file.source, edit.source):
            raise Refusal(f"{mask} stands for a secret in Wakeline's copy of {edit.file.path}", details=[COPIED_MASK])


def _require_sound_syntax(edits: Sequence[FileEdit], pool: Pool) -> None:
    by_path = {edit.file.path: edit for edit in edits if syntax.can_judge(edit.file.path)}
    proposals = (syntax.Proposal(path, edit.file.source, edit.splices) for path, edit in by_path.items())
    faults = {proposal.path: fault for proposal, fault in pool.map(syntax.new_fault, proposals) if fault}
    if not faults:
        return
    path, remedy = min(faults), "--no-syntax-check writes it all the same"
    fault = faults[path]
    if isinstance(fault, Failure):
        raise Refusal(f"the parser failed on {path}: {fault.reason}", details=[remedy])
    lines = by_path[path].source.split(b"\n")[fault.line - 1 : fault.line]
    details = [*(f"{path}:{fault.line} {quoted_line(line, 0)}" for line in lines), remedy]
    raise Refusal(f"a new syntax error at {path}:{fault.line}: {fault.message}", details=details)


def _row(edit: FileEdit, is_preview: bool) -> Row:
    """The hash is that of the file now on disk, so it can be passed as `expect`."""
    source = edit.source
    row = {
        "path": edit.new_path,
        "line": line_of(source, edit.splices[0].start),
        "changes": len(edit.splices),
        "sha256": edit.file.hash if is_preview else sha256(edit.file.encoded(source)).hexdigest(),
    }
    return row if edit.new_path == edit.file.path else {**row, "moved_from": edit.file.path}


def _line(row: Row) -> str:
    moved = f", moved from {row['moved_from']}" if "moved_from" in row else ""
    return f"{row['path']}:{row['line']} {row['changes']} change{'s' * (row['changes'] != 1)}{moved}"


def _diff(edit: FileEdit) -> str:
    before, after = (re.findall(r"[^\n]*\n|[^\n]+", source.decode()) for source in (edit.file.source, edit.source))
    lines = unified_diff(before, after, f"a/{edit.file.path}", f"b/{edit.new_path}")
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _run_check(session: Session, command: str, seconds: float) -> None:
    status, output = run_shell(command, session.tree.root, seconds)
    if status:
        lines = output.splitlines()
        shown = ["... earlier output is cut"] * (len(lines) > CHECK_LINES_SHOWN) + lines[-CHECK_LINES_SHOWN:]
        raise Refusal(f"the check failed with exit status {status}, so the edit was rolled back", details=shown)
