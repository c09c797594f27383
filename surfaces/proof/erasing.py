"""Finds every blob that holds a leaked secret, erases those, and says where the secret still is."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from ...errors import NotFound, WakelineError
from ...events import references
from ...events.blobs import digest
from ...events.log import Log
from ...events.past import is_erased
from ...events.prose import put_prose
from ...events.removals import HOLDS, BlobsErased, Removal
from ...events.sources import stored_hash
from ...kernels.leaks import Leak
from ...kernels.progress import Progress
from ...projections.blob_uses import Use, facts_by_name, uses_in
from ...projections.checkouts import Checkouts
from ...projections.holds import Holds
from ...workspace import journal
from ...workspace.store import Store
from ...workspace.text import as_utf8
from ..answer import Answer, Row, Section
from . import leftovers
from .committed import Committed, committed_versions
from .leftovers import left_line, left_row
from .removing import COMPACTION_NOTE, batches, remove, uncompacted

ELSEWHERE_NOTE = "git, backups, exports and the hosts' own transcripts are not touched, so change the secret too"


class Refused(WakelineError):
    exit_code = 1


class Wanted(msgspec.Struct):
    """The ways in which a user knows a secret. Whatever any of them finds is erased."""

    leak: Leak | None = None
    repository: str | None = None
    paths: Sequence[str] = ()
    """Every version of these files of that repository."""
    entries: Sequence[str] = ()
    """The ids of notes, decisions and tasks."""
    positions: Sequence[int] = ()
    hashes: Sequence[bytes] = ()


class _Plan(msgspec.Struct):
    blobs: set[bytes]
    facts: set[bytes]
    """Those that go only because their source does."""
    uses: list[Use]
    left: list[Row]
    committed: list[Committed]
    """Versions that git has. Those that were never stored get a tombstone too, or a sweep would store them."""

    @property
    def files(self) -> set[bytes]:
        """The hashes of the files themselves, which the journal has unmasked."""
        return self.blobs | {use.named for use in self.uses if use.is_content}


def erase(
    store: Store, log: Log, actor: str, wanted: Wanted, why: str, progress: Progress, *, dry_run: bool, force: bool
) -> Answer:
    if wanted.leak and wanted.leak.is_in(why.encode(errors="replace")):
        raise WakelineError("--why is logged, and it holds the text to erase")
    plan, holds = _plan(log, wanted, progress), Holds(log)
    files, leak = plan.files, wanted.leak

    def is_secret(data: bytes) -> bool:
        return digest(data) in files or bool(leak and leak.is_in(data))

    undos, unfinished = journal.purge(store, is_secret, dry_run=True)
    outputs, others = leftovers.files_holding(store, leak) if leak else ([], [])
    left = [*plan.left, *(left_row("an unfinished edit's rollback", path) for path in unfinished), *others]
    left += leftovers.mirrors_among(store, {each.root for each in plan.committed}, others)
    if not (plan.blobs or undos or outputs or left):
        raise NotFound(
            "nothing in the store holds that" + (f", but {COMPACTION_NOTE}" if uncompacted(log, Removal) else "")
        )
    notes = list(_caveats(store, log, plan, wanted))
    if held := sorted({id for use in plan.uses for id in holds.over(use)}):
        notes.append(f"some of it is under the hold {', '.join(held)}")
        if not (dry_run or force):
            raise Refused(f"{notes[-1]}, so nothing was erased; --force erases it all the same")
    positions: list[int] = []
    if not dry_run and (plan.blobs or undos or outputs):
        reason = put_prose(log.blobs, why) if why else None
        # Facts go first. If this is interrupted, their sources are still there to be found by the next try.
        events = [BlobsErased((), batch, reason) for batch in batches(sorted(plan.facts))]
        events += [BlobsErased(batch, (), reason) for batch in batches(sorted(plan.blobs)) or [()]]
        undos, _ = journal.purge(store, is_secret, dry_run=False)
        for file in outputs:
            file.unlink(missing_ok=True)
        positions = remove(store, log, actor, events, {} if force else {HOLDS: holds.version})
        notes.append(COMPACTION_NOTE)
    count = len(plan.blobs | plan.facts)
    summary = f"{'would erase' if dry_run else 'erased'} {count} blobs"
    summary += f", {undos} entries of the undo journal and {len(outputs)} files of swarm runs"
    fields = {"dry_run": dry_run, "blobs": count, "journal_entries": undos, "run_files": list(map(str, outputs))}
    return Answer(
        fields | {"positions": positions},
        sections=[Section("results", _rows(plan), _line), Section("left", left, left_line, "cannot be erased:")],
        footer=[summary + (f", as @{positions[-1]} records" if positions else "")],
        notes=[*notes, ELSEWHERE_NOTE],
        exit_code=int(bool(left) and not dry_run),
    )


def _plan(log: Log, wanted: Wanted, progress: Progress) -> _Plan:
    found = {_by_hash(log, hash) for hash in wanted.hashes} | _of_events(log, wanted) | _of_paths(log, wanted)
    left: list[Row] = []
    if leak := wanted.leak:
        hashes = log.blobs.hashes()
        for done, hash in enumerate(hashes, 1):
            found |= {hash} if leak.is_in(log.blobs.get(hash) or b"") else set()
            progress("searching", done, len(hashes))
        holding = (each for each in log.read() if leak.is_in(msgspec.msgpack.encode(each)))
        left += (left_row(f"the permanent body of a {each.type}", position=each.position) for each in holding)
    committed = list(committed_versions(Checkouts.fold(log), _files_among(log, found, wanted)))
    found = {hash for hash in found | {each.blob for each in committed} if not is_erased(log.blobs, hash)}
    pairs = facts_by_name(log).values()
    # Facts that a source which stays gives too cannot hold what only the erased one has.
    shared = {each for source, each in pairs if source not in found and log.blobs.has(source)}
    facts = {each for source, each in pairs if source in found and log.blobs.has(each)} - shared - found
    uses = [use for use in uses_in(log) if use.blob in found or use.blob in facts]
    listings = {use.blob: use for use in uses if use.role in references.LISTINGS}
    left += (left_row(f"the list of paths of a {use.type}", position=use.position) for use in listings.values())
    return _Plan(found - listings.keys(), facts, [use for use in uses if use.blob not in listings], left, committed)


def _files_among(log: Log, found: set[bytes], wanted: Wanted) -> dict[tuple[str, str], Leak | None]:
    """By repository and path, what a version of that file must hold to go. None takes every version."""
    uses = (use for use in (uses_in(log) if wanted.leak else ()) if use.is_content and use.blob in found)
    files = {(use.repository, use.path): wanted.leak for use in uses}
    return files | {(wanted.repository or "", path): None for path in wanted.paths}


def _by_hash(log: Log, hash: bytes) -> bytes:
    if not log.blobs.has(blob := stored_hash(log.blobs, hash)) and not log.blobs.tombstone(blob):
        raise NotFound(f"no blob has the hash {hash.hex()}")
    return blob


def _of_events(log: Log, wanted: Wanted) -> set[bytes]:
    """The prose of these events. An entry's includes each wording that was offered for it."""
    positions, ids = set(wanted.positions), {id.strip().lower() for id in wanted.entries}
    if outside := [position for position in positions if not 0 < position <= log.head]:
        raise NotFound(f"there is no event {outside[0]}; the log has @1 to @{log.head}")
    unknown = set(ids)
    for recorded in log.read() if ids else ():
        if recorded.stream.startswith("memory/") and (id := recorded.fields.get("id")) in ids:
            positions |= {recorded.position, recorded.cause or 0}
            unknown.discard(id)
    if unknown:
        raise NotFound(f"no note, decision or task has the id {min(unknown)!r}; `wakeline recall` finds them")
    named = (each for recorded in filter(None, map(log.get, positions)) for each in references.named_by(recorded))
    return {hash for role, hash, _ in named if role == references.PROSE}


def _of_paths(log: Log, wanted: Wanted) -> set[bytes]:
    uses = (use for use in (uses_in(log) if wanted.paths else ()) if use.repository == wanted.repository)
    versions = {(use.path, use.blob) for use in uses if use.is_content and use.path in wanted.paths}
    if unknown := set(wanted.paths) - {path for path, _ in versions}:
        raise NotFound(f"the log has no version of {min(unknown)}")
    # An empty version holds no secret, and is also that of every other empty file.
    return {blob for _, blob in versions if (data := log.blobs.get(blob)) is None or as_utf8(data).strip()}


def _caveats(store: Store, log: Log, plan: _Plan, wanted: Wanted) -> Iterator[str]:
    known = Checkouts.fold(log)
    current = {(known.by_id(use.checkout).root / use.path, use) for use in plan.uses if use.checkout and use.is_content}
    for file in sorted({file for file, use in current if _still_holds(file, use, wanted.leak)}):
        yield f"{file} still holds it. Take it out, or the file's next change stores it again"
    if any(use.type == "ChatRecorded" for use in plan.uses):
        yield "imported messages are stored in batches, and the whole batch goes"
    if not wanted.leak:
        yield "a copy in a prompt, a command or another file is found only by --text-from"
    for root, path in sorted({(each.root, each.path) for each in plan.committed}):
        yield f"git still has it, in commits of {path} in {root}"
    yield from leftovers.unsearched(store)


def _still_holds(file: Path, use: Use, leak: Leak | None) -> bool:
    with suppress(OSError):
        return file.is_file() and (leak.is_in(file.read_bytes()) if leak else digest(file.read_bytes()) == use.named)
    return False


def _rows(plan: _Plan) -> list[Row]:
    """One for each blob and path, at its first event."""
    first: dict[tuple[bytes, str], Row] = {}
    for use in sorted(plan.uses, key=lambda use: use.position):
        kind = references.SOURCE if use.is_content else use.role
        row = {"hash": use.blob.hex(), "kind": kind, "path": use.path or None, "position": use.position}
        first.setdefault((use.blob, use.path), row | {"type": use.type})
    unnamed = sorted((plan.blobs | plan.facts) - {blob for blob, _ in first})
    paths = {each.blob: each.path for each in plan.committed}
    others = (
        {"hash": blob.hex(), "kind": references.SOURCE if blob in paths else "blob", "path": paths.get(blob)}
        for blob in unnamed
    )
    return [*first.values(), *(row | {"position": None, "type": None} for row in others)]


def _line(row: Row) -> str:
    unnamed = "that only git has" if row["path"] else "that no event names"
    where = f"in {row['type']} @{row['position']}" if row["position"] else unnamed
    return " ".join(filter(None, (row["path"], row["kind"], row["hash"][:12], where)))
