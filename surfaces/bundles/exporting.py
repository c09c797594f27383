"""Writes the record of a repository, a run or a period to a file, in the format that the file's suffix names."""

import os
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from ...errors import Ambiguous, NotFound, WakelineError
from ...events.imports import Project, Scope
from ...projections.audit.origin import Origin
from ...projections.audit.record import Record
from ...projections.audit.selection import Selection
from ..answer import Answer
from ..audit.opening import ask, link_commits
from ..audit.origins import imported
from ..audit.timeline import resolved
from ..session import Session
from ..times import iso
from . import bundling, database, report, tables
from .contents import described
from .rows import gathered
from .subject import nothing_in, project_of

FORMATS = ("bundle", "html", "jsonl", "csv", "sqlite")


def require_exportable(file: Path, scope: Scope, force: bool) -> str:
    """The format. It is checked before anything is indexed."""
    if (format := file.suffix.lower().removeprefix(".")) not in FORMATS:
        raise WakelineError(f"the suffix of {file.name} must name a format: {', '.join(f'.{e}' for e in FORMATS)}")
    if scope.since is not None and scope.until is not None and scope.since > scope.until:
        raise WakelineError("--since is after --until, so nothing would be exported")
    if not file.parent.is_dir():
        raise WakelineError(f"there is no folder {file.parent}")
    if os.path.lexists(file) and not (force and file.is_file()):
        raise WakelineError(f"{file} exists" + ("; --force replaces it" if file.is_file() else ", and is no file"))
    return format


def export(session: Session, file: Path, scope: Scope, force: bool = False) -> Answer:
    format = require_exportable(file, scope, force)
    link_commits(session)
    # A bundle is signed for this store's own log, so it passes on nothing that was imported.
    origins = [Origin.of(session.log), *([] if format == "bundle" else imported(session))]
    scope = scope if scope.run is None else replace(scope, run=_run_meant(session, origins, scope.run))
    project, draft = project_of(session), file.with_name(f".{os.urandom(6).hex()}.draft")
    try:
        # Before the work, so that a folder which cannot be written is found before the log records an export.
        draft.touch()
        answer = _write(session, format, project, scope, draft)
        os.replace(draft, file)
    except OSError as error:
        raise WakelineError(f"cannot write {file}: {error.strerror}") from error
    finally:
        draft.unlink(missing_ok=True)
    answer.fields |= {"file": str(file), "format": format, "bytes": file.stat().st_size}
    answer.header.append(f"wrote {file}, {answer.fields['bytes']} bytes")
    return answer


def _write(session: Session, format: str, project: Project, scope: Scope, draft: Path) -> Answer:
    if format == "bundle":
        data, answer = bundling.bundle(session, project, scope)
        draft.write_bytes(data)
        return answer
    about = {"repository": project.name, "covers": described(project, scope), "time": iso(session.now())}
    with ExitStack() as resources:
        rows = gathered(session, scope, resources, report.ENTRIES_MAX if format == "html" else None)
        if format == "sqlite":
            database.write_database(session, about | {"commit": session.tree.commit() or ""}, rows.each, draft)
        elif not rows.total:
            raise NotFound(ask(session, lambda record: nothing_in(session, record)))
        elif format == "html":
            report.write_report(about, rows.each, [*rows.notes, *session.notes], draft)
        else:
            (tables.write_csv if format == "csv" else tables.write_jsonl)(rows.each, draft)
    return Answer({"entries": rows.total}, footer=[f"{about['covers']}: {rows.total} entries"], notes=rows.notes)


def _run_meant(session: Session, origins: list[Origin], typed: str) -> str:
    def meant(record: Record) -> str | NotFound:
        try:
            return resolved(record, Selection(run=typed)).run or ""
        except NotFound as error:
            return error

    found = [ask(session, meant, origin) for origin in origins]
    runs = sorted({each for each in found if isinstance(each, str)})
    if len(runs) > 1 and typed not in runs:
        raise Ambiguous(f"several ids start with {typed!r}, such as {runs[0]} and {runs[1]}")
    if not runs:
        raise next(each for each in found if isinstance(each, NotFound))
    return runs[0]
