"""Holds, and the pruning of source and facts that nothing has used for a while."""

import resource
import time
from collections.abc import Sequence
from contextlib import ExitStack

from ...actors.indexer.difference import index_lock
from ...errors import NotFound, WakelineError
from ...events import references
from ...events.log import Conflict, Log
from ...events.prose import get_prose, put_prose
from ...events.removals import HOLDS, BlobsPruned, HoldPlaced, HoldReleased
from ...projections import checkouts
from ...projections.blob_uses import Use, facts_by_name, uses_in
from ...projections.checkouts import Checkouts
from ...projections.holds import Holds
from ...workspace.store import Store
from ..answer import Answer, Row, Section
from ..times import iso
from .removing import COMPACTION_NOTE, batches, remove

DAY_NS = 86_400 * 10**9
_PRUNABLE = (references.SOURCE, references.VERSION, references.FACTS)
_SPARE_FILES = 256


def place(
    log: Log, actor: str, reason: str, repository: str | None, paths: Sequence[str], span: Sequence[int | None]
) -> Answer:
    """`span` is the first and the last time at which a version may have been in use, either of them open."""
    since, until = span
    if not reason.strip():
        raise WakelineError("a hold needs a reason")
    if since is not None and until is not None and since > until:
        raise WakelineError("--since is after --until, so nothing would be held")
    Holds.matcher(paths)
    hold = HoldPlaced(put_prose(log.blobs, reason), repository, tuple(paths), since, until)
    id = f"h{log.append([(HOLDS, hold)], actor=actor)[0].position}"
    holds = Holds(log)
    held = {use.blob for use in uses_in(log) if use.is_content and id in holds.over(use) and log.blobs.has(use.blob)}
    return Answer({"id": id, "versions": len(held)}, [f"{id} holds {len(held)} stored versions of files so far"])


def release(log: Log, actor: str, typed: str) -> Answer:
    if (id := typed.strip().lower()) not in Holds(log).active:
        raise NotFound(f"no hold has the id {typed!r}; `wakeline audit hold` lists them")
    log.append([(HOLDS, HoldReleased(id))], actor=actor)
    return Answer({"id": id}, [f"{id} is released"])


def holds(log: Log) -> Answer:
    known = Checkouts.fold(log)
    rows = [
        {"id": id, "reason": get_prose(log.blobs, hold.reason), "repo": hold.repository and known.name(hold.repository)}
        | {"paths": list(hold.paths), "since": _iso(hold.since), "until": _iso(hold.until)}
        for id, hold in Holds(log).active.items()
    ]
    return Answer(sections=[Section("results", rows, _hold_line)], footer=[] if rows else ["there are no holds"])


def prune(store: Store, log: Log, actor: str, days: float, dry_run: bool) -> Answer:
    before, known, holds = time.time_ns() - int(days * DAY_NS), Checkouts.fold(log), Holds(log)
    with ExitStack() as locks:
        if not dry_run:
            # Otherwise an index could take up facts that are about to go.
            soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, len(known.bindings) + _SPARE_FILES), hard))
            for checkout in sorted(known.bindings):
                locks.enter_context(store.lock(index_lock(checkout)))
        lost, held = _superseded(log, holds, before)
        blobs = sorted({use.blob for use in lost})
        size = sum(map(log.blobs.stored_size, blobs))
        if blobs and not dry_run:
            # Without their names, the indexer parses these files again if it meets them again.
            going = set(blobs)
            log.blobs.unname([name for name, pair in facts_by_name(log).items() if going.intersection(pair)])
            events = [BlobsPruned(batch, before) for batch in batches(blobs)]
            try:
                remove(store, log, actor, events, {HOLDS: holds.version, checkouts.STREAM: known.version})
            except Conflict as conflict:
                raise WakelineError(
                    "a hold or a checkout was added meanwhile, so pruning stopped; run it again"
                ) from conflict
    verb = "would prune" if dry_run else "pruned"
    header = [
        f"{verb} {len(blobs)} blobs, {size / 1e6:.1f} MB, not in use since {_iso(before)}; holds keep {held} more"
    ]
    fields = {"dry_run": dry_run, "blobs": len(blobs), "bytes": size, "held": held, "before": _iso(before)}
    costs, lines = _costs(lost)
    return Answer(fields | costs, header + lines, notes=[COMPACTION_NOTE] if blobs and not dry_run else [])


def _superseded(log: Log, holds: Holds, before: int) -> tuple[list[Use], int]:
    """Every use of the blobs that may go, and how many blobs only a hold keeps."""
    old: list[Use] = []
    needed: set[bytes] = set()
    held: set[bytes] = set()
    for use in uses_in(log):
        if use.role not in _PRUNABLE or use.until is None or use.until >= before:
            needed.add(use.blob)
        elif holds.over(use):
            held.add(use.blob)
        else:
            old.append(use)
    kept = needed | held
    return [use for use in old if use.blob not in kept and log.blobs.has(use.blob)], sum(
        map(log.blobs.has, held - needed)
    )


def _costs(lost: Sequence[Use]) -> tuple[Row, list[str]]:
    indexed = [use for use in lost if use.type == "CheckoutIndexed"]
    files = len({(use.repository, use.path) for use in indexed})
    complete_from = _iso(max((use.until + 10**9 for use in indexed if use.until), default=None))
    edits, commits = (len({use.position for use in lost if use.type == kind}) for kind in ("EditMade", "CommitSwept"))
    lines = {
        f"`--at` a position or a time before {complete_from} lacks up to {files} files, and says so": files,
        f"`--at` a commit parses again what {commits} swept commits lose, as long as git has them": commits,
        f"`why` loses the diff of {edits} edits, and keeps their agents, reasons and blast zones": edits,
    }
    fields = {"files": files, "complete_from": complete_from, "commits": commits, "edits": edits}
    return fields, [line for line, count in lines.items() if count]


def _iso(time_ns: int | None) -> str | None:
    return None if time_ns is None else iso(time_ns)


def _hold_line(row: Row) -> str:
    limits = (f"{name} {row[name]}" for name in ("since", "until") if row[name])
    return " ".join([row["id"], row["repo"] or "(every repository)", *row["paths"], *limits]) + f": {row['reason']}"
